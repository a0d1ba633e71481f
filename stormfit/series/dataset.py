"""Observed series, read and checked."""

import json
import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, Self

import numpy as np

from stormfit.arrays import Floats, Times, moment, seconds
from stormfit.errors import InputError
from stormfit.schema import Notice, Result
from stormfit.series.labels import name_and_unit, stated_unit
from stormfit.series.units import canonical
from stormfit.wording import listed

Clock = Literal["model", "utc", "elapsed"]
Stamp = Literal["start", "end"]

SIGNATURE = b"SFDATA01"
DROPPED_UNIT = re.compile(r""": ['"](?P<unit>.+)['"] is not a known unit, so column ['"](?P<name>.+)['"] has none""")


class ColumnSummary(Result):
    name: str
    unit: str | None
    site: str | None
    clock: Clock
    """`model`: plain stamps. `utc`: stamps that had an offset or zone. `elapsed`: 1970-01-01 is the model's start."""
    start: datetime | None
    end: datetime | None
    count: int
    """Rows, gaps included."""
    gaps: int
    """Rows without a value."""
    step_seconds: int | None
    """The median interval."""
    min: float | None
    max: float | None


@dataclass(frozen=True)
class Column:
    name: str
    times: Times
    """Sorted, and unique."""
    values: Floats
    """NaN is a gap."""
    unit: str | None = None
    """A name in `units.UNITS`, or else the text that the file states. None only if it states nothing."""
    site: str | None = None
    clock: Clock = "model"
    """Elapsed times count from 1970-01-01 as the model's start."""
    stamp: Stamp | None = None
    """Which end of its interval a stamp marks, where the layout defines it."""

    def on_model_clock(self, utc_offset: float | None, start: datetime | None) -> "Column":
        """`utc_offset` is the hours by which the model's clock is ahead of UTC; `start` is the model's start."""
        if self.clock == "model":
            return self
        if self.clock == "utc":
            if utc_offset is None:
                raise InputError(
                    f"The times of column {self.name!r} have a time zone, and a SWMM model has none. "
                    "Give `utc_offset`: the hours by which the model's clock is ahead of UTC, such as -5 or 0.",
                    "utc_offset_needed",
                )
            shift = round(utc_offset * 3600)
        elif start is None:
            raise InputError(
                f"The times of column {self.name!r} count from a model's start, and there is none here. Give it dates.",
                "dates_needed",
            )
        else:
            shift = seconds(start)
        return replace(self, times=self.times + np.timedelta64(shift, "s"), clock="model")

    def describe(self) -> ColumnSummary:
        at = self.times.astype(np.int64)
        valid = self.values[~np.isnan(self.values)]
        return ColumnSummary(
            name=self.name,
            unit=self.unit,
            site=self.site,
            clock=self.clock,
            start=moment(int(at[0])) if len(at) else None,
            end=moment(int(at[-1])) if len(at) else None,
            count=len(at),
            gaps=len(at) - len(valid),
            step_seconds=round(np.median(np.diff(at))) if len(at) > 1 else None,
            min=valid.min() if len(valid) else None,
            max=valid.max() if len(valid) else None,
        )


@dataclass(frozen=True)
class Dataset:
    columns: tuple[Column, ...]
    warnings: tuple[Notice, ...] = ()

    def column(self, name: str) -> Column:
        """The column of that name, or else the only one that it names in another case, with its unit or by its site."""
        wanted = name.casefold()
        unit = stated_unit(name)
        bare = (name_and_unit(name)[0], name.removesuffix(f" ({unit})"))
        found = (
            [each for each in self.columns if each.name == name]
            or [each for each in self.columns if each.name.casefold() == wanted]
            or [each for each in self.columns if unit and each.unit == unit and each.name in bare]
            or [each for each in self.columns if wanted in _other_names(each)]
        )
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{name!r} could be any of the columns {_listed(found)}. Name one.", "unknown_column")
        raise InputError(f"The dataset has no column {name!r}. It has {_listed(self.columns)}.", "unknown_column")

    def describe(self) -> list[ColumnSummary]:
        return [column.describe() for column in self.columns]

    def to_bytes(self) -> bytes:
        """A signature, the length of a JSON header, the header, then each column's times and values."""
        columns = [
            {"name": c.name, "unit": c.unit, "site": c.site, "clock": c.clock, "stamp": c.stamp, "rows": len(c.times)}
            for c in self.columns
        ]
        header = json.dumps({"columns": columns, "warnings": [each.model_dump() for each in self.warnings]}).encode()
        header += b" " * (-len(header) % 8)  # Keeps the arrays aligned, so they can be used in place.
        parts = [SIGNATURE, len(header).to_bytes(8, "little"), header]
        for column in self.columns:
            parts += [np.asarray(column.times, "<M8[s]").tobytes(), np.asarray(column.values, "<f8").tobytes()]
        return b"".join(parts)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The arrays are read-only views of `data`."""
        view = memoryview(data)
        stored = StoredColumns(lambda start, end: view[start:end])
        return cls(tuple(stored.load(column) for column in stored.outline.columns), stored.outline.warnings)


class StoredColumns:
    """Reads what `Dataset.to_bytes` wrote, a column or a period at a time. `read` gives a range of those bytes."""

    def __init__(self, read: Callable[[int, int], bytes | memoryview]) -> None:
        if read(0, 8) != SIGNATURE:
            raise InputError("This is not a dataset that this version of Stormfit stored. Upload the files again.")
        at = 16 + int.from_bytes(read(8, 16), "little")
        header = json.loads(bytes(read(16, at)))
        warnings, columns = tuple(Notice(**each) for each in header["warnings"]), []
        self._read, self._places = read, dict[str, tuple[int, int]]()
        for fields in header["columns"]:
            rows = fields.pop("rows")
            columns.append(
                _with_dropped_unit(Column(times=np.empty(0, "M8[s]"), values=np.empty(0), **fields), warnings)
            )
            self._places[fields["name"]], at = (at, rows), at + 16 * rows
        self.outline = Dataset(tuple(columns), warnings)
        """The dataset without its rows."""

    def load(self, column: Column, start: float = -math.inf, end: float = math.inf) -> Column:
        """A column of the outline, with its rows from `start` to `end` inclusive, in seconds since 1970."""
        at, rows = self._places[column.name]

        def time(row: int) -> int:
            return int.from_bytes(self._read(at + 8 * row, at + 8 * row + 8), "little", signed=True)

        first = bisect_left(range(rows), start, key=time) if start > -math.inf else 0
        last = bisect_right(range(rows), end, first, key=time) if end < math.inf else rows
        times, values = (self._read(base + 8 * first, base + 8 * last) for base in (at, at + 8 * rows))
        return replace(column, times=np.frombuffer(times, "<M8[s]"), values=np.frombuffer(values, "<f8"))


def _with_dropped_unit(column: Column, warnings: Sequence[Notice]) -> Column:
    """Version 0.1.0 stored a unit that it did not know only in a warning."""
    for notice in warnings if column.unit is None else ():
        match = DROPPED_UNIT.search(notice.detail)
        if match and column.name in (match["name"], f"{column.site}.{match['name']}"):
            return replace(column, unit=canonical(match["unit"]) or match["unit"])
    return column


def _other_names(column: Column) -> set[str]:
    if column.site is None:
        return set()
    site = column.site.casefold()
    bare = column.name.casefold().removeprefix(f"{site}.")
    return {site, bare, f"{site}.{bare}"}


def _listed(columns: Sequence[Column]) -> str:
    return listed((repr(column.name) for column in columns), 30)
