"""The water balance of all subcatchments, step by step."""

from typing import NamedTuple

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.compiled.groundwater import AQUIFER, recharge, room_in
from stormfit.calibration.surrogate.compiled.infiltration import SOIL, infiltrate
from stormfit.calibration.surrogate.compiled.jit import Record, Records, compiled, compiled_and_cached, record_type
from stormfit.calibration.surrogate.compiled.lid import LID, treat
from stormfit.calibration.surrogate.compiled.reservoir import SURFACE, run_off

BARE, IMPERVIOUS, PERVIOUS = range(3)
"""A subcatchment's surfaces. The first is impervious too, but has no depression storage."""
SUBCATCHMENT = record_type(
    "area open_area pervious_share returned",
    "rain onto_impervious onto_pervious outlet meter first_lid end_lid aquifer "
    "roughness_pattern storage_pattern infiltration_pattern",
)
"""`open_area` is what LID units leave, and `returned` the flow that they send to the pervious surface. `rain` and
the two `onto` are columns of the rainfall, which differ under snow. `outlet` and `meter` are places in the list of
receivers: first the subcatchments, then the flows that are asked for."""
STEP = record_type("seconds wet_step evaporation evaporation_in_rain recovery", "month")


class CatchmentTables(NamedTuple):
    """Parameters and state. The first three have a row for each subcatchment."""

    subcatchments: Records
    surfaces: Records
    soils: Records
    lids: Records
    lid_soils: Records
    aquifers: Records

    def copy(self) -> "CatchmentTables":
        return CatchmentTables(*(table.copy() for table in self))


def simulate(catchment: CatchmentTables, steps: Records, rain: Floats, monthly: Floats, outflows: int) -> Floats:
    """Flows by outflow and time: at the start, and at the end of each step.

    `rain` is by step and column, and `monthly` by pattern and month.
    """
    flows = np.zeros((outflows, len(steps) + 1))
    receivers = np.zeros((2, len(catchment.subcatchments) + outflows))
    _simulate(*catchment.copy(), steps, rain, monthly, receivers, flows)
    return flows


def preload() -> None:
    """Loads the machine code, or compiles it the first time, so that no job has to wait for that."""
    tables = (
        np.zeros((0, 3) if each is SURFACE else 0, each) for each in (SUBCATCHMENT, SURFACE, SOIL, LID, SOIL, AQUIFER)
    )
    simulate(CatchmentTables(*tables), np.zeros(0, STEP), np.zeros((0, 0)), np.zeros((0, 0)), 0)


@compiled_and_cached
def _simulate(
    subcatchments: Records,
    surfaces: Records,
    soils: Records,
    lids: Records,
    lid_soils: Records,
    aquifers: Records,
    steps: Records,
    rainfall: Floats,
    monthly: Floats,
    receivers: Floats,
    flows: Floats,
) -> None:
    """As in the engine, water that runs onto another surface arrives there in the next step."""
    count, arriving, leaving = len(subcatchments), receivers[0], receivers[1]
    for now in range(len(steps)):
        step = steps[now]
        for at in range(len(leaving)):
            arriving[at], leaving[at] = leaving[at], 0.0
        for at in range(count):
            land = subcatchments[at]
            if land.area == 0:
                continue
            bare, impervious, pervious = surfaces[at, BARE], surfaces[at, IMPERVIOUS], surfaces[at, PERVIOUS]
            rain, run_on = rainfall[now, land.rain], arriving[at] / (land.open_area or land.area)
            evaporation = step.evaporation_in_rain if rain > 0 else step.evaporation
            factor, infiltrated, evaporated = monthly[land.infiltration_pattern, step.month], 0.0, 0.0

            onto_impervious, onto_pervious = rainfall[now, land.onto_impervious], rainfall[now, land.onto_pervious]
            to_pervious = land.returned + _diverted(bare) + _diverted(impervious)
            to_impervious = _diverted(pervious) / impervious.area if impervious.area > 0 else 0.0
            evaporated += _wet(bare, onto_impervious + run_on, evaporation, 1.0, 1.0, step)
            evaporated += _wet(impervious, onto_impervious + run_on + to_impervious, evaporation, 1.0, 1.0, step)
            if pervious.area > 0:
                inflow = run_on + to_pervious / pervious.area
                rate = infiltrate(soils[at], onto_pervious, inflow, pervious.depth, factor, step.recovery, step.seconds)
                if land.aquifer >= 0:
                    rate = min(rate, room_in(aquifers[land.aquifer]) / land.pervious_share / step.seconds)
                storage, roughness = (
                    monthly[land.storage_pattern, step.month],
                    monthly[land.roughness_pattern, step.month],
                )
                evaporated += _wet(pervious, onto_pervious + inflow - rate, evaporation, storage, roughness, step)
                infiltrated = rate * pervious.area

            off_impervious, off_pervious = _undiverted(bare) + _undiverted(impervious), _undiverted(pervious)
            runoff, land.returned = off_impervious + off_pervious, 0.0
            for number in range(land.first_lid, land.end_lid):
                lid = lids[number]
                if lid.area == 0:
                    continue
                captured = lid.from_impervious * off_impervious + lid.from_pervious * off_pervious
                inflow = captured / lid.area + (0.0 if lid.covered else rain) + (0.0 if land.open_area else run_on)
                lost, seeped = treat(lid, lid_soils[number], inflow, rain, evaporation, factor, step)
                evaporated += lost * lid.area / step.seconds
                infiltrated += seeped * lid.area / step.seconds
                overflow, drainage = lid.overflow * lid.area, lid.drainage * lid.area
                land.returned += lid.returns * overflow + lid.drain_returns * drainage
                runoff += (1 - lid.returns) * overflow - captured
                leaving[lid.drain_to] += (1 - lid.drain_returns) * drainage
                leaving[land.meter] += (1 - lid.drain_returns) * drainage
            leaving[land.outlet] += runoff
            leaving[land.meter] += runoff

            if land.aquifer >= 0 and land.pervious_share > 0:
                aquifer, potential = aquifers[land.aquifer], step.evaporation * land.pervious_share
                unmet, factor = potential - evaporated / land.area, monthly[aquifer.evaporation_pattern, step.month]
                recharge(aquifer, infiltrated / land.area, potential, unmet, factor, step)
                leaving[aquifer.outlet] += aquifer.flow * land.area
        for at in range(len(flows)):
            flows[at, now + 1] = leaving[count + at]


@compiled
def _wet(
    surface: Record, inflow: float, evaporation: float, storage_factor: float, roughness_factor: float, step: Record
) -> float:
    """Returns the flow that evaporates, which only water that stood on the surface at the step's start can."""
    if surface.area == 0 or (surface.depth == 0 and inflow == 0 and evaporation >= 0):
        surface.runoff = 0.0
        return 0.0
    evaporation = min(evaporation, surface.depth / step.seconds)
    conveyance = surface.conveyance / roughness_factor if roughness_factor > 0 else 0.0
    run_off(surface, inflow - evaporation, surface.storage * storage_factor, conveyance, step.seconds)
    return evaporation * surface.area


@compiled
def _diverted(surface: Record) -> float:
    return surface.runoff * surface.area * (1 - surface.to_outlet)


@compiled
def _undiverted(surface: Record) -> float:
    return surface.runoff * surface.area * surface.to_outlet
