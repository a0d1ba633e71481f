"""The events of a simulation whose model was calibrated: those of the calibration, and the new ones."""

from collections.abc import Sequence
from datetime import timedelta

from stormfit.study.events import name_events, rain_in
from stormfit.study.spec import Event
from stormfit.swmm.rain import Rainfall

SECOND = timedelta(seconds=1)


def relabelled(events: Sequence[Event], earlier: Sequence[Event]) -> list[Event]:
    """Whatever shares time with an event that was fitted is `fitted`. The model has seen none of the rest."""
    fitted = [event for event in earlier if event.use == "calibration"]
    uses = ("fitted" if event.use == "fitted" or _overlapping(event, fitted) else "validation" for event in events)
    return [event.model_copy(update={"use": use}) for event, use in zip(events, uses, strict=True)]


def with_earlier(
    found: Sequence[Event], earlier: Sequence[Event], kept: Sequence[Event], rainfall: Sequence[Rainfall]
) -> list[Event]:
    """The calibration's events that are `kept` stay as they were, so that their scores can be set side by side.

    Found storms fill the time between them, and found dry days the time before and after.
    """
    events = relabelled(kept, earlier)
    whole = [Event(start=min(each.start for each in kept), end=max(each.end for each in kept))]
    for event in relabelled(found, earlier):
        if not (taken := _overlapping(event, whole if event.weather == "dry" else kept)):
            events.append(event.model_copy(update={"id": None}))
        elif event.weather == "wet" and rainfall:
            events += _wet_remainder(event, taken, rainfall)
    return name_events(sorted(events, key=lambda event: event.start))


def new_events(events: Sequence[Event], earlier: Sequence[Event]) -> set[str]:
    """The ids of those that the calibration neither fitted nor held out."""
    return {str(event.id) for event in events if not _overlapping(event, earlier)}


def _overlapping(event: Event, others: Sequence[Event]) -> list[Event]:
    return [other for other in others if other.start < event.end and event.start < other.end]


def _wet_remainder(storm: Event, taken: Sequence[Event], rainfall: Sequence[Rainfall]) -> list[Event]:
    """The part of a storm before or after the events that it overlaps, if most of its rain falls there."""
    before = storm.start, min(event.start for event in taken) - SECOND
    after = max(event.end for event in taken) + SECOND, storm.end
    parts = [Event(start=start, end=end, use=storm.use) for start, end in (before, after) if start < end]
    return [part for part in parts if rain_in(rainfall, part)[0] > rain_in(rainfall, storm)[0] / 2]
