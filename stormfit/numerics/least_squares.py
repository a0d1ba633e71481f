"""Small bounded least-squares problems, given by their normal equations."""

import numpy as np

from stormfit.arrays import Floats


def non_negative(gram: Floats, moment: Floats) -> Floats:
    """The x ≥ 0 that minimises x·gram·x / 2 − moment·x."""
    from scipy.optimize import nnls

    if not len(moment):
        return moment
    solution: Floats = nnls(*_square_form(gram, moment), maxiter=30 * len(moment))[0]
    return solution


def bounded(gram: Floats, moment: Floats, low: Floats, high: Floats) -> Floats:
    """The same between bounds."""
    from scipy.optimize import lsq_linear

    solution: Floats = lsq_linear(*_square_form(gram, moment), (low, high), "bvls").x
    return solution


def _square_form(gram: Floats, moment: Floats) -> tuple[Floats, Floats]:
    scale = np.sqrt(np.maximum(np.diag(gram), 1e-300))
    root = np.linalg.cholesky(gram / scale / scale[:, None] + 1e-10 * np.eye(len(gram)))
    return root.T * scale, np.linalg.solve(root, moment / scale)
