"""Between a model's own [EVENTS] SWMM freezes the flows, so only what lies inside them can be scored."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stormfit.arrays import moment
from stormfit.schema import Period
from stormfit.study.events import name_events
from stormfit.study.sites import Site, within
from stormfit.study.spec import Event
from stormfit.swmm.model import Model
from stormfit.swmm.period import routing_periods


def routed_periods(model: Model, sites: Sequence[Site]) -> list[Period]:
    """Empty where all of the run can be scored: runoff is worked out throughout."""
    if all(site.place[0] == "subcatchment" for site in sites):
        return []
    periods, done = [], model.options.report_start
    for start, end in routing_periods(model):
        if (start := max(start, done)) < (end := min(end, model.options.end)):
            periods.append(Period(start=moment(start), end=moment(done := end)))
    return periods


def readings_in(periods: Sequence[Period], sites: list[Site]) -> list[Site]:
    if not periods:
        return sites
    return [replace(site, observed=np.where(within(site.times, periods), site.observed, np.nan)) for site in sites]


def events_in(periods: Sequence[Period], events: list[Event]) -> list[Event]:
    """Events that were found, cut to the periods."""
    return name_events(parts_in(periods, events)) or events


def parts_in(periods: Sequence[Period], events: Sequence[Event]) -> list[Event]:
    return [
        event.model_copy(update={"start": start, "end": end, "id": None})
        for event in events
        for period in periods
        if (start := max(event.start, period.start)) < (end := min(event.end, period.end))
    ]
