"""The general table reader: rows of a time and some values, once it is known where they stand."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from stormfit.arrays import Ints
from stormfit.series.labels import is_unit, name_and_unit, stated_unit, words
from stormfit.series.parsing.cells import Cells, text_of
from stormfit.series.parsing.grid import SPACES, Grid
from stormfit.series.parsing.limits import MAX_NOTES, MAX_VALUES, check_limit
from stormfit.series.parsing.long_form import find_keys, split_by_keys
from stormfit.series.parsing.numbers import Numbers, holds_numbers, is_number
from stormfit.series.parsing.source import RawSeries
from stormfit.series.parsing.time_columns import TimeColumns
from stormfit.series.units import canonical

ROW_NUMBERS = {"", "#", "no", "no.", "nr", "nr.", "id", "index", "record", "row", "unnamed: 0"}
SPARE_TIMES = {"hours", "minutes", "seconds", "doy", "day of year", "julian day", "week", "weekday"}
"""Before the time's own columns, these only say it again."""


@dataclass(frozen=True)
class Field:
    """A column beside the time."""

    column: int
    label: str
    unit: str = ""
    """As written, where the unit has a cell of its own."""
    site: str | None = None


@dataclass(frozen=True)
class DataTable:
    grid: Grid
    first: int
    """The first row of data."""
    time: TimeColumns
    fields: list[Field]
    width: int | None = None
    """The columns that the header covers, where there is one. A cell beyond them shows that a row is split wrongly."""
    gaps: tuple[float, ...] = ()
    """The layout's own marks for a missing value."""
    end: int | None = None
    """The row after the last, where another table follows."""

    def read(self) -> list[RawSeries]:
        source = self.grid.source
        rows = self._data_rows()
        lines = rows + 1
        self._check_width(rows)
        seconds, clock = self.time.read(self.grid, rows)
        cells = {each: self.grid.column(each.column, rows) for each in self.fields}
        keys = find_keys([(each.label, column) for each, column in cells.items()], seconds)
        readings: dict[int, tuple[Field, RawSeries]] = {}
        for place, (each, column) in enumerate(cells.items()):
            if place in keys or _is_filler(each, column, self.time):
                continue
            each, column = _unit_from_cells(each, column)
            if not holds_numbers(column):
                example = text_of(column[np.argmax(column != b"")])
                detail = f"column {each.label!r} was left out, because it holds text such as {example!r}, not numbers."
                source.warn(None, detail, "text_column")
                continue
            name, unit = name_and_unit(each.label)[0] or f"column {each.column + 1}", stated_unit(each.label, each.unit)
            values = Numbers(source, lines, column, name, self.grid.separator).read(self.gaps)
            readings[place] = each, RawSeries(source, name, lines, seconds, values, unit, each.site, clock)
        return split_by_keys(dict(zip(readings, _named_apart(list(readings.values())), strict=True)), keys)

    def _data_rows(self) -> Ints:
        rows = self.grid.rows(self.first, self.end)
        check_limit(self.grid.source.where(), len(rows) * len(self.fields), MAX_VALUES, "cells")
        timed = self.time.present(self.grid, rows)
        if not timed.any():
            raise self.grid.source.error(None, "there are no rows of data under the header.", "no_data")
        if not timed.all():
            self._check_untimed(rows[~timed], rows[timed][-1])
        return rows[timed]

    def _check_untimed(self, rows: Ints, last: int) -> None:
        """Comments, notes, repeated headers and a footer are passed over. Any other row needs a time."""
        grid, source = self.grid, self.grid.source
        columns = [*self.time.columns.values(), *(each.column for each in self.fields)]
        rows = rows[np.any([grid.column(column, rows) != b"" for column in columns], axis=0)]
        header = {tuple(grid.row(row)) for row in range(max(self.first - 50, 0), self.first)}
        notes = []
        for row in rows[:MAX_NOTES].tolist():
            cells = grid.row(row)
            if not cells or tuple(cells) in header or cells[0].startswith(("#", "//", ";", "--", "==")):
                continue
            time, *others = (cells[column] if column < len(cells) else "" for column in columns)
            like_data = time[:1].isdigit() or (not time and is_number(next(filter(None, cells))))
            if like_data or (row < last and any(others)):
                what = f"{time!r} is not a date and time" if time else "this row has no time"
                raise source.error(row + 1, f"{what}. Write it like 2024-05-13 14:00, or remove the row.")
            notes.append(row + 1)
        check_limit(source.where(), len(rows), MAX_NOTES, "rows without a time")
        if notes:
            source.warn(notes[0], f"rows without a time were left out ({len(notes):,} in all).", "rows_left_out")

    def _check_width(self, rows: Ints) -> None:
        grid = self.grid
        if self.width is None:
            return
        if (
            grid.separator == SPACES
            and len(self.fields) > 1
            and (short := grid.column(self.width - 1, rows) == b"").any()
        ):
            raise grid.source.error(
                int(rows[short][0]) + 1,
                f"this row has fewer than {self.width} cells, and spaces cannot show which is missing. "
                "Write NaN for a gap, and each column's name as one word.",
            )
        overlong = np.zeros(0, np.int64)
        for column in range(self.width, int(grid.widths[rows].max())):
            rows = rows[grid.widths[rows] > column]
            overlong = np.union1d(overlong, rows[grid.column(column, rows) != b""])
        for count, row in enumerate(overlong.tolist()):
            if count == MAX_NOTES or grid.separator == SPACES or not _ends_in_notes(grid.row(row), self.width):
                raise grid.source.error(
                    row + 1,
                    f"this row has more cells than the table's {self.width}. If commas are both the separator and "
                    "the decimal mark, save the file with semicolons; otherwise name every column.",
                )
        if len(overlong):
            detail = f"notes beyond the last named column were left out ({len(overlong):,} in all)."
            grid.source.warn(int(overlong[0]) + 1, detail, "text_column")


