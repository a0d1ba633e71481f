"""The acceptance criteria, applied to one gauge in one event."""

from typing import Literal, NamedTuple

import numpy as np

from stormfit.arrays import Floats, Ints
from stormfit.scoring.result import Check
from stormfit.series.metrics import Scores, volume
from stormfit.series.units import DAY, HOUR, convert
from stormfit.study.sites import Site
from stormfit.study.spec import Criteria, Event, Tolerances

# A meter cannot tell apart peaks that are this close in height, so the nearest of them counts for timing.
TWIN_PEAK_SHARE = 0.95
# A sewer's morning and evening peaks, and the hours of its night, differ by less than one day does from the next.
DRY_TWIN_SHARE = 0.9
# A day has a cycle if its hourly means span this share of their mean, or for a head this height.
CYCLE_SHARE, LEAST_CYCLE_METRES = 0.2, 0.02
BASE_FLOW_QUANTILE = 0.1
# Base flow counts from this share of the volume, and a response from this share of its peak.
LEAST_SHARE = 0.1
ErrorName = Literal["peak", "volume", "depth"]


class AllowedError(NamedTuple):
    """An error passes if it lies between `low` and `high` times `scale`."""

    low: float
    high: float
    scale: float
    unit: str


def _tolerances(site: Site, criteria: Criteria) -> Tolerances:
    return criteria.critical if site.gauge.critical else criteria.general


def allowed_errors(site: Site, event: Event, criteria: Criteria, observed: Floats) -> dict[ErrorName, AllowedError]:
    """A band in per cent is left out where the observed value is not above zero."""
    rules, peak, mean = _tolerances(site, criteria), float(observed.max()), float(observed.mean())
    if "depth" in site.quantity.checks:
        surcharged = site.crown is not None and peak > site.crown
        low, high = (
            convert(x, "m", site.unit) for x in (rules.surcharged_depth_metres if surcharged else rules.depth_metres)
        )
        if not surcharged and not site.quantity.above_datum:
            low, high = min(low, peak * rules.depth_percent[0] / 100), max(high, peak * rules.depth_percent[1] / 100)
        return {"depth": AllowedError(low, high, 1, site.unit)}
    dry = (-criteria.dry_percent, criteria.dry_percent) if event.weather == "dry" else None
    found = {
        "peak": AllowedError(*(dry or rules.peak_percent), peak / 100, "%"),
        "volume": AllowedError(*(dry or rules.volume_percent), mean / 100, "%"),
    }
    return {name: found[name] for name in site.quantity.checks if found[name].scale > 0}


def run_checks(
    site: Site, event: Event, criteria: Criteria, times: Ints, observed: Floats, simulated: Floats, scores: Scores
) -> list[Check]:
    """Both series have their gaps at the same times."""
    rules, read = _tolerances(site, criteria), ~np.isnan(observed)
    checks, limits = [], allowed_errors(site, event, criteria, observed[read])
    series = times[read], observed[read], simulated[read]
    if event.weather == "dry":
        checks += _daily_cycle_checks(site, criteria, *series)
    else:
        late = None if scores.timing_error is None else _hours_late(*series, TWIN_PEAK_SHARE)
        checks += [_check("shape", scores.nse, None, rules.nse, None)]
        checks += [_check("timing", late, "h", -rules.timing_hours, rules.timing_hours)]
    errors = {
        "peak": scores.peak_error,
        "volume": scores.volume_error,
        "depth": np.nanmax(simulated) - np.nanmax(observed),
    }
    checks += [_check(name, errors[name], band.unit, band.low, band.high) for name, band in limits.items()]
    wet_error = _wet_volume_error(times, observed, simulated) if "volume" in limits else None
    if event.weather == "wet" and wet_error is not None:
        checks.append(_check("wet_volume", wet_error, "%", *rules.volume_percent))
    return checks


def _wet_volume_error(times: Ints, observed: Floats, simulated: Floats) -> float | None:
    """Base flow alone can pass the volume check. This is the volume above it, while either series is responding."""
    stamps = times.astype("datetime64[s]")
    above = [each - np.nanquantile(each, BASE_FLOW_QUANTILE) for each in (observed, simulated)]
    responding = np.maximum(*above) > LEAST_SHARE * np.nanmax(above[0])
    wet, modelled = (volume(stamps, each * responding) for each in above)
    total = volume(stamps, observed)
    has_base = total - volume(stamps, above[0]) > LEAST_SHARE * total
    return 100 * (modelled / wet - 1) if has_base and wet > LEAST_SHARE**2 * total else None


def _daily_cycle_checks(
    site: Site, criteria: Criteria, times: Ints, observed: Floats, simulated: Floats
) -> list[Check]:
    """On hourly running means, which smooth out noise and pumps. A day without a clear cycle has none to judge."""
    (read, counts), (modelled, _) = (_running_mean(times, each) for each in (observed, simulated))
    level = convert(LEAST_CYCLE_METRES, "m", site.unit) if site.quantity.above_datum else CYCLE_SHARE * abs(read.mean())
    noise = np.std(observed - read) / np.sqrt(np.median(counts))
    if np.ptp(read) <= level or read.std() <= 2 * noise:
        return []
    fit, hours = 1 - np.mean((modelled - read) ** 2) / read.var(), criteria.dry_timing_hours
    peak, trough = (_hours_late(times, side * read, side * modelled, DRY_TWIN_SHARE, DAY) for side in (1, -1))
    return [
        _check("shape", fit, None, _tolerances(site, criteria).nse, None),
        _check("timing", peak, "h", -hours, hours),
        _check("trough_timing", trough, "h", -hours, hours),
    ]


def _running_mean(times: Ints, values: Floats) -> tuple[Floats, Ints]:
    """Over the hour around each time, and how many values that is."""
    first, last = np.searchsorted(times, times - HOUR // 2), np.searchsorted(times, times + HOUR // 2, "right")
    totals = np.append(0, np.cumsum(values - values[0]))
    return values[0] + (totals[last] - totals[first]) / (last - first), last - first


def _hours_late(times: Ints, observed: Floats, simulated: Floats, twin_share: float, cycle: int | None = None) -> float:
    """From the nearest reading that is about as high as the highest. In a `cycle`, its end is near its start."""
    height = observed.max() - (1 - twin_share) * np.ptp(observed)
    delays = times[simulated.argmax()] - times[observed >= height]
    if cycle:
        delays = (delays + cycle // 2) % cycle - cycle // 2
    return float(delays[np.abs(delays).argmin()] / HOUR)


def _check(name: str, value: float | None, unit: str | None, low: float, high: float | None) -> Check:
    inside = value is not None and low <= value <= (np.inf if high is None else high)
    outcome = "not_assessable" if value is None else "pass" if inside else "fail"
    return Check.model_validate(
        {"name": name, "value": value, "unit": unit, "min": low, "max": high, "outcome": outcome}
    )
