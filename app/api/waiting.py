"""Long polling. However many requests wait, one query watches all their jobs."""

import asyncio
import contextlib

from starlette.concurrency import run_in_threadpool

from app.store import jobs
from app.store.database import OUTAGES, Database
from stormfit.api.resources import UNFINISHED, Job


class Waiter:
    def __init__(self, database: Database) -> None:
        self.look_seconds = 0.25
        self._database = database
        self._waiting: dict[asyncio.Event, str] = {}
        self._bell = asyncio.Event()
        self._watch: asyncio.Task[None] | None = None
        self._rings = 0
        self._closed = False

    async def wait(self, id: str, seconds: float) -> Job:
        """The job, once it has ended, the time is up or the service stops."""
        rings_before = self._rings
        job = await run_in_threadpool(self._job, id)
        if not seconds or job.status not in UNFINISHED:
            return job
        ended = asyncio.Event()
        self._waiting[ended] = id
        if self._watch is None or self._watch.done():
            self._watch = asyncio.create_task(self._keep_watch())
        if self._rings != rings_before:  # It may have ended since it was read.
            self._bell.set()
        try:
            await _at_most(seconds, ended)
        finally:
            del self._waiting[ended]
        return await run_in_threadpool(self._job, id)

    def ring(self) -> None:
        """From any thread: a job has just ended, so look now."""
        self._rings += 1
        if self._watch:
            self._watch.get_loop().call_soon_threadsafe(self._bell.set)

    def close(self) -> None:
        self._closed = True
        self.ring()

    async def _keep_watch(self) -> None:
        while self._waiting:
            await _at_most(self.look_seconds, self._bell)
            self._bell.clear()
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
