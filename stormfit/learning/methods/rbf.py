"""A radial basis function network, grown by orthogonal least squares (Chen, Cowan and Grant, 1991).

A neuron sits on a training pattern, and gives 0.5 ** (distance / spread)². The one that removes the most error is
added, until the error goal or the limit on neurons is reached.
"""

from functools import partial

import numpy as np

from stormfit.arrays import Floats
from stormfit.learning.methods.common import Weights, kernel_sum, spread_out, squared_distances
from stormfit.learning.spec import RbfOptions

CHOICES = {"spread": (1.0, 0.2, 0.4, 2.0, 4.0), "max_neurons": (20, 3, 8, 50, 120)}
MOST_SITES = 500
"""Patterns on which a neuron may sit. The time of a fit grows with the square of this."""
RIDGE = 1e-7
"""Keeps the normal equations solvable where neurons nearly coincide."""


def fit(inputs: Floats, target: Floats, options: RbfOptions, random: np.random.Generator) -> Weights:
    return grow(inputs, target, scale_of(inputs), options, random)


def scale_of(inputs: Floats) -> Floats:
    """Factors that make each input's range 1."""
    ranges = np.ptp(inputs, axis=0)
    factors: Floats = 1 / np.where(ranges > 0, ranges, np.inf)
    return factors


def grow(inputs: Floats, target: Floats, scale: Floats, options: RbfOptions, random: np.random.Generator) -> Weights:
    assert options.max_neurons
    sites = inputs[spread_out(inputs, MOST_SITES, random)] * scale
    outputs = _neurons(options, inputs * scale, sites)
    means = outputs.mean(axis=0)
    outputs -= means
    gram, moments = outputs.T @ outputs + RIDGE * len(inputs) * np.eye(len(sites)), target @ outputs
    chosen = _choose(
        gram, moments, len(target) * target.var(), options.goal, min(options.max_neurons, len(target) // 2)
    )
    gains = np.linalg.solve(gram[np.ix_(chosen, chosen)], moments[chosen])
    intercept = np.array(target.mean() - means[chosen] @ gains)
    return {"scale": scale, "centres": sites[chosen], "gains": gains, "intercept": intercept}


def predict(weights: Weights, inputs: Floats, options: RbfOptions) -> Floats:
    sums = kernel_sum(partial(_neurons, options), inputs * weights["scale"], weights["centres"], weights["gains"])
    predicted: Floats = sums + weights["intercept"]
    return predicted


def _neurons(options: RbfOptions, inputs: Floats, centres: Floats) -> Floats:
    assert options.spread
    return np.exp2(squared_distances(inputs, centres) * -(options.spread**-2))


def _choose(gram: Floats, moments: Floats, error: float, goal: float, most: int) -> list[int]:
    """A Cholesky factorisation whose pivot is always the site that explains the most of what is left."""
    factors = np.zeros((most, len(gram)))
    norms, moments, enough = gram.diagonal().copy(), moments.copy(), goal * error
    chosen: list[int] = []
    while len(chosen) < most and error > enough:
        explained = moments**2 / norms
        best, count = int(explained.argmax()), len(chosen)
        if explained[best] <= 0:
            break
        factors[count] = (gram[best] - factors[:count, best] @ factors[:count]) / np.sqrt(norms[best])
        moments -= factors[count] * moments[best] / np.sqrt(norms[best])
        norms -= factors[count] ** 2
        norms[best] = np.inf
        error -= explained[best]
        chosen.append(best)
    return chosen
