"""A request for a training."""

from stormfit.api.resources import TrainingRequest, spec_of
from stormfit.jobs.dispatch import JobInputs
from stormfit.learning import train as learning
from stormfit.learning.result import TrainingResult
from stormfit.learning.spec import TrainingSpec
from stormfit.work import Host, Outcome


def check(request: TrainingRequest, inputs: JobInputs) -> None:
    assert inputs.dataset
    learning.check(inputs.dataset, spec_of(request, TrainingSpec))


def run(request: TrainingRequest, inputs: JobInputs, host: Host) -> Outcome[TrainingResult]:
    assert inputs.dataset
    return learning.train(inputs.dataset, spec_of(request, TrainingSpec), host)
