"""Runoff, LID drainage and groundwater, from cheap runs of the engine.

A cheap run has no pipes: each group of subcatchments drains to an outfall of its own. It holds several copies of the
land, each with other parameters, so one reading of the file and one pass over the rain serve them all.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.grid import TimeGrid
from stormfit.calibration.surrogate.land import Land
from stormfit.files import Blob
from stormfit.simulation.simulator import Simulator
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.engine.run import Output, Probe, Run
from stormfit.swmm.engine.runfile import section_text, settings
from stormfit.swmm.options import duration, period_options
from stormfit.swmm.period import start_edits
from stormfit.swmm.timeseries import series_uses

CLIMATE = ("OPTIONS", "TEMPERATURE", "EVAPORATION", "PATTERNS")
WEATHER = (*CLIMATE, "RAINGAGES", "CURVES")
NO_PIPES = {"FLOW_ROUTING": "STEADY", "IGNORE_ROUTING": "NO", "SKIP_STEADY_STATE": "NO", "RULE_STEP": "0:00:00"}
# Subcatchments times time steps in one run. Beyond this, the copies are better spread over the cores.
WORK_PER_RUN = 1_500_000
MOST_SUBCATCHMENTS_PER_RUN = 5000
# What a time step costs the engine whatever the land, in subcatchments, and what reading a subcatchment does, in steps.
STEP_OVERHEAD, READING_OVERHEAD = 1, 100


class CheapRuns:
    """Runs any land under the model's own weather."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self._model, self._run_file = simulator, simulator.study.model, simulator.run_file
        self._weather, self._series = cache(self._weather_from), cache(self._series_of)
        self.count = 0
        """The runs of one piece of land over all periods count as one."""

    def outputs(self, runs: Iterable[Run], count: int) -> list[Output]:
        self.count += count
        return list(self._simulator.runner.run(runs))

    def run_of(
        self,
        land: Blob,
        sections: tuple[str, ...],
        start: int,
        options: Mapping[str, str],
        probes: tuple[Probe, ...],
        windows: tuple[tuple[int, int], ...] = (),
        copies: int = 1,
    ) -> Run:
        """`sections` are those of the model that the land needs."""
        weather = self._weather(sections, start)
        ending = Blob((settings(NO_PIPES | dict(options), probes) + "DISABLED YES\n").encode())
        named = self._run_file.files.items()
        files = {name: blob for name, blob in named if any(name.encode() in part.data for part in weather)}
        timeout = self._simulator.timeout * copies
        return Run((*weather, land, ending), files, probes, windows, cheap=True, timeout=timeout)

    def _weather_from(self, sections: tuple[str, ...], start: int) -> tuple[Blob, ...]:
        return *self._run_file.sections(sections, start_edits(self._model, start)), self._series(sections)

    def _series_of(self, sections: tuple[str, ...]) -> Blob:
        """Only the series that these sections use, and of the rain only what is wet."""
        keys = [key for key, uses in series_uses(self._model).items() if any(each in sections for each, _ in uses)]
        files = self._model.document.rows("FILES") if "RAINGAGES" in sections else []
        stored_rain = [self._run_file.safe_tokens("FILES", row) for row in files if row.has(1, "RAIN")]
        return Blob(self._run_file.series(keys).data + section_text("FILES", stored_rain).encode())


class EngineRunoff:
    def __init__(self, runs: CheapRuns, grid: TimeGrid, land: Land) -> None:
        self._runs, self._grid, self._land = runs, grid, land
        self.groups, self.work = land.groups, self.work_of(grid, land.size)
        steps = max(period.end - period.start for period in grid.periods) // grid.step + 1
        self._copies = max(1, min(WORK_PER_RUN // (land.size * steps), MOST_SUBCATCHMENTS_PER_RUN // land.size))

    @staticmethod
    def work_of(grid: TimeGrid, subcatchments: int) -> float:
        """For one variant, in steps of a subcatchment."""
        return (subcatchments + STEP_OVERHEAD) * (grid.seconds / grid.runoff_step + READING_OVERHEAD)

    def flows(self, variants: Sequence[Values]) -> Floats:
        count = -(-len(variants) // self._copies)
        batches = np.array_split(np.arange(len(variants)), count)
        runs = (run for batch in batches for run in self._runs_of([variants[at] for at in batch]))
        outputs = iter(self._runs.outputs(runs, count))
        return np.concatenate(
            [self._read([next(outputs) for _ in self._grid.periods], len(batch)) for batch in batches]
        )

    def _runs_of(self, variants: Sequence[Values]) -> Iterator[Run]:
        grid, step = self._grid, self._grid.step
        land = Blob("".join(self._land.copy(number, values) for number, values in enumerate(variants)).encode())
        probes = tuple(
            Probe(kind, f"{name}_{copy}", variable)
            for copy in range(len(variants))
            for (kind, name, variable), _ in self._land.outlets
        )
        options = {"REPORT_STEP": duration(step), "ROUTING_STEP": str(min(step, grid.runoff_step))}
        for number, period in enumerate(grid.periods):
            windows = tuple((int(times[0]), int(times[-1]) + step) for owner, times in grid.pieces if owner == number)
            dates = period_options(period.start, max(period.start, windows[0][0]), period.end + 3 * step)
            yield self._runs.run_of(land, WEATHER, period.start, options | dates, probes, windows, len(variants))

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
