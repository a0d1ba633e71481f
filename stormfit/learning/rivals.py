"""A finished calibration or training, reduced to what a comparison needs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from stormfit.calibration.result import CalibrationResult
from stormfit.errors import InputError
from stormfit.learning.result import TrainingResult
from stormfit.learning.spec import NamedPeriod
from stormfit.schema import Result
from stormfit.scoring.result import GaugeResult
from stormfit.work import Outcome, Series

MOST_JOBS = 20
OTHER_SERIES = ("observed", "rain")


@dataclass(frozen=True)
class Rival:
    job: str
    label: str
    method: str
    lead_steps: int | None
    observed: Series
    predicted: Series
    persistence: Series | None
    rain: list[Series]
    fitted_to: list[tuple[datetime, datetime]]
    storms: list[NamedPeriod]
    inputs: dict[str, str]


def read_rivals(jobs: Mapping[str, Outcome[Result]], gauge: str | None) -> list[Rival]:
    """Calibrations first."""
    if not 2 <= len(jobs) <= MOST_JOBS:
        raise InputError(f"jobs: a comparison takes from 2 to {MOST_JOBS} different jobs, not {len(jobs)}.")
    flows = [each.result.flow for each in jobs.values() if isinstance(each.result, TrainingResult)]
    rivals = []
    for job, outcome in jobs.items():
        if isinstance(outcome.result, CalibrationResult):
            rivals.append(_calibration(job, outcome.result, outcome.series, _gauge(job, outcome.result, gauge, flows)))
        elif isinstance(outcome.result, TrainingResult):
            rivals.append(_training(job, outcome.result, outcome.series))
        else:
            raise InputError(f"jobs: {job} is neither a calibration nor a training, and only those can be compared.")
    rivals.sort(key=lambda each: each.method != "swmm")
    if gauge and rivals[0].method != "swmm" and gauge not in flows:
        raise InputError(f"gauge: there is no calibration here, and the trainings learned {', '.join(flows)}.")
    uses = Counter([*OTHER_SERIES, *(each.label for each in rivals)])
    return [each if uses[each.label] == 1 else replace(each, label=f"{each.label} ({each.job})") for each in rivals]


def _gauge(job: str, result: CalibrationResult, asked: str | None, flows: list[str]) -> GaugeResult:
    if asked:
        found = [each for each in result.gauges if each.id == asked]
    else:
        learned = {each.id or each.column for each in result.spec.gauges or [] if each.column in flows}
        found = [each for each in result.gauges if each.id in learned] or result.gauges
    if len(found) != 1:
        raise InputError(f"gauge: name one of the gauges of job {job}: {', '.join(each.id for each in result.gauges)}.")
    return found[0]


def _calibration(job: str, result: CalibrationResult, series: list[Series], gauge: GaugeResult) -> Rival:
    named = {each.name: each for each in series if each.gauge == gauge.id}
    if not {"observed", "after"} <= set(named):
        raise InputError(f"Job {job} has no hydrograph at gauge {gauge.id!r}. Run that calibration to its end.")
    return Rival(
        job=job,
        inputs=result.provenance.inputs,
        label=result.spec.name or "swmm",
        method="swmm",
        lead_steps=None,
        observed=named["observed"],
        predicted=named["after"],
        persistence=None,
        rain=[each for each in series if each.name == "rain"],
        fitted_to=[(each.start, each.end) for each in result.events if each.use == "calibration"],
        storms=[NamedPeriod(id=e.id, start=e.start, end=e.end) for e in result.events if e.weather == "wet"],
    )


def _training(job: str, result: TrainingResult, series: list[Series]) -> Rival:
    named = {each.name: each for each in series}
    return Rival(
        job=job,
        inputs=result.provenance.inputs,
        label=result.spec.name or result.spec.method.name + " forecast" * bool(result.lead_steps),
        method=result.method,
        lead_steps=result.lead_steps,
        observed=named["observed"],
        predicted=named["predicted"],
        persistence=named.get("persistence"),
        rain=[each for each in series if each.name == "rain"],
        fitted_to=[(each.start, each.end) for each in result.periods if each.use == "train"],
        storms=[NamedPeriod(id=each.id, start=each.start, end=each.end) for each in result.storms],
    )
