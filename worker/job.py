"""One attempt at a job, from its lease to its end."""

import logging
import time
from typing import Any

from sqlalchemy import Connection

from app.store import inputs, jobs, leases, outcomes
from app.store.database import OUTAGES
from app.store.leases import LeaseLost
from stormfit.api.resources import JOB_REQUEST, Failure, JobRequest, Status
from stormfit.errors import Cancelled, StormfitError
from stormfit.work import Host, Outcome
from worker.fanout import SharedRunner
from worker.journal import Journal
from worker.kinds import perform

log = logging.getLogger(__name__)


def lead(journal: Journal) -> None:
    lease, started = journal.lease, time.monotonic()
    about = {"job": lease.job, "attempt": lease.attempt}
    log.info("job started", extra=about | {"stored_runs": len(lease.stored_runs)})
    try:
        status = _attempt(journal)
    except (LeaseLost, *OUTAGES):
        log.warning("job left to another worker", extra=about)
    else:
        message = "job handed back" if status == "queued" else "job ended"
        log.info(message, extra=about | {"status": status, "seconds": round(time.monotonic() - started, 3)})


def _attempt(journal: Journal) -> Status:
    site = journal.site
    try:
        with journal:
            if journal.lease.cancel_requested and not journal.winding_up:
                raise Cancelled
            request = JOB_REQUEST.validate_python(journal.lease.request)
            host = Host(SharedRunner(journal), site.pool, journal.cancel, journal.on_progress, journal.on_trial)
            outcome = perform(request, site.read(inputs.load, request), host)
        if journal.fault or (site.stopping.is_set() and journal.cancel.is_set()):
            raise Cancelled
        return _finish(journal, request, outcome)
    except Exception as error:
        cause = journal.fault or error
    if isinstance(cause, LeaseLost):
        raise cause
    return _hand_back(journal) if site.stopping.is_set() else _fail(journal, cause)


def _finish(journal: Journal, request: JobRequest, outcome: Outcome[Any]) -> Status:
    status: Status = "cancelled" if journal.cancel.is_set() else "succeeded"
    done = {"stage": "cancelled"} if status == "cancelled" else {"stage": "finished", "fraction": 1.0}
    journal.progress = journal.progress.model_copy(update=done)

    def ending(db: Connection) -> None:
        outcomes.save(db, journal.lease.job, request, outcome)
        jobs.end(db, journal.lease.job, status)

    journal.write(ending)
    return status


def _fail(journal: Journal, cause: Exception) -> Status:
    job = journal.lease.job
    if isinstance(cause, StormfitError):
        failure = Failure(code=cause.code, detail=cause.detail)
    else:
        log.error("job broke", exc_info=cause, extra={"job": job})
        detail = f"A fault in Stormfit ({type(cause).__name__}) ended the job. The worker's log has it under {job}."
        failure = Failure(code="internal_error", detail=detail)
    status: Status = "cancelled" if isinstance(cause, Cancelled) else "failed"
    journal.progress = journal.progress.model_copy(update={"stage": status})
    journal.write(lambda db: jobs.end(db, job, status, failure))
    return status


def _hand_back(journal: Journal) -> Status:
    def release(db: Connection) -> None:
        leases.renew(db, journal.lease)
        leases.release(db, journal.lease.job)

    journal.write()
    journal.site.write(release)
    return "queued"
