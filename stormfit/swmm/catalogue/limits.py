"""Limits that tie one value to another, which the engine would otherwise refuse."""

from collections.abc import Callable
from itertools import pairwise
from math import inf
from typing import NamedTuple

from stormfit.swmm.catalogue.entries import CATALOGUE, Range
from stormfit.swmm.document import Cell, fold
from stormfit.swmm.in_force import hydrograph_column, monthly_responses
from stormfit.swmm.model import Model

Values = dict[Cell, float]
RESPONSES = ("short", "medium", "long")
# Values are written with seven digits, and rounding must not carry one past another.
ROUNDING = 2e-6


class Order(NamedTuple):
    """Columns of a row that must rise, by at least `gap`. The rows are those of the catalogue entry `rows_of`."""

    rows_of: str
    columns: tuple[int, ...]
    gap: float = 0
    most: float = inf


ORDERS = (
    Order("horton.max_rate", (2, 1)),
    Order("lid.soil_wilting_point", (5, 4, 3), 0.001, 1),
    Order("aquifer.field_capacity", (2, 3, 1), 0.001, 1),
    Order("aquifer.moisture", (2, 12, 1), 0, 1),
    Order("snow.max_melt", (2, 3)),
)


def cross_limits(model: Model, cells: set[Cell]) -> Callable[[Values], None]:
    """A function that holds new values for `cells` within their cross-limits, moving no other cell."""
    ordered = [
        (order, {(row.line, column): row.number(column) for column in order.columns})
        for order in ORDERS
        for row in CATALOGUE[order.rows_of].rows(model)
        if any((row.line, column) in cells for column in order.columns)
    ]
    shares = [group for group in _rain_shares(model) if cells & group.keys()]
    levels = {cell: bounds for cell, bounds in _water_tables(model).items() if cell in cells}

    def hold(values: Values) -> None:
        for order, own in ordered:
            _keep_in_order(values, own, order)
        for cell, (lowest, highest) in levels.items():
            if cell in values:
                values[cell] = min(max(values[cell], lowest), highest)
        for own in shares:
            free = sum(values[cell] for cell in own if cell in values)
            room = max(0.0, 1 - sum(value for cell, value in own.items() if cell not in values))
            if free > room and any(values.get(cell, value) != value for cell, value in own.items()):
                values.update({cell: values[cell] * room / free for cell in own if cell in values})

    return hold


def _keep_in_order(values: Values, own: Values, order: Order) -> None:
    gap = max(order.gap, ROUNDING * max(map(abs, own.values())))
    pairs = [(low, high, min(gap, max(0.0, own[high] - own[low]))) for low, high in pairwise(own)]
    for low, high, room in pairs:
        if high in values and (least := values.get(low, own[low]) + room) > values[high] + 1e-12:
            values[high] = min(least, order.most)
    for low, high, room in reversed(pairs):
        if low in values and (most := values.get(high, own[high]) - room) < values[low] - 1e-12:
            values[low] = max(most, 0.0)


def _water_tables(model: Model) -> dict[Cell, Range]:
    """Each starts between its aquifer's bottom and the lowest ground above it, or else where the model has it."""
    aquifers, found = model.document.named("AQUIFERS"), dict[Cell, Range]()

    def bound(cell: Cell, own: float, bottom: float, ground: float) -> None:
        lowest, highest = found.get(cell, (-inf, inf))
        margin = ROUNDING * abs(own) + 1e-4
        found[cell] = max(lowest, min(own, bottom + margin)), min(highest, max(own, ground - margin))

    for row in aquifers.values():
        bound((row.line, 11), row.number(11), row.number(10), inf)
    for row in model.document.named("GROUNDWATER").values():
        if aquifer := aquifers.get(fold(row.token(1))):
            owner, column = (aquifer, 11) if row.token(12, "*") == "*" else (row, 12)
            bound((owner.line, column), owner.number(column), row.number(11, aquifer.number(10)), row.number(3))
    return found


def _rain_shares(model: Model) -> list[Values]:
    """The R values that apply together, and so may sum to 1 at most."""
    groups: dict[tuple[int, ...], Values] = {}
    for rows in model.document.grouped("HYDROGRAPHS").values():
        for month in monthly_responses(rows):
            columns = [(row, hydrograph_column(row, response, 3)) for response, row in month.items()]
            groups[tuple(row.line for row in month.values())] = {(row.line, at): row.number(at) for row, at in columns}
    return list(groups.values())
