"""One job from start to summary, on this machine or on a service."""

import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import typer

from app.cli.backend import Backend, ResultT, Work
from app.cli.destination import deliver
from app.cli.exits import INTERRUPTED
from app.cli.progress import showing_progress
from app.cli.summary import print_summary
from app.cli.terminal import print_json


def backend(server: str | None, processes: int | None) -> AbstractContextManager[Backend]:
    """The service at `server`, or else this machine. Each has slow imports that the other does not need."""
    if server is not None:
        from app.cli.remote import remote_backend

        return remote_backend(server)
    from app.cli.local import local_backend

    return local_backend(processes)


def run(work: Work[ResultT], folder: Path, as_json: bool, quiet: bool) -> ResultT:
    """Does the job while showing its progress, saves its files and prints its result."""
    with _stop_on_signal() as stop:
        with nullcontext(lambda _: None) if quiet else showing_progress(stop) as on_progress:
            result, files = work(stop, on_progress)
        written = deliver(folder, result.kind, files)
    if as_json:
        print_json(result.model_dump_json())
    else:
        print_summary(result, written)
    if result.stop_reason == "cancelled":
        raise typer.Exit(INTERRUPTED)
    return result


@contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    """The first Ctrl-C asks the job to stop. The second ends the command at once."""
    stop = threading.Event()

    def ask(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    before = {number: signal.signal(number, ask) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
