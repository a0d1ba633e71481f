"""Short made-up records of rain and flow, with the faults of real ones. None comes from Stormfit's conceptual model."""

from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pyswmm import Nodes, Simulation
from scipy.signal import fftconvolve, lfilter
from scipy.stats import gamma

from stormfit.arrays import Floats
from stormfit.series.dataset import Column, Dataset
from stormfit.swmm.engine.runfile import section_text

START = np.datetime64("2021-03-01T00:00:00")
MINUTES = 15
PER_HOUR = 60 // MINUTES
PER_DAY = 24 * PER_HOUR
UNRECORDED_STORMS = 3
"""A record starts on a catchment that earlier storms have wetted."""
TEST_STORMS = 8
Random = np.random.Generator
Sections = dict[str, list[list[object]]]


def _between(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _wander(random: Random, count: int, hours: float) -> Floats:
    """Noise with a deviation of 1, which forgets itself in `hours`."""
    kept = np.exp(-1 / (hours * PER_HOUR))
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], random.normal(size=count), zi=[kept * random.normal()])[0]


def _storm(random: Random, depth: float, hours: float) -> Floats:
    count = max(2, round(hours * PER_HOUR))
    bursts = np.maximum(np.exp(_wander(random, count, 0.7)) - 0.4, 0) + 1e-3
    return depth * bursts / bursts.sum()


def _spells(random: Random, storms: int) -> list[Floats]:
    """Each is a few dry hours, a storm, and the days until the next, perhaps with a shower. In mm."""
    depth, hours, days = _between(random, 10, 22), _between(random, 4, 14), random.uniform(1.5, 4)
    spells = []
    for _ in range(storms):
        after = np.zeros(round((0.5 + random.exponential(days)) * PER_DAY))
        shower = _storm(random, random.exponential(1.5), 2)
        at = random.integers(len(after) - len(shower))
        after[at : at + len(shower)] = shower * (random.random() < 0.6)
        storm = _storm(random, depth * random.lognormal(0, 0.65), hours * random.lognormal(0, 0.6))
        spells.append(np.r_[np.zeros(6 * PER_HOUR), storm, after])
    return spells


def _engine(rain: Floats, random: Random, sections: Sections) -> Floats:
    """The flow that SWMM gives at the outfall `Out`."""
    times = [START.item() + timedelta(minutes=MINUTES * row) for row in range(len(rain) + 2)]
    sections = {
        "OPTIONS": [
            ["FLOW_UNITS", "LPS"], ["INFILTRATION", "HORTON"], ["FLOW_ROUTING", "STEADY"], ["ROUTING_STEP", 300],
            ["START_DATE", f"{times[0]:%m/%d/%Y}"], ["END_DATE", f"{times[-1] + timedelta(1):%m/%d/%Y}"],
            ["WET_STEP", "0:05:00"], ["DRY_STEP", "0:15:00"], ["REPORT_STEP", "1:00:00"],
        ],
        "EVAPORATION": [["MONTHLY", *random.uniform(0.6, 1.4) * np.array([1, 1, 1.5, 2, 3, 4, 4, 4, 3, 2, 1, 1])]],
        "RAINGAGES": [["Rain", "VOLUME", f"0:{MINUTES}", 1, "TIMESERIES", "Rain"]],
        "OUTFALLS": [["Out", 0, "FREE"]],
        **sections,
        "TIMESERIES": [f"Rain {times[row]:%m/%d/%Y %H:%M} {rain[row]:.4f}".split() for row in np.flatnonzero(rain)],
    }  # fmt: skip
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.inp")
        path.write_text("".join(section_text(name, (map(str, row) for row in rows)) for name, rows in sections.items()))
        with Simulation(str(path)) as simulation:
            outfall = Nodes(simulation)["Out"]
            simulation.step_advance(60 * MINUTES)
            return np.array([outfall.total_inflow for _ in simulation])[: len(rain)]


def _land(random: Random, impervious: float) -> Sections:
    return {
        "SUBCATCHMENTS": [["Land", "Rain", "Out", 20, impervious, _between(random, 60, 600), 1, 0]],
        "SUBAREAS": [["Land", 0.015, 0.2, random.uniform(0.5, 2.5), random.uniform(2, 6), 25, "OUTLET"]],
        "INFILTRATION": [["Land", _between(random, 15, 60), _between(random, 1, 8), 3, 6, 0]],
    }


def _routed(inflow: Floats, hours: float, shape: float) -> Floats:
    """Through a gamma-shaped unit hydrograph, whose mean delay is `hours`."""
    shares = np.diff(gamma.cdf(np.arange(len(inflow) + 1) / PER_HOUR, shape, scale=hours / shape))
    return np.maximum(fftconvolve(inflow, shares)[: len(inflow)], 0)


def _with_sewage(wet: Floats, random: Random) -> Floats:
    """Adds dry-weather flow with a mean of 1, which a large storm multiplies by 2 to 8."""
    day, hour = np.divmod(np.arange(len(wet)) / PER_HOUR, 24)
    late = hour - (day % 7 >= 5) * random.uniform(0, 2)
    peaks = ((random.uniform(7, 10), 5), (random.uniform(18, 21), 3), (14, 1))
    use = sum(np.exp(sharpness * (np.cos((late - at) * np.pi / 12) - 1)) for at, sharpness in peaks)
    sewage = 1 + random.uniform(0.25, 0.7) * (use / np.mean(use) - 1)
    return sewage + wet * _between(random, 1, 7) / np.quantile(wet, 0.995)


