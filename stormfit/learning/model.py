"""One method with its inputs: how it is fitted to rows of a record, and how it predicts others."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from pydantic import AliasChoices, Field

from stormfit.arrays import Floats, Ints
from stormfit.learning.conceptual import stores
from stormfit.learning.features.matrix import FeatureConfig, FeatureMatrix, fit_memory
from stormfit.learning.methods import dynamic_regression
from stormfit.learning.methods.common import Weights, in_blocks, sample, spread_out
from stormfit.learning.methods.registry import METHODS
from stormfit.learning.records.record import RegularRecord
from stormfit.learning.result import Setting
from stormfit.learning.spec import DynamicRegressionLearner, MethodOptions
from stormfit.schema import Result

MOST_ROWS = 50_000
"""Longer training periods are sampled, which bounds the time and memory of a fit."""
LINE = DynamicRegressionLearner(penalty=0.01)
"""The linear model whose residuals a method learns."""
BLOCK_ROWS = 110_000
"""Rows predicted at once, which bounds the memory. A year at 5 minutes is one block."""


class ModelCandidate(Result):
    """A method with every option set, and the features that it is given."""

    options: MethodOptions
    features: FeatureConfig = Field(validation_alias=AliasChoices("features", "recipe"), serialization_alias="recipe")
    """Stored predictors call it `recipe`."""

    @property
    def is_linear(self) -> bool:
        return self.options.name == "dynamic_regression"

    @property
    def is_simple(self) -> bool:
        """A linear model, with no soil to change the share of rain that runs off."""
        return self.is_linear and self.features.stores in (None, "none")

    @property
    def family(self) -> tuple[str | None, bool]:
        """An average takes the best candidate of each."""
        return self.features.stores, self.is_linear

    @property
    def settings(self) -> dict[str, Setting]:
        features = self.features.model_dump(exclude_none=True) | {"left_out": ", ".join(self.features.left_out)}
        settings = self.options.model_dump(exclude={"name"}, exclude_none=True) | features
        return {name: value for name, value in settings.items() if value != ""}


@dataclass(frozen=True)
class LearnedModel:
    """A fitted candidate: flow = first guess + linear model + the method's correction, on standardised features."""

    candidate: ModelCandidate
    parts: dict[str, Weights]
    """`memory`, `scales` and `method`, and where they are used `stores` and `line`."""

    def simulate(self, record: RegularRecord) -> stores.ConceptualRun | None:
        features = self.candidate.features
        return (
            stores.simulate(record, self.parts["stores"], features.stores, features.left_out)
            if features.stores
            else None
        )

    def predict(self, record: RegularRecord, rows: Ints, simulated: stores.ConceptualRun | None = None) -> Floats:
        """Models with the same stores may share `simulated`."""
        return in_blocks(partial(self._predict, record, simulated or self.simulate(record)), rows, BLOCK_ROWS)

    def inputs(self, record: RegularRecord, rows: Ints) -> Floats:
        """As the method sees them. For a recursive forecast, those of its first step."""
        return self._bounded(self._scaled(self._first_matrix(record, rows, self.simulate(record)).table()[0]))

    def _first_matrix(self, record: RegularRecord, rows: Ints, simulated: stores.ConceptualRun | None) -> FeatureMatrix:
        lead = _learned_lead(record)
        first = rows - record.layout.lead + lead
        return FeatureMatrix(record, first, lead, self.candidate.features, self.parts["memory"], simulated)

    def _predict(self, record: RegularRecord, simulated: stores.ConceptualRun | None, rows: Ints) -> Floats:
        matrix = self._first_matrix(record, rows, simulated)
        for _ in range(record.layout.lead - matrix.lead):
            matrix.advance(self._flow(matrix))
        return self._flow(matrix)

    def _scaled(self, table: Floats) -> Floats:
        scaled: Floats = (table - self.parts["scales"]["means"]) * self.parts["scales"]["factors"]
        return scaled

    def _bounded(self, inputs: Floats) -> Floats:
        """Beyond the training range a correction to a line stays as at the edge. A polynomial's would run away."""
        return np.clip(inputs, *self.parts["scales"]["bounds"]) if "line" in self.parts else inputs

    def _flow(self, matrix: FeatureMatrix) -> Floats:
        (table, guess), options, scales = matrix.table(), self.candidate.options, self.parts["scales"]
        inputs = self._scaled(table)
        correction = METHODS[options.name].predict(self.parts["method"], self._bounded(inputs), options)
        correction = scales["target_mean"] + scales["target_spread"] * correction
        if "line" in self.parts:
            correction += dynamic_regression.predict(self.parts["line"], inputs, LINE)
        flow: Floats = np.maximum(self.candidate.features.restored(guess + correction), scales["least_flow"])
        return flow


def fit(
    candidate: ModelCandidate, record: RegularRecord, rows: Ints, fitted_stores: Weights | None, seed: int
) -> LearnedModel:
    """Everything is learned from `rows` alone: scales, ranges, clusters and weights."""
    return fit_and_simulate(candidate, record, rows, fitted_stores, seed)[0]


def fit_and_simulate(
    candidate: ModelCandidate, record: RegularRecord, rows: Ints, fitted_stores: Weights | None, seed: int
) -> tuple[LearnedModel, stores.ConceptualRun | None]:
    """As `fit`, but also gives the run of the conceptual model, which a prediction on this record can reuse."""
    features, method, random = candidate.features, METHODS[candidate.options.name], np.random.default_rng(seed)
    parts = {"memory": fit_memory(record, rows)} | ({"stores": fitted_stores} if fitted_stores else {})
    model = LearnedModel(candidate, parts)
    simulated = model.simulate(record)
    least_flow = 0 if record.flow[rows].min() >= 0 else -np.inf
    lead = _learned_lead(record)
    if lead < record.layout.lead:
        one_step = replace(record, layout=record.layout.model_copy(update={"lead": lead}))
        rows = rows[one_step.predictable(features.lags, features.left_out)[rows]]
    rows = sample(rows, MOST_ROWS)
    table, guess = FeatureMatrix(record, rows, lead, features, parts["memory"], simulated).table()

    means, spreads = table.mean(axis=0), table.std(axis=0)
    varies = spreads > 1e-9 * abs(table).max(axis=0) + 1e-12
    parts["scales"] = {"means": means, "factors": np.divide(1, spreads, out=np.zeros_like(means), where=varies)}
    inputs, target = model._scaled(table), features.transformed(record.flow[rows]) - guess
    if not (np.isfinite(inputs).all() and np.isfinite(target).all()):
        raise FloatingPointError("the inputs overflow")
    if features.residual and not method.has_line:
        parts["line"] = dynamic_regression.fit(inputs, target, LINE, random)
        target -= dynamic_regression.predict(parts["line"], inputs, LINE)
    mean, spread = target.mean(), target.std() or 1
    parts["scales"] |= {"target_mean": np.array(mean), "target_spread": np.array(spread)}
    parts["scales"] |= {"least_flow": np.array(least_flow, float), "bounds": np.array([inputs.min(0), inputs.max(0)])}
    kept = spread_out(inputs, method.most_rows, random)
    parts["method"] = method.fit(inputs[kept], (target[kept] - mean) / spread, candidate.options, random)
    return model, simulated


def _learned_lead(record: RegularRecord) -> int:
    return 1 if record.layout.strategy == "recursive" else record.layout.lead
