"""What a command needs of the machine or service that does its job."""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar

from app.cli.inputs import Observations
from stormfit.calibration.result import CalibrationResult
from stormfit.calibration.spec import CalibrationSpec
from stormfit.files import Upload
from stormfit.learning.result import TrainingResult
from stormfit.learning.spec import TrainingSpec
from stormfit.work import Progress

if TYPE_CHECKING:
    from stormfit.api.resources import Proposal

ResultT = TypeVar("ResultT", CalibrationResult, TrainingResult)
OnProgress = Callable[[Progress], None]
Files = Iterable[tuple[str, bytes]]
Work = Callable[[threading.Event, OnProgress], tuple[ResultT, Files]]
"""Does a job, or stops early once the event is set."""


class Backend(Protocol):
    """Where jobs run. Its methods read the inputs, and raise what is wrong with them."""

    def propose(
        self, model: Upload, files: Sequence[Upload], observed: Observations, spec: CalibrationSpec
    ) -> "Proposal": ...

    def calibration(
        self, model: Upload, files: Sequence[Upload], observed: Observations, spec: CalibrationSpec
    ) -> Work[CalibrationResult]: ...

    def training(self, observed: Observations, spec: TrainingSpec) -> Work[TrainingResult]: ...
