"""What the methods share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stormfit.arrays import Floats, Ints

Weights = dict[str, NDArray[Any]]
"""All that a fit leaves behind. Plain arrays outlive library versions, as pickles do not."""
CACHE_CELLS = 60_000
"""A block of kernel values that fits in the processor's cache."""


def in_blocks(function: Callable[[Any], Floats], rows: Floats | Ints, size: int) -> Floats:
    return np.concatenate([np.empty(0), *(function(rows[at : at + size]) for at in range(0, len(rows), size))])


def kernel_sum(kernel: Callable[[Floats, Floats], Floats], inputs: Floats, centres: Floats, gains: Floats) -> Floats:
    return in_blocks(lambda block: kernel(block, centres) @ gains, inputs, max(64, CACHE_CELLS // (len(centres) + 1)))


def squared_distances(a: Floats, b: Floats) -> Floats:
    """From one matrix product, which is many times quicker than taking differences."""
    left = np.column_stack([a, np.einsum("ij,ij->i", a, a), np.ones(len(a))])
    right = np.column_stack([-2 * b, np.ones(len(b)), np.einsum("ij,ij->i", b, b)])
    squared: Floats = left @ right.T
    return np.abs(squared, out=squared)  # Rounding can leave a zero slightly negative.


def sample(rows: Ints, most: int) -> Ints:
    """The same rows every time. Not every nth, which could fall in step with the daily cycle."""
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def spread_out(inputs: Floats, most: int, random: np.random.Generator) -> Ints:
    """A sample of rows, with odds of 1 + mean(x²), which favours storms. Choosing by inputs biases no regression."""
    if len(inputs) <= most:
        return np.arange(len(inputs))
    odds = 1 + (inputs**2).mean(axis=1)
    return np.sort(random.choice(len(inputs), most, replace=False, p=odds / odds.sum()))
