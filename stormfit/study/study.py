"""A model, its gauges and its events, with every default filled in: what a job works on."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from stormfit.arrays import seconds
from stormfit.schema import Notice
from stormfit.series.dataset import Dataset
from stormfit.study.result import EventResult
from stormfit.study.sites import Site, find_zones
from stormfit.study.spec import Event, StudySpec, Use
from stormfit.swmm.model import Model
from stormfit.swmm.network import Place
from stormfit.swmm.rain import Rainfall


class RunPeriod(NamedTuple):
    """One unbroken run of the engine, in seconds since 1970. `event` is None for the model's own period."""

    start: int
    report_start: int
    end: int
    event: Event | None = None


@dataclass(frozen=True)
class Study:
    model: Model
    """With monitored rain in place and shared unit hydrographs split, where the spec asks."""
    dataset: Dataset | None
    spec: StudySpec
    sites: list[Site]
    events: list[Event]
    event_results: list[EventResult]
    rainfall: list[Rainfall]
    """Of the rain gauges that feed a gauge."""
    assumptions: list[str]
    warnings: list[Notice]

    @cached_property
    def zones(self) -> dict[str, list[Place]]:
        return find_zones(self.model, self.sites)

    @cached_property
    def gauged(self) -> set[Place]:
        """All that drains to a gauge."""
        return {place for places in self.zones.values() for place in places}

    def used_for(self, use: Use) -> list[Event]:
        return [event for event in self.events if event.use == use]

    @cached_property
    def periods(self) -> list[RunPeriod]:
        options = self.model.options
        if self.spec.period == "continuous":
            return [RunPeriod(options.start, options.report_start, options.end)]
        step, periods = options.report_step, []
        for event in sorted(self.events, key=lambda each: each.start):
            # The first record comes one step after the start, and records stay on the model's own beat.
            start = seconds(event.start) - max(step, round(self.spec.warm_up_hours * 3600))
            start -= (start - options.start) % step
            periods.append(RunPeriod(start, start, seconds(event.end) + (start - seconds(event.end)) % step, event))
        return periods
