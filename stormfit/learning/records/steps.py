"""The even time steps that learned models work on, and how a column's readings are put on them."""

from dataclasses import replace
from typing import Literal

import numpy as np

from stormfit.arrays import Floats, Ints, Times
from stormfit.schema import Result
from stormfit.series.dataset import Column
from stormfit.series.rain import RainRecord, form_of, rain_record
from stormfit.series.units import DAY, HOUR

YEAR_DAYS = 365.25
MONTH = round(YEAR_DAYS * DAY / 12)
LEAST_COVERAGE = 0.9
"""A step with a smaller share of its readings is a gap."""
JITTER = 0.1
"""A logger's clock may be this share of its step late."""


class Steps(Result):
    """Numbered steps. A reading counts from the first step at or after its stamp, so no step knows its future."""

    seconds: int
    phase: int = 0
    averaged: bool = False
    """A step then holds the readings from its own time up to the next step's, and is known only at that later time."""

    @property
    def name(self) -> int | Literal["month"]:
        return "month" if self.seconds == MONTH else self.seconds

    @property
    def days(self) -> float:
        return self.seconds / DAY

    def numbers(self, times: Times, tolerance: int = 0) -> Ints:
        if self.seconds == MONTH:
            return times.astype("datetime64[M]").astype(np.int64)
        since = times.astype(np.int64) - self.phase
        return (since + tolerance) // self.seconds if self.averaged else -((tolerance - since) // self.seconds)

    def times(self, numbers: Ints) -> Times:
        if self.seconds == MONTH:
            return numbers.astype("datetime64[M]").astype("datetime64[s]")
        return (numbers * self.seconds + self.phase).astype("datetime64[s]")

    def known_at(self, numbers: Ints) -> Times:
        return self.times(numbers + self.averaged)

    def numbers_of(self, column: Column) -> Ints:
        times = column.times - np.timedelta64(int(self.averaged and column.stamp == "end"), "s")
        own = min(step_of(column) or 0, self.seconds)
        return self.numbers(times, 0 if column.stamp == "end" and self.averaged else int(JITTER * own))


def step_of(column: Column) -> int | None:
    """The commonest interval, in seconds."""
    if len(column.times) < 2:
        return None
    intervals = np.diff(column.times).astype(np.int64)
    if 28 * DAY <= np.median(intervals) <= 31 * DAY and not (intervals == 28 * DAY).all():
        return MONTH
    return commonest(intervals)


def commonest(values: Ints) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def without_counter(rain: Column) -> Column:
    """A counter of tips becomes the depth since the row before. Any other column stays as it is."""
    if form_of(rain.values, rain.unit) != "cumulative":
        return rain
    times = rain.times.astype(np.int64)
    read = rain_record(times, rain.values, "cumulative", "end", HOUR)
    rows = np.searchsorted(times, read.times + read.interval // 2).clip(max=len(times) - 1)
    in_gap = np.searchsorted(read.gaps.ravel(), times) % 2 == 1
    return replace(rain, values=np.where(in_gap, np.nan, np.bincount(rows, read.depths, len(times))))


def wet_steps_only(rain: Column, usual_step: int = HOUR) -> RainRecord | None:
    """What the reader of rain makes of a column whose absent rows are dry. None where they are gaps."""
    # Months are seldom dry, so a list of them without a zero is no sign that the dry ones were left out.
    if step_of(rain) == MONTH or not np.isfinite(rain.values).any():
        return None
    read = rain_record(rain.times.astype(np.int64), rain.values, "depth", "start", usual_step)
    return read if read.is_sparse else None


def rain_step(rain: Column) -> int | None:
    """None for a gauge's tips, which keep to no step."""
    step = step_of(rain)
    if not step or not wet_steps_only(rain):
        return step
    intervals = np.diff(rain.times).astype(np.int64)
    return step if np.count_nonzero(intervals == step) >= 3 and not (intervals % step).any() else None


def totals(rain: Column, steps: Steps, first: int, count: int) -> Floats:
    """The depth in each of `count` steps, from the step numbered `first`."""
    if not (read := wet_steps_only(rain, steps.seconds)):
        sums, readings = _sums(rain, steps, first, count)
        return np.where(readings > 0, sums, np.nan)
    at = steps.numbers_of(rain) - first
    inside = (at >= 0) & (at < count)
    depths = np.bincount(at[inside], rain.values[inside], count).astype(np.float64)
    for start, stop in (steps.numbers(read.gaps[1:-1].astype("datetime64[s]")) - first).clip(0):
        depths[start:stop] = np.nan
    return depths


def means(column: Column, steps: Steps, first: int, count: int) -> Floats:
    sums, readings = _sums(column, steps, first, count)
    return sums / np.where(readings > 0, readings, np.nan)


def held(column: Column, steps: Steps, first: int, count: int) -> Floats:
    """As `means`, but a reading taken at longer steps, such as a daily temperature, holds until the next is due."""
    own = step_of(column) or 0
    if own <= steps.seconds:
        return means(column, steps, first, count)
    numbers, wanted = steps.numbers_of(column), np.arange(first, first + count)
    latest = np.searchsorted(numbers, wanted, "right") - 1
    lasts = 31 * DAY if own == MONTH else own
    return np.where((latest >= 0) & ((wanted - numbers[latest]) * steps.seconds < lasts), column.values[latest], np.nan)


def _sums(column: Column, steps: Steps, first: int, count: int) -> tuple[Floats, Ints]:
    """Each step's sum and number of readings. A step that lacks too many counts as having none."""
    at = steps.numbers_of(column) - first
    valid = (at >= 0) & (at < count) & np.isfinite(column.values)
    readings = np.bincount(at[valid], minlength=count)
    readings[readings < round(LEAST_COVERAGE * (steps.seconds // (step_of(column) or steps.seconds)))] = 0
    return np.bincount(at[valid], column.values[valid], count).astype(np.float64), readings
