"""Whether the run, its inputs, the readings and the events cover the same time."""

from collections.abc import Collection, Sequence

import numpy as np

from stormfit.arrays import moment, seconds
from stormfit.errors import InputError
from stormfit.study.review import Review
from stormfit.study.sites import Site, span_of
from stormfit.study.spec import Event
from stormfit.swmm.model import Model
from stormfit.swmm.network import Place
from stormfit.swmm.options import DAY
from stormfit.swmm.period import climate_starts
from stormfit.swmm.side_files import interface_file
from stormfit.swmm.timeseries import evaporates, read_series, series_uses
from stormfit.wording import listed

LONGEST_RUN_YEARS = 100
DRYING_DAYS = 3


def check_overlap(model: Model, sites: Sequence[Site], review: Review) -> None:
    for site in sites:
        if not np.any((site.read_times >= model.options.report_start) & (site.read_times <= model.options.end)):
            detail = f"Gauge {site.id!r} {span_of(site)}, but {_run_period(model)}."
            remedy = (
                "Change the model's dates, check the day order of the readings, or give `rain` for the run to follow."
            )
            review.report("no_overlap", f"{detail} {remedy}", stops=True)


def events_in_run(model: Model, events: Sequence[Event], review: Review) -> list[Event]:
    """Without those outside the run, which get that far only if the check is overruled."""
    kept = []
    for event in events:
        start, end, name = seconds(event.start), seconds(event.end), f"Event {event.id} ({event.start} to {event.end})"
        if end <= model.options.report_start or start >= model.options.end:
            detail = f"{name} is outside the run: {_run_period(model)}. Correct its dates or remove it."
            review.report("event_outside_run", detail, stops=True)
        else:
            kept.append(event)
    review.stop_if_needed()
    if not kept:
        raise InputError(f"No event is inside the run: {_run_period(model)}.", "event_outside_run")
    return kept


def check_length(model: Model, review: Review) -> None:
    if (years := (model.options.end - model.options.start) / DAY / 365.25) > LONGEST_RUN_YEARS:
        detail = f"The run lasts {years:,.0f} years, from {moment(model.options.start)} to {moment(model.options.end)}."
        review.report("long_run", f"{detail} Correct the dates, or each run will take very long.", stops=True)


def check_drying(model: Model, review: Review) -> None:
    days = (model.options.end - model.options.start) / DAY
    if days > DRYING_DAYS and model.network.subcatchments and not evaporates(model):
        detail = f"The model has no evaporation, so in {days:.0f} days of monitored rain its paved areas never dry."
        review.report("no_evaporation", f"{detail} Add [EVAPORATION], or set `period` to per_event.", stops=False)


def check_inputs_cover_run(model: Model, gauged: Collection[Place], review: Review) -> None:
    """For a run that follows monitored rain, and so has left the period that the model was built for."""
    for key, uses in series_uses(model).items():
        inflow = any(
            section == "INFLOWS" and row.has(1, "FLOW") and ("node", row.key) in gauged for section, row in uses
        )
        if inflow or any(section in ("OUTFALLS", "EVAPORATION", "TEMPERATURE") for section, _ in uses):
            times = read_series(model, key).times
            if len(times) and (times[-1] <= model.options.start or times[0] >= model.options.end):
                detail = f"Time series {model.series[key].name} runs from {moment(times[0])} to {moment(times[-1])}"
                effect = "That inflow is then zero." if inflow else "SWMM then holds it at one value."
                remedy = "Give it values for the monitored period."
                review.report("series_outside_run", f"{detail}, but {_run_period(model)}. {effect} {remedy}", inflow)


def check_moved_start(uploaded: Model, model: Model, review: Review) -> None:
    """What still counts from the start, now that runs start at another time."""
    document = uploaded.document
    if climate_starts(model):
        line = climate_starts(uploaded)[0].line
        detail = f"Line {line} reads the climate file from a fixed day, so its weather moves with each run's start."
        review.report("tied_to_start", f"{detail} Remove that date, and give the file the record's dates.", stops=True)
    words = ((row.line, " ".join(row.tokens).upper()) for row in document.rows("CONTROLS"))
    if lines := [str(line) for line, text in words if "SIMULATION TIME" in text]:
        detail = f"The control rule on line {listed(lines)} counts time from the start, which has moved."
        review.report("tied_to_start", f"{detail} Use SIMULATION DATE and CLOCKTIME to tie it to the clock.", False)
    if row := interface_file(document, "HOTSTART"):
        detail = f"Line {row.line} starts every run from the same hot start file, whenever that run begins."
        review.report("tied_to_start", detail, stops=False)
    if row := interface_file(document, "RUNOFF"):
        detail = f"Line {row.line} reads runoff from a file, which moves with each run's start. Remove that line."
        review.report("tied_to_start", detail, stops=True)


def _run_period(model: Model) -> str:
    return f"the model reports from {moment(model.options.report_start)} to {moment(model.options.end)}"
