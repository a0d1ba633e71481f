"""What a user may ask of a training."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NaiveDatetime, model_validator

from stormfit.schema import JobSpec, Name, Period, Spec

USUAL_LAGS = 3
MOST_LAGS = 100
MOST_RECURSIVE_STEPS = 100
Mode = Literal["forecast", "simulation"]
Transform = Literal["none", "sqrt"]
Kernel = Literal["linear", "polynomial", "rbf", "sigmoid"]
Positive = Annotated[float, Field(ge=1e-6, le=1e4)]


class AutoLearner(Spec):
    """Tries every method, and averages those that do best in validation."""

    name: Literal["auto"] = "auto"
    combine: bool = True
    """False keeps the single best model."""


class SvrLearner(Spec):
    """ε-support vector regression. Its paper used the `rbf` kernel with `c` 2 and `epsilon` 0.01."""

    name: Literal["svr"] = "svr"
    kernel: Kernel | None = None
    c: Annotated[float, Field(ge=1e-6, le=1000)] | None = None
    """The cost of errors."""
    epsilon: float = Field(0.01, ge=0, le=10)
    """Errors smaller than this, in standard deviations of the target, cost nothing."""
    gamma: Annotated[float, Field(ge=1e-6, le=100)] | None = None
    degree: int = Field(2, ge=1, le=5)
    """For the polynomial kernel."""
    offset: float | None = Field(None, ge=-100, le=100)
    """The r of the polynomial (default 1) and sigmoid (default 0) kernels."""


class GrnnLearner(Spec):
    """A general regression neural network."""

    name: Literal["grnn"] = "grnn"
    distance: Literal["euclidean", "cityblock"] | None = None
    smoothing: Positive | None = None


class BpnnLearner(Spec):
    """A back-propagation network with one hidden layer of logistic units."""

    name: Literal["bpnn"] = "bpnn"
    hidden: int | None = Field(None, ge=1, le=500)
    learning_rate: float = Field(0.05, gt=0, le=1)
    momentum: float = Field(0.9, ge=0, lt=1)
    epochs: int | None = Field(None, ge=1, le=10_000)
    """Passes over the training rows. Left out: as many as make 3000 updates."""
    decay: float | None = Field(None, ge=0, le=1)
    """The penalty on squared weights. Its paper has none."""
    networks: int = Field(3, ge=1, le=20)
    """How many networks, from different starts, are averaged. Its paper has one."""


class RbfOptions(Spec):
    spread: Positive | None = None
    """The distance at which a neuron's output falls to a half, with each input scaled to [0, 1]."""
    goal: float = Field(0.001, ge=0, lt=1)
    """Neurons are added until the squared error is this share of the target's variance."""
    max_neurons: int | None = Field(None, ge=1, le=500)


class RbfLearner(RbfOptions):
    """A radial basis function network, grown one neuron at a time."""

    name: Literal["rbf"] = "rbf"


class ClusteredRbfLearner(RbfOptions):
    """k-means on the inputs, and an RBF network for each cluster. Its paper used 4 clusters."""

    name: Literal["clustered_rbf"] = "clustered_rbf"
    clusters: int | None = Field(None, ge=1, le=20)


class DynamicRegressionLearner(Spec):
    """Linear regression on the lagged inputs."""

    name: Literal["dynamic_regression"] = "dynamic_regression"
    penalty: float | None = Field(None, ge=0, le=1e4)
    """The ridge penalty for each row. 0 is ordinary least squares."""


class KernelRidgeLearner(Spec):
    """A linear model plus a kernel, so that it follows the line outside the training range."""

    name: Literal["kernel_ridge"] = "kernel_ridge"
    length: Positive | None = None
    """The kernel's reach, in standard deviations of the inputs."""
    penalty: Positive | None = None
    centres: int = Field(500, ge=1, le=2000)


def _named(method: Any) -> Any:
    return {"name": method} if isinstance(method, str) else method


MethodName = Literal["auto", "svr", "grnn", "bpnn", "rbf", "clustered_rbf", "dynamic_regression", "kernel_ridge"]
MethodOptions = Annotated[
    AutoLearner
    | SvrLearner
    | GrnnLearner
    | BpnnLearner
    | RbfLearner
    | ClusteredRbfLearner
    | DynamicRegressionLearner
    | KernelRidgeLearner,
    Field(discriminator="name"),
]
Method = Annotated[MethodOptions, BeforeValidator(_named, json_schema_input_type=MethodName | MethodOptions)]


