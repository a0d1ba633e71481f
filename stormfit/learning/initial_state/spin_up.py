"""Spin-up: the weather that a model is run on before new data begins, so that its stores start at a likely level.

It is the mean weather before analogue times of the training period: those at the same time of day that are nearest in
season, in rain and, where it was observed, in flow.
"""

from dataclasses import replace

import numpy as np

from stormfit.arrays import Floats, Ints, Mask
from stormfit.learning.methods.common import Weights
from stormfit.learning.records.record import RegularRecord
from stormfit.learning.records.seasons import yearly
from stormfit.learning.records.steps import YEAR_DAYS
from stormfit.learning.spec import MOST_LAGS, USUAL_LAGS
from stormfit.series.units import DAY

MOST_VALUES_KEPT = 600_000
"""Of the training period, in a predictor. That is two years of three columns at 5 minutes."""
MOST_STEPS = 10_000
"""A longer spin-up settles slower stores, and slows every prediction."""
ANALOGUES = 10
"""Fewer follow the observed flow more closely, and bring more of their own chance storms."""
SEASON_DAYS = 30
FLOW_RANK = 0.05
RAIN_RANK = 0.5
"""These three differences each count as a distance of 1. A rank is the share of the training rows that are lower."""


def keep_history(record: RegularRecord, rows: Ints, weather: list[str]) -> Weights:
    """What a predictor stores of its training period: the latest weather, and the flow in the `rows` fitted."""
    flow = np.full(len(record), np.nan)
    flow[rows] = record.flow[rows]
    table = np.array([flow, *(record.columns[name] for name in weather)], np.float32)
    table = table[:, -MOST_VALUES_KEPT // len(table) :]
    return {"table": table, "first": np.array(record.first + len(record) - table.shape[1])}


def spin_up_steps(record: RegularRecord, half_lives: Floats) -> int:
    """Three of the longest half-lives, up to a year, and at least what any lag reaches."""
    return max(int(min(3 * half_lives[-1], YEAR_DAYS / record.layout.steps.days, MOST_STEPS)), MOST_LAGS)


def padded(record: RegularRecord, steps: int) -> RegularRecord:
    """With a gap of that many steps in front."""
    columns = {name: np.r_[np.full(steps, np.nan), values] for name, values in record.columns.items()}
    return replace(record, first=record.first - steps, columns=columns)


def rain_is_missing(record: RegularRecord, weather: list[str]) -> Mask:
    return np.isnan(np.sum([record.columns[name] for name in weather if name in record.layout.rain], axis=0))


def long_gaps(missing: Mask) -> Ints:
    """The first row of each gap that no lag reaches across, and the row at which the record resumes."""
    gaps = np.flatnonzero(np.diff(missing, prepend=False, append=False)).reshape(-1, 2)
    return gaps[(gaps[:, 1] - gaps[:, 0] >= MOST_LAGS) & (gaps[:, 1] < len(missing))]


def spun_up(record: RegularRecord, weather: list[str], history: Weights, steps: int) -> RegularRecord:
    """With the likely `weather` in the last `steps` of each long gap."""
    columns = record.columns | {name: record.columns[name].copy() for name in weather}
    for start, stop in long_gaps(rain_is_missing(record, weather)):
        gap = slice(max(start, stop - steps), stop)
        before = _analogues(record, stop, weather, history)[:, None] + np.arange(gap.start - stop, 0)
        for name, past in zip(weather, history["table"][1:], strict=True):
            likely = _mean_before(past, before, name in record.layout.rain)
            columns[name][gap] = np.where(np.isnan(columns[name][gap]), likely, columns[name][gap])
    return replace(record, columns=columns)


def _analogues(record: RegularRecord, row: int, weather: list[str], history: Weights) -> Ints:
    """The rows of the history that are most like this `row` of the record."""
    steps, (flow, rain, *_) = record.layout.steps, history["table"]
    a_day = max(DAY // steps.seconds, 1)
    rows = np.flatnonzero(np.isfinite(flow))
    apart = (rows + history["first"] - record.first - row) % a_day
    rows = rows[np.argsort(apart, kind="stable")[: max(np.count_nonzero(apart == 0), ANALOGUES)]]

    seasons = np.array(yearly(steps.times(np.r_[record.first + row, history["first"] + rows])))
    distances = ((seasons[:, 1:] - seasons[:, :1]) ** 2).sum(axis=0) * (YEAR_DAYS / 2 / np.pi / SEASON_DAYS) ** 2
    distances += (_rank_differences(rain[rows], record.columns[weather[0]][row]) / RAIN_RANK) ** 2
    # A simulation's meter may begin a little after its rain gauge. A forecast must not see a later flow.
    early = record.flow[row : row + (1 if record.layout.lead else max(a_day, USUAL_LAGS))]
    for later in np.flatnonzero(np.isfinite(early))[:1]:
        distances += (_rank_differences(flow.take(rows + later, mode="clip"), early[later]) / FLOW_RANK) ** 2
    return rows[np.argsort(distances, kind="stable")[:ANALOGUES]]


def _rank_differences(values: Floats, value: float) -> Floats:
    """The share of the `values` that lies between each and `value`. A missing one is as far as can be."""
    ordered = np.sort(values)
    differences = np.searchsorted(ordered, values) - np.searchsorted(ordered, np.float32(value))
    return np.where(np.isnan(values), 1, differences / len(values))


def _mean_before(past: Floats, rows: Ints, is_rain: bool) -> Floats:
    """The mean of each column of `rows`. As in the fit, missing rain is none, and before the history it is usual."""
    if is_rain:
        past = np.nan_to_num(past)
    values = np.where(rows >= 0, past[rows.clip(0)], past.mean() if is_rain else np.nan).astype(float)
    counts = np.isfinite(values).sum(axis=0)
    means: Floats = np.nansum(values, axis=0) / np.where(counts, counts, np.nan)
    return means
