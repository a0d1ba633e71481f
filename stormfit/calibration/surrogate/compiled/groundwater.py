"""An aquifer of two zones: an unsaturated one of even moisture, above a saturated one."""

import math

from stormfit.calibration.surrogate.compiled.columns import FOOT
from stormfit.calibration.surrogate.compiled.jit import Record, compiled, record_type
from stormfit.calibration.surrogate.compiled.reservoir import relaxed

AQUIFER = record_type(
    "thickness porosity wilting_point field_capacity conductivity conductivity_slope tension_slope "
    "upper_share evaporation_depth seepage threshold a1 b1 from_channel a3 "
    "moisture table flow",
    "evaporation_pattern outlet",
)
"""Heights count from the bottom. The flow is a1 (table − threshold)^b1 − from_channel + a3 × table, for unit area."""
# The most that the moisture, and the water table in metres, may change in a step. Smaller values take more steps.
MOISTURE_STEP, TABLE_STEP = 0.001, 0.01
SHORTEST_STEP_SECONDS = 30.0
MARGIN = 0.001
"""The upper zone keeps this much room for water, and is at least this many feet deep."""


@compiled
def room_in(aquifer: Record) -> float:
    """The depth of water that the upper zone can still take."""
    return (aquifer.thickness - aquifer.table) * (aquifer.porosity - aquifer.moisture)


@compiled
def recharge(aquifer: Record, infiltration: float, potential: float, unmet: float, factor: float, step: Record) -> None:
    """Advances dθ/dt = (f − e_U − f_U) / d_U and d(d_L)/dt = (f_U − e_L − f_L − f_G) / (φ − θ), and sets the flow f_G.

    The exponential Euler method, for each zone. `potential` is the evaporation over the pervious area,
    `unmet` what the surface has left of it, and `factor` the month's factor on the upper zone's share.
    """
    left, share = step.seconds, aquifer.upper_share * factor
    unmet = 0.0 if infiltration > 0 else max(0.0, unmet)
    while left > 0:
        upper, pores = aquifer.thickness - aquifer.table, aquifer.porosity - aquifer.moisture
        from_upper = min(share * potential, unmet) if aquifer.moisture > aquifer.wilting_point else 0.0
        reached = 1 - upper / aquifer.evaporation_depth if upper < aquifer.evaporation_depth else 0.0
        from_lower = min(reached * (1 - share) * potential, unmet - from_upper)
        percolation, rate_constant, free = 0.0, 0.0, max(0.0, aquifer.moisture - aquifer.field_capacity)
        if free > 0:
            conductivity = aquifer.conductivity * math.exp(-aquifer.conductivity_slope * pores)
            percolation = conductivity * (1 + 2 * aquifer.tension_slope * free / upper)
            steepness = aquifer.conductivity_slope * percolation + 2 * conductivity * aquifer.tension_slope / upper
            rate_constant = steepness / upper
        flow, steepness = _lateral_flow(aquifer)
        gain, loss = infiltration - from_upper, from_lower + flow + aquifer.seepage * aquifer.table / aquifer.thickness
        longest = min(MOISTURE_STEP * upper / abs(gain - percolation), TABLE_STEP * pores / abs(percolation - loss))
        seconds = min(left, max(SHORTEST_STEP_SECONDS, longest))
        left -= seconds
        percolation = gain - (gain - percolation) * relaxed(rate_constant, seconds) / seconds
        percolation = max(0.0, min(percolation, gain + free * upper / seconds))
        aquifer.moisture = max(aquifer.wilting_point, aquifer.moisture + (gain - percolation) * seconds / upper)
        aquifer.table = max(0.0, aquifer.table + (percolation - loss) / pores * relaxed(steepness / pores, seconds))
        if aquifer.moisture >= aquifer.porosity:
            aquifer.moisture, aquifer.table = aquifer.porosity - MARGIN, aquifer.thickness
        aquifer.table = min(aquifer.table, aquifer.thickness - MARGIN * FOOT)
    aquifer.flow = min(_lateral_flow(aquifer)[0], aquifer.table * aquifer.porosity / step.wet_step)


@compiled
def _lateral_flow(aquifer: Record) -> tuple[float, float]:
    """And its derivative by the water table. As in a cheap run, the channel has no water to give back."""
    head = aquifer.table - aquifer.threshold
    if head <= 0:
        return 0.0, 0.0
    own = aquifer.a1 * head**aquifer.b1
    flow = own - aquifer.from_channel + aquifer.a3 * aquifer.table
    return (flow, max(0.0, aquifer.b1 * own / head + aquifer.a3)) if flow > 0 else (0.0, 0.0)
