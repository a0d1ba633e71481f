"""Sets a search up, lets its method work, and proves the best run."""

from contextlib import suppress

import numpy as np

from stormfit.arrays import Mask
from stormfit.calibration.baseline import Baseline, backwater_matters
from stormfit.calibration.full_runs import FullRuns
from stormfit.calibration.methods.problem import Problem, Stop
from stormfit.calibration.methods.registry import METHODS
from stormfit.calibration.methods.result import Found
from stormfit.calibration.progress import TrialLog
from stormfit.calibration.spec import CalibrationSpec
from stormfit.calibration.surrogate.surrogates import Surrogates
from stormfit.errors import InputError
from stormfit.planning.plan import Plan
from stormfit.scoring.objectives import Objective
from stormfit.scoring.readings import Readings
from stormfit.simulation.simulator import Simulator
from stormfit.swmm.engine.run import Output
from stormfit.work import Host


class Search:
    def __init__(self, spec: CalibrationSpec, planned: Plan, output: Output, simulator: Simulator, host: Host,
                 started: float, first_check: Output | None = None) -> None:  # fmt: skip
        """`output` is the run of the model as uploaded, and `first_check` its run by the first shortcut."""
        study, space = planned
        readings = Readings(study, output.times)
        if not readings.records:
            raise InputError("No calibration event has readings that vary while the model reports.", "nothing_to_fit")
        objective = Objective(spec.objective or "balanced", readings, spec.criteria, spec.pull or 0, space.origin)
        self.log = TrialLog(host, objective, spec.max_runs, METHODS[spec.method.name].usual_runs)
        self.baseline = Baseline(simulator, space, readings, objective, self.log, output)
        self.runs = FullRuns(spec, self.baseline, started, first_check)
        self.surrogates = Surrogates(simulator, space, readings, objective, host.cancel)
        self.found = Found()
        self._spec = spec
        self.problem = Problem(
            start=space.start,
            bounds=space.bounds,
            runs=self.runs,
            surrogate=lambda centre: self.surrogates.at(centre, self.runs.known),
            target=self.runs.target,
            random=np.random.default_rng(spec.seed),
            space=space,
            readings=readings,
            rainfall=study.rainfall,
        )

    def run(self) -> None:
        """Leaves the best in `runs`, also if it ends by `Cancelled`."""
        with suppress(Stop):
            self.runs.check_limits()
            if len(self.problem.start):
                self.runs.free = self._reaching_a_gauge()
                self.found = METHODS[self._spec.method.name].search(self.problem, self._spec.method)
            else:
                self.runs.evaluate([self.problem.start], more_to_come=0)
        self.log.report("checking the result")
        self.runs.prove()

    def _reaching_a_gauge(self) -> Mask:
        inflows = self.surrogates.prepare()
        if (
            inflows.below
            and self.runs.left > 1
            and backwater_matters(self.baseline, self.runs.shortcuts, inflows.below)
        ):
            inflows.reaching |= inflows.below
        return np.isin(np.arange(len(self.problem.start)), list(inflows.reaching))
