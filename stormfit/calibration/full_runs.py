"""A calibration's full runs: the budget, the runs that are already known, and the best of them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.baseline import Baseline, Shortcuts
from stormfit.calibration.methods.problem import Stop
from stormfit.calibration.methods.result import StopReason
from stormfit.calibration.spec import CalibrationSpec
from stormfit.calibration.surrogate.model import FullRun
from stormfit.simulation.shortcuts import Shortcut
from stormfit.swmm.engine.run import Output

# Runs times readings that are remembered. Beyond this the oldest runs are forgotten, and would have to be made again.
KNOWN_NUMBERS = 15_000_000


@dataclass(frozen=True)
class Best:
    point: Floats | None
    """None for the model as uploaded, where that is no point of the cube."""
    loss: float
    """Infinite while there is no model to deliver."""
    misfit: float
    output: Output
    is_whole: bool
    """Run with no shortcut."""


class FullRuns:
    """The `Evaluations` of a SWMM model. `started` is the job's start by `time.monotonic`."""

    def __init__(self, spec: CalibrationSpec, baseline: Baseline, started: float, first_check: Output | None) -> None:
        space, objective = baseline.space, baseline.objective
        self.target = -np.inf if spec.target is None else objective.misfit_for(spec.target)
        self.stop_reason: StopReason = "converged"
        self.known: list[FullRun] = []
        self.free = np.ones(len(space), bool)
        """The parameters that a method may move. The others keep the model's value, whatever it tries."""
        self._spec, self._baseline, self._started = spec, baseline, started
        self._by_values: dict[bytes, FullRun] = {}

        misfit, in_cube = baseline.misfit, not space.changes(space.origin)
        # The uploaded model can be delivered only if its values lie in the ranges that were asked for.
        loss = misfit if all(axis.holds_own for axis in space.axes) else np.inf
        self.best = self._best_whole = Best(space.origin if in_cube else None, loss, loss, baseline.output, True)
        if in_cube:
            self._remember(FullRun(space.origin, baseline.simulated, objective.misfit(baseline.simulated)))
        baseline.log.note_best(loss)
        baseline.log.record(space.values(None), misfit)
        self.shortcuts = Shortcuts(baseline, first_check)

    @property
    def left(self) -> int:
        """With one kept back for the proof run, while the best model has not been run whole."""
        return self._unspent - (not self.best.is_whole)

    def evaluate(self, points: Sequence[Floats] | Floats, more_to_come: float = np.inf) -> list[FullRun]:
        self.check_limits()
        points = [np.where(self.free, np.clip(point, 0, 1), self._baseline.space.origin) for point in points]
        new = list({key: point for point in points if (key := self._key(point)) not in self._by_values}.values())
        if new:
            shortcut = self.shortcuts.choose(len(new) + more_to_come, self._spec.max_runs, self.best.is_whole)
            room = self._unspent - 1 if shortcut else self.left
            for point, output in zip(new, self._run(new[: max(room, 0)], shortcut), strict=False):
                self._take(point, output, is_whole=not shortcut)
                if self.best.misfit <= self.target:
                    break
                self.check_limits()
            if self.best.misfit <= self.target:
                self.prove()
                self.check_limits()
                return self.evaluate(points, more_to_come)
            if len(new) > room:
                raise self._stop("max_runs")
        runs = [self.at(point) for point in points]
        self._forget_oldest()
        return runs

    def at(self, point: Floats) -> FullRun:
        """A run that has been made."""
        return self._by_values[self._key(point)]

    def check_limits(self) -> None:
        if self.best.is_whole and self.best.misfit <= self.target:
            raise self._stop("target")
        if time.monotonic() - self._started > (self._spec.max_seconds or np.inf) and np.isfinite(self.best.loss):
            raise self._stop("max_seconds")

    def prove(self) -> None:
        """Run the best model whole, unless that is how it was run. It stays the best only if it still is."""
        if not self.best.is_whole and (point := self.best.point) is not None:
            (output,) = self._run([point], None)
            self.best = self._best_whole
            self._take(point, output, is_whole=True)

    @property
    def _unspent(self) -> int:
        return self._spec.max_runs - len(self._baseline.log.trials)

    def _stop(self, reason: StopReason) -> Stop:
        self.stop_reason = reason
        return Stop()

    def _run(self, points: Sequence[Floats], shortcut: Shortcut | None) -> Iterator[Output]:
        return self._baseline.simulator.run(map(self._baseline.space.changes, points), shortcut, proof=not shortcut)

    def _take(self, point: Floats, output: Output, is_whole: bool) -> None:
        baseline = self._baseline
        run, misfit = FullRun(point, baseline.simulated * np.nan, np.inf), None
        if not output.error:
            simulated = baseline.readings.of(output) - (0 if is_whole else self.shortcuts.error)
            run = FullRun(point, simulated, baseline.objective.loss(point, simulated))
            misfit = baseline.misfit_of(output, simulated)
            found = Best(point, baseline.objective.regularised(point, misfit), misfit, output, is_whole)
            self.best = min(self.best, found, key=lambda each: each.loss)
            if is_whole:
                self._best_whole = min(self._best_whole, found, key=lambda each: each.loss)
        self._remember(run)
        baseline.log.note_best(self.best.misfit)
        baseline.log.record(baseline.space.values(point), misfit, output.error)

    def _key(self, point: Floats) -> bytes:
        return np.array(list(self._baseline.space.values(point).values())).tobytes()

    def _remember(self, run: FullRun) -> None:
        self._by_values[self._key(run.point)] = run
        self.known = [each for each in self._by_values.values() if np.isfinite(each.loss)]

    def _forget_oldest(self) -> None:
        if (excess := len(self._by_values) - KNOWN_NUMBERS // len(self._baseline.simulated)) > 0:
            best = [
                self.best.point,
                self._best_whole.point,
                *(run.point for run in sorted(self.known, key=lambda run: run.loss)[:1]),
            ]
            kept = {self._key(point) for point in best if point is not None}
            for key in [key for key in self._by_values if key not in kept][:excess]:
                del self._by_values[key]
            self.known = [run for run in self.known if self._key(run.point) in self._by_values]
