"""The uploaded model's run, against which shortcuts and backwater are tested."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.progress import TrialLog
from stormfit.parameters.space import Space
from stormfit.scoring.objectives import Objective
from stormfit.scoring.readings import Readings
from stormfit.simulation.shortcuts import Shortcut, candidates
from stormfit.simulation.simulator import Simulator
from stormfit.swmm.engine.run import Output

# A difference of this share of a gauge's observed variation does not count.
NEGLIGIBLE = 0.01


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


def backwater_matters(baseline: Baseline, below: Collection[int]) -> bool:
    """Whether the parameters of what lies below the gauges reach them. One run moves them all as far as they go."""
    space = baseline.space
    farthest = np.where(space.bounds[1] - space.origin > 0.2, *space.bounds[::-1])
    point = np.where(np.isin(np.arange(len(space)), list(below)), farthest, space.origin)
    return not baseline.is_negligible(baseline.difference(point))


class Shortcuts:
    """Chooses the cheapest shortcut that pays for its own check and for a proof run, and checks it once."""

    def __init__(self, baseline: Baseline) -> None:
        self.used: set[str] = set()
        self.error = np.zeros(len(baseline.simulated))
        """What the shortcut in use adds to each reading of the uploaded model."""
        self._baseline = baseline
        self._candidates = candidates(baseline.simulator.study)
        self._checked: Shortcut | None = None

    def choose(self, runs: float, budget: int, adds_proof: bool) -> Shortcut | None:
        """For so many runs, where `budget` is all that a job may make. `adds_proof`: no proof run is owed yet."""
        while self._candidates:
            shortcut = self._candidates[0]
            unchecked = shortcut.needs_check and shortcut is not self._checked
            planned = min(runs, budget - len(self._baseline.log.trials) - 1 - unchecked)
            if planned < 1 or shortcut.share * (planned + unchecked) + adds_proof >= 0.95 * planned:
                return None
            if not unchecked or self._agrees(shortcut):
                self._checked = shortcut
                self.used.update(shortcut.names)
                return shortcut
            self._candidates.pop(0)
        return None

    def _agrees(self, shortcut: Shortcut) -> bool:
        difference = self._baseline.difference(None, shortcut)
        if agrees := self._baseline.is_negligible(difference):
            self.error = difference
        return agrees
