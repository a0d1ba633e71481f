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
from stormfit.swmm.options import DAY
from stormfit.swmm.timeseries import external_inflow, pattern_factors, read_patterns, weekday_of

# How firmly an unknown keeps the model's value, against one reading that is wrong by the gauge's mean flow.
HOLD = 0.05
ROUNDS = 3
# An hour's factor counts as seen on a day where that day's readings, not the hold, give this share of it.
RESOLVED = 0.8
MOST_GROUPS_OF_DAYS = 10


@dataclass(frozen=True)
class DryWeather:
    factors: dict[str, float] = field(default_factory=dict)
    """For each baseline parameter."""
    patterns: Values = field(default_factory=dict)
    pattern_rows: dict[str, list[Row]] = field(default_factory=dict)
    """For each pattern parameter, the rows of [PATTERNS] that it fitted."""
    interval_widths: dict[str, float] = field(default_factory=dict)
    """For each, the widest 90% interval of an hour's factor, as a share of the pattern's range. NaN: no day saw it."""


@dataclass(frozen=True)
class SewageSource:
    """The nodes above one gauge that have the same parameter, patterns and travel time."""

    readings: slice
    baseline: float
    parameter: str | None
    patterns: tuple[str, ...]
    times: Ints
    """When the water of each reading set out."""


def fit_dry_weather(study: Study, baselines: Mapping[str, list[Row]], patterned: Mapping[str, list[Row]]) -> DryWeather:
    """Baselines and hourly patterns in turn, each by least squares on the sum of the inflows above each flow gauge."""
    sources, observed, days = (
        _sources(study, baselines) if baselines or patterned else ([], np.empty(0), np.empty(0, int))
    )
    if not sources:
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
        factors = _fit_baselines(sources, observed, patterns, list(factors))
        patterns |= _fit_patterns(
            _pattern_design(sources, len(observed), patterns, factors, free), observed, patterns, free
        )
    values: Values = {}
    for key in free:
        rows = definitions[key]
        cells = [(row, at) for row in rows for at in range(2 if row is rows[0] else 1, len(row.tokens))]
        fitted = zip(cells, patterns[key][1].round(4).tolist(), strict=False)
        values |= {(row.line, at): value for (row, at), value in fitted if abs(value - row.number(at)) > 1e-3}
    rows_fitted = {name: [row for key in keys for row in definitions[key]] for name, keys in wanted.items()}
    factors = _fit_baselines(sources, observed, patterns, list(factors))
    flows = _pattern_design(sources, len(observed), patterns, factors, free)
    widths = dict(zip(free, _interval_widths(flows, observed, days, [patterns[key][1] for key in free]), strict=True))
    widest = {name: float(np.fmax.reduce([np.nan, *map(widths.__getitem__, keys)])) for name, keys in wanted.items()}
    return DryWeather(factors, values, rows_fitted, widest)


def _sources(study: Study, baselines: Mapping[str, list[Row]]) -> tuple[list[SewageSource], Floats, Ints]:
    """Each gauge's readings and baselines are divided by its mean flow, so that small sewers count too.

    Also returns the day of each reading.
    """
    model, days = study.model, [event for event in study.used_for("calibration") if event.weather == "dry"]
    owners = {row.line: name for name, rows in baselines.items() for row in rows}
    delay, sources, observed, first = delays(model) if days else {}, [], [np.empty(0)], 0
    stamps = [np.empty(0, np.int64)]
    for site in study.sites:
        read = site.readings(days)
        if not (site.is_flow and site.gauge.weight and read.any() and (mean := site.observed[read].mean()) > 0):
            continue
        stamps.append(site.times[read])
        times, travel = np.add(*site.intervals)[read] // 2, travel_times(model, delay, site.place)
        totals: dict[tuple[str | None, tuple[str, ...], int], float] = {}
        for row in model.document.rows("DWF"):
            if row.has(1, "FLOW") and ("node", row.key) in travel:
                lag = round(travel["node", row.key][0] / 300) * 300
                key = owners.get(row.line), tuple(fold(token) for token in row.tokens[3:] if token), lag
                totals[key] = totals.get(key, 0) + row.number(2) / mean
        readings = slice(first, first := first + len(times))
        sources += [
            SewageSource(readings, total, owner, names, times - lag) for (owner, names, lag), total in totals.items()
        ]
        inflows = [row for row in model.document.rows("INFLOWS") if ("node", row.key) in travel]
        observed.append((site.observed[read] - sum(external_inflow(model, row, times) for row in inflows)) / mean)
    return sources, np.concatenate(observed), np.concatenate(stamps) // DAY


