"""Sweep designs, as points of the unit cube."""

import math
import warnings
from collections.abc import Sequence
from itertools import product

import numpy as np

from stormfit.arrays import Floats
from stormfit.errors import InputError, LimitError
from stormfit.parameters.space import Space
from stormfit.parameters.spec import MOST_RUNS

DEFAULT_LEVELS = 5


def check_size(runs: int) -> None:
    if runs > MOST_RUNS:
        size = f"{runs:,}" if runs < 10**15 else "over 10^15"
        raise LimitError(f"This design has {size} runs, and the limit is {MOST_RUNS:,}. Use fewer levels or samples.")


def space_filling(design: str, size: int, samples: int, random: np.random.Generator) -> Floats:
    """A Latin hypercube, or a scrambled Sobol sequence."""
    from scipy.stats import qmc

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Any count will do, not only powers of 2.
        points: Floats = (qmc.Sobol if design == "sobol" else qmc.LatinHypercube)(size, rng=random).random(samples)
    return points


def on_levels(design: str, space: Space, levels: int | Sequence[int] | None) -> Floats:
    """Levels are evenly spaced values. A grid has every combination; a cross passes through the model's own values."""
    counts = level_counts(design, space, levels)
    lines = [
        [axis.position(float(f"{value:.6g}")) for value in np.linspace(axis.low, axis.high, count)]
        for axis, count in zip(space.axes, counts, strict=True)
    ]
    if design == "grid":
        return np.clip(list(product(*lines)), 0, 1)
    points = [(*space.origin[:at], level, *space.origin[at + 1 :]) for at, line in enumerate(lines) for level in line]
    return np.clip(list({tuple(np.round(point, 9)): point for point in points}.values()), 0, 1)


def level_counts(design: str, space: Space, levels: int | Sequence[int] | None) -> list[int]:
    """For each parameter. Raises if they do not suit the parameters, or make too many runs."""
    counts = list(levels) if isinstance(levels, Sequence) else [levels or DEFAULT_LEVELS] * len(space)
    if len(counts) != len(space):
        raise InputError(
            f"`levels` has {len(counts)} entries for {len(space)} parameters. Give one each, or one for all."
        )
    check_size(math.prod(counts) if design == "grid" else sum(counts))
    return counts
