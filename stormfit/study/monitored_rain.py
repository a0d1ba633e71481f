"""Rain from a dataset in place of a rain gauge's own, and a simulated period that follows the record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stormfit.arrays import Ints, moment, seconds
from stormfit.errors import InputError
from stormfit.series.dataset import Dataset
from stormfit.series.rain import RainRecord, looks_cumulative, rain_record
from stormfit.series.units import convert, kind_of
from stormfit.study.review import Review
from stormfit.study.sites import Site
from stormfit.study.spec import Rain, StudySpec
from stormfit.swmm.document import Document, fold
from stormfit.swmm.model import Model
from stormfit.swmm.options import DAY, EARLIEST, LATEST, duration, period_options
from stormfit.swmm.period import with_options
from stormfit.swmm.rain import gauge_interval
from stormfit.swmm.timeseries import evaporates
from stormfit.wording import listed

BREAK_SECONDS = DAY // 2
LONGEST_STORM_SECONDS = 5 * DAY


@dataclass(frozen=True)
class Monitored:
    rain: Rain
    """As in the spec, with its form, unit and stamp filled in."""
    record: RainRecord


def read_monitored(
    model: Model, dataset: Dataset | None, spec: StudySpec, assumptions: list[str], review: Review
) -> dict[str, Monitored]:
    """By the folded name of each rain gauge."""
    if dataset is None:
        raise InputError("`rain` names columns of a dataset. Give a `dataset`.", "dataset_needed")
    gauges, found = model.document.named("RAINGAGES"), {}
    for rain in spec.rain:
        if (key := fold(rain.rain_gauge)) not in gauges:
            names = listed((row.tokens[0] for row in gauges.values()), 20) or "none"
            raise InputError(
                f"rain: the model has no rain gauge {rain.rain_gauge!r}. It has {names}.", "unknown_element"
            )
        if key in found:
            raise InputError(f"rain: rain gauge {rain.rain_gauge!r} is given more than once.", "repeated_id")
        found[key] = _read(model, dataset, spec, rain, assumptions, review)
    return found


def with_monitored_rain(model: Model, monitored: Mapping[str, Monitored], start: int, end: int) -> Model:
    """Each gauge's own series stays in the model, unused, so that the design storm is one edit away."""
    gauges, taken = model.document.named("RAINGAGES"), set(model.series)
    replaced, entries = {}, []
    for key, each in monitored.items():
        gauge, name = gauges[key], f"{gauges[key].tokens[0][:200]}_monitored"
        while fold(name) in taken:
            name += "_"
        taken.add(fold(name))
        interval = duration(each.record.interval).removesuffix(":00")
        replaced[gauge.line] = [[gauge.tokens[0], "VOLUME", interval, gauge.token(3, "1.0"), "TIMESERIES", name]]
        entries += _series_rows(name, each.record, start, end)
    document = model.document.edited({}, replaced.keys(), replaced).extended("TIMESERIES", entries)
    return model.with_document(document)


def with_period(model: Model, start: int, end: int, assumptions: list[str]) -> Model:
    document: Document = model.document
    if routed := document.rows("EVENTS"):
        assumptions.append("The model's [EVENTS] belong to its own period, and were removed.")
        document = document.edited({}, [row.line for row in routed])
    assumptions.append(f"The simulated period follows the record: {moment(start)} to {moment(end)}.")
    return model.with_document(with_options(document, period_options(start, start, end)))


def record_period(
    model: Model, spec: StudySpec, sites: Sequence[Site], records: Sequence[RainRecord]
) -> tuple[int, int]:
    """From a warm-up before the first reading to the last reading, or to the end of the last event."""
    times = [int(time) for site in sites for time in site.read_times[[0, -1] if len(site.read_times) else []]]
    if not times:
        edges = [edge for record in records for edge in (*record.times[:1], *(record.times[-1:] + DAY))]
        times = [int(edge) for edge in edges] or [model.options.report_start, model.options.end]
    first, last, step = min(times), max(times), model.options.report_step
    spans = [(seconds(event.start), seconds(event.end)) for event in spec.events or []]
    if inside := [(start, end) for start, end in spans if start < last and end > first]:
        last = min(last, max(end for _, end in inside))
    # Reports fall on the clock's own beat, as readings do, and the first comes one step after the start.
    start = first - max(step, round(spec.warm_up_hours * 3600))
    start -= start % DAY % step
    if start < EARLIEST or last > LATEST:
        raise InputError(f"The record's dates ({moment(first)} to {moment(last)}) are out of range.", "no_overlap")
    return start, last + (start - last) % step


