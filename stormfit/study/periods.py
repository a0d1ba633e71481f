"""When the engine runs: over the model's own period, over a monitored record, or event by event."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from stormfit.arrays import Ints, moment, seconds
from stormfit.errors import InputError
from stormfit.schema import Period
from stormfit.series.rain import RainRecord
from stormfit.study.sites import Site, reading_period
from stormfit.study.spec import WARM_UP_HOURS, Event, StudySpec
from stormfit.swmm.model import Model
from stormfit.swmm.options import DAY, EARLIEST, LATEST
from stormfit.swmm.period import start_beat
from stormfit.swmm.timeseries import evaporates

BREAK_SECONDS = DAY // 2
LONGEST_STORM_SECONDS = 5 * DAY
# Rain that falls this long before the first reading still wets the catchment. Each day of it lengthens every run.
ANTECEDENT_SECONDS = 7 * DAY


class RunPeriod(NamedTuple):
    """One unbroken run of the engine, in seconds since 1970. `event` is None for the model's own period."""

    start: int
    report_start: int
    end: int
    event: Event | None = None


def run_periods(model: Model, spec: StudySpec, sites: Sequence[Site], events: Sequence[Event]) -> list[RunPeriod]:
    options = model.options
    if spec.period == "continuous":
        return [RunPeriod(options.start, options.report_start, options.end)]
    periods, beat, margin = [], start_beat(model), max(site.averaging_seconds for site in sites)
    for event in sorted(events, key=lambda each: each.start):
        start, end = seconds(event.start) - _warm_up(model, spec, margin), seconds(event.end) + margin
        # The model's initial state belongs to its own start, so only an event that begins before that moves it back.
        start = _on_beat(start, options.start, beat)
        start = max(start, options.start) if seconds(event.start) >= options.start else start
        periods.append(RunPeriod(start, start, end + (start - end) % options.report_step, event))
    return periods


def record_period(
    model: Model, spec: StudySpec, sites: Sequence[Site], records: Sequence[RainRecord], recession: int | None
) -> tuple[int, int]:
    """The start and end of a run on monitored rain. They do not depend on whether the events were named or found.

    With `recession`, the run follows the rain to the end of its record, and goes on for that many seconds after rain
    that falls after the last reading. Without, it ends at the last reading.
    """
    wet = np.concatenate([record.times for record in records])
    read, margin = reading_period(sites), max(site.averaging_seconds for site in sites)
    own = model.options.report_start, model.options.end
    first, last = read or ((int(wet.min()), int(wet.max()) + DAY) if len(wet) else own)
    if recession is not None:
        ends = [int(record.gaps[-1, 0]) for record in records if not record.is_sparse]
        ends += [int(wet.max()) + recession] if len(wet) and (not read or wet.max() > last) else []
        last = max([last, *ends])
    if recession is not None or not read:
        spans = [(seconds(event.start), seconds(event.end)) for event in spec.events or []]
        last = max([last, *(end for start, end in spans if start < last and end > first)])
    start, last = _record_start(model, spec, first, margin, wet, records), last + margin
    if start < EARLIEST or last > LATEST:
        raise InputError(f"The record's dates ({moment(first)} to {moment(last)}) are out of range.", "no_overlap")
    return start, last + (start - last) % model.options.report_step


def _record_start(
    model: Model, spec: StudySpec, first: int, margin: int, wet: Ints, records: Sequence[RainRecord]
) -> int:
    options = model.options
    start = first - _warm_up(model, spec, margin)
    # A model that was set up for this record keeps its own start, to which its initial state belongs.
    if options.start >= start:
        suits = spec.warm_up_hours <= WARM_UP_HOURS and not np.any((wet >= start) & (wet < options.start))
    else:
        suits = all(record.gaps[0, 1] <= options.start + WARM_UP_HOURS * 3600 for record in records)
    if suits and options.start <= first < options.end:
        return options.start
    if spec.period == "continuous":
        start = int(wet[wet >= first - ANTECEDENT_SECONDS].min(initial=start))
    # Reports fall on the clock's own beat, as readings do, unless more than reports repeats from the start.
    beat = start_beat(model)
    return _on_beat(start, start - start % DAY if beat == options.report_step else options.start, beat)


def _warm_up(model: Model, spec: StudySpec, margin: int) -> int:
    """At least a report step, since the first report comes one step after the start."""
    return max(model.options.report_step + margin, round(spec.warm_up_hours * 3600))


def _on_beat(time: int, origin: int, beat: int) -> int:
    return time - (time - origin) % beat


def default_period(
    model: Model, sites: Sequence[Site], records: Sequence[RainRecord]
) -> Literal["continuous", "per_event"]:
    """Storms run on their own where the record is in separate pieces, and the model could not dry between them."""
    times = np.unique(np.concatenate([site.read_times for site in sites]))
    steps = np.diff(times)
    if len(steps) < 2:
        return "continuous"
    breaks = np.flatnonzero(steps > max(BREAK_SECONDS, 3 * np.median(steps)))
    lengths = times[np.append(breaks, -1)] - times[np.append(0, breaks + 1)]
    in_pieces = len(breaks) and (lengths.max() <= LONGEST_STORM_SECONDS or lengths.sum() < np.ptp(times) / 2)
    rain_is_whole = all(np.all(np.diff(record.gaps[1:-1]) < BREAK_SECONDS) for record in records)
    return "per_event" if in_pieces and not (rain_is_whole and evaporates(model)) else "continuous"


def is_in_run(model: Model, period: Period) -> bool:
    return seconds(period.end) > model.options.report_start and seconds(period.start) < model.options.end
