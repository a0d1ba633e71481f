"""What a user may ask of a calibration."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from stormfit.parameters.spec import MOST_PARAMETERS, MOST_RUNS, Level, Parameter
from stormfit.schema import Spec
from stormfit.scoring.objectives import ObjectiveName
from stormfit.study.spec import StudySpec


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


def _named(method: Any) -> Any:
    return {"name": method} if isinstance(method, str) else method


MethodOptions = Annotated[AutoMethod | GrnnMethod | ComplexMethod, Field(discriminator="name")]
Method = Annotated[
    MethodOptions, BeforeValidator(_named, json_schema_input_type=Literal["auto", "grnn", "complex"] | MethodOptions)
]


class CalibrationSpec(StudySpec):
    parameters: list[Parameter] | None = Field(None, min_length=1, max_length=MOST_PARAMETERS)
    """Left out: chosen from the model and gauges."""
    method: Method = AutoMethod()
    """`auto`, `grnn` or `complex`, or an object with `name` and that method's options."""
    objective: ObjectiveName | None = None
    """Left out: `balanced`, with a slight `pull`."""
    pull: float | None = Field(None, ge=0, le=1000)
    """How strongly values are held toward the model's own. Defaults to 0 where the objective is named."""
    target: float | None = None
    """Stop once the objective is this good."""
    max_runs: int = Field(200, ge=1, le=MOST_RUNS)
    """The most full-model runs, baseline and proof run included."""
    max_seconds: float | None = Field(None, gt=0, le=30 * 86400)
    """Start no further search run after this long. The proof run still follows."""
