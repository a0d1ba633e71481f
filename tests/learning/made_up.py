"""Made-up records. Their catchment is built differently from the product's conceptual model."""

from dataclasses import replace

import numpy as np

from stormfit.learning.predictor import Predictor
from stormfit.learning.spec import TrainingSpec
from stormfit.series.dataset import Column, Dataset

START = np.datetime64("2020-01-01T00:00:00")
HOUR, DAY = 3600, 86_400
FORECAST = {"mode": "forecast", "lead_steps": 2}
LINEAR = {
    "method": {"name": "dynamic_regression", "penalty": 0.001},
    "lags": 3,
    "memory": True,
    "transform": "none",
    "residual": True,
}
"""Leaves nothing to choose, so it is quick."""


def stamps(count, step=HOUR):
    return START + np.arange(count) * np.timedelta64(step, "s")


def at(row, step=HOUR):
    return (START + np.timedelta64(row * step, "s")).item()


def showers(count, seed=0):
    random = np.random.default_rng(seed)
    wet = np.convolve(random.random(count) < 0.03, np.ones(4))[:count] > 0
    return np.round(wet * random.exponential(2, count), 2)


def runoff(rain):
    """A store that spills, and then a reservoir that drains faster the fuller it is."""
    held, stored, flow = 0.0, 2.0, []
    for depth in rain:
        flow.append(0.2 + (out := min(stored, 0.08 * stored**1.3)))
        held = 0.97 * held + 0.7 * depth
        stored += 0.3 * depth + max(held - 6, 0) - out
        held = min(held, 6)
    return np.array(flow)


def dataset(times, **columns):
    units = {"flow": "m3/s", "rain": "mm", "temp": "degC"}
    return Dataset(
        tuple(Column(name, times, np.asarray(each, float), units.get(name)) for name, each in columns.items())
    )


def catchment(count=800, seed=0, step=HOUR):
    random, rain = np.random.default_rng(seed + 100), showers(count, seed)
    flow = runoff(rain) * random.normal(1, 0.02, count)
    return dataset(stamps(count, step), flow=flow, rain=rain, temp=random.normal(12, 3, count))


def seasonal_basin(years=5):
    """Daily. Summer dries the soil, and a slow aquifer carries the wet season's water into it."""
    random, days = np.random.default_rng(0), np.arange(365 * years)
    summer = -np.cos(2 * np.pi * days / 365.25)
    rain = np.round((random.random(len(days)) < 0.45 - 0.2 * summer) * random.exponential(7, len(days)), 1)
    soil, aquifer, channel, flow = 100.0, 100.0, 0.0, []
    for depth, season in zip(rain, summer, strict=True):
        excess = depth * min(soil / 150, 1) ** 3
        soil = (soil + depth - excess) * (1 - 0.015 * (1 + season))
        aquifer, channel = 0.98 * aquifer + 0.6 * excess, 0.6 * channel + 0.4 * excess
        flow.append(0.02 * aquifer + 0.4 * channel)
    temperature = 11 + 7 * summer + random.normal(0, 2, len(days))
    return dataset(stamps(len(days), DAY), flow=flow, rain=rain, temp=temperature)


def zoned(data):
    return Dataset(tuple(replace(each, clock="utc") for each in data.columns))


def without(data, name):
    return Dataset(tuple(each for each in data.columns if each.name != name))


def changed(data, name, **fields):
    return Dataset(tuple(replace(each, **fields) if each.name == name else each for each in data.columns))


def edited(data, name, rows, values):
    new = data.column(name).values.copy()
    new[rows] = values
    return changed(data, name, values=new)


def cut(data, rows):
    return Dataset(tuple(replace(each, times=each.times[rows], values=each.values[rows]) for each in data.columns))


def spec(**fields):
    return TrainingSpec(**{"flow": "flow", "rain": ["rain"]} | fields)


def predictor(outcome):
    return Predictor.from_bytes(outcome.files["predictor.npz"])


def series(outcome, name):
    return next(each for each in outcome.series if each.name == name)
