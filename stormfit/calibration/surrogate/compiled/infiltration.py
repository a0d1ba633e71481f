"""Infiltration into pervious ground, and the recovery of its capacity in dry weather."""

import math

from stormfit.calibration.surrogate.compiled.columns import HOUR, INCH
from stormfit.calibration.surrogate.compiled.jit import Record, compiled, record_type
from stormfit.swmm.options import INFILTRATION_METHODS

HORTON, MODIFIED_HORTON, GREEN_AMPT, MODIFIED_GREEN_AMPT, CURVE_NUMBER = range(len(INFILTRATION_METHODS))
SOIL = record_type(
    "drying_time infiltrated "
    "max_rate min_rate decay max_volume spent "  # Horton. `spent` is 1 − e^(−k t) at the present place on the curve.
    "suction conductivity max_deficit deficit upper_water until_new_event "  # Green-Ampt
    "max_retention retention event_retention event_rain dry_for last_rate",  # Curve number
    "method ponded",
)
TRACE = 3e-11
"""A rate below which the ground counts as dry."""
# Under the curve number, shallower water than this stops infiltrating when the rain stops.
LEAST_PONDING = 0.05 * INCH


@compiled
def infiltrate(
    soil: Record, rain: float, run_on: float, depth: float, factor: float, recovery: float, seconds: float
) -> float:
    """The mean rate over a step. `factor` and `recovery` are the month's factors on conductivity and on recovery."""
    if soil.method == CURVE_NUMBER:
        return _curve_number(soil, rain, depth + run_on * seconds, recovery, seconds)
    supply = rain + run_on + depth / seconds
    if soil.method >= GREEN_AMPT:
        return green_ampt(soil, supply, depth, factor, recovery, seconds)
    if soil.max_rate == soil.min_rate or soil.decay == 0:
        return min(supply, factor * soil.max_rate)
    if supply <= TRACE:
        _recover_horton(soil, factor, recovery * seconds)
        return 0.0
    if soil.method == HORTON:
        return _horton(soil, supply, factor, seconds)
    return _modified_horton(soil, supply, factor, seconds)


@compiled
def _horton(soil: Record, supply: float, factor: float, seconds: float) -> float:
    """f = f∞ + (f₀ − f∞) e^(−k t), where t is the time that the water so far would have taken at full capacity."""
    final, surplus = factor * soil.min_rate, factor * (soil.max_rate - soil.min_rate) * (1 - soil.spent)
    left = math.exp(-soil.decay * seconds)
    rate = final + surplus * (1 - left) / (soil.decay * seconds)
    if supply < rate:
        rate, time = supply, supply * seconds / (final + surplus)
        for _ in range(20):  # Newton's method, for the time in which full capacity takes in as much.
            left = math.exp(-soil.decay * time)
            missing = (supply * seconds - final * time - surplus * (1 - left) / soil.decay) / (final + surplus * left)
            if missing < 0.002 * time:
                break
            time += missing
    soil.spent = 1 - (1 - soil.spent) * left
    if soil.max_volume > 0:
        rate = max(0.0, min(rate, (soil.max_volume - soil.infiltrated) / seconds))
        soil.infiltrated += rate * seconds
    return rate


@compiled
def _modified_horton(soil: Record, supply: float, factor: float, seconds: float) -> float:
    """f = max(f₀ − k F, f∞), where F is all that has infiltrated in excess of f∞."""
    final = factor * soil.min_rate
    rate = min(supply, max(final, factor * soil.max_rate - soil.decay * soil.infiltrated))
    soil.infiltrated += max(0.0, rate - final) * seconds
    return rate


@compiled
def _recover_horton(soil: Record, factor: float, seconds: float) -> None:
    """Exponentially, by 98% in the drying time."""
    left = math.exp(math.log(0.02) * seconds / soil.drying_time)
    soil.spent *= left
    soil.infiltrated *= left
    if soil.method == HORTON and soil.max_volume > 0:
        decaying = (soil.max_rate - soil.min_rate) * soil.spent
        soil.infiltrated = factor * (decaying - soil.min_rate * math.log(1 - soil.spent)) / soil.decay


