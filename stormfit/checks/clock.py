"""Readings that rise before the rain, or long after it."""

from dataclasses import replace

import numpy as np

from stormfit.arrays import Floats, seconds
from stormfit.checks.catchment import Catchment
from stormfit.series.units import HOUR, convert
from stormfit.study.review import Review
from stormfit.study.sites import Site
from stormfit.study.study import Study
from stormfit.swmm.hydraulics import delays, travel_times
from stormfit.swmm.rain import Rainfall
from stormfit.wording import count

LONGEST_SHIFT = 14 * HOUR
LONGEST_STORM = 120 * HOUR
SHORTEST_STEP = 300
STORMS = 6
LEAST_SIMILARITY = 0.5
# Readings whose rise above their usual level is a smaller share of their range are at capacity, and show no timing.
LEAST_RISE = 0.1
LEAST_PAVED_SHARE = 0.1
# Pipes that are so many times too small for the peak rain fill up and flood, which hides when it fell.
FAR_TOO_SMALL = 20


def check_clock(study: Study, site: Site, catchment: Catchment, review: Review, may_stop: bool) -> bool:
    """Whether a shift was found."""
    rain = catchment.rain
    if not rain or len(site.read_times) < 3 or any(row.token(2) for row in catchment.inflows):
        return False
    step = max(SHORTEST_STEP, rain.interval, site.step)
    if step > HOUR:
        return False
    lags = np.arange(-(LONGEST_SHIFT // step), LONGEST_SHIFT // step + 1) * step
    storms = _storms(study, _answering(site, catchment, rain), rain, step)
    if not storms:
        return False

    def similarity(signals: list[Floats]) -> Floats:
        """At each lag, the cosine between rain and signal, averaged over the storms."""
        curves = [
            np.correlate(np.pad(signal, len(lags) // 2), depths)
            / (np.linalg.norm(signal) * np.linalg.norm(depths) or 1)
            for (depths, _), signal in zip(storms, signals, strict=True)
        ]
        return np.asarray(np.mean(curves, axis=0))

    def report(curve: Floats, plausible: float, side: str, gross: bool) -> bool:
        detail = (
            f"Gauge {site.id!r} answers the rain best {abs(lags[curve.argmax()]) / HOUR:.2g} h {side} it falls: in "
            f"{count(len(storms), 'storm')} the similarity is {curve.max():.2f} there, and {plausible:.2f} at a "
            "plausible lag. Check both clocks for summer time and UTC, and give `utc_offset` or `time_zone`."
        )
        review.report("clock_shift", detail, may_stop and gross and plausible < 0.5 * curve.max())
        return True

    # Flow is rain smoothed and delayed, so it can never be most like the rain at a negative lag.
    level = similarity([flows for _, flows in storms])
    best, plausible = lags[level.argmax()], level[lags >= -step].max()
    if best <= -HOUR / 2 and level.max() > max(LEAST_SIMILARITY, plausible + 0.1):
        return report(level, plausible, "before", best <= -0.75 * HOUR)
    if best > HOUR * 0.75 and _answers_at_once(study, site, catchment, rain):
        # However slowly a paved area drains, its flow starts to rise as the rain falls.
        travel = max(time for time, _ in travel_times(study.model, delays(study.model), site.place).values())
        rise = similarity([np.maximum(np.diff(flows, prepend=flows[0]), 0) for _, flows in storms])
        latest = 2 * travel + step + HOUR / 2
        best, plausible = lags[rise.argmax()], rise[(lags >= -HOUR) & (lags <= latest)].max()
        if best > latest and rise.max() > max(LEAST_SIMILARITY, plausible / 0.6):
            return report(rise, plausible, "after", best > latest + travel + HOUR)
    return False


def _answering(site: Site, catchment: Catchment, rain: Rainfall) -> Site:
    """Without the readings before the first rain, where the model starts with water that drains away by itself."""
    if not len(rain.times) or not (catchment.held_in_lids or catchment.has_hidden_water):
        return site
    return replace(site, observed=np.where(site.times < rain.times[0], np.nan, site.observed))


def _answers_at_once(study: Study, site: Site, catchment: Catchment, rain: Rainfall) -> bool:
    paved = sum(catchment.paved_areas.values())
    if paved <= LEAST_PAVED_SHARE * sum(catchment.areas.values()) or catchment.is_regulated:
        return False
    peak = paved * convert(float(rain.depths.max()), study.model.options.rain_unit, "m") / rain.interval
    return not catchment.is_throttled(site.place, peak / FAR_TOO_SMALL)


def _storms(study: Study, site: Site, rain: Rainfall, step: int) -> list[tuple[Floats, Floats]]:
    """The rain, and the readings above their lower quartile, on one grid around each of the largest storms."""
    spans = np.array([(seconds(event.start), seconds(event.end)) for event in study.events if event.weather == "wet"])
    if not len(spans):
        return []
    times, values, found = site.read_times, site.observed[~np.isnan(site.observed)], []
    for start, end in spans[
        np.argsort(rain.total_by(spans[:, 0]) - rain.total_by(spans[:, 1]), kind="stable")[:STORMS]
    ]:
        if end - start > LONGEST_STORM:
            inside = (rain.times >= start) & (rain.times < end)
            wettest = rain.times[inside][rain.depths[inside].argmax()] if inside.any() else start
            start, end = wettest - LONGEST_STORM // 2, wettest + LONGEST_STORM // 2
        grid = np.arange(start - LONGEST_SHIFT, end + LONGEST_SHIFT, step)
        near = slice(*np.searchsorted(times, [grid[0], grid[-1]]))
        is_read = np.searchsorted(times[near], grid - step) < np.searchsorted(times[near], grid + step, "right")
        if is_read.sum() > 3:
            flows = np.interp(grid, times[near], values[near])
            swing = np.ptp(flows[is_read])
            flows = np.maximum(flows - np.sort(flows[is_read])[is_read.sum() // 4], 0) * is_read
            depths = np.diff(rain.total_by(np.append(grid[0] - step, grid))) * (
                is_read | ((grid >= start) & (grid <= end))
            )
            if flows.max() > LEAST_RISE * swing and depths.any():
                found.append((depths, flows))
    return found
