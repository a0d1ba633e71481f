"""A look over the whole cube, on the surrogate alone, for a better basin than the one that the search has settled in.

Derivatives mislead on a rough surface, so this goes by the loss alone: many random hops are screened on a radial basis
surface through the losses seen so far, and the best few are tried (after Regis and Shoemaker's DYCORS).
"""

import logging
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from stormfit.arrays import Floats
from stormfit.calibration.methods.descent import Candidate, descend, worthwhile
from stormfit.calibration.methods.grnn import scaled_features, storm_features
from stormfit.calibration.problem import Problem
from stormfit.calibration.spec import GrnnMethod
from stormfit.calibration.surrogate.model import FullRun, Surrogate
from stormfit.numerics import grnn
from stormfit.parameters.designs import space_filling

log = logging.getLogger(__name__)

SWEEP_PER_PARAMETER, MOST_SWEEP = 5, 120
# A poor fit's best values often lie on their bounds, so the sweep gauge_sets past the cube and is clipped to its faces.
OVERREACH = 0.15
ROUNDS, BATCH, SCREENED, DESCENT_STEPS = 30, 10, 1000, 3
HOP_LENGTHS, VALUES_PER_HOP = (0.1, 0.25, 0.5), 3
FRUITLESS_ROUNDS = 4


def explore(problem: Problem, centre: FullRun) -> Candidate | None:
    """A sweep and the GRNN's estimate; then, if they show more than one basin, a search from several starts."""
    surrogate, size = problem.surrogate(centre), len(centre.point)
    if not surrogate.knows_inflows:
        return None
    sweep = space_filling("lhs", size, max(BATCH, min(SWEEP_PER_PARAMETER * size, MOST_SWEEP)), problem.random)
    tried = _try(problem, surrogate, list(np.clip((1 + 2 * OVERREACH) * sweep - OVERREACH, 0, 1)))
    tried += _try(problem, surrogate, _grnn_estimate(problem, tried))
    if not _in_another_basin(surrogate, tried, centre):
        return None
    tried.append(centre)
    started: list[FullRun] = [centre]
    best, fruitless = min(tried, key=lambda run: run.loss), 0
    for _ in range(ROUNDS):
        before, gain = best.loss, 5 * worthwhile(best.loss)
        hops = _redrawn(problem.random, best.point) if fruitless % 2 else _hops(problem.random, best.point, tried)
        tried += _try(problem, surrogate, hops)
        best = min(tried, key=lambda run: run.loss)
        if best.loss > max(before - gain, problem.target):
            fresh = [run for run in tried if run not in started]
            start = best if best in fresh and not fruitless else _in_another_basin(surrogate, fresh, best)
            if start:
                found = descend(surrogate, start.point, np.zeros(size), np.ones(size), gain / 4, DESCENT_STEPS)
                tried += _try(problem, surrogate, [found.point])
                started += [start, tried[-1]]
                log.debug("Descending from %.5f led to %.5f at %s", start.loss, found.loss, found.point.round(2))
            best = min(tried, key=lambda run: run.loss)
        log.debug("Explored to %.5f at %s", best.loss, best.point.round(2))
        fruitless = 0 if best.loss < before - gain else fruitless + 1
        if fruitless == FRUITLESS_ROUNDS or best.loss < problem.target:
            break
    if best.loss > centre.loss - worthwhile(centre.loss):
        return None
    best = _without_idle_moves(problem, surrogate, best)
    return Candidate(best.point, best.loss)


def _without_idle_moves(problem: Problem, surrogate: Surrogate, best: FullRun) -> FullRun:
    """Random hops also move values that make no difference. Those go back to the modeller's own."""
    origin, allowed = problem.space.origin, best.loss + worthwhile(best.loss) / 10
    restored = _try(problem, surrogate, list(np.where(np.eye(len(origin), dtype=bool), origin, best.point)))
    idle = [run.point for run in restored if run.loss <= allowed]
    together = np.where(
        np.any([best.point == origin, *(point == origin for point in idle)], axis=0), origin, best.point
    )
    return next((run for run in [*_try(problem, surrogate, [together]), *restored] if run.loss <= allowed), best)


def _try(problem: Problem, surrogate: Surrogate, points: Sequence[Floats]) -> list[FullRun]:
    problem.check_limits()
    runs = (FullRun(point, values, problem.objective.loss(point, values)) for point, values in surrogate.each(points))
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


def _hops(random: np.random.Generator, point: Floats, seen: Sequence[FullRun]) -> list[Floats]:
    """From those that the surface favours to those that lie furthest from all that is known."""
    from scipy.interpolate import RBFInterpolator

    size, known, losses = len(point), np.array([each.point for each in seen]), np.array([each.loss for each in seen])
    moved = random.random((SCREENED, size)) < (VALUES_PER_HOP - 1) / size
    moved[np.arange(SCREENED), random.integers(size, size=SCREENED)] = True
    hops = np.clip(point + moved * random.normal(0, random.choice(HOP_LENGTHS, (SCREENED, 1)), moved.shape), 0, 1)
    # Very poor fits would make the surface swing.
    surface = RBFInterpolator(
        known, np.minimum(losses, np.quantile(losses, 0.6)), smoothing=1e-6, kernel="linear", degree=0
    )
    expected, room, chosen = surface(hops), cdist(hops, known).min(axis=1), []
    for exploration_weight in np.linspace(0.02, 0.5, BATCH):
        merit = exploration_weight * room / (room.max() + 1e-12) - (1 - exploration_weight) * expected / (
            np.ptp(expected) + 1e-12
        )
        chosen.append(hops[np.argmax(np.where(room > 0.02, merit, -np.inf))])
        room = np.minimum(room, np.linalg.norm(hops - chosen[-1], axis=1))
    return chosen
