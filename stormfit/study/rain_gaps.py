"""Missing rain is not dry weather: a reading that it could have shaped is not scored."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from stormfit.arrays import Ints, Mask
from stormfit.series.rain import FOR_EVER, RainRecord
from stormfit.series.units import HOUR
from stormfit.study.monitored_rain import Monitored
from stormfit.study.sites import Site
from stormfit.swmm.model import Model
from stormfit.swmm.options import DAY
from stormfit.swmm.rain import feeding_gauges

SHORT_GAP, AFTER_A_SHORT_GAP = 12 * HOUR, 6 * HOUR


def without_unknown_rain(model: Model, site: Site, monitored: Mapping[str, Monitored]) -> Site:
    lost = np.zeros(len(site.times), bool)
    for each in rain_above(model, site, monitored):
        lost |= after_unknown_rain(site, each.record)
    return replace(site, observed=np.where(lost, np.nan, site.observed)) if lost.any() else site


def rain_above(model: Model, site: Site, monitored: Mapping[str, Monitored]) -> list[Monitored]:
    gauges = feeding_gauges(model, model.network.upstream_of(site.place))
    return [monitored[gauge.key] for gauge in gauges if gauge.key in monitored]


def after_unknown_rain(site: Site, record: RainRecord) -> Mask:
    """The readings in a gap of the rain, or so soon after it that its rain would still show."""
    return in_spans(site.times, record.gaps[:, 0] + 1, _trusted_again(record) - 1) & ~np.isnan(site.observed)


def _trusted_again(record: RainRecord) -> Ints:
    """A long gap that ends shortly before rain starts another storm's record, whose readings count at once."""
    starts, ends = record.gaps.T
    next_rain = np.append(record.times, FOR_EVER)[np.searchsorted(record.times, ends - 60)]
    after_long = np.where(next_rain - ends < SHORT_GAP, ends, np.minimum(next_rain, ends + DAY))
    trusted = np.where(ends - starts < SHORT_GAP, ends + AFTER_A_SHORT_GAP, after_long)
    return np.append(ends[0], trusted[1:])


def in_spans(times: Ints, starts: Ints, ends: Ints) -> Mask:
    """`starts` are in order, and both ends count."""
    if not len(starts):
        return np.zeros(len(times), bool)
    last = np.searchsorted(starts, times, "right") - 1
    return (last >= 0) & (times <= np.maximum.accumulate(ends)[last])
