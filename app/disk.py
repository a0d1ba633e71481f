"""How a full disk is recognised, and waited out."""

import errno
import shutil
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from stormfit.errors import StormfitError

T = TypeVar("T")
# Less room than this counts as none: a file system refuses writes a little before it is quite full.
LEAST_FREE_BYTES = 2**20
POLL_SECONDS = 0.1
# A run that finds room and then meets a full disk this often is taken to fill it itself.
TRIES = 5
POSTGRESQL_DISK_FULL = "53100"


def is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < LEAST_FREE_BYTES


def caused_by_full_disk(error: BaseException | None) -> bool:
    """Whether the system or a database gave that as the reason for this error, or for one behind it."""
    return error is not None and (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(error, "sqlstate", None) == POSTGRESQL_DISK_FULL
        or caused_by_full_disk(error.__cause__)
    )


class DiskWatch:
    """SWMM ignores failed writes, so a run cannot tell that the disk was full. Call `is_full` every `POLL_SECONDS`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._last_full = -1.0

    def is_full(self) -> bool:
        if full := is_full(self.folder):
            self._last_full = time.monotonic()
        return full

    def wait_for_room(self, given_up: Callable[[], bool]) -> None:
        while self.is_full() and not given_up():
            time.sleep(POLL_SECONDS)

    def with_room(self, action: Callable[[], T], given_up: Callable[[], bool]) -> T:
        """Waits for room and does `action`. Whatever that gave or raised while the disk was full, it is done again."""
        for _ in range(TRIES):
            self.wait_for_room(given_up)
            started = time.monotonic()
            try:
                result = action()
            except Exception as error:
                if not (caused_by_full_disk(error) or self._was_full_since(started)):
                    raise
            else:
                if not self._was_full_since(started):
                    return result
        detail = f"A run's files fill the disk of {self.folder}. Make room, or report fewer gauges or steps."
        raise StormfitError(detail, "disk_full")

    def _was_full_since(self, moment: float) -> bool:
        return self.is_full() or self._last_full >= moment
