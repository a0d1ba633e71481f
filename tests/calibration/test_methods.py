"""What every search method promises, with every objective."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from stormfit.calibration.methods.registry import METHODS
from stormfit.errors import InputError
from stormfit.scoring.objectives import KINDS, ObjectiveName
from stormfit.series.dataset import Dataset
from stormfit.swmm.engine.run import Output
from stormfit.work import local_host
from tests.calibration.support import RUNOFF, SMALL, Watched, cancelled_after, flow_gauges, run, small_twin

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
@pytest.mark.parametrize("objective", get_args(ObjectiveName))
def test_improves_the_objective_in_its_own_direction(twin, host, method, objective):
    result = run(twin, host, method=method, objective=objective, max_runs=40).result
    gain = result.objective_after - result.objective_before
    assert gain > 0 if KINDS[objective].is_efficiency else gain < 0
    assert result.scores["calibration"].after.nse > result.scores["calibration"].before.nse
    assert all(each.min <= each.value <= each.max for each in result.parameters)


@pytest.mark.parametrize("objective", ["nse", "kge", "rmse"])
def test_the_objective_is_the_metric_of_that_name(twin, host, objective):
    result = run(twin, host, objective=objective).result
    scores = result.scores["calibration"]
    assert result.objective_before == pytest.approx(getattr(scores.before, objective), rel=1e-6)
    assert result.objective_after == pytest.approx(getattr(scores.after, objective), rel=1e-6)


@pytest.mark.parametrize("method", ["auto", "complex"])
def test_finds_the_truth(twin, host, method):
    for parameter in run(twin, host, method=method).result.parameters:
        assert parameter.value == pytest.approx(twin.truth[parameter.id], rel=0.06)


@every_method
def test_never_delivers_a_worse_model(twin, host, method):
    """No other value in the given range is as good as the model's own."""
    side = {"min": 1, "max": 2} if twin.truth[RUNOFF[0]["name"]] < 1 else {"min": 0.4, "max": 1}
    outcome = run(twin, host, method=method, parameters=[RUNOFF[0] | side], max_runs=12)
    assert outcome.files["model.inp"] == twin.model.source.data
    assert outcome.result.objective_after == outcome.result.objective_before
    assert "unchanged" in [warning.code for warning in outcome.result.warnings]


@every_method
@pytest.mark.parametrize("limit", [{}, {"target": -100}, {"max_seconds": 1e-6}])
def test_a_range_that_leaves_out_the_models_own_value_is_kept_to(twin, host, method, limit):
    """Though every value in it fits worse."""
    outcome = run(twin, host, method=method, parameters=[RUNOFF[0] | {"min": 1.5, "max": 1.6}], max_runs=12, **limit)
    result = outcome.result
    assert 1.5 <= result.parameters[0].value <= 1.6
    assert len(result.changes) == 4 and all(1.499 < each.new / each.old < 1.601 for each in result.changes)
    assert result.objective_after < result.objective_before and result.provenance.proof_run


def test_a_range_to_set_holds_every_element(twin, host):
    width = {"name": "subcatchment.width", "mode": "set", "min": 85, "max": 95}
    changes = run(twin, host, parameters=[width]).result.changes
    assert len(changes) == 4 and all(85 <= each.new <= 95 for each in changes)


def test_such_a_range_needs_a_second_run(twin, host):
    with pytest.raises(InputError, match="leaves out the model's own value"):
        run(twin, host, parameters=[RUNOFF[0] | {"min": 1.5, "max": 1.6}], max_runs=1)


@pytest.mark.parametrize(
    ("method", "budget"),
    [(method, budget) for method in METHODS for budget in (1, 2, 3, 7, 37) if method != "grnn" or budget > 3],
)
def test_keeps_to_its_budget(twin, host, method, budget):
    watched = Watched(host.runner)
    outcome = run(twin, replace(host, runner=watched), method=method, max_runs=budget)
    assert len(watched.full) == outcome.result.runs.full == len(outcome.trials) <= budget
    assert outcome.result.provenance.proof_run