@compiled
def green_ampt(soil: Record, supply: float, depth: float, factor: float, recovery: float, seconds: float) -> float:
    """f = K (1 + (ψ + d) Δθ / F) once the surface is saturated, and all of the supply until then (Mein and Larson).

    An upper zone, 4 √K inches deep with K in inches an hour, dries between storms and sets the next one's deficit Δθ.
    """
    conductivity = factor * soil.conductivity
    root = math.sqrt(conductivity * HOUR / INCH)
    zone = 4 * root * INCH
    soil.until_new_event -= seconds
    if supply <= TRACE:
        # The engine forgets this if a pond dries up at a step's very end. That is chance, and would spoil derivatives.
        soil.ponded = False
        if soil.upper_water > 0:
            dried = min(soil.upper_water, root / (75 * HOUR) * recovery * soil.max_deficit * zone * seconds)
            soil.upper_water -= dried
            soil.infiltrated -= dried
            if soil.until_new_event <= 0 or soil.upper_water <= 0:
                soil.deficit, soil.infiltrated = soil.max_deficit - soil.upper_water / zone, 0.0
        return 0.0
    offered = taken = supply * seconds
    is_light = supply <= conductivity and not soil.ponded
    if not is_light:
        soil.until_new_event = 4.5 * HOUR / (root * recovery)
        pull = (soil.suction + depth) * soil.deficit
        before = 0.0 if soil.ponded else max(0.0, conductivity * pull / (supply - conductivity) - soil.infiltrated)
        if before < offered:
            gravity = conductivity * (seconds - before / supply)
            taken = min(offered, before + _ponded_intake(soil.infiltrated + before, pull, gravity))
        soil.ponded = taken < offered
    soil.infiltrated += taken
    soil.upper_water = min(soil.upper_water + taken, soil.max_deficit * zone)
    if is_light and soil.method == GREEN_AMPT and soil.until_new_event <= 0:
        soil.deficit, soil.infiltrated = soil.max_deficit - soil.upper_water / zone, 0.0
    return taken / seconds


@compiled
def _ponded_intake(infiltrated: float, pull: float, gravity: float) -> float:
    """The root of x − c ln(1 + x / (F + c)) = K t, with c = `pull` and K t = `gravity`.

    ln(1 + y) ≈ 2 y / (2 + y) makes it a quadratic, whose root one step of Newton's method then improves.
    """
    infiltrated = max(infiltrated, 0.0)
    if pull <= 0:
        return gravity
    half = infiltrated - gravity / 2
    intake = math.sqrt(half * half + 2 * gravity * (infiltrated + pull)) - half
    residual = intake - pull * math.log(1 + intake / (infiltrated + pull)) - gravity
    return intake - residual * (infiltrated + pull + intake) / (infiltrated + intake)


@compiled
def _curve_number(soil: Record, rain: float, depth: float, recovery: float, seconds: float) -> float:
    """F = P S / (P + S), for the event's rain P and the retention S at its start. Ponded water keeps the last rate."""
    rate = 0.0
    if rain > TRACE:
        if soil.dry_for >= 0.06 * soil.drying_time:
            soil.event_rain, soil.infiltrated, soil.event_retention = 0.0, 0.0, soil.retention
        soil.dry_for = 0.0
        soil.event_rain += rain * seconds
        total = soil.event_rain * soil.event_retention / (soil.event_rain + soil.event_retention)
        rate = (total - soil.infiltrated) / seconds if soil.retention > 0 else 0.0
    elif depth > LEAST_PONDING and soil.retention > 0:
        rate = min(soil.last_rate, soil.retention / seconds)
    else:
        soil.dry_for += seconds
    soil.last_rate = rate = max(0.0, min(rate, rain + depth / seconds))
    soil.infiltrated += rate * seconds
    change = -rate if rate > 0 else recovery * soil.max_retention / soil.drying_time
    soil.retention = min(max(soil.retention + change * seconds, 0.0), soil.max_retention)
    return rate
