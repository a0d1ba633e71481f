"""Dry-weather flow, fitted to the dry days before any storm is looked at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from stormfit.arrays import Floats, Ints
from stormfit.errors import InputError
from stormfit.numerics.least_squares import non_negative
from stormfit.study.study import Study
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Row, fold
from stormfit.swmm.hydraulics import delays, travel_times
from stormfit.swmm.timeseries import external_inflow, pattern_factors, read_patterns, weekday_of

# How firmly an unknown keeps the model's value, against one reading that is wrong by the gauge's mean flow.
HOLD = 0.05
ROUNDS = 3


@dataclass(frozen=True)
class DryWeather:
    factors: dict[str, float] = field(default_factory=dict)
    """For each baseline parameter."""
    patterns: Values = field(default_factory=dict)
    pattern_rows: dict[str, list[Row]] = field(default_factory=dict)
    """For each pattern parameter, the rows of [PATTERNS] that it fitted."""


@dataclass(frozen=True)
class Share:
    """The nodes above one gauge that have the same parameter, patterns and travel time."""

    readings: slice
    baseline: float
    parameter: str | None
    patterns: tuple[str, ...]
    times: Ints
    """When the water of each reading set out."""


def fit_dry_weather(study: Study, baselines: Mapping[str, list[Row]], patterned: Mapping[str, list[Row]]) -> DryWeather:
    """Baselines and hourly patterns in turn, each by least squares on the sum of the inflows above each flow gauge."""
    shares, observed = _shares(study, baselines) if baselines or patterned else ([], np.empty(0))
    if not shares:
        if patterned:
            raise InputError("dwf.pattern needs a dry calibration event with readings of flow.", "no_dry_days")
        return DryWeather()
    patterns, definitions = read_patterns(study.model.document), study.model.document.grouped("PATTERNS")
    hourly = {key for key, (kind, _) in patterns.items() if kind in ("HOURLY", "WEEKEND")}
    wanted = {
        name: sorted({fold(token) for row in rows for token in row.tokens[3:]} & hourly)
        for name, rows in patterned.items()
    }
    free = sorted({key for keys in wanted.values() for key in keys})
    if patterned and not free:
        raise InputError("dwf.pattern: the chosen nodes use no hourly or weekend pattern.", "parameter_not_in_model")
    factors = dict.fromkeys(baselines, 1.0)
    for _ in range(ROUNDS if free else 0):
        factors = _fit_baselines(shares, observed, patterns, list(factors))
        patterns |= _fit_patterns(shares, observed, patterns, factors, free)
    values: Values = {}
    for key in free:
        rows = definitions[key]
        cells = [(row, at) for row in rows for at in range(2 if row is rows[0] else 1, len(row.tokens))]
        fitted = zip(cells, patterns[key][1].round(4).tolist(), strict=False)
        values |= {(row.line, at): value for (row, at), value in fitted if abs(value - row.number(at)) > 1e-3}
    rows_fitted = {name: [row for key in keys for row in definitions[key]] for name, keys in wanted.items()}
    return DryWeather(_fit_baselines(shares, observed, patterns, list(factors)), values, rows_fitted)


def _shares(study: Study, baselines: Mapping[str, list[Row]]) -> tuple[list[Share], Floats]:
    """Each gauge's readings and baselines are divided by its mean flow, so that small sewers count too."""
    model, days = study.model, [event for event in study.used_for("calibration") if event.weather == "dry"]
    owners = {row.line: name for name, rows in baselines.items() for row in rows}
    delay, shares, observed, first = delays(model) if days else {}, [], [np.empty(0)], 0
    for site in study.sites:
        read = site.readings(days)
        if not (site.is_flow and site.gauge.weight and read.any() and (mean := site.observed[read].mean()) > 0):
            continue
        times, travel = site.times[read], travel_times(model, delay, site.place)
        totals: dict[tuple[str | None, tuple[str, ...], int], float] = {}
        for row in model.document.rows("DWF"):
            if row.has(1, "FLOW") and ("node", row.key) in travel:
                lag = round(travel["node", row.key][0] / 300) * 300
                key = owners.get(row.line), tuple(fold(token) for token in row.tokens[3:] if token), lag
                totals[key] = totals.get(key, 0) + row.number(2) / mean
        readings = slice(first, first := first + len(times))
        shares += [Share(readings, total, owner, names, times - lag) for (owner, names, lag), total in totals.items()]
        inflows = [row for row in model.document.rows("INFLOWS") if ("node", row.key) in travel]
        observed.append((site.observed[read] - sum(external_inflow(model, row, times) for row in inflows)) / mean)
    return shares, np.concatenate(observed)


def _fit_baselines(
    shares: Sequence[Share], observed: Floats, patterns: Mapping[str, tuple[str, Floats]], names: list[str]
) -> dict[str, float]:
    flows = np.zeros((len(observed), len(names) + 1))
    for share in shares:
        factors = pattern_factors([patterns[key] for key in share.patterns if key in patterns], share.times)
        flows[share.readings, names.index(share.parameter) if share.parameter else -1] += share.baseline * factors
    return dict(zip(names, _solve(flows, observed, np.ones(len(names))).tolist(), strict=True))


def _fit_patterns(
    shares: Sequence[Share],
    observed: Floats,
    patterns: Mapping[str, tuple[str, Floats]],
    factors: Mapping[str, float],
    free: list[str],
) -> dict[str, tuple[str, Floats]]:
    flows = np.zeros((len(observed), 24 * len(free) + 1))
    for share in shares:
        kinds = {patterns[key][0]: key for key in share.patterns if key in patterns}
        held = [(kind, np.ones(24)) if key in free else patterns[key] for kind, key in kinds.items()]
        flow = share.baseline * factors.get(share.parameter or "", 1) * pattern_factors(held, share.times)
        columns = np.full(len(flow), -1)
        weekend = (weekday_of(share.times) % 6 == 0) & ("WEEKEND" in kinds)
        for kind, days in (("HOURLY", ~weekend), ("WEEKEND", weekend)):
            if kinds.get(kind) in free:
                columns[days] = 24 * free.index(kinds[kind]) + share.times[days] // 3600 % 24
        flows[np.arange(len(observed))[share.readings], columns] += flow
    own = np.array([patterns[key][1] for key in free])
    fitted, seen = _solve(flows, observed, own.ravel()).reshape(-1, 24), flows[:, :-1].any(axis=0).reshape(-1, 24)
    return {
        key: (patterns[key][0], hours / hours.mean())
        for key, hours, read in zip(free, fitted, seen, strict=True)
        if read.any() and hours.any()
    }


def _solve(flows: Floats, observed: Floats, own: Floats) -> Floats:
    """The last column of `flows` is what no unknown multiplies."""
    design = flows[:, :-1]
    return non_negative(
        design.T @ design + HOLD**2 * np.eye(len(own)), design.T @ (observed - flows[:, -1]) + HOLD**2 * own
    )
