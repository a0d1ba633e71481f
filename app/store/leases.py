"""A worker claims a job for a while, renews that lease, and writes only while it holds it."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, func, select, update

from app.store import jobs, runs
from app.store import tables as t
from app.store.database import Clock, now
from stormfit.api.resources import Failure
from stormfit.work import Progress

QUEUED = t.jobs.c.status == "queued"
LAPSED = (t.jobs.c.status == "running") & (t.jobs.c.lease_until < Clock())
# Built once, since it runs several times a second for each job.
RENEW = (
    update(t.jobs)
    .where(t.jobs.c.id == bindparam("job"), t.jobs.c.attempts == bindparam("attempt"), t.jobs.c.status == "running")
    .values(lease_until=Clock() + bindparam("seconds"))
    .returning(t.jobs.c.cancel_requested)
)


class LeaseLost(Exception):
    """The job is another worker's now."""


@dataclass(frozen=True)
class Lease:
    job: str
    attempt: int
    seconds: float
    winding_up: bool
    """Cancelled while it had no worker: it goes through its stored runs only, to have a best model to keep."""


def claim(db: Connection, job: str, worker: str, seconds: float) -> Lease | None:
    """None unless the job is queued, so a message that comes twice does no harm."""
    row = db.execute(
        update(t.jobs)
        .where(t.jobs.c.id == job, QUEUED)
        .values(status="running", worker=worker, lease_until=Clock() + seconds, attempts=t.jobs.c.attempts + 1)
        .values(started_at=func.coalesce(t.jobs.c.started_at, now()), progress=Progress(stage="starting"))
        .returning(t.jobs.c.attempts, t.jobs.c.cancel_requested)
    ).first()
    if row and row.attempts > 1:  # The method starts again from the top, and tells of every trial again.
        db.execute(delete(t.batches).filter_by(job=job))
        db.execute(delete(t.trials).filter_by(job=job))
    return Lease(job, row.attempts, seconds, row.cancel_requested and runs.any_for(db, job)) if row else None


def renew(db: Connection, lease: Lease, progress: Progress | None = None) -> bool:
    """Starts every write of a job's worker. Returns whether the job has been asked to stop."""
    values = {"job": lease.job, "attempt": lease.attempt, "seconds": lease.seconds}
    cancel_requested = db.scalar(RENEW, values | {"progress": progress} if progress else values)
    if cancel_requested is None:
        raise LeaseLost
    return bool(cancel_requested)


def release(db: Connection, job: str, workers_lost: int = 0) -> None:
    waiting = {"status": "queued", "worker": None, "lease_until": None, "sent_at": 0}
    db.execute(update(t.jobs).filter_by(id=job).values(workers_lost=t.jobs.c.workers_lost + workers_lost, **waiting))


def recover(db: Connection, max_attempts: int) -> list[str]:
    """Queues the jobs whose workers fell silent. Returns their ids."""
    query = select(t.jobs.c.id, t.jobs.c.workers_lost).where(LAPSED)
    # Without FOR UPDATE's full lock, which a run that is being stored for the job would hold up.
    lapsed = db.execute(query.with_for_update(skip_locked=True, key_share=True)).all()
    for job, workers_lost in lapsed:
        release(db, job, 1)
        if workers_lost + 1 >= max_attempts:
            detail = f"The job lost its worker {max_attempts} times. See the workers' logs, then submit it again."
            jobs.end(db, job, "failed", Failure(code="too_many_attempts", detail=detail))
    return [job for job, _ in lapsed]


def mark_unsent(db: Connection, job: str) -> None:
    db.execute(update(t.jobs).filter_by(id=job).values(sent_at=0))


def overdue(db: Connection, seconds: float) -> list[str]:
    """The queued jobs that were sent longer ago than this, oldest first. They now count as sent again."""
    due = update(t.jobs).where(QUEUED, t.jobs.c.sent_at < Clock() - seconds).values(sent_at=Clock())
    return [job for _, job in sorted(db.execute(due.returning(t.jobs.c.created_at, t.jobs.c.id)))]
