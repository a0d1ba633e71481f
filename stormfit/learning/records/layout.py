"""What a model is told and what it must predict: columns, units, clock, step and lead."""

import re
from dataclasses import replace
from typing import Literal

import numpy as np

from stormfit.errors import InputError
from stormfit.learning.records.steps import MONTH, Steps, commonest, rain_step, step_of, without_counter
from stormfit.learning.spec import TrainingSpec
from stormfit.schema import Result
from stormfit.series import units
from stormfit.series.dataset import Clock, Column, Dataset
from stormfit.series.units import DAY

TEMPERATURE_NAME = re.compile(r"temp|(\b|_)t(air|as|avg|mean|moy)?(\b|_)", re.IGNORECASE)


class RecordLayout(Result):
    """Stored in a predictor, so that new data is read as the training record was."""

    flow: str
    rain: list[str]
    inputs: list[str]
    temperature: str | None
    units: dict[str, str | None]
    """Rain's is always a depth."""
    steps: Steps
    clock: Clock
    utc_offset: float | None
    lead: int
    """0 for a simulation."""
    strategy: Literal["direct", "recursive"]
    known_ahead: list[str]
    dry_margin_days: int | None = None
    """How far beyond its ends a list of wet steps means dry weather, where not as the reader of rain finds."""

    @property
    def weather(self) -> list[str]:
        return [*self.rain, *self.inputs]


def choose_layout(dataset: Dataset, spec: TrainingSpec) -> RecordLayout:
    columns = {name: dataset.column(name) for name in (spec.flow, *spec.rain, *spec.inputs)}
    if len({column.name for column in columns.values()}) < len(columns):
        raise InputError("Two of flow, rain and inputs name the same column. Name each column once.")
    clocks = {column.clock for column in columns.values()}
    clock: Clock = clocks.pop() if len(clocks) == 1 and spec.utc_offset is None else "model"
    columns = {name: on_clock(column, clock, spec.utc_offset) for name, column in columns.items()}
    if spec.temperature and kind_of(unit := columns[spec.temperature].unit) not in (None, "temperature"):
        raise InputError(f"temperature: column {spec.temperature!r} is in {unit}. Name a column in °C or °F.")
    temperatures = [name for name in spec.inputs if kind_of(columns[name].unit) == "temperature"] or [
        name for name in spec.inputs if TEMPERATURE_NAME.search(name) and not kind_of(columns[name].unit)
    ]
    return RecordLayout(
        flow=spec.flow,
        rain=spec.rain,
        inputs=spec.inputs,
        temperature=spec.temperature or next(iter(temperatures), None),
        units={name: depth_unit(each) if name in spec.rain else each.unit for name, each in columns.items()},
        steps=_choose_steps(columns[spec.flow], [without_counter(columns[name]) for name in spec.rain], spec.step),
        clock=clock,
        utc_offset=spec.utc_offset,
        lead=spec.lead_steps if spec.mode == "forecast" else 0,
        strategy=spec.strategy,
        known_ahead=spec.future_inputs,
    )


def on_clock(column: Column, clock: Clock, utc_offset: float | None) -> Column:
    """Raises `InputError` where the column's times cannot be placed on that clock."""
    if column.clock == "utc" and clock != "utc" and utc_offset is None:
        raise InputError(
            f"The times of column {column.name!r} have a time zone, and others that the model learns from have none. "
            "Train with `utc_offset`, the hours by which the plain times are ahead of UTC, or leave out the zone.",
            "utc_offset_needed",
        )
    if clock == "utc" and column.clock == "model":
        raise InputError(
            f"The times of column {column.name!r} have no time zone, and the model learned from times that have one. "
            "Read the file with its `time_zone`, or train with `utc_offset`, the hours by which the plain times are "
            "ahead of UTC.",
            "utc_offset_needed",
        )
    if clock == "elapsed" and column.clock != clock:
        raise InputError(
            f"Column {column.name!r} has dates, and the model learned from times that count from a start, so it knows "
            "no time of day. Train it on a record with dates.",
            "dates_needed",
        )
    return replace(column, clock="model") if column.clock == clock else column.on_model_clock(utc_offset, None)


def kind_of(unit: str | None) -> units.Kind | None:
    """None also for a label, as in `Rain (north)`."""
    kind = units.kind_of(unit) if unit else None
    return None if kind == "unknown" else kind


def depth_unit(rain: Column) -> str | None:
    kind = kind_of(rain.unit)
    if kind not in (None, "length", "intensity"):
        raise InputError(f"Column {rain.name!r} is in {rain.unit}, so it is not rain. Name a depth or an intensity.")
    return rain.unit.partition("/")[0] if rain.unit and kind else None


def _choose_steps(flow: Column, rain: list[Column], asked: int | Literal["month"] | None) -> Steps:
    own = step_of(flow)
    if own is None:
        raise InputError(f"The record is too short: column {flow.name!r} has fewer than 2 rows.", "record_too_short")
    longest = max([own, *(rain_step(each) or 0 for each in rain)])
    seconds = MONTH if asked == "month" else asked or longest
    if seconds < longest:
        raise InputError(
            f"step: {seconds} s is shorter than the record's step of {longest} s. Leave it out, or give a longer one."
        )
    if seconds == MONTH or (seconds > own and (asked or seconds >= DAY)):
        return Steps(seconds=seconds, averaged=True)
    pace = flow if seconds == own else next(each for each in rain if step_of(each) == seconds)
    return Steps(seconds=seconds, phase=commonest(pace.times.astype(np.int64) % seconds))
