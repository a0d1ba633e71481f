"""A finished calibration or training, reduced to what a comparison needs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from hashlib import sha256

import numpy as np

from stormfit.calibration.result import CalibrationResult
from stormfit.comparison.extents import SimulatedExtent, calibration_extents
from stormfit.errors import InputError
from stormfit.learning.result import IN_UTC, TrainingResult
from stormfit.learning.spec import NamedPeriod
from stormfit.schema import Result
from stormfit.scoring.result import GaugeResult
from stormfit.series.labels import stated_unit
from stormfit.series.units import HOUR
from stormfit.work import Outcome, Series

MOST_JOBS = 20
OTHER_SERIES = ("observed", "rain")


@dataclass(frozen=True)
class ComparedJob:
    """One of the models compared."""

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
    """The SHA-256 of each, by name."""
    extents: list[SimulatedExtent]
    """A storm must lie within all of these."""
    utc_offset: float | None
    in_utc: bool = False
    """Whether its times are UTC only because no `utc_offset` was given."""


def read_jobs(jobs: Mapping[str, Outcome[Result]], gauge: str | None) -> list[ComparedJob]:
    """Calibrations first, and all on the clock of the first."""
    if not 2 <= len(jobs) <= MOST_JOBS:
        raise InputError(f"jobs: a comparison takes from 2 to {MOST_JOBS} different jobs, not {len(jobs)}.")
    flows = [each.result.flow for each in jobs.values() if isinstance(each.result, TrainingResult)]
    models = []
    for job, outcome in jobs.items():
        if isinstance(outcome.result, CalibrationResult):
            own_gauge = _gauge(job, outcome.result, gauge, flows)
            models.append(_calibration(job, outcome.result, outcome.series, own_gauge, outcome.files["model.inp"]))
        elif isinstance(outcome.result, TrainingResult):
            models.append(_training(job, outcome.result, outcome.series))
        else:
            raise InputError(f"jobs: {job} is neither a calibration nor a training, and only those can be compared.")
    models.sort(key=lambda each: each.method != "swmm")
    if gauge and models[0].method != "swmm" and gauge not in flows:
        raise InputError(f"gauge: there is no calibration here, and the trainings learned {', '.join(flows)}.")
    models = [_on_clock_of(models[0], each) for each in models]
    uses = Counter([*OTHER_SERIES, *(each.label for each in models)])
    return [each if uses[each.label] == 1 else replace(each, label=f"{each.label} ({each.job})") for each in models]


def _gauge(job: str, result: CalibrationResult, asked: str | None, flows: list[str]) -> GaugeResult:
    if asked:
        found = [each for each in result.gauges if each.id == asked]
    else:
        learned = {each.id or each.column for each in result.spec.gauges or [] if each.column in flows}
        found = [each for each in result.gauges if each.id in learned] or result.gauges
    if len(found) != 1:
        raise InputError(f"gauge: name one of the gauges of job {job}: {', '.join(each.id for each in result.gauges)}.")
    return found[0]


def _calibration(
    job: str, result: CalibrationResult, series: list[Series], gauge: GaugeResult, inp: bytes
) -> ComparedJob:
    named = {each.name: each for each in series if each.gauge == gauge.id}
    if not {"observed", "after"} <= set(named):
        raise InputError(f"Job {job} has no hydrograph at gauge {gauge.id!r}. Run that calibration to its end.")
    return ComparedJob(
        job=job,
        inputs=result.provenance.inputs | {"series": _digest(series)},
        label=result.spec.name or "swmm",
        method="swmm",
        lead_steps=None,
        observed=named["observed"],
        predicted=named["after"],
        persistence=None,
        rain=[each for each in series if each.name == "rain"],
        fitted_to=[(each.start, each.end) for each in result.events if each.use == "calibration"],
        storms=[NamedPeriod(id=e.id, start=e.start, end=e.end) for e in result.events if e.weather == "wet"],
        extents=calibration_extents(result, gauge, named["after"], inp),
        utc_offset=result.spec.utc_offset,
    )


def _training(job: str, result: TrainingResult, series: list[Series]) -> ComparedJob:
    # Release 0.1.0 stored no unit where it did not know it, but the column's name still tells.
    named = {each.name: replace(each, unit=each.unit or stated_unit(result.flow)) for each in series}
    in_utc = IN_UTC in result.assumptions
    return ComparedJob(
        job=job,
        inputs=result.provenance.inputs | {"series": _digest(series)},
        label=result.spec.name or result.spec.method.name + " forecast" * bool(result.lead_steps),
        method=result.method,
        lead_steps=result.lead_steps,
        observed=named["observed"],
        predicted=named["predicted"],
        persistence=named.get("persistence"),
        rain=[each for each in series if each.name == "rain"],
        fitted_to=[(each.start, each.end) for each in result.periods if each.use == "train"],
        storms=[NamedPeriod(id=each.id, start=each.start, end=each.end) for each in result.storms],
        extents=[],
        utc_offset=0 if in_utc else result.spec.utc_offset,
        in_utc=in_utc,
    )


def _digest(series: list[Series]) -> str:
    """The same inputs give other series under another spec or seed."""
    return sha256(b"".join(each.times.tobytes() + each.values.tobytes() for each in series)).hexdigest()


def _on_clock_of(first: ComparedJob, compared: ComparedJob) -> ComparedJob:
    if first.utc_offset is None or compared.utc_offset is None:
        if zoned := next((each for each in (first, compared) if each.in_utc), None):
            raise InputError(
                f"The times of job {zoned.job} are in UTC, and those of another job have no time zone. Train with "
                "`utc_offset`, the hours by which the plain times are ahead of UTC.",
                "utc_offset_needed",
            )
        return compared
    shift = timedelta(seconds=round((first.utc_offset - compared.utc_offset) * HOUR))

    def moved(series: Series) -> Series:
        return replace(series, times=series.times + np.timedelta64(shift, "s"))

    return replace(
        compared,
        observed=moved(compared.observed),
        predicted=moved(compared.predicted),
        persistence=compared.persistence and moved(compared.persistence),
        rain=[moved(each) for each in compared.rain],
        fitted_to=[(start + shift, end + shift) for start, end in compared.fitted_to],
        extents=[each.later(int(shift.total_seconds())) for each in compared.extents],
    )
