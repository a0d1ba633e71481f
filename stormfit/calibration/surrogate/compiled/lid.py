"""A LID unit, as a stack of layers: surface, pavement, soil, and storage or a drainage mat. Some may be absent."""

import math

from stormfit.calibration.surrogate.compiled.infiltration import green_ampt
from stormfit.calibration.surrogate.compiled.jit import Record, compiled, record_type

LID = record_type(
    "area from_impervious from_pervious "
    "berm surface_voids conveyance ponded "
    "pavement pavement_voids open_share permeability pavement_life in_pavement "
    "soil porosity field_capacity wilting_point conductivity conductivity_slope moisture "
    "storage storage_voids seepage storage_life stored "
    "drain_coefficient drain_exponent drain_offset drain_delay opens_at closes_at "
    "treated dry_for flux overflow drainage",
    "kind covered returns drain_returns drain_to",
)
"""A layer's name stands for its thickness, and `ponded`, `in_pavement` and `stored` are water levels. A layer clogs
evenly, until `treated` reaches its `life`. `flux` is the greatest of the last step's flows."""
LAYERED, GREEN_ROOF, BARREL, ROOF = range(4)
# While no water moves faster than this, a unit takes steps of any length. It is 0.004 mm an hour.
STILL = 1e-9
DRIZZLE = 7e-9
"""Lighter rain than this does not hold a barrel's drain shut."""


@compiled
def treat(
    lid: Record, soil: Record, inflow: float, rain: float, evaporation: float, factor: float, step: Record
) -> tuple[float, float]:
    """Sets the unit's overflow and drainage at the step's end. Returns the depths that evaporated and that seeped away.

    Euler's method at the engine's own wet step, on which a unit's outflow depends a good deal.
    """
    left, evaporated, seeped = step.seconds, 0.0, 0.0
    while left > 0:
        is_waiting = lid.kind == BARREL and lid.stored > lid.drain_offset
        seconds = min(left, step.wet_step) if max(inflow, lid.flux) > STILL or is_waiting else left
        if lid.pavement > 0:
            clogged = min(1.0, lid.treated / lid.pavement_life)
            intake = min(inflow + lid.ponded * lid.surface_voids / seconds, lid.permeability * (1 - clogged))
        elif lid.soil > 0:
            intake = green_ampt(soil, inflow + lid.ponded / seconds, lid.ponded, factor, step.recovery, seconds)
        else:
            intake = 0.0 if lid.kind == ROOF else inflow + lid.ponded * lid.surface_voids / seconds
        lost, seepage = _advance(lid, inflow, intake, evaporation, seconds)
        evaporated, seeped, left = evaporated + lost * seconds, seeped + seepage * seconds, left - seconds
        lid.treated += inflow * seconds
        lid.dry_for = 0.0 if rain > DRIZZLE else lid.dry_for + seconds
    return evaporated, seeped


