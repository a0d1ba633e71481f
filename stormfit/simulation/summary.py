"""The parts of a result that calibrations, sweeps and simulations share."""

from collections.abc import Iterator, Sequence
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from typing import Any

import numpy as np

from stormfit import __version__
from stormfit.arrays import Floats, Singles, moment
from stormfit.schema import Notice
from stormfit.simulation.continuity import continuity_warnings
from stormfit.simulation.result import Provenance, StudyResult
from stormfit.study.study import Study
from stormfit.swmm.engine.run import Output
from stormfit.wording import count
from stormfit.work import Series, Trial


@cache
def engine_version() -> str:
    return f"SWMM 5.2.4 (swmm-toolkit {version('swmm-toolkit')})"


def common_fields(study: Study, output: Output, warnings: Sequence[Notice] = (), **provenance: Any) -> dict[str, Any]:
    """`output` is the run whose mass balance and engine warnings are reported."""
    model = study.model
    return {
        "model_name": model.source.name,
        "events": study.describe_events(),
        "zones": study.describe_zones(),
        "option_changes": study.option_changes,
        "assumptions": study.assumptions,
        "warnings": [*study.warnings, *warnings, *continuity_warnings(model, output.continuity)],
        "provenance": Provenance(
            stormfit=__version__,
            engine=engine_version(),
            seed=study.spec.seed,
            inputs=_digests(study),
            column_units=dict(study.stated_units),
            clock_start=moment(study.clock_start),
            continuity=output.continuity,
            engine_warnings=list(output.warnings),
            **provenance,
        ),
    }


def _digests(study: Study) -> dict[str, str]:
    """Of readings and rain as they are used, so the same data in another layout has the same digest."""
    records = [each.record for each in study.monitored]
    arrays: dict[str, list[np.ndarray]] = {
        "observations": [part for site in study.sites if study.has_readings for part in (site.times, site.observed)],
        "monitored rain": [part for each in records for part in (each.times, each.times + each.interval, each.depths)],
    }
    digests = {upload.name: upload.digest for upload in (study.model.source, *study.model.files)}
    for name, parts in arrays.items():
        if parts:
            digest = sha256()
            for part in parts:
                digest.update(part.tobytes())
            digests[name + "'" * (name in digests)] = digest.hexdigest()
    return digests


def failed_runs(trials: Sequence[Trial]) -> list[Notice]:
    errors = [trial.error for trial in trials if trial.error]
    detail = f"{len(errors)} of {count(len(trials), 'run')} failed. The first: {next(iter(errors), '')}"
    return [Notice(code="failed_runs", detail=detail)] if errors else []


def engine_cautions(result: StudyResult) -> Iterator[Notice]:
    if warnings := result.provenance.engine_warnings:
        detail = f"SWMM gave {count(len(warnings), 'warning')}, which the provenance lists. The first: {warnings[0]}"
        yield Notice(code="engine_warnings", detail=detail)


def given_series(study: Study) -> list[Series]:
    """The observations within the run, and the rain."""
    first, last, series = study.periods[0].report_start, study.periods[-1].end, []
    times = np.empty(0, "datetime64[s]")
    for site in study.sites if study.has_readings else ():
        inside = slice(*np.searchsorted(site.times, [first, last + 1]))
        own = site.times[inside].view("datetime64[s]")
        times = times if np.array_equal(times, own) else own  # Gauges that share their times share one array.
        series.append(Series(site.id, "observed", site.unit, times, site.observed[inside]))
    unit = study.model.options.rain_unit
    return series + [
        Series(rain.gauge, "rain", unit, rain.times.astype("datetime64[s]"), rain.depths) for rain in study.rainfall
    ]


def run_series(study: Study, output: Output, name: str, column: int, values: Floats | Singles | None = None) -> Series:
    """It shares the run's arrays, since copies for every gauge of a long record would take gigabytes."""
    site, values = study.sites[column], output.values[:, column] if values is None else values
    return Series(site.id, name, site.unit, output.stamps, values)
