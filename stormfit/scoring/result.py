"""How a result gives its checks and verdicts."""

from datetime import datetime
from typing import Literal

from stormfit.schema import Result
from stormfit.study.spec import Use

Judgement = Literal["pass", "fail", "not_assessable"]


class Check(Result):
    name: Literal["shape", "timing", "peak", "volume", "wet_volume", "depth"]
    value: float | None
    unit: str | None
    min: float | None
    max: float | None
    outcome: Judgement


class Hydrograph(Result):
    peak: float | None
    volume: float | None
    peak_time: datetime | None


class ScorecardRow(Result):
    """One gauge in one event."""

    gauge: str
    event: str
    use: Use
    weather: Literal["wet", "dry"]
    stage: str
    """`before`, `after` or, in a simulation, `simulated`."""
    coverage: float
    """The share of the event that has observations."""
    observed: Hydrograph
    simulated: Hydrograph
    nse: float | None
    checks: list[Check]
    outcome: Judgement


class GaugeResult(Result):
    id: str
    element: Literal["subcatchment", "node", "link"]
    name: str
    variable: str
    unit: str
    volume_unit: str | None
    acceptance: Judgement
    events_passed: int
    events_assessed: int
    band_coverage: dict[Use, float] = {}
    """The share of observations inside the 90% band."""
