"""What a comparison reports."""

from datetime import datetime
from typing import Literal

from stormfit.comparison.spec import ComparisonSpec
from stormfit.learning.result import LearningProvenance, StormHydrograph
from stormfit.schema import Notice, Result
from stormfit.series.metrics import Scores


class ComparedModel(Result):
    label: str
    """Unique. It names the model's series, and is the `stage` of its metrics."""
    job: str
    method: str
    """`swmm`, or a training's method."""
    uses_past_flow: bool
    """True for a forecast, which is no fair rival to a simulation."""
    lead_steps: int | None
    scores: Scores
    """Pooled over the storms compared."""
    persistence: Scores | None
    mean_absolute_peak_error: float | None
    """Over the storms, in per cent."""
    mean_absolute_volume_error: float | None


class ModelInStorm(Result):
    label: str
    hydrograph: StormHydrograph
    scores: Scores


class ComparedStorm(Result):
    id: str
    start: datetime
    end: datetime
    rain_depth: float | None
    observed: StormHydrograph
    models: list[ModelInStorm]


class LeftOut(Result):
    id: str
    start: datetime
    end: datetime
    reason: str


class ComparisonResult(Result):
    """Its series are `observed`, `rain` and one for each model's label, within the storms compared."""

    kind: Literal["comparison"] = "comparison"
    gauge: str
    unit: str | None
    volume_unit: str | None
    rain_unit: str | None
    models: list[ComparedModel]
    storms: list[ComparedStorm]
    left_out: list[LeftOut]
    warnings: list[Notice]
    provenance: LearningProvenance
    spec: ComparisonSpec
