"""Values as people write them. A whole column has one decimal mark."""

import re
from dataclasses import dataclass

import numpy as np

from stormfit.arrays import Floats, Ints, Mask
from stormfit.errors import InputError
from stormfit.series.parsing.cells import NINES, Cells, bytes_of, factorize, shapes_of, text_of
from stormfit.series.parsing.source import Source

SENTINELS = (-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -999999)
HUGE = 1e30
"""Loggers and GIS mark a gap with the largest number that they can hold."""
GAP = re.compile(
    rb"|[-*?./]+|\xe2\x80[\x93\x94]|#.*|n/?a|n\.a\.|-?nan|null|none|nil|missing|no ?data|[-+]?inf(inity)?", re.I
)


def _form(point: bytes, group: bytes) -> re.Pattern[bytes]:
    whole = rb"(?:\d+|[1-9]\d{0,2}(?:[%s' ]\d{3})+)" % group
    return re.compile(rb"[-+]?(?:%s(?:[%s]\d*)?|[%s]\d+)(?:[eE][-+]?\d+)?" % (whole, point, point))


WITH_POINT, WITH_COMMA = _form(b".", b","), _form(b",", b".")
DIGIT = re.compile(rb"\d")


def is_number(text: str) -> bool:
    cell = text.encode()
    return bool(WITH_POINT.fullmatch(cell) or WITH_COMMA.fullmatch(cell))


def holds_numbers(cells: Cells) -> bool:
    """Whether a column holds values, not labels. Words such as `Ice` may stand among the values."""
    if is_number(text_of(cells[0])) and is_number(text_of(cells[-1])):
        return True
    shapes, places = factorize(shapes_of(cells))
    counts = [
        (shape, count) for shape, count in zip(shapes, np.bincount(places), strict=True) if not GAP.fullmatch(shape)
    ]
    numbers = sum(count for shape, count in counts if is_number(text_of(shape)))
    labels = sum(count for shape, count in counts if DIGIT.search(shape)) - numbers
    return not counts or bool(numbers > 0 and numbers >= labels)


@dataclass(frozen=True)
class Numbers:
    """A column of values, and the line on which each stands."""

    source: Source
    lines: Ints
    cells: Cells
    name: str
    separator: str = ","
    """The file's. A comma speaks for a decimal point, and a semicolon for a decimal comma."""

    def read(self, gaps: tuple[float, ...] = ()) -> Floats:
        values = self._plain()
        if values is None:
            values = self._by_shape()
        values[np.isin(values, SENTINELS + gaps) | (np.abs(values) >= HUGE)] = np.nan
        return values

    def _plain(self) -> Floats | None:
        if self.separator != "," or self.source.options.decimal_comma:
            return None
        if b"_" in self.cells.tobytes():  # Python reads 1_0 as 10.
            return None
        try:
            return _floats(self.cells, self.cells != b"")
        except ValueError:
            return None

    def _by_shape(self) -> Floats:
        shaped = shapes_of(self.cells)
        # 0,125 cannot be a number of thousands, so a leading zero is part of the shape.
        np.copyto(bytes_of(shaped)[:, :2], ord("0"), where=bytes_of(self.cells)[:, :2] == ord("0"))
        shapes, places = factorize(shaped)

        def rows_like(pattern: re.Pattern[bytes]) -> Mask:
            return np.array([bool(pattern.fullmatch(shape)) for shape in shapes])[places]

        point, comma = rows_like(WITH_POINT), rows_like(WITH_COMMA)
        number = point | comma
        other = ~number & ~rows_like(GAP)
        if (wrong := other & rows_like(re.compile(rb".*\d.*"))).any():
            raise self._error(wrong, "is not a number. Correct it, or leave the cell empty for a gap.")
        if other.any():
            row = int(other.argmax())
            detail = f"words such as {text_of(self.cells[row])!r} in column {self.name!r} were read as gaps"
            self.source.warn(int(self.lines[row]), f"{detail} ({other.sum():,} in all).", "words_as_gaps")
        cells = self.cells
        decimal_comma = self._decimal_comma(point, comma, set(shapes))
        for mark in (b"." if decimal_comma else b",", b" ", b"'"):
            if mark in cells.tobytes():
                cells = np.strings.replace(cells, mark, b"")
        return _floats(np.frombuffer(cells.tobytes().replace(b",", b"."), cells.dtype), number)

    def _decimal_comma(self, point: Mask, comma: Mask, shapes: set[bytes]) -> bool:
        """`point` and `comma` are the rows that can be read with each decimal mark."""
        only_point, only_comma = point & ~comma, comma & ~point
        if only_point.any() and only_comma.any():
            odd = max(only_point, only_comma, key=lambda rows: int(rows.argmax()))
            raise self._error(odd, "has another decimal mark than the rows above. Use one for the whole column.")
        stated = self.source.options.decimal_comma
        dots, commas = (point & comma & (np.strings.find(self.cells, mark) >= 0) for mark in (b".", b","))
        if only_point.any() or only_comma.any():
            decimal_comma = bool(only_comma.any())
            # Beside 2.5, a 1,250 may be a slip of the hand, unless the column shows that it groups thousands.
            doubtful = dots if decimal_comma else commas
            if stated == decimal_comma or any(b"." in shape and b"," in shape for shape in shapes):
                return decimal_comma
        elif stated is not None:
            return stated
        else:
            # A column with 1,250 for thousands also holds values such as 980. One with three decimals seldom does.
            hundreds = any(shape.translate(NINES).lstrip(b"-") == b"999" for shape in shapes)
            decimal_comma = bool(commas.any())
            sure = self.separator == ";" and not hundreds if decimal_comma else self.separator == "," or not hundreds
            doubtful = dots & decimal_comma if sure else dots | commas
        if doubtful.any():
            raise self._error(
                doubtful,
                "could have a decimal mark or a thousands separator. Set the option `decimal_comma` to true or false, "
                "and use one decimal mark for the whole column.",
                "ambiguous_numbers",
            )
        return decimal_comma

    def _error(self, rows: Mask, detail: str, code: str | None = None) -> InputError:
        row = int(rows.argmax())
        cell = text_of(self.cells[row])
        return self.source.error(int(self.lines[row]), f"{cell!r} in column {self.name!r} {detail}", code)


def _floats(cells: Cells, filled: Mask) -> Floats:
    values = np.full(len(cells), np.nan)
    with np.errstate(over="ignore"):
        values[filled] = cells[filled].astype(np.float64)
    return values
