"""What a user may ask of a sweep."""

from typing import Literal

from pydantic import Field

from stormfit.parameters.spec import MOST_PARAMETERS, MOST_RUNS, Level, Parameter
from stormfit.study.spec import StudySpec


class SweepSpec(StudySpec):
    parameters: list[Parameter] = Field(min_length=1, max_length=MOST_PARAMETERS)
    """What to vary."""
    design: Literal["grid", "cross", "lhs", "sobol", "morris"] = "lhs"
    """Which points to run."""
    samples: int | None = Field(None, ge=2, le=MOST_RUNS)
    """Runs for `lhs` and `sobol` (100, or 128 with `indices`); trajectories for `morris` (10)."""
    levels: Level | list[Level] | None = None
    """Values of each parameter for `grid` and `cross` (5), or for `morris` (4)."""
    indices: bool = False
    """For `sobol`: run `samples` × (parameters + 2) points, and report Sobol's sensitivity indices."""
