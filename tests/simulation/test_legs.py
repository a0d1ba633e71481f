"""Storms that are routed side by side, against the whole model."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from stormfit.calibration.spec import CalibrationSpec
from stormfit.files import Upload
from stormfit.simulation import legs
from stormfit.simulation.shortcuts import SIDE_BY_SIDE, candidates
from stormfit.simulation.simulator import Simulator
from stormfit.swmm.model import read_model
from stormfit.work import local_host
from tests.calibration.support import RUNOFF, flow_gauges, run, small_twin
from tests.planning.support import planned
from tests.twins.networks import MadeUpNetwork
from tests.twins.twin import make_twin

STORMY = MadeUpNetwork(zones=2, pipes=3, days=4, storms=6, routing_seconds=5)
EVENTS = [
    {"start": str(start), "end": str(start + timedelta(hours=4)), "use": "calibration"}
    for start in STORMY.storm_starts()
]


class Batches:
    """A runner that keeps the full runs that were passed together."""

    def __init__(self, runner):
        self.runner, self.full = runner, []

    def run(self, runs):
        runs = list(runs)
        self.full += [] if runs[0].cheap else [runs]
        return self.runner.run(runs)


@pytest.fixture(autouse=True)
def _small_runs_count_as_large(monkeypatch):
    monkeypatch.setattr(legs, "LEAST_WORK", legs.LEAST_WORK / 10)
    monkeypatch.setattr(legs, "START_WORK", legs.START_WORK / 100)


@pytest.fixture(scope="module")
def twin(host):
    return small_twin(host, STORMY, events=EVENTS)


def study_of(twin, model=None):
    return planned(model or twin.model, twin.dataset, CalibrationSpec(**twin.spec)).study


def test_the_legs_give_the_whole_models_flows(host, twin):
    """The soil does not dry between these storms, so legs that began afresh would be far out."""
    study = study_of(twin)
    shortcut = candidates(study)[0]
    whole, short = Simulator(study, host.runner).baseline_beside(shortcut)
    assert len(shortcut.legs) == 6
    assert np.all(np.diff(short.times) > 0) and len(short.times) >= 6 * 4 * 12
    true = whole.values[np.searchsorted(whole.times, short.times)]
    assert short.values == pytest.approx(true, abs=0.01 * float(true.max()))


def test_the_check_goes_beside_the_baseline_and_the_cores_change_nothing(host, twin):
    batches = Batches(host.runner)
    outcome = run(twin, replace(host, runner=batches))
    first, *steps, last = ([each.proof for each in batch] for batch in batches.full)
    assert SIDE_BY_SIDE in outcome.result.provenance.shortcuts
    assert (first, last) == ([True, *[False] * 6], [True])
    assert steps and all(step == [False] * 6 for step in steps)
    assert outcome.result.objective_after == outcome.trials[-1].objective > 0.99
    with local_host(1 if host.runner.pool.size > 1 else 2) as other:
        assert run(twin, other).trials == outcome.trials


def test_no_check_is_spent_on_a_target_that_one_step_reaches(host, twin):
    result = run(twin, host, target=0.995).result
    assert (result.runs.full, result.provenance.shortcuts) == (2, [])


@pytest.mark.parametrize(
    "network",
    [replace(STORMY, routing_seconds=60), replace(STORMY, pipes=200, routing="KINWAVE", routing_seconds=300)],
    ids=["a quick run", "mostly hydrology"],
)
def test_legs_are_not_used_where_they_would_add_much(twin, network):
    assert {len(each.legs) for each in candidates(study_of(twin, read_model(network.upload())))} == {1}


def test_legs_that_lose_what_a_pond_holds_are_dropped(host):
    network = replace(STORMY, zones=1, days=12, routing_seconds=4, pipes=2, routing="KINWAVE", storms=3)
    text = network.upload().data.replace(b"[OUTFALLS]\nOut 0 FREE", b"[STORAGE]\nOut -3 3 0 FUNCTIONAL 0 0 900")
    text += b"[OUTFALLS]\nSea -5 FREE\n[OUTLETS]\nLeak Out Sea 0 FUNCTIONAL/DEPTH 0.5 1\n"
    events = [{"start": str(start), "end": str(start + timedelta(hours=30))} for start in network.storm_starts()]
    gauges = [*flow_gauges("P0_0"), {"column": "pond", "node": "Out", "variable": "depth"}]
    events = [each | {"use": "calibration"} for each in events]
    pond = make_twin(read_model(Upload(text, "pond.inp")), gauges, host, 1, RUNOFF[:1], events, scatter=0, noise=0)
    assert len(candidates(study_of(pond))[0].legs) == 3
    result = run(pond, host).result
    assert SIDE_BY_SIDE not in result.provenance.shortcuts
    assert result.parameters[0].value == pytest.approx(pond.truth[RUNOFF[0]["name"]], rel=0.01)
