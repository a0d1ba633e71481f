"""A conceptual model whose flow and stores are inputs to the learned ones.

Rain passes snow and soil, and then a chain of linear reservoirs, each twice as slow as the last. The flow is a daily
pattern plus a sum of the reservoirs' outflows. The few parameters of snow and soil are searched; for each try, the
gains of that sum follow from non-negative least squares (variable projection).
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from math import exp

import numpy as np
from scipy.special import expit

from stormfit.arrays import Floats, Ints
from stormfit.learning.conceptual import catchment
from stormfit.learning.conceptual.catchment import Parameters, Soil, Weather
from stormfit.learning.methods.common import Weights, sample
from stormfit.learning.records.filters import TINY, delayed, filled, running_mean
from stormfit.learning.records.record import RegularRecord, in_unit
from stormfit.learning.records.seasons import LEAST_DAYS_FOR_YEAR, daily, yearly
from stormfit.numerics.least_squares import non_negative

DELAY_PRIORS = {"delay": (0, 1.5)}
SPLIT_PRIORS = {"split_memory": (1, 1.2), "split_level": (1.1, 1)}
PRIORS = {
    **DELAY_PRIORS,
    **SPLIT_PRIORS,
    **catchment.SOIL_PRIORS,
    **catchment.BUCKET_PRIORS,
    **catchment.WARMTH_PRIORS,
    **catchment.SEASON_PRIORS,
    **catchment.SNOW_PRIORS,
    **catchment.SNOW_SEASON_PRIORS,
}
REGULARISATION = 0.01
"""A parameter one deviation from its prior costs as much as an error of this many deviations of the flow."""
MOST_DELAY_STEPS = 2
"""A longer delay is left to the chain of reservoirs."""
QUICKEST_HALF_LIFE = 0.4
"""In steps."""
SLOWEST_HALF_LIFE_DAYS = 100
"""Slower reservoirs follow more of the base flow, and lengthen the warm-up."""
MOST_STEPS_FITTED = 100_000
MOST_ROWS_FITTED = 10_000
"""These bound the time of a fit: the stores are run for so many steps, and scored on a sample of so many."""
LEAST_SHARE_FREEZING = 0.03
"""With fewer steps below 0 °C, a record tells too little of snow to fit its parameters."""


@dataclass(frozen=True)
class ConceptualRun:
    flow: Floats
    pattern: Floats
    """The part of the flow that repeats daily."""
    outlook: Floats
    """The flow as foreseen a lead earlier, if no more rain were to fall."""
    shares: list[Floats]
    """States from 0 to 1."""
    depths: list[Floats]
    """Amounts of water."""


def fit(record: RegularRecord, rows: Ints, soil: Soil, left_out: Collection[str]) -> Weights:
    """Minimises Σ (w × error)² / Σ (w × flow)² + Σ (REGULARISATION × deviation from the prior)² over `rows`.

    Errors and flows are net of the daily pattern, and w = (flow / mean flow)^−¼, with that ratio at least 0.1.
    """
    from scipy.optimize import least_squares

    record, rows = _busiest_part(record, rows)
    days = record.layout.steps.days
    weights = _climate(record, rows, left_out)
    weather = _weather(record, weights, left_out)
    free = _free_parameters(record, weights, soil)
    slowest = max(min(len(rows) / 12, SLOWEST_HALF_LIFE_DAYS / days), QUICKEST_HALF_LIFE)
    weights["half_lives"] = QUICKEST_HALF_LIFE * 2.0 ** np.arange(int(np.log2(slowest / QUICKEST_HALF_LIFE)) + 1)
    warm_up = min(int(180 / days), len(rows) // 20)
    every_row, rows = rows, sample(rows[rows >= warm_up], MOST_ROWS_FITTED)

    # Errors grow with the flow, so high flows count somewhat less than plain least squares would count them.
    flow = record.flow[rows]
    row_weights = np.maximum(abs(flow) / (abs(flow).mean() or 1), 0.1)[:, None] ** -0.25
    basis = np.column_stack(_daily_harmonics(record, rows, weights)) * row_weights
    to_pattern = np.linalg.solve(basis.T @ basis + np.diag(np.arange(basis.shape[1]) > 0), basis.T)
    target = flow * row_weights[:, 0]
    unpatterned = target - basis @ (to_pattern @ target)
    scale = np.linalg.norm(unpatterned) or 1

    def errors(deviations: Floats) -> Floats:
        """Leaves the best gains for these parameters in `weights`."""
        moved = dict(zip(free, deviations, strict=True))
        p = {name: mean + spread * moved.get(name, 0) for name, (mean, spread) in PRIORS.items()}
        inflows, _, _ = _inflows(soil, weather, p, weights, every_row)
        weights["parameters"] = np.array(list(p.values()))
        weights["usual_inflows"] = np.array([each[every_row].mean() for each in inflows])
        routed = np.array([each[rows] for each in _route([delayed(each, _delay(p)) for each in inflows], weights)]).T
        routed *= row_weights
        patterns = to_pattern @ routed
        routed -= basis @ patterns
        gram = routed.T @ routed
        weights["gains"] = non_negative(gram + np.diag(1e-4 * gram.diagonal() + 1e-12), routed.T @ unpatterned)
        weights["pattern"] = to_pattern @ target - patterns @ weights["gains"]
        return np.concatenate([(routed @ weights["gains"] - unpatterned) / scale, REGULARISATION * deviations])

    errors(least_squares(errors, np.zeros(len(free)), bounds=(-3, 3), max_nfev=20, ftol=2e-3).x)
    return weights


def simulate(record: RegularRecord, weights: Weights, soil: Soil, left_out: Collection[str]) -> ConceptualRun:
    """Runs the fitted model over the record, with every store starting at its usual level."""
    p = dict(zip(PRIORS, weights["parameters"].tolist(), strict=True))
    inflows, shares, depths = _inflows(soil, _weather(record, weights, left_out), p, weights)
    lead, (whole, part) = max(record.layout.lead, 1), divmod(_delay(p), 1)
    # Rain that is still on its way through the delay is known, and so belongs in the outlook.
    horizons = [0, lead - int(whole), max(lead - int(whole) - 1, 0)]
    gains = np.array([_gains_after(each, weights) for each in horizons]).T
    now, later, sooner = np.zeros((3, len(record)))
    for (for_now, for_later, for_sooner), outflow in zip(gains, _route(inflows, weights), strict=True):
        now += for_now * outflow
        later += for_later * outflow
        sooner += for_sooner * outflow
    if lead == whole:
        sooner = delayed(now, 1)
    basis = _daily_harmonics(record, np.arange(len(record)), weights)
    pattern = sum((gain * wave for gain, wave in zip(weights["pattern"], basis, strict=True)), np.zeros(len(record)))
    outlook = delayed(later + part * (sooner - later), lead)
    return ConceptualRun(delayed(now, _delay(p)) + pattern, pattern, outlook + pattern, shares, depths)


def knows_rain_ahead(record: RegularRecord, left_out: Collection[str]) -> bool:
    return all(name in record.layout.known_ahead or name in left_out for name in record.layout.rain)


def _busiest_part(record: RegularRecord, rows: Ints) -> tuple[RegularRecord, Ints]:
    """The latest of the stretches of limited length that hold the most rows."""
    starts = np.searchsorted(rows, rows - MOST_STEPS_FITTED, "right")
    last = len(rows) - 1 - int((np.arange(len(rows)) - starts)[::-1].argmax())
    start = max(int(rows[last]) + 1 - MOST_STEPS_FITTED, 0)
    return record.part(start, rows[last] + 1), rows[starts[last] : last + 1] - start


def _celsius(record: RegularRecord) -> Floats:
    name = record.layout.temperature
    if name is None:
        return np.full(len(record), 10.0)
    unit = record.layout.units[name]
    return in_unit(record.columns[name], unit, "degC") if unit == "degF" else record.columns[name]


def _climate(record: RegularRecord, rows: Ints, left_out: Collection[str]) -> Weights:
    days, temperature = record.layout.steps.days, filled(_celsius(record), 10)[rows]
    return {
        "daily_rain": np.array(record.mean_rain(left_out)[rows].mean() / days or 1),
        "temperature": np.array(temperature.mean()),
        "snows": np.array((temperature < 0).mean() > LEAST_SHARE_FREEZING),
        "days": np.array(len(rows) * days),
    }


def _weather(record: RegularRecord, weights: Weights, left_out: Collection[str]) -> Weather:
    layout, usual = record.layout, float(weights["temperature"])
    temperature = filled(_celsius(record), usual)
    if knows_rain_ahead(record, left_out) and layout.temperature not in layout.known_ahead:
        temperature = delayed(temperature, layout.lead)
    rain = record.mean_rain(left_out) / weights["daily_rain"]
    return Weather(rain, temperature, usual, yearly(record.times()), layout.steps.days)


def _free_parameters(record: RegularRecord, weights: Weights, soil: Soil) -> list[str]:
    """Only those that this record can tell something about."""
    seasons, dries = weights["days"] >= LEAST_DAYS_FOR_YEAR, soil != "none"
    groups: list[tuple[object, Iterable[str]]] = [
        (True, DELAY_PRIORS),
        (dries, catchment.SOIL_PRIORS | SPLIT_PRIORS),
        (soil == "bucket", catchment.BUCKET_PRIORS),
        (dries and record.layout.temperature, catchment.WARMTH_PRIORS),
        (dries and seasons, catchment.SEASON_PRIORS),
        (weights["snows"], catchment.SNOW_PRIORS),
        (weights["snows"] and seasons, catchment.SNOW_SEASON_PRIORS),
    ]
    return [name for needed, priors in groups if needed for name in priors]


def _inflows(
    soil: Soil, weather: Weather, p: Parameters, weights: Weights, fitted: Ints | None = None
) -> tuple[list[Floats], list[Floats], list[Floats]]:
    """What enters the reservoirs (all the water, then runoff in dry and in wet spells), with shares and depths.

    During a fit, what is usual in the `fitted` rows is noted in `weights`.
    """
    water, shares, depths = weather.rain, [], []
    if weights["snows"]:
        snow = catchment.snow(weather, p)
        water, shares, depths = snow["rain"] + snow["melt"], [snow["cover"]], [snow["rain"], snow["melt"], snow["pack"]]
    if soil == "none":
        return [water], shares, depths

    def learned(name: str, values: Floats, summary: Callable[[Floats], float]) -> Floats:
        if fitted is not None:
            weights[name] = np.array(summary(values[fitted]) + TINY)
        return weights[name]

    # No state counts as wetter than the wettest fitted to. The gains say nothing of it, and could multiply a flood.
    wetness, share, seepage = catchment.soil(soil, water, weather, p)
    wetness = np.minimum(wetness, learned("most_wetness", wetness, np.max))
    runoff = water * np.minimum(share, learned("most_share", share, np.max)) + seepage
    recent = running_mean(
        runoff / learned("usual_runoff", runoff, np.mean), exp(p["split_memory"]) / weather.step_days, 1
    )
    recent = np.minimum(recent, learned("most_recent_runoff", recent, np.max))
    quick = recent / (recent + exp(p["split_level"]))
    inflows = [water, runoff * (1 - quick), runoff * quick]
    return inflows, [*shares, wetness, quick], [*depths, runoff, delayed(runoff, 1)]


def _route(inflows: list[Floats], weights: Weights) -> Iterator[Floats]:
    """The outflow of each reservoir in each inflow's chain (a Nash cascade with unequal reservoirs)."""
    for flow, usual in zip(inflows, weights["usual_inflows"], strict=True):
        flow = flow + TINY
        for half_life in weights["half_lives"]:
            flow = running_mean(flow, half_life, usual)
            yield flow


def _gains_after(steps: int, weights: Weights) -> Floats:
    """What each reservoir's present outflow adds to the flow after that many dry steps."""
    kept = 0.5 ** (1 / weights["half_lives"])
    one_step = np.diag(kept)
    for row in range(1, len(kept)):
        one_step[row] += (1 - kept[row]) * one_step[row - 1]
    gains: Floats = weights["gains"].reshape(-1, len(kept)) @ np.linalg.matrix_power(one_step, steps)
    return gains.ravel()


def _delay(p: Parameters) -> float:
    return float(MOST_DELAY_STEPS * expit(p["delay"]))


def _daily_harmonics(record: RegularRecord, rows: Ints, weights: Weights) -> list[Floats]:
    return [np.ones(len(rows)), *daily(record.times(rows), record.layout.steps, float(weights["days"]), 6, 4)]
