"""What a user says of the values to vary."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from stormfit.schema import Name, Spec
from stormfit.swmm.catalogue.ranges import Mode

MOST_RUNS = 100_000
MOST_PARAMETERS = 2000
Level = Annotated[int, Field(ge=2, le=1000)]


class Parameter(Spec):
    """One number to vary, which acts on a value of some or all of the model's elements."""

    name: Name
    """A name from the catalogue, such as `subcatchment.width`."""
    id: Name | None = None
    """Defaults to the name, numbered where that is used more than once."""
    elements: list[Name] | None = Field(None, min_length=1)
    """Names in the first column of the parameter's section."""
    tag: Name | None = None
    """Only what has this tag in `[TAGS]`."""
    upstream_of: Name | None = None
    """Only what drains to the gauge with this id."""
    months: list[Annotated[int, Field(ge=1, le=12)]] | None = Field(None, min_length=1)
    """For `rdii`: only the rows of these months."""
    split_shared: bool = False
    """For `rdii`: copy a unit hydrograph that nodes outside the selection use too."""
    mode: Mode | None = None
    """`scale` multiplies each element's own value, `offset` adds to it and `set` replaces it."""
    min: float | None = Field(None, ge=-1e9, le=1e9)
    """A factor, a difference or a value, as `mode` says, in the model's units. Defaults to a typical one."""
    max: float | None = Field(None, ge=-1e9, le=1e9)
    """As `min`."""
    may_widen: bool = False
    """For imperviousness: while the range is the default one, it opens if the storms' volume demands it."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError(f"min ({self.min:g}) must be less than max ({self.max:g})")
        return self
