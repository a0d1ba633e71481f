"""The rain that a model's gauges deliver."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stormfit.arrays import Floats, Ints, Mask
from stormfit.errors import InputError
from stormfit.swmm.document import LARGEST_NUMBER, Row, fold
from stormfit.swmm.model import Model
from stormfit.swmm.network import Place
from stormfit.swmm.options import parse_date, parse_time
from stormfit.swmm.records import TimeSeries
from stormfit.swmm.side_files import interface_file
from stormfit.swmm.timeseries import month_of, read_series, series_uses

MM_PER_INCH = 25.4


@dataclass(frozen=True)
class Rainfall:
    """Wet intervals only. A time starts its interval, and depths are in the model's rain unit."""

    gauge: str
    interval: int
    times: Ints
    depths: Floats

    @cached_property
    def _totals(self) -> Floats:
        return np.cumsum(self.depths)

    def total_by(self, times: Ints) -> Floats:
        """The depth fallen up to each time."""
        if not len(self.times):
            return np.zeros(len(times))
        last = np.searchsorted(self.times, times, "right") - 1
        still_to_fall = self.depths[last] * np.clip(1 - (times - self.times[last]) / self.interval, 0, 1)
        return np.where(last < 0, 0, self._totals[last] - still_to_fall)


def feeding_gauges(model: Model, places: Collection[Place]) -> list[Row]:
    """The rain gauges whose rain falls on these subcatchments, or drives the RDII at these nodes."""
    document = model.document
    hydrographs = {fold(row.token(1)) for row in document.rows("RDII") if ("node", row.key) in places}
    used = {fold(row.token(1)) for key, row in model.network.subcatchments.items() if ("subcatchment", key) in places}
    used |= {
        fold(row.tokens[1]) for row in document.rows("HYDROGRAPHS") if len(row.tokens) == 2 and row.key in hydrographs
    }
    return [row for key, row in document.named("RAINGAGES").items() if key in used]


def gauge_interval(gauge: Row) -> int:
    try:
        if (interval := parse_time(gauge.token(2))) > 0:
            return interval
    except ValueError:
        pass
    detail = f"Line {gauge.line}: the interval of rain gauge {gauge.tokens[0]} should be a time such as 0:05."
    raise InputError(detail, "broken_model")


def read_rainfall(model: Model, gauge: Row) -> Rainfall | None:
    """None for rain that only the engine reads: a weather service's layout, or an interface file."""
    record = recorded_rain(model, gauge)
    if record is None:
        return None
    interval, depths = gauge_interval(gauge), depths_of(gauge, record)
    if rows := rain_adjustments(model):
        depths = depths * np.array([rows[-1].number(at) for at in range(1, 13)])[month_of(record.times)]
    wet = np.flatnonzero((depths > 0) & in_run(model, record.times, interval))
    wet = wet[np.argsort(record.times[wet], kind="stable")]
    return Rainfall(gauge.tokens[0], interval, record.times[wet], depths[wet])


def rain_adjustments(model: Model) -> list[Row]:
    """Rows of monthly factors on the rain of every gauge. The last is in force."""
    return [row for row in model.document.rows("ADJUSTMENTS") if row.has(0, "RAIN") and len(row.tokens) > 12]


def in_run(model: Model, times: Ints, interval: int) -> Mask:
    return (times + interval > model.options.start) & (times < model.options.end)


def depths_of(gauge: Row, record: TimeSeries) -> Floats:
    """The depth of each entry, whatever the gauge's form. An entry that is no number has none."""
    interval, depths = gauge_interval(gauge), np.where(np.abs(record.values) < LARGEST_NUMBER, record.values, 0)
    if gauge.has(1, "INTENSITY"):
        depths = depths * interval / 3600
    elif gauge.has(1, "CUMULATIVE"):
        steps = np.diff(depths, prepend=0)
        depths = np.where(steps < 0, depths, steps)  # A fall is a counter that was reset.
    return depths


def recorded_rain(model: Model, gauge: Row) -> TimeSeries | None:
    """The gauge's entries as they stand, whatever their sign and time, in the model's units."""
    if not gauge.has(4, "FILE"):
        return read_series(model, gauge.token(5))
    record = model.rain_files.get(gauge.token(5), {}).get(fold(gauge.token(6)))
    if record is None or interface_file(model.document, "RAINFALL"):
        return None
    scale = (1 if gauge.has(7, "MM") else MM_PER_INCH) / (MM_PER_INCH if model.options.is_us else 1)
    wanted = record.times >= (parse_date(gauge.token(8)) or -np.inf)
    with np.errstate(over="ignore"):
        return TimeSeries(record.times[wanted], record.values[wanted] * scale, record.lines[wanted])


def idle_rain_lines(model: Model) -> Ints:
    """Lines of zero rain, which the engine parses at every run only to skip them. They can be most of a model."""
    idle = [np.empty(0, np.int64)]
    for key, uses in series_uses(model).items():
        if key in model.series_files or any(section != "RAINGAGES" or row.has(1, "CUM") for section, row in uses):
            continue
        series = model.series[key].series
        steps = np.diff(series.times)
        if series.is_table and len(steps) and steps.min() > 0:
            # The engine starts from the first entry, and checks the gauge's interval against the closest pair.
            needed = series.values != 0
            needed[[0, steps.argmin(), steps.argmin() + 1]] = True
            idle.append(series.lines[~needed])
    return np.concatenate(idle)
