"""A dataset's columns on even steps, with NaN for gaps."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stormfit.arrays import Floats, Ints, Mask, Times
from stormfit.errors import InputError, LimitError
from stormfit.learning.records.filters import recently
from stormfit.learning.records.layout import RecordLayout, depth_unit, kind_of, on_clock
from stormfit.learning.records.steps import held, means, rain_step, step_of, totals, wet_steps_only, without_counter
from stormfit.learning.spec import MOST_LAGS
from stormfit.series.dataset import Column, Dataset
from stormfit.series.units import DAY, HOUR, convert

MOST_STEPS = 3_000_000
MOST_VALUES = 15_000_000


@dataclass(frozen=True)
class RegularRecord:
    layout: RecordLayout
    first: int
    """The number of the first step."""
    columns: dict[str, Floats]

    def __len__(self) -> int:
        return len(self.flow)

    @property
    def flow(self) -> Floats:
        return self.columns[self.layout.flow]

    def times(self, rows: Ints | None = None) -> Times:
        return self.layout.steps.times(self.first + (np.arange(len(self)) if rows is None else rows))

    def part(self, start: int, stop: int) -> Self:
        return replace(self, first=self.first + start, columns={k: v[start:stop] for k, v in self.columns.items()})

    def with_flow(self, flow: Floats) -> Self:
        return replace(self, columns=self.columns | {self.layout.flow: flow})

    def mean_rain(self, left_out: Collection[str] = ()) -> Floats:
        """Over the gauges, in the first one's unit. Missing rain counts as none."""
        gauges, units = [name for name in self.layout.rain if name not in left_out], self.layout.units
        depths = (in_unit(np.nan_to_num(self.columns[name]), units[name], units[gauges[0]]) for name in gauges)
        return sum(depths, np.zeros(len(self))) / len(gauges)

    def predictable(self, lags: int, left_out: Collection[str] = ()) -> Mask:
        """The rows whose lags meet no gap."""
        lead = self.layout.lead
        blocked = np.zeros(len(self), bool)
        for name, values in self.columns.items():
            missing = np.isnan(values)
            if name in left_out or (not lead and name == self.layout.flow):
                continue
            if not lead:
                # After a long break, as between separately recorded storms, a simulation starts afresh at once.
                resumes = ~missing & np.r_[True, ~recently(~missing, MOST_LAGS)[:-1]]
                blocked |= missing | (recently(missing, lags) & ~_unbroken_since(resumes, missing))
            elif name in self.layout.known_ahead:
                blocked |= recently(missing, lags + lead)
            else:
                blocked[lead:] |= recently(missing, lags)[:-lead]
        if lead:
            blocked[: lead + lags - 1] = True
        return ~blocked


def _unbroken_since(starts: Mask, breaks: Mask) -> Mask:
    rows = np.arange(len(starts))
    return np.maximum.accumulate(np.where(starts, rows, -1)) > np.maximum.accumulate(np.where(breaks, rows, -1))


def in_unit(values: Floats, source: str | None, target: str | None) -> Floats:
    """Values that state no unit are taken to be in the one wanted. A stated unit must convert, or be the same."""
    return convert(values, source, target) if source and target else values


def read_record(dataset: Dataset, layout: RecordLayout, skip: Collection[str] = ()) -> RegularRecord:
    """The columns in `skip` need not be in the dataset, and come out as gaps."""
    names, steps = [layout.flow, *layout.weather], layout.steps
    columns = {name: _prepared(dataset.column(name), name, layout) for name in names if name not in skip}
    ends = [end for name in layout.rain if name in columns for end in _span(columns[name], dataset, layout)]
    first, count = min(ends), max(ends) - min(ends) + 1 + layout.lead
    if count > (most := min(MOST_STEPS, MOST_VALUES // len(names))):
        start, end = steps.times(np.array([min(ends), max(ends)]))
        raise LimitError(
            f"From {start} to {end} there are {count:,} steps of {steps.seconds} s, and the limit for {len(names)} "
            f"columns is {most:,}. Check for a stray date, use a shorter record, or train with a longer `step`."
        )
    values = {name: np.full(count, np.nan) for name in names}
    for name, column in columns.items():
        place = totals if name in layout.rain else means if name == layout.flow else held
        values[name][: count - layout.lead] = place(column, steps, first, count - layout.lead)
    return RegularRecord(layout, first, values)


def _prepared(column: Column, name: str, layout: RecordLayout) -> Column:
    """On the layout's clock and in its unit."""
    if not np.isfinite(column.values).any():
        raise InputError(f"Column {name!r} has no values.", "record_too_short")
    column, rain = on_clock(column, layout.clock, layout.utc_offset), name in layout.rain
    column = without_counter(column) if rain else column
    own, values, unit = step_of(column) or layout.steps.seconds, column.values, column.unit
    if own > layout.steps.seconds and name not in layout.inputs and (not rain or rain_step(column)):
        raise InputError(
            f"Column {name!r} has a step of {own} s, and the model needs one of {layout.steps.seconds} s or less. "
            "Give it finer data, or train another with that `step`.",
            "step_too_long",
        )
    if rain:
        if (negative := np.flatnonzero(values < 0)).size:
            raise InputError(
                f"Column {name!r} has negative rain: {values[negative[0]]:g} at {column.times[negative[0]]}. "
                "If that is a code for a missing value, leave those cells empty.",
                "negative_rain",
            )
        if unit and kind_of(unit) == "intensity":
            read = wet_steps_only(column, layout.steps.seconds)
            interval = (rain_step(column) or read.interval) if read else own
            values, unit = convert(values, unit, "mm/h") * (interval / HOUR), "mm"
        else:
            unit = depth_unit(column)
    try:
        return replace(column, values=in_unit(values, unit, layout.units[name]))
    except InputError as error:
        raise InputError(f"Column {name!r} is not what the model was trained on: {error}", error.code) from None


def _span(rain: Column, dataset: Dataset, layout: RecordLayout) -> list[int]:
    """The first and last step for which the rain is known."""
    numbers = layout.steps.numbers_of(rain)
    if not (read := wet_steps_only(rain, layout.steps.seconds)):
        return [int(numbers[0]), int(numbers[-1])]
    clock = dataset.column(rain.name).clock
    shift = rain.times[0] - dataset.column(rain.name).times[0]
    others = [each.times[[0, -1]] + shift for each in dataset.columns if each.clock == clock and len(each.times)]
    known = np.array([read.gaps[0, 1], read.gaps[-1, 0] - read.interval], "datetime64[s]")
    if layout.dry_margin_days:
        known = rain.times[[0, -1]] + np.array([-1, 1]) * np.timedelta64(layout.dry_margin_days * DAY, "s")
    around = layout.steps.numbers(np.clip(np.concatenate(others), *known))
    return [int(min(around.min(), numbers[0])), int(max(around.max(), numbers[-1]))]
