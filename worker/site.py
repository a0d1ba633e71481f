"""What all the work in one worker shares."""

import logging
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Concatenate, ParamSpec, TypeVar

from celery import Celery
from sqlalchemy import Connection

from app.settings import Settings
from app.store.database import OUTAGES, Database
from stormfit.processes.pool import ProcessPool

P = ParamSpec("P")
T = TypeVar("T")
RETRY_SECONDS = 0.5
log = logging.getLogger(__name__)


@dataclass
class Site:
    id: str
    settings: Settings
    database: Database
    celery: Celery
    engines: ProcessPool
    pool: ProcessPool
    stopping: threading.Event
    peers: dict[str, int] = field(default_factory=dict)
    """The other live workers, with how many processes each has."""

    def read(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return self._patiently(self.database.read, lambda db: query(db, *args, **kwargs))

    def write(self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """A commit can be lost or only seem so, so `change` must be safe to repeat."""
        return self._patiently(self.database.write, lambda db: change(db, *args, **kwargs))

    def _patiently(
        self, connect: Callable[[], AbstractContextManager[Connection]], act: Callable[[Connection], T]
    ) -> T:
        """Waits out a database that is down, for as long as the worker runs."""
        warned = False
        while True:
            try:
                with connect() as db:
                    return act(db)
            except OUTAGES as error:
                if not warned:
                    log.warning("waiting for the database", extra={"error": str(getattr(error, "orig", error))})
                    warned = True
                if self.stopping.wait(RETRY_SECONDS):
                    raise
