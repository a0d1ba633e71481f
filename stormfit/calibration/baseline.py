"""The uploaded model's run, against which shortcuts and backwater are tested."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import NamedTuple

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.progress import TrialLog
from stormfit.calibration.spec import CalibrationSpec
from stormfit.calibration.surrogate.runoff_sources import preload_for
from stormfit.parameters.space import Space
from stormfit.scoring.objectives import Objective
from stormfit.scoring.readings import Readings
from stormfit.simulation.shortcuts import Shortcut, candidates
from stormfit.simulation.simulator import Simulator
from stormfit.swmm.engine.run import Output

# A difference of this share of a gauge's observed variation does not count.
NEGLIGIBLE = 0.01


class FirstRuns(NamedTuple):
    """Of the model as uploaded."""

    whole: Output
    by_shortcut: Output | None = None
    """By the first of the candidates."""


def first_runs(simulator: Simulator, spec: CalibrationSpec, usual_runs: float) -> FirstRuns:
    """The baseline, and meanwhile what needs nothing of it: the surrogate's code is loaded, and a shortcut is run.

    The shortcut is run only for a search that is short and all but sure to use it. With a `target`, a search may end
    before a shortcut pays, and a long one gains little by the head start.
    """
    shortcut, runs = candidates(simulator.study)[0], min(usual_runs + 1, spec.max_runs - 3)
    is_short = spec.target is None and bool(spec.parameters) and np.isfinite(usual_runs)
    with ThreadPoolExecutor(1, "stormfit-preload") as thread:
        thread.submit(import_module, "scipy.optimize")
        thread.submit(preload_for, simulator.study)
        if is_short and shortcut.needs_check and shortcut.pays(runs, adds_check=True, adds_proof=True):
            return FirstRuns(*simulator.baseline_beside(shortcut))
        return FirstRuns(simulator.baseline())


@dataclass(frozen=True)
class Baseline:
    """The run of the model as uploaded, with all that it takes to set another beside it."""

    simulator: Simulator
    space: Space
    readings: Readings
    objective: Objective
    log: TrialLog
    output: Output

    @cached_property
    def simulated(self) -> Floats:
        return self.readings.of(self.output)

    @cached_property
    def misfit(self) -> float:
        return self.misfit_of(self.output, self.simulated)

    def misfit_of(self, output: Output, simulated: Floats) -> float:
        """A run's, over all readings. `simulated` is what it gave at those that the search works on."""
        return self.objective.misfit(simulated) + self.objective.sampling_error(output)

    def difference(self, point: Floats | None, shortcut: Shortcut | None = None) -> Floats:
        """At the readings, of one more run: at a point, or as uploaded. Infinite if the run fails."""
        (output,) = self.simulator.run([{} if point is None else self.space.changes(point)], shortcut, not shortcut)
        return self.difference_of(output, point, shortcut)

    def difference_of(self, output: Output, point: Floats | None, shortcut: Shortcut | None) -> Floats:
        simulated = self.simulated + np.inf if output.error else self.readings.of(output)
        misfit = self.misfit_of(output, simulated) if np.isfinite(simulated).all() else None
        # A shortcut that the engine refuses is no fault of the model's, so it is not recorded as a failure.
        self.log.record(self.space.values(point), misfit, None if shortcut else output.error)
        return simulated - self.simulated

    def is_negligible(self, difference: Floats) -> bool:
        return all(
            np.sqrt(np.mean(difference[record.span] ** 2)) <= NEGLIGIBLE * record.observed.std()
            for record in self.readings.records
        )


class Shortcuts:
    """Chooses the cheapest shortcut that pays for its own check and for a proof run, and checks it once."""

    def __init__(self, baseline: Baseline, first_check: Output | None) -> None:
        """`first_check` is the first candidate's run, if that has been made."""
        self.used: set[str] = set()
        self.error = np.zeros(len(baseline.simulated))
        """What the shortcut in use adds to each reading of the uploaded model."""
        self._baseline = baseline
        self._candidates = candidates(baseline.simulator.study)
        self._checked: Shortcut | None = None
        if first_check:
            self._judge(baseline.difference_of(first_check, None, self._candidates[0]))

    def choose(self, runs: float, budget: int, adds_proof: bool) -> Shortcut | None:
        """For so many runs, where `budget` is all that a job may make. `adds_proof`: no proof run is owed yet."""
        while self._candidates:
            shortcut = self._candidates[0]
            unchecked = shortcut.needs_check and shortcut is not self._checked
            planned = min(runs, budget - len(self._baseline.log.trials) - 1 - unchecked)
            if not shortcut.pays(planned, unchecked, adds_proof):
                return None
            if not unchecked:
                self.used.update(shortcut.names)
                return shortcut
            self._judge(self._baseline.difference(None, shortcut))
        return None

    def change_at(self, point: Floats) -> Floats:
        """From the uploaded model, by one more run of all the network: by the shortcut in use, if that has it all."""
        if self._checked and not self._checked.leave_out:
            return self._baseline.difference(point, self._checked) - self.error
        return self._baseline.difference(point)

    def _judge(self, difference: Floats) -> None:
        if self._baseline.is_negligible(difference):
            self._checked, self.error = self._candidates[0], difference
        else:
            self._candidates.pop(0)


def backwater_matters(baseline: Baseline, shortcuts: Shortcuts, below: Collection[int]) -> bool:
    """Whether the parameters of what lies below the gauges reach them. One run moves them all as far as they go."""
    space = baseline.space
    farthest = np.where(space.bounds[1] - space.origin > 0.2, *space.bounds[::-1])
    point = np.where(np.isin(np.arange(len(space)), list(below)), farthest, space.origin)
    return not baseline.is_negligible(shortcuts.change_at(point))