def _ends_in_notes(cells: list[str], width: int) -> bool:
    """Whether the cells beyond the header are text, and no number can have been split at its comma to push them out."""
    may_be_split = any(is_number(left) and right.isdigit() and "." not in left for left, right in pairwise(cells))
    return not may_be_split and not any(map(is_number, cells[width:]))


def _is_filler(each: Field, cells: Cells, time: TimeColumns) -> bool:
    """Row numbers, spare parts of the time, and the empty columns that spreadsheets leave."""
    if not (cells != b"").any():
        return not each.label
    if words(each.label) in SPARE_TIMES and each.column < max(time.columns.values()):
        return True
    leads = each.column < min(time.columns.values()) or each.label == "RECORD"
    return (
        leads
        and words(each.label) in ROW_NUMBERS
        and bool(np.strings.isdigit(np.strings.replace(cells, b".0", b"")).all())
    )


def _unit_from_cells(each: Field, cells: Cells) -> tuple[Field, Cells]:
    """For a column in which every value is written like `80 mm`."""
    number, _, unit = text_of(cells[0]).rpartition(" ")
    if is_number(number) and is_unit(unit):
        bare, _, units = np.strings.rpartition(cells, b" ")
        if ((units == unit.encode()) | (cells == b"")).all():
            return replace(each, unit=unit), bare
    return each, cells


def _named_apart(readings: list[tuple[Field, RawSeries]]) -> list[RawSeries]:
    """Two columns of one table are never the same series, whatever their headers say."""
    named: dict[tuple[str, str], RawSeries] = {}
    for each, reading in readings:
        site = (reading.site or "").casefold()
        names = [reading.name, *[f"{reading.name} ({reading.unit})"] * bool(canonical(reading.unit or ""))]
        name = next((name for name in names if (site, name.casefold()) not in named), None)
        if name is None:
            name = f"{reading.name} (column {each.column + 1})"
            reading.source.warn(None, f"a second column {reading.name!r} was named {name!r}.", "column_renamed")
        named[site, name.casefold()] = replace(reading, name=name)
    return list(named.values())
