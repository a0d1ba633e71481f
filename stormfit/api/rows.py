"""Flat rows for dashboards and spreadsheets, as JSON or CSV."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from stormfit.arrays import Times
from stormfit.work import Trial

CELLS_AT_ONCE, ARRAY_ROWS_AT_ONCE = 10_000, 8_000
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
TRIAL_COLUMNS = ("number", "status", "objective", "error")
Texts = list[bytes] | bytes
"""A column's cells as they are written, or the one text of them all."""


@dataclass(frozen=True)
class Table:
    """Written in small pieces, so that a long table takes little memory and holds up no other request."""

    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]

    def json(self) -> Iterator[bytes]:
        objects = ([dict(zip(self.columns, row, strict=True)) for row in rows] for rows in self._pieces())
        return _json_array(_json(each)[1:-1] for each in objects)

    def csv(self) -> Iterator[bytes]:
        return map(_csv, chain([[self.columns]], self._pieces()))

    def by_column(self) -> Iterator[bytes]:
        """A line of JSON for each piece: an object with a list for each column."""
        for rows in self._pieces():
            yield _json(dict(zip(self.columns, zip(*rows, strict=True), strict=True))) + b"\n"

    def _pieces(self) -> Iterator[list[Sequence[Any]]]:
        rows = iter(self.rows)
        while piece := list(islice(rows, 1 + CELLS_AT_ONCE // len(self.columns))):
            yield piece


class Block(NamedTuple):
    """Rows that come from arrays."""

    times: Times
    others: Sequence[NDArray[Any] | str | None]
    """For each further column, an array of times, numbers or flags, or the one value of all its rows."""
    utc: bool = False


@dataclass(frozen=True)
class ArrayTable:
    """A `Table` for long series. It makes no Python object for a row, which is where most of the time would go."""

    columns: Sequence[str]
    blocks: Iterable[Block]

    def json(self) -> Iterator[bytes]:
        return _json_array(_woven(b",{", self._named(piece), b"}")[1:] for piece in self._pieces(as_csv=False))

    def csv(self) -> Iterator[bytes]:
        yield _csv([self.columns])
        for first, *rest in self._pieces(as_csv=True):
            yield _woven(b"", [first, *(part for cells in rest for part in (b",", cells))], b"\r\n")

    def by_column(self) -> Iterator[bytes]:
        """A column that is the same in all the rows of a piece holds that one value in place of a list."""
        for piece in self._pieces(as_csv=False):
            parts = (part if isinstance(part, bytes) else b"[%b]" % b",".join(part) for part in self._named(piece))
            yield b"{%b}\n" % b"".join(parts)

    def _named(self, piece: Sequence[Texts]) -> list[Texts]:
        keys = [b"," * bool(at) + _json(name) + b":" for at, name in enumerate(self.columns)]
        return list(chain.from_iterable(zip(keys, piece, strict=True)))

    def _pieces(self, as_csv: bool) -> Iterator[list[Texts]]:
        for times, others, utc in self.blocks:
            cells = (times, *others)
            for start in range(0, len(times), ARRAY_ROWS_AT_ONCE):
                part = slice(start, start + ARRAY_ROWS_AT_ONCE)
                yield [_texts(each[part] if isinstance(each, np.ndarray) else each, utc, as_csv) for each in cells]


def _texts(cells: NDArray[Any] | str | None, utc: bool, as_csv: bool) -> Texts:
    if not isinstance(cells, np.ndarray):
        return (_csv([[cells]]).removesuffix(b"\r\n") if cells else b"") if as_csv else _json(cells)
    if cells.dtype.kind == "M":
        quote = b"" if as_csv else b'"'
        stamps = cells.astype("M8[s]").astype("S19")
        return list(np.char.add(np.char.add(quote, stamps), b"Z" * utc + quote).tolist())
    text = _json(cells.tolist())[1:-1]
    return (text.replace(b"null", b"") if as_csv else text).split(b",")


def _woven(before: bytes, parts: Sequence[Texts], after: bytes) -> bytes:
    """Row by row. What does not change between two arrays is joined only once."""
    strands: list[Iterable[bytes]] = []
    for is_fixed, group in groupby([before, *parts, after], lambda part: isinstance(part, bytes)):
        alike: list[Any] = list(group)
        strands += [repeat(b"".join(alike))] if is_fixed else alike
    return b"".join(chain.from_iterable(zip(*strands, strict=False)))


def _json(value: Any) -> bytes:
    return to_json(value, inf_nan_mode="null")


def _json_array(pieces: Iterable[bytes]) -> Iterator[bytes]:
    yield b"["
    for number, piece in enumerate(pieces):
        yield b"," + piece if number else piece
    yield b"]"


def _csv(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(FORMULA_STARTS) else value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return str(value).lower() if isinstance(value, bool) else value


def trial_table(trials: Sequence[Trial]) -> Table:
    parameters = list(dict.fromkeys(name for trial in trials for name in trial.parameters))
    values = list(dict.fromkeys(name for trial in trials for name in trial.values if name not in TRIAL_COLUMNS))
    taken = {*TRIAL_COLUMNS, *values}
    columns = [*TRIAL_COLUMNS, *(f"parameter.{name}" if name in taken else name for name in parameters), *values]
    rows = (
        (t.number, t.status, t.objective, t.error, *map(t.parameters.get, parameters), *map(t.values.get, values))
        for t in trials
    )
    return Table(columns, rows)
