"""Validates candidates in child processes, and keeps the record of them."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from stormfit.arrays import Floats
from stormfit.learning import model
from stormfit.learning.conceptual import stores
from stormfit.learning.features.matrix import FeatureConfig
from stormfit.learning.methods.common import Weights
from stormfit.learning.model import LearnedModel, ModelCandidate
from stormfit.learning.records.split import Fold, TrainingData
from stormfit.work import Host, Progress, Trial

T = TypeVar("T")


@dataclass(frozen=True)
class LastFit:
    """A candidate as fitted for the last fold. A cancelled job delivers it, having no time for another fit."""

    model: LearnedModel
    seconds_per_row: float
    """What it took to predict."""


@dataclass(frozen=True)
class ValidatedCandidate:
    number: int
    candidate: ModelCandidate
    errors: Floats
    """Predicted minus observed, on the validation rows."""
    mse: float
    """Infinite if it failed."""
    nse: float | None
    last_fit: LastFit | None = None


def validate(
    candidate: ModelCandidate, training_data: TrainingData, folds: list[Fold], fitted_stores: Sequence[Weights | None]
) -> tuple[Floats, LastFit | None]:
    """Predictions for each fold's checked rows, and the last fold's model. NaN and None if a fit broke down."""
    predicted = []
    try:
        with np.errstate(all="ignore"):
            for fold, own_stores in zip(folds, fitted_stores, strict=True):
                record = training_data.record.part(0, fold.checked[-1] + 1)
                fitted, simulated = model.fit_and_simulate(
                    candidate, record, fold.fitted, own_stores, training_data.seed
                )
                started = time.perf_counter()
                predicted.append(fitted.predict(record, fold.checked, simulated))
    except (np.linalg.LinAlgError, FloatingPointError):
        return np.full(sum(len(fold.checked) for fold in folds), np.nan), None
    return np.concatenate(predicted), LastFit(fitted, (time.perf_counter() - started) / len(predicted[-1]))


class CandidateSearch:
    """Scores each candidate once, by its pooled squared error over the folds, and reports progress."""

    def __init__(self, training_data: TrainingData, host: Host) -> None:
        self.training_data, self.host = training_data, host
        self.folds = training_data.folds()
        self.observed = training_data.record.flow[training_data.checked()]
        self.tried: dict[str, ValidatedCandidate] = {}
        self.trials: list[Trial] = []
        self._stores: dict[object, list[Weights]] = {}
        self._stage, self._span, self._fraction = "validating", (0.0, 0.0), 0.0

    @property
    def ranked(self) -> list[ValidatedCandidate]:
        """The candidates that worked, best first."""
        return sorted((each for each in self.tried.values() if np.isfinite(each.mse)), key=lambda each: each.mse)

    def begin(self, stage: str, until: float) -> None:
        """`until` is the share of the job that is done when this stage ends."""
        self._stage, self._span = stage, (self._span[1], until)
        self._report(0)

    def map(self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """In child processes, which a cancel ends at once."""
        return self.host.pool.map(function, calls, self.host.cancel)

    def attempt(self, candidates: Iterable[ModelCandidate]) -> list[ValidatedCandidate]:
        """Raises `Cancelled`, having kept those that were finished."""
        keyed = [(each.model_dump_json(), each) for each in candidates]
        new = {key: each for key, each in keyed if key not in self.tried}
        self._fit_stores([each.features for each in new.values()])
        calls = ((each, self.training_data, self.folds, self.stores_of(each.features)) for each in new.values())
        for done, (answer, key) in enumerate(zip(self.map(validate, calls), new, strict=True)):
            self.tried[key] = self._record(new[key], *answer)
            self._report((done + 1) / len(new))
        return [self.tried[key] for key, _ in keyed]

    def stores_of(self, features: FeatureConfig) -> Sequence[Weights | None]:
        """One fit for each fold."""
        return self._stores[features.stores_key] if features.stores else [None] * len(self.folds)

    def _fit_stores(self, configs: list[FeatureConfig]) -> None:
        keys = dict.fromkeys(each.stores_key for each in configs if each.stores)
        new = [key for key in keys if key not in self._stores]
        calls = ((self.training_data.record, fold.fitted, *key) for key in new for fold in self.folds)
        fitted, count = list(self.map(stores.fit, calls)), len(self.folds)
        self._stores |= {key: fitted[count * index : count * (index + 1)] for index, key in enumerate(new)}

    def _record(self, candidate: ModelCandidate, predicted: Floats, last_fit: LastFit | None) -> ValidatedCandidate:
        errors, variance = predicted - self.observed, float(self.observed.var())
        with np.errstate(over="ignore"):
            mse = float(np.mean(errors**2))
        worked = bool(np.isfinite(mse))
        nse = 1 - mse / variance if worked and np.ptp(self.observed) else None
        settings = {
            name: str(each).lower() if isinstance(each, bool) else each for name, each in candidate.settings.items()
        }
        trial = Trial(
            number=len(self.trials) + 1,
            status="ok" if worked else "failed",
            objective=nse,
            parameters={"method": candidate.options.name, **settings},
            values={"nse": nse, "rmse": mse**0.5 if worked else None},
            error=None if worked else "The fit gave no finite numbers.",
        )
        self.trials.append(trial)
        self.host.on_trial(trial)
        return ValidatedCandidate(trial.number, candidate, errors, mse if worked else np.inf, nse, last_fit)

    def _report(self, share: float) -> None:
        (start, end), best = self._span, next((each.nse for each in self.ranked), None)
        self._fraction = max(self._fraction, start + share * (end - start))
        self.host.on_progress(
            Progress(stage=self._stage, fraction=self._fraction, runs=len(self.trials), objective="nse", best=best)
        )
