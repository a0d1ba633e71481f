"""The UK flow survey's FDV and R files: a start and an interval, then fixed-width records without stamps."""

import re
from itertools import zip_longest

import numpy as np

from stormfit.arrays import Ints
from stormfit.series.dataset import Clock
from stormfit.series.labels import stated_unit
from stormfit.series.parsing.cells import cells_of
from stormfit.series.parsing.limits import MAX_COLUMNS, check_limit
from stormfit.series.parsing.numbers import Numbers
from stormfit.series.parsing.source import RawSeries, Source
from stormfit.series.parsing.stamps import ZONES, Stamps

PERIOD = re.compile(r"(\d{12}|\d{10}) +(\d{12}|\d{10}) +(\d{1,4})\s*$")
FORMAT = re.compile(r"(\d?)[IF](\d\d?)(?:\.\d)?")


def recognises(source: Source) -> bool:
    return source.text.startswith("**") and any(line.startswith("*CSTART") for line in source.head)


def read(source: Source) -> list[RawSeries]:
    header = _header(source)
    names, site = header.get("FIELD", []), next(iter(header.get("IDENTIFIER", [])), None)
    formats = filter(None, map(FORMAT.fullmatch, header.get("FORMAT", [])))
    widths = [int(match[2]) for match in formats for _ in range(int(match[1] or 1))]
    if not names or len(widths) != len(names) or not all(widths):
        raise source.error(None, "**FORMAT must give a width for each name in **FIELD, as in `3,2I5,F5,[5]`.")
    zone = next((unit for unit in header.get("C_UNITS", []) if unit in ZONES), "")
    readings = []
    for period, rows in _blocks(source):
        cells, lines = _records(source, rows, widths)
        seconds, clock = _times(source, period, zone, len(lines))
        lines = lines[: len(seconds)]
        for place, (name, unit) in enumerate(zip_longest(names, header.get("UNITS", [])[: len(names)], fillvalue="")):
            values = Numbers(source, lines, cells_of(cells[place :: len(names)][: len(lines)]), name).read()
            name = name.lower() or f"field {place + 1}"
            readings.append(RawSeries(source, name, lines, seconds, values, stated_unit("", unit), site or None, clock))
    return readings


def _header(source: Source) -> dict[str, list[str]]:
    """Each `**KEY: count,value,value` line, with its continuations."""
    text = "\n".join(line.rstrip() for line in source.head).replace("\n*+", "")
    found = re.findall(r"^\*\*(\w+):[^,\n]*,(.*)", text, re.MULTILINE)
    return {key: [value.strip()[:200] for value in values.split(",")] for key, values in found}


def _blocks(source: Source) -> list[tuple[tuple[int, str], list[tuple[int, str]]]]:
    """Each stretch of records, with the last line of the constants before it. A file may hold several."""
    blocks: list[tuple[tuple[int, str], list[tuple[int, str]]]] = []
    previous, in_data = (1, ""), False
    for number, line in enumerate(source.text.split("\n"), 1):
        if line.startswith("*"):
            in_data = line.startswith("*CEND")
            if in_data:
                blocks.append((previous, []))
        elif line.strip():
            previous = number, line.rstrip()
            if in_data:
                blocks[-1][1].append(previous)
    check_limit(source.where(), len(blocks), MAX_COLUMNS, "blocks of records")
    return [block for block in blocks if block[1]]


def _records(source: Source, rows: list[tuple[int, str]], widths: list[int]) -> tuple[list[str], Ints]:
    """Cut by width, because a negative velocity touches the depth before it."""
    length, ends = sum(widths), np.cumsum(widths).tolist()
    cells, lines = [], []
    for number, line in rows:
        if len(line) % length:
            raise source.error(number, f"the line is not a whole number of records of {length} characters. Correct it.")
        for at in range(0, len(line), length):
            cells += [line[at + end - width : at + end].strip() for end, width in zip(ends, widths, strict=True)]
            lines.append(number)
    return cells, np.array(lines)


def _times(source: Source, period: tuple[int, str], zone: str, count: int) -> tuple[Ints, Clock]:
    number, line = period
    match = PERIOD.search(line[-60:])
    if not match or not int(match[3]):
        raise source.error(number, "expected the start, end and interval, as in `202405131400 202405131425 5`.")
    full = [stamp if len(stamp) == 12 else ("20" if stamp < "69" else "19") + stamp for stamp in match.groups()[:2]]
    (start, end), clock = Stamps(source, np.array([number] * 2), cells_of([stamp + zone for stamp in full])).read()
    step = 60 * int(match[3])
    expected = (end - start) // step + 1
    # Writers differ on whether the end has a record, and some fill up the last line.
    if expected < 1 or not expected - 1 <= count < expected + 5:
        raise source.error(
            number,
            f"this period needs {expected:,} records and {count:,} follow, so their times are unknown. "
            "Correct the end, or restore the missing lines.",
        )
    return start + step * np.arange(min(count, expected)), clock
