"""A worker process: how it starts, what it keeps running, and how it stops."""

import contextlib
import gc
import logging
import os
import signal
import threading
from collections.abc import Callable
from typing import NoReturn

import psutil
from celery.worker import state

from app.broker import BATCH_TASK, JOB_TASK, Broker
from app.disk import POLL_SECONDS, DiskWatch
from app.logs import configure_logs
from app.scratch import clear_abandoned, scratch_folder
from app.settings import Settings
from app.store import workers
from app.store.database import OUTAGES, Database
from app.store.migrate import is_current
from app.supervisor import follow_parent, tell_parent
from stormfit.processes.pool import ProcessPool
from stormfit.swmm.engine.runner import engine_pool
from worker.batch_task import BatchTask
from worker.consumer import celery_worker
from worker.context import Worker
from worker.job_task import JobTask
from worker.sweeper import heartbeat, sweep

STOP_SECONDS = 8
PRELOAD = ("worker.kinds",)
log = logging.getLogger(__name__)


def run(settings: Settings, takes_jobs: bool = True, attached: bool = False) -> NoReturn:
    """An `attached` worker is the child of `stormfit serve`."""
    configure_logs(settings)
    gc.freeze()  # What the imports made is never garbage, and would be searched in every full collection.
    gc.enable()
    stopping = threading.Event()
    # In a thread, since the main one may be inside the event's own lock.
    for number in (signal.SIGTERM,) if attached else (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
    if attached:
        follow_parent(stopping)
    code = 0
    memory = settings.job_memory_mb * 2**20 if settings.job_memory_mb else psutil.virtual_memory().total // 2
    with (
        scratch_folder(settings.data_folder()) as scratch,
        engine_pool(settings.processes, scratch) as engines,
        ProcessPool(settings.processes, scratch=scratch, preload=PRELOAD, resident_bytes=memory, patience=1) as pool,
    ):
        engines.warm_up()
        database = Database(settings, retries=True)
        worker = Worker(scratch.name, settings, database, Broker(settings), engines, DiskWatch(scratch), stopping)
        if takes_jobs:  # The first job finds its process ready.
            list(pool.map(os.getpid, [()]))
        jobs = JobTask(worker, pool, tell_parent if attached else lambda: None, threading.Semaphore(settings.max_jobs))
        with contextlib.suppress(*OUTAGES):  # Raised only once it is stopping.
            if not worker.read(is_current):
                log.info("waiting for `stormfit serve` to set up the database")
            while not (worker.read(is_current) or stopping.wait(0.1)):
                pass
            if not stopping.is_set():
                worker.write(workers.retire, clear_abandoned(scratch))
                code = _work(worker, jobs, takes_jobs)
    # Celery's consumer may be waiting for its broker, and has nothing to save.
    logging.shutdown()
    os._exit(code)


def _work(worker: Worker, jobs: JobTask, takes_jobs: bool) -> int:
    stopping, broken, batches = worker.stopping, threading.Event(), BatchTask(worker)
    worker.broker.celery.task(jobs.run, name=JOB_TASK)
    worker.broker.celery.task(batches.run, name=BATCH_TASK)

    def keep(duty: Callable[[], object], every: float | None = None) -> None:
        """In a thread of its own, so that a slow broker delays no heartbeat. The worker stops if a duty does."""

        def loop() -> None:
            try:
                duty()
                while every and not stopping.wait(every):
                    duty()
            except Exception:
                if not stopping.is_set():
                    log.exception("worker broke")
                    broken.set()
            finally:
                stopping.set()

        threading.Thread(target=loop, daemon=True).start()

    heartbeat(worker, takes_jobs)  # First, or its claims would look like a dead worker's.
    keep(celery_worker(worker, takes_jobs).start)
    keep(lambda: heartbeat(worker, takes_jobs), min(2, worker.settings.lease_seconds / 4))
    keep(lambda: sweep(worker), 1)
    keep(worker.disk.is_full, POLL_SECONDS)
    keep(lambda: batches.parts.clear(), 60)
    if takes_jobs:
        keep(jobs.pool.keep_one_warm, 1)
    log.info("worker started", extra={"worker": worker.id, "processes": worker.engines.size})
    while not stopping.wait(1):  # On Windows, an endless wait holds up Ctrl-C.
        pass
    state.should_stop = 0
    # A job gives up its slot once it has been handed back.
    all(jobs.slots.acquire(timeout=STOP_SECONDS) for _ in range(worker.settings.max_jobs))
    worker.write(workers.retire, [worker.id])
    log.info("worker stopped", extra={"worker": worker.id})
    return int(broken.is_set())
