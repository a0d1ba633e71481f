"""The feature matrix that methods learn from: lags, running means, the calendar and a conceptual model's stores."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stormfit.arrays import Floats, Ints
from stormfit.learning.conceptual import stores
from stormfit.learning.conceptual.catchment import Soil
from stormfit.learning.methods.common import Weights
from stormfit.learning.records.filters import TINY, delayed, running_mean, running_mean_of_known
from stormfit.learning.records.record import RegularRecord
from stormfit.learning.records.seasons import LEAST_DAYS_FOR_YEAR, daily, yearly
from stormfit.learning.spec import USUAL_LAGS, Transform
from stormfit.schema import Result

CALENDAR = "calendar"
LONGEST_HALF_LIFE_DAYS = 180
"""Longer running means remember more of past seasons, and lengthen the warm-up."""
FLOW_HALF_LIVES = 3
"""Flow gets only the shortest running means, since its latest values already tell how wet the catchment is."""
MOST_STEPS_AHEAD = 10
"""Beyond so many, a column that is known ahead is seen only through its running means."""


class FeatureConfig(Result, frozen=True):
    """Which inputs a method gets, and in what form."""

    lags: int
    memory: bool = True
    transform: Transform = "none"
    residual: bool = True
    stores: Soil | None = None
    left_out: tuple[str, ...] = ()

    @property
    def stores_key(self) -> tuple[Soil | None, tuple[str, ...]]:
        """Recipes that agree in this can share one conceptual model."""
        return self.stores, self.left_out

    def transformed(self, values: Floats) -> Floats:
        return np.copysign(np.sqrt(abs(values)), values) if self.transform == "sqrt" else values

    def restored(self, values: Floats) -> Floats:
        return values * abs(values) if self.transform == "sqrt" else values


def fit_memory(record: RegularRecord, rows: Ints) -> Weights:
    """How far back running means reach, and the mean rain that they start from."""
    days = record.layout.steps.days
    half_lives = 2 * 3.0 ** np.arange(12)
    return {
        "half_lives": half_lives[half_lives <= max(2, min(len(rows) / 8, LONGEST_HALF_LIFE_DAYS / days))],
        "usual_rain": np.array([np.nan_to_num(record.columns[name][rows]).mean() for name in record.layout.rain]),
        "days": np.array(len(rows) * days),
    }


def running_means(record: RegularRecord, name: str, memory: Weights) -> list[Floats]:
    values, layout = record.columns[name], record.layout
    if name in layout.rain:
        depths, usual = np.nan_to_num(values) + TINY, memory["usual_rain"][layout.rain.index(name)]
        return [running_mean(depths, half_life, usual) for half_life in memory["half_lives"]]
    half_lives = memory["half_lives"][: FLOW_HALF_LIVES if name == layout.flow else None]
    return [running_mean_of_known(values, half_life) for half_life in half_lives]


@dataclass
class LagWindow:
    """What is known of one column at each of some rows."""

    latest: list[Floats]
    """The newest first."""
    means: list[Floats]

    def push(self, values: Floats, half_lives: Floats) -> None:
        self.latest = [values, *self.latest[:-1]]
        kept = 0.5 ** (1 / half_lives)
        self.means = [values + share * (mean - values) for mean, share in zip(self.means, kept, strict=False)]


class FeatureMatrix:
    """The inputs for predicting the flow at `rows`, which must be predictable.

    A recursive forecast's are those of its first step, and `advance` moves them on.
    """

    def __init__(
        self,
        record: RegularRecord,
        rows: Ints,
        lead: int,
        features: FeatureConfig,
        memory: Weights,
        simulated: stores.ConceptualRun | None,
    ) -> None:
        self.record, self.rows, self.lead = record, rows, lead
        self.features, self.memory, self.simulated = features, memory, simulated
        names = [record.layout.flow] * bool(lead) + record.layout.weather
        self.windows = {name: self._window(name) for name in names if name not in features.left_out}

    def advance(self, flow: Floats) -> None:
        """Unless it is known ahead, no more rain falls and other weather stays as it is."""
        layout = self.record.layout
        self.rows = self.rows + 1
        for name, window in self.windows.items():
            if name in layout.known_ahead:
                values = self.record.columns[name][self.rows]
            else:
                values = flow if name == layout.flow else window.latest[0] * (name not in layout.rain)
            window.push(values, self.memory["half_lives"])

    def table(self) -> tuple[Floats, Floats]:
        """The inputs, a row for each of `rows`, and the first guess that a method is to correct."""
        layout, features = self.record.layout, self.features
        guess, columns = np.zeros(len(self.rows)), []
        for name, window in self.windows.items():
            values = [*window.latest, *window.means]
            if name not in layout.inputs:
                values = [features.transformed(each) for each in values]
            if name == layout.flow and features.residual:
                # Lags of flow are nearly equal. Their differences are what tells a rise from a recession.
                guess, lags = values[0], len(window.latest)
                rises = [newer - older for newer, older in pairwise(values[:lags])]
                values = [guess, *rises, *(guess - mean for mean in values[lags:])]
            columns += values
        if features.memory and CALENDAR not in features.left_out:
            times, days = self.record.times(self.rows), float(self.memory["days"])
            columns += daily(times, layout.steps, days, 1 if self.simulated else 3)
            columns += yearly(times) if days >= LEAST_DAYS_FOR_YEAR else []
        if self.simulated:
            columns += self._stores(self.simulated)
            if features.residual and not self.lead:
                guess = features.transformed(self.simulated.flow[self.rows])
        return np.array(columns or [guess]).T, guess

    def _window(self, name: str) -> LagWindow:
        layout, values = self.record.layout, self.record.columns[name]
        ahead = name in layout.known_ahead
        known = self.rows if ahead else self.rows - self.lead
        latest, past_gap = [values[known]], np.zeros(len(known), bool)
        for lag in range(1, self.features.lags + ahead * min(self.lead, MOST_STEPS_AHEAD)):
            # A lag never reaches across a gap: beyond one, it is dry and everything else is steady.
            older = values[np.maximum(known - lag, 0)]
            past_gap |= (known < lag) | np.isnan(older)
            latest.append(np.where(past_gap, 0 if name in layout.rain else latest[-1], older))
        means = running_means(self.record, name, self.memory) if self.features.memory else []
        return LagWindow(latest, [mean[known] for mean in means])

    def _stores(self, simulated: stores.ConceptualRun) -> list[Floats]:
        rows, issued, transformed = self.rows, self.rows - self.lead, self.features.transformed
        known = rows if stores.knows_rain_ahead(self.record, self.features.left_out) else issued
        flow, outlook = transformed(simulated.flow), transformed(simulated.outlook)
        columns = [simulated.pattern[rows], *(share[known] for share in simulated.shares)]
        columns += [transformed(depth[known]) for depth in simulated.depths]
        if not self.lead:
            rise = flow - delayed(flow, 1)
            return [*columns, flow[rows], rise[rows], delayed(rise, 1)[rows], (flow - outlook)[rows]]
        error = transformed(self.record.flow) - flow
        errors = [error[issued - lag] for lag in range(min(self.features.lags, USUAL_LAGS))]
        errors += [running_mean_of_known(error, each)[issued] for each in self.memory["half_lives"][:FLOW_HALF_LIVES]]
        foreseen = (flow if known is rows else outlook)[rows] - flow[issued]
        return [*columns, foreseen, simulated.pattern[rows] - simulated.pattern[issued], *errors]
