"""Missing rain is not dry weather: a reading that it could have shaped is not scored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from stormfit.arrays import Ints, Mask, moment, seconds
from stormfit.series.rain import FOR_EVER, RainRecord
from stormfit.study.monitored_rain import Monitored
from stormfit.study.review import Review
from stormfit.study.sites import Site, span_of, within
from stormfit.study.spec import Event
from stormfit.swmm.model import Model
from stormfit.swmm.options import DAY
from stormfit.swmm.rain import feeding_gauges
from stormfit.wording import listed

HOUR = 3600
SHORT_GAP, AFTER_A_SHORT_GAP = 12 * HOUR, 6 * HOUR
RESPONSE = 2 * HOUR


def without_unknown_rain(
    model: Model, sites: Sequence[Site], monitored: Mapping[str, Monitored], events: Sequence[Event], review: Review
) -> list[Site]:
    """If the check is overruled, gaps are dry and every reading stays."""
    kept, unused = [], dict(monitored)
    for site in sites:
        keys = [gauge.key for gauge in feeding_gauges(model, model.network.upstream_of(site.place))]
        lost = np.zeros(len(site.times), bool)
        for key in filter(monitored.__contains__, keys):
            unused.pop(key, None)
            lost |= _check(site, monitored[key], events, review)
        is_kept = "rain_gaps" in review.accept or not lost.any()
        kept.append(site if is_kept else replace(site, observed=np.where(lost, np.nan, site.observed)))
    if unused:
        names = listed(each.rain.rain_gauge for each in unused.values())
        review.report("rain_unused", f"Nothing that drains to a gauge takes its rain from {names}.", stops=False)
    return kept


def _check(site: Site, monitored: Monitored, events: Sequence[Event], review: Review) -> Mask:
    """The readings that are lost."""
    record, name = monitored.record, f"rain column {monitored.rain.column!r}"
    is_read = ~np.isnan(site.observed)
    lost = _in_spans(site.times, record.gaps[:, 0] + 1, _trusted_again(record) - 1) & is_read
    if not lost.any():
        return lost
    begins, ends = record.gaps[0, 1], record.gaps[-1, 0]
    if begins < ends and not np.any((site.read_times >= begins) & (site.read_times <= ends)):
        detail = f"Gauge {site.id!r} {span_of(site)}, but {name} covers {moment(begins)} to {moment(ends)}."
        review.report("no_overlap", f"{detail} Check the files' periods and day order.", stops=True)
        return lost
    answering = _in_spans(site.times, record.times, record.times + record.interval + RESPONSE)
    spans = [slice(*np.searchsorted(site.times, [seconds(event.start), seconds(event.end) + 1])) for event in events]
    needed: Sequence[slice | Mask] = spans if events else [answering]
    missed = lost & within(site.times, events) if events else lost
    if missed.any():
        worst = max(lost[each].sum() / max(1, is_read[each].sum()) for each in needed)
        outcome = "are taken as dry" if "rain_gaps" in review.accept else "are not dry weather, so those are not scored"
        detail = (
            f"{missed.sum():,} readings of gauge {site.id!r}, from {moment(site.times[missed][0])} on, fall in or "
            f"just after gaps in {name}: {worst:.0%} of those in {'one event' if events else 'storms'}. The gaps "
            f"{outcome}. Fill them, with 0 where it was dry."
        )
        review.report("rain_gaps", detail, stops=worst > 0.5)
    return lost


def _trusted_again(record: RainRecord) -> Ints:
    """A long gap that ends shortly before rain is the start of another storm's record, and casts no shadow."""
    starts, ends = record.gaps.T
    next_rain = np.append(record.times, FOR_EVER)[np.searchsorted(record.times, ends - 60)]
    after_long = np.where(next_rain - ends < SHORT_GAP, ends, np.minimum(next_rain, ends + DAY))
    trusted = np.where(ends - starts < SHORT_GAP, ends + AFTER_A_SHORT_GAP, after_long)
    return np.append(ends[0], trusted[1:])


def _in_spans(times: Ints, starts: Ints, ends: Ints) -> Mask:
    """`starts` are in order, and both ends count."""
    if not len(starts):
        return np.zeros(len(times), bool)
    last = np.searchsorted(starts, times, "right") - 1
    return (last >= 0) & (times <= np.maximum.accumulate(ends)[last])
