"""A 90% band around the calibrated hydrographs, from the errors in the calibration events."""

from dataclasses import dataclass

import numpy as np

from stormfit.arrays import Floats, Singles
from stormfit.calibration.uncertainty.intervals import error_size
from stormfit.scoring.readings import GaugeReadings
from stormfit.study.spec import USES, Use
from stormfit.study.study import Study
from stormfit.swmm.engine.run import Output

QUANTILES = (0.05, 0.95)


@dataclass(frozen=True)
class Band:
    lower: Singles
    upper: Singles
    coverage: dict[Use, float]


def band(study: Study, record: GaugeReadings, output: Output) -> Band:
    """simulated + q √(a + b h²), where h is the height above the lowest value and q a quantile of the scaled errors.

    So the band holds all errors, the model's and the meter's, not only the parameters'.
    """
    site, fitted = record.site, record.of(output)
    constant, growth = error_size(fitted, fitted - record.observed)

    def size(simulated: Floats) -> Floats:
        return np.sqrt(constant + growth * (simulated - fitted.min()) ** 2)

    low, high = np.quantile((record.observed - fitted) / size(fitted), QUANTILES)
    floor = 0 if record.observed.min() >= 0 else -np.inf

    def edges(simulated: Floats) -> tuple[Floats, Floats]:
        lower = np.maximum(simulated + min(low, 0) * size(simulated), np.minimum(floor, simulated))
        return lower, simulated + max(high, 0) * size(simulated)

    coverage, simulated = {}, site.sample(output, record.column)
    for use in USES:
        read = site.readings(study.used_for(use)) & ~np.isnan(simulated)
        if read.any():
            lower, upper = edges(simulated[read])
            coverage[use] = float(np.mean((lower <= site.observed[read]) & (site.observed[read] <= upper)))
    lower, upper = edges(output.values[:, record.column].astype(float))
    return Band(lower.astype(np.float32), upper.astype(np.float32), coverage)
