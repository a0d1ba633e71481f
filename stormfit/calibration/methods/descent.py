"""Bounded Levenberg-Marquardt steps on a surrogate."""

from typing import NamedTuple

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.model import REUSE_WITHIN, Surrogate
from stormfit.numerics.least_squares import bounded
from stormfit.scoring.objectives import NormalEquations

FIRST_DAMPING, LEAST_DAMPING = 0.1, 0.003
# A step has to gain these shares of the loss, and of the gain so far for each full run that its derivatives cost.
SHARE_OF_LOSS, SHARE_OF_GAIN = 0.002, 0.02
FAILURES = 3


class Candidate(NamedTuple):
    point: Floats
    loss: float


def worthwhile(loss: float) -> float:
    """The least gain that is worth a full run: 0.0004, or less where the fit is already very close."""
    return max(1e-6, min(0.08 * loss, 1e-4), min(0.03 * loss, 4e-4))


def descend(
    surrogate: Surrogate, start: Floats, low: Floats, high: Floats, tolerance: float, rounds: int = 12
) -> Candidate:
    """Each step solves (J Jᵀ + μ f I) δ = −J r within the bounds (Levenberg, 1944; Marquardt, 1963).

    Each round takes a new Jacobian J, and steps for as long as Broyden's (1965) updates keep it useful. The damping μ
    is scaled by the loss f, so a value moves only as far as it pays, and one with no effect stays where it is.
    """
    objective, point, damping = surrogate.objective, start, FIRST_DAMPING
    (simulated,) = surrogate.simulated([point])
    loss = first_loss = objective.loss(point, simulated)
    for _ in range(rounds):
        jacobian, before, origin, failures = surrogate.jacobian(point), loss, point, 0
        least = max(tolerance, min(SHARE_OF_GAIN * surrogate.jacobian_cost, 0.02) * (first_loss - loss))
        while failures < FAILURES:
            equations = objective.linearise(point, simulated, jacobian)
            if not np.isfinite(equations.gram).all():
                break
            step, predicted = _step(equations, damping * loss, low - point, high - point)
            if predicted < least and damping > LEAST_DAMPING and point is origin and not failures:
                damping = LEAST_DAMPING
                continue
            if predicted < least:
                break
            (there,) = surrogate.simulated([trial := np.clip(point + step, low, high)])
            gain, is_fresh = loss - objective.loss(trial, there), point is origin
            if is_fresh or gain > 0.6 * predicted:
                damping = max(
                    LEAST_DAMPING, damping * (0.25 if gain > 0.6 * predicted else 1 if gain > 0.25 * predicted else 8)
                )
            if np.isfinite(gain):
                jacobian = jacobian.plus(step / (step @ step), [there - simulated - jacobian.along(step)])
            if gain > 0:
                point, simulated, loss = trial, there, loss - gain
            if not is_fresh and gain < max(0.25 * predicted, 0.02 * loss):
                break
            failures += gain <= 0
        if before - loss < max(2 * least, SHARE_OF_LOSS * loss) or np.abs(point - origin).max() < REUSE_WITHIN:
            break
    return Candidate(point, loss)


def _step(equations: NormalEquations, damping: float, low: Floats, high: Floats) -> tuple[Floats, float]:
    """The step, and its predicted gain."""
    gram, moment = equations
    step = bounded(gram + (damping + 1e-12) * np.eye(len(gram)), moment, low - 1e-12, high + 1e-12)
    return step, float(2 * moment @ step - step @ gram @ step)
