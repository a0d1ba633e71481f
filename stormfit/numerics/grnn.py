"""The general regression neural network (Specht, 1991), shared by calibration and the learned models.

An estimate is the mean of the targets, each weighted by exp(-d² / (2 smoothing²)), where d is the distance from the
query to the target's pattern. Nothing is scaled here: the caller chooses the units of distance.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from stormfit.arrays import Floats

Distance = Literal["euclidean", "cityblock"]
BLOCK_CELLS = 1_000_000
LEAST_EXPONENT = -700.0  # Below this exp() turns subnormal, which is slow and adds nothing.


def predict(
    patterns: Floats, targets: Floats, queries: Floats, smoothing: float, distance: Distance = "euclidean"
) -> Floats:
    """Estimates (m, k) at `queries` (m, d), from `patterns` (n, d) and their `targets` (n, k)."""
    estimates = np.empty((len(queries), targets.shape[1]))
    for rows, excess in _excess_distances(patterns, queries, distance):
        estimates[rows] = _weighted_mean(excess, targets, smoothing)
    return estimates


def leave_one_out(patterns: Floats, targets: Floats, smoothing: float, distance: Distance = "euclidean") -> Floats:
    """Each pattern's estimate from all the others."""
    estimates = np.empty(targets.shape)
    for rows, excess in _excess_distances(patterns, None, distance):
        estimates[rows] = _weighted_mean(excess, targets, smoothing)
    return estimates


def best_smoothing(patterns: Floats, targets: Floats, distance: Distance = "euclidean") -> float:
    """The smoothing with the least leave-one-out squared error, to within 2%."""
    extent = float(cdist([patterns.min(axis=0)], [patterns.max(axis=0)], distance)[0, 0]) or 1.0
    # The error may have several minima, so a grid finds the valley before finer grids descend it.
    tried = extent * np.geomspace(1e-3, 1, 16)
    for _ in range(3):
        errors = np.zeros(len(tried))
        for rows, excess in _excess_distances(patterns, None, distance):
            errors += [np.sum((_weighted_mean(excess, targets, each) - targets[rows]) ** 2) for each in tried]
        best, ratio = float(tried[np.argmin(errors)]), tried[1] / tried[0]
        tried = np.geomspace(best / ratio, best * ratio, 9)
    return best


def _excess_distances(patterns: Floats, queries: Floats | None, distance: Distance) -> Iterator[tuple[slice, Floats]]:
    """Blocks of squared distances less each query's least, so that the nearest weight is 1 and never underflows.

    Without `queries`, the distances are from each pattern to the others.
    """
    if len(patterns) < (2 if queries is None else 1):
        raise ValueError("too few patterns for a GRNN")
    points = patterns if queries is None else queries
    size = max(1, BLOCK_CELLS // len(patterns))
    for start in range(0, len(points), size):
        rows = slice(start, start + size)
        if distance == "euclidean":
            squared = cdist(points[rows], patterns, "sqeuclidean")
        else:
            squared = cdist(points[rows], patterns, distance) ** 2
        if queries is None:
            np.fill_diagonal(squared[:, start:], np.inf)
        squared -= squared.min(axis=1, keepdims=True)
        yield rows, squared


def _weighted_mean(excess: Floats, targets: Floats, smoothing: float) -> Floats:
    exponents = excess * (-0.5 / smoothing**2)
    weights = np.exp(exponents, out=np.zeros_like(exponents), where=exponents > LEAST_EXPONENT)
    means: Floats = weights @ targets / weights.sum(axis=1, keepdims=True)
    return means
