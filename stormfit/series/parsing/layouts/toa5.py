"""Campbell Scientific's TOA5: lines for the station, the names, the units and how each value was sampled."""

from itertools import zip_longest

from stormfit.series.parsing.grid import Grid
from stormfit.series.parsing.source import RawSeries, Source
from stormfit.series.parsing.table import DataTable, Field
from stormfit.series.parsing.time_columns import TimeColumns

GAPS = (7999, -7999, -6999)


def recognises(source: Source) -> bool:
    return source.text.startswith(('"TOA5"', "TOA5,", "TOA5;", "TOA5\t"))


def read(source: Source) -> list[RawSeries]:
    grid = Grid(source)
    station, names, units = (grid.row(row) for row in range(3))
    site = station[1] if len(station) > 1 else None
    fields = [Field(column, *cells, site) for column, cells in enumerate(zip_longest(names, units, fillvalue=""))]
    return DataTable(grid, 4, TimeColumns({"stamp": 0}), fields[1:], len(names), GAPS).read()
