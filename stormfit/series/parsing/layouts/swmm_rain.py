"""SWMM's rain file: `station year month day hour minute value`. Dry intervals are left out."""

import re
from dataclasses import replace

from stormfit.series.parsing.grid import SPACES, Grid
from stormfit.series.parsing.layouts.swmm_text import split_lines
from stormfit.series.parsing.source import RawSeries, Source
from stormfit.series.parsing.table import DataTable, Field
from stormfit.series.parsing.time_columns import TimeColumns

ROW = re.compile(r"\S+ \d{4}( \d\d?){4} \S+")
TIME = TimeColumns({"year": 1, "month": 2, "day": 3, "hour": 4, "minute": 5})


def recognises(source: Source) -> bool:
    _, words = next(split_lines(source.head), (0, []))
    return bool(ROW.fullmatch(" ".join(words)))


def read(source: Source) -> list[RawSeries]:
    grid = Grid(replace(source, text=re.sub(";.*", "", source.text)), SPACES)
    readings = DataTable(grid, 0, TIME, [Field(0, "station"), Field(6, "value")], width=7).read()
    return [replace(each, stamp="start") for each in readings]
