"""What keeps a large job's memory in proportion, with its bounds made small."""

import pickle

import numpy as np
import pytest

from stormfit.calibration import full_runs
from stormfit.calibration.surrogate import inflows
from stormfit.scoring import readings
from tests.calibration.support import run, search_of, small_twin
from tests.twins.networks import MadeUpNetwork


def test_a_gauge_holds_derivatives_only_for_the_zones_above_it(host):
    twin = small_twin(host, MadeUpNetwork(zones=7, pipes=1, routing="KINWAVE"), parameters=None, events=None)
    problem = search_of(twin, host).problem
    blocks = problem.surrogate(problem.runs.known[0]).jacobian(problem.start).blocks
    assert [len(block.rows) for block in blocks] == [7 * zones + 1 for zones in (7, 3, 3, 1, 1, 1, 1)]


@pytest.mark.parametrize("objective", ["balanced", "nse", "log_nse", "kge", "rmse", "criteria"])
def test_the_normal_equations_give_the_slope_of_the_misfit(host, objective):
    problem = search_of(small_twin(host), host, objective=objective, pull=0).problem
    (centre,) = problem.runs.known
    surrogate = problem.surrogate(centre)
    jacobian, misfit = surrogate.jacobian(centre.point), surrogate.objective.misfit
    slopes = [(misfit(centre.simulated + jacobian.along(step)) - centre.loss) / 1e-6 for step in 1e-6 * np.eye(2)]
    moment = surrogate.objective.linearise(centre.point, centre.simulated, jacobian).moment
    assert -moment * (1 if objective in ("kge", "rmse") else 2) == pytest.approx(slopes, rel=0.02)


@pytest.mark.parametrize("form", [{}, {"form": "mean", "stamp": "end"}])
def test_a_search_on_a_sample_finds_the_same_and_is_scored_on_all(host, monkeypatch, form):
    network = MadeUpNetwork(zones=2, pipes=2, days=1, storms=2, routing="KINWAVE", routing_seconds=60, report_minutes=1)
    twin = small_twin(host, network)
    gauges = [gauge | form for gauge in twin.spec["gauges"]]
    on_all = run(twin, host, gauges=gauges).result
    monkeypatch.setattr(readings, "MOST_READINGS", 200)
    monkeypatch.setattr(inflows, "JACOBIAN_NUMBERS", 800)
    monkeypatch.setattr(inflows, "BATCH_NUMBERS", 1)
    monkeypatch.setattr(inflows, "CACHED_NUMBERS", 1)
    search, result = search_of(twin, host, gauges=gauges), run(twin, host, gauges=gauges).result
    assert len(search.problem.readings.observed) <= 200 and search.surrogates.prepare().grid.step == 180
    assert result.objective_before == pytest.approx(on_all.objective_before, abs=1e-12)
    assert result.objective_after == pytest.approx(result.scores["calibration"].after.nse, abs=1e-12)
    assert result.objective_after == pytest.approx(on_all.objective_after, abs=3e-4)


def test_an_outcomes_series_are_sent_without_copies(host):
    series = [each for each in run(small_twin(host), host).series if each.name != "rain"]
    in_place = []
    pickle.dumps(series, 5, buffer_callback=in_place.append)
    assert len(in_place) >= len(series) == 10
    assert len({id(each.times) for each in series}) <= 3


def test_old_runs_are_forgotten_but_not_the_best(host, monkeypatch):
    twin = small_twin(host)
    runs = search_of(twin, host).runs
    monkeypatch.setattr(full_runs, "KNOWN_NUMBERS", 4 * len(runs.known[0].simulated))
    truth = search_of(twin, host).problem.space.point(list(twin.truth.values()))
    made = runs.evaluate([truth, *np.random.default_rng(0).random((9, 2))])
    assert len(made) == 10 and len(runs.known) == 4
    assert made[0] in runs.known and made[-1] in runs.known
