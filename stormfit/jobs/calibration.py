"""A request for a calibration."""

from stormfit.api.resources import CalibrationRequest, spec_of
from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.plan import plan_calibration
from stormfit.calibration.result import CalibrationResult
from stormfit.calibration.spec import CalibrationSpec
from stormfit.jobs.dispatch import JobInputs
from stormfit.planning.plan import Plan
from stormfit.work import Host, Outcome


def check(request: CalibrationRequest, inputs: JobInputs) -> Plan:
    assert inputs.model and inputs.dataset
    return plan_calibration(inputs.model, inputs.dataset, spec_of(request, CalibrationSpec))


def run(request: CalibrationRequest, inputs: JobInputs, host: Host) -> Outcome[CalibrationResult]:
    assert inputs.model and inputs.dataset
    return calibrate(inputs.model, inputs.dataset, spec_of(request, CalibrationSpec), host)
