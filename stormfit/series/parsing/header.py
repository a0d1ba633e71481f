"""Finding a table in a grid: where its data begin, and which rows above them are titles, names and units."""

import re
from dataclasses import replace
from itertools import pairwise

from stormfit.series.labels import DATE_PATTERN, is_unit, names_time, stated_unit, words
from stormfit.series.parsing.grid import BOUNDARY, Grid
from stormfit.series.parsing.numbers import is_number
from stormfit.series.parsing.source import HEAD_LINES, RawSeries
from stormfit.series.parsing.stamps import stamp_kind
from stormfit.series.parsing.table import DataTable, Field
from stormfit.series.parsing.time_columns import TimeColumns, counts_time

SITE_TITLE = re.compile(r"(?:# *)?(?:site|station)(?: ?(?:name|id))? *[:=,][ ,]*([^,]+)", re.IGNORECASE)
ROWS_LOOKED_AT = 50
"""Enough to tell dates at midnight from a record that only starts at midnight."""
UNIT_TITLE = re.compile(r"(?:# *)?units?(?: *[:=] *(.*))?", re.IGNORECASE)
NO_TIME_UNIT = re.compile(r"[-(\[]|$|utc|gmt|local", re.IGNORECASE)
"""What a row of units may hold under the time, beside a date pattern."""


def read_grid(grid: Grid, site: str | None = None) -> list[RawSeries]:
    """Every series of a table whose layout is not known beforehand."""
    return [reading for table in find_tables(grid, site) for reading in table.read()]


def find_tables(grid: Grid, site: str | None = None) -> list[DataTable]:
    """One table, or several side by side that each have their own time."""
    sample, column = _find_data(grid)
    first = _first_row(grid, sample, column)
    above = [cells for row in range(first) if (cells := grid.row(row))]
    site = next((match[1] for cells in above[:-1] if (match := SITE_TITLE.fullmatch(",".join(cells)))), site)
    names, units, upper = _header(above, column)
    width = max(len(names), len(units), len(upper), len(grid.row(sample)) if not names else 0)
    covered = width
    if grid.separator == BOUNDARY:  # A worksheet's cells cannot be split wrongly, so every one counts.
        covered = width = int(grid.widths.max())
    width = max(width, len(grid.row(sample)))
    names, units, upper, row = (
        cells + [""] * (width - len(cells)) for cells in (names, units, upper, grid.row(sample))
    )
    if names[0].startswith(("#", ";")) and names_time(names[0]):
        names[0] = names[0].lstrip("#; ")
    sites, titled = _sites(names, upper), _units_in_title(above, width)

    below = [grid.row(each) + [""] * width for each in range(sample + 1, min(len(grid), sample + ROWS_LOOKED_AT))]
    tables = []
    for start, end in pairwise([*_table_starts(names, row), width]):
        time = TimeColumns.find(names, [row, *below], range(start, end))
        if time is None:
            raise grid.source.error(sample + 1, "the header names no column of time. Head it `time`.", "no_data")
        time = replace(time, label=" ".join([time.label, *(units[each] for each in time.columns.values())]))
        columns = [each for each in range(start, min(end, covered)) if each not in time.columns.values()]
        if not any(names):
            lone = len(columns) == 1
            fields = [Field(each, "value" if lone else f"column {each + 1}", titled[each], site) for each in columns]
        else:
            written = [units[each] or ("" if stated_unit(names[each]) else titled[each]) for each in range(width)]
            fields = [Field(each, names[each], written[each], sites[each] or site) for each in columns]
        tables.append(DataTable(grid, first, time, fields, covered))
    return tables


def _find_data(grid: Grid) -> tuple[int, int]:
    """A row that is surely data, and a column that holds its time.

    A title may hold a date too, so two rows running with a stamp in one column decide. Failing that, it is a lone row
    with a stamp, or the first row of bare numbers under a header that names a time.
    """
    lone: tuple[int, int] | None = None
    counted: tuple[int, int] | None = None
    previous: tuple[int, list[int]] | None = None
    under_time_header = False
    for row in range(min(len(grid), HEAD_LINES)):
        cells = grid.row(row)
        if not cells or (cells[0].startswith("#") and not counts_time(cells)):
            continue
        stamps = [column for column, cell in enumerate(cells[:100]) if stamp_kind(cell)]
        numbers = [column for column, cell in enumerate(cells[:100]) if is_number(cell)]
        if previous and set(previous[1]) & set(stamps):
            return previous[0], previous[1][0]
        previous = (row, stamps) if stamps and numbers else None
        if stamps and (numbers or (not lone and _under_header(grid, row, stamps[0]))):
            lone = row, stamps[0]
        if under_time_header and not stamps and len(numbers) > 1:
            counted = counted or (row, numbers[0])
        under_time_header = not stamps and (counts_time(cells) or (under_time_header and len(numbers) < 2))
    if found := max(filter(None, (counted, lone)), default=None):
        return found
    raise grid.source.error(
        None,
        "found no rows of a time and a value. Give a header such as `time,flow`, then rows such as "
        "`2024-05-13 14:00,12.5`.",
        "no_data",
    )


