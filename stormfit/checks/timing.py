"""Whether the run, its inputs, the readings and the events cover the same time."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from stormfit.arrays import moment
from stormfit.schema import Period
from stormfit.study.monitored_rain import Monitored, shares_time
from stormfit.study.periods import is_in_run
from stormfit.study.review import Review
from stormfit.study.routed import parts_in
from stormfit.study.sites import Site, span_of
from stormfit.study.spec import Event
from stormfit.swmm.model import Model
from stormfit.swmm.network import Place
from stormfit.swmm.options import DAY
from stormfit.swmm.period import climate_starts, timed_conditions
from stormfit.swmm.side_files import interface_file
from stormfit.swmm.timeseries import evaporates, read_series, series_uses
from stormfit.wording import count, listed

LONGEST_RUN_YEARS = 100
DRYING_DAYS = 3


def check_overlap(model: Model, sites: Sequence[Site], review: Review) -> None:
    for site in sites:
        if len(site.times) and not np.any(
            (site.read_times >= model.options.report_start) & (site.read_times <= model.options.end)
        ):
            detail = f"Gauge {site.id!r} {span_of(site)}, but {describe_run(model)}."
            remedy = (
                "Change the model's dates, check the day order of the readings, or give `rain` for the run to follow."
            )
            review.report("no_overlap", f"{detail} {remedy}", stops=True)


def check_events_in_run(model: Model, events: Sequence[Event], review: Review) -> None:
    for event in events:
        if not is_in_run(model, event):
            detail = f"Event {event.id} ({event.start} to {event.end}) is outside the run: {describe_run(model)}."
            review.report("event_outside_run", f"{detail} Correct its dates or remove it.", stops=True)


def check_left_outside(model: Model, sites: Sequence[Site], monitored: Iterable[Monitored], review: Review) -> None:
    """Readings that the run does not reach, and rain that it starts too late for."""
    options, outside = model.options, {}
    for site in sites:
        if len(times := site.read_times[(site.read_times < options.report_start) | (site.read_times > options.end)]):
            outside[site.id] = times
    if outside:
        times = np.concatenate(list(outside.values()))
        sides = {"before": times[times < options.report_start], "after": times[times > options.end]}
        where = " and ".join(
            f"{count(len(each), 'reading')} {side} it ({moment(each.min())} to {moment(each.max())})"
            for side, each in sides.items()
            if len(each)
        )
        detail = f"The run leaves out readings at {listed(outside)}: {describe_run(model)}, with {where}."
        remedy = "To have them scored, extend the model's dates and its rain, or give `rain` that covers them."
        review.report("readings_outside_run", f"{detail} {remedy}", stops=False)
    for each in monitored:
        record = each.record
        if (early := record.times + record.interval <= options.start).any():
            detail = (
                f"{record.depths[early].sum():.4g} {options.rain_unit} of rain column {each.rain.column!r} fell "
                f"before the run's start at {moment(options.start)}, the last at {moment(record.times[early][-1])}."
            )
            review.report("rain_before_run", f"{detail} If it still matters then, raise `warm_up_hours`.", stops=False)


def check_length(model: Model, review: Review) -> None:
    if (years := (model.options.end - model.options.start) / DAY / 365.25) > LONGEST_RUN_YEARS:
        detail = f"The run lasts {years:,.0f} years, from {moment(model.options.start)} to {moment(model.options.end)}."
        review.report("long_run", f"{detail} Correct the dates, or each run will take very long.", stops=True)


def check_drying(model: Model, review: Review) -> None:
    days = (model.options.end - model.options.start) / DAY
    if days > DRYING_DAYS and model.network.subcatchments and not evaporates(model):
        detail = f"The model has no evaporation, so in {days:.0f} days of monitored rain its paved areas never dry."
        review.report("no_evaporation", f"{detail} Add [EVAPORATION], or set `period` to per_event.", stops=False)


def check_inputs_cover_run(uploaded: Model, model: Model, gauged: Collection[Place], review: Review) -> None:
    """For a run that follows monitored rain, and so has left the period that the model was built for."""
    for key, uses in series_uses(model).items():
        inflow = any(
            section == "INFLOWS" and row.has(1, "FLOW") and ("node", row.key) in gauged for section, row in uses
        )
        if inflow or any(section in ("OUTFALLS", "EVAPORATION", "TEMPERATURE") for section, _ in uses):
            times = read_series(model, key).times
            if len(times) and shares_time(uploaded, *times[[0, -1]]) and not shares_time(model, *times[[0, -1]]):
                detail = f"Time series {model.series[key].name} runs from {moment(times[0])} to {moment(times[-1])}"
                effect = "That inflow is then zero." if inflow else "SWMM then holds it at one value."
                remedy = "Give it values for the monitored period."
                review.report("series_outside_run", f"{detail}, but {describe_run(model)}. {effect} {remedy}", inflow)


def check_moved_start(uploaded: Model, model: Model, review: Review) -> None:
    """What still counts from the start, now that runs start at another time."""
    document, is_kept = uploaded.document, shares_time(uploaded, model.options.start, model.options.end)
    if climate_starts(model) and not is_kept:
        line = climate_starts(uploaded)[0].line
        detail = f"Line {line} reads the climate file from a fixed day, so its weather moves with each run's start."
        review.report("tied_to_start", f"{detail} Remove that date, and give the file the record's dates.", stops=True)
    kept = timed_conditions(uploaded) if is_kept else []
    words = ((row.line, " ".join(row.tokens).upper()) for row in document.rows("CONTROLS") if row not in kept)
    if lines := [str(line) for line, text in words if "SIMULATION TIME" in text]:
        detail = f"The control rule on line {listed(lines)} counts time from the start, which has moved."
        review.report("tied_to_start", f"{detail} Use SIMULATION DATE and CLOCKTIME to tie it to the clock.", False)
    if row := interface_file(document, "HOTSTART"):
        detail = f"Line {row.line} starts every run from the same hot start file, whenever that run begins."
        review.report("tied_to_start", detail, stops=False)
    if row := interface_file(document, "RUNOFF"):
        detail = f"Line {row.line} reads runoff from a file, which moves with each run's start. Remove that line."
        review.report("tied_to_start", detail, stops=True)


def describe_run(model: Model) -> str:
    return f"the model reports from {moment(model.options.report_start)} to {moment(model.options.end)}"


def check_routed(periods: Sequence[Period], events: Sequence[Event], review: Review) -> None:
    for event in events if periods else ():
        inside = sum((part.end - part.start).total_seconds() for part in parts_in(periods, [event]))
        if (share := inside / (event.end - event.start).total_seconds()) < 0.99:
            detail = (
                f"Event {event.id} ({event.start} to {event.end}) is only {share:.0%} inside the model's [EVENTS], "
                "and between those SWMM freezes the flows. Extend [EVENTS] or shorten the event."
            )
            review.report("event_not_routed", detail, stops=share < 0.5)
