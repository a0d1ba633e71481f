"""The parameters of a job, as a unit cube whose points are edits to the model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from stormfit.arrays import Floats
from stormfit.errors import InputError
from stormfit.parameters.dry_weather import DryWeather, fit_dry_weather
from stormfit.parameters.selection import RowSelector, entry_for
from stormfit.parameters.spec import Parameter
from stormfit.study.study import Study
from stormfit.swmm.catalogue.entries import PATTERN, Entry
from stormfit.swmm.catalogue.limits import Values, cross_limits
from stormfit.swmm.catalogue.ranges import Mode, default_mode, default_range
from stormfit.swmm.document import Cell, Row
from stormfit.swmm.model import Model


def as_text(values: Values) -> dict[Cell, str]:
    return {cell: f"{value:.7g}" for cell, value in values.items()}


@dataclass(frozen=True)
class Axis:
    """One parameter. It is searched by its logarithm where its range allows."""

    id: str
    entry: Entry
    mode: Mode
    low: float
    high: float
    rows: list[Row]
    own: Floats
    """Each row's value in the model."""
    acts: bool
    """False where the engine ignores these rows, since another setting overrides them."""

    @cached_property
    def cells(self) -> list[Cell]:
        return [self.entry.cell(row) for row in self.rows]

    @cached_property
    def initial(self) -> float:
        return {"scale": 1.0, "offset": 0.0}.get(self.mode, float(np.median(self.own)))

    @property
    def holds_own(self) -> bool:
        """Whether the model's own values lie in the range."""
        own = self.own if self.mode == "set" else np.array(self.initial)
        return bool(np.all((self.low <= own) & (own <= self.high)))

    @property
    def is_log(self) -> bool:
        return self.low > 0 and self.mode != "offset"

    @cached_property
    def origin(self) -> float:
        """Where the model's own value lies on the unit interval, or the nearer end."""
        return self.position(min(max(self.initial, self.low), self.high))

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The part of the unit interval in which some row still moves, not being held at a limit."""
        own = self.own[self.own != 0] if self.mode == "scale" else self.own
        if not len(own):
            return 0, 1
        limits = np.array(self.entry.limits)[:, None]
        ends = limits / own if self.mode == "scale" else limits - own if self.mode == "offset" else limits
        low, high = (self.position(min(max(value, self.low), self.high)) for value in (ends.min(), ends.max()))
        return min(low, self.origin), max(high, self.origin)

    def position(self, value: float) -> float:
        low, high, at = np.log([self.low, self.high, value]) if self.is_log else (self.low, self.high, value)
        return float((at - low) / (high - low))

    def value(self, position: float) -> float:
        if abs(position - self.origin) < 1e-9:
            return min(max(self.initial, self.low), self.high)
        value = (
            self.low * (self.high / self.low) ** position
            if self.is_log
            else self.low + (self.high - self.low) * position
        )
        return min(max(float(f"{value:.6g}"), self.low), self.high)

    def applied(self, value: float) -> Floats:
        """Each row's new value, held at the engine's limits."""
        new = self.own * value if self.mode == "scale" else self.own + value if self.mode == "offset" else value
        low, high = self.entry.limits
        # The sliver of pervious land that 99.999% leaves makes the engine's runoff twenty times slower.
        return np.where(new == self.own, self.own, np.where(new > 0.999 * high, high, np.maximum(new, low)))


class Space:
    """A job's parameters as the unit cube: one axis each, from its `min` at 0 to its `max` at 1.

    `changes` turns a point into new values for the model's cells. Dry-weather patterns have no axis. They are fitted to
    the dry days here, and are then part of every point's changes.
    """

    def __init__(self, study: Study, parameters: Sequence[Parameter]) -> None:
        self.parameters: list[Parameter] = []
        """As in the spec, with ids, modes and ranges filled in."""
        self.axes: list[Axis] = []
        patterned: dict[str, list[Row]] = {}
        selector = RowSelector(study)
        for parameter, name in zip(parameters, _ids(parameters), strict=True):
            rows, filled = selector.rows(parameter), dict[str, object](id=name)
            if parameter.name == PATTERN:
                patterned[name] = rows
            else:
                self.axes.append(axis := _axis(study.model, parameter, name, rows, selector.acts(parameter, rows[0])))
                filled |= {"mode": axis.mode, "min": axis.low, "max": axis.high}
            self.parameters.append(parameter.model_copy(update=filled))
        _check_apart(self.axes)
        self._cells = [cell for axis in self.axes for cell in axis.cells]
        self._own = np.concatenate([np.empty(0), *(axis.own for axis in self.axes)])
        self._owners = np.repeat(np.arange(len(self.axes)), [len(axis.rows) for axis in self.axes])
        self._hold = cross_limits(study.model, self._cells)
        self.origin = np.array([axis.origin for axis in self.axes])
        """The model as uploaded, or the nearest point to it."""
        self.bounds = np.array([axis.bounds for axis in self.axes]).reshape(-1, 2).T
        factors = {axis.id: axis.rows for axis in self.axes if axis.entry.section == "DWF" and axis.mode == "scale"}
        self.dry_weather: DryWeather = fit_dry_weather(study, factors, patterned)

    def __len__(self) -> int:
        return len(self.axes)

    @property
    def start(self) -> Floats:
        """The origin, but with dry-weather flow as the dry days give it."""
        fitted = self.dry_weather.factors
        return self.point([fitted.get(axis.id, axis.initial) for axis in self.axes])

    def point(self, values: Sequence[float] | Floats) -> Floats:
        pairs = zip(self.axes, values, strict=True)
        return np.array([axis.position(min(max(value, axis.low), axis.high)) for axis, value in pairs])

    def values(self, point: Floats | None) -> dict[str, float]:
        """By id. None stands for the model as uploaded, which need not lie in the cube."""
        if point is None:
            return {axis.id: axis.initial for axis in self.axes}
        return {axis.id: axis.value(position) for axis, position in zip(self.axes, point.tolist(), strict=True)}

    def difference_steps(self, point: Floats, length: float) -> Floats:
        """A step for each parameter: upward, unless its bound or a limit holds more of its rows that way."""
        here = self._cell_values(point)

        def moved(step: float) -> Floats:
            counts = np.bincount(self._owners, here != self._cell_values(np.clip(point + step, 0, 1)))
            return np.where(np.abs(point + step - 0.5) <= 0.5, counts, -1)

        return np.where(moved(length) >= moved(-length), length, -length)

    def changes(self, point: Floats) -> Values:
        """The cells that differ from the model's own."""
        values = self._cell_values(point)
        differs = values != self._own
        changed = zip(compress(self._cells, differs.tolist()), values[differs].tolist(), strict=True)
        return dict(changed) | self.dry_weather.patterns

    def _cell_values(self, point: Floats) -> Floats:
        pairs = zip(self.axes, point.tolist(), strict=True)
        values = np.concatenate([np.empty(0), *(axis.applied(axis.value(position)) for axis, position in pairs)])
        self._hold(values)
        return values