def rdii(rain: Floats, random: Random) -> Floats:
    """A sanitary sewer with SWMM's three unit hydrographs, and perhaps an initial abstraction."""
    loss = random.choice([0, 0, 3, 6])
    rows = [
        ["UH", "All", term, _between(random, 0.005, 0.03), _between(random, hours, 3 * hours), ratio, loss, 2, 0]
        for term, hours, ratio in (("Short", 0.7, 2), ("Medium", 3, 3), ("Long", 10, 5))
    ]
    wet = _engine(rain, random, {"HYDROGRAPHS": [["UH", "Rain"], *rows], "RDII": [["Out", "UH", 100]]})
    return _with_sewage(wet, random)


def antecedent(rain: Floats, random: Random) -> Floats:
    """A sanitary sewer whose quick and slow infiltration grow with the rain of the days before."""
    recent = _routed(rain, _between(random, 24, 240), 1) / rain.mean()
    season = np.exp(random.uniform(0, 0.25) * _wander(random, len(rain), 1000))
    wet = sum(
        _between(random, 0.4, 2)
        * _routed(rain * season * (_between(random, 0.3, 4) + recent), _between(random, hours, 3 * hours), shape)
        for hours, shape in ((1.5, random.uniform(1.5, 4)), (10, 1.3), (50, 1))
    )
    return _with_sewage(wet, random)


def groundwater(rain: Floats, random: Random) -> Floats:
    """A sanitary sewer with a little direct inflow, which also drains SWMM's aquifer."""
    sections = _land(random, _between(random, 1, 6)) | {
        "INFILTRATION": [["Land", 100, 30, 3, 6, 0]],
        "AQUIFERS": [["Soil", 0.42, 0.12, 0.28, _between(random, 20, 150), 12, 15, 0.35, 1, 0.002, 0, 1, 0.29]],
        "GROUNDWATER": [["Land", "Soil", "Out", 1.6, _between(random, 0.002, 0.02), 1.5, 0, 0, 0, 0, 1]],
    }
    return _with_sewage(_routed(_engine(rain, random, sections), _between(random, 0.7, 3), 2), random)


def throttled(rain: Floats, random: Random) -> Floats:
    """A combined sewer, whose pipe limits the highest flows."""
    wet = _routed(urban(rain, random), _between(random, 0.5, 3), 2)
    capacity = np.quantile(wet, 0.99) * random.uniform(0.8, 2.5)
    return _with_sewage(np.tanh(wet / capacity), random)


def urban(rain: Floats, random: Random) -> Floats:
    """Runoff from paved and pervious land in SWMM."""
    return _routed(_engine(rain, random, _land(random, random.uniform(15, 70))), _between(random, 0.2, 1), 2)


def roof(rain: Floats, random: Random) -> Floats:
    """SWMM's green roof."""
    soil = [random.uniform(40, 120), 0.5, random.uniform(0.2, 0.35), 0.1, _between(random, 30, 300), 15, 50]
    layers = [["GR"], ["SURFACE", 20, 0.1, 0.1, 2, 0], ["SOIL", *soil], ["DRAINMAT", 20, 0.5, _between(random, 0.1, 1)]]
    sections = _land(random, 0) | {
        "SUBCATCHMENTS": [["Land", "Rain", "Out", 0.05, 0, 20, 2, 0]],
        "LID_CONTROLS": [["Roof", *layer] for layer in layers],
        "LID_USAGE": [["Land", "Roof", 1, 500, 20, 30, 0, 0]],
    }
    return _engine(rain, random, sections)


KINDS: list[Callable[[Floats, Random], Floats]] = [rdii, antecedent, groundwater, throttled, urban, roof]


def _gauged(spells: list[Floats], random: Random) -> Floats:
    """The gauge is some way off: it misjudges each storm and each burst, and tips in steps of 0.2 mm."""
    error = random.uniform(0.05, 0.3)
    rain = np.concatenate([each * random.lognormal(0, error) for each in spells])
    rain *= np.exp(error * _wander(random, len(rain), 1))
    return 0.2 * np.diff(np.floor(np.cumsum(rain) / 0.2), prepend=0)


def _metered(flow: Floats, random: Random) -> Floats:
    """With noise that persists, a drifting base flow, and one time in four a clock that jumps by an hour."""
    count = len(flow)
    flow = flow + np.quantile(flow, 0.2) * random.uniform(0, 0.15) * _wander(random, count, 500)
    flow *= np.exp(random.uniform(0.02, 0.08) * _wander(random, count, _between(random, 1, 12)))
    flow *= random.lognormal(0, random.uniform(0.01, 0.05), count)
    if random.random() < 0.25:
        jump = random.integers(PER_HOUR, count)
        flow[jump:] = flow[jump - PER_HOUR : -PER_HOUR].copy()
    return flow


def made_up_record(number: int) -> tuple[str, Dataset, np.datetime64]:
    """Its kind, its columns and the start of its test period. It has 4 to 25 storms to train on."""
    random, kind = np.random.default_rng(number), KINDS[number % len(KINDS)]
    storms = round(_between(random, 4, 25))
    spells = _spells(random, UNRECORDED_STORMS + storms + TEST_STORMS)
    flow, rain = _metered(kind(np.concatenate(spells), random), random), _gauged(spells, random)
    # The longer records have the longer steps, which keeps the suite quick.
    every = 1 if storms < 9 else 2 if storms < 16 else 4
    starts = np.cumsum([0, *map(len, spells)])
    rows = np.arange(starts[UNRECORDED_STORMS] // every * every, len(rain), every)
    times, totals = START + np.arange(len(rain)) * np.timedelta64(MINUTES, "m"), np.convolve(rain, np.ones(every))
    columns = Column("flow", times[rows], flow[rows], "L/s"), Column("rain", times[rows], totals[rows], "mm")
    return kind.__name__, Dataset(columns), times[starts[-1 - TEST_STORMS]]
