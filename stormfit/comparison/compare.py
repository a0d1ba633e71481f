"""Calibrated SWMM models and learned models, scored on the same storms, to which none of them was fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from stormfit import __version__
from stormfit.arrays import Floats, Mask, Times
from stormfit.comparison.compared_jobs import ComparedJob, read_jobs
from stormfit.comparison.result import ComparedModel, ComparedStorm, ComparisonResult, LeftOut, ModelInStorm
from stormfit.comparison.spec import ComparisonSpec
from stormfit.errors import InputError
from stormfit.learning.hydrographs import storm_hydrograph, storm_volume_unit
from stormfit.learning.records.record import in_unit
from stormfit.learning.result import LearningProvenance
from stormfit.learning.spec import NamedPeriod
from stormfit.schema import Notice, Result
from stormfit.series.metrics import metric_rows, score
from stormfit.series.units import convert
from stormfit.wording import count
from stormfit.work import MetricRow, Outcome, Series

LEAST_COVERAGE = 0.5
SAME_RECORD_NSE = 0.95
STORMS_TO_RANK = 3
REASONS_SHOWN = 5


@dataclass(frozen=True)
class AlignedSeries:
    """Every model at the times of the first one's observations, in their unit."""

    times: Times
    observed: Floats
    unit: str | None
    predicted: dict[str, Floats]
    common: Mask
    """Where there is an observation, and a value from every model."""


def compare(jobs: Mapping[str, Outcome[Result]], spec: ComparisonSpec) -> Outcome[ComparisonResult]:
    """Scores finished calibrations and trainings, given by their ids, at the first calibration's observations.

    A storm is left out, with the reason, if any model was fitted to it or did not simulate it.
    """
    models = read_jobs(jobs, spec.gauge)
    record = models[0].observed
    predicted = {each.label: _beside(record, each.predicted, each.job) for each in models}
    common = np.isfinite(record.values + np.sum(list(predicted.values()), axis=0))
    table = AlignedSeries(record.times, record.values.astype(float), record.unit, predicted, common)
    area_m2 = convert(spec.area.value, spec.area.unit, "m2") if spec.area else None
    if area_m2 and not storm_volume_unit(table.unit):
        raise InputError(
            f"area: a runoff depth needs a flow in a known unit, and {record.gauge!r} is not. Leave it out."
        )

    rain = next((each.rain for each in models if each.rain), [])
    storms, left_out, within = [], [], np.zeros(len(table.times), bool)
    for number, storm in enumerate(spec.events or models[0].storms, 1):
        name, rows = storm.id or f"storm-{number}", _during(table.times, storm)
        if reason := _why_not(storm, rows, table, models):
            left_out.append(LeftOut(id=name, start=storm.start, end=storm.end, reason=reason))
        else:
            storms.append(_storm(name, storm, rows, table, rain, area_m2))
            within[rows] = True
    if not storms:
        reasons = " ".join(f"{each.id}: {each.reason}" for each in left_out[-REASONS_SHOWN:])
        raise InputError(
            "No storm is held out from every model and simulated by all. Train with the calibration's validation "
            f"storms as test `events`, or name other `events` here. {reasons}".strip(),
            "no_held_out_storm",
        )
    inputs = {f"{each.job}/{name}": digest for each in models for name, digest in each.inputs.items()}
    result = ComparisonResult(
        gauge=record.gauge,
        unit=table.unit,
        volume_unit=storm_volume_unit(table.unit),
        rain_unit=rain[0].unit if rain else None,
        models=[_model(each, record, table, within, storms) for each in models],
        storms=storms,
        left_out=left_out,
        warnings=_warnings(models, storms),
        provenance=LearningProvenance(stormfit=__version__, seed=spec.seed, inputs=inputs),
        spec=spec,
    )
    lines = {"observed": table.observed, **table.predicted}
    series = [Series(record.gauge, name, table.unit, table.times[within], each[within]) for name, each in lines.items()]
    return Outcome(result, _metrics(result), series + [_in_storms(each, storms) for each in rain])


def _beside(record: Series, other: Series, job: str) -> Floats:
    """At the record's times and in its unit. A gap that a series marks with NaN is never bridged."""
    try:
        values = in_unit(other.values.astype(float), other.unit, record.unit)
    except InputError as error:
        raise InputError(f"Job {job} does not predict what gauge {record.gauge!r} measures: {error}") from None
    if not len(values):
        return np.full(len(record.times), np.nan)
    return np.interp(record.times.astype(np.int64), other.times.astype(np.int64), values, np.nan, np.nan)


def _during(times: Times, storm: NamedPeriod | ComparedStorm) -> slice:
    start, end = np.datetime64(storm.start, "s"), np.datetime64(storm.end, "s")
    return slice(np.searchsorted(times, start), np.searchsorted(times, end, "right"))


