"""The kinds of land in a model, and which of them the compiled code covers."""

from collections import defaultdict
from collections.abc import Iterator

from stormfit.calibration.surrogate.drainage import Drainage
from stormfit.swmm.document import Row, fold, keyword
from stormfit.swmm.in_force import infiltration_method, kind_of_row, lid_types
from stormfit.swmm.model import Model
from stormfit.swmm.options import INFILTRATION_METHODS

Kind = frozenset[str]
"""The methods and options that a cascade of subcatchments uses."""
UNCOVERED = "not covered"


def cascades_by_kind(model: Model, drainage: Drainage) -> dict[Kind, list[list[str]]]:
    traits, kinds = defaultdict[str, set[str]](set), defaultdict[Kind, list[list[str]]](list)
    for key, trait in (*_surfaces(model), *_snow(model), *_lids(model), *_groundwater(model)):
        traits[key].add(trait)
    for cascade in drainage.cascades():
        kinds[frozenset().union(*(traits[key] for key in cascade), ["run-on"] * (len(cascade) > 1))].append(cascade)
    return kinds


def _surfaces(model: Model) -> Iterator[tuple[str, str]]:
    """Not where a row is missing, nor modified Horton with a maximum volume: the engine has its own ways with those."""
    subareas, soils = model.document.named("SUBAREAS"), model.document.named("INFILTRATION")
    for key in model.network.subcatchments:
        if key not in subareas or key not in soils:
            yield key, UNCOVERED
            continue
        method = infiltration_method(model, soils[key])
        yield key, UNCOVERED if method == "MODIFIED_HORTON" and _has_max_volume(soils[key]) else method
        yield key, keyword(subareas[key].token(6), ("PERV", "IMPERV")) or "OUTLET"


def _has_max_volume(row: Row) -> bool:
    return not row.has(5, *INFILTRATION_METHODS) and row.number(5, 0) > 0


def _snow(model: Model) -> Iterator[tuple[str, str]]:
    """Not where a plough takes snow to pervious ground or to another subcatchment."""
    rows = (row for row in model.document.rows("SNOWPACKS") if row.has(1, "REMOVAL"))
    uncovered = {row.key for row in rows if row.number(5, 0) or row.number(7, 0)}
    for key, row in model.network.subcatchments.items():
        if pack := fold(row.token(8)):
            yield key, UNCOVERED if pack in uncovered else "snow"


def _lids(model: Model) -> Iterator[tuple[str, str]]:
    """Not swales, drains with a control curve, or pavement that is cleaned."""
    controls = {key: UNCOVERED if kind == "VS" else kind for key, kind in lid_types(model).items()}
    for row in model.document.rows("LID_CONTROLS"):
        layer = kind_of_row(row, "LID_CONTROLS")
        if (layer == "DRAIN" and row.token(8)) or (layer == "PAVEMENT" and row.number(7, 0) and row.number(8, 0)):
            controls[row.key] = UNCOVERED
    for row in model.document.rows("LID_USAGE"):
        yield row.key, controls.get(fold(row.token(1)), UNCOVERED)


def _groundwater(model: Model) -> Iterator[tuple[str, str]]:
    """Not a model's own formulas."""
    for section, trait in (("GROUNDWATER", "groundwater"), ("GWF", UNCOVERED)):
        for row in model.document.rows(section):
            yield row.key, trait