class NamedPeriod(Period):
    id: Name | None = None


class TrainingEvent(NamedPeriod):
    use: Literal["training", "test"] = "training"


def refuse_repeats(field: str, names: Iterable[str | None]) -> None:
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise ValueError(f"{field}: {repeated[0]!r} is named more than once")


class TrainingSpec(JobSpec):
    """Settings that are left out, here or in the method, are chosen by validation."""

    flow: Name
    """The column to predict."""
    rain: list[Name] = Field(min_length=1, max_length=20)
    """One column for each rain gauge."""
    inputs: list[Name] = Field([], max_length=20)
    """Other columns, such as temperature."""
    temperature: Name | None = None
    """Which of `inputs` melts snow and dries the soil. Left out: the one whose unit or name says so."""
    method: Method = AutoLearner()
    mode: Mode = "simulation"
    """A `forecast` uses past flow; a `simulation` uses weather alone."""
    lead_steps: int = Field(1, ge=1, le=1000)
    strategy: Literal["direct", "recursive"] = "direct"
    future_inputs: list[Name] = Field([], max_length=40)
    """Those of `rain` and `inputs` that a forecast knows ahead, as from a weather forecast."""
    step: Annotated[int, Field(ge=1, le=28 * 86400)] | Literal["month"] | None = None
    """Seconds, or `month`. Left out: the flow's own step. A longer one totals the rain and averages the rest."""
    test_from: NaiveDatetime | None = None
    """Left out, with no `events`: the last quarter of the record is the test."""
    events: list[TrainingEvent] | None = Field(None, min_length=1, max_length=5000)
    """Where none is for `training`, all but the test events is trained on."""
    lags: int | None = Field(None, ge=1, le=MOST_LAGS)
    """How many of each column's latest values are inputs."""
    memory: bool | None = None
    """Whether running means of the weather, and the time of day and year, are inputs."""
    stores: bool | None = None
    """Whether a conceptual model of snow, soil and routing is fitted first. Left out: only `auto` tries it."""
    residual: bool | None = None
    """Whether the method learns only what a linear model leaves unexplained. The papers learn the flow itself."""
    transform: Transform | None = None
    """What is done to flow and rain before fitting."""
    utc_offset: float | None = Field(None, ge=-14, le=14)
    """Hours by which the spec's and result's times are ahead of UTC, for columns whose times carry an offset."""

    @model_validator(mode="after")
    def _columns(self) -> Self:
        weather = [*self.rain, *self.inputs]
        refuse_repeats("flow, rain and inputs", [self.flow, *weather])
        if unknown := [name for name in self.future_inputs if name not in weather]:
            raise ValueError(f"future_inputs: {unknown[0]!r} must also be in rain or inputs")
        if self.temperature and self.temperature not in self.inputs:
            raise ValueError(f"temperature: {self.temperature!r} must also be in inputs")
        return self

    @model_validator(mode="after")
    def _forecast(self) -> Self:
        if self.mode == "simulation" and (self.lead_steps != 1 or self.strategy != "direct" or self.future_inputs):
            raise ValueError("lead_steps, strategy and future_inputs are for forecasts: set mode to 'forecast'")
        if self.strategy == "recursive" and self.stores:
            raise ValueError("stores cannot be used in a recursive forecast: set strategy to 'direct'")
        if self.strategy == "recursive" and self.lead_steps > MOST_RECURSIVE_STEPS:
            raise ValueError(f"a recursive forecast reaches at most {MOST_RECURSIVE_STEPS} steps: use 'direct'")
        return self

    @model_validator(mode="after")
    def _split(self) -> Self:
        if not self.events:
            return self
        if self.test_from:
            raise ValueError("give test_from or events, not both")
        refuse_repeats("events", [event.id for event in self.events])
        if all(event.use != "test" for event in self.events):
            raise ValueError("events: give at least one event the use 'test'")
        ordered = sorted(self.events, key=lambda event: event.start)
        ends: dict[str, datetime] = {}
        for event in ordered:
            if any(use != event.use and event.start <= end for use, end in ends.items()):
                raise ValueError(f"events: a training and a test event overlap at {event.start}")
            ends[event.use] = max(event.end, ends.get(event.use, event.end))
        return self
