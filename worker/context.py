"""What all the tasks in one worker share."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from app.broker import Broker
from app.disk import DiskWatch
from app.settings import Settings
from app.store.database import OUTAGES, Database
from stormfit.errors import Cancelled
from stormfit.processes.pool import CallGroup, ProcessPool
from stormfit.swmm.engine.run import Output, Run
from stormfit.swmm.engine.runner import as_output, engine_call

P = ParamSpec("P")
T = TypeVar("T")
RETRY_SECONDS = 0.25
log = logging.getLogger(__name__)


@dataclass
class Worker:
    id: str
    settings: Settings
    database: Database
    broker: Broker
    engines: ProcessPool
    disk: DiskWatch
    stopping: threading.Event
    all_processes: int = 1
    """The engine processes of every live worker."""
    last_outage: float = -float("inf")

    def read(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return self._retrying(self.database.read, lambda db: query(db, *args, **kwargs))

    def write(self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """A commit can be lost or only seem so, so `change` must be safe to repeat."""
        return self._retrying(self.database.write, lambda db: change(db, *args, **kwargs))

    def simulate(self, group: CallGroup, run: Run) -> Output:
        """One run on this worker's engines."""
        answer = self.disk.with_room(lambda: self.engines.answer(group, engine_call(run)), lambda: group.abandoned)
        if group.abandoned or self.stopping.is_set():  # Its engine was killed, which says nothing of the run.
            raise Cancelled
        return as_output(answer)

    def _retrying(self, connect: Callable[[], AbstractContextManager[Connection]], act: Callable[[Connection], T]) -> T:
        """Waits out a database that is down or full, for as long as the worker runs."""
        while True:
            try:
                with connect() as db:
                    return act(db)
            except OUTAGES as error:
                if time.monotonic() - self.last_outage > 10:
                    log.warning("waiting for the database", extra={"error": str(getattr(error, "orig", error))})
                self.last_outage = time.monotonic()
                if self.stopping.wait(RETRY_SECONDS):
                    raise
