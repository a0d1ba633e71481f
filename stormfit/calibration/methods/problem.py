"""What a search method sees: a unit cube, a loss to make small, and a budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.model import FullRun, Surrogate
from stormfit.parameters.space import Space
from stormfit.scoring.readings import Readings
from stormfit.swmm.rain import Rainfall


class Stop(Exception):
    """Raised through a search method when it must end. A method that has something to return catches it."""


class Evaluations(Protocol):
    """The loss at points of the cube, within a budget."""

    @property
    def known(self) -> Sequence[FullRun]:
        """Every run so far that succeeded."""

    @property
    def left(self) -> int:
        """How many more runs the budget allows."""

    def evaluate(self, points: Sequence[Floats] | Floats, more_to_come: float = np.inf) -> list[FullRun]:
        """Full runs, all at once. `more_to_come` guesses how many will follow. Raises `Stop` at a limit."""

    def check_limits(self) -> None:
        """Raises `Stop` at the target or the time limit, for a method that works long without a full run."""


@dataclass(frozen=True)
class Problem:
    """Minimise the loss over the unit cube. The run with the least loss is delivered, whichever method asked for it."""

    start: Floats
    bounds: Floats
    """The lowest and the highest position of each parameter that still moves the model."""
    runs: Evaluations
    surrogate: Callable[[FullRun], Surrogate]
    """A cheap model of the full one, learned from the runs so far and exact at the given one."""
    target: float
    """The loss that is good enough."""
    random: np.random.Generator
    space: Space
    readings: Readings
    rainfall: Sequence[Rainfall]
    """These three are for a method that works with values and storms, not with the loss alone."""
