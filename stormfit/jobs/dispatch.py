"""Checks, proposes or runs a request of any kind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from stormfit.api.resources import KINDS, JobRequest, Proposal
from stormfit.series.dataset import Dataset
from stormfit.swmm.model import Model
from stormfit.work import Host, Outcome

if TYPE_CHECKING:
    from stormfit.planning.plan import Plan


@dataclass(frozen=True)
class JobInputs:
    """What the ids in a request stand for."""

    model: Model | None = None
    dataset: Dataset | None = None
    outcomes: Mapping[str, Outcome[Any]] = field(default_factory=dict)
    """Of the jobs that it builds on, by id."""


def check(request: JobRequest, inputs: JobInputs) -> None:
    """Raises what the job itself would raise before its first run."""
    _module(request).check(request, inputs)


def propose(request: JobRequest, inputs: JobInputs) -> Proposal:
    """For a job on a model."""
    return proposal_of(_module(request).check(request, inputs))


def run(request: JobRequest, inputs: JobInputs, host: Host) -> Outcome[Any]:
    return _module(request).run(request, inputs, host)


def proposal_of(planned: "Plan") -> Proposal:
    study = planned.study
    return Proposal.model_validate(
        {
            "spec": study.spec,
            "events": study.describe_events(),
            "zones": study.describe_zones(),
            "option_changes": study.option_changes,
            "assumptions": study.assumptions,
            "warnings": study.warnings,
        }
    )


def _module(request: JobRequest) -> ModuleType:
    return import_module(f"stormfit.{KINDS[request.kind].job}")
