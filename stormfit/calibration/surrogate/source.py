"""What the kinds of inflow have in common."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from stormfit.arrays import Floats
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Row
from stormfit.swmm.network import Place


class InflowGroup(NamedTuple):
    """Inflows that can be added up: they are routed alike, and the same parameters move them."""

    gauge_set: int
    axes: frozenset[int]


GroupOf = Callable[[Place, Sequence[Row]], InflowGroup | None]
"""The group of what enters at a place and depends on some rows. None if it passes no gauge."""


class InflowSource(Protocol):
    groups: list[InflowGroup]

    def flows(self, variants: Sequence[Values]) -> Floats:
        """By variant, group and time on the grid. NaN where a variant cannot be run."""


def value_of(values: Values, row: Row, column: int, default: float | None = None) -> float:
    found = values.get((row.line, column))
    return row.number(column, default) if found is None else found
