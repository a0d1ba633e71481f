"""A request for a sweep."""

from stormfit.api.resources import SweepRequest, spec_of
from stormfit.jobs.dispatch import JobInputs
from stormfit.planning.plan import Plan
from stormfit.sensitivity.result import SweepResult
from stormfit.sensitivity.spec import SweepSpec
from stormfit.sensitivity.sweep import plan_sweep, sweep
from stormfit.work import Host, Outcome


def check(request: SweepRequest, inputs: JobInputs) -> Plan:
    assert inputs.model
    return plan_sweep(inputs.model, inputs.dataset, spec_of(request, SweepSpec))


def run(request: SweepRequest, inputs: JobInputs, host: Host) -> Outcome[SweepResult]:
    assert inputs.model
    return sweep(inputs.model, inputs.dataset, spec_of(request, SweepSpec), host)
