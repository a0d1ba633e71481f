"""A 90% band around the calibrated hydrographs, from the errors in the calibration events."""

from dataclasses import dataclass

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.uncertainty.intervals import error_size
from stormfit.scoring.readings import GaugeReadings, at_times
from stormfit.scoring.scorecard import USES
from stormfit.study.spec import Use
from stormfit.study.study import Study
from stormfit.swmm.engine.run import Output

QUANTILES = (0.05, 0.95)


@dataclass(frozen=True)
class Band:
    lower: Floats
    upper: Floats
    coverage: dict[Use, float]


def band(study: Study, record: GaugeReadings, output: Output) -> Band:
    """Errors grow with the flow. The band holds them all, the model's and the meter's, not only the parameters'."""
    site, fitted = record.site, at_times(output, record.column, record.times)
    constant, growth = error_size(fitted, fitted - record.observed)

    def size(simulated: Floats) -> Floats:
        return np.sqrt(constant + growth * (simulated - fitted.min()) ** 2)

    low, high = np.quantile((record.observed - fitted) / size(fitted), QUANTILES)
    floor = 0 if record.observed.min() >= 0 else -np.inf

    def edges(simulated: Floats) -> tuple[Floats, Floats]:
        lower = np.maximum(simulated + min(low, 0) * size(simulated), np.minimum(floor, simulated))
        return lower, simulated + max(high, 0) * size(simulated)

    coverage = {}
    for use in USES:
        read = site.readings(study.used_for(use)) & (site.times >= output.times[0]) & (site.times <= output.times[-1])
        if read.any():
            lower, upper = edges(at_times(output, record.column, site.times[read]))
            coverage[use] = float(np.mean((lower <= site.observed[read]) & (site.observed[read] <= upper)))
    return Band(*edges(output.values[:, record.column].astype(float)), coverage)
