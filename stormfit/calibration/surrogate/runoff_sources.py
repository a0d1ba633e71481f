"""Which subcatchments go to the compiled code, and which to the engine. Only the model and the spec decide."""

import logging
from collections.abc import Collection, Sequence
from typing import Protocol

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.coverage import UNCOVERED, Kind, cascades_by_kind
from stormfit.calibration.surrogate.drainage import Drainage, GroupAt
from stormfit.calibration.surrogate.grid import TimeGrid
from stormfit.calibration.surrogate.land import Land
from stormfit.calibration.surrogate.runoff import CheapRuns, EngineRunoff
from stormfit.calibration.surrogate.source import GroupOf, InflowGroup, InflowSource
from stormfit.calibration.surrogate.weather import MeasuredWeather
from stormfit.parameters.space import Space
from stormfit.simulation.shortcuts import calibration_windows
from stormfit.simulation.simulator import Simulator
from stormfit.study.study import Study
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.network import Place

log = logging.getLogger(__name__)

# In steps of a subcatchment, for one variant. With less, a search's cheap runs take no longer than numba does to load.
LEAST_WORK = 10_000
# The check runs this many cascades of each kind, for this many steps or until this share of the rain has run off,
# whichever is longer. It catches what the compiled code knows nothing of, which shows at once.
SAMPLES, CHECKED_STEPS, CHECKED_RAIN, RUNOFF_SECONDS = 2, 1500, 0.1, 6 * 3600
# On the unit cube: how far the check moves every parameter.
CHECKED_CHANGE = 0.15
# The share of the engine's flow, and of its change, that the compiled code may get wrong. A change that is under the
# last share of the flow is lost in the engine's own noise.
TOLERANCE, NOISE = 0.15, 0.05


class RunoffSource(InflowSource, Protocol):
    @property
    def work(self) -> float:
        """For one variant, in the engine's steps of a subcatchment."""


def preload_for(study: Study) -> None:
    """Loads the compiled code ahead of time, if there is enough land for it."""
    land = sum(kind == "subcatchment" for kind, _ in study.gauged)
    if land and EngineRunoff.work_of(TimeGrid(study), land) >= LEAST_WORK:
        from stormfit.calibration.surrogate.compiled.catchment import preload

        preload()


class RunoffSources:
    """Compiled code serves for each kind of land on which it agrees with the engine, and the engine for the rest."""

    def __init__(self, simulator: Simulator, grid: TimeGrid, group_of: GroupOf, space: Space) -> None:
        self._simulator, self._grid, self._space = simulator, grid, space
        self._drainage, self._runs = Drainage(simulator.study, group_of), CheapRuns(simulator)
        self._moving = {cell for axis in space.axes for cell in axis.cells}
        self.sources: list[RunoffSource] = []
        self.compiled: list[str] = []
        """The subcatchments that need no cheap run."""
        kinds = cascades_by_kind(simulator.study.model, self._drainage)
        covered = {kind: cascades for kind, cascades in kinds.items() if UNCOVERED not in kind}
        work = EngineRunoff.work_of(grid, len(_members(covered.values())))
        if covered and work >= LEAST_WORK:
            self._weather = MeasuredWeather(simulator.study, self._runs, grid, _members(covered.values()), self._moving)
            # Where parameters move the snow, its pans may be as much work as the land itself.
            if work - self._weather.work >= LEAST_WORK:
                self.compiled = _members([covered[kind] for kind in self._agreeing(covered)])
        if self.compiled:
            self.sources.append(self._compiled(grid, self.compiled, self._drainage.group_at))
        if rest := sorted(set(self._drainage.gauged).difference(self.compiled)):
            self.sources.append(self._engine(grid, rest, self._drainage.group_at))

    @property
    def cheap_runs(self) -> int:
        return self._runs.count

    def cost(self, source: RunoffSource) -> float:
        """Of one variant, in full runs, roughly: a subcatchment's time step costs about as much as a link's."""
        model, grid = self._simulator.study.model, self._grid
        routing = (len(model.network.links) + 0.3) * grid.seconds / max(model.options.routing_step, 0.1)
        return source.work / (EngineRunoff.work_of(grid, len(model.network.subcatchments)) + routing)

    def _engine(self, grid: TimeGrid, keys: Sequence[str], group_at: GroupAt) -> RunoffSource:
        return EngineRunoff(self._runs, grid, Land(self._simulator, self._drainage, keys, group_at, self._moving))

    def _compiled(self, grid: TimeGrid, keys: Sequence[str], group_at: GroupAt) -> RunoffSource:
        from stormfit.calibration.surrogate.compiled_runoff import CompiledRunoff

        return CompiledRunoff(self._simulator.study, grid, keys, group_at, self._moving, self._weather)

    def _agreeing(self, kinds: dict[Kind, list[list[str]]]) -> list[Kind]:
        """One cheap run of a sample, at the start of the search and with every parameter moved."""
        study, start = self._simulator.study, self._space.start
        areas = {key: row.number(3) for key, row in study.model.network.subcatchments.items()}
        sample = {
            key: InflowGroup(number, frozenset())
            for number, cascades in enumerate(kinds.values())
            for cascade in sorted(cascades, key=lambda each: (len(each), -areas[each[0]]))[:SAMPLES]
            for key in cascade
        }

        def by_kind(entering: Place, subcatchment: str) -> InflowGroup | None:
            return self._drainage.group_at(entering, subcatchment) and sample[subcatchment]

        moved = np.clip(start + CHECKED_CHANGE * np.where(start > 0.5, -1, 1), *self._space.bounds)
        variants = [self._space.changes(start), self._space.changes(moved)]
        grid = TimeGrid(study, self._end_of_check(variants[0]))
        true, found = (
            dict(zip(source.groups, source.flows(variants).swapaxes(0, 1), strict=True)) if source.groups else {}
            for source in (self._engine(grid, list(sample), by_kind), self._compiled(grid, list(sample), by_kind))
        )
        errors = {group.gauge_set: _error(true[group], found[group]) for group in true}
        log.debug(
            "Errors of the compiled runoff: %s", [(sorted(kind), errors.get(at)) for at, kind in enumerate(kinds)]
        )
        return [kind for number, kind in enumerate(kinds) if errors.get(number, 0) <= TOLERANCE]

    def _end_of_check(self, values: Values) -> int:
        grid, fallen = self._grid, np.zeros(len(self._grid.times))
        for number, water in enumerate(self._weather.water(self._weather.snow_of(values)) or []):
            times = grid.times[span := grid.span_of(number)]
            for rain in water.values():
                fallen[span] += rain.total_by(times + grid.step) - rain.total_by(times)
        wet = int(grid.times[np.searchsorted(fallen.cumsum(), CHECKED_RAIN * fallen.sum())])
        first_event = calibration_windows(self._simulator.study, 0)[0][0]
        return max(max(wet, first_event) + RUNOFF_SECONDS, grid.periods[0].start + CHECKED_STEPS * grid.runoff_step)


def _error(true: Floats, found: Floats) -> float:
    """The greater of the relative errors in the flow and in its change. NaN if either side failed.

    They are sums of absolute values, in which a single storm counts for less than in a sum of squares.
    """
    size, change = np.abs(true[0]).sum() + 1e-12, true[1] - true[0]
    in_change = np.abs(found[1] - found[0] - change).sum() / (np.abs(change).sum() + NOISE * size)
    return float(np.maximum(np.abs(found[0] - true[0]).sum() / size, in_change))


def _members(kinds: Collection[list[list[str]]]) -> list[str]:
    return [key for cascades in kinds for cascade in cascades for key in cascade]
