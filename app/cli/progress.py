"""A job's progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.cli.terminal import note
from stormfit.work import Progress

LOG_SECONDS = 10
# Any earlier, an estimate would be mostly start-up time.
LEAST_FRACTION, LEAST_SECONDS = 0.02, 1


class StatusLine:
    """The latest progress as text, with an estimate of the time left."""

    def __init__(self, stop: threading.Event) -> None:
        self.progress, self._stop = Progress(stage="starting"), stop
        self._started = self._changed = time.monotonic()

    def update(self, progress: Progress) -> None:
        if progress.stage == "queued":
            self._started = time.monotonic()
        if progress.fraction != self.progress.fraction:
            self._changed = time.monotonic()
        self.progress = progress

    def __str__(self) -> str:
        if self._stop.is_set():
            return "stopping, and keeping the best so far (Ctrl-C again to quit)"
        return describe(self.progress, self._changed - self._started, time.monotonic() - self._changed)


def describe(progress: Progress, took: float, since: float = 0) -> str:
    """The time left is extrapolated linearly: the job `took` so many seconds to get this far, `since` seconds ago."""
    parts = [progress.stage]
    if progress.runs:
        parts.append(f"{progress.runs} run{'s' * (progress.runs > 1)}")
    if progress.best is not None:
        parts.append(f"best {progress.objective} {progress.best:.4g}")
    if LEAST_FRACTION <= progress.fraction < 1 and took >= LEAST_SECONDS:
        parts.append(f"about {_roughly(took * (1 - progress.fraction) / progress.fraction - since)} left")
    return ", ".join(parts)


def _roughly(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@contextmanager
def showing_progress(stop: threading.Event) -> Iterator[Callable[[Progress], None]]:
    status = StatusLine(stop)
    if not sys.stderr.isatty():
        yield _log(status)
        return
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    def line() -> Table:
        grid, fraction = Table.grid(padding=(0, 2)), status.progress.fraction
        bar = ProgressBar(1, fraction, width=18, pulse=not fraction, complete_style="blue", pulse_style="blue")
        grid.add_row(bar, Text(str(status), no_wrap=True))
        return grid

    with Live(console=Console(stderr=True), get_renderable=line, transient=True, redirect_stdout=False):
        yield status.update


def _log(status: StatusLine) -> Callable[[Progress], None]:
    stage, logged = "", 0.0

    def update(progress: Progress) -> None:
        nonlocal stage, logged
        status.update(progress)
        if progress.stage != stage or time.monotonic() - logged >= LOG_SECONDS:
            stage, logged = progress.stage, time.monotonic()
            note(str(status))

    return update
