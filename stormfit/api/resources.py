"""What the HTTP API takes and answers. The service, the client and the OpenAPI document share these."""

from datetime import datetime
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Generic, Literal, NamedTuple, Self, TypeVar, cast

from pydantic import ConfigDict, Field, TypeAdapter, model_validator

from stormfit.calibration.result import CalibrationResult
from stormfit.calibration.spec import CalibrationSpec
from stormfit.comparison.result import ComparisonResult
from stormfit.comparison.spec import ComparisonSpec
from stormfit.learning.result import TrainingResult
from stormfit.learning.spec import TrainingSpec
from stormfit.schema import JobSpec, Name, Notice, Result, Spec
from stormfit.sensitivity.result import SweepResult
from stormfit.sensitivity.spec import SweepSpec
from stormfit.series.dataset import ColumnSummary
from stormfit.simulation.result import SimulationResult
from stormfit.simulation.spec import SimulationSpec
from stormfit.study.result import EventResult, OptionChange, Zone
from stormfit.swmm.model import ModelSummary
from stormfit.work import Progress

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED = ("queued", "running")
ItemT = TypeVar("ItemT", bound=Result)
SpecT = TypeVar("SpecT", bound=JobSpec)


class CalibrationRequest(CalibrationSpec):
    kind: Literal["calibration"]
    model: Name
    dataset: Name


class SweepRequest(SweepSpec):
    kind: Literal["sweep"]
    model: Name
    dataset: Name | None = None


class SimulationRequest(SimulationSpec):
    kind: Literal["simulation"]
    model: Name | None = None
    calibration: Name | None = None
    """In place of `model`: the calibration job whose model to run."""
    dataset: Name | None = None

    @model_validator(mode="after")
    def _one_model(self) -> Self:
        if (self.model is None) == (self.calibration is None):
            raise ValueError("give either model or calibration")
        return self


class TrainingRequest(TrainingSpec):
    kind: Literal["training"]
    dataset: Name


class ComparisonRequest(ComparisonSpec):
    kind: Literal["comparison"]
    jobs: list[Name] = Field(min_length=1, max_length=20)
    """Finished jobs: a calibration and trainings."""


class JobKind(NamedTuple):
    """Code is named, not imported, so that a process loads only what its jobs need."""

    request: type[JobSpec]
    result: type[Result]
    job: str
    """Under `stormfit`: a module with `check(request, inputs)` and `run(request, inputs, host)`."""
    report: str
    """Under `stormfit`: a function from the outcome to what the template `<kind>.html` is given."""


KINDS = {
    "calibration": JobKind(
        CalibrationRequest, CalibrationResult, "jobs.calibration", "report.calibration:calibration_parts"
    ),
    "sweep": JobKind(SweepRequest, SweepResult, "jobs.sweep", "report.sweep:sweep_parts"),
    "simulation": JobKind(
        SimulationRequest, SimulationResult, "jobs.simulation", "report.calibration:simulation_parts"
    ),
    "training": JobKind(TrainingRequest, TrainingResult, "jobs.training", "report.learning:training_parts"),
    "comparison": JobKind(ComparisonRequest, ComparisonResult, "jobs.comparison", "report.learning:comparison_parts"),
}

if TYPE_CHECKING:  # A type checker cannot read a union from a table.
    Kind = str
    JobRequest = CalibrationRequest | SweepRequest | SimulationRequest | TrainingRequest | ComparisonRequest
    JobResult = CalibrationResult | SweepResult | SimulationResult | TrainingResult | ComparisonResult
else:
    Kind = Literal[tuple(KINDS)]
    JobRequest = Annotated[reduce(or_, (kind.request for kind in KINDS.values())), Field(discriminator="kind")]
    JobResult = Annotated[reduce(or_, (kind.result for kind in KINDS.values())), Field(discriminator="kind")]
JOB_REQUEST: TypeAdapter[JobRequest] = TypeAdapter(JobRequest)
JOB_RESULT: TypeAdapter[JobResult] = TypeAdapter(JobResult)


def spec_of(request: JobSpec, kind: type[SpecT]) -> SpecT:
    """A request without its kind and ids, as the library takes it."""
    given = {name: getattr(request, name) for name in request.model_fields_set & set(kind.model_fields)}
    return cast(SpecT, kind.model_construct(**given))


class Proposal(Result):
    """What a job on a model would do with these inputs."""

    spec: CalibrationSpec | SweepSpec | SimulationSpec
    """Posted back as it is, it gives the same model as the request itself."""
    events: list[EventResult]
    zones: list[Zone]
    option_changes: list[OptionChange] = []
    assumptions: list[str]
    warnings: list[Notice]


class Failure(Result):
    code: str
    """Stable, for programs."""
    detail: str
    """The cause and, where there is one, the remedy."""


class ProblemDetails(Failure):
    """An error, as RFC 9457 describes."""

    type: str = "about:blank"
    title: str
    status: int


class Job(Result):
    id: str
    kind: Kind
    status: Status
    name: str | None
    labels: dict[str, str]
    model: str | None
    dataset: str | None
    progress: Progress
    error: Failure | None
    has_result: bool
    """True for a job that succeeded, and for one that was cancelled after it had a result."""
    cancel_requested: bool
    attempts: int
    """How often a worker has taken it up."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class StoredModel(Result):
    id: str
    """From the content: the same files give the same id."""
    name: str
    files: list[str]
    """The side files."""
    summary: ModelSummary
    warnings: list[Notice]
    created_at: datetime


class Elements(Result):
    """The names that a gauge may give."""

    link: list[str]
    node: list[str]
    subcatchment: list[str]


class StoredDataset(Result):
    id: str
    """From the content: the same files and options give the same id."""
    files: list[str]
    columns: list[ColumnSummary]
    warnings: list[Notice]
    created_at: datetime


class StoredPredictor(Result):
    id: str
    job: str | None
    """The training job. Null once that is deleted."""
    name: str | None
    spec: TrainingSpec
    """As it was asked for, which names the columns that a prediction needs."""
    created_at: datetime


class PredictionRequest(Spec):
    dataset: Name


class PublicationRequest(Spec):
    job: Name


class Publication(Result):
    name: str
    job: str
    created_at: datetime
    """When this job was published under the name."""


class Page(Result, Generic[ItemT]):
    """Newest first."""

    items: list[ItemT]
    total: int
    limit: int
    offset: int


class Health(Result):
    status: Literal["ok"] = "ok"
    version: str
    workers: int
    processes: int
    """How many runs the workers can do at once."""
    full_disks: int = 0
    """How many of the workers are waiting for room on their disks."""


class DatasetRow(Result):
    time: str
    """ISO 8601. It ends in `Z` where the file's times had an offset or a zone."""
    column: str
    value: float | None
    unit: str | None


class SeriesRow(Result):
    time: str
    """ISO 8601, on the model's clock."""
    gauge: str
    series: str
    """Such as `observed`, `before`, `after`, `lower`, `upper`, `simulated`, `predicted` or `rain`."""
    value: float | None
    unit: str | None


class PredictionRow(Result):
    time: str
    issued_at: str | None
    """Null for a simulation."""
    value: float | None
    unit: str | None
    outside_training_range: bool
    warming_up: bool
    """Whether the row has too little history to be trusted."""


class TrialRow(Result):
    """Further columns hold each parameter by its id, and then each measured value."""

    model_config = ConfigDict(extra="allow")

    number: int
    status: Literal["ok", "failed"]
    objective: float | None
    error: str | None
