"""Array types, and time as the numerical code holds it."""

from datetime import datetime

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
"""In the precision that the engine reports, for what is large."""
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Times = NDArray[np.datetime64]
"""Always in whole seconds: datetime64[s]."""


def seconds(moment: datetime) -> int:
    """Seconds since 1970 on the same clock."""
    return int(np.datetime64(moment, "s").astype(np.int64))


def moment(second: float) -> datetime:
    return datetime.fromisoformat(str(np.datetime64(round(second), "s")))
