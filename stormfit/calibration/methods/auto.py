"""The default search: optimise the surrogate within a trust region, and let a full run judge each step."""

import logging
from dataclasses import dataclass

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.methods.descent import descend, worthwhile
from stormfit.calibration.methods.exploration import explore
from stormfit.calibration.problem import Problem
from stormfit.calibration.spec import AutoMethod
from stormfit.calibration.surrogate.model import FullRun, Surrogate

log = logging.getLogger(__name__)

FIRST_RADIUS, LEAST_RADIUS, PROBE_LENGTH = 0.6, 0.004, 0.08
# A fit that stays this poor may be a local one.
POOR_LOSS = 0.3
WELL_EXPLAINED = 0.03
# Surprise is the share of a step's effect that the surrogate did not foresee. Full runs probe for the true derivatives
# only where it is high, and the loss that it might hide is worth them.
SURPRISE, HIDDEN_LOSS = 0.25, 0.008
NEGLIGIBLE_CHANGE = 0.1
MISSES_BEFORE_PROBING = 2
MAIN_SHARE = 0.99


def search(problem: Problem, options: AutoMethod) -> None:
    problem.evaluate([problem.start], more_to_come=3)
    if not problem.runs:
        return
    centre = min(problem.runs, key=lambda run: run.loss)
    if blind := problem.surrogate(centre).blind:
        _probe(problem, centre, np.eye(len(centre.point))[blind])
    centre = _refine(problem, centre)
    if centre.loss > POOR_LOSS and (elsewhere := explore(problem, centre)) is not None:
        (run,) = problem.evaluate([elsewhere.point], more_to_come=0.5 if elsewhere.loss < problem.target else 2)
        if run.loss < centre.loss:
            _refine(problem, run)


@dataclass
class Trust:
    """How well the surrogate has predicted the full runs."""

    radius: float
    surprise: float | None = None
    """The share of the last step's effect that it did not foresee. None before any step."""
    misses_in_a_row: int = 0
    miss_penalty: int = 0
    """Each point of it doubles what a step has to promise."""

    def judge(self, kept: float, length: float) -> None:
        """`kept` is the share of its promised gain that a step made."""
        missed = kept < 0.25
        self.misses_in_a_row = self.misses_in_a_row + 1 if missed else 0
        self.miss_penalty = self.miss_penalty + 1 if missed else max(0, self.miss_penalty - (kept > 0.6))
        self.radius = max(self.radius, 2 * length) if kept > 0.6 else self.radius if kept > 0.1 else length / 2

    def hides_much_of(self, loss: float) -> bool:
        surprise = 1.0 if self.surprise is None else min(self.surprise, 1.0)
        return surprise > SURPRISE and surprise * loss > HIDDEN_LOSS


def _refine(problem: Problem, centre: FullRun) -> FullRun:
    """Where the surrogate misleads, full runs probe the directions that matter most, and then all the rest."""
    trust = Trust(FIRST_RADIUS if problem.surrogate(centre).unexplained < WELL_EXPLAINED else FIRST_RADIUS / 2)
    probed_at, rounds = np.inf, 0
    while True:
        problem.check_limits()
        surrogate, least_gain = problem.surrogate(centre), worthwhile(centre.loss)
        low, high = np.clip(problem.space.room, centre.point - trust.radius, centre.point + trust.radius)
        step = descend(
            surrogate, centre.point, np.minimum(low, centre.point), np.maximum(high, centre.point), least_gain / 4
        )
        promised = centre.loss - step.loss
        stuck = promised < least_gain * 2**trust.miss_penalty or trust.radius < LEAST_RADIUS
        rounds = 0 if centre.loss < probed_at / 2 else rounds
        lost = stuck or (trust.misses_in_a_row >= MISSES_BEFORE_PROBING and not rounds)
        if lost and trust.hides_much_of(centre.loss) and rounds < 2:
            directions = _directions(surrogate)[rounds]
            if trust.surprise is None:  # An untried surrogate may be right that there is nothing to gain.
                trust.surprise = _surprise(surrogate, _probe(problem, centre, directions[:1]))
            else:
                _probe(problem, centre, directions)
                probed_at, rounds, trust = (
                    centre.loss,
                    rounds + 1,
                    Trust(max(trust.radius, 2 * PROBE_LENGTH), trust.surprise),
                )
            continue
        if stuck:
            return min(problem.runs, key=lambda run: run.loss)
        (trial,) = problem.evaluate([step.point], more_to_come=0.5 if step.loss < problem.target else 3)
        log.debug("From %.5f, promised %.5f, got %.5f", centre.loss, step.loss, trial.loss)
        trust.judge((centre.loss - trial.loss) / promised, float(np.abs(step.point - centre.point).max()))
        trust.surprise = _surprise(surrogate, [trial]) if np.isfinite(trial.loss) else trust.surprise
        centre = min(centre, trial, key=lambda run: run.loss)


def _surprise(surrogate: Surrogate, runs: list[FullRun]) -> float:
    """For runs that the surrogate has not learned from."""
    runs = [run for run in runs if np.isfinite(run.loss)]
    predicted = surrogate.simulated([run.point for run in runs])
    unforeseen = sum(surrogate.distance(run.simulated, each) for run, each in zip(runs, predicted, strict=True))
    change = sum(surrogate.distance(run.simulated, surrogate.centre.simulated) for run in runs)
    # A very small change is mostly the engine's own noise, and no evidence against the surrogate.
    return unforeseen / (change + NEGLIGIBLE_CHANGE * surrogate.centre.loss + 1e-12)


def _directions(surrogate: Surrogate) -> tuple[Floats, Floats]:
    """Those along which the fit changes most, and all the others, leaving out parameters that cannot reach a gauge."""
    point, simulated, live = surrogate.centre.point, surrogate.centre.simulated, surrogate.reaching
    _, jacobian = surrogate.objective.linearise(point, simulated, surrogate.slopes(point))
    strengths, own = np.linalg.eigh(jacobian[live] @ jacobian[live].T)
    directions = np.zeros((len(live), len(jacobian)))
    directions[:, live] = own.T[::-1]
    main = int(np.searchsorted(np.cumsum(strengths[::-1]), MAIN_SHARE * strengths.sum())) + 1
    return directions[:main], directions[main:]


def _probe(problem: Problem, centre: FullRun, directions: Floats) -> list[FullRun]:
    """Full runs a short way along each direction, from which the surrogate learns the true derivatives."""
    log.debug("Probing %d directions", len(directions))
    ahead, behind = (np.clip(centre.point + side * PROBE_LENGTH * directions, *problem.space.room) for side in (1, -1))
    room_ahead, room_behind = (np.linalg.norm(each - centre.point, axis=1, keepdims=True) for each in (ahead, behind))
    return problem.evaluate(np.where(room_ahead >= room_behind - 1e-9, ahead, behind), more_to_come=3)