def _first_row(grid: Grid, sample: int, column: int) -> int:
    """Rows with a gap, and rows with a mistyped time, come before the sample and are data all the same."""
    rows = [(row, cells) for row in range(sample + 1) if (cells := grid.row(row))]
    headers = [cells for _, cells in rows[:-1] if names_time(_cell(cells, column)) and _others(cells, column)]
    for (_, cells), (row, under) in pairwise(rows):
        if headers and cells == headers[-1] and stamp_kind(_cell(under, column)):
            return row  # Whatever stands between it and the sample, such as a note, is within the data.
    first = sample
    for row in reversed(range(sample)):
        cells = grid.row(row)
        time, others = _cell(cells, column), _others(cells, column)
        like_a_time = time[:1].isdigit() and any(map(is_number, [time, *others]))
        like_values = others and all(map(is_number, others)) and not names_time(time)
        if (
            (stamp_kind(time) and (others or first == row + 1))
            or like_a_time
            or (like_values and _under_header(grid, row, column))
        ):
            first = row
        elif others:
            break
    return first


def _under_header(grid: Grid, row: int, column: int) -> bool:
    cells = grid.row(row - 1) if row else []
    time = _cell(cells, column)
    return bool(_others(cells, column)) and (names_time(time) or bool(stamp_kind(time)))


def _header(above: list[list[str]], column: int) -> tuple[list[str], list[str], list[str]]:
    """The row of names, the row of units under it and the row over it. Each may be empty."""
    rows = [cells for cells in above if _others(cells, column) and not re.fullmatch(r"[-=_ ]*", "".join(cells))][-4:]
    if rows and rows[-1][0].startswith("#") and not any(map(names_time, rows[-1])):
        plain = [cells for cells in rows if not cells[0].startswith("#") or any(map(names_time, cells[1:]))]
        rows = plain if plain or len(rows[-1][0]) > 1 else rows
    units: list[str] = []
    if len(rows) > 1 and _are_units(rows[-1], rows[-2], column):
        units = rows.pop()
    return (rows.pop() if rows else []), units, (rows.pop() if rows else [])


def _are_units(cells: list[str], over: list[str], column: int) -> bool:
    time, others = _cell(cells, column), _others(cells, column)
    if words(time).strip("()[]:") in ("unit", "units"):
        return True
    if not names_time(_cell(over, column)) and (names_time(time) or not all(map(is_unit, others))):
        return False
    if any(map(is_unit, others)):
        return not names_time(time) or all(map(is_unit, others))
    return bool(NO_TIME_UNIT.match(time) or DATE_PATTERN.match(time)) or all(cell[0] in "([" for cell in others)


def _units_in_title(above: list[list[str]], width: int) -> list[str]:
    """From a row such as `Units: mg/L`, which holds for every column, or `Units,L/s,mm`, which has one for each."""
    for first, *others in above[:-1]:
        if match := UNIT_TITLE.fullmatch(first):
            if match[1] or len(others) == 1:
                return [match[1] or others[0]] * width
            return ["", *others, *[""] * width][:width]
    return [""] * width


def _sites(names: list[str], upper: list[str]) -> list[str]:
    """The row over the names gives sites, if it is headed so or the names repeat. A site spans the blanks after it."""
    named = [name.casefold() for name in names if name]
    labelled = words(upper[0]).rstrip(":") in ("site", "station")
    if not labelled and (len(set(named)) == len(named) or len(set(upper) - {""}) < 2):
        return [""] * len(names)
    sites = ["" if labelled else upper[0]]
    for cell in upper[1:]:
        sites.append(cell or sites[-1])
    return sites


def _table_starts(names: list[str], row: list[str]) -> list[int]:
    starts, timed, valued = [0], False, False
    for column, cell in enumerate(row):
        if stamp_kind(cell) in ("date", "both"):
            if valued and (names_time(names[column]) or not names[column]) and any(map(is_number, row[column:])):
                starts.append(column)
            timed, valued = True, False
        elif timed and (is_number(cell) or (names[column] and not cell)):
            valued = True
    return starts


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _others(cells: list[str], column: int) -> list[str]:
    return [cell for place, cell in enumerate(cells) if cell and place != column]
