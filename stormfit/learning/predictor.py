"""A trained model, or a weighted average of several, that can be stored and applied to new data."""

import io
import zipfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from stormfit.arrays import Floats, Ints, Mask, Times
from stormfit.errors import InputError
from stormfit.learning.conceptual.stores import ConceptualRun
from stormfit.learning.features.ranges import fit_ranges, outside
from stormfit.learning.initial_state.spin_up import keep_history, padded, rain_is_missing, spin_up_steps, spun_up
from stormfit.learning.initial_state.warm_up import warming_up
from stormfit.learning.methods.common import Weights
from stormfit.learning.model import LearnedModel, ModelCandidate
from stormfit.learning.records.layout import RecordLayout
from stormfit.learning.records.record import RegularRecord, read_record
from stormfit.learning.records.split import TrainingData
from stormfit.learning.spec import USUAL_LAGS
from stormfit.schema import Result
from stormfit.series.dataset import Dataset

FORMAT_1_DRY_MARGIN_DAYS = 30
"""A predictor of format 1 reads a list of wet steps with this margin, which decides where its stores start."""


class PredictorHeader(Result):
    format: Literal[1, 2]
    """Goes up with any change that would make stored arrays give other numbers. 2 added the history."""
    layout: RecordLayout
    candidates: list[ModelCandidate]
    shares: list[float]
    lags: int


@dataclass(frozen=True)
class Predictions:
    """Arrays with a value for each row."""

    times: Times
    issued_at: Times | None
    """None for a simulation."""
    values: Floats
    outside_training_range: Mask
    warming_up: Mask
    """Whether a row still depends on the weather before the data began, or in a gap."""
    unit: str | None
    in_utc: bool
    """Whether the times are UTC, as where the predictor was trained on times with a zone and no `utc_offset`."""
    utc_offset: float | None
    """The hours by which the times are ahead of UTC, where that is known."""


