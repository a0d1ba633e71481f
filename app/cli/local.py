"""Jobs on this machine, with no service."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Event
from typing import TYPE_CHECKING, Any

from app.cli.backend import Files, OnProgress, Work
from app.cli.inputs import Observations
from stormfit.calibration.result import CalibrationResult
from stormfit.calibration.spec import CalibrationSpec
from stormfit.disk.outputs import output_files
from stormfit.files import Upload
from stormfit.learning.result import TrainingResult
from stormfit.learning.spec import TrainingSpec
from stormfit.series.read import read_dataset
from stormfit.swmm.engine.runner import LocalRunner
from stormfit.swmm.engine.verify import verify_model
from stormfit.swmm.model import read_model
from stormfit.work import Host, Outcome, local_host

if TYPE_CHECKING:
    from stormfit.api.resources import Proposal


@dataclass(frozen=True)
class LocalBackend:
    host: Host

    def propose(
        self, model: Upload, files: Sequence[Upload], observed: Observations, spec: CalibrationSpec
    ) -> "Proposal":
        from stormfit.calibration.plan import plan_calibration
        from stormfit.jobs.dispatch import proposal_of

        return proposal_of(plan_calibration(read_model(model, files), read_dataset(*observed), spec))

    def calibration(
        self, model: Upload, files: Sequence[Upload], observed: Observations, spec: CalibrationSpec
    ) -> Work[CalibrationResult]:
        assert isinstance(self.host.runner, LocalRunner)
        engines = self.host.runner.pool
        engines.warm_up()  # They start while this process imports and reads.
        from stormfit.calibration.calibrate import calibrate

        read, dataset = read_model(model, files), read_dataset(*observed)
        verify_model(read, engines)

        def work(stop: Event, on_progress: OnProgress) -> tuple[CalibrationResult, Files]:
            host = replace(self.host, runner=LocalRunner(engines, stop), cancel=stop, on_progress=on_progress)
            outcome = calibrate(read, dataset, spec, host)
            return outcome.result, _files(outcome)

        return work

    def training(self, observed: Observations, spec: TrainingSpec) -> Work[TrainingResult]:
        self.host.pool.warm_up()  # They start while this process imports and reads.
        from stormfit.learning.train import train

        dataset = read_dataset(*observed)

        def work(stop: Event, on_progress: OnProgress) -> tuple[TrainingResult, Files]:
            outcome = train(dataset, spec, replace(self.host, cancel=stop, on_progress=on_progress))
            return outcome.result, _files(outcome)

        return work


@contextmanager
def local_backend(processes: int | None) -> Iterator[LocalBackend]:
    with local_host(processes) as host:
        yield LocalBackend(host)


def _files(outcome: Outcome[Any]) -> Iterator[tuple[str, bytes]]:
    def fetch(name: str) -> bytes:
        if name != "report.html":
            return outcome.files[name]
        from stormfit.report.html import render_report

        return render_report(outcome).encode()

    if predictor := outcome.files.get("predictor.npz"):
        yield "predictor.npz", predictor
    yield from output_files(outcome.result, fetch)
