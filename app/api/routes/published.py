"""Stable names for jobs, for dashboards."""

from typing import Annotated, Any

from fastapi import APIRouter, Path

from app.api.context import Limit, Offset, ServiceDep
from app.store import jobs, records
from app.store import tables as t
from stormfit.api.resources import Job, Page, Publication, PublicationRequest

Name = Annotated[str, Path(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=100)]
router = APIRouter(prefix="/v1/published", tags=["published"])


def published_job(service: ServiceDep, name: Name) -> str:
    with service.database.read() as db:
        return jobs.published(db, name)


@router.put("/{name}")
def publish(service: ServiceDep, name: Name, body: PublicationRequest) -> Publication:
    """Point a stable name at a job that has a result."""
    with service.database.write() as db:
        return jobs.publish(db, name, body.job)


@router.get("", response_model=Page[Publication])
def list_published(service: ServiceDep, limit: Limit = 50, offset: Offset = 0) -> Any:
    with service.database.read() as db:
        return records.page(db, t.published, limit, offset)


@router.get("/{name}")
def read_published(service: ServiceDep, name: Name) -> Job:
    """The job that is published under this name."""
    with service.database.read() as db:
        return jobs.get(db, jobs.published(db, name))


@router.delete("/{name}", status_code=204)
def unpublish(service: ServiceDep, name: Name) -> None:
    """The job itself stays."""
    with service.database.write() as db:
        jobs.unpublish(db, name)
