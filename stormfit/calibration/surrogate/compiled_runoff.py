"""Runoff, LID drainage and groundwater, from compiled code. Importing this module loads numba."""

from collections.abc import Collection, Sequence

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.compiled.catchment import simulate
from stormfit.calibration.surrogate.compiled.steps import Steps, step_edges
from stormfit.calibration.surrogate.compiled.tables import Tables
from stormfit.calibration.surrogate.drainage import GroupAt
from stormfit.calibration.surrogate.grid import LEAST_STEP_SECONDS, TimeGrid
from stormfit.calibration.surrogate.source import InflowGroup
from stormfit.calibration.surrogate.weather import Weather
from stormfit.series.units import convert
from stormfit.study.study import Study
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Cell
from stormfit.swmm.network import Place

# A compiled step of a subcatchment takes about this share of the time that the engine's does.
RELATIVE_COST = 0.1


class CompiledRunoff:
    def __init__(
        self,
        study: Study,
        grid: TimeGrid,
        keys: Sequence[str],
        group_at: GroupAt,
        moving: Collection[Cell],
        weather: Weather,
    ) -> None:
        model, groups, self._grid = study.model, dict[InflowGroup, int](), grid

        def outflow(entering: Place, subcatchment: str) -> int:
            """The first takes all that passes no gauge."""
            group = group_at(entering, subcatchment)
            return 0 if group is None else 1 + groups.setdefault(group, len(groups))

        exposures = {
            each: at for at, each in enumerate(sorted({each for key in keys for each in weather.exposures[key]}))
        }
        columns = {key: [exposures[each] for each in weather.exposures[key]] for key in keys}
        self._tables = Tables(model, columns, moving, outflow)
        self.groups = list(groups)
        self._to_flow = convert(1.0, "m3/s", model.options.flow_unit)
        shortest = grid.runoff_step * max(1, min(grid.step, LEAST_STEP_SECONDS) // grid.runoff_step)
        self._steps: dict[int, Steps] = {}
        for number, end in {number: int(times[-1]) for number, times in grid.pieces}.items():
            rainfall = [weather.water[number][each] for each in exposures]
            edges = step_edges(
                rainfall, grid.periods[number].start, end + shortest, shortest, self._tables.has_cascades
            )
            self._steps[number] = Steps(model, rainfall, weather.evaporation[number], edges, grid.runoff_step)
        self.work = RELATIVE_COST * len(keys) * sum(len(steps.table) for steps in self._steps.values())
        """For one variant, in the engine's steps of a subcatchment."""

    def flows(self, variants: Sequence[Values]) -> Floats:
        grid = self._grid
        flows = np.empty((len(variants), len(self.groups), len(grid.times)))
        for own, values in zip(flows, variants, strict=True):
            catchment = self._tables.catchment(values)
            for number, steps in self._steps.items():
                span = grid.span_of(number)
                outflows = simulate(catchment, steps.table, steps.rain, self._tables.monthly, 1 + len(self.groups))
                for flow, outflow in zip(own, outflows[1:] * self._to_flow, strict=True):
                    flow[span] = np.interp(grid.times[span], steps.edges, outflow)
        return flows
