"""Runoff, LID drainage and groundwater, from compiled code. Importing this module loads numba."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.compiled.catchment import simulate
from stormfit.calibration.surrogate.compiled.steps import RunoffSteps, step_edges
from stormfit.calibration.surrogate.compiled.tables import Tables
from stormfit.calibration.surrogate.drainage import GroupAt
from stormfit.calibration.surrogate.grid import LEAST_STEP_SECONDS, TimeGrid
from stormfit.calibration.surrogate.source import InflowGroup
from stormfit.calibration.surrogate.weather import SNOWS_KEPT, MeasuredWeather, Snow
from stormfit.series.units import convert
from stormfit.study.study import Study
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Cell
from stormfit.swmm.network import Place

# A compiled step of a subcatchment takes about this share of the time that the engine's does.
RELATIVE_COST = 0.1
# Where parameters move the snow, about this share of the variants need its melt measured anew.
SHARE_WITH_OTHER_SNOW = 0.3


class CompiledRunoff:
    def __init__(
        self,
        study: Study,
        grid: TimeGrid,
        keys: Sequence[str],
        group_at: GroupAt,
        moving: Collection[Cell],
        weather: MeasuredWeather,
    ) -> None:
        self._model, self._grid, self._weather, groups = study.model, grid, weather, dict[InflowGroup, int]()

        def outflow(entering: Place, subcatchment: str) -> int:
            """The first takes all that passes no gauge."""
            group = group_at(entering, subcatchment)
            return 0 if group is None else 1 + groups.setdefault(group, len(groups))

        self._exposures = sorted({each for key in keys for each in weather.exposures[key]})
        numbers = {each: at for at, each in enumerate(self._exposures)}
        columns = {key: [numbers[each] for each in weather.exposures[key]] for key in keys}
        self._tables = Tables(study.model, columns, moving, outflow)
        self.groups = list(groups)
        self._to_flow = convert(1.0, "m3/s", study.model.options.flow_unit)
        self._steps, self._size = lru_cache(SNOWS_KEPT)(self._steps_under), len(keys)
        self._step_count = 0

    @property
    def work(self) -> float:
        """For a variant like the last, in the engine's steps of a subcatchment."""
        return RELATIVE_COST * self._size * self._step_count + SHARE_WITH_OTHER_SNOW * self._weather.work

    def flows(self, variants: Sequence[Values]) -> Floats:
        grid = self._grid
        flows = np.full((len(variants), len(self.groups), len(grid.times)), np.nan)
        for own, values in zip(flows, variants, strict=True):
            catchment = self._tables.catchment(values)
            for number, steps in self._steps(self._weather.snow_of(values)).items():
                span = grid.span_of(number)
                outflows = simulate(catchment, steps.table, steps.rain, self._tables.monthly, 1 + len(self.groups))
                for flow, outflow in zip(own, outflows[1:] * self._to_flow, strict=True):
                    flow[span] = np.interp(grid.times[span], steps.edges, outflow)
        return flows

    def _steps_under(self, snow: Snow) -> dict[int, RunoffSteps]:
        """By period. There are none if the weather could not be measured."""
        grid, water, evaporation = self._grid, self._weather.water(snow), self._weather.evaporation
        if water is None or evaporation is None:
            return {}
        shortest = grid.runoff_step * max(1, min(grid.step, LEAST_STEP_SECONDS) // grid.runoff_step)
        steps = {}
        for number, end in {number: int(times[-1]) + shortest for number, times in grid.pieces}.items():
            rainfall = [water[number][each] for each in self._exposures]
            edges = step_edges(rainfall, grid.periods[number].start, end, shortest, self._tables.has_cascades)
            steps[number] = RunoffSteps(self._model, rainfall, evaporation[number], edges, grid.runoff_step)
        self._step_count = sum(len(each.table) for each in steps.values())
        return steps
