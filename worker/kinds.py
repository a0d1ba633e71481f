"""From a job request to the library function that does it."""

from typing import Any

# The library imports these where it needs them. Here, they cost no job its time.
import scipy.optimize
import scipy.stats.qmc  # noqa: F401

from app.contents import Inputs
from stormfit.api.resources import JobRequest, spec_of
from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.spec import CalibrationSpec
from stormfit.comparison.spec import ComparisonSpec
from stormfit.learning.spec import TrainingSpec
from stormfit.sensitivity.spec import SweepSpec
from stormfit.sensitivity.sweep import sweep
from stormfit.simulation.simulate import simulate
from stormfit.simulation.spec import SimulationSpec
from stormfit.swmm.model import read_model
from stormfit.work import Host, Outcome


def perform(request: JobRequest, inputs: Inputs, host: Host) -> Outcome[Any]:
    # The learned models are slow to import, and many services never train one.
    if request.kind == "training":
        from stormfit.learning.train import train

        return train(inputs.dataset(), spec_of(request, TrainingSpec), host)
    if request.kind == "comparison":
        from stormfit.comparison.compare import compare

        return compare(inputs.outcomes, spec_of(request, ComparisonSpec))
    model = read_model(inputs.model_files[0], inputs.model_files[1:])
    if request.kind == "calibration":
        return calibrate(model, inputs.dataset(), spec_of(request, CalibrationSpec), host)
    if request.kind == "sweep":
        return sweep(model, inputs.optional_dataset(), spec_of(request, SweepSpec), host)
    return simulate(model, inputs.optional_dataset(), spec_of(request, SimulationSpec), host)
