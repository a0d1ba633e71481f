"""What calibrations, sweeps and simulations are all told: gauges, rain, events and criteria."""

from collections import Counter
from typing import Literal, Self

from pydantic import Field, model_validator

from stormfit.schema import JobSpec, Name, Period, Spec
from stormfit.study.quantities import ELEMENTS, Variable, variables_at

Use = Literal["calibration", "validation", "fitted"]
USES: tuple[Use, ...] = ("calibration", "fitted", "validation")
WARM_UP_HOURS = 6


class Gauge(Spec):
    """A column of observations, and the place in the model that it measures."""

    column: Name
    """The dataset's column. Without a dataset it is only a label."""
    id: Name | None = None
    """Defaults to the column's name."""
    link: Name | None = None
    """For `flow`, `depth` or `velocity`. Link depth stops at the crown: use a node where the sewer surcharges."""
    node: Name | None = None
    """For `depth`, `head` or `inflow`."""
    subcatchment: Name | None = None
    """For `runoff`."""
    variable: Variable | None = None
    """Defaults to what the unit suggests. Readings with no unit are a link's flow; at a node they need this."""
    unit: Name | None = None
    """Defaults to the file's unit, else to the model's."""
    form: Literal["instant", "mean"] = "instant"
    """`mean` where each reading is the mean over its interval. It is then compared with the model's mean."""
    stamp: Literal["start", "end"] | None = None
    """Which end of its interval a time marks. Required for `mean`."""
    weight: float = Field(1, ge=0, le=1e6)
    """The gauge's share in the objective. At 0 it is scored but does not steer the search."""
    offset: float = Field(0, ge=-1e6, le=1e6)
    """The sensor's height above the invert, in the gauge's unit."""
    sign: Literal[1, -1] = 1
    """-1 where the link is drawn against the measured flow."""
    critical: bool = False
    """Judge by the tighter criteria for a critical site."""
    exclude: list[Period] = Field([], max_length=10_000)
    """Periods in which this gauge's readings are left out."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        named = [kind for kind in ELEMENTS if getattr(self, kind)]
        if len(named) > 1:
            raise ValueError("name only one of link, node and subcatchment")
        if named and self.variable and self.variable not in variables_at(named[0]):
            raise ValueError(f"a {named[0]} has no {self.variable}; use {' or '.join(variables_at(named[0]))}")
        if (self.form == "mean") != bool(self.stamp):
            raise ValueError("the form mean needs a stamp, start or end, and only that form takes one")
        return self


class Rain(Spec):
    """A column of the dataset that takes the place of a rain gauge's own series."""

    rain_gauge: Name
    """The model's rain gauge."""
    column: Name
    """The dataset's column."""
    form: Literal["depth", "intensity", "cumulative"] | None = None
    """Defaults to what the unit says, to `cumulative` for a counter of tips, else to depth in each interval."""
    unit: Name | None = None
    """Defaults to the file's unit, else to the model's."""
    stamp: Literal["start", "end"] | None = None
    """Which end of its interval a time marks. Required unless the file's layout defines it."""


class Event(Period):
    id: Name | None = None
    """Defaults to `storm-1`, `dry-1` and so on."""
    use: Use = "calibration"
    """Validation events are scored, but the search never sees them. `fitted` is for simulations."""
    weather: Literal["wet", "dry"] = "wet"
    """Dry-weather flow is fitted to the dry events first."""


class Tolerances(Spec):
    """What simulated minus observed may be in one event: each pair is the least and the most."""

    nse: float = Field(0.5, lt=1)
    """The least NSE."""
    timing_hours: float = Field(0.5, gt=0)
    """How early or late the peak may be."""
    peak_percent: tuple[float, float] = (-15, 25)
    """For flow and velocity."""
    volume_percent: tuple[float, float] = (-10, 20)
    """For the whole volume, and for the volume above base flow."""
    depth_metres: tuple[float, float] = (-0.1, 0.1)
    """For peak depth and head."""
    depth_percent: tuple[float, float] = (-10, 10)
    """Whichever of this and `depth_metres` is wider applies."""
    surcharged_depth_metres: tuple[float, float] = (-0.1, 0.5)
    """Where the observed peak is above the crown."""

    @model_validator(mode="after")
    def _around_zero(self) -> Self:
        for name, band in self:
            if isinstance(band, tuple) and not band[0] <= 0 <= band[1]:
                raise ValueError(f"{name} must run from at most 0 to at least 0")
        return self


class Criteria(Spec):
    """Acceptance criteria. The defaults are after CIWEM's urban drainage code of practice."""

    general: Tolerances = Tolerances()
    """For most gauges."""
    critical: Tolerances = Tolerances(
        peak_percent=(-10, 10), volume_percent=(-10, 10), depth_percent=(0, 0), surcharged_depth_metres=(-0.1, 0.1)
    )
    """For gauges marked `critical`."""
    dry_percent: float = Field(10, gt=0)
    """The tolerance on a dry day's peak and volume."""
    dry_timing_hours: float = Field(1, gt=0)
    """How early or late a dry day's peak and trough may be."""
    share_of_events: float = Field(2 / 3, gt=0, le=1)
    """A gauge passes if this share of its storms, and of its dry days, pass."""
    share_of_validation: float = Field(0.5, ge=0, le=1)
    """This share of its validation events must pass too."""
    require_validation: bool = True
    """Without a validation event, a fitted gauge is `not_assessable`. False lets the fitted events alone pass it."""


class StudySpec(JobSpec):
    """What calibrations, sweeps and simulations have in common."""

    gauges: list[Gauge] | None = Field(None, min_length=1, max_length=1000)
    """Left out: columns are matched to elements by name."""
    rain: list[Rain] = Field([], max_length=1000)
    """Monitored rain, in place of the model's own."""
    events: list[Event] | None = Field(None, min_length=1, max_length=5000)
    """Left out: storms and dry days are found, and some are held out for validation."""
    exclude: list[Period] = Field([], max_length=10_000)
    """Periods left out at every gauge."""
    period: Literal["continuous", "per_event"] | None = None
    """One run over everything, or a fresh start for each event."""
    warm_up_hours: float = Field(WARM_UP_HOURS, ge=0, le=24 * 366)
    """How long before its event a `per_event` run starts, and with `rain` a run before the first reading."""
    utc_offset: float | None = Field(None, ge=-14, le=14)
    """Hours by which the model's clock is ahead of UTC. Needed where the observations' times carry an offset."""
    criteria: Criteria = Criteria()
    """What the scorecard judges by."""
    accept: list[Name] = Field([], max_length=100)
    """Codes of input checks to overrule."""

    @model_validator(mode="after")
    def _unique_ids(self) -> Self:
        for field in ("gauges", "events", "parameters"):
            ids = Counter(item.id for item in getattr(self, field, None) or [] if item.id)
            if repeated := [name for name, count in ids.items() if count > 1]:
                raise ValueError(f"{field}: the id {repeated[0]!r} is used more than once")
        return self
