"""The engine's mass balance errors, with their cause where the model shows it."""

from collections.abc import Iterator, Mapping

from stormfit.schema import Notice
from stormfit.series.units import convert
from stormfit.swmm.document import fold
from stormfit.swmm.hydraulics import shortest_wave_time
from stormfit.swmm.in_force import lid_types
from stormfit.swmm.model import Model
from stormfit.swmm.options import duration, option_is_on, option_row

# In per cent. Above the first an error is reported. Above the second, routed flows are no evidence of anything.
REPORTED_ERROR, UNSTABLE_ERROR = 5, 10
LONGEST_SOUND_WET_STEP = 300


def is_unstable(continuity: Mapping[str, float]) -> bool:
    return abs(continuity.get("routing", 0)) > UNSTABLE_ERROR


def continuity_warnings(model: Model, continuity: Mapping[str, float]) -> Iterator[Notice]:
    for name, error in continuity.items():
        if abs(error) > REPORTED_ERROR:
            cause = _runoff_cause(model, error) if name == "runoff" else _routing_cause(model)
            cause = cause or "Its cause does not show in the model's settings: see SWMM's status report."
            yield Notice(code="continuity", detail=f"The {name} continuity error is {error:.1f}%. {cause}")


def _runoff_cause(model: Model, error: float) -> str | None:
    covered = 100 * _covered_barrel_share(model)
    if covered and abs(error - covered) <= REPORTED_ERROR:
        return (
            f"Covered rain barrels take up {covered:.1f}% of the area, and SWMM drops the rain that falls on them. "
            "If that rain does reach the drains, uncover the barrels or correct their area."
        )
    if model.options.wet_step > LONGEST_SOUND_WET_STEP:
        return f"WET_STEP is {duration(model.options.wet_step)}, which is long for runoff. Try 5 minutes or less."
    return None


def _covered_barrel_share(model: Model) -> float:
    document, types = model.document, lid_types(model)
    layers = document.rows("LID_CONTROLS")
    covered = {row.key for row in layers if types.get(row.key) == "RB" and row.has(1, "STORAGE") and row.has(6, "YES")}
    units = [row for row in document.rows("LID_USAGE") if fold(row.token(1)) in covered]
    area = sum(row.number(2) * row.number(3) for row in units)
    land = sum(row.number(3) for row in model.network.subcatchments.values())
    return area / convert(land, *(("ac", "ft2") if model.options.is_us else ("ha", "m2"))) if area and land else 0


def _routing_cause(model: Model) -> str | None:
    options, document = model.options, model.document
    variable = option_row(document, "VARIABLE_STEP")
    is_fixed = variable is not None and not variable.number(1)
    if options.routing == "DYNWAVE" and is_fixed and options.routing_step > (limit := shortest_wave_time(model)):
        return (
            f"The routing step is fixed at {options.routing_step:g} s, but a wave crosses the shortest conduit in "
            f"{limit:.2g} s, so the run is unstable. Shorten ROUTING_STEP, or set VARIABLE_STEP to 0.75."
        )
    if option_is_on(document, "SKIP_STEADY_STATE"):
        return "SKIP_STEADY_STATE holds flows still while the inflows change. Try it with NO."
    return None
