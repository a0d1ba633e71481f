"""The general regression network of `numerics.grnn`. It averages training targets, so never leaves their range."""

import numpy as np

from stormfit.arrays import Floats
from stormfit.learning.methods.common import Weights
from stormfit.learning.spec import GrnnLearner
from stormfit.numerics import grnn

# Not by leave-one-out: a pattern's neighbours in time are nearly its copies, and would call for too little smoothing.
CHOICES = {"smoothing": (1.0, 0.15, 0.3, 0.6, 1.6, 2.5, 4.0), "distance": ("euclidean", "cityblock")}


def fit(inputs: Floats, target: Floats, options: GrnnLearner, random: np.random.Generator) -> Weights:
    return {"patterns": inputs, "targets": target[:, None]}


def predict(weights: Weights, inputs: Floats, options: GrnnLearner) -> Floats:
    assert options.smoothing and options.distance
    return grnn.predict(weights["patterns"], weights["targets"], inputs, options.smoothing, options.distance)[:, 0]
