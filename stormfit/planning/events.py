"""The events of a study: those that its spec names, or else those that the record shows."""

from collections.abc import Sequence

from stormfit.arrays import moment
from stormfit.checks.timing import check_events_in_run, check_routed, describe_run
from stormfit.errors import InputError
from stormfit.planning.purpose import Purpose
from stormfit.study.earlier_events import relabelled, with_earlier
from stormfit.study.events import check_apart, choose_events, coverage, name_events, unobserved_storms
from stormfit.study.periods import is_in_run
from stormfit.study.review import Review
from stormfit.study.routed import events_in, readings_in, routed_periods
from stormfit.study.sites import Site, reading_period
from stormfit.study.spec import Event, StudySpec
from stormfit.swmm.model import Model
from stormfit.swmm.rain import Rainfall


def settle_events(
    model: Model,
    spec: StudySpec,
    purpose: Purpose,
    sites: list[Site],
    rainfall: Sequence[Rainfall],
    assumptions: list[str],
    review: Review,
) -> tuple[list[Event], list[Event]]:
    """Those to use, and the storms that were left out."""
    events, left_out, routed = name_events(spec.events or []), list[Event](), routed_periods(model, sites)
    if not events:
        events, left_out = choose_events(model, readings_in(routed, sites), rainfall, purpose.fits, assumptions)
        if purpose.recession is not None:
            events = _for_prediction(model, sites, rainfall, events, bool(spec.rain))
        events = events_in(routed, events)
        if purpose.earlier_events:
            kept = _still_there(model, spec, sites, purpose.earlier_events)
            events = with_earlier(events, purpose.earlier_events, kept, rainfall) if kept else events
            left_out = [each for each in left_out if not any(each.overlaps(e.start, e.end) for e in events)]
    check_apart(events, spec.period == "per_event")
    check_events_in_run(model, events, review)
    review.stop_if_needed()
    if not (events := [event for event in events if is_in_run(model, event)]):
        raise InputError(f"No event is inside the run: {describe_run(model)}.", "event_outside_run")
    check_routed(routed, events, review)
    # A design storm is no storm that was fitted, whatever dates it has.
    is_design = bool(spec.rain) and not reading_period(sites)
    if purpose.earlier_events and not is_design:
        events = relabelled(events, purpose.earlier_events)
    return events, left_out


def _for_prediction(
    model: Model, sites: Sequence[Site], rainfall: Sequence[Rainfall], events: list[Event], is_monitored: bool
) -> list[Event]:
    """All are `validation`, and the storms after the last reading are among them."""
    options, read = model.options, reading_period(sites)
    if read is None:
        if storms := unobserved_storms(model, rainfall, options.start):
            # With its own rain, a model may have inflows that come before it.
            first = storms[0].start if is_monitored else moment(options.report_start)
            events = [storms[0].model_copy(update={"start": first}), *storms[1:]]
            events = [event for event in events if event.start < event.end]
    elif read[1] < options.end and (storms := unobserved_storms(model, rainfall, max(read[1] + 1, options.start))):
        events = [*(event for event in events if event.end < storms[0].start), *storms]
    return name_events([event.model_copy(update={"use": "validation"}) for event in events])


def _still_there(model: Model, spec: StudySpec, sites: Sequence[Site], earlier: Sequence[Event]) -> list[Event]:
    """The calibration's events that these readings cover. With no readings and no other rain, all of them."""
    if not reading_period(sites):
        return [] if spec.rain else list(earlier)
    return [event for event in earlier if is_in_run(model, event) and any(coverage(site, event) for site in sites)]
