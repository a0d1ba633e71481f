"""The part of a series that is shown: a period, thinned so that its peaks stay."""

import math
from dataclasses import dataclass

import numpy as np

from stormfit.arrays import Floats, Ints, Times


@dataclass(frozen=True)
class View:
    """Which part of a series to show. `start` and `end` are included, and count seconds since 1970."""

    start: float = -math.inf
    end: float = math.inf
    max_points: int | None = None

    def indices(self, times: Times, values: Floats) -> Ints:
        at = times.astype(np.int64)
        first, last = int(np.searchsorted(at, self.start)), int(np.searchsorted(at, self.end, "right"))
        if self.max_points is None or last - first <= self.max_points:
            return np.arange(first, last)
        return first + thin(values[first:last], self.max_points)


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
