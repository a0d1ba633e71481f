"""Tables in long form, where a column says whose value each row holds."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from stormfit.arrays import Ints
from stormfit.series.labels import is_unit, name_and_unit, stated_unit, words
from stormfit.series.parsing.cells import Cells, factorize, rows_by_code, text_of
from stormfit.series.parsing.limits import MAX_COLUMNS, check_limit
from stormfit.series.parsing.numbers import holds_numbers
from stormfit.series.parsing.source import RawSeries

PLACE = "site|station|location|messstelle"
THING = "gauge|gage|meter|monitor|sensor|logger|link|node|element|conduit|pipe|manhole|column|series|name|id"
SURE_SITE = re.compile(rf"{PLACE}|({PLACE}|{THING})[ -]?(id|no\.?|number|name|code|ref)")
SITE = re.compile(THING)
VARIABLE = re.compile(r"(variable|parameter|quantity|channel|measure|determinand)( ?name)?")
UNIT = re.compile(r"(.*[ .])?(units?|uom|einheit|unité|unidad|eenheid)( ?(name|code|symbol|of measure\w*))?|.*unitcode")
NO_NAME = {"value", "values", "reading", "result", "wert"}


@dataclass(frozen=True)
class KeyColumn:
    role: Literal["site", "variable", "unit"]
    cells: Cells


def find_keys(columns: list[tuple[str, Cells]], seconds: Ints) -> dict[int, KeyColumn]:
    """The key columns among those given by label, by their place in the list."""
    keys: dict[int, KeyColumn] = {}
    if len(columns) < 2:
        return keys
    repeats = not (np.diff(seconds) > 0).all() and len(np.unique(seconds)) <= 0.75 * len(seconds)
    for place, (label, cells) in enumerate(columns):
        name = words(label)
        if not (cells != b"").any():
            continue
        if name in ("unit", "units", "uom") or (UNIT.fullmatch(name) and not holds_numbers(cells)):
            keys[place] = KeyColumn("unit", cells)
        elif VARIABLE.fullmatch(name) and (repeats or not holds_numbers(cells)):
            keys[place] = KeyColumn("variable", cells)
        elif _names_sites(name, cells, repeats):
            keys[place] = KeyColumn("site", cells)
    if repeats and all(key.role == "unit" for key in keys.values()):
        # No header says so, but the times repeat and a column of text tells the repeats apart.
        for place, (_, cells) in enumerate(columns):
            if place not in keys and (cells != b"").all() and not holds_numbers(cells):
                names, places = factorize(cells)
                if 1 < len(names) <= len(cells) / 2 and len(np.unique(seconds * len(names) + places)) > 0.9 * len(
                    cells
                ):
                    return keys | {place: KeyColumn("site", cells)}
    return keys


def _names_sites(name: str, cells: Cells, repeats: bool) -> bool:
    """A column headed `meter` may as well hold the meter's values."""
    sure = bool(SURE_SITE.fullmatch(name))
    if not (sure or SITE.fullmatch(name)):
        return False
    if not holds_numbers(cells):
        return True
    whole, few = b"." not in cells.tobytes(), len(factorize(cells)[0]) <= len(cells) / 2
    return whole or few if sure else whole and few and repeats


def split_by_keys(readings: dict[int, RawSeries], keys: dict[int, KeyColumn]) -> list[RawSeries]:
    """A series for each combination of keys. Readings and keys are given by their column's place."""
    if not keys or not readings:
        return list(readings.values())
    first = next(iter(readings.values()))
    source, lines = first.source, first.lines
    places = np.zeros(len(lines), np.int64)
    roles: list[KeyColumn] = []
    for key in keys.values():
        if key.role != "unit" and (empty := key.cells == b"").any() and not _has(roles, key.role):
            raise source.error(int(lines[empty.argmax()]), f"this row names no {key.role}. Fill it in on every row.")
        names, own = factorize(key.cells)
        count = places.max() + 1
        combined, places = factorize((places * len(names) + own).view("S8"))
        if key.role != "site" or not _has(roles, "site"):
            roles.append(key)
        elif len(combined) > count:  # It splits the sites further, so it is not just their other name.
            roles.append(replace(key, role="variable"))
    check_limit(source.where(), int(places.max() + 1) * len(readings), MAX_COLUMNS, "series")
    alone = len(readings) == 1
    units = {place: _unit_cells(place, reading, keys, alone) for place, reading in readings.items()}
    found = [
        _part(reading, rows, roles, units[place], alone)
        for rows in rows_by_code(places)
        for place, reading in readings.items()
    ]
    return [each for each in found if not np.isnan(each.values).all()] or found


def _has(keys: list[KeyColumn], role: str) -> bool:
    return any(key.role == role for key in keys)


def _unit_cells(place: int, reading: RawSeries, keys: dict[int, KeyColumn], alone: bool) -> Cells | None:
    """A column of units belongs to the values on its left, or else to the table's one column of values."""
    units = {at: key.cells for at, key in keys.items() if key.role == "unit"}
    is_main = alone or words(reading.name) in NO_NAME
    return units.get(place + 1, next(iter(units.values()), None) if is_main else None)


def _part(reading: RawSeries, rows: Ints, keys: list[KeyColumn], units: Cells | None, alone: bool) -> RawSeries:
    def said(role: str) -> str:
        return " ".join(text_of(key.cells[rows[0]]) for key in keys if key.role == role).strip()

    site, variable = said("site") or reading.site, name_and_unit(said("variable"))[0]
    name = reading.name
    unnamed = words(name) in NO_NAME
    if variable:
        name = variable if alone or unnamed else f"{variable} {name}"
    elif unnamed and site:
        name = site
    unit = stated_unit(said("variable"), "" if units is None else text_of(units[rows[0]]))
    if not unit or (not is_unit(unit) and is_unit(reading.unit or "")):
        unit = reading.unit
    lines, seconds, values = reading.lines[rows], reading.seconds[rows], reading.values[rows]
    return replace(reading, name=name, site=site, unit=unit, lines=lines, seconds=seconds, values=values)
