"""What the tables of land, LID units and aquifers have in common."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.compiled.jit import Records
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Cell, Row
from stormfit.swmm.model import Model

INCH, FOOT, HOUR = 0.0254, 0.3048, 3600.0
MANNING = 1.49 * FOOT ** (1 / 3)
"""The engine's constant in Manning's equation, which it rounds in feet."""

Receiver = Callable[[str, str], int]
"""Where the water goes that a subcatchment, named second, sends to a node or subcatchment, named first."""


class Scales(NamedTuple):
    """A model's units of rain, length and land, in metres and square metres."""

    depth: float
    length: float
    area: float

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(INCH, FOOT, 43560 * FOOT**2) if model.options.is_us else cls(0.001, 1.0, 1e4)

    @property
    def rate(self) -> float:
        return self.depth / HOUR


class Columns:
    """Numbers from the same columns of several rows, as a variant has them. `default` is for any that is absent."""

    def __init__(
        self, rows: Sequence[Row | None], columns: Sequence[int], moving: Collection[Cell], default: float = 0
    ) -> None:
        self._own = np.full((len(columns), len(rows)), float(default))
        moved: dict[int, Cell] = {}
        for place, (column, row) in enumerate((column, row) for column in columns for row in rows):
            if row:
                with suppress(ValueError):
                    self._own.flat[place] = float(row.token(column))
                if (row.line, column) in moving:
                    moved[place] = row.line, column
        self._places, self._cells = np.array(list(moved), int), list(moved.values())
        self._unmoved = self._own.take(self._places).tolist()

    def under(self, values: Values) -> Floats:
        """By column and row."""
        numbers = self._own.copy()
        numbers.put(self._places, np.fromiter(map(values.get, self._cells, self._unmoved), float))
        return numbers


def put(records: Records, **fields: Floats | float) -> None:
    for name, numbers in fields.items():
        records[name] = numbers
