"""One job from start to summary, on this machine or on a service."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

import typer

from app.cli.exits import INTERRUPTED
from app.cli.inputs import Observations
from app.cli.progress import showing_progress
from app.cli.summary import print_summary
from app.cli.terminal import print_json
from stormfit.calibration.result import CalibrationResult
from stormfit.calibration.spec import CalibrationSpec
from stormfit.disk.outputs import write_files
from stormfit.files import Upload
from stormfit.learning.result import TrainingResult
from stormfit.learning.spec import TrainingSpec
from stormfit.work import Progress

if TYPE_CHECKING:
    from stormfit.calibration.plan import Proposal

ResultT = TypeVar("ResultT", CalibrationResult, TrainingResult)
OnProgress = Callable[[Progress], None]
Files = Iterable[tuple[str, bytes]]
Work = Callable[[threading.Event, OnProgress], tuple[ResultT, Files]]
"""Does a job, or stops early once the event is set."""


class Place(Protocol):
    """Where jobs run. Its methods read the inputs, and raise what is wrong with them."""

    def propose(
        self, model: Upload, files: Sequence[Upload], observed: Observations, spec: CalibrationSpec
    ) -> "Proposal": ...

    def calibration(
        self, model: Upload, files: Sequence[Upload], observed: Observations, spec: CalibrationSpec
    ) -> Work[CalibrationResult]: ...

    def training(self, observed: Observations, spec: TrainingSpec) -> Work[TrainingResult]: ...


def place(server: str | None, processes: int | None) -> AbstractContextManager[Place]:
    if server is not None:
        from app.cli.remote import remote

        return remote(server)
    from app.cli.local import local

    return local(processes)


def run(work: Work[ResultT], folder: Path, as_json: bool, quiet: bool) -> ResultT:
    with _stopping_gently() as stop:
        with nullcontext(lambda _: None) if quiet else showing_progress(stop) as on_progress:
            result, files = work(stop, on_progress)
        written = write_files(folder, files)
    if as_json:
        print_json(result.model_dump_json())
    else:
        print_summary(result, written)
    if result.stop_reason == "cancelled":
        raise typer.Exit(INTERRUPTED)
    return result


@contextmanager
def _stopping_gently() -> Iterator[threading.Event]:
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
