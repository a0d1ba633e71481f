"""Storms and dry days, found from rain and flow. Times are seconds since 1970.

The rules and their reasons are in docs/metrics.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stormfit.arrays import Floats, Ints, Times
from stormfit.series.recession import Recession
from stormfit.series.units import DAY, HOUR

DRY_SPELL = 6 * HOUR
"""The minimum inter-event time: so long without rain separates two storms."""
TRACE_MM_PER_HOUR = 0.05
TRACE_MM_PER_DAY = 1.0
LEAST_STORM_MM = 2.5
"""About what depression storage holds."""
LEAST_SHARE = 0.1
"""Rain under this share of the record's typical large storm is a shower, and is dropped."""
ALWAYS_KEPT_SHARE = 0.5
"""A storm of this share is kept even if nothing runs off, because that shows what the catchment can hold."""
LONGEST_RAIN = 4 * DAY
LONGEST_RECESSION = 5 * DAY
UNGAUGED_RECESSION = 12 * HOUR
SHORTEST_RECESSION = HOUR
STILL_HIGH = 0.5
"""Rain that falls while this share of the last rise is still flowing belongs to the same storm."""
DRY_DAY_MM = 0.25
DAY_BEFORE_MM = 1.0


@dataclass(frozen=True)
class Storm:
    start: int
    rain_end: int
    end: int
    """When the flows have receded."""
    depth: float
    """In mm, from `start` to `rain_end`."""
    peak_intensity: float
    """In mm/h, over one interval."""


@dataclass(frozen=True)
class WetIntervals:
    """The wet intervals. A spell of rain is a slice of them."""

    starts: Ints
    depths: Floats
    interval: int

    def start(self, spell: slice) -> int:
        return int(self.starts[spell.start])

    def end(self, spell: slice) -> int:
        return int(self.starts[spell.stop - 1]) + self.interval

    def depth(self, spell: slice) -> float:
        return float(self.depths[spell].sum())

    def longest(self, seconds: int) -> int:
        """A limit on a duration, raised to ten intervals so that a daily record can still show a storm."""
        return max(seconds, 10 * self.interval)


def find_storms(
    rain_times: Times, rain_depths_mm: Floats, interval_seconds: int, flows: Sequence[tuple[Times, Floats]] = ()
) -> list[Storm]:
    """Separate storms by a minimum inter-event time, and end each when the gauges' flow has receded.

    Rain stamps start their interval, and dry intervals may be absent. Storms never overlap.
    """
    wet = rain_depths_mm > 0
    if not wet.any():
        return []
    rain = WetIntervals(_seconds(rain_times)[wet], rain_depths_mm[wet], max(int(interval_seconds), 1))
    gauges = [Recession(_seconds(times), values) for times, values in flows if np.isfinite(values).any()]
    spells = _merged(rain, _with_response(rain, _spells(rain), gauges), gauges)
    storms = []
    for spell, following in zip(spells, [*spells[1:], None], strict=True):
        start, rain_end = rain.start(spell), rain.end(spell)
        latest = rain_end + rain.longest(LONGEST_RECESSION)
        if following:
            latest = min(latest, rain.start(following) - 1)
        ends = [end for gauge in gauges if (end := gauge.end(start, rain_end, latest)) is not None]
        end = max(ends, default=rain_end + max(UNGAUGED_RECESSION, 2 * rain.interval))
        end = min(max(end, rain_end + max(SHORTEST_RECESSION, rain.interval)), latest)
        peak = float(rain.depths[spell].max()) * HOUR / rain.interval
        storms.append(Storm(start, min(rain_end, end), end, rain.depth(spell), peak))
    return storms


