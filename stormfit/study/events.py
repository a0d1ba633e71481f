"""The storms and dry days of a study: given, or found and split."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np

from stormfit.arrays import Ints, moment, seconds
from stormfit.errors import InputError
from stormfit.schema import Period
from stormfit.series.storms import find_dry_days, find_storms
from stormfit.study.result import EventResult
from stormfit.study.sites import Site, span, within
from stormfit.study.spec import Event, Use
from stormfit.swmm.model import Model
from stormfit.swmm.rain import MM_PER_INCH, Rainfall
from stormfit.swmm.timeseries import weekday_of
from stormfit.wording import count

LEAST_COVERAGE = 0.5
STORMS_FOR_VALIDATION = 3
DRY_WEEKDAYS, DRY_WEEKEND_DAYS = 6, 4
RAISED_FLOW = 1.15
NO_TIME, APART = timedelta(0), timedelta(hours=1)


def coverage(site: Site, period: Period) -> float:
    """The share of a period that has readings."""
    inside = span(site.times, period)
    times = site.times[inside][~np.isnan(site.observed[inside])]
    if len(times) < 2:
        return 0.0
    steps = np.diff(times)
    usual = np.quantile(steps, 0.9, method="lower")
    return min(1.0, float(steps[steps <= 3 * usual].sum() + usual) / (period.end - period.start).total_seconds())


def name_events(events: Sequence[Event]) -> list[Event]:
    taken, numbers = {event.id for event in events}, {"storm": itertools.count(1), "dry": itertools.count(1)}

    def free_name(word: str) -> str:
        return next(name for number in numbers[word] if (name := f"{word}-{number}") not in taken)

    return [
        event.model_copy(update={"id": event.id or free_name("dry" if event.weather == "dry" else "storm")})
        for event in events
    ]


def check_apart(events: Sequence[Event], run_separately: bool) -> None:
    latest: dict[Use, Event] = {}
    for event in sorted(events, key=lambda each: each.start):
        for other in latest.values():
            if event.start < other.end and (run_separately or other.use != event.use):
                why = "each is run on its own" if run_separately else "validation data must stay out of the search"
                raise InputError(f"Events {other.id} and {event.id} overlap, but {why}.", "events_overlap")
        latest[event.use] = max(event, latest.get(event.use, event), key=lambda each: each.end)


def choose_events(
    model: Model, sites: Sequence[Site], rainfall: Sequence[Rainfall], hold_out: bool, assumptions: list[str]
) -> tuple[list[Event], list[Event]]:
    """The events to use, and the storms that have too few readings."""
    start, end = model.options.report_start, model.options.end
    read = np.concatenate([site.times[~np.isnan(site.observed)] for site in sites])
    read = read[(read >= start) & (read <= end)]
    if len(read) < 2:
        return name_events([Event(start=moment(start), end=moment(end))]), []
    start, end = int(read.min()), max(int(read.max()), int(read.min()) + 1)
    found = _storms_and_dry_days(model, sites, rainfall, start, end) if rainfall else []
    covered = [event for event in found if max(coverage(site, event) for site in sites) >= LEAST_COVERAGE]
    storms = [event for event in covered if event.weather == "wet"]
    if not storms:
        assumptions.append("No separate storm was found, so the whole record is one event and none is held out.")
        return name_events([Event(start=moment(start), end=moment(end))]), []
    held: list[Event] = []
    if hold_out and len(storms) >= STORMS_FOR_VALIDATION:
        # A storm that the next one cuts short is not whole: its recession would be calibrated on.
        whole = [storm for storm in storms if not any(NO_TIME <= each.start - storm.end < APART for each in storms)]
        # Every third by depth, so that both sets span the sizes and the largest storm is calibrated on.
        held = sorted(whole if len(whole) > 1 else storms, key=lambda storm: -rain_in(rainfall, storm)[0])[1::3]
    dry = _spread_of_days(_settled([event for event in covered if event.weather == "dry"], sites))
    events = [event.model_copy(update={"use": "validation"}) if event in held else event for event in storms] + dry
    assumptions.append(
        f"The rain and the readings show {count(len(storms), 'storm')}"
        + (f", and {count(len(dry), 'dry day')} to fit dry-weather flow to." if dry else ".")
        + (f" Every third whole storm by depth, {len(held)} in all, is held out for validation." if held else "")
        + (" None is held out, since there are fewer than three." if hold_out and not held else "")
    )
    return name_events(events), [event for event in found if event.weather == "wet" and event not in covered]


def unobserved_storms(model: Model, rainfall: Sequence[Rainfall], start: int) -> list[Event]:
    """The storms from `start` on, for which there are no readings. Each lasts until the next, or the end of the run."""
    end = model.options.end
    firsts = [(rain, np.searchsorted(rain.times, start)) for rain in rainfall]
    later = [replace(rain, times=rain.times[at:], depths=rain.depths[at:]) for rain, at in firsts]
    found = _storms_and_dry_days(model, [], later, start, end) if later else []
    starts = [seconds(storm.start) for storm in found]
    ends = [*(each - 1 for each in starts[1:]), end]
    return [Event(start=moment(first), end=moment(last)) for first, last in zip(starts, ends, strict=False)]


def describe_event(
    model: Model, sites: Sequence[Site], rainfall: Sequence[Rainfall], event: Event, left_out_as: str | None = None
) -> EventResult:
    depth, intensity, hours = rain_in(rainfall, event) if rainfall else (None, None, None)
    return EventResult(
        id=left_out_as or str(event.id),
        start=event.start,
        end=event.end,
        use="left_out" if left_out_as else event.use,
        weather=event.weather,
        rain_depth=depth,
        peak_intensity=intensity,
        rain_hours=hours,
        rain_unit=model.options.rain_unit,
        coverage=float(np.mean([coverage(site, event) for site in sites])),
        reason=f"No gauge has readings for {LEAST_COVERAGE:.0%} of it." if left_out_as else None,
    )


def rain_period(rainfall: Sequence[Rainfall], event: Period) -> tuple[int, int] | None:
    """From the first to the last rain of an event."""
    spans = [(times[0], times[-1] + rain.interval) for rain in rainfall if len(times := _wet_times(rain, event))]
    return (int(min(first for first, _ in spans)), int(max(last for _, last in spans))) if spans else None


def _wet_times(rain: Rainfall, event: Period) -> Ints:
    return rain.times[(rain.times + rain.interval > seconds(event.start)) & (rain.times < seconds(event.end))]


def rain_in(rainfall: Sequence[Rainfall], event: Period) -> tuple[float, float, float]:
    """The mean depth over the rain gauges, the greatest intensity, and the hours from first to last rain."""
    depths = [rain.depths[within(rain.times, [event])] for rain in rainfall]
    intensity = max(each.max(initial=0) * 3600 / rain.interval for each, rain in zip(depths, rainfall, strict=True))
    first, last = rain_period(rainfall, event) or (0, 0)
    return float(np.mean([each.sum() for each in depths])), float(intensity), (last - first) / 3600


def _storms_and_dry_days(
    model: Model, sites: Sequence[Site], rainfall: Sequence[Rainfall], start: int, end: int
) -> list[Event]:
    stamps, slots = np.unique(np.concatenate([rain.times for rain in rainfall]), return_inverse=True)
    depths = np.bincount(slots, np.concatenate([rain.depths for rain in rainfall])) / len(rainfall)
    times, depths = stamps.astype("datetime64[s]"), depths * (MM_PER_INCH if model.options.is_us else 1)
    flows = [(site.times.astype("datetime64[s]"), site.observed) for site in sites]
    storms = find_storms(times, depths, max(rain.interval for rain in rainfall), flows)
    spans = [(max(storm.start, start), min(storm.end, end)) for storm in storms]
    events = [Event(start=moment(first), end=moment(last)) for first, last in spans if last > first]
    gauged = model.network.upstream_of(*(site.place for site in sites))
    if any(("node", row.key) in gauged and row.has(1, "FLOW") for row in model.document.rows("DWF")):
        days = find_dry_days(times, depths, storms, start, end)
        events += [Event(start=moment(first), end=moment(last), weather="dry") for first, last in days]
    return events


def _settled(days: Sequence[Event], sites: Sequence[Site]) -> list[Event]:
    """A day without rain is not dry while the ground is still draining into the sewer."""
    ratios = []
    for site in sites:
        means = [site.observed[read].mean() if (read := site.readings([day])).any() else np.nan for day in days]
        if site.is_flow and not np.isnan(means).all() and (usual := np.nanquantile(means, 0.25)) > 0:
            ratios.append(np.nan_to_num(means / usual, nan=1))
    raised = np.mean(ratios, axis=0) > RAISED_FLOW if ratios else np.zeros(len(days), bool)
    return [day for day, is_raised in zip(days, raised, strict=True) if not is_raised]


def _spread_of_days(days: Sequence[Event]) -> list[Event]:
    """A few weekdays and weekend days, from all through the record."""
    chosen = []
    for weekend, most in ((False, DRY_WEEKDAYS), (True, DRY_WEEKEND_DAYS)):
        alike = [day for day in days if (weekday_of(np.array([seconds(day.start)]))[0] % 6 == 0) == weekend]
        chosen += [alike[at] for at in np.linspace(0, len(alike) - 1, min(most, len(alike))).round().astype(int)]
    return sorted(chosen, key=lambda day: day.start)
