"""Box's complex method: reflect the worst of a cloud of points through the middle of the rest.

M. J. Box (1965), A new method of constrained optimization, The Computer Journal 8(1).
"""

import numpy as np

from stormfit.calibration.methods.options import ComplexMethod
from stormfit.calibration.methods.problem import Problem
from stormfit.calibration.methods.result import Found
from stormfit.calibration.surrogate.model import FullRun

INSIDE_BOUNDS = 1e-6
HALVINGS = 5
SETTLED_LOSS, SETTLED_SIZE, RESTART_GAIN = 1e-5, 1e-3, 1e-4


def search(problem: Problem, options: ComplexMethod) -> Found:
    """A cloud can flatten and stop short, so a new one is formed around the best point until that gains nothing."""
    size, best = len(problem.start), problem.runs.evaluate([problem.start])[0]
    count = max(options.points or 2 * size, size + 2)
    while True:
        cloud = [best, *problem.runs.evaluate(problem.random.random((count - 1, size)))]
        _contract(problem, cloud, options.reflection)
        before, best = best, min(cloud, key=lambda run: run.loss)
        if not best.loss < before.loss - RESTART_GAIN:
            return Found()


def _contract(problem: Problem, cloud: list[FullRun], reflection: float) -> None:
    stalled, count = 0, len(cloud)
    while stalled < count:
        cloud.sort(key=lambda run: run.loss)
        *others, worst = cloud
        points = np.array([run.point for run in others])
        if worst.loss - cloud[0].loss < SETTLED_LOSS or np.abs(points - worst.point).max() < SETTLED_SIZE:
            return
        middle = points.mean(axis=0)
        point = np.clip(middle + reflection * (middle - worst.point), INSIDE_BOUNDS, 1 - INSIDE_BOUNDS)
        for attempt in range(2 * HALVINGS):
            (cloud[-1],) = problem.runs.evaluate([point])
            if cloud[-1].loss < others[-1].loss:
                break
            # Box halves the way to the middle. Where the middle itself is poor that never ends, so turn to the best.
            point = (point + (middle if attempt < HALVINGS else points[0])) / 2
        stalled = 0 if cloud[-1].loss < others[-1].loss else stalled + 1