def _why_not(storm: NamedPeriod, rows: slice, table: AlignedSeries, models: list[ComparedJob]) -> str | None:
    if fitted := [each.label for each in models if any(storm.overlaps(*span) for span in each.fitted_to)]:
        return f"It was used to fit {' and '.join(fitted)}."
    for compared in models:
        if missed := next((each for each in compared.extents if not each.holds(storm)), None):
            return f"The model of {compared.label} {missed.reason}"
    observed = np.isfinite(table.observed[rows])
    if observed.sum() < 2:
        return f"Job {models[0].job} has no observations of it."
    if table.common[rows].sum() < max(2, LEAST_COVERAGE * observed.sum()):
        worst = min(table.predicted, key=lambda label: np.isfinite(table.predicted[label][rows][observed]).sum())
        return f"Too little of it was predicted by {worst}."
    return None


def _storm(
    name: str, storm: NamedPeriod, rows: slice, table: AlignedSeries, rain: list[Series], area_m2: float | None
) -> ComparedStorm:
    times, common = table.times[rows], table.common[rows]
    observed = np.where(common, table.observed[rows], np.nan)
    depths = [
        np.nansum(in_unit(each.values[_during(each.times, storm)].astype(float), each.unit, rain[0].unit))
        for each in rain
    ]
    return ComparedStorm(
        id=name,
        start=storm.start,
        end=storm.end,
        rain_depth=float(np.mean(depths)) if depths else None,
        observed=storm_hydrograph(times, observed, table.unit, storm.start, area_m2),
        models=[
            ModelInStorm(
                label=label,
                hydrograph=storm_hydrograph(
                    times, np.where(common, each[rows], np.nan), table.unit, storm.start, area_m2
                ),
                scores=score(times, observed, each[rows]),
            )
            for label, each in table.predicted.items()
        ],
    )


def _model(
    compared: ComparedJob, record: Series, table: AlignedSeries, within: Mask, storms: list[ComparedStorm]
) -> ComparedModel:
    observed = np.where(within & table.common, table.observed, np.nan)
    own = [each.scores for storm in storms for each in storm.models if each.label == compared.label]
    peaks = [abs(each.peak_error) for each in own if each.peak_error is not None]
    volumes = [abs(each.volume_error) for each in own if each.volume_error is not None]
    persistence = compared.persistence and score(
        table.times, observed, _beside(record, compared.persistence, compared.job)
    )
    return ComparedModel(
        label=compared.label,
        job=compared.job,
        method=compared.method,
        uses_past_flow=compared.lead_steps is not None,
        lead_steps=compared.lead_steps,
        scores=score(table.times, observed, table.predicted[compared.label]),
        persistence=persistence,
        mean_absolute_peak_error=sum(peaks) / len(peaks) if peaks else None,
        mean_absolute_volume_error=sum(volumes) / len(volumes) if volumes else None,
    )


def _warnings(models: list[ComparedJob], storms: list[ComparedStorm]) -> list[Notice]:
    record, notices = models[0].observed, []
    if len(storms) < STORMS_TO_RANK:
        detail = f"With only {count(len(storms), 'storm')}, the ranking could easily change."
        notices.append(Notice(code="few_storms", detail=detail))
    for compared in models:
        if compared.lead_steps:
            detail = f"{compared.label} is a forecast from observed flow, so it is no fair rival to a simulation."
            notices.append(Notice(code="uses_past_flow", detail=detail))
        agreement = score(
            record.times, record.values.astype(float), _beside(record, compared.observed, compared.job)
        ).nse
        if agreement is not None and agreement < SAME_RECORD_NSE:
            detail = (
                f"{compared.label} was fitted to other observations than {models[0].label}, whose are used here: "
                f"the two agree with an NSE of {agreement:.2f}. Check that they share a gauge, unit, clock and step."
            )
            notices.append(Notice(code="different_observations", detail=detail))
    return notices


def _in_storms(rain: Series, storms: list[ComparedStorm]) -> Series:
    kept = np.zeros(len(rain.times), bool)
    for storm in storms:
        kept[_during(rain.times, storm)] = True
    return replace(rain, times=rain.times[kept], values=rain.values[kept])


def _metrics(result: ComparisonResult) -> list[MetricRow]:
    pooled = [(None, each.label, each.scores) for each in result.models]
    by_storm = [(storm.id, each.label, each.scores) for storm in result.storms for each in storm.models]
    return [
        row
        for event, stage, scores in (*pooled, *by_storm)
        for row in metric_rows(scores, gauge=result.gauge, event=event, use="test", stage=stage, unit=result.unit)
    ]
