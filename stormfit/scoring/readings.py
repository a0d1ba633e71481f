"""The observations that a search may see, as one vector."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stormfit.arrays import Floats, Ints, Mask
from stormfit.study.sites import Site, span
from stormfit.study.spec import Event
from stormfit.study.study import Study
from stormfit.swmm.engine.run import Output

# A search works on at most this many readings. More would cost memory and time in proportion, and tell it next to
# nothing, since close readings have much the same error.
MOST_READINGS = 250_000


@dataclass(frozen=True)
class GaugeReadings:
    """One gauge's readings in the calibration events."""

    site: Site
    column: int
    """In a run's output."""
    span: slice
    """In the vector of all readings."""
    rows: Ints
    """In its site's readings."""
    times: Ints
    observed: Floats
    events: list[tuple[Event, slice]]
    """Those that have readings, and where in this record."""

    def of(self, output: Output) -> Floats:
        return self.site.sample(output, self.column, self.rows)


class Readings:
    """Those of the calibration events, at every gauge that steers the search. Of very many, an even sample."""

    def __init__(self, study: Study, reported: Ints) -> None:
        """`reported` are the times of a whole run."""
        self._events, self._period, first = study.used_for("calibration"), (reported[0], reported[-1]), 0
        steering = {column: site for column, site in enumerate(study.sites) if site.gauge.weight}
        counts = [int(self._rows(site).sum()) for site in steering.values()]
        self.is_sample = sum(counts) > MOST_READINGS
        self.records: list[GaugeReadings] = []
        for (column, site), count in zip(steering.items(), counts, strict=True):
            stride = count * len(counts) // MOST_READINGS + 1 if self.is_sample else 1
            record = self._record(site, column, first, stride)
            if len(record.times) > 2 and np.ptp(record.observed) > 0:
                self.records.append(record)
                first = record.span.stop

    def in_full(self) -> Iterator[GaugeReadings]:
        """Each record with all of its readings, one at a time."""
        return (self._record(record.site, record.column, 0, 1) for record in self.records)

    @cached_property
    def observed(self) -> Floats:
        return np.concatenate([record.observed for record in self.records])

    def of(self, output: Output) -> Floats:
        """What a run gives at the same times."""
        return np.concatenate([record.of(output) for record in self.records])

    def _rows(self, site: Site) -> Mask:
        starts, ends = site.intervals
        rows: Mask = site.readings(self._events) & (starts >= self._period[0]) & (ends <= self._period[1])
        return rows

    def _record(self, site: Site, column: int, first: int, stride: int) -> GaugeReadings:
        rows = np.flatnonzero(self._rows(site))[::stride].copy()
        times, place = site.times[rows], slice(first, first + len(rows))
        return GaugeReadings(site, column, place, rows, times, site.observed[rows], _slices(times, self._events))


def _slices(times: Ints, events: Sequence[Event]) -> list[tuple[Event, slice]]:
    return [(event, inside) for event in events if (inside := span(times, event)).stop > inside.start]
