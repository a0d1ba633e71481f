"""Snow and soil: the stores that decide how much of the rain runs off, and when.

Water is measured in days of mean rain, so that the same priors suit any climate and unit.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import exp
from typing import Literal

import numpy as np
from scipy.special import expit, ndtri

from stormfit.arrays import Floats
from stormfit.learning.records.filters import recurrence, running_mean

Soil = Literal["none", "index", "bucket"]
Parameters = Mapping[str, float]

# Each parameter's prior mean and deviation. Those that must be positive are logarithms.
SOIL_PRIORS = {"capacity": (3.5, 1.2), "evaporation": (-1, 1), "shape": (1, 0.6), "drainage": (-6, 1.5)}
BUCKET_PRIORS = {"evaporation_shape": (0, 1)}
WARMTH_PRIORS = {"evaporation_per_degree": (0.05, 0.05)}
SEASON_PRIORS = {"evaporation_sin": (0, 0.5), "evaporation_cos": (0, 0.5)}
SNOW_PRIORS = {
    "snowfall_below": (1, 2),
    "melt_above": (0, 2),
    "melt_rate": (0, 0.7),
    "relief": (0.7, 0.7),
    "cold_content": (-1, 1),
    "undercatch": (0, 0.3),
}
SNOW_SEASON_PRIORS = {"melt_sin": (0, 0.5), "melt_cos": (0, 0.5)}
BANDS = ndtri((np.arange(7) + 0.5) / 7)
"""Equal areas of a catchment whose temperatures are spread normally."""
HALF_COVER = 5
"""The snowpack that covers half of a band."""


@dataclass(frozen=True)
class Weather:
    rain: Floats
    temperature: Floats
    """In °C."""
    usual_temperature: float
    season: list[Floats]
    step_days: float


def snow(weather: Weather, p: Parameters) -> dict[str, Floats]:
    """A degree-day snowpack in each elevation band: melt = rate × max(smoothed temperature − threshold, 0).

    The maximum and the change from rain to snow are smoothed, so that the fit has derivatives.
    """
    days, (sin, cos) = weather.step_days, weather.season
    warmth = running_mean(weather.temperature, exp(p["cold_content"]) / days, weather.temperature[0]) - p["melt_above"]
    rate = np.exp(p["melt_rate"] + p["melt_sin"] * sin + p["melt_cos"] * cos) * days
    rain, fallen, pack, cover = np.zeros((4, len(warmth)))
    for offset in BANDS * exp(p["relief"]):
        frozen = weather.rain * expit(p["snowfall_below"] - weather.temperature - offset)
        fall, degrees = frozen * exp(p["undercatch"]), warmth + offset
        # A store that cannot go below zero is its running balance less the lowest balance so far.
        balance = np.cumsum(fall - rate * (degrees + np.sqrt(degrees**2 + 1)) / 2)
        band = balance - np.minimum(np.minimum.accumulate(balance), 0)
        rain += weather.rain - frozen
        fallen += fall
        pack += band
        cover += band / (band + HALF_COVER)
    melt = np.maximum(fallen - np.diff(pack, prepend=0), 0)
    return {
        name: each / len(BANDS) for name, each in {"rain": rain, "melt": melt, "pack": pack, "cover": cover}.items()
    }


def soil(kind: Soil, water: Floats, weather: Weather, p: Parameters) -> tuple[Floats, Floats, Floats]:
    """The wetness s, the share of the water that runs off (s^shape), and the water that seeps out.

    The `index` is a wetness index as in IHACRES: ds/dt = wetting × (1 − s) − (drying + drainage) × s.
    """
    days, (sin, cos) = weather.step_days, weather.season
    capacity, shape, drainage = exp(p["capacity"]), exp(p["shape"]), exp(p["drainage"]) * days
    demand = p["evaporation"] + p["evaporation_sin"] * sin + p["evaporation_cos"] * cos
    demand += p["evaporation_per_degree"] * np.clip(weather.temperature - weather.usual_temperature, -50, 50)
    wetting, drying = water / capacity, np.exp(demand) * (days / capacity)
    if kind == "bucket":
        steps_an_hour = max(round(1 / 24 / days), 1)
        wetness, share, seepage = _bucket(wetting, drying, shape, drainage, exp(p["evaporation_shape"]), steps_an_hour)
        return wetness, share, seepage * capacity
    change = wetting + drying + drainage
    kept = np.exp(-change)
    balanced = 1 / (1 + exp(p["evaporation"]) + exp(p["drainage"]) * capacity)
    wetness = recurrence(kept, (1 - kept) * wetting / change, balanced)
    return wetness, wetness**shape, np.zeros(len(water))


def _bucket(
    wetting: Floats, drying: Floats, shape: float, drainage: float, evaporation_shape: float, every: int
) -> tuple[Floats, Floats, Floats]:
    """A soil store as in HBV, which unlike the index keeps a water balance.

    With e the `evaporation_shape`: ds/dt = wetting × (1 − s^shape) − drying × (1 + e) s / (1 + e s) − drainage × s³.
    Each step depends on the last, hence the plain loop. In dry weather it takes `every` steps at a time.
    """
    visited = wetting > 0
    visited[::every] = True
    rows = np.flatnonzero(visited)
    demands = np.diff(np.cumsum(drying)[rows], prepend=0) * (1 + evaporation_shape)
    drainages = np.diff(rows, prepend=-1) * drainage
    level, levels, shares = 0.7, [], []
    for rain, demand, drain in zip(wetting[rows].tolist(), demands.tolist(), drainages.tolist(), strict=True):
        share = 0.0
        if rain > 0:
            midway = min(1.0, level + rain / 2 * (1 - level**shape))
            share = max(midway**shape, 1 - (1 - level) / rain)
            level = min(1.0, level + rain * (1 - share))
        level /= 1 + demand / (1 + evaporation_shape * level) + drain * level * level
        levels.append(level)
        shares.append(share)
    latest = np.cumsum(visited) - 1
    wetness = np.array(levels)[latest]
    return wetness, np.array(shares)[latest], drainage * wetness * wetness * wetness
