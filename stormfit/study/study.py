"""A model, its gauges and its events, with every default filled in: what a job works on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from stormfit.schema import Notice
from stormfit.study.events import describe_event
from stormfit.study.monitored_rain import Monitored
from stormfit.study.periods import RunPeriod, run_periods
from stormfit.study.result import EventResult, OptionChange, Zone
from stormfit.study.sites import Site, find_zones
from stormfit.study.spec import Event, StudySpec, Use
from stormfit.swmm.model import Model
from stormfit.swmm.network import Element, Place
from stormfit.swmm.rain import Rainfall


@dataclass(frozen=True)
class Study:
    """Never changed once made. A step that has more to say returns a new one."""

    model: Model
    """As it is run and delivered: with monitored rain, changed options and split unit hydrographs."""
    spec: StudySpec
    sites: tuple[Site, ...]
    events: tuple[Event, ...]
    left_out: tuple[Event, ...]
    """Storms that have too few readings."""
    rainfall: tuple[Rainfall, ...]
    """Of the rain gauges that feed a gauge."""
    monitored: tuple[Monitored, ...]
    option_changes: tuple[OptionChange, ...]
    assumptions: tuple[str, ...]
    warnings: tuple[Notice, ...]
    clock_start: int
    """The start of the model as uploaded, from which elapsed times count."""
    stated_units: tuple[tuple[str, str | None], ...]
    """Each column in use, with the unit that its file gave."""

    def assuming(self, *assumptions: str) -> Self:
        return replace(self, assumptions=(*self.assumptions, *assumptions))

    def with_spec(self, **fields: object) -> Self:
        return replace(self, spec=self.spec.model_copy(update=fields))

    @property
    def has_readings(self) -> bool:
        return any(len(site.times) for site in self.sites)

    @cached_property
    def zones(self) -> dict[str, list[Place]]:
        return find_zones(self.model, self.sites)

    @cached_property
    def gauged(self) -> frozenset[Place]:
        """All that drains to a gauge."""
        return frozenset(place for places in self.zones.values() for place in places)

    def used_for(self, use: Use) -> list[Event]:
        return [event for event in self.events if event.use == use]

    @cached_property
    def periods(self) -> tuple[RunPeriod, ...]:
        return tuple(run_periods(self.model, self.spec, self.sites, self.events))

    def describe_zones(self) -> list[Zone]:
        def names(places: list[Place], element: Element) -> list[str]:
            return [self.model.network.name(place) for place in places if place[0] == element]

        return [
            Zone(gauge=gauge, subcatchments=names(places, "subcatchment"), links=names(places, "link"))
            for gauge, places in self.zones.items()
        ]

    def describe_events(self) -> list[EventResult]:
        named = [(event, None) for event in self.events]
        left_out = [(event, f"left-out-{number}") for number, event in enumerate(self.left_out, 1)]
        return [describe_event(self.model, self.sites, self.rainfall, *each) for each in (*named, *left_out)]
