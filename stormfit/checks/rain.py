"""Faults in the rain that feeds the gauges."""

from collections.abc import Collection

import numpy as np

from stormfit.arrays import Floats, Mask, moment
from stormfit.study.review import Review
from stormfit.swmm.document import Row, fold
from stormfit.swmm.model import Model
from stormfit.swmm.options import duration
from stormfit.swmm.rain import MM_PER_INCH, depths_of, gauge_interval, in_run, recorded_rain
from stormfit.swmm.records import TimeSeries
from stormfit.wording import count

# Jennings' envelope of the world's greatest rainfalls: mm in one hour, and the power of the duration.
RECORD_HOUR_MM, RECORD_EXPONENT = 422, 0.475
LEAST_STEPS = 3
# Decimal hours such as 0.0833 are not whole seconds.
STEP_TOLERANCE = 0.02


def check_rain(uploaded: Model, model: Model, gauges: list[Row], monitored: Collection[str], review: Review) -> None:
    """`model` has the period that is run, and the `monitored` gauges; `uploaded` has the user's line numbers."""
    for key in (gauge.key for gauge in gauges):
        source = model if key in monitored else uploaded
        gauge = source.document.named("RAINGAGES")[key]
        if (record := recorded_rain(source, gauge)) is None or not len(record.times):
            continue
        used, depths = in_run(model, record.times, gauge_interval(gauge)), depths_of(gauge, record)
        _check_values(source, gauge, record, depths, used, None if key in monitored else _file(source, gauge), review)
        _check_period(model, gauge, record, depths > 0, used, review)
        if key not in monitored:
            _check_interval(gauge, record, depths > 0, used, review)


def _file(model: Model, gauge: Row) -> str:
    if gauge.has(4, "FILE"):
        return model.side_files[gauge.token(5)].name
    paths = [
        each.path for each in model.references if each.section == "TIMESERIES" and each.row.key == fold(gauge.token(5))
    ]
    return model.side_files[paths[-1]].name if paths else model.source.name


def _check_values(
    model: Model, gauge: Row, record: TimeSeries, depths: Floats, used: Mask, file: str | None, review: Review
) -> None:
    hours, unit = gauge_interval(gauge) / 3600, model.options.rain_unit
    most = RECORD_HOUR_MM * hours**RECORD_EXPONENT / (MM_PER_INCH if model.options.is_us else 1)
    faults = (
        (~np.isfinite(record.values), "that SWMM cannot read as numbers", "Fill gaps, and use a decimal point."),
        (record.values < 0, "below zero, which SWMM takes as negative rain", "Replace each missing-value code."),
        (depths > most, f"above the world record of {most:.3g} {unit} in its interval", "Check its form and unit."),
    )
    for is_bad, what, remedy in faults:
        if len(bad := np.flatnonzero(is_bad & used)):
            value = record.values[bad[0]]
            first = f"{value:g} " * bool(np.isfinite(value)) + f"at {moment(record.times[bad[0]])}"
            where = f", on line {record.lines[bad[0]]} of {file}" if file else ""
            detail = f"Rain gauge {gauge.tokens[0]} has {count(len(bad), 'value')} {what}. The first is {first}{where}."
            review.report("bad_rain", f"{detail} {remedy}", stops=True)


def _check_period(model: Model, gauge: Row, record: TimeSeries, wet: Mask, used: Mask, review: Review) -> None:
    if (wet & used).any():
        return
    start, end, first, last = model.options.start, model.options.end, record.times.min(), record.times.max()
    run = f"the run ({moment(start)} to {moment(end)})"
    if wet.any() and (last <= start or first >= end):
        detail = f"Rain gauge {gauge.tokens[0]} has rain from {moment(first)} to {moment(last)}, all outside {run}."
        remedy = "Correct the model's dates or the rain's, or give this gauge a column in `rain`."
        review.report("rain_outside_run", f"{detail} {remedy}", stops=True)
    else:
        review.report("no_rain", f"No rain falls at rain gauge {gauge.tokens[0]} during {run}.", stops=False)


def _check_interval(gauge: Row, record: TimeSeries, wet: Mask, used: Mask, review: Review) -> None:
    """Dry intervals may be left out, so only the steps that follow rain tell the data's interval."""
    interval, steps = gauge_interval(gauge), np.diff(record.times)
    after_rain = steps[(wet & used)[:-1] & (steps > 0)]
    if len(after_rain) < LEAST_STEPS:
        return
    step = int(np.quantile(after_rain, 0.25, method="lower"))
    is_usual = np.abs(after_rain - step) <= STEP_TOLERANCE * step
    if step < interval * (1 - STEP_TOLERANCE):
        effect = "its entries overlap, and SWMM gets the depth wrong"
    elif steps[steps > 0].min() > interval * (1 + STEP_TOLERANCE) and is_usual.sum() >= max(
        LEAST_STEPS, len(after_rain) / 3
    ):
        share = f"{interval / step:.0%}"
        effect = f"only {share} of the rain falls" if gauge.has(1, "INT") else f"the rain falls in {share} of the time"
    else:
        return
    detail = f"Rain gauge {gauge.tokens[0]} (line {gauge.line}) has an interval of {duration(interval)}, but its data"
    remedy = f"Set the gauge's interval to {duration(step)}."
    review.report("rain_interval", f"{detail} come every {duration(step)}, so {effect}. {remedy}", stops=True)