def default_period(
    model: Model, sites: Sequence[Site], records: Sequence[RainRecord]
) -> Literal["continuous", "per_event"]:
    """Storms run on their own where the record is in separate pieces, and the model could not dry between them."""
    times = np.unique(np.concatenate([site.read_times for site in sites]))
    steps = np.diff(times)
    if len(steps) < 2:
        return "continuous"
    breaks = np.flatnonzero(steps > max(BREAK_SECONDS, 3 * np.median(steps)))
    lengths = times[np.append(breaks, -1)] - times[np.append(0, breaks + 1)]
    in_pieces = len(breaks) and (lengths.max() <= LONGEST_STORM_SECONDS or lengths.sum() < np.ptp(times) / 2)
    rain_is_whole = all(np.all(np.diff(record.gaps[1:-1]) < BREAK_SECONDS) for record in records)
    return "per_event" if in_pieces and not (rain_is_whole and evaporates(model)) else "continuous"


def _read(
    model: Model, dataset: Dataset, spec: StudySpec, rain: Rain, assumptions: list[str], review: Review
) -> Monitored:
    column = dataset.column(rain.column).on_model_clock(spec.utc_offset, moment(model.options.start))
    name, unit = f"Rain column {rain.column!r}", rain.unit or column.unit
    form = rain.form or ("intensity" if unit and kind_of(unit) == "intensity" else "depth")
    own_unit = model.options.rain_unit + "/h" * (form == "intensity")
    if not unit:
        assumptions.append(f"{name} has no unit, and is taken to be in the model's: {own_unit}.")
    elif kind_of(unit) != kind_of(own_unit):
        detail = f"{name} has the form {form}, but {unit} is a unit of {kind_of(unit)}."
        review.report("wrong_unit_kind", f"{detail} Correct its `form`, `unit` or `column`.", stops=True)
        unit = None
    # A counter's reading holds the rain that fell before it.
    if not (stamp := rain.stamp or column.stamp or ("end" if form == "cumulative" else None)):
        raise InputError(
            f"{name}: give `stamp`, as `end` if a time marks the end of its interval (most loggers) or as `start` "
            "(SWMM's own files). The wrong one shifts every storm by an interval.",
            "stamp_needed",
        )
    if not np.any(column.values >= 0):
        raise InputError(f"{name} has no values.", "no_overlap")
    if form != "cumulative" and looks_cumulative(column.values):
        detail = f"{name} hardly ever falls, and stands still above zero, as a counter does."
        review.report("rain_looks_cumulative", f"{detail} Give it the `form` cumulative.", stops=True)
    interval = gauge_interval(model.document.named("RAINGAGES")[fold(rain.rain_gauge)])
    values = convert(column.values, unit or own_unit, own_unit)
    record = rain_record(column.times.astype(np.int64), values, form, stamp, interval)
    assumptions.append(
        f"Rain gauge {rain.rain_gauge} takes column {rain.column} as {form}, stamped at the {stamp} of each interval: "
        f"{record.depths.sum():.4g} {model.options.rain_unit} in all, at {duration(record.interval)}."
        + " The column lists only wet intervals, so times that it leaves out are dry."
        * record.is_sparse
    )
    return Monitored(rain.model_copy(update={"form": form, "unit": unit or own_unit, "stamp": stamp}), record)


def _series_rows(name: str, record: RainRecord, start: int, end: int) -> list[list[str]]:
    """A zero ends each shower, and shows the engine the interval."""
    used = (record.times + record.interval > start) & (record.times < end)
    wet: Ints = record.times[used] if used.any() else np.array([start - start % 60])
    times = np.union1d(wet, wet + record.interval)
    depths = np.zeros(len(times))
    depths[np.searchsorted(times, record.times[used])] = record.depths[used]
    stamps = np.datetime_as_string(times.astype("datetime64[s]")).tolist()
    return [
        [name, f"{stamp[5:7]}/{stamp[8:10]}/{stamp[:4]}", stamp[11:16], f"{depth:.6g}"]
        for stamp, depth in zip(stamps, depths.tolist(), strict=True)
    ]
