"""Who works on what. A worker claims a job for a while, renews that lease, and writes only while it holds it."""

import socket
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, func, select, update

from app.store import jobs, offers, runs
from app.store import tables as t
from app.store.database import Clock, now, upsert
from app.store.health import ALIVE
from stormfit.api.resources import Failure
from stormfit.work import Progress

QUEUED = t.jobs.c.status == "queued"
LAPSED = (t.jobs.c.status == "running") & (t.jobs.c.lease_until < Clock())
# These two run every second or so for as long as a worker lives, so they are built once.
LOOK = select(
    t.workers.c.id,
    t.workers.c.processes,
    exists().where(QUEUED).label("jobs_queued"),
    exists().where(LAPSED).label("jobs_lapsed"),
    exists().where(offers.FREE).label("runs_offered"),
).where(ALIVE)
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
    request: dict[str, Any]
    cancel_requested: bool
    stored_runs: set[str]
    """The keys of the runs that earlier attempts finished."""


@dataclass(frozen=True)
class Outlook:
    workers: dict[str, int]
    """How many processes each live worker has."""
    jobs_queued: bool = False
    jobs_lapsed: bool = False
    runs_offered: bool = False


def look(db: Connection) -> Outlook:
    rows = db.execute(LOOK).all()
    return Outlook({row.id: row.processes for row in rows}, *(rows[0][2:] if rows else ()))


def claim(db: Connection, worker: str, seconds: float) -> Lease | None:
    """The job that has waited longest."""
    oldest = select(t.jobs.c.id).where(QUEUED).order_by(t.jobs.c.created_at).limit(1)
    # Without FOR UPDATE's full lock, which a run that is being stored for the job would hold up.
    job = db.scalar(oldest.with_for_update(skip_locked=True, key_share=True))
    if job is None:
        return None
    attempt, cancel_requested = db.execute(
        update(t.jobs)
        .where(t.jobs.c.id == job)
        .values(status="running", worker=worker, lease_until=Clock() + seconds, attempts=t.jobs.c.attempts + 1)
        .values(started_at=func.coalesce(t.jobs.c.started_at, now()), progress=Progress(stage="starting"))
        .returning(t.jobs.c.attempts, t.jobs.c.cancel_requested)
    ).one()
    if attempt > 1:  # The method starts again from the top, and tells of every trial again.
        db.execute(delete(t.offers).where(t.offers.c.job == job))
        db.execute(delete(t.trials).where(t.trials.c.job == job))
    request = db.execute(select(t.requests.c.body).where(t.requests.c.job == job)).scalar_one()
    return Lease(job, attempt, seconds, request, cancel_requested, runs.keys(db, job) if attempt > 1 else set())


def renew(db: Connection, lease: Lease, progress: Progress | None = None) -> bool:
    """Starts every write of a job's worker. Returns whether the job has been asked to stop."""
    values = {"job": lease.job, "attempt": lease.attempt, "seconds": lease.seconds}
    cancel_requested = db.scalar(RENEW, values | {"progress": progress} if progress else values)
    if cancel_requested is None:
        raise LeaseLost
    return bool(cancel_requested)


def release(db: Connection, job: str, workers_lost: int = 0) -> None:
    waiting = {"status": "queued", "worker": None, "lease_until": None}
    db.execute(
        update(t.jobs).where(t.jobs.c.id == job).values(workers_lost=t.jobs.c.workers_lost + workers_lost, **waiting)
    )


def recover(db: Connection, max_attempts: int) -> list[str]:
    """Queue the jobs whose workers fell silent. Returns their ids."""
    query = select(t.jobs.c.id, t.jobs.c.workers_lost).where(LAPSED)
    lapsed = db.execute(query.with_for_update(skip_locked=True, key_share=True)).all()
    for job, workers_lost in lapsed:
        release(db, job, 1)
        if workers_lost + 1 >= max_attempts:
            detail = (
                f"The job lost its worker {max_attempts} times. It may need more memory than a worker has: "
                "see the workers' logs, then submit it again."
            )
            jobs.end(db, job, "failed", Failure(code="too_many_attempts", detail=detail))
    return [job for job, _ in lapsed]


def heartbeat(db: Connection, worker: str, processes: int, seconds: float) -> None:
    alive = {"lease_until": Clock() + seconds}
    if not db.execute(update(t.workers).where(t.workers.c.id == worker).values(alive)).rowcount:
        db.execute(delete(t.workers).where(t.workers.c.lease_until < Clock() - 3600))
        row = {"id": worker, "host": socket.gethostname(), "processes": processes, **alive}
        db.execute(upsert(db, t.workers).values(row).on_conflict_do_nothing())


def retire(db: Connection, workers: Collection[str]) -> None:
    """End the leases of workers that are known to be gone, so that nobody waits for them."""
    db.execute(delete(t.workers).where(t.workers.c.id.in_(workers)))
    db.execute(update(t.jobs).where(t.jobs.c.status == "running", t.jobs.c.worker.in_(workers)).values(lease_until=0))
    db.execute(update(t.offers).where(t.offers.c.worker.in_(workers)).values(worker=None, lease_until=0))
