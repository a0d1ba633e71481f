"""Measured volumes against the water that the model has to give."""

from dataclasses import dataclass

import numpy as np

from stormfit.arrays import Floats, seconds
from stormfit.checks.catchment import Catchment
from stormfit.series.units import canonical, convert
from stormfit.study.review import Review
from stormfit.study.sites import SAMPLE, Site
from stormfit.study.study import Study
from stormfit.swmm.options import DAY

USUAL_UNITS = ("m3/s", "L/s", "m3/h", "ML/d", "cfs", "gpm", "MGD")
EARLIER_RAIN_SECONDS = 2 * DAY
LEAST_RAIN_METRES = 0.0025
# Each pair is the ratio that is reported, and the one that stops the job.
RUNOFF_TO_RAIN = 1.2, 2.5
TOO_MUCH = 5, 20
TOO_LITTLE = 15, 100
# Aquifers, snow and tanks can explain much, but not a factor of hundreds.
BEYOND_EXPLAINING = 300


@dataclass(frozen=True)
class Balance:
    """Cubic metres over the scored readings."""

    measured: float
    above_base_flow: float
    rain: float
    put_in: float
    """Dry-weather flow and inflows."""
    area: float

    @property
    def supply(self) -> float:
        return self.rain + self.put_in


def check_volumes(study: Study, site: Site, catchment: Catchment, review: Review, may_stop: bool) -> None:
    read = site.readings(study.events)
    times, flows = site.times[read], site.observed[read]
    if len(times) < 3 or not flows.any():
        return
    if flows.sum() < -0.5 * np.abs(flows).sum() and site.gauge.sign == 1:
        detail = f"Gauge {site.id!r} reads mostly below zero. If the sensor faces the other way, give it `sign` -1."
        review.report("reversed_flow", detail, stops=False)
    if not catchment.is_known:
        return
    steps = np.diff(times)
    unbroken = steps <= 3 * site.step
    cubic_metres = np.append(steps * unbroken, 0) * convert(1.0, site.unit, "m3/s")
    flows = np.abs(flows)
    # Inflow series take long to read, and can only explain an excess, so they are left until there is one.
    near = _balance(study, catchment, np.zeros(len(times)), flows, cubic_metres)
    if catchment.inflows and _is_excessive(near):
        near = _balance(study, catchment, catchment.inflow(times), flows, cubic_metres)
    if _is_excessive(near):
        # Backwater and loops can bring water from anywhere in the network.
        network = Catchment(study, study.model.network.connected_to(site.place))
        if network.is_known:
            far = _balance(study, network, network.inflow(times), flows, cubic_metres)
            _report_excess(site, near, far, network.has_hidden_water, review, may_stop)
        return
    breaks = np.flatnonzero(~unbroken)
    starts, ends = times[np.append(0, breaks + 1)], times[np.append(breaks, -1)]
    expected = near.put_in + catchment.rain_volume(catchment.paved_areas, starts, ends, LEAST_RAIN_METRES)
    ratio = expected / near.measured if near.measured else 0
    if ratio < TOO_LITTLE[0] or catchment.is_throttled(site.place, convert(float(flows.max()), site.unit, "m3/s")):
        return
    is_direct = not catchment.is_regulated and not catchment.leaks(site.place)
    if is_direct or (ratio > BEYOND_EXPLAINING and np.mean(flows > 0) > 0.5):
        detail = (
            f"Gauge {site.id!r} measures {near.measured:,.5g} m3 in the events, 1/{ratio:,.0f} of the "
            f"{expected:,.0f} m3 from the paved area and dry-weather flow above it. {_other_unit(site, 1 / ratio)}"
        )
        review.report("unit_mixup", detail, may_stop and is_direct and ratio > TOO_LITTLE[1])


def _balance(study: Study, catchment: Catchment, inflow: Floats, flows: Floats, weights: Floats) -> Balance:
    inflow, dry = np.maximum(inflow, 0), max(catchment.dry_weather_flow, 0)
    # The model's own dry-weather flow may be a guess, so the readings have a say in what is base flow.
    sample = np.sort(np.maximum(flows - inflow, 0)[:: len(flows) // SAMPLE + 1])
    low, middle = sample[len(sample) // 10], sample[len(sample) // 2]
    base = 1.5 * max(dry, middle) if dry else low
    spans = np.array(
        sorted((seconds(event.start) - EARLIER_RAIN_SECONDS, seconds(event.end)) for event in study.events)
    )
    ends = np.maximum.accumulate(spans[:, 1])
    starts = np.maximum(spans[:, 0], np.append(spans[0, 0], ends[:-1]))
    return Balance(
        measured=float(np.sum(flows * weights)),
        above_base_flow=float(np.sum(np.maximum(flows - 1.5 * inflow - base, 0) * weights)) - catchment.held_in_lids,
        rain=catchment.rain_volume(catchment.areas, starts, ends),
        put_in=float(np.sum((inflow + dry) * weights)),
        area=sum(catchment.areas.values()),
    )


def _runoff_ratio(balance: Balance) -> float:
    return balance.above_base_flow / balance.rain if balance.rain > LEAST_RAIN_METRES * balance.area else 0


def _supply_ratio(balance: Balance) -> float:
    has_supply = balance.put_in > 0 or balance.rain > LEAST_RAIN_METRES * balance.area
    return balance.measured / balance.supply if has_supply else 0


def _is_excessive(balance: Balance) -> bool:
    return _runoff_ratio(balance) > RUNOFF_TO_RAIN[0] or _supply_ratio(balance) > TOO_MUCH[0]


def _report_excess(site: Site, near: Balance, far: Balance, hidden: bool, review: Review, may_stop: bool) -> None:
    if hidden and _supply_ratio(near) < BEYOND_EXPLAINING:
        return
    if _supply_ratio(near) > TOO_MUCH[1] or _runoff_ratio(near) <= RUNOFF_TO_RAIN[0]:
        code, detail = "unit_mixup", (
            f"Gauge {site.id!r} measures {near.measured:,.0f} m3 in the events, {_supply_ratio(near):,.0f} times the "
            f"{near.supply:,.5g} m3 of all rain, dry-weather flow and inflows above it."
        )  # fmt: skip
    else:
        code, detail = "more_runoff_than_rain", (
            f"Gauge {site.id!r} measures {near.above_base_flow:,.0f} m3 above base flow in the events, "
            f"{_runoff_ratio(near):.1f} times the {near.rain:,.0f} m3 of rain on the {near.area / 1e4:,.4g} ha "
            "above it. Check the rain's unit and the areas."
        )  # fmt: skip
    gross = _supply_ratio(far) > TOO_MUCH[1] or (_runoff_ratio(far) > RUNOFF_TO_RAIN[1] and not hidden)
    review.report(code, f"{detail} {_other_unit(site, _supply_ratio(near))}", may_stop and gross)


def _other_unit(site: Site, ratio: float) -> str:
    """`ratio` is measured over expected, with the readings in the unit that they were taken to have."""
    given = canonical(str(site.gauge.unit)) or site.unit
    fitting = [unit for unit in USUAL_UNITS if unit != given and 0.1 < ratio * convert(1.0, unit, given) < 1.5]
    return f"The readings were taken as {given}" + (f"; {' or '.join(fitting)} would fit." if fitting else ".")
