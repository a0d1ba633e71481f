"""Dry-weather flow, fitted to the dry days before any storm is looked at."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stormfit.arrays import Floats, Ints, Mask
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

Patterns = Mapping[str, tuple[str, Floats]]


@dataclass(frozen=True)
class DryWeather:
    factors: dict[str, float] = field(default_factory=dict)
    """For each baseline parameter."""
    patterns: Values = field(default_factory=dict)
    pattern_rows: dict[str, list[Row]] = field(default_factory=dict)
    """For each pattern parameter, the rows of [PATTERNS] that it fitted."""
    interval_widths: dict[str, float] = field(default_factory=dict)
    """For each, the widest 90% interval of an hour's factor, as a share of the pattern's range. NaN: no day saw it."""


class SewageSource(NamedTuple):
    """The nodes above one gauge that have the same parameter, patterns and travel time."""

    parameter: str | None
    patterns: tuple[str, ...]
    lag: int
    baseline: float


class DryMeter(NamedTuple):
    """A flow gauge on the dry days. Its flows are divided by their mean, so that small sewers count too."""

    times: Ints
    days: Ints
    observed: Floats
    """Less the external inflows."""
    sources: list[SewageSource]

    def on(self, days: Ints) -> "DryMeter":
        kept = np.isin(self.days, days)
        return DryMeter(self.times[kept], self.days[kept], self.observed[kept], self.sources)


class LinearFit:
    """Least squares by its normal equations, summed gauge by gauge: a gauge's readings involve few of the unknowns."""

    def __init__(self, unknowns: int) -> None:
        self.gram, self._moment = np.zeros((unknowns, unknowns)), np.zeros(unknowns)

    def add(self, observed: Floats, terms: Iterable[tuple[Ints, Floats]]) -> None:
        """The readings are a sum of terms. Each gives, by reading, the unknown (-1 for none) and what it multiplies."""
        from scipy.sparse import csr_array

        shape, starts = (len(observed), len(self.gram) + 1), np.arange(len(observed) + 1)
        design = csr_array(shape)
        for unknowns, flow in terms:
            design += csr_array((flow, unknowns + 1, starts), shape)
        products = (design.T @ design).toarray()
        self.gram += products[1:, 1:]
        self._moment += (design.T @ observed - products[0])[1:]

    def solve(self, own: Floats) -> Floats:
        """Non-negative, and held near `own`."""
        return non_negative(self.gram + HOLD**2 * np.eye(len(own)), self._moment + HOLD**2 * own)

    @property
    def patterns_seen(self) -> Mask:
        return np.asarray(np.diag(self.gram).reshape(-1, 24).any(axis=1))


def fit_dry_weather(study: Study, baselines: Mapping[str, list[Row]], patterned: Mapping[str, list[Row]]) -> DryWeather:
    """Baselines and hourly patterns in turn, each by least squares on the sum of the inflows above each flow gauge."""
    meters = _meters(study, baselines) if baselines or patterned else []
    if not any(meter.sources for meter in meters):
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
        factors = _fit_baselines(meters, patterns, list(factors))
        patterns |= _fit_patterns(meters, patterns, factors, free)
    values: Values = {}
    for key in free:
        rows = definitions[key]
        cells = [(row, at) for row in rows for at in range(2 if row is rows[0] else 1, len(row.tokens))]
        fitted = zip(cells, patterns[key][1].round(4).tolist(), strict=False)
        values |= {(row.line, at): value for (row, at), value in fitted if abs(value - row.number(at)) > 1e-3}
    rows_fitted = {name: [row for key in keys for row in definitions[key]] for name, keys in wanted.items()}
    factors = _fit_baselines(meters, patterns, list(factors))
    widths = dict(zip(free, _interval_widths(meters, patterns, factors, free), strict=True))
    widest = {name: float(np.fmax.reduce([np.nan, *map(widths.__getitem__, keys)])) for name, keys in wanted.items()}
    return DryWeather(factors, values, rows_fitted, widest)


