"""What a calibration reports."""

from typing import Literal

from stormfit.calibration.methods.result import GrnnResult, StopReason
from stormfit.calibration.spec import CalibrationSpec
from stormfit.calibration.uncertainty.result import Combination, Verdict
from stormfit.schema import Result
from stormfit.scoring.objectives import ObjectiveName
from stormfit.scoring.result import Judgement, ScorecardRow
from stormfit.series.metrics import Scores
from stormfit.simulation.result import StudyResult
from stormfit.study.spec import Use
from stormfit.swmm.catalogue.ranges import Mode


class BeforeAfter(Result):
    before: Scores
    after: Scores


class ParameterResult(Result):
    id: str
    name: str
    mode: Mode
    unit: str | None
    min: float
    max: float
    elements: int
    """How many elements it acts on."""
    initial: float
    value: float
    interval: tuple[float, float] | None = None
    """Holds the value with 90% confidence."""
    verdict: Verdict | None = None
    """Null only where the job ended before any derivative was known."""
    confounded_with: list[str] = []
    untypical: str | None = None
    """Says so where calibrated values lie outside the typical range."""


class Change(Result):
    parameter: str
    name: str
    element: str
    old: float
    new: float
    unit: str | None
    min: float
    max: float
    """The range that this element's value could take."""
    typical: tuple[float, float] | None
    line: int
    """In the delivered .inp."""


class CalibrationResult(StudyResult):
    kind: Literal["calibration"] = "calibration"
    scores: dict[Use, BeforeAfter]
    """Means over the gauges. `validation` is absent where no event was held out."""
    objective: ObjectiveName
    objective_before: float
    objective_after: float
    acceptance: Judgement
    stop_reason: StopReason
    parameters: list[ParameterResult]
    combinations: list[Combination]
    changes: list[Change]
    scorecard: list[ScorecardRow]
    grnn: GrnnResult | None = None
    spec: CalibrationSpec
    """With every default filled in. Posted again, it gives the same result."""
