"""Rain as bars that are wide enough to see, whatever the period shown."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from stormfit.report import words
from stormfit.report.figures import Trace, plain, rounded
from stormfit.report.lines import Window, seconds_of, stamps
from stormfit.report.words import DAY
from stormfit.work import Series

WIDTHS = (60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, DAY, 2 * DAY, 7 * DAY, 14 * DAY)
UNIT_WIDTHS = {60: "minute", 3600: "hour", DAY: "day"}
MONTH = 28 * DAY
COLOUR = "#6f9cc4"


class RainBars:
    """The mean of the rain gauges. Each has a depth for every wet interval, stamped at its start."""

    def __init__(self, series: Sequence[Series]) -> None:
        found = [each for each in series if each.name == "rain"]
        self.unit = found[0].unit if found else None
        self.gauges = [each for each in found if each.unit == self.unit]

    @cached_property
    def interval(self) -> int:
        """The longest of the gauges' steps, as far as their wet intervals show it."""
        steps = [np.diff(seconds_of(each)) for each in self.gauges if len(each.times) > 1]
        return max((MONTH if each.min() >= MONTH else int(np.gcd.reduce(each)) for each in steps), default=1)

    def bars(self, window: Window, most: int) -> tuple[Trace, str] | None:
        """The trace, and the time that one bar stands for. None where no rain fell."""
        if not self.gauges:
            return None
        least = max((window[1] - window[0]) / most, self.interval)
        width = next(
            (each for each in (self.interval, *WIDTHS) if each >= least and not each % self.interval),
            int(np.ceil(least / max(self.interval, DAY))) * max(self.interval, DAY),
        )
        ends = [window[0] - self.interval + 1, window[1] + 1]
        parts = [slice(*seconds_of(each).searchsorted(ends)) for each in self.gauges]
        times = np.concatenate([seconds_of(each)[part] for each, part in zip(self.gauges, parts, strict=True)])
        depths = np.concatenate([each.values[part] for each, part in zip(self.gauges, parts, strict=True)])
        if not depths.any():
            return None
        if self.interval == MONTH:
            width = MONTH
        else:
            # Bars start with the window, so that the first is not cut short.
            times = times - (times - window[0] + (window[0] - times[0]) % self.interval) % width
        starts, bins = np.unique(times, return_inverse=True)
        totals = np.bincount(bins, np.nan_to_num(depths)) / len(self.gauges)
        per = "month" if self.interval == MONTH else UNIT_WIDTHS.get(width) or words.duration(width)
        name = "Rain" if len(self.gauges) == 1 else f"Rain, mean of {len(self.gauges)} gauges"
        trace = {
            "type": "bar",
            "name": plain(words.with_unit(name, self.unit)),
            "x": stamps(starts),
            "y": rounded(totals),
            "width": 1000 * width,
            "offset": 0,
            "marker": {"color": COLOUR, "line": {"width": 0}},
        }
        return trace, per
