"""Flat rows for dashboards and spreadsheets, as JSON or CSV."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice, repeat
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from stormfit.arrays import Times
from stormfit.work import Trial

# Larger chunks are written faster, but take more memory and hold up other requests for longer.
CELLS_AT_ONCE, ARRAY_ROWS_AT_ONCE = 10_000, 8_000
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
NEEDS_QUOTES = re.compile(r'[,"\r\n]')
TRIAL_COLUMNS = ("number", "status", "objective", "error")
Cells = NDArray[Any] | tuple[Any, ...] | str | None
"""A column of a chunk: an array of times, numbers or flags, a tuple of any values, or the one value of all its rows."""
Encoded = list[bytes] | bytes
"""The same as it is written."""


class ArrayBlock(NamedTuple):
    """Rows that come from arrays, with their times as the first column."""

    times: Times
    others: Sequence[NDArray[Any] | str | None]
    utc: bool = False


class TableChunk(NamedTuple):
    columns: Sequence[Cells]
    utc: bool = False


@dataclass(frozen=True)
class RowTable:
    """A table that is written once, in chunks.

    Each chunk is encoded column by column. A Python object for each row is where a long series' time would go.
    """

    columns: Sequence[str]
    chunks: Iterable[TableChunk]

    @classmethod
    def of_rows(cls, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Self:
        remaining = iter(rows)
        batches = iter(lambda: list(islice(remaining, 1 + CELLS_AT_ONCE // len(columns))), [])
        return cls(columns, (TableChunk(list(zip(*batch, strict=True))) for batch in batches))

    @classmethod
    def of_arrays(cls, columns: Sequence[str], blocks: Iterable[ArrayBlock]) -> Self:
        def chunks() -> Iterator[TableChunk]:
            for times, others, utc in blocks:
                for start in range(0, len(times), ARRAY_ROWS_AT_ONCE):
                    part = slice(start, start + ARRAY_ROWS_AT_ONCE)
                    yield TableChunk([c[part] if isinstance(c, np.ndarray) else c for c in (times, *others)], utc)

        return cls(columns, chunks())

    def json(self) -> Iterator[bytes]:
        """An array with an object for each row."""
        yield b"["
        for number, chunk in enumerate(self._encoded(_json_cells)):
            objects = _interleaved([b",{", *self._with_keys(chunk), b"}"])
            yield objects if number else objects.removeprefix(b",")
        yield b"]"

    def csv(self) -> Iterator[bytes]:
        heading: list[Encoded] = [[_csv_cell(name)] for name in self.columns]
        for first, *rest in chain([heading], self._encoded(_csv_cells)):
            yield _interleaved([first, *(part for cells in rest for part in (b",", cells)), b"\r\n"])

    def by_column(self) -> Iterator[bytes]:
        """A line of JSON for each chunk: an object with each column's list, or the one value of all its rows."""
        for chunk in self._encoded(_json_cells):
            parts = (part if isinstance(part, bytes) else b"[%b]" % b",".join(part) for part in self._with_keys(chunk))
            yield b"{%b}\n" % b"".join(parts)

    def _encoded(self, encode: Callable[[Cells, bool], Encoded]) -> Iterator[list[Encoded]]:
        return ([encode(cells, utc) for cells in columns] for columns, utc in self.chunks)

    def _with_keys(self, chunk: Sequence[Encoded]) -> list[Encoded]:
        keys = [b"," * bool(at) + _json(name) + b":" for at, name in enumerate(self.columns)]
        return list(chain.from_iterable(zip(keys, chunk, strict=True)))


def _interleaved(parts: Sequence[Encoded]) -> bytes:
    """The parts joined row by row. Neighbours that are the same in every row are joined only once."""
    columns: list[Iterable[bytes]] = []
    for is_constant, group in groupby(parts, lambda part: isinstance(part, bytes)):
        alike: list[Any] = list(group)
        columns += [repeat(b"".join(alike))] if is_constant else alike
    return b"".join(chain.from_iterable(zip(*columns, strict=False)))


def _json_cells(cells: Cells, utc: bool) -> Encoded:
    if not isinstance(cells, np.ndarray | tuple):
        return _json(cells)
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "M":
        return _stamps(cells, utc, quote=b'"')
    values = cells.tolist() if isinstance(cells, np.ndarray) else cells
    # One call for the whole column is far quicker, but cannot be split where a text has a comma.
    texts = _json(values)[1:-1].split(b",")
    return texts if len(texts) == len(values) else list(map(_json, values))


def _csv_cells(cells: Cells, utc: bool) -> Encoded:
    if not isinstance(cells, np.ndarray):
        return list(map(_csv_cell, cells)) if isinstance(cells, tuple) else _csv_cell(cells)
    if cells.dtype.kind == "M":
        return _stamps(cells, utc, quote=b"")
    return _json(cells.tolist())[1:-1].replace(b"null", b"").split(b",")


def _csv_cell(value: Any) -> bytes:
    """As RFC 4180 has it. Text that a spreadsheet would run as a formula gets an apostrophe."""
    if isinstance(value, float):
        return str(value).encode() if math.isfinite(value) else b""
    if isinstance(value, str):
        text = f"'{value}" if value.lstrip(" ").startswith(FORMULA_STARTS) else value
        return ('"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text).encode()
    return b"" if value is None else _json(value)


def _stamps(times: Times, utc: bool, quote: bytes) -> list[bytes]:
    stamps = times.astype("M8[s]").astype("S19")
    return list(np.char.add(np.char.add(quote, stamps), b"Z" * utc + quote).tolist())


def _json(value: Any) -> bytes:
    return to_json(value, inf_nan_mode="null")


def trial_table(trials: Sequence[Trial]) -> RowTable:
    """A row for each trial, with a column for every parameter and value that any of them has."""
    parameters = list(dict.fromkeys(name for trial in trials for name in trial.parameters))
    values = list(dict.fromkeys(name for trial in trials for name in trial.values if name not in TRIAL_COLUMNS))
    taken = {*TRIAL_COLUMNS, *values}
    columns = [*TRIAL_COLUMNS, *(f"parameter.{name}" if name in taken else name for name in parameters), *values]
    rows = (
        (t.number, t.status, t.objective, t.error, *map(t.parameters.get, parameters), *map(t.values.get, values))
        for t in trials
    )
    return RowTable.of_rows(columns, rows)
