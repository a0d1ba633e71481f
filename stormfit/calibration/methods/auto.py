"""The default search: optimise the surrogate within a trust region, and let a full run judge each step."""

import logging
from dataclasses import dataclass

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.methods.descent import descend, worthwhile
from stormfit.calibration.methods.exploration import explore
from stormfit.calibration.methods.options import AutoMethod
from stormfit.calibration.methods.problem import Problem
from stormfit.calibration.methods.result import Found
from stormfit.calibration.surrogate.model import FullRun, Surrogate

log = logging.getLogger(__name__)

# On the unit cube. A larger first box saves full runs where the surrogate is good, and wastes one where it is not.
FIRST_RADIUS, LEAST_RADIUS, PROBE_LENGTH = 0.6, 0.004, 0.08
# Errors of 0.3% of the readings' spread are below any meter's, and as small as the engine's own rounding.
PERFECT_LOSS = 1e-5
# A fit that stays this poor may be a local one.
POOR_LOSS = 0.3
# The first box is halved if the learned routing leaves more than this share of the baseline unexplained.
WELL_EXPLAINED = 0.03
# Full runs probe for the true derivatives only where the surrogate got this share of a step's effect wrong, and where
# that share of the loss is worth them.
LARGE_MODEL_ERROR, HIDDEN_LOSS = 0.25, 0.008
NEGLIGIBLE_CHANGE = 0.1
MISSES_BEFORE_PROBING = 2
# The first probes go along the directions that hold this share of the loss's curvature.
MAIN_SHARE = 0.99


def search(problem: Problem, options: AutoMethod) -> Found:
    """A trust-region search on a surrogate (Conn, Scheinberg and Vicente, 2009), with a look for other basins.

    Each step minimises the surrogate within a box around the best full run. The ratio of the gain that a full run then
    shows to the gain that was predicted sets the size of the next box.
    """
    problem.runs.evaluate([problem.start], more_to_come=3)
    if not problem.runs.known:
        return Found()
    centre = min(problem.runs.known, key=lambda run: run.loss)
    if centre.loss < PERFECT_LOSS and problem.target == -np.inf:
        return Found()
    if unmodelled := problem.surrogate(centre).unmodelled:
        _probe(problem, centre, np.eye(len(centre.point))[unmodelled])
    centre = _refine(problem, centre)
    if centre.loss > POOR_LOSS and (elsewhere := explore(problem, centre)) is not None:
        (run,) = problem.runs.evaluate([elsewhere.point], more_to_come=0.5 if elsewhere.loss < problem.target else 2)
        if run.loss < centre.loss:
            _refine(problem, run)
    return Found()


@dataclass
class TrustRegion:
    """How well the surrogate has predicted the full runs."""

    radius: float
    model_error: float | None = None
    """The share of the last step's effect that it got wrong. None before any step."""
    misses_in_a_row: int = 0
    miss_penalty: int = 0
    """Each point of it doubles the gain that a step must predict to be worth a full run."""

    def update(self, ratio: float, length: float) -> None:
        """`ratio` is a step's actual gain over its predicted gain."""
        missed = ratio < 0.25
        self.misses_in_a_row = self.misses_in_a_row + 1 if missed else 0
        self.miss_penalty = self.miss_penalty + 1 if missed else max(0, self.miss_penalty - (ratio > 0.6))
        self.radius = max(self.radius, 2 * length) if ratio > 0.6 else self.radius if ratio > 0.1 else length / 2

    def hides_much_of(self, loss: float) -> bool:
        model_error = 1.0 if self.model_error is None else min(self.model_error, 1.0)
        return model_error > LARGE_MODEL_ERROR and model_error * loss > HIDDEN_LOSS


