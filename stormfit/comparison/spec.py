"""What a user may ask of a comparison."""

from typing import Literal, Self

from pydantic import Field, model_validator

from stormfit.learning.spec import NamedPeriod, refuse_repeats
from stormfit.schema import JobSpec, Name, Spec


class Area(Spec):
    value: float = Field(ge=1e-6, le=1e13)
    unit: Literal["m2", "ha", "km2", "acre", "mi2"]


class ComparisonSpec(JobSpec):
    gauge: Name | None = None
    """The id of the calibration's gauge. Left out: its only gauge, or the one whose column the models learned."""
    events: list[NamedPeriod] | None = Field(None, min_length=1, max_length=5000)
    """Left out: the calibration's storms, or without a calibration the first training's."""
    area: Area | None = None
    """The catchment's area, which turns volumes into runoff depths."""

    @model_validator(mode="after")
    def _unique_ids(self) -> Self:
        refuse_repeats("events", [event.id for event in self.events or []])
        return self
