"""Kernel ridge regression with a linear trend: f(x) = b + s·x + Σ gᵢ (1 + rᵢ) exp(−rᵢ).

The kernel is Matérn 3/2, and rᵢ is the scaled distance to one of a sample of centres (the Nyström method).

Far from the training patterns the kernel fades and the line remains, so a storm larger than any before is still
followed. A small pilot fit finds the inputs that the target responds to, along which the main fit stretches distances,
and the rows with wild errors (a storm that the gauge missed), which the main fit heeds less, as Huber's loss does.
"""

import numpy as np

from stormfit.arrays import Floats
from stormfit.learning.methods.common import Weights, kernel_sum, spread_out, squared_distances
from stormfit.learning.spec import KernelRidgeLearner

CHOICES = {"penalty": (1.0, 0.25, 4.0, 16.0), "length": (2.0, 1.0, 4.0)}
PILOT_CENTRES = 150
PILOT_FITS = 2
"""More of either refines the stretch and Huber's weights, and slows every fit."""
SLOPE_PENALTY = 0.3
"""More leaves less to the line and more to the kernel, which does not extrapolate."""
DIFFERENCE_STEP = 0.3
"""In standard deviations of an input, for the pilot's response to it."""
BLOCK = 512


def fit(inputs: Floats, target: Floats, options: KernelRidgeLearner, random: np.random.Generator) -> Weights:
    assert options.length and options.penalty
    count = inputs.shape[1]
    stretch = np.full(count, np.sqrt(3 / count) / options.length)
    probes = inputs[spread_out(inputs, min(PILOT_CENTRES, options.centres), random)]
    row_weights = np.ones(len(target))
    for _ in range(PILOT_FITS):
        pilot = _solve(inputs, target, probes, stretch, SLOPE_PENALTY, row_weights)
        row_weights = _huber(predict(pilot, inputs, options) - target)
    level = predict(pilot, probes, options)
    response = np.array(
        [np.std(predict(pilot, probes + DIFFERENCE_STEP * axis, options) - level) for axis in np.eye(count)]
    )
    if response.any():
        stretch *= np.sqrt(response / response.mean())
    return _solve(
        inputs, target, inputs[spread_out(inputs, options.centres, random)], stretch, options.penalty, row_weights
    )


def predict(weights: Weights, inputs: Floats, options: KernelRidgeLearner) -> Floats:
    bend = kernel_sum(_matern, inputs * weights["stretch"], weights["centres"], weights["gains"])
    predicted: Floats = bend + inputs @ weights["slopes"] + weights["intercept"]
    return predicted


def _matern(a: Floats, b: Floats) -> Floats:
    distances = squared_distances(a, b)
    np.sqrt(distances, out=distances)
    values = np.negative(distances)
    np.exp(values, out=values)
    distances += 1
    return np.multiply(values, distances, out=values)


def _solve(
    inputs: Floats, target: Floats, centres: Floats, stretch: Floats, penalty: float, row_weights: Floats
) -> Weights:
    """Minimises Σ weight × error² + penalty × (g·K·g + a ridge on the line), by the normal equations."""
    centres, count = centres * stretch, len(centres)
    size = count + inputs.shape[1] + 1
    gram, moments = np.diag(np.full(size, SLOPE_PENALTY * inputs.shape[1])), np.zeros(size)
    gram[:count, :count] = _matern(centres, centres) + 1e-5 * np.eye(count)
    gram *= penalty
    for at in range(0, len(inputs), BLOCK):
        block, root = inputs[at : at + BLOCK], np.sqrt(row_weights[at : at + BLOCK])
        basis = np.column_stack([_matern(block * stretch, centres), block, np.ones(len(block))]) * root[:, None]
        gram += basis.T @ basis
        moments += (root * target[at : at + BLOCK]) @ basis
    gains, slopes, intercept = np.split(np.linalg.solve(gram, moments), [count, size - 1])
    return {"stretch": stretch, "centres": centres, "gains": gains, "slopes": slopes, "intercept": intercept}


def _huber(errors: Floats) -> Floats:
    """Weights with a mean of 1, under which an error beyond the usual size pulls no harder as it grows."""
    usual = abs(errors).mean() or 1
    row_weights: Floats = 1 / np.maximum(abs(errors), usual)
    return row_weights / float(row_weights.mean())