def _meters(study: Study, baselines: Mapping[str, list[Row]]) -> list[DryMeter]:
    model, days = study.model, [event for event in study.used_for("calibration") if event.weather == "dry"]
    owners = {row.line: name for name, rows in baselines.items() for row in rows}
    delay, meters = delays(model) if days else {}, []
    for site in study.sites:
        read = site.readings(days)
        if not (site.is_flow and site.gauge.weight and read.any() and (mean := site.observed[read].mean()) > 0):
            continue
        times, travel = np.add(*site.intervals)[read] // 2, travel_times(model, delay, site.place)
        totals: dict[tuple[str | None, tuple[str, ...], int], float] = {}
        for row in model.document.rows("DWF"):
            if row.has(1, "FLOW") and ("node", row.key) in travel:
                lag = round(travel["node", row.key][0] / 300) * 300
                key = owners.get(row.line), tuple(fold(token) for token in row.tokens[3:] if token), lag
                totals[key] = totals.get(key, 0) + row.number(2) / mean
        inflows = [row for row in model.document.rows("INFLOWS") if ("node", row.key) in travel]
        observed = (site.observed[read] - sum(external_inflow(model, row, times) for row in inflows)) / mean
        sources = [SewageSource(*key, total) for key, total in totals.items()]
        meters.append(DryMeter(times, site.times[read] // DAY, observed, sources))
    return meters


def _fit_baselines(meters: Sequence[DryMeter], patterns: Patterns, names: list[str]) -> dict[str, float]:
    def terms(meter: DryMeter) -> Iterator[tuple[Ints, Floats]]:
        for source in meter.sources:
            own = [patterns[key] for key in source.patterns if key in patterns]
            unknown = names.index(source.parameter) if source.parameter else -1
            yield np.full(len(meter.times), unknown), source.baseline * pattern_factors(own, meter.times - source.lag)

    fit = LinearFit(len(names))
    for meter in meters:
        fit.add(meter.observed, terms(meter))
    return dict(zip(names, fit.solve(np.ones(len(names))).tolist(), strict=True))


def _hourly_fit(
    meters: Iterable[DryMeter], patterns: Patterns, factors: Mapping[str, float], free: list[str]
) -> LinearFit:
    """The unknowns are the 24 factors of each free pattern."""

    def terms(meter: DryMeter) -> Iterator[tuple[Ints, Floats]]:
        for source in meter.sources:
            kinds, times = (
                {patterns[key][0]: key for key in source.patterns if key in patterns},
                meter.times - source.lag,
            )
            held = [(kind, np.ones(24)) if key in free else patterns[key] for kind, key in kinds.items()]
            unknowns, weekend = np.full(len(times), -1), (weekday_of(times) % 6 == 0) & ("WEEKEND" in kinds)
            for kind, days in (("HOURLY", ~weekend), ("WEEKEND", weekend)):
                if kinds.get(kind) in free:
                    unknowns[days] = 24 * free.index(kinds[kind]) + times[days] // 3600 % 24
            yield unknowns, source.baseline * factors.get(source.parameter or "", 1) * pattern_factors(held, times)

    fit = LinearFit(24 * len(free))
    for meter in meters:
        fit.add(meter.observed, terms(meter))
    return fit


def _fit_patterns(
    meters: Sequence[DryMeter], patterns: Patterns, factors: Mapping[str, float], free: list[str]
) -> Patterns:
    fit = _hourly_fit(meters, patterns, factors, free)
    fitted = fit.solve(np.concatenate([patterns[key][1] for key in free])).reshape(-1, 24)
    return {
        key: (patterns[key][0], hours / hours.mean())
        for key, hours, seen in zip(free, fitted, fit.patterns_seen, strict=True)
        if seen and hours.any()
    }


def _interval_widths(
    meters: Sequence[DryMeter], patterns: Patterns, factors: Mapping[str, float], free: list[str]
) -> list[float]:
    """Errors belong to whole days, so each day is fitted alone: 2 t₀.₉₅ s / √n over the n days that resolve an hour.

    It is infinite where fewer than two days do. A pattern's range is its own swing, and at least 1.
    """
    if not free:
        return []
    from scipy.special import stdtrit

    fitted, days = [patterns[key][1] for key in free], np.unique(np.concatenate([meter.days for meter in meters]))
    pooled, departures, seen = np.concatenate(fitted), [], np.zeros(len(free), bool)
    for group in range(min(len(days), MOST_GROUPS_OF_DAYS)):
        fit = _hourly_fit((meter.on(days[group::MOST_GROUPS_OF_DAYS]) for meter in meters), patterns, factors, free)
        resolution = np.diag(np.linalg.solve(fit.gram + HOLD**2 * np.eye(len(pooled)), fit.gram))
        departures.append(np.where(resolution > RESOLVED, fit.solve(pooled) - pooled, np.nan))
        seen |= fit.patterns_seen
    by_day = np.ma.masked_invalid(np.reshape(departures, (len(departures), -1, 24)))
    by_day -= by_day.mean(axis=2, keepdims=True)  # A day's level is the baseline's to explain.
    n = by_day.count(axis=0)
    widths = np.ma.filled(2 * stdtrit(np.maximum(n - 1, 1), 0.95) * by_day.std(axis=0, ddof=1) / np.ma.sqrt(n), np.inf)
    return np.where(seen, widths.max(axis=1) / np.maximum(np.ptp(fitted, axis=1), 1), np.nan).tolist()
