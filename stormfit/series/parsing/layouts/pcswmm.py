"""PCSWMM's .tsf: rows for the elements, the variables, and the date pattern with the units."""

from itertools import zip_longest

from stormfit.series.parsing.grid import Grid
from stormfit.series.parsing.source import RawSeries, Source
from stormfit.series.parsing.table import DataTable, Field
from stormfit.series.parsing.time_columns import TimeColumns


def recognises(source: Source) -> bool:
    return source.text.startswith("IDs:")


def read(source: Source) -> list[RawSeries]:
    grid = Grid(source)
    time, *others = zip_longest(*(grid.row(row) for row in range(3)), fillvalue="")
    fields = [Field(column, name or site, unit, site or None) for column, (site, name, unit) in enumerate(others, 1)]
    return DataTable(grid, 3, TimeColumns({"stamp": 0}, label=time[2]), fields, len(fields) + 1).read()
