"""A storm's hydrograph as trainings and comparisons report it: volumes in m³, and times from the storm's start."""

from datetime import datetime

from stormfit.arrays import Floats, Times
from stormfit.learning.result import StormHydrograph
from stormfit.series.hydrograph import hydrograph, volume_unit

VOLUME_UNIT = "m3"


def storm_volume_unit(unit: str | None) -> str | None:
    """Only a flow has a volume."""
    return VOLUME_UNIT if volume_unit(unit) else None


def storm_hydrograph(
    times: Times, values: Floats, unit: str | None, start: datetime, area_m2: float | None = None
) -> StormHydrograph:
    found = hydrograph(times, values, unit, VOLUME_UNIT)
    return StormHydrograph(
        **dict(found),
        minutes_to_peak=(found.peak_time - start).total_seconds() / 60 if found.peak_time else None,
        runoff_mm=1000 * found.volume / area_m2 if area_m2 and found.volume is not None else None,
    )
