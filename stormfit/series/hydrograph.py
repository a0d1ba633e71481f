"""A hydrograph's peak, volume and time of peak."""

from datetime import datetime

import numpy as np

from stormfit.arrays import Floats, Times
from stormfit.schema import Result
from stormfit.series.metrics import volume
from stormfit.series.units import US_FLOWS, convert, kind_of


class Hydrograph(Result):
    """All null where there are no values. Only a flow has a volume."""

    peak: float | None
    volume: float | None
    peak_time: datetime | None


def volume_unit(unit: str | None) -> str | None:
    """`ft3` for a flow in US units, `m3` for any other flow, and None for what is not a flow."""
    if not unit or kind_of(unit) != "flow":
        return None
    return "ft3" if unit in US_FLOWS else "m3"


def hydrograph(times: Times, values: Floats, unit: str | None, volume_in: str | None = None) -> Hydrograph:
    """The largest value, its first time, and the volume by the trapezoid rule, which never bridges a gap.

    The volume is in `volume_in`, or else in `volume_unit(unit)`.
    """
    if not np.isfinite(values).any():
        return Hydrograph(peak=None, volume=None, peak_time=None)
    top, total = int(np.nanargmax(values)), None
    if unit and (own := volume_unit(unit)):
        total = convert(volume(times, values), unit, f"{own}/s")
        total = convert(total, own, volume_in or own)
    return Hydrograph(peak=values[top], volume=total, peak_time=times[top].item())
