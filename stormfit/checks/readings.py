"""Faults in the readings themselves. Validation readings are looked at too, but nothing here changes a choice."""

import numpy as np

from stormfit.arrays import Floats, moment
from stormfit.checks.catchment import Catchment
from stormfit.checks.clock import check_clock
from stormfit.checks.volumes import check_volumes
from stormfit.series.units import convert
from stormfit.study.review import Review
from stormfit.study.sites import Site
from stormfit.study.study import Study
from stormfit.swmm.document import fold
from stormfit.swmm.hydraulics import greatest_depth

SURCHARGED_READINGS = 3
FASTEST_METRES_A_SECOND = 20
FLAT_SECONDS, FLAT_READINGS = 3 * 3600, 12
# Rain that no paved area can hold.
ANSWERED_RAIN_MM = 10


def check_readings(study: Study, review: Review, may_stop: bool) -> None:
    for site in study.sites:
        values = site.observed[site.readings(study.events)]
        if len(values) < 3:
            continue
        stops = may_stop and site.gauge.weight > 0
        catchment = Catchment(study, study.model.network.upstream_of(site.place))
        # A shifted clock takes the flows out of their storms, which would look like other faults too.
        is_shifted = site.quantity.kind != "velocity" and check_clock(study, site, catchment, review, stops)
        if site.is_flow:
            if not is_shifted:
                check_volumes(study, site, catchment, review, stops)
        elif site.quantity.kind == "velocity":
            _check_velocity(site, values, review, stops)
        elif site.quantity.kind == "length" and _is_a_possible_level(study, site, values, review, stops):
            _check_surcharge(study, site, values, review, stops)
        if not is_shifted:
            _check_flat_line(study, site, catchment, review, stops)


def _check_velocity(site: Site, values: Floats, review: Review, stops: bool) -> None:
    if (high := float(np.quantile(np.abs(values), 0.9))) > convert(FASTEST_METRES_A_SECOND * 1.0, "m/s", site.unit):
        detail = f"A tenth of the velocities at gauge {site.id!r} are above {high:.3g} {site.unit}."
        review.report("unit_mixup", f"{detail} They were taken as {site.gauge.unit}. Give the gauge's `unit`.", stops)


def _is_a_possible_level(study: Study, site: Site, values: Floats, review: Review, stops: bool) -> bool:
    network, metre, is_head = study.model.network, convert(1.0, "m", site.unit), site.quantity.above_datum
    node = network.nodes.get(fold(network.links[site.place[1]].token(1)) if site.place[0] == "link" else site.place[1])
    invert, height = node.number(1) if node else 0, greatest_depth(study.model, site.place)
    middle, high = np.quantile(values, [0.5, 0.95]) - invert * is_head
    name, unit = f"Gauge {site.id!r}", site.unit
    if is_head and middle < -metre:
        detail = f"{name} has a median head of {middle + invert:.4g} {unit}, below the node's invert at {invert:g}."
        review.report("datum_mixup", f"{detail} If it measures depth, give it the `variable` depth.", stops)
    elif height and high > 3 * (height + metre):
        detail = f"{name} reads depths of {high:,.4g} {unit}, where the model has room for {height:.3g} {unit}."
        if not is_head and -metre < values.min() - invert < height + metre and invert > height:
            remedy = f"They look like levels, as the invert is at {invert:g}. Use a node, with the `variable` head."
            review.report("datum_mixup", f"{detail} {remedy}", stops)
        else:
            review.report("unit_mixup", f"{detail} They were taken as {site.gauge.unit}. Give its `unit`.", stops)
    else:
        return True
    return False


def _check_surcharge(study: Study, site: Site, values: Floats, review: Review, stops: bool) -> None:
    if site.place[0] != "link" or not site.crown:
        return
    if (count := int(np.sum(values > 1.05 * site.crown))) >= SURCHARGED_READINGS:
        node = study.model.network.links[site.place[1]].token(1)
        detail = (
            f"Gauge {site.id!r} has {count} depths above the crown of link {site.probe.name} ({site.crown:g} "
            f"{site.unit}), up to {values.max():.3g}. A link's depth stops at its crown, so use a node such as {node}."
        )
        review.report("surcharged_link_depth", detail, stops)


def _check_flat_line(study: Study, site: Site, catchment: Catchment, review: Review, stops: bool) -> None:
    """A steady low reading is dry weather, unless it stays so through a storm on paved land."""
    read = site.readings(event for event in study.events if event.weather == "wet")
    times, values = site.times[read], site.observed[read]
    if len(values) < FLAT_READINGS:
        return
    steps = np.diff(times)
    breaks = np.flatnonzero((np.diff(values) != 0) | (steps > 3 * site.step))
    firsts, lasts = np.append(0, breaks + 1), np.append(breaks, len(values) - 1)
    is_long = (lasts - firsts + 1 >= FLAT_READINGS) & (times[lasts] - times[firsts] >= FLAT_SECONDS)
    firsts, lasts = firsts[is_long], lasts[is_long]
    if not len(firsts):
        return
    # At the top of its range, a reading may be a pipe or a pump at capacity.
    swing = values.max() - np.nanmin(site.observed)
    is_capped = values[firsts] >= values.max() - 0.2 * swing
    is_full = values[firsts] >= (site.crown or np.inf) * 0.99
    if (
        site.is_flow
        and is_capped.any()
        and catchment.is_throttled(site.place, convert(float(values.max()), site.unit, "m3/s"))
    ):
        is_full = is_capped
    is_high = (values[firsts] > values.min() + 0.1 * np.ptp(values)) & ~is_full & (not catchment.is_regulated)
    unanswered = np.zeros(len(firsts), bool)
    if rain := catchment.rain:
        totals = rain.total_by(np.linspace(times[firsts], times[lasts] - 3600, FLAT_READINGS).astype(np.int64))
        fallen = totals[-1] - totals[0]
        if catchment.paved_areas and not catchment.is_regulated and not catchment.leaks(site.place):
            unanswered = (convert(fallen, study.model.options.rain_unit, "mm") > ANSWERED_RAIN_MM) & ~is_full
        # Steady rain, as a daily gauge gives it, makes steady flow.
        is_steady = (fallen > 0) & (np.ptp(np.diff(totals, axis=0), axis=0) < 1e-3 * fallen)
        is_high, unanswered = is_high & ~is_steady, unanswered & ~(is_steady & is_high)
    if len(stuck := np.flatnonzero(is_high | unanswered)):
        lengths = (lasts - firsts + 1)[stuck]
        worst, share = stuck[lengths.argmax()], lengths.sum() / len(values)
        span = f"from {moment(times[firsts[worst]])} to {moment(times[lasts[worst]])}"
        detail = (
            f"Gauge {site.id!r} reads exactly {values[firsts[worst]]:.4g} {site.unit} {span}. Such flat lines are "
            f"{share:.0%} of its readings in storms. If the sensor was stuck, leave them out with `exclude`."
        )
        review.report("flat_line", detail, stops and share > 0.5 and not (is_capped[worst] and swing > 0))
