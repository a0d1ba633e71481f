"""A worker process: its Celery consumer, its engine processes, and how it starts and stops."""

import contextlib
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from app.broker import JOBS_QUEUE, TAKE_JOB, TAKE_RUNS, make_celery, runs_queue
from app.logs import configure_logs
from app.scratch import clear_abandoned, scratch_folder
from app.settings import Settings
from app.store import leases
from app.store.database import OUTAGES, Database
from app.store.migrate import is_current
from stormfit.processes.pool import ProcessPool
from stormfit.swmm.engine.runner import engine_pool
from worker.desk import Desk
from worker.lanes import Lanes
from worker.site import Site

STOP_SECONDS = 8
log = logging.getLogger(__name__)


def run(settings: Settings, attached: bool = False) -> NoReturn:
    """An `attached` worker stops when its standard input closes, and prints a line whenever a job ends."""
    configure_logs(settings)
    gc.freeze()  # What the imports made is never garbage, and would be searched in every full collection.
    gc.enable()
    stopping = threading.Event()
    # In a thread, since the main one may be inside the event's own lock.
    for number in (signal.SIGTERM,) if attached else (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: _start(stopping.set))
    if attached:
        # On Windows, loading a library hangs while a thread is reading standard input itself.
        lifeline = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        _start(lambda: _stop_with_parent(lifeline, stopping))
    code = 0
    with (
        scratch_folder(settings.data_folder()) as scratch,
        engine_pool(settings.processes, scratch) as engines,
        ProcessPool(settings.processes, scratch=scratch) as pool,
    ):
        engines.warm_up()
        database = Database(settings, retries=True)
        site = Site(scratch.name, settings, database, make_celery(settings), engines, pool, stopping)
        if _wait_for_schema(site):
            site.write(leases.retire, clear_abandoned(scratch))
            code = _work(site, _tell_parent if attached else lambda: None)
    # Celery's consumer may be waiting for its broker, and has nothing to save.
    logging.shutdown()
    os._exit(code)


def _work(site: Site, on_job_end: Callable[[], None]) -> int:
    lanes = Lanes(site)
    desk = Desk(site, lanes, on_job_end)
    site.celery.task(desk.take_jobs, name=TAKE_JOB)
    site.celery.task(lanes.wake, name=TAKE_RUNS)
    consumer = site.celery.WorkController(
        hostname=f"stormfit@{site.id}",
        pool="threads",
        concurrency=site.settings.max_jobs + 2,
        queues=[JOBS_QUEUE, runs_queue(site.id)],
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    broken = threading.Event()

    def vital(duty: Callable[[], None]) -> None:
        try:
            duty()
        except Exception:
            log.exception("worker broke")
        if not site.stopping.is_set():
            broken.set()
            site.stopping.set()

    _start(lambda: vital(consumer.start))
    _start(lambda: vital(lanes.serve))
    log.info("worker started", extra={"worker": site.id, "processes": site.engines.size})
    vital(desk.keep_watch)
    lanes.wake()
    desk.hand_back_jobs(STOP_SECONDS)
    with contextlib.suppress(*OUTAGES):
        site.write(leases.retire, [site.id])
    log.info("worker stopped", extra={"worker": site.id})
    return int(broken.is_set())


def _wait_for_schema(site: Site) -> bool:
    tries = 0
    while True:
        with contextlib.suppress(*OUTAGES):
            if is_current(site.database):
                return True
        tries += 1
        if tries == 50:
            log.warning("waiting for the database, which `stormfit serve` sets up")
        if site.stopping.wait(0.1):
            return False


def _stop_with_parent(lifeline: int, stopping: threading.Event) -> None:
    os.read(lifeline, 1)
    stopping.set()


def _tell_parent() -> None:
    with contextlib.suppress(OSError):
        os.write(sys.stdout.fileno(), b"\n")


def _start(duty: Callable[[], object]) -> None:
    threading.Thread(target=duty, daemon=True).start()
