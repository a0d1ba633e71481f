"""What a user may ask of a calibration."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from stormfit.calibration.methods.options import AutoMethod, ComplexMethod, GrnnMethod
from stormfit.parameters.spec import MOST_PARAMETERS, MOST_RUNS, Parameter
from stormfit.scoring.objectives import ObjectiveName
from stormfit.study.spec import StudySpec


def _named(method: Any) -> Any:
    return {"name": method} if isinstance(method, str) else method


MethodOptions = Annotated[AutoMethod | GrnnMethod | ComplexMethod, Field(discriminator="name")]
Method = Annotated[
    MethodOptions, BeforeValidator(_named, json_schema_input_type=Literal["auto", "grnn", "complex"] | MethodOptions)
]


class CalibrationSpec(StudySpec):
    """Every field is optional. What is left out is chosen from the model and the observations."""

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

    @model_validator(mode="after")
    def _nothing_fitted_yet(self) -> Self:
        if any(event.use == "fitted" for event in self.events or ()):
            raise ValueError("events: only a simulation's can be `fitted`; use `calibration` or `validation`")
        return self
