"""The part of a series that is shown: a period, thinned so that its peaks stay."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from stormfit.arrays import Floats, Ints, Times
from stormfit.errors import InputError


@dataclass(frozen=True)
class View:
    """Which part of a series to show. `start` and `end` are included; without a zone, they are on its own clock."""

    start: datetime | None = None
    end: datetime | None = None
    max_points: int | None = None

    @property
    def is_zoned(self) -> bool:
        return any(each and each.tzinfo for each in (self.start, self.end))

    def period(self, utc_offset: float | None) -> tuple[float, float]:
        """In seconds since 1970 on a clock that is `utc_offset` hours ahead of UTC, or None if that is not known."""
        start = _seconds("from", self.start, utc_offset) if self.start else -math.inf
        end = _seconds("to", self.end, utc_offset) if self.end else math.inf
        if start > end:
            raise InputError("from: This is later than `to`. Swap them.", "invalid_request")
        return start, end

    def indices(self, times: Times, values: Floats, utc_offset: float | None = None) -> Ints:
        return self.within(times, values, *self.period(utc_offset))

    def within(self, times: Times, values: Floats, start: float, end: float) -> Ints:
        at = times.view(np.int64)
        first, last = bisect_left(at, start), bisect_right(at, end)
        if self.max_points is None or last - first <= self.max_points:
            return np.arange(first, last)
        return first + thin(values[first:last], self.max_points)


def _seconds(name: str, moment: datetime, utc_offset: float | None) -> float:
    """A `Z` on a clock of unknown offset is taken as it stands: dashboards show such a clock as UTC, and send that."""
    if moment.tzinfo is None:
        return moment.replace(tzinfo=UTC).timestamp()
    if utc_offset is None and moment.utcoffset():
        raise InputError(
            f"{name}: These rows have no time zone, so a time with an offset cannot be placed among them. Leave the "
            "offset out, or give a job its `utc_offset` and a dataset its `time_zone`.",
            "utc_offset_needed",
        )
    return moment.timestamp() + 3600 * (utc_offset or 0)


def thin(values: Floats, most: int) -> Ints:
    """At most `most` (2 or more) indices: the highest and lowest value of each stretch, so that every peak stays.

    A stretch that is all gap keeps one gap, so a plotted line still breaks there.
    """
    width = math.ceil(len(values) / (most // 2))
    stretches = np.pad(values, (0, -len(values) % width), constant_values=np.nan).reshape(-1, width)
    gaps = np.isnan(stretches)
    highest, lowest = np.where(gaps, -np.inf, stretches).argmax(1), np.where(gaps, np.inf, stretches).argmin(1)
    starts = np.arange(len(stretches)) * width
    return np.union1d(starts + highest, starts + lowest)
