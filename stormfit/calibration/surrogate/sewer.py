"""Dry-weather flow, external inflows and RDII. They are sums and convolutions, so they need no run of the engine."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.grid import TimeGrid
from stormfit.calibration.surrogate.source import GroupOf, InflowGroup, flow_of_rain, value_of
from stormfit.study.periods import RunPeriod
from stormfit.study.study import Study
from stormfit.swmm.catalogue.limits import RESPONSES, Values
from stormfit.swmm.document import Row, fold
from stormfit.swmm.in_force import hydrograph_column, monthly_responses
from stormfit.swmm.options import DAY, option_is_on
from stormfit.swmm.rain import Rainfall
from stormfit.swmm.timeseries import external_inflow, month_of, pattern_factors, read_patterns

Abstraction = tuple[tuple[float, float, float], ...]
"""For each month: the greatest depth, its recovery in a day, and the depth that is full at the start."""
# The time steps of excess rain that are kept for another use, at 16 bytes each.
CACHED_KNOTS = 3_000_000


class BaseFlow:
    def __init__(self, study: Study, grid: TimeGrid, group_of: GroupOf, fitted_patterns: Values) -> None:
        model, groups = study.model, dict[InflowGroup, int]()
        patterns = read_patterns(model.document.edited({cell: repr(value) for cell, value in fitted_patterns.items()}))
        alike: dict[tuple[int, tuple[str, ...]], list[Row]] = defaultdict(list)
        for row in {row.key: row for row in model.document.rows("DWF") if row.has(1, "FLOW")}.values():
            if group := group_of(("node", row.key), [row]):
                alike[groups.setdefault(group, len(groups)), tuple(map(fold, row.tokens[3:]))].append(row)
        self._dry = [
            (
                group,
                rows,
                grid.running * pattern_factors([patterns[key] for key in keys if key in patterns], grid.times),
            )
            for (group, keys), rows in alike.items()
        ]
        external = [
            (groups.setdefault(group, len(groups)), row)
            for row in model.document.rows("INFLOWS")
            if row.has(1, "FLOW") and (group := group_of(("node", row.key), []))
        ]
        self.groups = list(groups)
        self._external = np.zeros((len(groups), len(grid.times)))
        for number, row in external:
            self._external[number] += grid.running * external_inflow(model, row, grid.times)

    def flows(self, variants: Sequence[Values]) -> Floats:
        flows = np.repeat(self._external[None], len(variants), axis=0)
        for own, values in zip(flows, variants, strict=True):
            for group, rows, factors in self._dry:
                own[group] += sum(value_of(values, row, 2) for row in rows) * factors
        return flows


class Rdii:
    def __init__(self, study: Study, grid: TimeGrid, group_of: GroupOf) -> None:
        model, groups = study.model, dict[InflowGroup, int]()
        self._grid = grid
        self._rainfall = rainfall = {fold(rain.gauge): rain for rain in study.rainfall}
        self._hydrographs: dict[str, tuple[Rainfall, list[dict[str, Row]]]] = {}
        definitions = model.document.grouped("HYDROGRAPHS")
        for key, rows in definitions.items():
            if rain := next((rainfall.get(fold(row.tokens[1])) for row in rows if len(row.tokens) == 2), None):
                self._hydrographs[key] = rain, monthly_responses(rows)
        self._nodes: dict[tuple[int, str], list[Row]] = defaultdict(list)
        for row in () if option_is_on(model.document, "IGNORE_RDII") else model.document.named("RDII").values():
            key = fold(row.token(1))
            if key in self._hydrographs and (group := group_of(("node", row.key), [row, *definitions[key]])):
                self._nodes[groups.setdefault(group, len(groups)), key].append(row)
        self.groups = list(groups)
        self._to_flow = flow_of_rain(model.options)
        self._excess = lru_cache(CACHED_KNOTS * grid.step * len(grid.periods) // grid.seconds + 3)(self._excess_rain)
        self._response = lru_cache(max(64, 6 * len(self._hydrographs)))(self._triangle)

    def flows(self, variants: Sequence[Values]) -> Floats:
        flows = np.zeros((len(variants), len(self.groups), len(self._grid.times)))
        for own, values in zip(flows, variants, strict=True):
            by_hydrograph = {key: self._per_area(key, values) for key in {key for _, key in self._nodes}}
            for (group, key), rows in self._nodes.items():
                own[group] += self._to_flow * sum(value_of(values, row, 2) for row in rows) * by_hydrograph[key]
        return flows

    def _per_area(self, key: str, values: Values) -> Floats:
        months, total = self._hydrographs[key][1], np.zeros(len(self._grid.times))
        for response in RESPONSES:
            rows = [month.get(response) for month in months]
            distinct = {row.line: row for row in rows if row}
            numbers = {
                line: [value_of(values, row, hydrograph_column(row, response, at), 0) for at in range(3, 9)]
                for line, row in distinct.items()
            }
            losses = tuple((*numbers[row.line][3:],) if row else (0.0, 0.0, 0.0) for row in rows)
            for line, (share, hours, ratio, *_) in numbers.items():
                if share > 0 and hours > 0:
                    own = tuple(at for at, row in enumerate(rows) if row and row.line == line)
                    total += share * self._response(key, losses, own, hours * 3600, ratio)
        return total

    def _triangle(self, key: str, losses: Abstraction, months: tuple[int, ...], rise: float, ratio: float) -> Floats:
        """A triangle is three ramps, and a ramp's response is the rain's second integral."""
        fall, flows = max(rise * ratio, 1.0), []
        height = 2 / (rise + fall)
        for period, times in self._grid.pieces:
            knots, integral = self._excess(self._hydrographs[key][0].gauge, losses, months, period)
            first, peak, last = (np.interp(times - lag, knots, integral) for lag in (0, rise, rise + fall))
            flows.append(height * ((first - peak) / rise - (peak - last) / fall))
        return np.maximum(np.concatenate(flows), 0)

    def _excess_rain(
        self, gauge: str, losses: Abstraction, months: tuple[int, ...], number: int
    ) -> tuple[Floats, Floats]:
        rain, period = self._rainfall[fold(gauge)], self._grid.periods[number]
        excess = _after_abstraction(rain, period, losses)
        depths = np.where(np.isin(month_of(excess.times), months), excess.depths, 0)
        knots = np.arange(period.start, period.end + 2 * self._grid.step, self._grid.step)
        fallen = Rainfall(rain.gauge, rain.interval, excess.times, depths).total_by(knots)
        return knots.astype(float), np.append(0, np.cumsum(fallen[1:] + fallen[:-1])) * self._grid.step / 2


def _after_abstraction(rain: Rainfall, period: RunPeriod, losses: Abstraction) -> Rainfall:
    inside = (rain.times >= period.start) & (rain.times < period.end)
    times, depths = rain.times[inside], rain.depths[inside].tolist()
    full, dry_since = losses[month_of(np.array([period.start]))[0]][2], period.start
    for at, (time, month) in enumerate(zip(times.tolist(), month_of(times).tolist(), strict=True)):
        most, recovery, _ = losses[month]
        full = max(0.0, full - recovery * (time - dry_since) / DAY)
        held = min(depths[at], max(0.0, most - full))
        full, depths[at], dry_since = full + held, depths[at] - held, time + rain.interval
    return Rainfall(rain.gauge, rain.interval, times, np.array(depths))
