"""The observations that a search may see, as one vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stormfit.arrays import Floats, Ints, seconds
from stormfit.study.sites import Site
from stormfit.study.spec import Event
from stormfit.study.study import Study
from stormfit.swmm.engine.run import Output


@dataclass(frozen=True)
class GaugeReadings:
    """One gauge's readings in the calibration events."""

    site: Site
    column: int
    """In a run's output."""
    span: slice
    """In the vector of all readings."""
    times: Ints
    observed: Floats
    events: list[tuple[Event, slice]]
    """Those that have readings, and where in this record."""


class Readings:
    def __init__(self, study: Study, reported: Ints) -> None:
        """`reported` are the times of a whole run."""
        events, first = study.used_for("calibration"), 0
        self.records: list[GaugeReadings] = []
        for column, site in enumerate(study.sites):
            read = site.readings(events) & (site.times >= reported[0]) & (site.times <= reported[-1])
            times, observed = site.times[read], site.observed[read]
            if site.gauge.weight and len(times) > 2 and np.ptp(observed) > 0:
                span = slice(first, first := first + len(times))
                self.records.append(GaugeReadings(site, column, span, times, observed, _slices(times, events)))

    @cached_property
    def observed(self) -> Floats:
        return np.concatenate([record.observed for record in self.records])

    def of(self, output: Output) -> Floats:
        """What a run gives at the same times."""
        return np.concatenate([at_times(output, record.column, record.times) for record in self.records])


def at_times(output: Output, column: int, times: Ints) -> Floats:
    """NaN outside the reported period."""
    return np.interp(times, output.times, output.values[:, column], np.nan, np.nan)


def event_slice(times: Ints, event: Event) -> slice:
    return slice(*np.searchsorted(times, [seconds(event.start), seconds(event.end) + 1]).tolist())


def _slices(times: Ints, events: Sequence[Event]) -> list[tuple[Event, slice]]:
    return [(event, inside) for event in events if (inside := event_slice(times, event)).stop > inside.start]
