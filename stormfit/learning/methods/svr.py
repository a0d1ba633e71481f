"""ε-support vector regression: f(x) = Σ (αᵢ − αᵢ*) k(xᵢ, x) + b. scikit-learn fits it; the sum needs only arrays."""

import warnings
from functools import partial

import numpy as np

from stormfit.arrays import Floats
from stormfit.learning.methods.common import Weights, kernel_sum, squared_distances
from stormfit.learning.spec import SvrLearner

CHOICES = {
    "kernel": ("rbf", "linear", "polynomial", "sigmoid"),
    "gamma": (0.02, 0.005, 0.08, 0.3),
    "c": (2.0, 0.3, 10.0),
}
MOST_ITERATIONS = 50_000
"""Bounds the time of a fit that converges slowly, as the linear kernel does with a large `c`."""


def fit(inputs: Floats, target: Floats, options: SvrLearner, random: np.random.Generator) -> Weights:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVR

    machine = SVR(
        kernel="poly" if options.kernel == "polynomial" else options.kernel,
        C=options.c,
        epsilon=options.epsilon,
        gamma=options.gamma,
        degree=options.degree,
        coef0=_offset(options),
        max_iter=MOST_ITERATIONS,
    )
    # The last iterations hardly move the fit, and validation judges the fit as it is.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        try:
            machine.fit(inputs, target)
        except ValueError as error:
            if "not finite" in str(error):  # scikit-learn has no class for a kernel that overflows.
                raise FloatingPointError(error) from error
            raise
    return {"vectors": machine.support_vectors_, "gains": machine.dual_coef_[0], "intercept": machine.intercept_}


def predict(weights: Weights, inputs: Floats, options: SvrLearner) -> Floats:
    sums = kernel_sum(partial(_kernel, options), inputs, weights["vectors"], weights["gains"])
    predicted: Floats = sums + weights["intercept"]
    return predicted


def _offset(options: SvrLearner) -> float:
    return float(options.kernel == "polynomial") if options.offset is None else options.offset


def _kernel(options: SvrLearner, a: Floats, b: Floats) -> Floats:
    assert options.gamma
    if options.kernel == "rbf":
        return np.exp(-options.gamma * squared_distances(a, b))
    if options.kernel == "linear":
        return a @ b.T
    inner = options.gamma * a @ b.T + _offset(options)
    return np.tanh(inner) if options.kernel == "sigmoid" else inner**options.degree