def find_dry_days(
    rain_times: Times, rain_depths_mm: Floats, storms: Sequence[Storm], start: int, end: int
) -> list[tuple[int, int]]:
    """Whole days from `start` to `end`, each as its first and last second. Missing rain (NaN) is not dry weather."""
    days = np.arange(-(-start // DAY), (end + 1) // DAY)
    if not len(days):
        return []
    place = _seconds(rain_times) // DAY - days[0] + 1
    near = (place >= 0) & (place <= len(days))
    totals = np.bincount(place[near], rain_depths_mm[near], len(days) + 1)
    dry = (totals[1:] <= DRY_DAY_MM) & (totals[:-1] <= DAY_BEFORE_MM)
    for storm in storms:
        dry[max(storm.start // DAY - days[0], 0) : max(storm.end // DAY - days[0] + 1, 0)] = False
    return [(day * DAY, (day + 1) * DAY - 1) for day in days[dry].tolist()]


def _seconds(times: Times) -> Ints:
    return np.asarray(times, "datetime64[s]").view(np.int64)


def _spells(rain: WetIntervals) -> list[slice]:
    """Rain between dry spells, without the showers that are too small to learn from."""
    # Drizzle would chain a whole wet season into one storm, so it counts as dry.
    trace = min(TRACE_MM_PER_HOUR * rain.interval / HOUR, TRACE_MM_PER_DAY, rain.depths.max())
    real = np.flatnonzero(rain.depths >= trace)
    breaks = np.flatnonzero(np.diff(rain.starts[real]) - rain.interval >= DRY_SPELL)
    firsts, stops = real[np.append(0, breaks + 1)], real[np.append(breaks, -1)] + 1
    total = np.append(0, np.cumsum(rain.depths))
    depths = total[stops] - total[firsts]
    # The largest always counts: a record of light rain still has a storm to calibrate on.
    floor = min(LEAST_STORM_MM, depths.max()) * (1 - 1e-9)
    kept = depths >= floor
    parts = [part for edges in zip(firsts[kept], stops[kept], strict=True) for part in _split(rain, slice(*edges))]
    depths = np.array([rain.depth(part) for part in parts])
    least = min(max(floor, LEAST_SHARE * _large_storm_depth(depths)), depths.max())
    return [part for part, depth in zip(parts, depths, strict=True) if depth >= least]


def _large_storm_depth(depths: Floats) -> float:
    """A typical large storm. Never the largest of several, which may dwarf the rest."""
    return float(np.quantile(depths, 0.9, method="lower"))


def _with_response(rain: WetIntervals, spells: list[slice], gauges: list[Recession]) -> list[slice]:
    """Drops each small storm during which the gauges have readings and none of them rises."""
    depths = np.array([rain.depth(spell) for spell in spells])

    def has_no_response(spell: slice) -> bool:
        end = rain.end(spell) + max(UNGAUGED_RECESSION, 2 * rain.interval)
        return {gauge.responds(rain.start(spell), end) for gauge in gauges} - {None} == {False}

    always_kept = depths >= ALWAYS_KEPT_SHARE * _large_storm_depth(depths)
    return [spell for spell, large in zip(spells, always_kept, strict=True) if large or not has_no_response(spell)]


def _split(rain: WetIntervals, whole: slice) -> list[slice]:
    """Cuts long rain after its driest stretch, until every part is short enough."""
    longest, parts, pending = rain.longest(LONGEST_RAIN), [], [whole]
    while pending:
        spell = pending.pop()
        starts = rain.starts[spell]
        if rain.end(spell) - rain.start(spell) <= longest:
            parts.append(spell)
            continue
        total = np.append(0, np.cumsum(rain.depths[spell]))
        before = total[:-1] - total[np.searchsorted(starts, starts - max(DRY_SPELL, 2 * rain.interval))]
        # Of equally dry places the middle one is best, and a cut near either end would only leave a scrap.
        off_centre = np.abs((starts - starts[0]) / (starts[-1] - starts[0]) - 0.5)
        cut = spell.start + 1 + int(np.lexsort((off_centre[1:], before[1:].round(6), off_centre[1:] > 0.35))[0])
        pending += slice(cut, spell.stop), slice(spell.start, cut)
    return parts


def _merged(rain: WetIntervals, spells: list[slice], gauges: list[Recession]) -> list[slice]:
    """A slow catchment turns two spells into one hydrograph, which should not be cut near its peak."""
    merged = spells[:1]
    for spell in spells[1:]:
        last = merged[-1]
        short = rain.end(spell) - rain.start(last) <= rain.longest(LONGEST_RAIN)
        left = [gauge.share_left(rain.start(last), rain.start(spell)) for gauge in gauges] if short else []
        known = [share for share in left if share is not None]
        if known and np.median(known) > STILL_HIGH:
            merged[-1] = slice(last.start, spell.stop)
        else:
            merged.append(spell)
    return merged
