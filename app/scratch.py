"""A scratch folder for each process. A lock shows that its owner lives, so what a killed one left can be cleared."""

import contextlib
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout


@contextlib.contextmanager
def scratch_folder(data: Path) -> Iterator[Path]:
    """A new folder in the data folder, which is removed when the block ends."""
    folder = data / "scratch" / secrets.token_hex(6)
    folder.parent.mkdir(exist_ok=True)
    with _held(folder):
        folder.mkdir()
        yield folder


def clear_abandoned(beside: Path) -> list[str]:
    """Removes the scratch folders of processes that have died, and returns their names."""
    cleared = []
    for folder in beside.parent.iterdir():
        if folder.is_dir() and folder != beside:
            with contextlib.suppress(Timeout), _held(folder):
                cleared.append(folder.name)
    return cleared


@contextlib.contextmanager
def _held(folder: Path) -> Iterator[None]:
    """Locks the folder for the block, then removes it. Raises `Timeout` if a living process has the lock."""
    path = folder.with_suffix(".lock")
    lock = FileLock(path)
    lock.acquire(blocking=False)
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        with contextlib.suppress(OSError):
            path.unlink()
