"""All that enters the network above the gauges, at any point of the search, and how it changes with each parameter."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from stormfit.arrays import Floats, Singles
from stormfit.calibration.surrogate.grid import TimeGrid
from stormfit.calibration.surrogate.runoff_sources import RunoffSources
from stormfit.calibration.surrogate.sewer import BaseFlow, Rdii
from stormfit.calibration.surrogate.source import InflowGroup, InflowSource
from stormfit.errors import Cancelled
from stormfit.parameters.selection import rows_at
from stormfit.parameters.space import Space
from stormfit.simulation.simulator import Simulator
from stormfit.swmm.document import Row
from stormfit.swmm.hydraulics import delays, travel_times
from stormfit.swmm.network import Place

# On the unit interval. Large enough to see past the engine's own roughness.
DIFFERENCE_STEP = 0.02
# Bounds on memory, in numbers held: the derivatives, for which the grid's step gives way; the flows that are kept for
# another use; and those that are worked out at once, side by side.
JACOBIAN_NUMBERS, CACHED_NUMBERS, BATCH_NUMBERS = 12_000_000, 10_000_000, 4_000_000
JACOBIANS_KEPT = 4

InflowJacobian = list[dict[int, Singles]]
"""For each parameter, the derivative of each gauge set's inflow that it moves."""


GaugeSet = tuple[int, ...]
"""The gauges that an inflow passes. Inflows that pass the same ones are routed alike."""


