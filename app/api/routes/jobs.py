"""Jobs: submitted, listed, waited for, cancelled and deleted."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Query, Response
from sqlalchemy import select

from app.api import intake
from app.api.context import Limit, Offset, ServiceDep
from app.api.forms import ModelFile, Observed, Options, SideFiles, SpecField, json_field, only, received
from app.api.tabular import From, To
from app.api.upload_limiter import limited
from app.store import jobs, records
from app.store import tables as t
from stormfit.api.resources import CalibrationRequest, Job, JobRequest, Kind, Page, Proposal, Status
from stormfit.api.view import View
from stormfit.calibration.spec import CalibrationSpec
from stormfit.series.options import ReadOptions

LONGEST_WAIT_SECONDS = 3600
YEAR_3000 = datetime(3000, 1, 1, tzinfo=UTC).timestamp()
IdempotencyKey = Annotated[
    str | None, Header(min_length=1, max_length=200, description="The same key and request again give the same job.")
]
router = APIRouter(prefix="/v1", tags=["jobs"])


@router.post("/calibrations", status_code=202, dependencies=only("model", "files", "observed", "options", "spec"))
@limited
def submit_calibration(
    service: ServiceDep,
    response: Response,
    model: ModelFile,
    files: SideFiles,
    observed: Observed,
    options: Options = None,
    spec: SpecField = None,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Upload a model and observations, and start their calibration, in one call."""
    settings = json_field("options", ReadOptions, options), json_field("spec", CalibrationSpec, spec)
    uploads = received(model, *files), received(*observed)
    return _accepted(response, intake.submit_calibration(service, *uploads, *settings, idempotency_key))


@router.post("/jobs", status_code=202)
@limited
def submit_job(
    service: ServiceDep, response: Response, job: Annotated[JobRequest, Body()], idempotency_key: IdempotencyKey = None
) -> Job:
    """What can be seen to be wrong without a run is refused at once."""
    return _accepted(response, intake.submit(service, job, idempotency_key))


def _accepted(response: Response, job: Job) -> Job:
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


@router.post("/proposals", response_model=Proposal)
@limited
def propose(service: ServiceDep, job: CalibrationRequest) -> Any:
    """The gauges, events and parameters that this calibration would use. Nothing is run or stored."""
    return service.offload("proposal", job, intake.load_inputs(service, job))


@router.get("/jobs", response_model=Page[Job])
def list_jobs(
    service: ServiceDep,
    status: Annotated[list[Status], Query(default_factory=list, description="Any of these.")],
    kind: Annotated[list[Kind], Query(default_factory=list, description="Any of these.")],
    label: Annotated[
        list[str], Query(default_factory=list, max_length=50, description="`name` or `name=value`: all of these.")
    ],
    name: str | None = None,
    model: str | None = None,
    dataset: str | None = None,
    start: From = None,
    end: To = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Any:
    """`from` and `to` filter by the time of submission, in UTC unless they have an offset."""
    column = t.jobs.c
    filters: list[Any] = [column[field].in_(values) for field, values in (("status", status), ("kind", kind)) if values]
    filters += [
        column[field] == value for field, value in (("name", name), ("model", model), ("dataset", dataset)) if value
    ]
    if start or end:
        first, last = (datetime.fromtimestamp(min(max(each, 0), YEAR_3000), UTC) for each in View(start, end).period(0))
        filters.append(column.created_at.between(first, last))
    for key, has_value, value in (each.partition("=") for each in label):
        labelled = select(t.labels.c.job).filter_by(name=key, **({"value": value} if has_value else {}))
        filters.append(column.id.in_(labelled))
    with service.database.read() as db:
        return records.page(db, t.jobs, limit, offset, *filters)


@router.get("/jobs/{id}")
async def read_job(
    service: ServiceDep,
    id: str,
    wait: Annotated[
        float,
        Query(
            ge=0, le=LONGEST_WAIT_SECONDS, description="Hold the answer until the job ends, at most this many seconds."
        ),
    ] = 0,
) -> Job:
    return await service.long_poller.wait(id, wait)


@router.post("/jobs/{id}/cancel")
def cancel_job(service: ServiceDep, id: str) -> Job:
    """A running job stops within two seconds and keeps its best result so far. A job that has ended stays as it is."""
    with service.database.write() as db:
        job = jobs.cancel(db, id)
    service.long_poller.notify()
    return job


@router.delete("/jobs/{id}", status_code=204)
def delete_job(service: ServiceDep, id: str) -> None:
    """Refused while the job is unfinished, published, or an input of an unfinished job."""
    with service.database.deleting() as db:
        jobs.remove(db, id)
