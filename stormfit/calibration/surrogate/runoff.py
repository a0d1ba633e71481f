"""Runoff, LID drainage and groundwater, from cheap runs of the engine.

A cheap run has no pipes: each group of subcatchments drains to an outfall of its own. It holds several copies of the
land, each with other parameters, so one reading of the file and one pass over the rain serve them all.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.grid import TimeGrid
from stormfit.calibration.surrogate.land import Land
from stormfit.calibration.surrogate.source import GroupOf
from stormfit.files import Blob
from stormfit.simulation.simulator import Simulator
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.engine.run import Output, Probe, Run
from stormfit.swmm.engine.runfile import section_text, settings
from stormfit.swmm.options import duration, period_options
from stormfit.swmm.period import start_edits
from stormfit.swmm.timeseries import series_uses

WEATHER = ("OPTIONS", "RAINGAGES", "TEMPERATURE", "EVAPORATION", "PATTERNS", "CURVES")
# Subcatchments times time steps in one run. Beyond this, the copies are better spread over the cores.
WORK_PER_RUN = 1_500_000
MOST_SUBCATCHMENTS_PER_RUN = 5000


class Runoff:
    def __init__(self, simulator: Simulator, grid: TimeGrid, group_of: GroupOf, moving: set[tuple[int, int]]) -> None:
        self._simulator, self._grid = simulator, grid
        self._land = Land(simulator, group_of, moving)
        self.groups = self._land.groups
        self.runs = 0
        size, steps = (
            max(self._land.size, 1),
            max(period.end - period.start for period in grid.periods) // grid.step + 1,
        )
        self._copies = max(1, min(WORK_PER_RUN // (size * steps), MOST_SUBCATCHMENTS_PER_RUN // size))
        self._weather: list[tuple[Blob, ...]] = []
        """For each period of the grid."""
        if self.groups:
            series, model = self._weather_series(), simulator.study.model
            edits = (start_edits(model, period.start) for period in grid.periods)
            self._weather = [(*simulator.run_file.sections(WEATHER, each), series) for each in edits]

    def flows(self, variants: Sequence[Values]) -> Floats:
        count = -(-len(variants) // self._copies)
        batches = np.array_split(np.arange(len(variants)), count)
        runs = (run for batch in batches for run in self._runs([variants[at] for at in batch]))
        outputs = iter(list(self._simulator.runner.run(runs)))
        self.runs += count
        return np.concatenate(
            [self._read([next(outputs) for _ in self._grid.periods], len(batch)) for batch in batches]
        )

    def _runs(self, variants: Sequence[Values]) -> Iterable[Run]:
        grid, step = self._grid, self._grid.step
        land = Blob("".join(self._land.copy(number, values) for number, values in enumerate(variants)).encode())
        probes = tuple(
            Probe(kind, f"{name}_{copy}", variable)
            for copy in range(len(variants))
            for (kind, name, variable), _ in self._land.outlets
        )
        options = {"FLOW_ROUTING": "STEADY", "IGNORE_ROUTING": "NO", "SKIP_STEADY_STATE": "NO", "RULE_STEP": "0:00:00"}
        options |= {
            "REPORT_STEP": duration(step),
            "ROUTING_STEP": str(min(step, self._grid.runoff_step)),
        }
        for number, period in enumerate(grid.periods):
            windows = tuple((int(times[0]), int(times[-1]) + step) for owner, times in grid.pieces if owner == number)
            dates = period_options(period.start, max(period.start, windows[0][0]), period.end + 3 * step)
            ending = settings(options | dates, probes) + "DISABLED YES\n"
            parts = (*self._weather[number], land, Blob(ending.encode()))
            yield Run(
                parts,
                self._simulator.run_file.files,
                probes,
                windows,
                cheap=True,
                timeout=self._simulator.timeout * len(variants),
            )

    def _read(self, outputs: Sequence[Output], copies: int) -> Floats:
        flows = np.zeros((copies, len(self.groups), len(self._grid.times)))
        if any(output.error or not len(output.times) for output in outputs):
            return flows * np.nan
        # An outfall reports what left the land one routing step earlier.
        lag, first = min(self._grid.step, self._grid.runoff_step), 0
        for period, times in self._grid.pieces:
            output, span = outputs[period], slice(first, first := first + len(times))
            near = slice(*np.searchsorted(output.times, [times[0], times[-1] + self._grid.step + 1]))
            columns = iter(output.values[near].T)
            for own in flows:
                for probe, group in self._land.outlets:
                    own[group, span] += np.interp(
                        times + lag * (probe.element == "node"), output.times[near], next(columns), 0
                    )
        return flows

    def _weather_series(self) -> Blob:
        """Only the series of rain, temperature and evaporation, and of the rain only what is wet."""
        model, run_file = self._simulator.study.model, self._simulator.run_file
        keys = [key for key, uses in series_uses(model).items() if any(section in WEATHER for section, _ in uses)]
        stored_rain = [run_file.safe_tokens("FILES", row) for row in model.document.rows("FILES") if row.has(1, "RAIN")]
        return Blob(run_file.series(keys).data + section_text("FILES", stored_rain).encode())
