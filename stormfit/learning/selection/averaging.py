"""Weights for an average of candidates, from their validation errors.

A few storms decide a validation score, so the best candidate is partly the luckiest, and weights fitted to those storms
overfit. Models of different families err differently, so an average of each family's best is the safer choice.
"""

import numpy as np
from scipy.special import expit

from stormfit.arrays import Floats, Mask

BLOCKS = 30
"""Errors are summed in blocks, since those of one storm are not independent."""
LEAST_WEIGHT = 0.04
"""A lighter model adds more time to a prediction than accuracy."""
Z_MIDPOINT, Z_SCALE = 1.5, 0.5
"""One block gives a z of at most 1, whatever the size of its storm, so the midpoint takes more than two storms."""


def weigh(errors: Floats, fallback: Mask) -> Floats:
    """Weights in proportion to 1 / MSE², shrunk towards the `fallback` models. `errors` has a row for each model.

    With g the gain in squared error of the whole average over the fallback's in each block, z = Σ g / √(Σ g²). The
    whole average keeps the share expit((z − Z_MIDPOINT) / Z_SCALE).
    """
    mse = np.mean(errors**2, axis=1) + np.finfo(float).tiny
    weights: Floats = _shares(mse, np.ones(len(mse), bool))
    if fallback.any():
        plain = _shares(mse, fallback)
        gains = [each.sum() for each in np.array_split((plain @ errors) ** 2 - (weights @ errors) ** 2, BLOCKS)]
        trust = expit((np.sum(gains) / (np.linalg.norm(gains) or 1) - Z_MIDPOINT) / Z_SCALE)
        weights = trust * weights + (1 - trust) * plain
    return weights


def trimmed(weights: Floats, costs: Floats, budget: float) -> Floats:
    """Without the models that hardly count, or that would take the `costs` past the budget. The heaviest stays."""
    first, *others = np.argsort(-weights, kind="stable")
    members = [first]
    for index in others:
        if weights[index] >= LEAST_WEIGHT and costs[[*members, index]].sum() <= budget:
            members.append(index)
    kept = np.zeros(len(weights))
    kept[members] = weights[members] / weights[members].sum()
    return kept


def _shares(mse: Floats, among: Mask) -> Floats:
    weights = (mse[among].min() / np.where(among, mse, np.inf)) ** 2
    shares: Floats = weights / weights.sum()
    return shares
