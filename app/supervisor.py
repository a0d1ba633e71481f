"""The worker process of `stormfit serve`. Apart from the API, its numerical work never delays an answer."""

import contextlib
import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Self

from app.settings import Settings

STOP_SECONDS = 12
log = logging.getLogger(__name__)


class Supervisor:
    """Starts the worker again if it dies. The worker stops when its input closes, so it never outlives us."""

    def __init__(self, settings: Settings) -> None:
        self.on_job_end: Callable[[], None] = lambda: None
        self._environment = os.environ | settings.environment()
        self._stopping = threading.Event()
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._start()
        threading.Thread(target=self._watch, name="stormfit-supervisor", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stopping.set()
        assert self._process.stdin
        self._process.stdin.close()
        try:
            self._process.wait(STOP_SECONDS)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            self._process.kill()
            self._process.wait()

    def _start(self) -> None:
        command = [sys.executable, "-P", "-m", "worker"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self._environment)

    def _watch(self) -> None:
        pause = 0.5
        while True:
            started = time.monotonic()
            with self._process as process:
                for _ in process.stdout or ():
                    with contextlib.suppress(RuntimeError):  # The event loop has closed.
                        self.on_job_end()
            # One that keeps dying as it starts must not take a core for itself.
            pause = min(2 * pause, 15) if time.monotonic() - started < 10 else 1
            self._stopping.wait(pause)
            with self._lock:
                if self._stopping.is_set():
                    return
                log.error("worker ended, and is started again", extra={"exit_code": process.returncode})
                self._start()


def follow_parent(stopping: threading.Event) -> None:
    """In the worker: sets `stopping` when its supervisor closes its input, or dies."""
    # On Windows, loading a library hangs while a thread is reading standard input itself.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        os.read(lifeline, 1)
        stopping.set()

    threading.Thread(target=wait, daemon=True).start()


def tell_parent() -> None:
    """In the worker: a job has ended, so the API can answer those who wait for it."""
    with contextlib.suppress(OSError):
        os.write(sys.stdout.fileno(), b"\n")
