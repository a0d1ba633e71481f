"""Long polling. However many requests wait, one query watches all their jobs."""

import asyncio
import contextlib

from starlette.concurrency import run_in_threadpool

from app.store import jobs
from app.store.database import OUTAGES, Database
from stormfit.api.resources import UNFINISHED, Job


class LongPoller:
    def __init__(self, database: Database) -> None:
        self.poll_seconds = 0.25
        self._database = database
        self._waiting: dict[asyncio.Event, str] = {}
        self._wake = asyncio.Event()
        self._poller: asyncio.Task[None] | None = None
        self._notifications = 0
        self._closed = False

    async def wait(self, id: str, seconds: float) -> Job:
        """The job, once it has ended, the time is up or the service stops."""
        notified_before = self._notifications
        job = await run_in_threadpool(self._job, id)
        if not seconds or job.status not in UNFINISHED:
            return job
        ended = asyncio.Event()
        self._waiting[ended] = id
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        if self._notifications != notified_before:  # It may have ended since it was read.
            self._wake.set()
        try:
            await _at_most(seconds, ended)
        finally:
            del self._waiting[ended]
        return await run_in_threadpool(self._job, id)

    def notify(self) -> None:
        """From any thread: a job has just ended, so look now."""
        self._notifications += 1
        if self._poller:
            self._poller.get_loop().call_soon_threadsafe(self._wake.set)

    def close(self) -> None:
        self._closed = True
        self.notify()

    async def _poll(self) -> None:
        while self._waiting:
            await _at_most(self.poll_seconds, self._wake)
            self._wake.clear()
            waiting = self._waiting.copy()
            with contextlib.suppress(*OUTAGES):
                unfinished = set() if self._closed else await run_in_threadpool(self._unfinished, set(waiting.values()))
                for ended, job in waiting.items():
                    if job not in unfinished:
                        ended.set()

    def _job(self, id: str) -> Job:
        with self._database.read() as db:
            return jobs.get(db, id)

    def _unfinished(self, ids: set[str]) -> set[str]:
        with self._database.read() as db:
            return jobs.unfinished(db, ids)


async def _at_most(seconds: float, event: asyncio.Event) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
