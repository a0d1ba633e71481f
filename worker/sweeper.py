"""What a worker keeps doing: it gives its heartbeat, and sends again what was lost."""

import logging
import time

from app.broker import BATCH_TASK, JOB_TASK
from app.store import batches, leases, workers
from worker.context import Worker

# With the broker's queue empty, a job that is still queued has lost its message. Otherwise it is probably only waiting.
LOST_SECONDS, LONG_QUEUED_SECONDS = 2, 600
log = logging.getLogger(__name__)


def heartbeat(worker: Worker, takes_jobs: bool) -> None:
    state = {"processes": worker.engines.size, "takes_jobs": takes_jobs, "disk_full": worker.disk.is_full()}
    worker.write(workers.heartbeat, worker.id, worker.settings.lease_seconds, **state)


def sweep(worker: Worker) -> None:
    """Every worker sweeps. Each lost job or batch is found by one of them, since finding it changes its row."""
    worker.all_processes = max(worker.engines.size, sum(each.processes for each in worker.read(workers.alive)))
    lost_batches = worker.write(batches.recover)
    # In an outage nobody could renew a lease, so everybody gets time to do that first.
    if time.monotonic() - worker.last_outage > worker.settings.lease_seconds:
        for job in worker.write(leases.recover, worker.settings.max_attempts):
            log.warning("job lost its worker", extra={"job": job})
    for job, batch in lost_batches:
        worker.broker.send(BATCH_TASK, job=job, batch=batch)
    if (waiting := worker.broker.waiting_jobs()) is not None:
        for job in worker.write(leases.overdue, LONG_QUEUED_SECONDS if waiting else LOST_SECONDS):
            worker.broker.send(JOB_TASK, job=job)
