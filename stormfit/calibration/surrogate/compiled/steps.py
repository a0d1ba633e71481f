"""The time steps of a compiled run, with the weather in each."""

from collections.abc import Sequence

import numpy as np

from stormfit.arrays import Floats, Ints
from stormfit.calibration.surrogate.compiled.catchment import STEP
from stormfit.calibration.surrogate.compiled.columns import Scales
from stormfit.swmm.document import fold
from stormfit.swmm.model import Model
from stormfit.swmm.options import DAY
from stormfit.swmm.rain import Rainfall
from stormfit.swmm.timeseries import month_of, read_patterns

# In dry weather a step is this share of the time since the rain stopped, as a recession slows in proportion to that
# time. A dry week then takes about 100 steps. A larger share saves steps, and blurs the recession. Water that passes
# on to a LID unit or another surface flows for longer, and arrives a step late.
GROWTH, GROWTH_IN_CASCADES = 1 / 16, 1 / 64


def step_edges(rainfall: Sequence[Rainfall], start: int, end: int, shortest: int, has_cascades: bool) -> Ints:
    """Steps of `shortest` seconds in rain, and ever longer multiples of that after it. No step spans a change of rain.

    They do not depend on the parameters, so a change of those never moves them.
    """
    changes = [np.array([start, end]), *(rain.times + lag for rain in rainfall for lag in (0, rain.interval))]
    breaks = np.unique(np.clip(np.concatenate(changes), start, end))
    lengths, is_wet = np.diff(breaks), np.zeros(len(breaks) - 1, bool)
    for rain in rainfall:
        is_wet |= np.searchsorted(rain.times, breaks[:-1], "right") > np.searchsorted(
            rain.times + rain.interval, breaks[:-1], "right"
        )
    ages, growth = [0], GROWTH_IN_CASCADES if has_cascades else GROWTH
    while ages[-1] * shortest < lengths.max():
        ages.append(ages[-1] + max(1, int(ages[-1] * growth)))
    after_rain = np.array(ages) * shortest
    counts = np.where(is_wet, -(-lengths // shortest), np.searchsorted(after_rain, lengths))
    number = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    offsets = np.where(is_wet.repeat(counts), number * shortest, after_rain.take(number, mode="clip"))
    return np.append(breaks[:-1].repeat(counts) + offsets, end)


class RunoffSteps:
    """`evaporation` holds times, and the potential rate that lasts until each, in the model's rain unit a day."""

    def __init__(
        self, model: Model, rainfall: Sequence[Rainfall], evaporation: tuple[Ints, Floats], edges: Ints, wet_step: int
    ) -> None:
        self.edges, seconds, depth = edges, np.diff(edges), Scales.of(model).depth
        self.rain = np.column_stack([np.diff(rain.total_by(edges)) * depth / seconds for rain in rainfall])
        self.rain[self.rain < 1e-13] = 0  # What rounding leaves of a difference of totals.
        self.table = table = np.zeros(len(seconds), STEP)
        table["seconds"], table["wet_step"], table["month"] = seconds, wet_step, month_of(edges[:-1] + seconds // 2)
        times, rates = np.append(edges[0], evaporation[0]), evaporation[1] * depth / DAY
        table["evaporation"] = (
            np.diff(np.interp(edges, times, np.append(0, np.cumsum(rates * np.diff(times))))) / seconds
        )
        table["evaporation_in_rain"], table["recovery"] = table["evaporation"], 1
        for row in model.document.rows("EVAPORATION"):
            if row.has(0, "DRY_ONLY"):
                table["evaporation_in_rain"] = 0 if row.has(1, "YES") else table["evaporation"]
            elif row.has(0, "RECOVERY"):
                kind, factors = read_patterns(model.document).get(fold(row.token(1)), ("", np.ones(12)))
                table["recovery"] = factors[table["month"]] if kind == "MONTHLY" else 1
