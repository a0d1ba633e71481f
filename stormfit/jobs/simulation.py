"""A request for a simulation."""

from stormfit.api.resources import SimulationRequest, spec_of
from stormfit.calibration.result import CalibrationResult
from stormfit.jobs.dispatch import JobInputs
from stormfit.planning.plan import Plan
from stormfit.simulation.result import SimulationResult
from stormfit.simulation.simulate import plan_simulation, simulate
from stormfit.simulation.spec import SimulationSpec
from stormfit.work import Host, Outcome


def check(request: SimulationRequest, inputs: JobInputs) -> Plan:
    assert inputs.model
    return plan_simulation(inputs.model, inputs.dataset, spec_of(request, SimulationSpec), _origin(request, inputs))


def run(request: SimulationRequest, inputs: JobInputs, host: Host) -> Outcome[SimulationResult]:
    assert inputs.model
    return simulate(inputs.model, inputs.dataset, spec_of(request, SimulationSpec), host, _origin(request, inputs))


def _origin(request: SimulationRequest, inputs: JobInputs) -> CalibrationResult | None:
    return inputs.outcomes[request.calibration].result if request.calibration else None
