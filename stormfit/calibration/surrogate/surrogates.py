"""One search's surrogates. They share the inflows, which are the dear part."""

import threading
from collections.abc import Sequence

from stormfit.calibration.surrogate.inflows import Inflows
from stormfit.calibration.surrogate.model import FullRun, Surrogate
from stormfit.parameters.space import Space
from stormfit.scoring.objectives import Objective
from stormfit.scoring.readings import Readings
from stormfit.simulation.simulator import Simulator


class Surrogates:
    def __init__(
        self, simulator: Simulator, space: Space, readings: Readings, objective: Objective, cancel: threading.Event
    ) -> None:
        self._simulator, self._space, self._cancel = simulator, space, cancel
        self._readings, self._objective = readings, objective
        self._inflows: Inflows | None = None
        self._latest: tuple[Sequence[FullRun], Surrogate] | None = None

    @property
    def cheap_runs(self) -> int:
        return self._inflows.cheap_runs if self._inflows else 0

    def prepare(self) -> Inflows:
        """The first call makes a cheap run."""
        self._inflows = self._inflows or Inflows(self._simulator, self._space, self._cancel)
        return self._inflows

    def at(self, centre: FullRun, runs: Sequence[FullRun]) -> Surrogate:
        """Learned from `runs`, and exact at `centre`. The last one serves again until either changes."""
        if not self._latest or self._latest[0] is not runs or self._latest[1].centre is not centre:
            self._latest = runs, Surrogate(self.prepare(), self._readings, self._objective, runs, centre)
        return self._latest[1]
