"""Each search method's own settings."""

from typing import Literal

from pydantic import Field

from stormfit.parameters.spec import MOST_RUNS, Level
from stormfit.schema import Spec


class AutoMethod(Spec):
    """Least squares on a cheap surrogate for the model, checked by full runs."""

    name: Literal["auto"] = "auto"


class GrnnMethod(Spec):
    """A sweep, then a general regression network from peaks and volumes back to the parameters."""

    name: Literal["grnn"] = "grnn"
    design: Literal["cross", "grid", "lhs", "sobol"] | None = None
    """Defaults to `cross` where `levels` is given, else to `sobol`."""
    levels: Level | list[Level] | None = None
    """For `cross` and `grid`: evenly spaced values of each parameter."""
    samples: int | None = Field(None, ge=3, le=MOST_RUNS)
    """For `lhs` and `sobol`. Defaults to 16 for each parameter, within `max_runs`."""
    smoothing: float | None = Field(None, ge=1e-6, le=1e6)
    """Defaults to the best by leave-one-out cross-validation."""
    features: list[Literal["peak", "volume"]] = Field(["peak", "volume"], min_length=1)
    """What is taken from each gauge in each calibration event."""
    volume_window: Literal["event", "rain"] = "event"
    """`rain` counts the volume only from the first rain to the last."""


class ComplexMethod(Spec):
    """Box's complex method."""

    name: Literal["complex"] = "complex"
    points: int | None = Field(None, ge=3, le=10_000)
    """Defaults to twice the number of parameters."""
    reflection: float = Field(1.3, gt=1, le=3)
    """How far past the middle the worst point is thrown."""
