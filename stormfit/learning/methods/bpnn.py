"""A back-propagation network (Rumelhart and others, 1986): one hidden layer of logistic units, and a linear output.

Each update is Δw = −rate × gradient + momentum × (the last Δw), on a batch of rows. The rate falls steadily to 0.
"""

import numpy as np

from stormfit.arrays import Floats
from stormfit.learning.methods.common import Weights, in_blocks
from stormfit.learning.spec import BpnnLearner

CHOICES = {"decay": (0.0003, 0.0, 0.003), "hidden": (16, 6, 40)}
BATCH = 64
UPDATES = 3000
"""Unless `epochs` is given. A fixed number makes the time of a fit independent of the record's length."""
LONGEST_GRADIENT = 1.0
"""Gradients are clipped to this norm, so that one flood in a batch cannot throw the weights far."""


def fit(inputs: Floats, target: Floats, options: BpnnLearner, random: np.random.Generator) -> Weights:
    assert options.hidden and options.decay is not None
    networks, count = options.networks, inputs.shape[1]
    weights: Weights = {
        "hidden": random.normal(0, count**-0.5, (networks, count, options.hidden)),
        "hidden_bias": random.normal(0, 1, (networks, 1, options.hidden)),
        "output": random.normal(0, 0.1, (networks, options.hidden, 1)),
        "output_bias": np.zeros((networks, 1, 1)),
    }
    changes = {name: np.zeros_like(each) for name, each in weights.items()}
    updates = options.epochs * -(-len(inputs) // BATCH) if options.epochs else UPDATES
    for update in range(updates):
        batch = random.integers(len(inputs), size=(networks, BATCH))
        gradients = gradient(weights, inputs[batch], target[batch], options.decay)
        length = np.sqrt(sum(np.vdot(each, each) for each in gradients.values()) / networks)
        rate = options.learning_rate * (1 - update / updates) / max(1, length / LONGEST_GRADIENT)
        for name, change in changes.items():
            change *= options.momentum
            change -= rate * gradients[name]
            weights[name] += change
    return weights


def predict(weights: Weights, inputs: Floats, options: BpnnLearner) -> Floats:
    return in_blocks(lambda block: forward(weights, block)[1].mean(axis=0)[:, 0], inputs, 1024)


def forward(weights: Weights, inputs: Floats) -> tuple[Floats, Floats]:
    """The hidden units' outputs, and each network's."""
    hidden = 0.5 + 0.5 * np.tanh(0.5 * (inputs @ weights["hidden"] + weights["hidden_bias"]))  # 1 / (1 + e⁻ˣ)
    return hidden, hidden @ weights["output"] + weights["output_bias"]


def gradient(weights: Weights, inputs: Floats, target: Floats, decay: float) -> Weights:
    """Of (mean(error²) + decay × Σ weight²) / 2, for each network on its own batch."""
    hidden, output = forward(weights, inputs)
    error = (output - target[..., None]) / target.shape[1]
    hidden_error = error * weights["output"].swapaxes(1, 2) * hidden * (1 - hidden)
    return {
        "hidden": inputs.swapaxes(1, 2) @ hidden_error + decay * weights["hidden"],
        "hidden_bias": hidden_error.sum(axis=1, keepdims=True),
        "output": hidden.swapaxes(1, 2) @ error + decay * weights["output"],
        "output_bias": error.sum(axis=1, keepdims=True),
    }
