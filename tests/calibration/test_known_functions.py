"""The searches, on functions whose least value is known, with no SWMM behind them."""

from contextlib import suppress
from dataclasses import fields

import numpy as np
import pytest
from scipy.optimize import lsq_linear

from stormfit.calibration.methods import auto, box_complex
from stormfit.calibration.methods.descent import descend
from stormfit.calibration.methods.options import AutoMethod, ComplexMethod
from stormfit.calibration.methods.problem import Problem, Stop
from stormfit.calibration.surrogate.model import FullRun
from stormfit.numerics.jacobian import Jacobian, JacobianBlock
from stormfit.scoring.objectives import NormalEquations


def rosenbrock(point):
    """Least at (1, 1), which is (0.75, 0.75) of the square."""
    x, y = 4 * point - 2
    return np.array([10 * (y - x**2), 1 - x])


class Squares:
    def loss(self, point, residuals):
        return float(residuals @ residuals)

    def linearise(self, point, residuals, jacobian):
        (slopes,) = jacobian.dense_blocks()
        return NormalEquations(slopes @ slopes.T, -slopes @ residuals)


class Model:
    """A surrogate that is a given function, shifted to be exact at its centre."""

    objective, jacobian_cost, unexplained, unmodelled = Squares(), 0, 0, ()

    def __init__(self, function, centre=None):
        self.function, self.centre = function, centre
        self.shift = centre.simulated - function(centre.point) if centre else 0

    def simulated(self, points):
        return np.array([self.function(point) + self.shift for point in points])

    def jacobian(self, point):
        steps = 1e-6 * np.eye(len(point))
        rows = (self.simulated(point + steps) - self.simulated(point - steps)) / 2e-6
        return Jacobian.of_blocks([JacobianBlock(slice(None), np.arange(len(point)), rows)], len(point))

    def distance(self, first, second):
        return float(np.sum((first - second) ** 2))


class Runs:
    def __init__(self, function, budget):
        self.function, self.known, self.left = function, [], budget

    def evaluate(self, points, more_to_come=np.inf):
        self.left -= len(points)
        if self.left < 0:
            raise Stop
        runs = [FullRun(point, values := self.function(point), float(values @ values)) for point in points]
        self.known += runs
        return runs

    def check_limits(self):
        pass


def least(search, options, function, size, budget, cheap=None):
    runs = Runs(function, budget)
    given = {
        "start": np.full(size, 0.5),
        "bounds": np.array([np.zeros(size), np.ones(size)]),
        "runs": runs,
        "surrogate": lambda centre: Model(cheap, centre),
        "target": -np.inf,
        "random": np.random.default_rng(0),
    }
    with suppress(Stop):
        search(Problem(**dict.fromkeys(field.name for field in fields(Problem)) | given), options)
    return min(runs.known, key=lambda run: run.loss).point


def test_auto_follows_a_curved_valley():
    assert least(auto.search, AutoMethod(), rosenbrock, 2, 30, rosenbrock) == pytest.approx([0.75, 0.75], abs=5e-3)


@pytest.mark.parametrize("seed", range(5))
def test_descent_ends_on_the_bounds_where_scipy_does(seed):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(30, 5))
    wanted = matrix @ random.uniform(-0.3, 1.3, 5)
    found = descend(Model(lambda point: matrix @ point - wanted), np.full(5, 0.5), np.zeros(5), np.ones(5), 1e-12)
    assert found.point == pytest.approx(lsq_linear(matrix, wanted, (0, 1)).x, abs=5e-3)


@pytest.mark.parametrize("error", [0.8, 1, 1.25])
def test_auto_finds_a_decay_in_a_handful_of_runs_though_its_surrogate_is_biased(error):
    times, truth = np.linspace(0, 1, 40), np.array([0.8, 0.3])

    def misfit(point):
        return point[0] * np.exp(-5 * point[1] * times) - truth[0] * np.exp(-5 * truth[1] * times)

    found = least(auto.search, AutoMethod(), misfit, 2, 8, lambda point: error * misfit(point))
    assert found == pytest.approx(truth, abs=5e-3)


def test_the_complex_method_follows_a_curved_valley():
    assert least(box_complex.search, ComplexMethod(), rosenbrock, 2, 2000) == pytest.approx([0.75, 0.75], abs=0.02)
