"""The observations that a search may see, as one vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stormfit.arrays import Floats, Ints, Mask
from stormfit.study.sites import Site, span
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
    rows: Mask
    """In its site's readings."""
    times: Ints
    observed: Floats
    events: list[tuple[Event, slice]]
    """Those that have readings, and where in this record."""

    def of(self, output: Output) -> Floats:
        return self.site.sample(output, self.column, self.rows)


class Readings:
    """Those of the calibration events, at every gauge that steers the search."""

    def __init__(self, study: Study, reported: Ints) -> None:
        """`reported` are the times of a whole run."""
        events, first = study.used_for("calibration"), 0
        self.records: list[GaugeReadings] = []
        for column, site in enumerate(study.sites):
            read = site.readings(events) & (site.intervals[0] >= reported[0]) & (site.intervals[1] <= reported[-1])
            times, observed = site.times[read], site.observed[read]
            if site.gauge.weight and len(times) > 2 and np.ptp(observed) > 0:
                place = slice(first, first := first + len(times))
                self.records.append(GaugeReadings(site, column, place, read, times, observed, _slices(times, events)))

    @cached_property
    def observed(self) -> Floats:
        return np.concatenate([record.observed for record in self.records])

    def of(self, output: Output) -> Floats:
        """What a run gives at the same times."""
        return np.concatenate([record.of(output) for record in self.records])


def as_read(study: Study, output: Output) -> list[Floats]:
    """What each gauge would have read of a run, at all its times. NaN outside the reported period."""
    return [site.sample(output, column) for column, site in enumerate(study.sites)]


def _slices(times: Ints, events: Sequence[Event]) -> list[tuple[Event, slice]]:
    return [(event, inside) for event in events if (inside := span(times, event)).stop > inside.start]
