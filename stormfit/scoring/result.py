"""How a result gives its checks and verdicts."""

from typing import Literal

from stormfit.schema import Result
from stormfit.series.hydrograph import Hydrograph
from stormfit.study.spec import Use

Judgement = Literal["pass", "fail", "not_assessable"]


class Check(Result):
    name: Literal["shape", "timing", "trough_timing", "peak", "volume", "wet_volume", "depth"]
    value: float | None
    unit: str | None
    min: float | None
    max: float | None
    outcome: Judgement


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
    """At the times of the readings. Of an event with too few to be judged, the whole simulated hydrograph."""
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
    reason: str | None = None
    """Why, in a sentence."""
    events_passed: int
    events_assessed: int
    band_coverage: dict[Use, float] = {}
    """The share of observations inside the 90% band."""
