"""A column of rain as depths on a regular interval, and the times for which the rain is not known."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stormfit.arrays import Floats, Ints, Mask
from stormfit.errors import LimitError
from stormfit.series.units import DAY, HOUR, MINUTE

FOR_EVER = 2**40
MOST_INTERVALS = 5_000_000


@dataclass(frozen=True)
class RainRecord:
    interval: int
    times: Ints
    """The start of each wet interval."""
    depths: Floats
    gaps: Ints
    """Rows of start and end, in order. The first is all before the record, and the last all after it."""
    is_sparse: bool
    """Whether the record lists only the wet intervals."""


def rain_record(times: Ints, values: Floats, form: str, stamp: str, usual_interval: int) -> RainRecord:
    """`usual_interval` serves where there are too few times to tell. Needs at least one value that is no gap."""
    values = np.where(values < 0, np.nan, values)
    if form == "cumulative":
        values = _increments(values)
    steps = np.diff(times)
    lengths = _local_steps(steps) if len(steps) else np.array([usual_interval])
    holes, zeros = int(np.sum(steps > lengths)), int(np.sum(values[form == "cumulative" :] == 0))
    # Some records put a zero on either side of each shower, and leave out the rest.
    is_sparse = zeros == 0 or (holes > 2 and zeros <= 2 * holes + 2)
    if is_sparse and holes:
        common = np.gcd.reduce(np.diff(_to_minute(times)), initial=usual_interval * (len(steps) < 3))
        lengths = np.full(len(steps), max(MINUTE, common))
    if stamp == "start":
        starts, ends = times, times + np.append(lengths, lengths[-1])[-len(times) :]
    else:
        starts, ends = times - np.append(lengths[0], lengths)[: len(times)], times
    depths = values * (ends - starts) / HOUR if form == "intensity" else values
    if form == "cumulative" and not is_sparse:
        # What the counter gained while no one read it fell at no known time.
        depths[1:][(steps > lengths) & (depths[1:] > 0)] = np.nan
    gaps = _gaps(starts, ends, np.isnan(depths), is_sparse)
    wet = depths > 0
    if not wet.any():
        return RainRecord(max(MINUTE, int(_to_minute(lengths).min())), times[wet], depths[wet], gaps, is_sparse)
    return RainRecord(*_on_one_interval(starts[wet], ends[wet], depths[wet]), gaps, is_sparse)


def looks_cumulative(values: Floats) -> bool:
    """A counter seldom falls, and stands still above zero in dry weather."""
    values = values[values > 0]
    changes = np.diff(values)
    rises, falls = np.sum(changes > 0), np.sum(changes < 0)
    return bool(rises >= 8 and falls <= rises / 8 and np.mean(changes == 0) > 0.3)


def _increments(totals: Floats) -> Floats:
    """A fall to under half is a counter that was reset. A smaller one is a weighing gauge's evaporation or noise."""
    read = np.flatnonzero(~np.isnan(totals))
    depths = np.full(len(totals), np.nan)
    resets = np.flatnonzero(totals[read][1:] < totals[read][:-1] / 2) + 1
    for number, run in enumerate(np.split(read, resets)):
        depths[run] = np.diff(np.maximum.accumulate(totals[run]), prepend=0 if number else totals[run[0]])
    after_gap = read[1:][np.diff(read) > 1]
    depths[after_gap[depths[after_gap] > 0]] = np.nan
    return depths


def _local_steps(steps: Ints) -> Ints:
    """The logging interval at each step. A step much longer than its neighbours has rows missing."""
    if len(steps) < 2 or np.ptp(steps) == 0:
        return steps
    around = np.sort(sliding_window_view(np.pad(steps, 2, "reflect"), 5), axis=1)[:, 2]
    return np.where(steps > 1.5 * around, around, steps)


def _gaps(starts: Ints, ends: Ints, missing: Mask, is_sparse: bool) -> Ints:
    known = np.flatnonzero(~missing)
    if not len(known):
        return np.array([(-FOR_EVER, FOR_EVER)])
    before, after = ends[known[:-1]], starts[known[1:]]
    unknown = after > before
    first, last = starts[known[0]], ends[known[-1]]
    if is_sparse:
        unknown &= np.diff(known) > 1
        # Such a record does not say when it began and ended, so allow it one more dry spell at each end.
        margin = max(2 * DAY, (after - before).max(initial=0))
        first, last = first - margin * (not missing[0]), last + margin * (not missing[-1])
    return np.column_stack([[-FOR_EVER, *before[unknown], last], [first, *after[unknown], FOR_EVER]])


def _on_one_interval(starts: Ints, ends: Ints, depths: Floats) -> tuple[int, Ints, Floats]:
    """The longest interval in whole minutes that keeps every depth in its place."""
    starts = _to_minute(starts)
    ends = np.maximum(_to_minute(ends), starts + MINUTE)
    interval = int(np.gcd.reduce(np.concatenate([starts, ends]) - starts[0]))
    counts = (ends - starts) // interval
    if counts.sum() > MOST_INTERVALS:
        raise LimitError(f"The rain has over {MOST_INTERVALS:,} wet intervals of {interval} s. Send a shorter record.")
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    times, slots = np.unique(np.repeat(starts, counts) + within * interval, return_inverse=True)
    return interval, times, np.asarray(np.bincount(slots, np.repeat(depths / counts, counts)), float)


def _to_minute(seconds: Ints) -> Ints:
    return (seconds + MINUTE // 2) // MINUTE * MINUTE