class Inflows:
    """Runoff, dry-weather flow and RDII, summed for each set of gauges that they pass."""

    def __init__(self, simulator: Simulator, space: Space, cancel: threading.Event) -> None:
        self._cancel = cancel
        self.study, self.space = simulator.study, space
        self.grid = TimeGrid(self.study, most_steps=JACOBIAN_NUMBERS // (len(space) + len(self.study.sites)))
        self.delay = delays(self.study.model)
        self.travel = [travel_times(self.study.model, self.delay, site.place) for site in self.study.sites]
        self._gauge_sets: dict[GaugeSet, int] = {}
        self.entries: dict[int, set[Place]] = defaultdict(set)
        """Where each gauge set's water enters."""
        self._axes_by_line: dict[int, set[int]] = defaultdict(set)
        for number, axis in enumerate(space.axes):
            for row in axis.rows if axis.acts else ():
                self._axes_by_line[row.line].add(number)
        self._runoff = RunoffSources(simulator, self.grid, self._group, space)
        base_flow = BaseFlow(self.study, self.grid, self._group, space.dry_weather.patterns)
        sources: list[InflowSource] = [*self._runoff.sources, base_flow, Rdii(self.study, self.grid, self._group)]
        self._sources = [source for source in sources if source.groups]
        self.gauge_sets = list(self._gauge_sets)
        self._cache: OrderedDict[tuple[int, bytes], Singles] = OrderedDict()
        self._jacobians: list[tuple[Floats, InflowJacobian]] = []
        # If the engine refuses the copies, full runs have to stand in for them.
        for source in self._runoff.sources:
            if source.groups and np.isnan(next(self._flows(source, [space.start]))).any():
                self._sources.remove(source)
        self.moved = set[int]().union(*(group.axes for source in self._sources for group in source.groups))
        """The parameters that move an inflow."""
        others = set(range(len(space))) - self.moved
        self.reaching = self.moved | self._acting_on(self.study.gauged, others)
        """The parameters that may move a gauge."""
        others -= self.reaching
        backs_up = others and self.study.model.options.routing == "DYNWAVE"
        self.below = (
            self._acting_on(self.study.model.network.connected_to(*self.study.gauged), others) if backs_up else set()
        )
        """Those that drain to no gauge, but whose water might back up to one."""

    @property
    def cheap_runs(self) -> int:
        return self._runoff.cheap_runs

    @property
    def jacobian_cost(self) -> float:
        """In full runs, roughly."""
        return sum((len(_column_groups(each.groups)) + 1) * self._runoff.cost(each) for each in self._runoff.sources)

    def at(self, points: Sequence[Floats]) -> Iterator[Singles]:
        """For each point, by gauge set and time on the grid."""
        by_source = [self._flows(source, points) for source in self._sources]
        for _ in points:
            total = np.zeros((len(self.gauge_sets), len(self.grid.times)), np.float32)
            for source, flows in zip(self._sources, by_source, strict=True):
                for group, flow in zip(source.groups, next(flows), strict=True):
                    total[group.gauge_set] += flow
            yield total

    def jacobian(self, point: Floats, reuse_within: float = 0) -> InflowJacobian:
        """Parameters that share no group are stepped together, so more zones cost no more runs."""
        distances = [float(np.abs(known - point).max()) for known, _ in self._jacobians]
        if distances and min(distances) <= reuse_within:
            return self._jacobians[int(np.argmin(distances))][1]
        room = JACOBIAN_NUMBERS // (len(point) * len(self.grid.times) + 1)
        while self._jacobians and len(self._jacobians) >= min(room, JACOBIANS_KEPT):
            del self._jacobians[0]
        jacobian: InflowJacobian = [{} for _ in point]
        steps = self.space.difference_steps(point, DIFFERENCE_STEP)
        for source in self._sources:
            column_groups = _column_groups(source.groups)
            perturbed = [point + steps * np.isin(np.arange(len(point)), list(columns)) for columns in column_groups]
            others = self._flows(source, [point, *perturbed])
            base = next(others)
            for columns, flows in zip(column_groups, others, strict=True):
                for group, change in zip(source.groups, np.nan_to_num(flows - base), strict=True):
                    for axis in columns & group.axes:
                        slope = change / np.float32(steps[axis])
                        jacobian[axis][group.gauge_set] = jacobian[axis].get(group.gauge_set, 0) + slope
        self._jacobians.append((point, jacobian))
        return jacobian

    def _flows(self, source: InflowSource, points: Sequence[Floats]) -> Iterator[Singles]:
        """For each point, by group and time."""
        at_once = BATCH_NUMBERS // (len(source.groups) * len(self.grid.times)) + 1
        for first in range(0, len(points), at_once):
            yield from self._batch(source, points[first : first + at_once])

    def _batch(self, source: InflowSource, points: Sequence[Floats]) -> list[Singles]:
        if self._cancel.is_set():
            raise Cancelled
        axes = sorted(set[int]().union(*(group.axes for group in source.groups)))
        keys = [(id(source), point[axes].round(9).tobytes()) for point in points]
        if missing := {key: point for key, point in zip(keys, points, strict=True) if key not in self._cache}:
            flows = source.flows([self.space.changes(point) for point in missing.values()])
            self._cache.update((key, own.astype(np.float32)) for key, own in zip(missing, flows, strict=True))
        found = [self._cache[key] for key in keys]
        for key in keys:
            self._cache.move_to_end(key)
        held = sum(flows.size for flows in self._cache.values()) if missing else 0
        while held > CACHED_NUMBERS and len(self._cache) > len(self._sources):
            held -= self._cache.popitem(last=False)[1].size
        return found

    def _group(self, entering: Place, rows: Sequence[Row]) -> InflowGroup | None:
        sites = self.study.sites
        if entering[0] == "subcatchment":
            passed = tuple(at for at, site in enumerate(sites) if site.place == entering)
        else:
            passed = tuple(
                at for at, site in enumerate(sites) if entering in self.travel[at] and site.place[0] != "subcatchment"
            )
        if not passed:
            return None
        number = self._gauge_sets.setdefault(passed, len(self._gauge_sets))
        self.entries[number].add(entering)
        return InflowGroup(number, frozenset().union(*(self._axes_by_line.get(row.line, ()) for row in rows)))

    def _acting_on(self, places: Collection[Place], among: Iterable[int]) -> set[int]:
        model, axes = self.study.model, self.space.axes
        return {at for at in among if axes[at].acts and rows_at(model, axes[at].entry, places, axes[at].rows)}


def _column_groups(groups: Sequence[InflowGroup]) -> list[set[int]]:
    """Sets of parameters that move no inflow in common, so one run serves each (Curtis, Powell and Reid, 1974)."""
    conflicts: dict[int, set[int]] = defaultdict(set)
    for group in groups:
        for axis in group.axes:
            conflicts[axis] |= group.axes
    column_groups: list[set[int]] = []
    for axis in sorted(conflicts, key=lambda each: (-len(conflicts[each]), each)):
        columns = next((columns for columns in column_groups if columns.isdisjoint(conflicts[axis])), None)
        if columns is None:
            column_groups.append(columns := set())
        columns.add(axis)
    return column_groups
