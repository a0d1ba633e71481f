"""Rain and readings that a study's runs pass over by design. They are always named."""

from collections.abc import Iterator

import numpy as np

from stormfit.arrays import moment
from stormfit.schema import Period
from stormfit.study.routed import routed_periods
from stormfit.study.sites import within
from stormfit.study.study import Study
from stormfit.swmm.rain import depths_of, feeding_gauges, gauge_interval, in_run, recorded_rain
from stormfit.wording import count


def not_run(study: Study) -> Iterator[str]:
    model, unit = study.model, study.model.options.rain_unit
    for each in study.monitored:
        if depth := each.record.depths[each.record.times >= model.options.end].sum():
            yield f"{depth:.4g} {unit} of rain column {each.rain.column} fell after the last reading, and is not run."
    for gauge in feeding_gauges(model, study.gauged):
        if (record := recorded_rain(model, gauge)) is not None:
            outside = depths_of(gauge, record)[~in_run(model, record.times, gauge_interval(gauge))]
            if depth := outside[outside > 0].sum():
                yield f"Rain gauge {gauge.tokens[0]} has {depth:.4g} {unit} outside the model's dates."
    runs = [Period(start=moment(each.start), end=moment(each.end)) for each in study.periods]
    if study.spec.period == "per_event":
        depth = np.mean([rain.depths[~within(rain.times, runs)].sum() for rain in study.rainfall] or [0])
        readings = _readings_outside(study, runs)
        if depth or readings:
            yield f"Between the events' runs lie {count(readings, 'reading')} and {depth:.4g} {unit} of rain."
    if (routed := routed_periods(model, study.sites)) and (readings := _readings_outside(study, routed)):
        yield f"Outside the model's [EVENTS], where SWMM routes no flow, lie {count(readings, 'reading')}."


def _readings_outside(study: Study, periods: list[Period]) -> int:
    return sum(int(np.sum(~within(site.read_times, periods))) for site in study.sites)
