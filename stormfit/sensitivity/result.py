"""What a sweep reports."""

from typing import Literal

from stormfit.schema import Result
from stormfit.sensitivity.spec import SweepSpec
from stormfit.simulation.result import StudyResult


class Sensitivity(Result):
    output: str
    """Such as `outlet.peak`."""
    parameter: str
    method: Literal["one_at_a_time", "morris", "sobol"]
    indices: dict[str, float | None]
    """One at a time: `swing` and `elasticity`. Morris: `mu`, `mu_star`, `mu_star_conf` and `sigma`. Sobol: `first`,
    `first_conf`, `total` and `total_conf`."""


class SweepResult(StudyResult):
    kind: Literal["sweep"] = "sweep"
    stop_reason: Literal["finished", "cancelled"]
    outputs: dict[str, str | None]
    """The unit of each value that the trials hold."""
    best: dict[str, float] | None
    """The parameters of the run with the best NSE, where there are observations."""
    sensitivity: list[Sensitivity]
    spec: SweepSpec
