"""Which rows of a model a parameter acts on."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from functools import cache

from stormfit.errors import InputError
from stormfit.parameters.spec import Parameter
from stormfit.study.study import Study
from stormfit.swmm.catalogue.entries import CATALOGUE, PATTERN, Entry
from stormfit.swmm.document import Row, fold, keyword
from stormfit.swmm.model import Model
from stormfit.swmm.network import Element, Place
from stormfit.swmm.options import MONTHS

OWNERS: dict[str, Element] = {"CONDUITS": "link", "LOSSES": "link", "DWF": "node", "RDII": "node"}
# Sections whose elements are shared: the section that uses them, and the column in which it names them.
SHARED = {
    "HYDROGRAPHS": ("RDII", 1),
    "LID_CONTROLS": ("LID_USAGE", 1),
    "AQUIFERS": ("GROUNDWATER", 1),
    "SNOWPACKS": ("SUBCATCHMENTS", 8),
}
TAG_KINDS: dict[str, Element] = {"SUBCATCH": "subcatchment", "NODE": "node", "LINK": "link"}


def entry_for(name: str) -> Entry:
    """A dry-weather pattern is chosen by the nodes that use it, as their baseline is."""
    if entry := CATALOGUE.get("dwf.baseline" if name == PATTERN else name):
        return entry
    close = difflib.get_close_matches(name, [*CATALOGUE, PATTERN], 3, 0.5)
    hint = f"Did you mean {' or '.join(close)}?" if close else "A model's /parameters lists those that it has."
    raise InputError(f"There is no parameter {name!r}. {hint}", "unknown_parameter")


def users(model: Model, section: str) -> dict[str, list[Place]]:
    """The places in the network that each element of a section acts on."""
    using, column = SHARED.get(section, (section, 0))
    found: dict[str, list[Place]] = {}
    for row in model.document.rows(using):
        found.setdefault(fold(row.token(column)), []).append((OWNERS.get(using, "subcatchment"), row.key))
    return found


def rows_at(model: Model, entry: Entry, places: Collection[Place], rows: Sequence[Row] | None = None) -> list[Row]:
    """Those of `rows` that act on these places. By default, of all the entry's rows that have an effect."""
    acts_on, rows = users(model, entry.section), entry.rows(model) if rows is None else rows
    return [row for row in rows if any(place in places for place in acts_on.get(row.key, ()))]


def rows_by_zone(model: Model, entry: Entry, zone_of: Mapping[Place, str]) -> dict[str, list[Row]]:
    """`rows_at` for every zone, in one pass."""
    found: dict[str, list[Row]] = {}
    if rows := entry.rows(model):
        acts_on = users(model, entry.section)
        for row in rows:
            for zone in {zone_of[place] for place in acts_on.get(row.key, ()) if place in zone_of}:
                found.setdefault(zone, []).append(row)
    return found


def chosen_places(study: Study, parameter: Parameter) -> set[Place] | None:
    """What `tag` and `upstream_of` select, or None if the parameter has neither."""
    places = None
    if parameter.upstream_of:
        site = next((site for site in study.sites if site.id == parameter.upstream_of), None)
        if not site:
            ids = ", ".join(site.id for site in study.sites)
            detail = f"{parameter.name}: `upstream_of` is {parameter.upstream_of!r}, but the gauges' ids are {ids}."
            raise InputError(detail, "unknown_element")
        places = set(study.model.network.upstream_of(site.place))
    if parameter.tag:
        tagged = {
            (TAG_KINDS[kind], fold(row.token(1)))
            for row in study.model.document.rows("TAGS")
            if (kind := keyword(row.tokens[0], TAG_KINDS)) and fold(row.token(2)) == fold(parameter.tag)
        }
        if not tagged:
            raise InputError(f"{parameter.name}: nothing in [TAGS] has the tag {parameter.tag!r}.", "unknown_element")
        places = tagged if places is None else places & tagged
    return places


class RowSelector:
    """Reads each kind of value once, so that a parameter for each zone costs no more than one for them all."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._written = cache(self._written_by_element)
        self._acting = cache(lambda name: {row.line for row in entry_for(name).rows(study.model)})

    def rows(self, parameter: Parameter) -> list[Row]:
        """Without the rows that the engine ignores, unless it ignores them all: the parameter then has no effect."""
        model, entry, places = self._study.model, entry_for(parameter.name), chosen_places(self._study, parameter)
        written, wanted = self._written(parameter.name), {fold(name): name for name in parameter.elements or ()}
        if unknown := [name for key, name in wanted.items() if key not in model.document.named(entry.section)]:
            detail = f"{parameter.name}: [{entry.section}] has no element {', '.join(map(repr, unknown[:10]))}."
            raise InputError(detail, "unknown_element")
        rows = sorted(row for key in wanted or written for row in written.get(key, ()))
        if places is not None:
            rows = rows_at(model, entry, places, rows)
        if parameter.months:
            if entry.section != "HYDROGRAPHS":
                raise InputError(f"{parameter.name}: `months` is only for unit hydrographs.", "invalid_parameter")
            rows = [row for row in rows if row.has(1, *(MONTHS[month - 1] for month in parameter.months))]
        if not rows:
            hint = " With `months`, the unit hydrograph needs rows for single months." if parameter.months else ""
            raise InputError(
                f"{parameter.name}: none of the chosen elements has this value in [{entry.section}].{hint} "
                "The model's /parameters lists what it has.",
                "parameter_not_in_model",
            )
        return [row for row in rows if self.acts(parameter, row)] or rows

    def acts(self, parameter: Parameter, row: Row) -> bool:
        """False where another setting overrides this value of the row."""
        return row.line in self._acting(parameter.name)

    def _written_by_element(self, name: str) -> dict[str, list[Row]]:
        found: dict[str, list[Row]] = {}
        for row in entry_for(name).written_rows(self._study.model):
            found.setdefault(row.key, []).append(row)
        return found
