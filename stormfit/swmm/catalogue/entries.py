"""Every value that can be calibrated: where it stands in an .inp, its unit, its limits and what is typical."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Literal, NamedTuple

import numpy as np

from stormfit.arrays import Floats
from stormfit.swmm.catalogue.overrides import ignored_elements
from stormfit.swmm.document import Cell, Row
from stormfit.swmm.in_force import (
    KINDS,
    hydrograph_column,
    infiltration_method,
    kind_of_row,
    lid_types,
    lid_uses,
    responses_of,
    rows_in_force,
)
from stormfit.swmm.model import Model
from stormfit.swmm.options import INFILTRATION_METHODS

Range = tuple[float, float]


class UnitPair(NamedTuple):
    """A value's unit in an SI model and in a US one, and how to convert between them."""

    si: str | None
    us: str | None
    si_per_us: float = 1
    us_at_si_zero: float = 0


PLAIN = UnitPair(None, None)
PERCENT = UnitPair("%", "%")
DEPTH = UnitPair("mm", "in", 25.4)
RATE = UnitPair("mm/h", "in/h", 25.4)
DAILY_RATE = UnitPair("mm/d", "in/d", 25.4)
LENGTH = UnitPair("m", "ft", 0.3048)
AREA = UnitPair("ha", "ac", 0.40468564)
HOURS = UnitPair("h", "h")
DAYS = UnitPair("d", "d")
PER_HOUR = UnitPair("1/h", "1/h")
MELT = UnitPair("mm/h/°C", "in/h/°F", 25.4 * 1.8)
TEMPERATURE = UnitPair("°C", "°F", 1 / 1.8, 32)
FLOW = UnitPair("flow", "flow")

POSITIVE = (1e-6, inf)
FRACTION = (1e-4, 1.0)


@dataclass(frozen=True)
class Entry:
    """One kind of value, such as the width of a subcatchment."""

    name: str
    section: str
    column: int
    units: UnitPair
    span: Range
    """The default range: factors, or in `offset` mode differences in SI units."""
    typical: Range | None = None
    """In SI units."""
    limits: Range = (0, inf)
    """What the engine accepts."""
    keywords: tuple[str, ...] = ()
    """A row must hold one of these, as its layer, surface, response or method."""
    mode: Literal["scale", "offset"] = "scale"
    from_zero: float = 0
    """In SI units: how far a value of zero may rise by default, where there is no typical range to say."""

    def unit(self, model: Model) -> str | None:
        if self.units is FLOW:
            return model.options.flow_unit
        return self.units.us if model.options.is_us else self.units.si

    def typical_in(self, model: Model) -> Range | None:
        if not self.typical or not model.options.is_us:
            return self.typical
        low, high = (value / self.units.si_per_us + self.units.us_at_si_zero for value in self.typical)
        return low, high

    def column_in(self, row: Row) -> int:
        if self.section == "HYDROGRAPHS":
            return hydrograph_column(row, self.keywords[0], self.column)
        return self.column

    def cell(self, row: Row) -> Cell:
        return row.line, self.column_in(row)

    def values(self, rows: Sequence[Row]) -> Floats:
        return np.array([row.number(self.column_in(row)) for row in rows])

    def rows(self, model: Model) -> list[Row]:
        """The rows in which the engine would read this value, and act on it."""
        if self.name not in model.parameter_rows:
            ignored = ignored_elements(model, self.name, self.section)
            model.parameter_rows[self.name] = [row for row in self.written_rows(model) if row.key not in ignored]
        return model.parameter_rows[self.name]

    def written_rows(self, model: Model) -> list[Row]:
        """The rows that hold this value, even where another setting overrides it."""
        rows = [row for row in rows_in_force(model, self.section) if self._applies(row, model)]
        if self.section != "LID_CONTROLS":
            return rows
        types = lid_types(model)
        return [row for row in rows if lid_uses(types.get(row.key), row, self.name.removeprefix("lid."))]

    def _applies(self, row: Row, model: Model) -> bool:
        if row.token(self.column_in(row), "*").startswith("*"):
            return False
        if self.section == "INFILTRATION":
            return infiltration_method(model, row) in self.keywords and not row.has(self.column, *INFILTRATION_METHODS)
        if self.name == "subcatchment.percent_routed":
            return not row.has(6, "OUTLET")
        if self.section == "HYDROGRAPHS":
            return self.keywords[0] in responses_of(row)
        return not self.keywords or kind_of_row(row, self.section) in self.keywords


