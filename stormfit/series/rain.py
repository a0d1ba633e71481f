"""A column of rain as depths on a regular interval, and the times for which the rain is not known."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stormfit.arrays import Floats, Ints, Mask
from stormfit.errors import LimitError
from stormfit.series.units import DAY, HOUR, MINUTE, kind_of

Form = Literal["depth", "intensity", "cumulative"]

NEARLY_ALL = 0.9
"""Below 1, so that one odd row does not turn a list of showers into a record full of gaps."""
LONGEST_WET_SPELL = 30 * DAY
"""A record that is always wet for longer, as monthly totals are, is a full one and no list of showers."""
FOR_EVER = 2**40
"""Seconds beyond any date: the open end of the gaps before and after a record."""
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
    """Turn a column of rain into depths on one interval, and find its gaps.

    `times` are sorted seconds, and mark the `stamp` (start or end) of their intervals. `form` is a `Form`; an intensity
    is per hour. Empty and negative values are gaps, and so are missing rows unless the record lists only wet intervals.
    `usual_interval` serves where there are too few times to tell. At least one value must be no gap.
    """
    values = np.where(values < 0, np.nan, values)
    if form == "cumulative":
        values = _increments(values)
    steps = np.diff(times)
    lengths = _local_steps(steps) if len(steps) else np.array([usual_interval])
    holes = steps > lengths
    skipped = int(form == "cumulative")  # A counter's first reading is neither wet nor dry.
    is_sparse = _lists_only_showers(values[skipped:], steps[skipped:], holes[skipped:])
    if is_sparse and holes.any():
        common = np.gcd.reduce(np.diff(_to_minute(times)), initial=usual_interval * (len(steps) < 3))
        lengths = np.full(len(steps), max(MINUTE, common))
    if stamp == "start":
        starts, ends = times, times + np.append(lengths, lengths[-1])[-len(times) :]
    else:
        starts, ends = times - np.append(lengths[0], lengths)[: len(times)], times
    depths = values * (ends - starts) / HOUR if form == "intensity" else values
    if form == "cumulative" and not is_sparse:
        # What the counter gained while no one read it fell at no known time.
        depths[1:][holes & (depths[1:] > 0)] = np.nan
    gaps = _gaps(starts, ends, np.isnan(depths), is_sparse)
    wet = depths > 0
    if not wet.any():
        return RainRecord(max(MINUTE, int(_to_minute(lengths).min())), times[wet], depths[wet], gaps, is_sparse)
    return RainRecord(*_on_one_interval(starts[wet], ends[wet], depths[wet]), gaps, is_sparse)


def form_of(values: Floats, unit: str | None) -> Form:
    """The form of a rain column whose user names none. Only a counter of tips is sure enough to be taken for one."""
    if unit and kind_of(unit) == "intensity":
        return "intensity"
    return "cumulative" if _counts_tips(values) else "depth"


def looks_cumulative(values: Floats) -> bool:
    """Whether a column is a running total. It seldom falls, and it stands still above zero or gains a tip each row."""
    positive = values[values > 0]
    changes = np.diff(positive)
    rises, falls = np.sum(changes > 0), np.sum(changes < 0)
    seldom_falls = rises >= 8 and falls <= rises / 8 and np.mean(changes == 0) > 0.3
    # Depths fall about as often as they rise, even in a wet season.
    hardly_falls = rises >= 30 and falls <= rises / 10
    return bool(seldom_falls or hardly_falls or _counts_tips(values))


def is_tip_list(values: Floats) -> bool:
    """Whether every wet row holds the same depth: one tip of a bucket."""
    wet = values[values > 0]
    return len(wet) > 1 and bool(np.allclose(wet, wet[0], rtol=1e-3, atol=0))


def _counts_tips(values: Floats) -> bool:
    """A total that never falls, and that nearly always gains one tip or nothing. A tip is at most 1, in any unit."""
    changes = np.diff(values[values >= 0])
    rises = changes[changes > 0]
    if len(rises) < 3 or changes.min() < 0 or rises.min() > 1:
        return False
    tips = rises / rises.min()
    return bool(np.allclose(tips, tips.round(), atol=0.02) and np.median(tips) < 1.6)


def _lists_only_showers(values: Floats, steps: Ints, holes: Mask) -> bool:
    """Whether absent rows are dry. `holes` marks the steps in which rows are absent.

    Such a record has few zeros, and either spans mostly absent rows or has a zero to open or close each shower. A full
    record that has lost rows also has holes in the middle of rain, and dry stretches between holes.
    """
    dry = values == 0
    coverage = np.median(steps) / steps.mean() if len(steps) else 1
    if not dry.any():
        return bool(coverage < NEARLY_ALL or steps.sum() < LONGEST_WET_SPELL)
    if holes.sum() <= 2 or dry.sum() > 2 * holes.sum() + 2:
        return False
    if coverage < 0.5:
        return True
    beside_a_zero = (dry[:-1] | dry[1:])[holes]
    has_rain = np.logical_or.reduceat(~dry, np.flatnonzero(np.append(True, holes)))
    return bool(beside_a_zero.mean() >= NEARLY_ALL and has_rain[1:-1].mean() >= NEARLY_ALL)


def _increments(totals: Floats) -> Floats:
    """The depths from a running total.

    A fall to under half is a counter that was reset. A smaller one is a weighing gauge's evaporation or noise.
    """
    read = np.flatnonzero(~np.isnan(totals))
    depths = np.full(len(totals), np.nan)
    resets = np.flatnonzero(totals[read][1:] < totals[read][:-1] / 2) + 1
    for number, run in enumerate(np.split(read, resets)):
        depths[run] = np.diff(np.maximum.accumulate(totals[run]), prepend=0 if number else totals[run[0]])
    after_gap = read[1:][np.diff(read) > 1]
    depths[after_gap[depths[after_gap] > 0]] = np.nan
    return depths


def _local_steps(steps: Ints) -> Ints:
    """The logging interval at each step. A step much longer than the median of the five around it has rows missing."""
    if len(steps) < 2 or np.ptp(steps) == 0:
        return steps
    around = np.sort(sliding_window_view(np.pad(steps, 2, "reflect"), 5), axis=1)[:, 2]
    lengths = np.where(steps > 1.5 * around, around, steps)
    minutes = _to_minute(steps)
    distinct, counts = np.unique(minutes, return_counts=True)
    usual = distinct[counts.argmax()]
    if not usual or 3 * counts.max() < len(steps):
        return lengths
    # Several holes close together are no change to a longer interval. That shows as a run of equal steps.
    in_run = np.ptp(sliding_window_view(np.pad(minutes, 1, "edge"), 3), axis=1) == 0
    in_run[[0, -1]] = False
    run_step = sliding_window_view(np.pad(minutes * in_run, 2), 5).max(axis=1)
    return np.where(lengths > 1.5 * np.maximum(usual, run_step), usual, lengths)


def _gaps(starts: Ints, ends: Ints, missing: Mask, is_sparse: bool) -> Ints:
    """The spans between the intervals whose rain is known, as `RainRecord.gaps`."""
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
