"""Values that stand in a model, but that another of its settings makes the engine ignore."""

from collections.abc import Collection

from stormfit.swmm.document import fold
from stormfit.swmm.hydraulics import FULLY_COVERED, lid_shares
from stormfit.swmm.model import Model
from stormfit.swmm.options import option_is_on
from stormfit.swmm.side_files import interface_file

SWITCHES = {
    "IGNORE_SNOWMELT": ("SNOWPACKS",),
    "IGNORE_GROUNDWATER": ("AQUIFERS", "GROUNDWATER"),
    "IGNORE_RDII": ("HYDROGRAPHS", "RDII"),
}
ROUTED_SECTIONS = ("CONDUITS", "LOSSES", "DWF", "HYDROGRAPHS", "RDII")
# The state at the start, which a hot start file holds.
INITIAL_STATE = (
    "aquifer.water_table", "aquifer.moisture", "groundwater.water_table", "groundwater.moisture", "snow.initial_depth"
)  # fmt: skip
# The column of [GROUNDWATER] in which a subcatchment may replace its aquifer's value.
REPLACED_IN_GROUNDWATER = {"aquifer.water_table": 12, "aquifer.moisture": 13}


def ignored_elements(model: Model, name: str, section: str) -> Collection[str]:
    """The folded names of the elements for which the catalogue's value `name` has no effect."""
    document = model.document
    if _is_switched_off(model, name, section):
        return document.named(section)
    if section in ("CONDUITS", "LOSSES"):
        # A transect, a street or a force main under dynamic wave brings its own roughness.
        own = ("IRREGULAR", "STREET", *["FORCE_MAIN"] * (model.options.routing == "DYNWAVE"))
        shapes = ("DUMMY", *(own if section == "CONDUITS" else ()))
        return {key for key, row in document.named("XSECTIONS").items() if row.has(1, *shapes)}
    if section in ("SUBCATCHMENTS", "SUBAREAS"):
        # Snow lies on a subcatchment's own surfaces, even where LID units cover them.
        land = model.network.subcatchments
        return {key for key, share in lid_shares(model).items() if share > FULLY_COVERED and not land[key].token(8)}
    if section == "AQUIFERS":
        return document.named(section).keys() - _aquifers_that_give(model, name)
    return ()


def _is_switched_off(model: Model, name: str, section: str) -> bool:
    document, routing = model.document, model.options.routing
    return (
        any(section in sections and option_is_on(document, switch) for switch, sections in SWITCHES.items())
        or (routing == "NONE" and section in ROUTED_SECTIONS)
        or (routing != "DYNWAVE" and section == "LOSSES" and name != "conduit.seepage")
        or (name in INITIAL_STATE and interface_file(document, "HOTSTART") is not None)
    )


def _aquifers_that_give(model: Model, name: str) -> set[str]:
    """Those from which some subcatchment takes this value."""
    users = list(model.document.named("GROUNDWATER").values())
    if column := REPLACED_IN_GROUNDWATER.get(name):
        users = [row for row in users if row.token(column, "*").startswith("*")]
    elif name == "aquifer.seepage":
        own_formula = {row.key for row in model.document.rows("GWF") if row.has(1, "DEEP")}
        users = [row for row in users if row.key not in own_formula]
    return {fold(row.token(1)) for row in users}
