"""Screening: a two-level factorial experiment, built on a Hadamard matrix, that tells which inputs matter."""

import numpy as np
from scipy.linalg import hadamard

from stormfit.arrays import Mask
from stormfit.learning.features.matrix import CALENDAR, FeatureConfig
from stormfit.learning.model import ModelCandidate
from stormfit.learning.result import InputEffect
from stormfit.learning.selection.search import CandidateSearch
from stormfit.learning.spec import KernelRidgeLearner

PROBE = KernelRidgeLearner(length=2, penalty=1, centres=100)
"""Quick, and yet able to see an input that acts only together with another."""
LEAST_EFFECT_PERCENT = 2
"""A smaller fall in the squared error is taken for chance."""
MOST_FOLDED = 8
"""Folding over doubles the runs, which is too dear for more factors."""


def design(factors: int) -> Mask:
    """A row for each run, with True where the factor is in: every combination of up to 3 factors, else a fraction.

    Up to 8 factors the fraction is folded over, so that no effect is confused with the interplay of two others.
    """
    if factors > MOST_FOLDED:
        plain: Mask = hadamard(1 << factors.bit_length())[:, 1 : factors + 1] > 0
        return plain
    half = hadamard(1 << (factors - 1).bit_length())[:, :factors] > 0
    return np.vstack([half, ~half])


def input_effects(search: CandidateSearch, features: FeatureConfig) -> list[InputEffect]:
    """Each factor's main effect on the logarithm of the validation error. A forecast's past flow is always in."""
    factors = search.training_data.record.layout.weather + [CALENDAR] * features.memory
    runs = design(len(factors))
    left_out = [tuple(name for name, used in zip(factors, run, strict=True) if not used) for run in runs]
    tried = search.attempt(
        ModelCandidate(options=PROBE, features=features.model_copy(update={"left_out": each})) for each in left_out
    )
    variance = search.observed.var() or 1
    errors = np.log(np.clip([each.mse for each in tried], 1e-12 * variance, 100 * variance))
    effects = [100 * np.expm1(errors[used].mean() - errors[~used].mean()) for used in runs.T]
    return [
        InputEffect(input=name, effect=effect, matters=effect < -LEAST_EFFECT_PERCENT)
        for name, effect in zip(factors, effects, strict=True)
    ]


def useless_columns(search: CandidateSearch, effects: list[InputEffect]) -> tuple[str, ...]:
    """The best rain gauge stays whatever its effect, and so does temperature, which the stores may put to use."""
    layout, found = search.training_data.record.layout, {each.input: each for each in effects}
    kept = (min(layout.rain, key=lambda name: found[name].effect), layout.temperature)
    return tuple(name for name in layout.weather if found[name].effect >= 0 and name not in kept)
