"""Onset's HOBO loggers: a plot title, then a table whose names carry the logger's serial number."""

import re
from dataclasses import replace

import numpy as np

from stormfit.series.parsing.grid import Grid
from stormfit.series.parsing.header import find_tables
from stormfit.series.parsing.source import RawSeries, Source
from stormfit.series.parsing.table import Field

HEADER_ROWS = 20
TITLE = re.compile(r'"?Plot Title: *([^"\n]*)')
SERIAL = re.compile(r" *\((?:LGR|SEN) S/N.*")
EVENTS = re.compile(r"Coupler|Host Connect|Started|Stopped|End Of File|Bad Batt|Good Batt|Button")


def recognises(source: Source) -> bool:
    return any(TITLE.match(line) or "(LGR S/N" in line for line in source.head[:HEADER_ROWS])


def read(source: Source) -> list[RawSeries]:
    title = next(filter(None, (TITLE.match(line[:200]) for line in source.head[:HEADER_ROWS])), None)
    site = title[1].strip(",;\t ") or None if title else None
    readings = []
    for table in find_tables(Grid(source), site):
        fields = [_field(each) for each in table.fields if each.label and not EVENTS.match(each.label)]
        # HOBOware writes the logger's details beside the table, in columns without names.
        readings += replace(table, fields=fields, width=None).read()
    return [_logged(each) for each in readings]


def _logged(reading: RawSeries) -> RawSeries:
    """A row is written for each logger event and each channel's reading, so an empty cell is no gap in its channel."""
    rows = ~np.isnan(reading.values)
    if not rows.any():
        return reading
    return replace(reading, lines=reading.lines[rows], seconds=reading.seconds[rows], values=reading.values[rows])


def _field(field: Field) -> Field:
    name, _, unit = SERIAL.sub("", field.label).partition(",")
    return replace(field, label=name, unit=unit.strip())
