"""Other calibration tools, given the same ranges, start and objective, and the same engine run whole each time."""

import contextlib
import io
from collections.abc import Callable
from typing import Any

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.spec import CalibrationSpec
from stormfit.scoring.objectives import Objective
from stormfit.scoring.readings import Readings
from stormfit.series.dataset import Dataset
from stormfit.simulation.simulator import Simulator
from stormfit.swmm.model import Model
from stormfit.work import Host
from tests.planning.support import planned

FAILED_RESIDUAL = 1.0


class Enough(BaseException):
    """Not an Exception, which a peer might catch."""


class BlackBox:
    """Residuals whose squares add up to 1 − NSE, on the unit cube."""

    def __init__(self, model: Model, dataset: Dataset, spec: CalibrationSpec, host: Host) -> None:
        study, self._space = planned(model, dataset, spec)
        self._simulator = Simulator(study, host.runner)
        self._readings = Readings(study, self._simulator.baseline().times)
        self._objective = Objective("nse", self._readings, spec.criteria, 0, self._space.origin)
        self.start, self.budget, self.target = self._space.origin, 0, 1.0
        self.trace: list[float] = []

    def __call__(self, point: Floats) -> Floats:
        if len(self.trace) >= self.budget or (self.trace and self.trace[-1] >= self.target):
            raise Enough
        (output,) = self._simulator.run([self._space.changes(np.clip(point, 0, 1))])
        residuals = np.full(len(self._readings.observed), FAILED_RESIDUAL)
        if not output.error:
            residuals = self._objective.residuals(self._readings.of(output))
        self.trace.append(max([1 - float(residuals @ residuals), *self.trace[-1:]]))
        return residuals

    def run(self, peer: str, budget: int, target: float, seed: int = 0) -> list[float]:
        """The best NSE after each run."""
        self.budget, self.target, self.trace = budget, target, []
        with contextlib.suppress(Enough), contextlib.redirect_stdout(io.StringIO()):
            PEERS[peer](self, seed)
        return self.trace


def _dfo_ls(box: BlackBox, seed: int) -> None:
    import dfols

    np.random.seed(seed)
    cube = np.zeros(len(box.start)), np.ones(len(box.start))
    dfols.solve(box, box.start.copy(), bounds=cube, rhobeg=0.15, rhoend=1e-4, maxfun=box.budget + 1)


class SpotpySetup:
    def __init__(self, box: BlackBox, sign: int) -> None:
        from spotpy.parameter import Uniform

        self._box, self._sign = box, sign
        self._ranges = [Uniform(f"x{at}", 0, 1, minbound=0, maxbound=1) for at in range(len(box.start))]

    def parameters(self) -> Any:
        from spotpy.parameter import generate

        return generate(self._ranges)

    def simulation(self, point: Any) -> list[float]:
        return [float(np.linalg.norm(self._box(np.fromiter(point, float))) ** 2)]

    def evaluation(self) -> list[float]:
        return [0.0]

    def objectivefunction(self, simulation: list[float], evaluation: list[float], params: Any = None) -> float:
        return self._sign * simulation[0]


def _dds(box: BlackBox, seed: int) -> None:
    from spotpy.algorithms import dds

    dds(SpotpySetup(box, -1), dbformat="ram", random_state=seed).sample(box.budget, x_initial=box.start.copy())


def _sce_ua(box: BlackBox, seed: int) -> None:
    from spotpy.algorithms import sceua

    sceua(SpotpySetup(box, 1), dbformat="ram", random_state=seed).sample(10 * box.budget, ngs=3)


PEERS: dict[str, Callable[[BlackBox, int], None]] = {"DFO-LS": _dfo_ls, "DDS": _dds, "SCE-UA": _sce_ua}