def _axis(model: Model, parameter: Parameter, name: str, rows: list[Row], acts: bool) -> Axis:
    entry = entry_for(parameter.name)
    own = entry.values(rows)
    mode = parameter.mode or default_mode(entry, own)
    low, high = default_range(model, entry, mode, own)
    low, high = low if parameter.min is None else parameter.min, high if parameter.max is None else parameter.max
    if not low < high:
        raise InputError(
            f"{name}: the range from {low:g} to {high:g} is empty. Give `min` and `max`.", "invalid_parameter"
        )
    if mode == "scale" and low < 0:
        raise InputError(
            f"{name}: a factor cannot be negative. To subtract, use the mode `offset`.", "invalid_parameter"
        )
    return Axis(name, entry, mode, low, high, rows, own, acts)


def _ids(parameters: Sequence[Parameter]) -> list[str]:
    uses, seen = Counter(parameter.name for parameter in parameters), Counter[str]()
    ids = []
    for parameter in parameters:
        seen[parameter.name] += 1
        ids.append(parameter.id or parameter.name + (f"#{seen[parameter.name]}" if uses[parameter.name] > 1 else ""))
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise InputError(f"parameters: the id {repeated[0]!r} is used more than once.", "repeated_id")
    return ids


def _check_apart(axes: Sequence[Axis]) -> None:
    owners: dict[Cell, Axis] = {}
    for axis in axes:
        for cell, row in zip(axis.cells, axis.rows, strict=True):
            if (other := owners.setdefault(cell, axis)) is not axis:
                detail = f"{other.id} and {axis.id} both act on {axis.entry.name} of {row.tokens[0]}."
                raise InputError(f"{detail} Give each its own elements.", "parameters_overlap")
