"""Text split into rows and columns. Row 0 is line 1, and so on, whatever the lines hold."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stormfit.arrays import Ints
from stormfit.series.parsing.cells import CUT, MAX_CELL_BYTES, Cells
from stormfit.series.parsing.limits import MAX_COLUMNS, MAX_VALUES, check_limit
from stormfit.series.parsing.source import Source
from stormfit.series.parsing.stamps import stamp_kind

BOUNDARY = "\x1f"
"""ASCII's unit separator. It parts cells once quotes and spaces have been dealt with, and the cells of a worksheet."""
SPACES = " "
SEPARATORS = ("\t", ";", "|", ",", SPACES)
# A space does not part a date from its time, or a name from its unit.
BETWEEN_WORDS = re.compile(r"[ \t](?<=\S[ \t])[ \t]*+(?!\d++:\d\d|[AaPp][Mm]\b|[(\[])")
LIKE_A_STAMP = re.compile(r"\d[-/.]\d+[-/.]\d|\d:\d\d")


class Grid:
    def __init__(self, source: Source, separator: str | None = None) -> None:
        self.source = source
        self.separator = separator = separator or _find_separator(source.head)
        text = source.text
        check_limit(source.where(), text.count(separator) if separator != SPACES else 0, MAX_VALUES, "cells")
        if separator == SPACES:
            check_limit(source.where(), max(len(line.split()) for line in source.head), MAX_COLUMNS, "or more columns")
            text, separator = _part_at_spaces(text), BOUNDARY
        elif separator != BOUNDARY and '"' in text:
            text, separator = "\n".join(_unquoted(source, separator)), BOUNDARY
        self._mark = separator
        self._data = text.encode() + b"\n" + bytes(MAX_CELL_BYTES)
        self._padded = any(space in text for space in " \t\v\f" if space != separator)
        self._bytes = np.frombuffer(self._data, np.uint8)
        ends = np.flatnonzero((self._bytes == ord(separator)) | (self._bytes == ord("\n")))
        last_cells = np.flatnonzero(self._bytes[ends] == ord("\n"))
        self._starts = np.concatenate(([0], ends + 1))
        self._first_cells = np.concatenate(([0], last_cells + 1))
        self.widths: Ints = np.diff(self._first_cells)
        check_limit(source.where(), int(self.widths.max()), MAX_COLUMNS, "columns")

    def __len__(self) -> int:
        return len(self.widths)

    def rows(self, first: int, end: int | None = None) -> Ints:
        """The rows that are not empty."""
        edges = self._first_cells[first : (end or len(self)) + 1]
        return first + np.flatnonzero(np.diff(self._starts[edges]) > np.diff(edges))

    def row(self, row: int) -> list[str]:
        """Its cells, without the empty ones at the end."""
        if row >= len(self):
            return []
        start, end = self._starts[self._first_cells[row : row + 2]]
        cells = [cell.strip()[:200] for cell in self._data[start : end - 1].decode().split(self._mark)]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def column(self, column: int, rows: Ints) -> Cells:
        """A row that is too short has an empty cell."""
        present = column < self.widths[rows]
        cells = self._first_cells[rows] + column * present
        starts = self._starts[cells]
        lengths = (self._starts[cells + 1] - starts - 1) * present
        width = min(int(lengths.max(initial=1)), MAX_CELL_BYTES)
        letters = sliding_window_view(self._bytes, width)[starts]
        if (lengths < width).any():
            letters *= np.arange(width) < lengths[:, None]
        letters[lengths > width, -1] = ord(CUT)
        found: Cells = letters.view(f"S{width}")[:, 0]
        return np.strings.strip(found) if self._padded else found


def _find_separator(head: list[str]) -> str:
    """The one that gives the stamps cells of their own. Counting alone would take decimal commas for separators."""
    lines = [line[:2000] for line in head if line[:1] != "#"]
    sample = [line for line in lines[-200:] if re.search(r"\d", line)][-12:]
    stamped = {}
    for separator in SEPARATORS:
        if any(separator in line for line in sample):
            rows = (
                [_part_at_spaces(line).split(BOUNDARY) for line in sample]
                if separator == SPACES
                else [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in sample]
            )
            stamped[separator] = sum(len(row) > 1 and any(stamp_kind(cell.strip()) for cell in row) for row in rows)
            if 2 * stamped[separator] > len(sample):
                return separator

    def evidence(separator: str) -> tuple[bool, int]:
        usual = 2 * sum(separator in line for line in sample) > len(sample)
        return usual, stamped[separator] if separator != SPACES else 0

    return max(stamped, key=evidence, default=",")


def _part_at_spaces(text: str) -> str:
    title, rest = text[:100_000], text[100_000:]
    return BETWEEN_WORDS.sub(BOUNDARY, re.sub(r"(?i)\b(date)[ \t]+(time)\b", r"\1\2", title) + rest).replace('"', "")


def _unquoted(source: Source, separator: str) -> Iterator[str]:
    reader = csv.reader(io.StringIO(source.text), delimiter=separator, skipinitialspace=True)
    line = 1
    unclosed = "a quotation mark opens a cell that runs on over the rows below. Close or remove it."
    try:
        for row in reader:
            text = BOUNDARY.join(row)
            if "\n" in text:
                if any(separator in rest and LIKE_A_STAMP.search(rest) for rest in text.split("\n")[1:]):
                    raise source.error(line, unclosed)
                text = text.replace("\n", " ") + "\n" * (reader.line_num - line)
            yield text
            line = reader.line_num + 1
    except csv.Error:
        raise source.error(line, unclosed) from None
