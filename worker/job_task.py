"""The Celery task that is one attempt at a job. Its thread holds the lease, while a child process computes."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from app.disk import caused_by_full_disk
from app.store import inputs, jobs, leases, outcomes
from app.store.database import OUTAGES
from stormfit.api.resources import JOB_REQUEST, Failure, JobRequest, Status
from stormfit.errors import Cancelled, StormfitError
from stormfit.processes.pool import Call, Lost, ProcessPool
from stormfit.work import Outcome
from worker.context import Worker
from worker.dispatch import Dispatcher
from worker.job_process import compute
from worker.journal import Journal

# How soon a cancel is seen, and how much finished work a kill can lose.
WRITE_SECONDS = 0.25
# A cancelled job is ended after CANCEL_SECONDS, to keep the promise of 2 s. If it has trials, its process gets
# LATE_RESULT_SECONDS more to deliver their best, since a large model takes longer to write.
CANCEL_SECONDS, LATE_RESULT_SECONDS = 1.4, 30
LATE = Failure(code="cancelled", detail="The job was cancelled. It gets a result if its best can be written in 30 s.")
REDUCE = "Use a shorter record, a longer time step, or fewer gauges, inputs, parameters or samples."
log = logging.getLogger(__name__)


@dataclass
class JobTask:
    worker: Worker
    pool: ProcessPool
    on_end: Callable[[], None]
    slots: threading.Semaphore
    """Celery's prefetch limit does the same, but counts anew after it has reconnected."""

    def run(self, job: str) -> None:
        worker, seconds = self.worker, self.worker.settings.lease_seconds
        with self.slots:
            worker.disk.wait_for_room(worker.stopping.is_set)
            if worker.stopping.is_set() or not (lease := worker.write(leases.claim, job, worker.id, seconds)):
                return
            about, started = {"job": job, "attempt": lease.attempt}, time.monotonic()
            log.info("job started", extra=about)
            try:
                status = self._attempt(Journal(worker, lease, self.on_end))
            except (leases.LeaseLost, *OUTAGES):
                log.warning("job left to another worker", extra=about)
            else:
                about |= {"status": status, "seconds": round(time.monotonic() - started, 3)}
                log.info("job handed back" if status == "queued" else "job ended", extra=about)
                worker.database.reclaim_space()

    def _attempt(self, journal: Journal) -> Status:
        job = journal.lease.job
        try:
            request = JOB_REQUEST.validate_python(self.worker.read(jobs.request, job))
            outcome = self._compute(journal, request)
            status: Status = "cancelled" if journal.cancel.is_set() or journal.lease.winding_up else "succeeded"
            return journal.end(status, None, lambda db: outcomes.save(db, job, request, outcome))
        except leases.LeaseLost:
            raise
        except Exception as error:
            if not journal.ended and (self.worker.stopping.is_set() or caused_by_full_disk(error)):
                journal.write(lambda db: leases.release(db, job))
                return "queued"
            return journal.end("cancelled" if isinstance(error, Cancelled) else "failed", self._failure(job, error))

    def _compute(self, journal: Journal, request: JobRequest) -> Outcome[Any]:
        worker, pool, starts = self.worker, self.pool, count()

        def reply(question: str, *arguments: Any) -> Any:
            """To `child_host`. Its other questions are the names of methods."""
            if question == "start":
                if next(starts):
                    dispatcher.restart()
                return request, worker.read(inputs.load, request)
            return getattr(journal if hasattr(journal, question) else dispatcher, question)(*arguments)

        # The engines' group ends first, since the job's process may be waiting for them.
        with pool.group() as group, worker.engines.group() as engines:
            dispatcher = Dispatcher(journal, engines)
            call = Call(compute, (worker.engines.size, pool.resident_bytes), on_question=reply)
            answer = group.threads.submit(pool.answer, group, call)
            is_done = partial(pool.watch, group, answer, worker.stopping)
            while not (journal.cancel.is_set() or is_done(WRITE_SECONDS)):
                journal.write()
            if not is_done(CANCEL_SECONDS):
                journal.end("cancelled", LATE if journal.has_trials else jobs.CANCELLED)
                if not (journal.has_trials and is_done(LATE_RESULT_SECONDS)):
                    raise Cancelled
        if isinstance(outcome := answer.result(), Lost):
            raise StormfitError(f"The job's process {outcome.cause} twice, maybe for memory. {REDUCE}", "process_lost")
        if worker.stopping.is_set():  # Its runs may have been cut short.
            raise Cancelled
        return outcome

    def _failure(self, job: str, error: Exception) -> Failure:
        if isinstance(error, StormfitError):
            return Failure(code=error.code, detail=error.detail)
        if isinstance(error, MemoryError):
            limit = f"{(self.pool.resident_bytes or 0) // 2**20:,} MiB (STORMFIT_JOB_MEMORY_MB)"
            return Failure(code="out_of_memory", detail=f"The job passed its memory limit of {limit}. {REDUCE}")
        log.error("job broke", exc_info=error, extra={"job": job})
        detail = f"A fault in Stormfit ({type(error).__name__}) ended the job. The worker's log has it under {job}."
        return Failure(code="internal_error", detail=detail)
