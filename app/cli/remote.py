"""Jobs on a service."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import TYPE_CHECKING

from app.cli.backend import Files, OnProgress, ResultT, Work
from app.cli.inputs import Observations
from stormfit.calibration.result import CalibrationResult
from stormfit.calibration.spec import CalibrationSpec
from stormfit.client import Client, RemoteJob, Unreachable
from stormfit.disk.outputs import output_files
from stormfit.files import Upload
from stormfit.learning.result import TrainingResult
from stormfit.learning.spec import TrainingSpec
from stormfit.work import Progress

if TYPE_CHECKING:
    from stormfit.api.resources import Proposal


@dataclass(frozen=True)
class RemoteBackend:
    client: Client

    def propose(
        self, model: Upload, files: Sequence[Upload], observed: Observations, spec: CalibrationSpec
    ) -> "Proposal":
        return self.client.propose(self.client.add_model(model, files), self.client.add_dataset(*observed), spec)

    def calibration(
        self, model: Upload, files: Sequence[Upload], observed: Observations, spec: CalibrationSpec
    ) -> Work[CalibrationResult]:
        stored = self.client.add_model(model, files), self.client.add_dataset(*observed)
        return partial(_follow, partial(self.client.calibrate, *stored, spec))

    def training(self, observed: Observations, spec: TrainingSpec) -> Work[TrainingResult]:
        return partial(_follow, partial(self.client.train, self.client.add_dataset(*observed), spec))


@contextmanager
def remote_backend(url: str) -> Iterator[RemoteBackend]:
    with Client(url) as client:
        yield RemoteBackend(client)


def _follow(submit: Callable[[], RemoteJob[ResultT]], stop: Event, on_progress: OnProgress) -> tuple[ResultT, Files]:
    job = submit()

    def watch(progress: Progress) -> None:
        if stop.is_set() and not job.state.cancel_requested:
            job.cancel()
        on_progress(progress)

    try:
        result = job.wait(on_progress=watch).result()
    except Unreachable as error:
        raise Unreachable(f"{error.detail} The job is not lost: it will be at {job.url}") from None
    return result, output_files(result, job.download)
