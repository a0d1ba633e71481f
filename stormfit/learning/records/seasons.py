"""The time of day, week and year as inputs."""

import numpy as np

from stormfit.arrays import Floats, Times
from stormfit.learning.records.filters import harmonics
from stormfit.learning.records.steps import YEAR_DAYS, Steps
from stormfit.series.units import DAY

LEAST_DAYS_FOR_YEAR = 700
LEAST_DAYS_FOR_DAY = 3
LEAST_DAYS_FOR_WEEK = 14
"""A cycle is a feature only where training repeats it, or a storm would be learned as part of it."""
THURSDAY = 3  # 1970-01-01


def yearly(times: Times) -> list[Floats]:
    return harmonics(times.astype(np.int64) / (DAY * YEAR_DAYS), 1)


def daily(times: Times, steps: Steps, days: float, count: int, weekend_count: int = 0) -> list[Floats]:
    """Harmonics for a daily pattern, and a weekend's. Only cycles that `days` of training repeat are included."""
    count = min(count, (DAY // steps.seconds - 1) // 2)
    if count < 1 or days < LEAST_DAYS_FOR_DAY:
        return []
    day, second = np.divmod(times.astype(np.int64), DAY)
    waves = harmonics(second / DAY, count)
    if days < LEAST_DAYS_FOR_WEEK:
        return waves
    weekend = ((day + THURSDAY) % 7 >= 5) * 1.0
    return [*waves, weekend, *(weekend * wave for wave in waves[: 2 * weekend_count])]
