"""Which rows and values of a model the engine acts on."""

from collections.abc import Iterable, Sequence

from stormfit.swmm.document import Row, keyword
from stormfit.swmm.model import Model
from stormfit.swmm.options import INFILTRATION_METHODS, MONTHS

KEYWORD_COLUMN = {"DWF": 1, "LID_CONTROLS": 1, "SNOWPACKS": 1, "HYDROGRAPHS": 2}
KINDS = {
    "DWF": ("FLOW",),
    "LID_CONTROLS": ("SURFACE", "SOIL", "STORAGE", "PAVEMENT", "DRAINMAT", "DRAIN"),
    "SNOWPACKS": ("PLOWABLE", "IMPERV", "PERV"),
    "HYDROGRAPHS": ("SHORT", "MEDIUM", "LONG"),
}
# How the names of the values start that each type of LID uses.
LID_VALUES = {
    "BC": ("surface", "soil", "storage", "drain_"),
    "RG": ("surface", "soil", "storage"),
    "GR": ("surface", "soil", "drainmat"),
    "IT": ("surface", "storage", "drain_"),
    "PP": ("surface", "pavement", "soil", "storage", "drain_"),
    "RB": ("storage_thickness", "drain_"),
    "VS": ("surface",),
    "RD": ("surface_berm_height", "surface_roughness", "surface_slope", "drain_coefficient"),
}
ONLY_FOR = {"surface_side_slope": ("VS",), "drain_delay": ("RB",), "soil_suction": ("BC", "RG", "GR")}
# After a name, a month and nine values comes one initial abstraction for all three responses.
ONE_LINE_ABSTRACTION = 11
NEEDS_THICKNESS = ("soil", "pavement", "storage_thickness", "storage_void_ratio", "storage_clogging")


def infiltration_method(model: Model, row: Row) -> str:
    """A row may end in a method of its own."""
    own = keyword(row.tokens[-1], INFILTRATION_METHODS) if len(row.tokens) > 1 else None
    return own or model.options.infiltration


def monthly_responses(rows: Sequence[Row]) -> list[dict[str, Row]]:
    """For each month, the row of a unit hydrograph that gives each response."""
    months: list[dict[str, Row]] = [{} for _ in MONTHS]
    for row in rows:
        for response in responses_of(row):
            month = keyword(row.token(1), MONTHS)
            for index in [MONTHS.index(month)] if month else range(12):
                months[index][response.lower()] = row
    return months


def responses_of(row: Row) -> tuple[str, ...]:
    """Those that a row of [HYDROGRAPHS] gives: one by name, or all three on one line, as SSOAP writes them."""
    if named := kind_of_row(row, "HYDROGRAPHS"):
        return (named,)
    return KINDS["HYDROGRAPHS"] if len(row.tokens) >= ONE_LINE_ABSTRACTION else ()


def hydrograph_column(row: Row, response: str, column: int) -> int:
    """Where a value stands that has `column` in a row of one response: R, T and K from 3, then the abstraction."""
    if kind_of_row(row, "HYDROGRAPHS"):
        return column
    if column >= 6:
        return ONE_LINE_ABSTRACTION + column - 6
    return column - 1 + 3 * KINDS["HYDROGRAPHS"].index(response.upper())


def kind_of_row(row: Row, section: str) -> str | None:
    return keyword(row.token(KEYWORD_COLUMN[section]), KINDS[section])


def rows_in_force(model: Model, section: str) -> Iterable[Row]:
    """Without the rows that a later one overrides."""
    document = model.document
    if section == "HYDROGRAPHS":
        months = (month for rows in document.grouped(section).values() for month in monthly_responses(rows))
        return sorted({row.line: row for month in months for row in month.values()}.values())
    if section in KINDS:
        return {(row.key, kind_of_row(row, section)): row for row in document.rows(section)}.values()
    return document.named(section).values()


def lid_types(model: Model) -> dict[str, str]:
    rows = model.document.rows("LID_CONTROLS")
    return {row.key: kind for row in rows if (kind := keyword(row.token(1), LID_VALUES))}


def lid_uses(kind: str | None, row: Row, value: str) -> bool:
    """The desktop program writes whole layers, also where a type of LID ignores some of their values."""
    if kind is None or kind not in ONLY_FOR.get(value, LID_VALUES) or not value.startswith(LID_VALUES[kind]):
        return False
    return not value.startswith(NEEDS_THICKNESS) or row.number(2) > 0
