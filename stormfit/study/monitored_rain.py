"""Rain from a dataset in place of a rain gauge's own."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from stormfit.arrays import Ints, moment
from stormfit.errors import InputError
from stormfit.series.dataset import Dataset
from stormfit.series.rain import RainRecord, form_of, looks_cumulative, rain_record
from stormfit.series.units import convert, describe_unit, kind_of
from stormfit.study.quantities import ELEMENTS
from stormfit.study.result import OptionChange
from stormfit.study.review import Review
from stormfit.study.spec import Rain, StudySpec
from stormfit.swmm.document import fold
from stormfit.swmm.model import Model
from stormfit.swmm.options import duration, period_options
from stormfit.swmm.period import start_edits, with_options
from stormfit.swmm.rain import Rainfall, feeding_gauges, gauge_interval, rain_adjustments, read_rainfall
from stormfit.wording import listed


@dataclass(frozen=True)
class Monitored:
    rain: Rain
    """As in the spec, with its form, unit and stamp filled in."""
    record: RainRecord

    @property
    def rainfall(self) -> Rainfall:
        return Rainfall(self.rain.rain_gauge, self.record.interval, self.record.times, self.record.depths)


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


def with_monitored_rain(
    model: Model, monitored: Mapping[str, Monitored], start: int, end: int
) -> tuple[Model, list[OptionChange]]:
    """Each gauge's own series stays in the model, unused, so that the design storm is one edit away.

    Monitored rain is the rain that fell, so the model's monthly factors on rain must go. The engine has only one set
    for all gauges. So any other gauge gets a series with the factors worked in, and rains as before.
    """
    rain = {key: each.rainfall for key, each in monitored.items()}
    factors, changes = rain_adjustments(model), []
    if not any(row.number(at) != 1 for row in factors[-1:] for at in range(1, 13)):
        factors = []
    if factors:
        rain |= _adjusted_rain(model, monitored.keys(), start, end)
        old, reason = " ".join(factors[-1].tokens[1:13]), "monitored rain is the rain that fell"
        reason += "; the other rain gauges have the factors worked into a series" * (len(rain) > len(monitored))
        changes.append(OptionChange(section="ADJUSTMENTS", name="RAINFALL", old=old, new=None, reason=reason))
    gauges, taken = model.document.named("RAINGAGES"), set(model.series)
    replaced, entries = {}, []
    for key, rainfall in rain.items():
        gauge = gauges[key]
        name = f"{gauge.tokens[0][:200]}_{'monitored' if key in monitored else 'adjusted'}"
        while fold(name) in taken:
            name += "_"
        taken.add(fold(name))
        step = duration(rainfall.interval).removesuffix(":00")
        replaced[gauge.line] = [[gauge.tokens[0], "VOLUME", step, gauge.token(3, "1.0"), "TIMESERIES", name]]
        entries += _series_rows(name, rainfall, start, end)
    dropped = [*replaced, *(row.line for row in factors)]
    return model.with_document(model.document.edited({}, dropped, replaced).extended("TIMESERIES", entries)), changes


def _adjusted_rain(model: Model, monitored: Collection[str], start: int, end: int) -> dict[str, Rainfall]:
    """Of the gauges that are in use and keep their own rain."""
    moved = model.with_document(with_options(model.document, period_options(start, start, end)))
    network, found = model.network, {}
    everywhere = {(element, key) for element in ELEMENTS for key in network.elements(element)}
    for gauge in feeding_gauges(moved, everywhere):
        if gauge.key in monitored:
            continue
        if (rain := read_rainfall(moved, gauge)) is None:
            raise InputError(
                f"[ADJUSTMENTS] RAINFALL would change the monitored rain, but rain gauge {gauge.tokens[0]} needs it. "
                "Give that gauge a column in `rain` too, or remove the line.",
                "rain_adjusted",
            )
        found[gauge.key] = rain
    return found


def with_period(model: Model, start: int, end: int, assumptions: list[str]) -> Model:
    """What counted from the model's start stays where it was, unless the record is of another time altogether."""
    edits = start_edits(model, start) if shares_time(model, start, end) else {}
    if routed := model.document.rows("EVENTS"):
        assumptions.append("The model's [EVENTS] belong to its own period, and were removed.")
    document = model.document.edited(edits, [row.line for row in routed])
    assumptions.append(f"The simulated period follows the record: {moment(start)} to {moment(end)}.")
    return model.with_document(with_options(document, period_options(start, start, end)))


def shares_time(model: Model, start: int, end: int) -> bool:
    return start < model.options.end and end > model.options.start


def _read(
    model: Model, dataset: Dataset, spec: StudySpec, rain: Rain, assumptions: list[str], review: Review
) -> Monitored:
    column = dataset.column(rain.column).on_model_clock(spec.utc_offset, moment(model.options.start))
    name, unit = f"Rain column {rain.column!r}", rain.unit or column.unit
    form = rain.form or form_of(column.values, unit)
    own_unit = model.options.rain_unit + "/h" * (form == "intensity")
    if rain.unit and kind_of(rain.unit) == "unknown":
        raise InputError(f"{name}: {describe_unit(rain.unit)}. Give one such as {own_unit}.", "unknown_unit")
    if not unit:
        assumptions.append(f"{name} has no unit, and is taken to be in the model's: {own_unit}.")
    elif kind_of(unit) != kind_of(own_unit):
        detail = f"{name} has the form {form}, but {describe_unit(unit)}."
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


def _series_rows(name: str, record: Rainfall, start: int, end: int) -> list[list[str]]:
    """A zero ends each shower, and shows the engine the interval."""
    used = (record.times + record.interval > start) & (record.times < end)
    wet: Ints = record.times[used] if used.any() else np.array([start - start % 60])
    times = np.union1d(wet, wet + record.interval)
    depths = np.zeros(len(times))
    depths[np.searchsorted(times, record.times[used])] = record.depths[used]
    stamps = np.datetime_as_string(times.astype("datetime64[s]")).tolist()
    return [
        [name, f"{stamp[5:7]}/{stamp[8:10]}/{stamp[:4]}", stamp[11:16], f"{depth:.10g}"]
        for stamp, depth in zip(stamps, depths.tolist(), strict=True)
    ]
