"""Made-up twins, small enough to calibrate in a moment."""

import threading
from dataclasses import replace

from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.search import Search
from stormfit.calibration.spec import CalibrationSpec
from stormfit.planning.plan import Plan
from stormfit.simulation.simulator import Simulator
from stormfit.swmm.engine.runner import LocalRunner
from stormfit.swmm.model import read_model
from tests.planning.support import planned
from tests.twins.networks import MadeUpNetwork
from tests.twins.twin import make_twin

SMALL = MadeUpNetwork(zones=2, pipes=2, days=1, storms=2, routing="KINWAVE", routing_seconds=60)
STORMS = [
    {"id": "first", "start": "2024-04-01T00:00:00", "end": "2024-04-01T08:00:00", "use": "calibration"},
    {"id": "second", "start": "2024-04-01T12:00:00", "end": "2024-04-01T20:00:00", "use": "validation"},
]
RUNOFF = [
    {"name": "subcatchment.imperviousness", "mode": "scale", "min": 0.4, "max": 1.4},
    {"name": "subcatchment.width", "mode": "scale", "min": 0.1, "max": 3},
]


def flow_gauges(*links):
    return [{"column": link, "link": link, "variable": "flow"} for link in links]


def small_twin(host, network=SMALL, gauges=None, parameters=RUNOFF, events=STORMS, **options):
    options = {"scatter": 0, "noise": 0.02, "seed": 1} | options
    gauges = gauges or flow_gauges(*network.meters)
    return make_twin(read_model(network.upload()), gauges, host, parameters=parameters, events=events, **options)


def run(twin, host, **fields):
    return calibrate(twin.model, twin.dataset, CalibrationSpec(**twin.spec | fields), host)


def search_of(twin, host, **fields):
    study, space = planned(twin.model, twin.dataset, CalibrationSpec(**twin.spec | fields))
    simulator = Simulator(study, host.runner)
    baseline = simulator.baseline()
    return Search(study.spec, Plan(study, space), baseline, simulator, host, 0)


class Watched:
    """A runner that keeps the full runs that pass through it."""

    def __init__(self, runner):
        self.runner, self.full = runner, []

    def run(self, runs):
        return self.runner.run(self._noted(runs))

    def _noted(self, runs):
        for each in runs:
            self.full += [] if each.cheap else [each]
            yield each


def cancelled_after(host, trials):
    cancel = threading.Event()
    runner = LocalRunner(host.runner.pool, cancel)
    return replace(host, runner=runner, cancel=cancel, on_trial=lambda trial: trial.number >= trials and cancel.set())
