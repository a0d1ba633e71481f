"""A gauge at its place in the model, with its readings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stormfit.arrays import Floats, Ints, Mask, moment, seconds
from stormfit.schema import Period
from stormfit.study.quantities import QUANTITIES, Quantity
from stormfit.study.spec import Gauge
from stormfit.swmm.document import fold
from stormfit.swmm.engine.run import Output, Probe
from stormfit.swmm.model import Model
from stormfit.swmm.network import Place

SAMPLE = 2000


def span(times: Ints, period: Period) -> slice:
    """Where a period lies in sorted times, both ends included."""
    return slice(*np.searchsorted(times, [seconds(period.start), seconds(period.end) + 1]).tolist())


def within(times: Ints, periods: Iterable[Period]) -> Mask:
    inside = np.zeros(len(times), bool)
    for period in periods:
        inside[span(times, period)] = True
    return inside


@dataclass(frozen=True)
class Site:
    """`observed` is in the model's units and above the invert; NaN is a gap or an excluded reading."""

    id: str
    gauge: Gauge
    probe: Probe
    unit: str
    times: Ints
    observed: Floats
    crown: float | None
    """The reading above which the sewer is surcharged."""

    @property
    def place(self) -> Place:
        return self.probe.element, fold(self.probe.name)

    @property
    def quantity(self) -> Quantity:
        return QUANTITIES[self.probe.variable]

    @property
    def is_flow(self) -> bool:
        return self.quantity.kind == "flow"

    @property
    def read_times(self) -> Ints:
        gaps = np.isnan(self.observed)
        return self.times[~gaps] if gaps.any() else self.times

    @cached_property
    def step(self) -> int:
        """The usual seconds between readings, judged from a sample of a long record."""
        times = self.read_times
        steps = np.sort(np.diff(times)[:: len(times) // SAMPLE + 1])
        return int(steps[len(steps) // 2]) if len(steps) else 0

    @property
    def intervals(self) -> tuple[Ints, Ints]:
        """The start and end of the time that each reading stands for. They are equal for an instant."""
        if self.gauge.form == "instant" or len(self.times) < 2:
            return self.times, self.times
        # The shorter of the steps on either side, since the other may have rows missing.
        steps = np.pad(np.diff(self.times), 1, "edge")
        lengths = np.minimum(steps[:-1], steps[1:])
        return (self.times, self.times + lengths) if self.gauge.stamp == "start" else (self.times - lengths, self.times)

    @cached_property
    def averaging_seconds(self) -> int:
        """The usual length of those intervals."""
        return self.step if self.gauge.form == "mean" else 0

    def readings(self, periods: Iterable[Period]) -> Mask:
        return within(self.times, periods) & ~np.isnan(self.observed)

    def sample(self, output: Output, column: int, rows: Ints | slice = slice(None)) -> Floats:
        """What this gauge would have read of a run. NaN outside the reported period."""
        times, values = output.times, output.values[:, column].astype(float)
        starts, ends = self.intervals
        if starts is ends:
            return np.interp(ends[rows], times, values, np.nan, np.nan)
        starts, ends = starts[rows], ends[rows]
        totals = np.append(0, np.cumsum(np.diff(times) * (values[:-1] + values[1:]) / 2))
        first, last = (np.interp(each, times, totals, np.nan, np.nan) for each in (starts, ends))
        return (last - first) / (ends - starts)


def span_of(site: Site) -> str:
    times = site.read_times
    return f"has readings from {moment(times[0])} to {moment(times[-1])}" if len(times) else "has no readings"


def reading_period(sites: Iterable[Site]) -> tuple[int, int] | None:
    """The times of the first and the last reading at any gauge."""
    ends = [int(times[at]) for site in sites if len(times := site.read_times) for at in (0, -1)]
    return (min(ends), max(ends)) if ends else None


def find_zones(model: Model, sites: Sequence[Site]) -> dict[str, list[Place]]:
    """What drains to each gauge before it passes any other. Gauges at one place share the first one's zone."""
    owners = {site.place: site.id for site in reversed(sites)}
    zones: dict[str, list[Place]] = {site.id: [] for site in sites if owners[site.place] == site.id}
    for place, gauged in model.network.upstream_of(*owners).items():
        zones[owners[gauged]].append(place)
    return zones