def _fit_baselines(
    sources: Sequence[SewageSource], observed: Floats, patterns: Mapping[str, tuple[str, Floats]], names: list[str]
) -> dict[str, float]:
    flows = np.zeros((len(observed), len(names) + 1))
    for source in sources:
        factors = pattern_factors([patterns[key] for key in source.patterns if key in patterns], source.times)
        flows[source.readings, names.index(source.parameter) if source.parameter else -1] += source.baseline * factors
    return dict(zip(names, _solve(flows, observed, np.ones(len(names))).tolist(), strict=True))


def _pattern_design(
    sources: Sequence[SewageSource],
    readings: int,
    patterns: Mapping[str, tuple[str, Floats]],
    factors: Mapping[str, float],
    free: list[str],
) -> Floats:
    """For each reading, the flow that each hour's factor of each free pattern multiplies."""
    flows = np.zeros((readings, 24 * len(free) + 1))
    for source in sources:
        kinds = {patterns[key][0]: key for key in source.patterns if key in patterns}
        held = [(kind, np.ones(24)) if key in free else patterns[key] for kind, key in kinds.items()]
        flow = source.baseline * factors.get(source.parameter or "", 1) * pattern_factors(held, source.times)
        columns = np.full(len(flow), -1)
        weekend = (weekday_of(source.times) % 6 == 0) & ("WEEKEND" in kinds)
        for kind, days in (("HOURLY", ~weekend), ("WEEKEND", weekend)):
            if kinds.get(kind) in free:
                columns[days] = 24 * free.index(kinds[kind]) + source.times[days] // 3600 % 24
        flows[np.arange(readings)[source.readings], columns] += flow
    return flows


def _fit_patterns(
    flows: Floats, observed: Floats, patterns: Mapping[str, tuple[str, Floats]], free: list[str]
) -> dict[str, tuple[str, Floats]]:
    own = np.array([patterns[key][1] for key in free])
    fitted, seen = _solve(flows, observed, own.ravel()).reshape(-1, 24), flows[:, :-1].any(axis=0).reshape(-1, 24)
    return {
        key: (patterns[key][0], hours / hours.mean())
        for key, hours, read in zip(free, fitted, seen, strict=True)
        if read.any() and hours.any()
    }


def _interval_widths(flows: Floats, observed: Floats, days: Ints, fitted: Sequence[Floats]) -> list[float]:
    """Errors belong to whole days, so each day is fitted alone: 2 t₀.₉₅ s / √n over the n days that resolve an hour.

    It is infinite where fewer than two days do. A pattern's range is its own swing, and at least 1.
    """
    if not fitted:
        return []
    from scipy.special import stdtrit

    pooled, groups = np.concatenate(fitted), np.unique(days, return_inverse=True)[1] % MOST_GROUPS_OF_DAYS
    departures = []
    for group in np.unique(groups):
        own = flows[groups == group]
        gram = own[:, :-1].T @ own[:, :-1]
        resolution = np.diag(np.linalg.solve(gram + HOLD**2 * np.eye(len(gram)), gram))
        departures.append(
            np.where(resolution > RESOLVED, _solve(own, observed[groups == group], pooled) - pooled, np.nan)
        )
    by_day = np.ma.masked_invalid(np.reshape(departures, (len(departures), -1, 24)))
    by_day -= by_day.mean(axis=2, keepdims=True)  # A day's level is the baseline's to explain.
    n = by_day.count(axis=0)
    widths = np.ma.filled(2 * stdtrit(np.maximum(n - 1, 1), 0.95) * by_day.std(axis=0, ddof=1) / np.ma.sqrt(n), np.inf)
    seen = flows[:, :-1].any(axis=0).reshape(-1, 24).any(axis=1)
    return np.where(seen, widths.max(axis=1) / np.maximum(np.ptp(fitted, axis=1), 1), np.nan).tolist()


def _solve(flows: Floats, observed: Floats, own: Floats) -> Floats:
    """The last column of `flows` is what no unknown multiplies."""
    design = flows[:, :-1]
    return non_negative(
        design.T @ design + HOLD**2 * np.eye(len(own)), design.T @ (observed - flows[:, -1]) + HOLD**2 * own
    )
