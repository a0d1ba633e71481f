"""What a search method sees: a unit cube, a loss to make small, and a budget. All knowledge of SWMM stays behind it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stormfit.arrays import Floats, Mask
from stormfit.calibration.result import GrnnResult, StopReason
from stormfit.calibration.spec import CalibrationSpec
from stormfit.calibration.surrogate.inflows import Inflows
from stormfit.calibration.surrogate.model import FullRun, Surrogate
from stormfit.errors import InputError
from stormfit.parameters.space import Space
from stormfit.schema import Notice
from stormfit.scoring.objectives import Objective
from stormfit.scoring.readings import Readings
from stormfit.simulation.shortcuts import Shortcut, candidates
from stormfit.simulation.simulator import Simulator
from stormfit.swmm.engine.run import Output
from stormfit.work import Host, Progress, Trial

# A difference of this share of a gauge's observed variation does not count.
NEGLIGIBLE = 0.01


class Stop(Exception):
    """Raised through a search method when it must end."""

    def __init__(self, reason: StopReason) -> None:
        self.reason: StopReason = reason


@dataclass(frozen=True)
class Best:
    point: Floats | None
    """None for the model as uploaded, where that is no point of the cube."""
    loss: float
    misfit: float
    output: Output
    is_whole: bool


class Problem:
    def __init__(self, spec: CalibrationSpec, simulator: Simulator, space: Space, readings: Readings, baseline: Output,
                 host: Host, started: float) -> None:  # fmt: skip
        if not readings.records:
            raise InputError("No calibration event has readings that vary while the model reports.", "nothing_to_fit")
        self.space, self.readings = space, readings
        self.start, self.rainfall = space.start, simulator.study.rainfall
        self.random = np.random.default_rng(spec.seed)
        self.objective = Objective(spec.objective or "balanced", readings, spec.criteria, spec.pull or 0, space.origin)
        self.target = -np.inf if spec.target is None else self.objective.misfit_for(spec.target)
        """As a loss."""
        self.runs: list[FullRun] = []
        self.trials: list[Trial] = []
        self.warnings: list[Notice] = []
        self.grnn: GrnnResult | None = None
        self.shortcuts: set[str] = set()
        self._spec, self._simulator, self._host, self._started = spec, simulator, host, started
        self._before = readings.of(baseline)
        self._shortcut: Shortcut | None = None
        self._shortcut_error = np.zeros(len(self._before))
        self._known: dict[bytes, FullRun] = {}
        self._surrogate: Surrogate | None = None

        self.misfit_before = self.objective.misfit(self._before)
        in_cube = not space.changes(space.origin)
        self.best = self.best_whole = Best(
            space.origin if in_cube else None, self.misfit_before, self.misfit_before, baseline, True
        )
        if in_cube:
            self._remember(FullRun(space.origin, self._before, self.misfit_before))
        self._record({axis.id: axis.initial for axis in space.axes}, self.misfit_before, None)

    @cached_property
    def inflows(self) -> Inflows:
        return Inflows(self._simulator, self.space, self._host.cancel)

    @property
    def cheap_runs(self) -> int:
        return self.inflows.cheap_runs if "inflows" in vars(self) else 0

    @property
    def runs_left(self) -> int:
        """With one kept back for the proof run, while the best model has not been run whole."""
        return self._spec.max_runs - len(self.trials) - (not self.best.is_whole)

    def surrogate(self, centre: FullRun) -> Surrogate:
        """A cheap model of the full one, learned from the runs so far and exact at `centre`."""
        if not self._surrogate or self._surrogate.centre is not centre:
            self._surrogate = Surrogate(self.inflows, self.readings, self.objective, self.runs, centre)
        return self._surrogate

    def evaluate(self, points: Sequence[Floats] | Floats, more_to_come: float = np.inf) -> list[FullRun]:
        """Full runs, all at once. `more_to_come` guesses how many will follow, which decides if a shortcut pays."""
        self.check_limits()
        # A parameter that cannot reach a gauge keeps the model's value, whatever the method tries.
        points = [np.where(self._live, np.clip(point, 0, 1), self.space.origin) for point in points]
        new = list({key: point for point in points if (key := self._key(point)) not in self._known}.values())
        if new:
            shortcut = self._choose_shortcut(len(new) + more_to_come)
            room = self._spec.max_runs - len(self.trials) - 1 if shortcut else self.runs_left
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
                raise Stop("max_runs")
        return [self.known(point) for point in points]

    def known(self, point: Floats) -> FullRun:
        return self._known[self._key(point)]

    def check_limits(self) -> None:
        if self.best.is_whole and self.best.misfit <= self.target:
            raise Stop("target")
        if time.monotonic() - self._started > (self._spec.max_seconds or np.inf):
            raise Stop("max_seconds")

    def prove(self) -> None:
        """Run the best model whole, unless that is how it was run. It stays the best only if it still is."""
        if not self.best.is_whole and (point := self.best.point) is not None:
            (output,) = self._run([point], None)
            self.best = self.best_whole
            self._take(point, output, is_whole=True)

    def _run(self, points: Sequence[Floats], shortcut: Shortcut | None) -> Iterator[Output]:
        return self._simulator.run(map(self.space.changes, points), shortcut, proof=not shortcut)

    def _take(self, point: Floats, output: Output, is_whole: bool) -> None:
        run, misfit = FullRun(point, np.full(len(self._before), np.nan), np.inf), None
        if not output.error:
            simulated = self.readings.of(output) - (0 if is_whole else self._shortcut_error)
            run, misfit = (
                FullRun(point, simulated, self.objective.loss(point, simulated)),
                self.objective.misfit(simulated),
            )
            found = Best(point, run.loss, misfit, output, is_whole)
            self.best = min(self.best, found, key=lambda each: each.loss)
            self.best_whole = min(self.best_whole, found, key=lambda each: each.loss) if is_whole else self.best_whole
        self._remember(run)
        self._record(self.space.values(point), misfit, output.error)

    def _key(self, point: Floats) -> bytes:
        return np.array(list(self.space.values(point).values())).tobytes()

    def _remember(self, run: FullRun) -> None:
        self._known[self._key(run.point)], self._surrogate = run, None
        self.runs = [each for each in self._known.values() if np.isfinite(each.loss)]

    def _record(self, values: dict[str, float], misfit: float | None, error: str | None) -> None:
        value = None if misfit is None else self.objective.value(misfit)
        status = "failed" if error else "ok"
        fields = {
            "number": len(self.trials) + 1,
            "status": status,
            "objective": value,
            "parameters": values,
            "error": error,
        }
        self.trials.append(Trial.model_validate(fields))
        self._host.on_trial(self.trials[-1])
        self.report("searching")

    def report(self, stage: str) -> None:
        # `auto` mostly ends within a few runs, whatever its budget.
        done = len(self.trials)
        fraction = max(done / self._spec.max_runs, done / (done + 4) if self._spec.method.name == "auto" else 0)
        best = self.objective.value(self.best.misfit)
        self._host.on_progress(
            Progress(stage=stage, fraction=min(fraction, 0.99), runs=done, objective=self.objective.name, best=best)
        )

    @cached_property
    def _live(self) -> Mask:
        """One full run, with all that lies below the gauges changed at once, shows whether backwater matters."""
        axes, inflows, origin = np.arange(len(self.start)), self.inflows, self.space.origin
        if inflows.below and self.runs_left > 1:
            farthest = np.where(self.space.room[1] - origin > 0.2, *self.space.room[::-1])
            point = np.where(np.isin(axes, list(inflows.below)), farthest, origin)
            (output,) = self._run([point], None)
            simulated = self._before if output.error else self.readings.of(output)
            self._record(
                self.space.values(point), None if output.error else self.objective.misfit(simulated), output.error
            )
            if output.error or not self._is_negligible(simulated - self._before):
                inflows.reaching |= inflows.below
        return np.isin(axes, list(inflows.reaching))

    def _is_negligible(self, difference: Floats) -> bool:
        return all(
            np.sqrt(np.mean(difference[record.span] ** 2)) <= NEGLIGIBLE * record.observed.std()
            for record in self.readings.records
        )

    @cached_property
    def _candidates(self) -> list[Shortcut]:
        return candidates(self._simulator.study)

    def _choose_shortcut(self, runs: float) -> Shortcut | None:
        """A shortcut has to pay for its check, and for a proof run at the end."""
        while self._candidates:
            shortcut = self._candidates[0]
            unchecked = shortcut.needs_check and shortcut is not self._shortcut
            left = self._spec.max_runs - len(self.trials) - 1 - unchecked
            planned = min(runs, left)
            if planned < 1 or shortcut.share * (planned + unchecked) + self.best.is_whole >= 0.95 * planned:
                return None
            if not unchecked or self._agrees(shortcut):
                self._shortcut = shortcut
                self.shortcuts.update(shortcut.names)
                return shortcut
            self._candidates.pop(0)
        return None

    def _agrees(self, shortcut: Shortcut) -> bool:
        (output,) = self._simulator.run([{}], shortcut)
        # A shortcut that the engine refuses is no fault of the model's, so it is not recorded as a failure.
        simulated = self._before + np.inf if output.error else self.readings.of(output)
        misfit = self.objective.misfit(simulated) if np.isfinite(simulated).all() else None
        self._record({axis.id: axis.initial for axis in self.space.axes}, misfit, None)
        if agrees := self._is_negligible(simulated - self._before):
            self._shortcut_error = simulated - self._before
        return agrees
