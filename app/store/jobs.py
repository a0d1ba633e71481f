"""Jobs as their users see them: submitted, found, cancelled, published and deleted."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from app.errors import Conflict, NotFound
from app.store import records, runs
from app.store import tables as t
from app.store.database import Clock, new_id, now, upsert
from stormfit.api.resources import UNFINISHED, Failure, Job, JobRequest, Publication, Status
from stormfit.errors import Cancelled, InputError
from stormfit.work import Progress

CANCELLED = Failure(code=Cancelled.code, detail=Cancelled().detail)


def get(db: Connection, id: str, lock: bool = False) -> Job:
    return Job.model_validate(records.find(db, t.jobs, id, lock))


def with_result(db: Connection, id: str) -> Job:
    job = get(db, id)
    if job.status in UNFINISHED:
        raise Conflict(f"Job {id} is still {job.status}. GET /v1/jobs/{id}?wait=60 waits for its end.", "not_finished")
    if not job.has_result:
        raise Conflict(f"Job {id} has no result. {job.error.detail if job.error else ''}", "no_result")
    return job


def request(db: Connection, id: str) -> Any:
    return db.scalar(select(t.requests.c.body).where(t.requests.c.job == get(db, id).id))


def repeated(db: Connection, request: JobRequest, idempotency_key: str | None) -> Job | None:
    """The job that an earlier submission with this key made."""
    if idempotency_key is None:
        return None
    query = select(t.jobs.c.id, t.requests.c.body).join(t.requests).where(t.jobs.c.idempotency_key == idempotency_key)
    earlier = db.execute(query).first()
    if earlier and earlier.body != _body(request):
        raise InputError(
            f"This Idempotency-Key made job {earlier.id} from another request. Use a new key for a new job.",
            "idempotency_key_reused",
        )
    return get(db, earlier.id) if earlier else None


def add(db: Connection, request: JobRequest, model: str | None, needs: Collection[str], key: str | None) -> Job:
    id = new_id()
    row = {"id": id, "kind": request.kind, "status": "queued", "name": request.name, "labels": request.labels}
    row |= {"model": model, "dataset": getattr(request, "dataset", None), "idempotency_key": key}
    insertion = upsert(db, t.jobs).values(created_at=now(), progress=Progress(), sent_at=Clock())
    if not db.scalar(insertion.on_conflict_do_nothing().returning(t.jobs.c.id), row):
        if earlier := repeated(db, request, key):
            return earlier
        raise Conflict("The job with this Idempotency-Key is being deleted. Try again.")
    db.execute(insert(t.requests), {"job": id, "body": _body(request)})
    if request.labels:
        db.execute(insert(t.labels), [{"job": id, "name": k, "value": v} for k, v in request.labels.items()])
    if needs:
        db.execute(insert(t.needs), [{"job": id, "needed": needed} for needed in set(needs)])
    return get(db, id)


def _body(request: JobRequest) -> dict[str, Any]:
    return request.model_dump(mode="json", exclude_unset=True)


def unfinished(db: Connection, ids: Collection[str]) -> set[str]:
    return set(db.scalars(select(t.jobs.c.id).where(t.jobs.c.id.in_(ids), t.jobs.c.status.in_(UNFINISHED))))


def cancel(db: Connection, id: str) -> Job:
    db.execute(update(t.jobs).where(t.jobs.c.id == id, t.jobs.c.status.in_(UNFINISHED)).values(cancel_requested=True))
    # A job that is between workers is left for the next one, which makes a result from its stored runs.
    if get(db, id).status == "queued" and not runs.any_for(db, id):
        end(db, id, "cancelled", CANCELLED)
    return get(db, id)


def end(db: Connection, id: str, status: Status, error: Failure | None = None) -> None:
    """Without an `error`, the job has a result."""
    ending = {"status": status, "error": error, "has_result": error is None, "finished_at": now(), "lease_until": None}
    db.execute(update(t.jobs).where(t.jobs.c.id == id).values(ending))
    db.execute(delete(t.needs).where(t.needs.c.job == id))
    runs.drop(db, id)


def accept_late_result(db: Connection, id: str) -> bool:
    """For a cancelled job. False if it has been deleted, or has its result already."""
    return bool(
        db.execute(update(t.jobs).filter_by(id=id, has_result=False).values(has_result=True, error=None)).rowcount
    )


def remove(db: Connection, id: str) -> None:
    job = get(db, id, lock=True)
    if job.status in UNFINISHED:
        raise Conflict(f"The job is {job.status}. Cancel it first: POST /v1/jobs/{id}/cancel.", "in_use")
    if name := db.scalar(select(t.published.c.name).where(t.published.c.job == id)):
        raise Conflict(f"The job is published as {name!r}. Publish another job there, or delete that name.", "in_use")
    if user := db.scalar(select(t.needs.c.job).where(t.needs.c.needed == id)):
        raise Conflict(f"Job {user} still needs this job's result. Wait for its end, or cancel it.", "in_use")
    records.remove(db, t.jobs, id)


def publish(db: Connection, name: str, job: str) -> Publication:
    publication = Publication(name=name, job=with_result(db, job).id, created_at=now())
    row = publication.model_dump()
    db.execute(upsert(db, t.published).values(row).on_conflict_do_update(index_elements=["name"], set_=row))
    return publication


def published(db: Connection, name: str) -> str:
    job: str | None = db.scalar(select(t.published.c.job).where(t.published.c.name == name))
    if job is None:
        raise NotFound(f"Nothing is published as {name!r}. GET /v1/published lists the names.")
    return job


def unpublish(db: Connection, name: str) -> None:
    published(db, name)
    db.execute(delete(t.published).where(t.published.c.name == name))
