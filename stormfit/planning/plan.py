"""From a model, observations and a spec to a study, making the choices that the spec leaves open."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from stormfit.calibration.spec import CalibrationSpec
from stormfit.checks.rain import check_rain
from stormfit.checks.readings import check_readings
from stormfit.checks.structure import check_interface_files, check_structure
from stormfit.checks.timing import (
    check_drying,
    check_inputs_cover_run,
    check_length,
    check_moved_start,
    check_overlap,
    events_in_run,
)
from stormfit.errors import InputError
from stormfit.parameters.defaults import default_parameters
from stormfit.parameters.space import Space
from stormfit.parameters.spec import Parameter
from stormfit.parameters.splitting import with_split_hydrographs
from stormfit.schema import Notice, Result
from stormfit.sensitivity.spec import SweepSpec
from stormfit.series.dataset import Dataset
from stormfit.simulation.spec import SimulationSpec
from stormfit.study.events import check_apart, choose_events, describe_event, name_events
from stormfit.study.monitored_rain import (
    Monitored,
    default_period,
    read_monitored,
    record_period,
    with_monitored_rain,
    with_period,
)
from stormfit.study.rain_gaps import without_unknown_rain
from stormfit.study.result import EventResult, Zone
from stormfit.study.review import Review
from stormfit.study.routed import check_routed, events_in, readings_in, routed_periods
from stormfit.study.sites import Site, describe_zone, find_sites
from stormfit.study.spec import Event, StudySpec
from stormfit.study.study import Study
from stormfit.swmm.model import Model
from stormfit.swmm.options import option_is_on
from stormfit.swmm.period import with_fixed_dates
from stormfit.swmm.rain import Rainfall, feeding_gauges, read_rainfall
from stormfit.wording import listed


class Proposal(Result):
    """What a job would do with these inputs."""

    spec: CalibrationSpec | SweepSpec | SimulationSpec
    events: list[EventResult]
    zones: list[Zone]
    assumptions: list[str]
    warnings: list[Notice]


def propose(model: Model, dataset: Dataset | None, spec: StudySpec) -> Proposal:
    """Runs no engine, and raises the InputError that the job itself would."""
    study, space = plan(model, dataset, spec)
    return Proposal.model_validate(
        {
            "spec": resolved_spec(study, space),
            "events": study.event_results,
            "zones": [describe_zone(study.model, *zone) for zone in study.zones.items()],
            "assumptions": study.assumptions,
            "warnings": study.warnings,
        }
    )


def plan(model: Model, dataset: Dataset | None, spec: StudySpec) -> tuple[Study, Space]:
    review = Review(spec.accept)
    study = _study(model, dataset, spec, review)
    check_readings(study, review, may_stop=isinstance(spec, CalibrationSpec))
    review.stop_if_needed()
    parameters: list[Parameter] = []
    if isinstance(spec, CalibrationSpec):
        _check_something_to_fit(study)
    if isinstance(spec, CalibrationSpec | SweepSpec):
        study, parameters = with_split_hydrographs(study, spec.parameters or default_parameters(study))
    space = Space(study, parameters)
    check_interface_files(model, space.axes, bool(spec.rain), review)
    review.stop_if_needed()
    study.warnings.extend(review.warnings)
    return study, space


def resolved_spec(study: Study, space: Space) -> StudySpec:
    return study.spec.model_copy(update={"parameters": space.parameters} if space.parameters else {})


def _study(uploaded: Model, dataset: Dataset | None, spec: StudySpec, review: Review) -> Study:
    assumptions: list[str] = []
    monitored = read_monitored(uploaded, dataset, spec, assumptions, review) if spec.rain else {}
    if dataset and not isinstance(spec, CalibrationSpec) and _holds_only_rain(dataset, spec):
        dataset = None
    sites = find_sites(uploaded, dataset, spec, assumptions, review)
    gauged = uploaded.network.upstream_of(*(site.place for site in sites))
    check_structure(uploaded, sites, gauged, review)
    if monitored:
        sites = without_unknown_rain(uploaded, sites, monitored, name_events(spec.events or []), review)
        review.stop_if_needed()
        period = spec.period or _period_for_record(uploaded, sites, monitored, assumptions)
        spec = spec.model_copy(update={"period": period, "rain": [each.rain for each in monitored.values()]})
    else:
        spec = spec.model_copy(update={"period": spec.period or "continuous"})
    model = _model_to_run(uploaded, spec, sites, monitored, assumptions, review)
    rain_gauges = feeding_gauges(model, gauged)
    if dataset:
        check_overlap(model, sites, review)
    if not option_is_on(model.document, "IGNORE_RAINFALL"):
        check_rain(uploaded, model, rain_gauges, monitored, review)
    if monitored:
        check_inputs_cover_run(model, gauged, review)
    if spec.period == "continuous":
        check_length(model, review)
    review.stop_if_needed()
    rainfall = [rain for gauge in rain_gauges if (rain := read_rainfall(model, gauge))]
    events, left_out = _events(model, spec, sites, rainfall, assumptions, review)
    described = [describe_event(model, sites, rainfall, event) for event in events]
    described += [describe_event(model, sites, rainfall, each, f"left-out-{at}") for at, each in enumerate(left_out, 1)]
    choices: dict[str, object] = {"gauges": [site.gauge for site in sites], "events": events}
    if isinstance(spec, CalibrationSpec):
        pull = spec.pull if spec.pull is not None else 0.0 if spec.objective else 1.0
        choices |= {"objective": spec.objective or "balanced", "pull": pull}
        if not spec.objective:
            assumptions.append("Storms count about equally, and a value moves only as far as the data supports.")
    warnings = [*model.warnings, *(dataset.warnings if dataset else ())]
    study = Study(model, dataset, spec, sites, events, described, rainfall, assumptions, warnings)
    return replace(study, spec=spec.model_copy(update=choices))


def _events(
    model: Model, spec: StudySpec, sites: list[Site], rainfall: list[Rainfall], assumptions: list[str], review: Review
) -> tuple[list[Event], list[Event]]:
    """Those to use, and the storms that were left out."""
    events, left_out, routed = name_events(spec.events or []), list[Event](), routed_periods(model, sites)
    if not events:
        hold_out = isinstance(spec, CalibrationSpec)
        events, left_out = choose_events(model, readings_in(routed, sites), rainfall, hold_out, assumptions)
        events = events_in(routed, events)
        if isinstance(spec, SimulationSpec):
            events = [event.model_copy(update={"use": "validation"}) for event in events]
    check_apart(events, spec.period == "per_event")
    events = events_in_run(model, events, review)
    check_routed(routed, events, review)
    return events, left_out


def _model_to_run(
    uploaded: Model,
    spec: StudySpec,
    sites: Sequence[Site],
    monitored: Mapping[str, Monitored],
    assumptions: list[str],
    review: Review,
) -> Model:
    if not monitored and spec.period == "continuous":
        return uploaded
    model = uploaded
    if monitored:
        start, end = record_period(model, spec, sites, [each.record for each in monitored.values()])
        model = with_monitored_rain(model, monitored, start, end)
    model, dated = with_fixed_dates(model)
    if dated:
        assumptions.append(f"Time series {listed(dated)} counted from the model's start, and now has dates.")
    if monitored:
        model = with_period(model, start, end, assumptions)
        if spec.period == "continuous":
            check_drying(model, review)
    check_moved_start(uploaded, model, review)
    return model


def _period_for_record(
    model: Model, sites: Sequence[Site], monitored: Mapping[str, Monitored], assumptions: list[str]
) -> str:
    period = default_period(model, sites, [each.record for each in monitored.values()])
    if period == "per_event":
        assumptions.append(
            "The record is of separate storms, so each is run on its own, from the model's initial state."
        )
    return period


def _holds_only_rain(dataset: Dataset, spec: StudySpec) -> bool:
    return {dataset.column(rain.column).name for rain in spec.rain} == {column.name for column in dataset.columns}


def _check_something_to_fit(study: Study) -> None:
    events = study.used_for("calibration")
    readings = [site.observed[site.readings(events)] for site in study.sites if site.gauge.weight]
    if not any(len(values) > 2 and np.ptp(values) > 0 for values in readings):
        raise InputError(
            "No gauge with a weight has readings that vary within a calibration event, so there is nothing to fit. "
            "Check the events' dates and `use`, and the gauges' columns.",
            "nothing_to_fit",
        )
