"""The parts of a result that calibrations, sweeps and simulations share."""

import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from stormfit import __version__
from stormfit.arrays import Floats
from stormfit.schema import Notice
from stormfit.simulation.result import Provenance
from stormfit.study.sites import describe_zone
from stormfit.study.study import Study
from stormfit.swmm.engine.run import Output
from stormfit.work import Series

CONTINUITY_LIMIT_PERCENT = 5


@cache
def engine_version() -> str:
    return f"SWMM 5.2.4 (swmm-toolkit {version('swmm-toolkit')})"


def common_fields(study: Study, output: Output, warnings: Sequence[Notice] = (), **provenance: Any) -> dict[str, Any]:
    """`output` is the run whose mass balance and engine warnings are reported."""
    model = study.model
    inputs = {upload.name: upload.digest for upload in (model.source, *model.files)}
    if study.dataset:
        readings = hashlib.sha256()
        for site in study.sites:
            readings.update(site.times.tobytes() + site.observed.tobytes())
        inputs["observations"] = readings.hexdigest()
    unbalanced = [
        Notice(
            code="continuity", detail=f"The {name} continuity error is {error:.1f}%. Shorten the model's time steps."
        )
        for name, error in output.continuity.items()
        if abs(error) > CONTINUITY_LIMIT_PERCENT
    ]
    return {
        "model_name": model.source.name,
        "events": study.event_results,
        "zones": [describe_zone(model, *zone) for zone in study.zones.items()],
        "assumptions": study.assumptions,
        "warnings": [*study.warnings, *warnings, *unbalanced],
        "provenance": Provenance(
            stormfit=__version__,
            engine=engine_version(),
            seed=study.spec.seed,
            inputs=inputs,
            continuity=output.continuity,
            engine_warnings=list(output.warnings),
            **provenance,
        ),
    }


def given_series(study: Study) -> list[Series]:
    """The observations within the run, and the rain."""
    first, last, series = study.periods[0].report_start, study.periods[-1].end, []
    for site in study.sites if study.dataset else ():
        inside = slice(*np.searchsorted(site.times, [first, last + 1]))
        series.append(
            Series(site.id, "observed", site.unit, site.times[inside].astype("datetime64[s]"), site.observed[inside])
        )
    unit = study.model.options.rain_unit
    return series + [
        Series(rain.gauge, "rain", unit, rain.times.astype("datetime64[s]"), rain.depths) for rain in study.rainfall
    ]


def run_series(study: Study, output: Output, name: str, column: int, values: Floats | None = None) -> Series:
    site, values = study.sites[column], output.values[:, column].astype(float) if values is None else values
    return Series(site.id, name, site.unit, output.times.astype("datetime64[s]"), values)
