"""A request for a comparison."""

from stormfit.api.resources import ComparisonRequest, spec_of
from stormfit.comparison.compare import compare
from stormfit.comparison.result import ComparisonResult
from stormfit.comparison.spec import ComparisonSpec
from stormfit.jobs.dispatch import JobInputs
from stormfit.work import Host, Outcome


def check(request: ComparisonRequest, inputs: JobInputs) -> None:
    compare(inputs.outcomes, spec_of(request, ComparisonSpec))


def run(request: ComparisonRequest, inputs: JobInputs, host: Host) -> Outcome[ComparisonResult]:
    return compare(inputs.outcomes, spec_of(request, ComparisonSpec))
