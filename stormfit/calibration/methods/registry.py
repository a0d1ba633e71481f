"""The search methods by name. A new one is one entry here."""

from collections.abc import Callable
from typing import Any, NamedTuple

from stormfit.calibration.methods import auto, box_complex, grnn
from stormfit.calibration.methods.problem import Problem
from stormfit.calibration.methods.result import Found
from stormfit.parameters.space import Space


class SearchMethod(NamedTuple):
    search: Callable[[Problem, Any], Found]
    check: Callable[[Any, Space, int], None] = lambda options, space, max_runs: None
    """Raises for options that cannot work, before any run."""
    usual_runs: float = float("inf")
    """How many full runs it mostly ends within, for the progress bar. Infinite if it tends to use its budget."""


METHODS = {
    "auto": SearchMethod(auto.search, usual_runs=4),
    "complex": SearchMethod(box_complex.search),
    "grnn": SearchMethod(grnn.search, grnn.check),
}
