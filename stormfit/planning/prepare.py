"""From a model, observations and a spec to a checked study."""

from collections.abc import Mapping, Sequence

from stormfit.checks.rain import check_rain
from stormfit.checks.rain_gaps import check_rain_gaps
from stormfit.checks.structure import check_structure
from stormfit.checks.timing import (
    check_drying,
    check_inputs_cover_run,
    check_left_outside,
    check_length,
    check_moved_start,
    check_overlap,
)
from stormfit.planning.events import settle_events
from stormfit.planning.purpose import Purpose
from stormfit.series.dataset import Dataset
from stormfit.study.gauges import find_sites
from stormfit.study.monitored_rain import Monitored, read_monitored, with_monitored_rain, with_period
from stormfit.study.not_run import not_run
from stormfit.study.periods import default_period, record_period
from stormfit.study.rain_gaps import without_unknown_rain
from stormfit.study.reporting import reporting_for
from stormfit.study.result import OptionChange
from stormfit.study.review import Review
from stormfit.study.sites import Site
from stormfit.study.spec import StudySpec
from stormfit.study.study import Study
from stormfit.swmm.model import Model
from stormfit.swmm.options import option_is_on
from stormfit.swmm.period import with_fixed_dates
from stormfit.swmm.rain import feeding_gauges, read_rainfall
from stormfit.wording import listed


def prepare_study(uploaded: Model, dataset: Dataset | None, spec: StudySpec, purpose: Purpose, review: Review) -> Study:
    """Finds the gauges, the period and the events, and checks the inputs on the way. Its spec has them filled in."""
    assumptions: list[str] = []
    monitored = read_monitored(uploaded, dataset, spec, assumptions, review) if spec.rain else {}
    readings = None if dataset and not purpose.fits and _holds_only_rain(dataset, spec) else dataset
    sites = as_read = find_sites(uploaded, readings, spec, assumptions, review)
    gauged = uploaded.network.upstream_of(*(site.place for site in sites))
    check_structure(uploaded, sites, gauged, review)
    if monitored:
        check_rain_gaps(uploaded, sites, monitored, spec.events or [], review)
        review.stop_if_needed()
        if "rain_gaps" not in spec.accept:
            sites = [without_unknown_rain(uploaded, site, monitored) for site in sites]
    period = spec.period or _default_period(uploaded, sites, monitored, assumptions)
    spec = spec.model_copy(update={"period": period, "rain": [each.rain for each in monitored.values()]})
    model, changes = _model_to_run(uploaded, spec, purpose, sites, monitored, assumptions)
    _check_run(uploaded, model, spec, sites, monitored, review)
    check_left_outside(model, as_read, monitored.values(), review)
    rainfall = [rain for gauge in feeding_gauges(model, gauged) if (rain := read_rainfall(model, gauge))]
    events, left_out = settle_events(model, spec, purpose, sites, rainfall, assumptions, review)
    columns = [each.column for each in spec.rain] + [site.gauge.column for site in sites if readings]
    study = Study(
        model=model,
        spec=spec.model_copy(update={"gauges": [site.gauge for site in sites], "events": events}),
        sites=tuple(sites),
        events=tuple(events),
        left_out=tuple(left_out),
        rainfall=tuple(rainfall),
        monitored=tuple(monitored.values()),
        option_changes=tuple(changes),
        assumptions=(*assumptions, *map(str, changes)),
        warnings=(*model.warnings, *(dataset.warnings if dataset else ())),
        clock_start=uploaded.options.start,
        stated_units=tuple((name, dataset.column(name).unit) for name in columns) if dataset else (),
    )
    return study.assuming(*not_run(study))


def _holds_only_rain(dataset: Dataset, spec: StudySpec) -> bool:
    return {dataset.column(rain.column).name for rain in spec.rain} == {column.name for column in dataset.columns}


def _default_period(
    model: Model, sites: Sequence[Site], monitored: Mapping[str, Monitored], assumptions: list[str]
) -> str:
    period = default_period(model, sites, [each.record for each in monitored.values()]) if monitored else "continuous"
    if period == "per_event":
        assumptions.append(
            "The record is of separate storms, so each is run on its own, from the model's initial state."
        )
    return period


def _model_to_run(
    model: Model,
    spec: StudySpec,
    purpose: Purpose,
    sites: Sequence[Site],
    monitored: Mapping[str, Monitored],
    assumptions: list[str],
) -> tuple[Model, list[OptionChange]]:
    changes: list[OptionChange] = []
    if monitored:
        start, end = record_period(model, spec, sites, [each.record for each in monitored.values()], purpose.recession)
        model, changes = with_monitored_rain(model, monitored, start, end)
    if monitored or spec.period == "per_event":
        model, dated = with_fixed_dates(model)
        if dated:
            assumptions.append(f"Time series {listed(dated)} counted from the model's start, and now has dates.")
    if monitored:
        model = with_period(model, start, end, assumptions)
    model, reporting = reporting_for(model, sites)
    return model, changes + reporting


def _check_run(
    uploaded: Model,
    model: Model,
    spec: StudySpec,
    sites: Sequence[Site],
    monitored: Mapping[str, Monitored],
    review: Review,
) -> None:
    gauged, is_continuous = model.network.upstream_of(*(site.place for site in sites)), spec.period == "continuous"
    if monitored and is_continuous:
        check_drying(model, review)
    if not is_continuous or model.options.start != uploaded.options.start:
        check_moved_start(uploaded, model, review)
    check_overlap(model, sites, review)
    if not option_is_on(model.document, "IGNORE_RAINFALL"):
        check_rain(uploaded, model, feeding_gauges(model, gauged), monitored, review)
    if monitored:
        check_inputs_cover_run(uploaded, model, gauged, review)
    if is_continuous:
        check_length(model, review)
    review.stop_if_needed()