HORTON = ("HORTON", "MODIFIED_HORTON")
GREEN_AMPT = ("GREEN_AMPT", "MODIFIED_GREEN_AMPT")
SNOW_SURFACES = KINDS["SNOWPACKS"]


def _lid(layer: str, name: str, column: int, units: UnitPair, span: Range, typical: Range | None = None,
         limits: Range = (0, inf)) -> Entry:  # fmt: skip
    return Entry(f"lid.{layer}_{name}", "LID_CONTROLS", column, units, span, typical, limits, (layer.upper(),))


def _response(response: str, time_to_peak: Range) -> list[Entry]:
    def entry(name: str, column: int, units: UnitPair, span: Range, typical: Range | None = None,
              limits: Range = (0, inf), from_zero: float = 0) -> Entry:  # fmt: skip
        name, keywords = f"rdii.{response}_{name}", (response.upper(),)
        return Entry(name, "HYDROGRAPHS", column, units, span, typical, limits, keywords, from_zero=from_zero)

    # The engine holds a hydrograph's length, T × (1 + K), as seconds in 32 bits, and crashes beyond that.
    return [
        entry("r", 3, PLAIN, (0.1, 10), (0.001, 0.2), (0, 1)),
        entry("t", 4, HOURS, (0.33, 3), time_to_peak, (0, 2000)),
        entry("k", 5, PLAIN, (0.4, 2.5), (1, 7), (0, 100)),
        entry("abstraction", 6, DEPTH, (0.2, 5), from_zero=10),
        entry("recovery", 7, DAILY_RATE, (0.2, 5), from_zero=10),
        entry("initial_abstraction", 8, DEPTH, (0.2, 5), from_zero=10),
    ]