@dataclass(frozen=True)
class Predictor:
    """What a training delivers. Open one with `from_bytes`, and apply it with `predict`."""

    layout: RecordLayout
    models: list[LearnedModel]
    shares: list[float]
    lags: int
    """The steps in a row that a prediction needs. Longer lags stop at a gap."""
    ranges: Weights
    history: Weights
    """Of the training period, for the spin-up. Empty in format 1, whose stores start at their usual levels."""

    @classmethod
    def assemble(cls, models: list[LearnedModel], shares: list[float], training_data: TrainingData) -> Self:
        record, rows = training_data.record, training_data.rows
        # Floods knock out gauges, so forecasts must resume soon after a gap.
        lags = max(training_data.lags[0], min(training_data.lags[-1], USUAL_LAGS))
        predictor = cls(record.layout, models, shares, lags, {}, {})
        predictor.ranges.update(fit_ranges(record, rows, predictor.columns, predictor.lags))
        predictor.history.update(keep_history(record, rows, predictor.weather), start=np.array(record.first))
        return predictor

    @property
    def columns(self) -> list[str]:
        """Those that a dataset must have."""
        names = [self.layout.flow] * bool(self.layout.lead) + self.layout.weather
        return [name for name in names if any(name not in each.candidate.features.left_out for each in self.models)]

    @property
    def weather(self) -> list[str]:
        """The columns of weather that it uses, rain first."""
        return [name for name in self.columns if name != self.layout.flow]

    def predict(self, dataset: Dataset) -> Predictions:
        """For every step whose inputs are known. A forecast's last steps lie beyond the end of the data."""
        record = read_record(dataset, self.layout, self._unused())
        rows = self.rows_of(record)
        if not len(rows):
            ahead = f", and {', '.join(self.layout.known_ahead)} for the lead time" if self.layout.known_ahead else ""
            raise InputError(
                f"The dataset is too short, or has too many gaps: a prediction needs {self.lags} steps in a row of "
                f"{', '.join(self.columns)}{ahead}. The model's step is {self.layout.steps.seconds} s.",
                "record_too_short",
            )
        layout, steps = self.layout, spin_up_steps(record, self.ranges["half_lives"])
        longer = padded(record, steps)
        missing = rain_is_missing(longer, self.weather)
        # The training record itself starts as it did in the fit, and so gives the series of its job.
        if self.history and record.first != self.history["start"]:
            longer = spun_up(padded(self._with_any_flow(dataset, record), steps), self.weather, self.history, steps)
            flow = self.flow(longer, rows + steps)
        else:
            flow = self.flow(record, rows)
        return Predictions(
            times=record.times(rows),
            issued_at=layout.steps.known_at(record.first + rows - layout.lead) if layout.lead else None,
            values=flow,
            outside_training_range=self.outside_range(record, rows),
            warming_up=warming_up(longer, missing, rows + steps, flow, self.flow, self.columns, self.ranges),
            unit=layout.units[layout.flow],
            in_utc=layout.clock == "utc",
            utc_offset=0 if layout.clock == "utc" else layout.utc_offset,
        )

    def rows_of(self, record: RegularRecord) -> Ints:
        return np.flatnonzero(record.predictable(self.lags, self._unused()))

    def flow(self, record: RegularRecord, rows: Ints) -> Floats:
        """The weighted mean of the models' flows."""
        values = np.zeros(len(rows))
        simulations: dict[object, ConceptualRun | None] = {}
        for share, model in zip(self.shares, self.models, strict=True):
            key = model.candidate.features.stores_key
            simulations[key] = simulations.get(key) or model.simulate(record)
            values += share * model.predict(record, rows, simulations[key])
        return values

    def outside_range(self, record: RegularRecord, rows: Ints) -> Mask:
        return outside(record, rows, self.columns, self.lags, self.ranges)

    def to_bytes(self) -> bytes:
        """A NumPy .npz archive: a JSON `header`, and arrays named `owner/part/name`."""
        header = PredictorHeader(
            format=2 if self.history else 1,
            layout=self.layout,
            candidates=[m.candidate for m in self.models],
            shares=self.shares,
            lags=self.lags,
        )
        owners = {str(index): model.parts for index, model in enumerate(self.models)}
        owners["all"] = {"ranges": self.ranges, "history": self.history}
        arrays = {
            f"{owner}/{part}/{name}": array
            for owner, parts in owners.items()
            for part, weights in parts.items()
            for name, array in weights.items()
        }
        file = io.BytesIO()
        np.savez(
            file,
            header=np.frombuffer(header.model_dump_json(by_alias=True).encode(), np.uint8),
            allow_pickle=False,
            **arrays,
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        owners: defaultdict[str, dict[str, Weights]] = defaultdict(dict)
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
                header = PredictorHeader.model_validate_json(archive["header"].tobytes())
                for key in set(archive) - {"header"}:
                    owner, part, name = key.split("/")
                    owners[owner].setdefault(part, {})[name] = archive[key]
            models = [LearnedModel(candidate, owners[str(index)]) for index, candidate in enumerate(header.candidates)]
            layout, common = header.layout, owners["all"]
            if header.format == 1:
                layout = layout.model_copy(update={"dry_margin_days": FORMAT_1_DRY_MARGIN_DAYS})
            return cls(layout, models, header.shares, header.lags, common["ranges"], common.get("history", {}))
        except (zipfile.BadZipFile, KeyError, ValueError):
            raise InputError("This is not a predictor that this version of Stormfit stored. Train it again.") from None

    def _with_any_flow(self, dataset: Dataset, record: RegularRecord) -> RegularRecord:
        """A simulation needs no flow, so it goes without where the dataset has none that it can read."""
        if not self.layout.lead:
            with suppress(InputError):
                return read_record(dataset, self.layout, self._unused() - {self.layout.flow})
        return record

    def _unused(self) -> set[str]:
        return {self.layout.flow, *self.layout.weather} - set(self.columns)