def test_a_budget_of_37_is_spent_to_the_last_run(twin, host):
    result = run(twin, host, method="complex", parameters=None, max_runs=37).result
    assert (result.runs.full, result.stop_reason) == (37, "max_runs")


@every_method
def test_validation_readings_do_not_steer(twin, host, method):
    later = twin.dataset.columns[0].times > np.datetime64("2024-04-01T10:00")
    columns = tuple(
        replace(each, values=np.where(later, 1.5 * each.values, each.values)) for each in twin.dataset.columns
    )
    first, second = (
        run(each, host, method=method, objective=None, max_runs=20)
        for each in (twin, replace(twin, dataset=Dataset(columns)))
    )
    assert first.trials == second.trials
    assert first.files == second.files
    assert first.result.scores["validation"] != second.result.scores["validation"]


@every_method
def test_the_same_seed_gives_the_same_answer_on_any_number_of_cores(twin, host, method):
    with local_host(1) as alone:
        first, second = (run(twin, each, method=method, seed=5, max_runs=20) for each in (host, alone))
    assert first.result == second.result
    assert first.trials == second.trials


@pytest.mark.parametrize("method", ["grnn", "complex"])
def test_another_seed_tries_other_points(twin, host, method):
    first, second = (run(twin, host, method=method, seed=seed, max_runs=10).trials for seed in (1, 2))
    assert first != second


@every_method
def test_stops_at_the_target_with_a_proof_run(twin, host, method):
    result = run(twin, host, method=method, target=0.96).result
    assert (result.stop_reason, result.provenance.proof_run) == ("target", True)
    assert result.scores["calibration"].after.nse >= 0.96


def test_stops_when_time_is_up(twin, host):
    result = run(twin, host, max_seconds=1e-6).result
    assert (result.stop_reason, result.runs.full) == ("max_seconds", 1)


@every_method
def test_a_cancelled_search_keeps_its_best(twin, host, method):
    outcome = run(twin, cancelled_after(host, 2 if method == "auto" else 12), method=method)
    result = outcome.result
    assert result.stop_reason == "cancelled"
    assert result.objective_after == pytest.approx(max(trial.objective for trial in outcome.trials))
    assert result.objective_after > result.objective_before
    assert result.provenance.proof_run == ("validation" in result.scores)
    assert result.provenance.proof_run != ("no_proof_run" in [warning.code for warning in result.warnings])


@every_method
def test_failed_runs_are_recorded_and_the_search_goes_on(twin, host, method):
    class Crashing(Watched):
        def run(self, runs):
            for each in runs:
                self.full += [] if each.cheap else [each]
                crashes = not each.cheap and len(self.full) == 3
                yield Output(error="The engine crashed.") if crashes else next(self.runner.run([each]))

    outcome = run(twin, replace(host, runner=Crashing(host.runner)), method=method, events=None, max_runs=40)
    assert outcome.result.runs.failed == 1
    assert [trial.error for trial in outcome.trials if trial.status == "failed"] == ["The engine crashed."]
    assert outcome.result.scores["calibration"].after.nse > 0.97


@every_method
@pytest.mark.parametrize("routing", ["KINWAVE", "DYNWAVE"])
def test_a_parameter_that_cannot_reach_the_gauge_is_left_alone(host, method, routing):
    above, below = ({"id": zone, "elements": [f"S{zone}_0", f"S{zone}_1"]} | RUNOFF[0] for zone in "10")
    twin = small_twin(host, replace(SMALL, routing=routing, routing_seconds=20), flow_gauges("P1_0"), [above, below])
    result = run(twin, host, method=method, max_runs=20).result
    assert (result.parameters[1].verdict, result.parameters[1].value) == ("no_effect", 1)
    assert {change.parameter for change in result.changes} == {"1"}
