"""One method with its inputs: how it is fitted to rows of a record, and how it predicts others."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from stormfit.arrays import Floats, Ints
from stormfit.learning import stores
from stormfit.learning.methods import dynamic_regression
from stormfit.learning.methods.common import Weights, in_blocks, sample, spread_out
from stormfit.learning.methods.registry import METHODS
from stormfit.learning.patterns import Patterns, Recipe, fit_memory
from stormfit.learning.record import Record
from stormfit.learning.result import Setting
from stormfit.learning.spec import DynamicRegressionMethod, MethodOptions
from stormfit.schema import Result

MOST_ROWS = 50_000
LINE = DynamicRegressionMethod(penalty=0.01)
BLOCK_ROWS = 110_000


class Candidate(Result):
    options: MethodOptions
    recipe: Recipe

    @property
    def is_linear(self) -> bool:
        return self.options.name == "dynamic_regression"

    @property
    def is_simple(self) -> bool:
        """A linear model, with no soil to change the share of rain that runs off."""
        return self.is_linear and self.recipe.stores in (None, "none")

    @property
    def family(self) -> tuple[str | None, bool]:
        return self.recipe.stores, self.is_linear

    @property
    def settings(self) -> dict[str, Setting]:
        recipe = self.recipe.model_dump(exclude_none=True) | {"left_out": ", ".join(self.recipe.left_out)}
        settings = self.options.model_dump(exclude={"name"}, exclude_none=True) | recipe
        return {name: value for name, value in settings.items() if value != ""}


@dataclass(frozen=True)
class Model:
    candidate: Candidate
    parts: dict[str, Weights]
    """`memory`, `scales` and `method`, and where they are used `stores` and `line`."""

    def simulate(self, record: Record) -> stores.Simulated | None:
        recipe = self.candidate.recipe
        return stores.simulate(record, self.parts["stores"], recipe.stores, recipe.left_out) if recipe.stores else None

    def predict(self, record: Record, rows: Ints, simulated: stores.Simulated | None = None) -> Floats:
        """Models with the same stores may share `simulated`."""
        return in_blocks(partial(self._predict, record, simulated or self.simulate(record)), rows, BLOCK_ROWS)

    def inputs(self, record: Record, rows: Ints) -> Floats:
        """As the method sees them. For a recursive forecast, those of its first step."""
        return self._bounded(self._scaled(self._first_patterns(record, rows, self.simulate(record)).table()[0]))

    def _first_patterns(self, record: Record, rows: Ints, simulated: stores.Simulated | None) -> Patterns:
        lead = _learned_lead(record)
        first = rows - record.layout.lead + lead
        return Patterns(record, first, lead, self.candidate.recipe, self.parts["memory"], simulated)

    def _predict(self, record: Record, simulated: stores.Simulated | None, rows: Ints) -> Floats:
        patterns = self._first_patterns(record, rows, simulated)
        for _ in range(record.layout.lead - patterns.lead):
            patterns.advance(self._flow(patterns))
        return self._flow(patterns)

    def _scaled(self, table: Floats) -> Floats:
        scaled: Floats = (table - self.parts["scales"]["means"]) * self.parts["scales"]["factors"]
        return scaled

    def _bounded(self, inputs: Floats) -> Floats:
        """Beyond the training range a correction to a line stays as at the edge. A polynomial's would run away."""
        return np.clip(inputs, *self.parts["scales"]["bounds"]) if "line" in self.parts else inputs

    def _flow(self, patterns: Patterns) -> Floats:
        (table, guess), options, scales = patterns.table(), self.candidate.options, self.parts["scales"]
        inputs = self._scaled(table)
        correction = METHODS[options.name].predict(self.parts["method"], self._bounded(inputs), options)
        correction = scales["target_mean"] + scales["target_spread"] * correction
        if "line" in self.parts:
            correction += dynamic_regression.predict(self.parts["line"], inputs, LINE)
        flow: Floats = np.maximum(self.candidate.recipe.restored(guess + correction), scales["least_flow"])
        return flow


def fit(candidate: Candidate, record: Record, rows: Ints, fitted_stores: Weights | None, seed: int) -> Model:
    """Everything is learned from `rows` alone: scales, ranges, clusters and weights."""
    return fit_and_simulate(candidate, record, rows, fitted_stores, seed)[0]


def fit_and_simulate(
    candidate: Candidate, record: Record, rows: Ints, fitted_stores: Weights | None, seed: int
) -> tuple[Model, stores.Simulated | None]:
    recipe, method, random = candidate.recipe, METHODS[candidate.options.name], np.random.default_rng(seed)
    parts = {"memory": fit_memory(record, rows)} | ({"stores": fitted_stores} if fitted_stores else {})
    model = Model(candidate, parts)
    simulated = model.simulate(record)
    least_flow = 0 if record.flow[rows].min() >= 0 else -np.inf
    lead = _learned_lead(record)
    if lead < record.layout.lead:
        one_step = replace(record, layout=record.layout.model_copy(update={"lead": lead}))
        rows = rows[one_step.predictable(recipe.lags, recipe.left_out)[rows]]
    rows = sample(rows, MOST_ROWS)
    table, guess = Patterns(record, rows, lead, recipe, parts["memory"], simulated).table()

    means, spreads = table.mean(axis=0), table.std(axis=0)
    varies = spreads > 1e-9 * abs(table).max(axis=0) + 1e-12
    parts["scales"] = {"means": means, "factors": np.divide(1, spreads, out=np.zeros_like(means), where=varies)}
    inputs, target = model._scaled(table), recipe.transformed(record.flow[rows]) - guess
    if not (np.isfinite(inputs).all() and np.isfinite(target).all()):
        raise FloatingPointError("the inputs overflow")
    if recipe.residual and not method.has_line:
        parts["line"] = dynamic_regression.fit(inputs, target, LINE, random)
        target -= dynamic_regression.predict(parts["line"], inputs, LINE)
    mean, spread = target.mean(), target.std() or 1
    parts["scales"] |= {"target_mean": np.array(mean), "target_spread": np.array(spread)}
    parts["scales"] |= {"least_flow": np.array(least_flow, float), "bounds": np.array([inputs.min(0), inputs.max(0)])}
    kept = spread_out(inputs, method.most_rows, random)
    parts["method"] = method.fit(inputs[kept], (target[kept] - mean) / spread, candidate.options, random)
    return model, simulated


def _learned_lead(record: Record) -> int:
    return 1 if record.layout.strategy == "recursive" else record.layout.lead