@compiled
def _advance(lid: Record, inflow: float, intake: float, evaporation: float, seconds: float) -> tuple[float, float]:
    """What each layer could pass on is found from the top down, and what the next has room for from the bottom up."""
    per_second = 1 / seconds
    in_pavement, stored = lid.in_pavement * lid.pavement_voids * per_second, lid.stored * lid.storage_voids * per_second
    soil_is_full = lid.soil > 0 and lid.moisture >= lid.porosity

    from_surface = max(0.0, min(evaporation, lid.ponded * lid.surface_voids * per_second))
    demand = 0.0 if intake > 0 and lid.pavement == 0 else max(0.0, evaporation - from_surface) * lid.open_share
    from_pavement = min(demand, in_pavement)
    from_soil = min(demand - from_pavement, (lid.moisture - lid.wilting_point) * lid.soil * per_second)
    from_storage = 0.0 if soil_is_full else min(demand - from_pavement - from_soil, stored)

    to_soil = intake
    if lid.pavement > 0:
        clogged = min(1.0, lid.treated / lid.pavement_life)
        to_soil = min(lid.permeability * (1 - clogged), max(0.0, in_pavement + intake - from_pavement))
    to_storage = _percolation(lid, from_soil, per_second) if lid.soil > 0 else to_soil

    storage_is_full = lid.stored >= lid.storage
    seepage, drainage = lid.seepage * (1 - min(1.0, lid.treated / lid.storage_life)), _drainage(lid, to_storage)
    if lid.storage == 0:
        seepage, drainage = min(seepage, to_storage), 0.0
    elif storage_is_full and (soil_is_full or (lid.soil == 0 and 0 < lid.pavement <= lid.in_pavement)):
        seepage = min(seepage, to_storage)
        drainage = min(drainage, to_storage - seepage)
    else:
        seepage = max(0.0, min(seepage, stored + to_storage - from_storage))
        above_drain = max(0.0, stored - lid.drain_offset * lid.storage_voids * per_second)
        passing = to_storage if storage_is_full and lid.kind != BARREL else 0.0
        drainage = max(0.0, min(drainage, above_drain + passing - seepage - from_storage))

    room = lid.storage * lid.storage_voids * per_second - stored
    to_storage = min(to_storage, room + seepage + drainage + from_storage)
    to_soil = min(to_soil, (lid.porosity - lid.moisture) * lid.soil * per_second + to_storage + from_soil)
    intake = min(intake, lid.pavement * lid.pavement_voids * per_second - in_pavement + to_soil + from_pavement)

    if lid.storage > 0:
        gain = (to_storage - seepage - drainage - from_storage) * seconds / lid.storage_voids
        lid.stored = _within(lid.stored + gain, 0.0, lid.storage)
    if lid.soil > 0:
        gain = (to_soil - to_storage - from_soil) * seconds / lid.soil
        lid.moisture = _within(lid.moisture + gain, lid.wilting_point, lid.porosity)
    if lid.pavement > 0:
        gain = (intake - to_soil - from_pavement) * seconds / lid.pavement_voids
        lid.in_pavement = _within(lid.in_pavement + gain, 0.0, lid.pavement)
    overflow = _overflow(lid, inflow - from_surface - intake, seconds)
    if lid.kind == ROOF:
        drainage = min(overflow, lid.drain_coefficient)
        overflow -= drainage
    lid.overflow, lid.drainage = overflow, drainage
    lid.flux = max(max(intake, to_soil), max(to_storage, seepage), max(drainage, overflow))
    return from_surface + from_pavement + from_soil + from_storage, seepage


@compiled
def _within(level: float, empty: float, full: float) -> float:
    """A full layer behaves differently, so rounding must not decide whether it is one."""
    return full if level > full - 1e-12 else max(level, empty)


@compiled
def _percolation(lid: Record, evaporation: float, per_second: float) -> float:
    """K exp(−s (φ − θ)), down to field capacity."""
    free = (lid.moisture - lid.field_capacity) * lid.soil * per_second - evaporation
    if free <= 0:
        return 0.0
    return min(free, lid.conductivity * math.exp(-lid.conductivity_slope * (lid.porosity - lid.moisture)))


@compiled
def _drainage(lid: Record, percolation: float) -> float:
    """C (h − offset)^n. The head h rises into the layers above once those below are full. A mat's n is Manning's."""
    head = lid.stored
    if lid.kind == GREEN_ROOF and lid.drain_coefficient == 0:
        return percolation
    if lid.kind == LAYERED and lid.stored >= lid.storage:
        wetness = 1.0
        if lid.soil > 0:
            wetness = max(0.0, (lid.moisture - lid.field_capacity) / (lid.porosity - lid.field_capacity))
        head += wetness * lid.soil
        if wetness >= 1:
            head += lid.in_pavement + (lid.ponded if lid.in_pavement >= lid.pavement > -lid.soil else 0.0)
    is_shut = lid.dry_for < lid.drain_delay or head <= (lid.closes_at if lid.drainage > 0 else lid.opens_at)
    if is_shut or head <= lid.drain_offset:
        return 0.0
    return lid.drain_coefficient * (head - lid.drain_offset) ** lid.drain_exponent


@compiled
def _overflow(lid: Record, gain: float, seconds: float) -> float:
    """Over the berm by Manning's equation, or at once where the surface has no roughness, slope or width."""
    above = lid.ponded - lid.berm
    overflow = min(lid.conveyance * above ** (5 / 3), above / seconds) if above > 0 else 0.0
    lid.ponded = max(0.0, lid.ponded + (gain - overflow) * seconds / lid.surface_voids)
    if lid.conveyance == 0 and lid.ponded > lid.berm:
        overflow, lid.ponded = (lid.ponded - lid.berm) * lid.surface_voids / seconds, lid.berm
    return overflow
