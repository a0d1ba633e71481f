"""Limits that tie one value to another, which the engine would otherwise refuse."""

from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from stormfit.arrays import Floats, Ints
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


def cross_limits(model: Model, cells: Sequence[Cell]) -> Callable[[Floats], None]:
    """A function that holds new values, one for each of `cells`, within their cross-limits, moving no other cell."""
    places = {cell: at for at, cell in enumerate(cells)}
    ordered = [(order, *table) for order in ORDERS if len((table := _order_table(model, order, places))[0])]
    shares = [
        (list(free), list(free.values()), max(0.0, 1 - sum(own[cell] for cell in own if cell not in places)))
        for own in _rain_shares(model)
        if (free := {places[cell]: value for cell, value in own.items() if cell in places})
    ]
    levels = {places[cell]: bounds for cell, bounds in _water_tables(model).items() if cell in places}
    tables, (lowest, highest) = np.array(list(levels), int), np.reshape(list(levels.values()), (-1, 2)).T

    def hold(values: Floats) -> None:
        for order, where, own in ordered:
            _keep_in_order(values, where, own, order)
        values[tables] = np.clip(values[tables], lowest, highest)
        for free, own_shares, room in shares:
            if (total := sum(new := values[free].tolist())) > room and new != own_shares:
                values[free] = values[free] * room / total

    return hold


def _order_table(model: Model, order: Order, places: Mapping[Cell, int]) -> tuple[Ints, Floats]:
    """By column and row: where a cell is among the new values, or -1, and the model's own value."""
    rows = CATALOGUE[order.rows_of].rows(model)
    rows = [row for row in rows if any((row.line, column) in places for column in order.columns)]
    where = [[places.get((row.line, column), -1) for column in order.columns] for row in rows]
    return np.array(where).T, np.array([[row.number(column) for column in order.columns] for row in rows]).T


def _keep_in_order(values: Floats, where: Ints, own: Floats, order: Order) -> None:
    free = where >= 0
    new = np.where(free, values[where], own)
    rooms = np.clip(np.diff(own, axis=0), 0, np.maximum(order.gap, ROUNDING * np.abs(own).max(axis=0)))
    for low, room in enumerate(rooms):
        least = new[low] + room
        np.copyto(new[low + 1], np.minimum(least, order.most), where=free[low + 1] & (least > new[low + 1] + 1e-12))
    for low, room in reversed(list(enumerate(rooms))):
        most = new[low + 1] - room
        np.copyto(new[low], np.maximum(most, 0), where=free[low] & (most < new[low] - 1e-12))
    values[where[free]] = new[free]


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
