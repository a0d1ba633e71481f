"""Overland flow from a surface, as a nonlinear reservoir."""

import math

import numpy as np

from stormfit.calibration.surrogate.compiled.jit import Record, compiled, record_type

SURFACE = record_type("area storage conveyance to_outlet depth excess_power runoff")
"""`storage` is the depression storage, and `conveyance` is α = W √S / (A n), which is infinite where n is 0.
`to_outlet` is the share of the runoff that no other surface takes. `excess_power` is x^(2/3) at the last step's end."""
# How much the reservoir's rate constant, times the step, may change within a step. The error in the flow is about a
# sixth of this, and a smaller value takes more steps.
NONLINEARITY = 0.04


@compiled
def run_off(surface: Record, gain: float, storage: float, conveyance: float, seconds: float) -> None:
    """Advances dx/dt = gain − α x^(5/3), where x is the depth above depression storage and `gain` is net of losses.

    Each step solves the equation exactly as linearised at the step's start (the exponential Euler method). Its length
    is a continuous function of the state, so that small changes of a parameter give smooth changes of the flow.
    """
    excess, power = surface.depth - storage, surface.excess_power
    if excess + gain * seconds <= 0 or (excess <= 0 and gain <= 0):
        surface.depth, surface.excess_power, surface.runoff = max(0.0, surface.depth + gain * seconds), 0.0, 0.0
        return
    if excess < 0:
        seconds, excess, power = seconds + excess / gain, 0.0, 0.0
    if conveyance == math.inf:
        surface.depth, surface.runoff = storage, gain + excess / seconds
        return
    while seconds > 0:
        rise, rate_constant = gain - conveyance * excess * power, 5 / 3 * conveyance * power
        step, change = seconds, rise * relaxed(rate_constant, seconds)
        # The cubes of α Δt |Δx| / (x + |Δx|)^(1/3), and of its limit, with the divisor taken across.
        nonlinearity, limit = (conveyance * step * abs(change)) ** 3, NONLINEARITY**3 * (excess + abs(change))
        if nonlinearity > limit:
            step *= _power(limit / nonlinearity, 1 / 6)
            change = rise * relaxed(rate_constant, step)
        excess, seconds = excess + change, seconds - step
        if not (excess > 0 and step > 0):
            excess, power = excess + gain * seconds, 0.0
            break
        power = _power(excess, 2 / 3)
    surface.depth, surface.excess_power = max(0.0, storage + excess), power
    surface.runoff = conveyance * excess * power


@compiled
def relaxed(rate_constant: float, seconds: float) -> float:
    """(1 − e^(−k t)) / k, by the Padé approximant that keeps the limit for large k t."""
    z = rate_constant * seconds
    return seconds * (6 + z) / (6 + z * (4 + z))


@compiled
def _power(base: float, exponent: float) -> float:
    """In single precision, which is twice as quick."""
    return float(np.float32(base) ** np.float32(exponent))
