"""Neighbouring rows with one stamp, as a logger writes them when it is faster than its stamps.

Samples of a flow or level are averaged. A bucket's tips are added up, and a counter keeps its last reading. Any other
repeats are left to `join`, which drops those that agree and refuses those that differ.
"""

import re
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stormfit.arrays import Floats, Ints, Mask
from stormfit.series.parsing.source import RawSeries
from stormfit.series.rain import is_tip_list, looks_cumulative
from stormfit.series.read.zones import clocks_may_go_back
from stormfit.series.units import HOUR, convert, kind_of

RAIN_NAME = re.compile(r"rain|precip|regen|niederschlag|neerslag|pluie|pluvi|lluvia|piogg|chuva|tips|(?<![a-z])rg")
SAMPLE_NAME = re.compile(r"flow|discharge|runoff|level|stage|head|elev|veloc|(?<![a-z])q(?![a-z])")
ACCUMULATED = ("intensity", "volume", "count", "unknown")
"""Kinds of unit whose values may be amounts for an interval, which a mean would lose."""
LEAST_LEVEL_MM = 10
"""A typical depth above this is a water level: rain seldom brings so much in less than an hour."""
STRETCH = 4
"""So many repeated stamps in a row may be a second meter. Fewer would ask about chance; more would miss a short one."""
ENOUGH_REPEATS = 30
"""With fewer, a noisy logger cannot be told from two meters."""


def merge_repeats(reading: RawSeries) -> RawSeries:
    """One row for each run of rows with the same stamp, where it is clear what the run means."""
    firsts = np.flatnonzero(np.diff(reading.seconds, prepend=reading.seconds[0] - 1))
    if len(firsts) == len(reading.seconds):
        return reading
    values, is_read = reading.values, ~np.isnan(reading.values)
    counts, sums = np.add.reduceat(is_read, firsts), np.add.reduceat(np.nan_to_num(values), firsts)
    lowest, highest = np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)
    if _is_sampled(reading):
        merged = highest > lowest
        if not merged.any() or _hour_repeats(reading, firsts, merged) or _two_meters(reading):
            return reading
        found, code = sums / np.maximum(counts, 1), "repeats_averaged"
        outcome = f"The values were averaged, and differ by up to {np.nanmax(highest - lowest):.4g}."
    elif _holds_tips(reading) and not (counts[highest > 0] > 1).all():  # Else every row was written twice.
        merged, found, code = (counts > 1) & (sums > 0), sums, "tips_added"
        outcome = "The values were added up, as tips of a rain gauge."
    elif looks_cumulative(values):
        merged, found, code = highest > lowest, highest, "counter_repeats"
        outcome = "The highest was kept, as the column is a running total."
    else:
        return reading
    if merged.any():
        detail = f"column {reading.name!r} has times with several values ({merged.sum():,} in all). {outcome}"
        reading.source.warn(int(reading.lines[firsts[merged.argmax()]]), detail, code)
    values = np.where(merged, found, highest)
    return replace(reading, lines=reading.lines[firsts], seconds=reading.seconds[firsts], values=values)


def _is_sampled(reading: RawSeries) -> bool:
    """Whether the column surely holds samples of a state, such as a flow or level, and so no rain."""
    kind = kind_of(reading.unit) if reading.unit else "unknown"
    if kind not in ("length", *ACCUMULATED):
        return True
    if _names_rain(reading) or kind not in ("length", "unknown"):
        return False
    if SAMPLE_NAME.search(reading.name.casefold()) or reading.unit in ("m", "ft"):
        return True
    wet = reading.values[reading.values > 0]
    if not reading.unit or kind == "unknown" or not len(wet) or looks_cumulative(reading.values):
        return False
    is_frequent = np.median(np.abs(np.diff(reading.seconds))) < HOUR
    return bool(is_frequent and np.median(convert(wet, reading.unit, "mm")) > LEAST_LEVEL_MM)


def _names_rain(reading: RawSeries) -> bool:
    return bool(RAIN_NAME.search(f"{reading.name} {reading.site}".casefold().replace("drain", "")))


def _holds_tips(reading: RawSeries) -> bool:
    is_depth = not reading.unit or kind_of(reading.unit) != "intensity"
    is_wet_rain = _names_rain(reading) and not (reading.values == 0).any()
    return is_depth and is_tip_list(reading.values) and (is_wet_rain or _is_irregular(reading.seconds))


def _is_irregular(seconds: Ints) -> bool:
    steps = np.diff(np.unique(seconds))
    return len(steps) > 1 and 2 * int(np.unique(steps, return_counts=True)[1].max()) <= len(steps)


def _hour_repeats(reading: RawSeries, firsts: Ints, differs: Mask) -> bool:
    """Whether an hour in which clocks may go back has twice the usual rows at every stamp, as in a sorted file."""
    rows, seconds = np.diff(firsts, append=len(reading.seconds)), reading.seconds[firsts]
    suspects = np.unique(seconds[differs & clocks_may_go_back(seconds)] // HOUR) if reading.clock == "model" else ()
    for hour in suspects:
        inside = seconds // HOUR == hour
        if rows[inside].min() >= 2 * (np.median(rows[~inside]) if not inside.all() else 1):
            return True
    return False


def _two_meters(reading: RawSeries) -> bool:
    """Whether the rows take turns between two series.

    One logger's values change about as much from row to row within a stamp as on to the next stamp. Two meters' values
    zigzag: the difference between those two changes is large, and keeps its sign from stamp to stamp as noise does not.
    """
    is_read = ~np.isnan(reading.values)
    seconds, values = reading.seconds[is_read], reading.values[is_read]
    firsts = np.flatnonzero(np.diff(seconds, prepend=seconds[0] - 1))
    lasts = np.append(firsts[1:], len(values)) - 1
    repeated = lasts > firsts
    if len(firsts) < 2:
        return False
    within = (values[lasts] - values[firsts]) / np.maximum(lasts - firsts, 1)
    dense = _in_stretches(repeated)[:-1]
    zigzag = (within[:-1] - (values[firsts[1:]] - values[lasts[:-1]]))[dense]
    if np.abs(zigzag).sum() > np.abs(within[:-1][dense]).sum() / 2 and _persists(zigzag):
        return True
    # A second meter with a longer interval shows as repeats that stand far from their neighbours.
    apart, own = np.abs(within[repeated]).sum(), np.abs(np.gradient(values[firsts])[repeated]).sum()
    return bool(repeated.sum() >= STRETCH and apart > max(3 * own, np.abs(values[firsts][repeated]).sum() / 4))


def _in_stretches(repeated: Mask) -> Mask:
    if 2 * repeated.sum() > len(repeated):
        return repeated
    if len(repeated) < STRETCH:
        return np.zeros_like(repeated)
    starts = sliding_window_view(repeated, STRETCH).all(axis=1)
    return np.convolve(starts, np.ones(STRETCH)) > 0


def _persists(zigzag: Floats) -> bool:
    """By the lag-1 autocorrelation, which is 1/6 for a logger's white noise and near 1 for two hydrographs."""
    return bool(np.count_nonzero(zigzag) < ENOUGH_REPEATS or zigzag[1:] @ zigzag[:-1] > zigzag @ zigzag / 2)
