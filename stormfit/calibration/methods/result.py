"""What a search method returns."""

from dataclasses import dataclass
from typing import Literal

from stormfit.schema import Notice, Result

StopReason = Literal["converged", "target", "max_runs", "max_seconds", "cancelled"]


class EstimateErrors(Result):
    rmse: float | None
    mape: float | None
    nse: float | None


class GrnnResult(Result):
    smoothing: float
    samples: int
    estimate: dict[str, float]
    fit: dict[str, EstimateErrors]
    """On the sweep's own points."""
    cross_validation: dict[str, EstimateErrors]
    """With each point left out in turn."""
    outside_sweep: list[str] = []
    """Observed peaks and volumes that no run of the sweep spans."""


@dataclass(frozen=True)
class Found:
    """What a method has to say, besides the runs that it asked for. The best of those is what is delivered."""

    grnn: GrnnResult | None = None
    warnings: tuple[Notice, ...] = ()
