"""What the kinds of inflow have in common."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from stormfit.arrays import Floats
from stormfit.series.units import convert
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Row
from stormfit.swmm.network import Place
from stormfit.swmm.options import Options

ACRE_INCH_PER_SECOND_IN_CFS, HECTARE_MM_PER_SECOND_IN_CMS = 3630.0, 10.0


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


def flow_of_rain(options: Options) -> float:
    """The flow that one unit of rain a second makes on one unit of area, all in the model's units."""
    unit = (ACRE_INCH_PER_SECOND_IN_CFS, "cfs") if options.is_us else (HECTARE_MM_PER_SECOND_IN_CMS, "m3/s")
    return convert(*unit, options.flow_unit)


def value_of(values: Values, row: Row, column: int, default: float | None = None) -> float:
    found = values.get((row.line, column))
    return row.number(column, default) if found is None else found
