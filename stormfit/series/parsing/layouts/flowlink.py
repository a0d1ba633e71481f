"""ISCO Flowlink: header rows that each begin with their own label, and no row of column names."""

import re
from itertools import zip_longest

from stormfit.series.parsing.grid import Grid
from stormfit.series.parsing.source import RawSeries, Source
from stormfit.series.parsing.table import DataTable, Field
from stormfit.series.parsing.time_columns import TimeColumns

HEADER_ROWS = 12


def recognises(source: Source) -> bool:
    labels = {re.split("[,;\t]", line[:30])[0].strip('" ').lower() for line in source.head[:HEADER_ROWS]}
    return "units" in labels and ("isco quantity" in labels or {"site name", "label"} <= labels)


def read(source: Source) -> list[RawSeries]:
    grid = Grid(source)
    header: dict[str, list[str]] = {}
    first = 0
    while first < HEADER_ROWS and not "".join(cells := grid.row(first))[:1].isdigit():
        header |= {cells[0].lower(): cells[1:]} if cells else {}
        first += 1
    rows = (header.get(label, []) for label in ("label", "isco quantity", "units", "site name"))
    fields = [
        Field(column, label or quantity, unit, site or None)
        for column, (label, quantity, unit, site) in enumerate(zip_longest(*rows, fillvalue=""), 1)
    ]
    return DataTable(grid, first, TimeColumns({"stamp": 0}), fields, len(fields) + 1).read()
