"""Slow work of a request is done in a child process, where it holds up no other request and may safely crash."""

import contextlib
import pkgutil
import threading
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Self

from app.errors import Unavailable
from stormfit.errors import Cancelled, StormfitError
from stormfit.processes.pool import Call, Lost, ProcessPool

PROCESSES = 2
LONGEST_SECONDS = 600
ABANDONED: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
"""Once the event is set, nobody waits for the current request's answer."""


class Offload:
    def __init__(self, scratch: Path) -> None:
        self._pool = ProcessPool(PROCESSES, scratch=scratch)
        self._turn = threading.Semaphore(PROCESSES)
        self._warming = threading.Thread(target=self._warm_up, daemon=True)

    def __enter__(self) -> Self:
        self._warming.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pool.close()

    def __call__(self, function: str, *arguments: Any) -> Any:
        """Calls a function of `subprocess_tasks`. It goes by name, so that its imports stay out of this process."""
        abandoned = ABANDONED.get()
        try:
            with self._turn:
                if abandoned and abandoned.is_set():  # While it waited, so no process need be ended for it.
                    raise Cancelled
                (answer,) = self._pool.run([Call(_call, (function, arguments), LONGEST_SECONDS)], abandoned)
        except Cancelled:
            raise Unavailable("The request was given up, by its client or for a stop. Send it again.") from None
        if isinstance(answer, Lost):
            raise StormfitError(
                f"The process that worked on this request {answer.cause}. Send less at once.", "process_lost"
            )
        return answer

    def wait_until_warm(self) -> None:
        self._warming.join()

    def _warm_up(self) -> None:
        with contextlib.suppress(Exception):  # The first request meets the same fault, and reports it.
            self("warm_up")


def _call(function: str, arguments: tuple[Any, ...]) -> Any:
    return pkgutil.resolve_name(f"app.api.subprocess_tasks:{function}")(*arguments)
