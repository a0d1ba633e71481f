"""Linear regression on lagged flow and weather, with a ridge penalty."""

import numpy as np

from stormfit.arrays import Floats
from stormfit.learning.methods.common import Weights
from stormfit.learning.spec import DynamicRegressionLearner

CHOICES = {"penalty": (0.01, 0.0001, 0.1, 1.0)}


def fit(inputs: Floats, target: Floats, options: DynamicRegressionLearner, random: np.random.Generator) -> Weights:
    """Minimises mean(error²) + penalty × Σ slope²."""
    assert options.penalty is not None
    means = inputs.mean(axis=0)
    centred = inputs - means
    gram = centred.T @ centred + options.penalty * len(inputs) * np.eye(len(means))
    slopes = np.linalg.lstsq(gram, centred.T @ target, rcond=1e-12)[0]
    return {"slopes": slopes, "intercept": np.array(target.mean() - means @ slopes)}


def predict(weights: Weights, inputs: Floats, options: DynamicRegressionLearner) -> Floats:
    predicted: Floats = inputs @ weights["slopes"] + weights["intercept"]
    return predicted
