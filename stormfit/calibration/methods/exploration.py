"""A look over the whole cube, on the surrogate alone, for a better basin than the one that the search has settled in.

Derivatives mislead on a rough surface, so this goes by the loss alone: many random steps are screened on a radial basis
surface through the losses seen so far, and the best few are tried (DYCORS: Regis and Shoemaker, 2013).
"""

import logging
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from stormfit.arrays import Floats
from stormfit.calibration.methods.descent import Candidate, descend, worthwhile
from stormfit.calibration.methods.grnn import scaled_features, storm_features
from stormfit.calibration.methods.options import GrnnMethod
from stormfit.calibration.methods.problem import Problem
from stormfit.calibration.surrogate.model import FullRun, Surrogate
from stormfit.numerics import grnn
from stormfit.parameters.designs import space_filling

log = logging.getLogger(__name__)

SWEEP_PER_PARAMETER, MOST_SWEEP = 5, 120
# A poor fit's best values often lie on their bounds, so the sweep reaches past the cube and is clipped to its faces.
BEYOND_BOUNDS = 0.15
ROUNDS, BATCH, SCREENED, DESCENT_STEPS = 30, 10, 1000, 3
STEP_LENGTHS, VALUES_PER_STEP = (0.1, 0.25, 0.5), 3
STALLED_ROUNDS = 4


def explore(problem: Problem, centre: FullRun) -> Candidate | None:
    """A sweep and the GRNN's estimate; then, if they show more than one basin, a search from several starts."""
    surrogate, size = problem.surrogate(centre), len(centre.point)
    if not surrogate.knows_inflows:
        return None
    sweep = space_filling("lhs", size, max(BATCH, min(SWEEP_PER_PARAMETER * size, MOST_SWEEP)), problem.random)
    tried = _try(problem, surrogate, list(np.clip((1 + 2 * BEYOND_BOUNDS) * sweep - BEYOND_BOUNDS, 0, 1)))
    tried += _try(problem, surrogate, _grnn_estimate(problem, tried))
    if not _in_another_basin(surrogate, tried, centre):
        return None
    tried.append(centre)
    started: list[FullRun] = [centre]
    best, stalled = min(tried, key=lambda run: run.loss), 0
    for _ in range(ROUNDS):
        before, gain = best.loss, 5 * worthwhile(best.loss)
        candidates = (
            _redrawn(problem.random, best.point) if stalled % 2 else _perturbations(problem.random, best.point, tried)
        )
        tried += _try(problem, surrogate, candidates)
        best = min(tried, key=lambda run: run.loss)
        if best.loss > max(before - gain, problem.target):
            fresh = [run for run in tried if run not in started]
            start = best if best in fresh and not stalled else _in_another_basin(surrogate, fresh, best)
            if start:
                found = descend(surrogate, start.point, np.zeros(size), np.ones(size), gain / 4, DESCENT_STEPS)
                tried += _try(problem, surrogate, [found.point])
                started += [start, tried[-1]]
                log.debug("Descending from %.5f led to %.5f at %s", start.loss, found.loss, found.point.round(2))
            best = min(tried, key=lambda run: run.loss)
        log.debug("Explored to %.5f at %s", best.loss, best.point.round(2))
        stalled = 0 if best.loss < before - gain else stalled + 1
        if stalled == STALLED_ROUNDS or best.loss < problem.target:
            break
    if best.loss > centre.loss - worthwhile(centre.loss):
        return None
    best = _without_needless_changes(problem, surrogate, best)
    return Candidate(best.point, best.loss)


def _without_needless_changes(problem: Problem, surrogate: Surrogate, best: FullRun) -> FullRun:
    """Random steps also move values that make no difference. Those go back to the modeller's own."""
    origin, allowed = problem.space.origin, best.loss + worthwhile(best.loss) / 10
    restored = _try(problem, surrogate, list(np.where(np.eye(len(origin), dtype=bool), origin, best.point)))
    needless = [run.point for run in restored if run.loss <= allowed]
    together = np.where(
        np.any([best.point == origin, *(point == origin for point in needless)], axis=0), origin, best.point
    )
    return next((run for run in [*_try(problem, surrogate, [together]), *restored] if run.loss <= allowed), best)


def _try(problem: Problem, surrogate: Surrogate, points: Sequence[Floats]) -> list[FullRun]:
    problem.runs.check_limits()
    runs = (FullRun(point, values, surrogate.objective.loss(point, values)) for point, values in surrogate.each(points))
    return [run for run in runs if np.isfinite(run.loss)]


def _grnn_estimate(problem: Problem, sweep: Sequence[FullRun]) -> list[Floats]:
    if len(sweep) < 3:
        return []
    features, points = storm_features(problem, GrnnMethod()), np.array([run.point for run in sweep])
    patterns, query = scaled_features(features, [run.simulated for run in sweep], problem.readings.observed)
    return list(grnn.predict(patterns, points, query, grnn.best_smoothing(patterns, points)))


def _in_another_basin(surrogate: Surrogate, tried: Sequence[FullRun], best: FullRun) -> FullRun | None:
    """In one smooth basin, a point's loss exceeds the least by the square of the distance between their hydrographs.
    A point that is much better than that lies in another basin. On a smooth surface there is none."""
    ranked = sorted(tried, key=lambda run: run.loss)[: len(tried) // 2]
    least = best.loss - 5 * worthwhile(best.loss)
    return next(
        (run for run in ranked if run.loss - surrogate.distance(run.simulated, best.simulated) / 2 < least), None
    )


def _redrawn(random: np.random.Generator, point: Floats) -> list[Floats]:
    """Each has one value moved to another part of its range, whatever the surface expects there."""
    moved = np.resize(random.permutation(len(point)), 2 * min(len(point), BATCH))
    shifts = (np.arange(len(moved)) >= len(moved) / 2) / 3 + random.uniform(1 / 6, 1 / 2, len(moved))
    return list(np.where(np.eye(len(point), dtype=bool)[moved], (point + shifts[:, None]) % 1, point))


def _perturbations(random: np.random.Generator, point: Floats, seen: Sequence[FullRun]) -> list[Floats]:
    """From those that the surface favours to those that lie furthest from all that is known."""
    from scipy.interpolate import RBFInterpolator

    size, known, losses = len(point), np.array([each.point for each in seen]), np.array([each.loss for each in seen])
    moved = random.random((SCREENED, size)) < (VALUES_PER_STEP - 1) / size
    moved[np.arange(SCREENED), random.integers(size, size=SCREENED)] = True
    candidates = np.clip(
        point + moved * random.normal(0, random.choice(STEP_LENGTHS, (SCREENED, 1)), moved.shape), 0, 1
    )
    # Very poor fits would make the surface swing.
    surface = RBFInterpolator(
        known, np.minimum(losses, np.quantile(losses, 0.6)), smoothing=1e-6, kernel="linear", degree=0
    )
    expected, distance, chosen = surface(candidates), cdist(candidates, known).min(axis=1), []
    for exploration_weight in np.linspace(0.02, 0.5, BATCH):
        merit = exploration_weight * distance / (distance.max() + 1e-12) - (1 - exploration_weight) * expected / (
            np.ptp(expected) + 1e-12
        )
        chosen.append(candidates[np.argmax(np.where(distance > 0.02, merit, -np.inf))])
        distance = np.minimum(distance, np.linalg.norm(candidates - chosen[-1], axis=1))
    return chosen
