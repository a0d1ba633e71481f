"""Readings that are lost to gaps in monitored rain."""

from collections.abc import Mapping, Sequence

import numpy as np

from stormfit.arrays import Mask, moment
from stormfit.series.units import HOUR
from stormfit.study.monitored_rain import Monitored
from stormfit.study.rain_gaps import after_unknown_rain, in_spans, rain_above
from stormfit.study.review import Review
from stormfit.study.sites import Site, span, span_of, within
from stormfit.study.spec import Event
from stormfit.swmm.model import Model
from stormfit.wording import listed

# Readings until this long after rain count as part of its storm.
RESPONSE = 2 * HOUR


def check_rain_gaps(
    model: Model, sites: Sequence[Site], monitored: Mapping[str, Monitored], events: Sequence[Event], review: Review
) -> None:
    """`events` are those that the spec names."""
    pairs = [(site, rain) for site in sites for rain in rain_above(model, site, monitored)]
    losses = [after_unknown_rain(site, rain.record) for site, rain in pairs]
    # An event that some gauge can still be scored in would also be chosen unasked, so it stops nothing.
    shares = np.array([_lost_in_events(site, lost, events) for (site, _), lost in zip(pairs, losses, strict=True)])
    is_event_lost = bool(len(pairs)) and bool(np.any(np.fmin.reduce(shares) > 0.5))
    for (site, rain), lost in zip(pairs, losses, strict=True):
        if lost.any():
            _report(site, rain, lost, events, is_event_lost, review)
    used = {rain.rain.rain_gauge for _, rain in pairs}
    if unused := [each.rain.rain_gauge for each in monitored.values() if each.rain.rain_gauge not in used]:
        detail = f"Nothing that drains to a gauge takes its rain from {listed(unused)}."
        review.report("rain_unused", detail, stops=False)


def _lost_in_events(site: Site, lost: Mask, events: Sequence[Event]) -> list[float]:
    return [_lost_share(site, lost, span(site.times, event)) for event in events]


def _lost_share(site: Site, lost: Mask, rows: slice | Mask) -> float:
    """NaN where there were no readings to lose."""
    read = np.count_nonzero(~np.isnan(site.observed[rows]))
    return np.count_nonzero(lost[rows]) / read if read else np.nan


def _report(
    site: Site, monitored: Monitored, lost: Mask, events: Sequence[Event], is_event_lost: bool, review: Review
) -> None:
    record, name = monitored.record, f"rain column {monitored.rain.column!r}"
    begins, ends = record.gaps[0, 1], record.gaps[-1, 0]
    if begins < ends and not np.any((site.read_times >= begins) & (site.read_times <= ends)):
        detail = f"Gauge {site.id!r} {span_of(site)}, but {name} covers {moment(begins)} to {moment(ends)}."
        review.report("no_overlap", f"{detail} Check the files' periods and day order.", stops=True)
        return
    missed = lost & within(site.times, events) if events else lost
    if not missed.any():
        return
    in_storms = in_spans(site.times, record.times, record.times + record.interval + RESPONSE)
    worst = np.nanmax([0, *(_lost_in_events(site, lost, events) or [_lost_share(site, lost, in_storms)])])
    outcome = "are taken as dry" if "rain_gaps" in review.accept else "are not dry weather, so those are not scored"
    detail = (
        f"{missed.sum():,} readings of gauge {site.id!r}, from {moment(site.times[missed][0])} on, fall in or "
        f"just after gaps in {name}: {worst:.0%} of those in {'one event' if events else 'storms'}. The gaps "
        f"{outcome}. Fill them, with 0 where it was dry."
    )
    review.report("rain_gaps", detail, stops=bool(worst > 0.5) and (is_event_lost or not events))