ENTRIES = [
    Entry("subcatchment.imperviousness", "SUBCATCHMENTS", 4, PERCENT, (0.75, 1.25), None, (0, 100)),
    Entry("subcatchment.width", "SUBCATCHMENTS", 5, LENGTH, (0.25, 4)),
    Entry("subcatchment.slope", "SUBCATCHMENTS", 6, PERCENT, (0.5, 2)),
    Entry("subcatchment.n_impervious", "SUBAREAS", 1, PLAIN, (0.5, 2), (0.011, 0.024)),
    Entry("subcatchment.n_pervious", "SUBAREAS", 2, PLAIN, (0.25, 4), (0.05, 0.8)),
    Entry("subcatchment.storage_impervious", "SUBAREAS", 3, DEPTH, (0.25, 4), (1.3, 2.5)),
    Entry("subcatchment.storage_pervious", "SUBAREAS", 4, DEPTH, (0.25, 4), (2.5, 7.6)),
    Entry("subcatchment.percent_zero_storage", "SUBAREAS", 5, PERCENT, (0.25, 4), None, (0, 100), from_zero=50),
    Entry("subcatchment.percent_routed", "SUBAREAS", 7, PERCENT, (0.5, 2), None, (0, 100)),
    Entry("horton.max_rate", "INFILTRATION", 1, RATE, (0.33, 3), (8, 254), keywords=HORTON),
    Entry("horton.min_rate", "INFILTRATION", 2, RATE, (0.2, 5), (0, 11.4), keywords=HORTON),
    Entry("horton.decay", "INFILTRATION", 3, PER_HOUR, (0.33, 3), (2, 7), keywords=HORTON),
    Entry("horton.dry_time", "INFILTRATION", 4, DAYS, (0.25, 4), (2, 14), keywords=HORTON),
    Entry("green_ampt.suction", "INFILTRATION", 1, DEPTH, (0.33, 3), (49, 320), keywords=GREEN_AMPT),
    Entry("green_ampt.conductivity", "INFILTRATION", 2, RATE, (0.1, 10), (0.25, 120), POSITIVE, GREEN_AMPT),
    Entry("green_ampt.deficit", "INFILTRATION", 3, PLAIN, (0.33, 3), (0, 0.34), (0, 1), GREEN_AMPT),
    Entry("curve_number.value", "INFILTRATION", 1, PLAIN, (0.75, 1.25), (25, 98), (10, 99), ("CURVE_NUMBER",)),
    Entry("curve_number.dry_time", "INFILTRATION", 3, DAYS, (0.25, 4), (2, 14), POSITIVE, ("CURVE_NUMBER",)),
    Entry("conduit.roughness", "CONDUITS", 4, PLAIN, (0.7, 1.4), (0.011, 0.1), POSITIVE),
    Entry("conduit.entry_loss", "LOSSES", 1, PLAIN, (0.25, 4), from_zero=1),
    Entry("conduit.exit_loss", "LOSSES", 2, PLAIN, (0.25, 4), from_zero=1),
    Entry("conduit.average_loss", "LOSSES", 3, PLAIN, (0.25, 4), from_zero=1),
    Entry("conduit.seepage", "LOSSES", 5, RATE, (0.1, 10), from_zero=10),
    Entry("dwf.baseline", "DWF", 2, FLOW, (0.33, 3), None, (-inf, inf), ("FLOW",)),
    *_response("short", (0.5, 2)),
    *_response("medium", (3, 5)),
    *_response("long", (5, 240)),
    Entry("rdii.area", "RDII", 2, AREA, (0.2, 5)),
    _lid("surface", "berm_height", 2, DEPTH, (0.5, 2), None, POSITIVE),
    _lid("surface", "vegetation_fraction", 3, PLAIN, (0.5, 2), (0, 0.2), (0, 0.99)),
    _lid("surface", "roughness", 4, PLAIN, (0.25, 4), None, POSITIVE),
    _lid("surface", "slope", 5, PERCENT, (0.5, 2), None, POSITIVE),
    _lid("surface", "side_slope", 6, PLAIN, (0.5, 2)),
    _lid("soil", "thickness", 2, DEPTH, (0.8, 1.25), None, POSITIVE),
    _lid("soil", "porosity", 3, PLAIN, (0.8, 1.25), (0.45, 0.6), FRACTION),
    _lid("soil", "field_capacity", 4, PLAIN, (0.5, 1.5), (0.15, 0.5), FRACTION),
    _lid("soil", "wilting_point", 5, PLAIN, (0.5, 2), (0.02, 0.27), (0, 1)),
    _lid("soil", "conductivity", 6, RATE, (0.1, 10), (51, 3600), POSITIVE),
    _lid("soil", "conductivity_slope", 7, PLAIN, (0.25, 4), (27, 61)),
    _lid("soil", "suction", 8, DEPTH, (0.33, 3), (49, 320)),
    _lid("pavement", "thickness", 2, DEPTH, (0.8, 1.25), None, POSITIVE),
    _lid("pavement", "void_ratio", 3, PLAIN, (0.5, 2), None, POSITIVE),
    _lid("pavement", "impervious_fraction", 4, PLAIN, (0.5, 2), None, (0, 0.99)),
    _lid("pavement", "permeability", 5, RATE, (0.1, 10), None, POSITIVE),
    _lid("pavement", "clogging", 6, PLAIN, (0.1, 10)),
    _lid("storage", "thickness", 2, DEPTH, (0.8, 1.25), None, POSITIVE),
    _lid("storage", "void_ratio", 3, PLAIN, (0.5, 2), None, POSITIVE),
    _lid("storage", "seepage", 4, RATE, (0.1, 10)),
    _lid("storage", "clogging", 5, PLAIN, (0.1, 10)),
    _lid("drain", "coefficient", 2, PLAIN, (0.1, 10)),
    _lid("drain", "exponent", 3, PLAIN, (0.5, 2)),
    _lid("drain", "offset", 4, DEPTH, (0.5, 2)),
    _lid("drain", "delay", 5, HOURS, (0.25, 4)),
    _lid("drainmat", "thickness", 2, DEPTH, (0.8, 1.25), None, POSITIVE),
    _lid("drainmat", "void_fraction", 3, PLAIN, (0.5, 2), None, FRACTION),
    _lid("drainmat", "roughness", 4, PLAIN, (0.1, 10), (0.01, 0.03)),
    Entry("aquifer.porosity", "AQUIFERS", 1, PLAIN, (0.8, 1.25), (0.4, 0.5), FRACTION),
    Entry("aquifer.wilting_point", "AQUIFERS", 2, PLAIN, (0.5, 2), (0.02, 0.27), (0, 1)),
    Entry("aquifer.field_capacity", "AQUIFERS", 3, PLAIN, (0.5, 1.5), (0.06, 0.38), FRACTION),
    Entry("aquifer.conductivity", "AQUIFERS", 4, RATE, (0.1, 10), (0.25, 120), POSITIVE),
    Entry("aquifer.conductivity_slope", "AQUIFERS", 5, PLAIN, (0.25, 4), (27, 61)),
    Entry("aquifer.tension_slope", "AQUIFERS", 6, LENGTH, (0.25, 4)),
    Entry("aquifer.upper_evaporation_fraction", "AQUIFERS", 7, PLAIN, (0.25, 4), None, (0, 1)),
    Entry("aquifer.lower_evaporation_depth", "AQUIFERS", 8, LENGTH, (0.25, 4)),
    Entry("aquifer.seepage", "AQUIFERS", 9, RATE, (0.1, 10)),
    Entry("aquifer.water_table", "AQUIFERS", 11, LENGTH, (-0.5, 0.5), None, (-inf, inf), mode="offset"),
    Entry("aquifer.moisture", "AQUIFERS", 12, PLAIN, (0.5, 1.5), None, (0, 1)),
    Entry("groundwater.a1", "GROUNDWATER", 4, PLAIN, (0.1, 10), None, (-inf, inf)),
    Entry("groundwater.b1", "GROUNDWATER", 5, PLAIN, (0.5, 2)),
    Entry("groundwater.a2", "GROUNDWATER", 6, PLAIN, (0.1, 10), None, (-inf, inf)),
    Entry("groundwater.b2", "GROUNDWATER", 7, PLAIN, (0.5, 2)),
    Entry("groundwater.a3", "GROUNDWATER", 8, PLAIN, (0.1, 10), None, (-inf, inf)),
    Entry("groundwater.surface_water_depth", "GROUNDWATER", 9, LENGTH, (0.5, 2)),
    Entry("groundwater.threshold", "GROUNDWATER", 10, LENGTH, (-0.5, 0.5), None, (-inf, inf), mode="offset"),
    Entry("groundwater.water_table", "GROUNDWATER", 12, LENGTH, (-0.5, 0.5), None, (-inf, inf), mode="offset"),
    Entry("groundwater.moisture", "GROUNDWATER", 13, PLAIN, (0.5, 1.5), None, (0, 1)),
    Entry("snow.min_melt", "SNOWPACKS", 2, MELT, (0.25, 4), (0.05, 0.32), keywords=SNOW_SURFACES),
    Entry("snow.max_melt", "SNOWPACKS", 3, MELT, (0.25, 4), (0.05, 0.32), keywords=SNOW_SURFACES),
    Entry("snow.base_temperature", "SNOWPACKS", 4, TEMPERATURE, (-3, 3), (-4, 0), (-inf, inf), SNOW_SURFACES, "offset"),
    Entry("snow.free_water", "SNOWPACKS", 5, PLAIN, (0.25, 4), None, (0, 1), SNOW_SURFACES, from_zero=0.1),
    Entry("snow.initial_depth", "SNOWPACKS", 6, DEPTH, (0.25, 4), keywords=SNOW_SURFACES, from_zero=25),
    Entry("snow.full_cover_depth", "SNOWPACKS", 8, DEPTH, (0.25, 4), keywords=("IMPERV", "PERV"), from_zero=100),
]
CATALOGUE = {entry.name: entry for entry in ENTRIES}
IMPERVIOUSNESS = "subcatchment.imperviousness"
PATTERN = "dwf.pattern"
"""Fitted from dry days, not searched for, so it has no entry."""
