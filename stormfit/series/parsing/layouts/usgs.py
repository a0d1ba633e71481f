"""The USGS's RDB: comments, a header, a row of widths, then rows with a site number and a time zone."""

import re

from stormfit.series.parsing.grid import Grid
from stormfit.series.parsing.limits import MAX_COLUMNS, check_limit
from stormfit.series.parsing.source import RawSeries, Source
from stormfit.series.parsing.table import DataTable, Field
from stormfit.series.parsing.time_columns import TimeColumns
from stormfit.series.units import canonical

PARAMETERS = {
    "00060": ("flow", "cfs"),
    "00065": ("stage", "ft"),
    "00045": ("rain", "in"),
    "00010": ("water_temperature", "degC"),
    "00020": ("air_temperature", "degC"),
    "72255": ("velocity", "ft/s"),
}
STATISTICS = {"00001": "_max", "00002": "_min"}
SERIES = re.compile(r"\d+_(\d{5})(?:_(\d{5}))?")
DESCRIPTION = re.compile(r"^#[ \t]+\d+[ \t]+(\d{5})[ \t]+(?:\d{5}[ \t]+)?(.*)", re.MULTILINE)
"""A comment that describes a parameter code."""
HEADER = "agency_cd\t"


def recognises(source: Source) -> bool:
    return any(line.startswith(HEADER) for line in source.head)


def read(source: Source) -> list[RawSeries]:
    """Each site of a file has a header of its own."""
    grid = Grid(source, "\t")
    headers = [row for row, line in enumerate(source.text.split("\n")) if line.startswith(HEADER)]
    check_limit(source.where(), len(headers), MAX_COLUMNS, "sites")
    descriptions = dict(DESCRIPTION.findall(source.text))
    readings = []
    for header, end in zip(headers, [*headers[1:], len(grid)], strict=True):
        names = grid.row(header)
        if "datetime" not in names:
            raise source.error(header + 1, "this USGS file has no `datetime` column. Ask for daily or unit values.")
        roles = {"stamp": "datetime", "zone": "tz_cd"}
        time = TimeColumns({role: names.index(name) for role, name in roles.items() if name in names}, "tz_cd")
        fields = [
            _field(column, name, descriptions)
            for column, name in enumerate(names)
            if name == "site_no" or SERIES.fullmatch(name)
        ]
        readings += DataTable(grid, header + 2, time, fields, end=end).read()
    return readings


def _field(column: int, name: str, descriptions: dict[str, str]) -> Field:
    match = SERIES.fullmatch(name)
    if not match:
        return Field(column, name)
    if match[1] not in PARAMETERS:
        # Every code has a unit. Its description ends with it, but for a statistic in brackets.
        described = descriptions.get(match[1], "")[:200].rpartition(",")[2].partition("(")[0].strip()
        return Field(column, name, canonical(described) or f"USGS parameter {match[1]}")
    quantity, unit = PARAMETERS[match[1]]
    return Field(column, quantity + STATISTICS.get(match[2], ""), unit)