def _refine(problem: Problem, centre: FullRun) -> FullRun:
    """Where the surrogate misleads, full runs probe the directions that matter most, and then all the rest."""
    region = TrustRegion(FIRST_RADIUS if problem.surrogate(centre).unexplained < WELL_EXPLAINED else FIRST_RADIUS / 2)
    probed_at, rounds = np.inf, 0
    while True:
        problem.runs.check_limits()
        surrogate, least_gain = problem.surrogate(centre), worthwhile(centre.loss)
        low, high = np.clip(problem.bounds, centre.point - region.radius, centre.point + region.radius)
        step = descend(
            surrogate, centre.point, np.minimum(low, centre.point), np.maximum(high, centre.point), least_gain / 4
        )
        predicted_gain = centre.loss - step.loss
        stuck = predicted_gain < least_gain * 2**region.miss_penalty or region.radius < LEAST_RADIUS
        rounds = 0 if centre.loss < probed_at / 2 else rounds
        needs_probes = stuck or (region.misses_in_a_row >= MISSES_BEFORE_PROBING and not rounds)
        if needs_probes and region.hides_much_of(centre.loss) and rounds < 2:
            directions = _directions(surrogate)[rounds]
            if region.model_error is None:  # An untried surrogate may be right that there is nothing to gain.
                region.model_error = _model_error(surrogate, _probe(problem, centre, directions[:1]))
            else:
                _probe(problem, centre, directions)
                probed_at, rounds, region = (
                    centre.loss,
                    rounds + 1,
                    TrustRegion(max(region.radius, 2 * PROBE_LENGTH), region.model_error),
                )
            continue
        if stuck:
            return min(problem.runs.known, key=lambda run: run.loss)
        (trial,) = problem.runs.evaluate([step.point], more_to_come=0.5 if step.loss < problem.target else 3)
        log.debug("From %.5f, predicted %.5f, got %.5f", centre.loss, step.loss, trial.loss)
        region.update((centre.loss - trial.loss) / predicted_gain, float(np.abs(step.point - centre.point).max()))
        region.model_error = _model_error(surrogate, [trial]) if np.isfinite(trial.loss) else region.model_error
        centre = min(centre, trial, key=lambda run: run.loss)


def _model_error(surrogate: Surrogate, runs: list[FullRun]) -> float:
    """For runs that the surrogate has not learned from."""
    runs = [run for run in runs if np.isfinite(run.loss)]
    predicted = surrogate.simulated([run.point for run in runs])
    error = sum(surrogate.distance(run.simulated, each) for run, each in zip(runs, predicted, strict=True))
    change = sum(surrogate.distance(run.simulated, surrogate.centre.simulated) for run in runs)
    # A very small change is mostly the engine's own noise, and no evidence against the surrogate.
    return error / (change + NEGLIGIBLE_CHANGE * surrogate.centre.loss + 1e-12)


def _directions(surrogate: Surrogate) -> tuple[Floats, Floats]:
    """Those along which the fit changes most, and all the others, leaving out parameters that cannot reach a gauge."""
    point, simulated, live = surrogate.centre.point, surrogate.centre.simulated, surrogate.reaching
    gram = surrogate.objective.linearise(point, simulated, surrogate.jacobian(point)).gram
    strengths, own = np.linalg.eigh(gram[np.ix_(live, live)])
    directions = np.zeros((len(live), len(gram)))
    directions[:, live] = own.T[::-1]
    main = int(np.searchsorted(np.cumsum(strengths[::-1]), MAIN_SHARE * strengths.sum())) + 1
    return directions[:main], directions[main:]


def _probe(problem: Problem, centre: FullRun, directions: Floats) -> list[FullRun]:
    """Full runs a short way along each direction, from which the surrogate learns the true derivatives."""
    log.debug("Probing %d directions", len(directions))
    ahead, behind = (np.clip(centre.point + side * PROBE_LENGTH * directions, *problem.bounds) for side in (1, -1))
    room_ahead, room_behind = (np.linalg.norm(each - centre.point, axis=1, keepdims=True) for each in (ahead, behind))
    return problem.runs.evaluate(np.where(room_ahead >= room_behind - 1e-9, ahead, behind), more_to_come=3)
