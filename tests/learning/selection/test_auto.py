import threading
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from stormfit.errors import Cancelled
from stormfit.learning.features.matrix import FeatureConfig
from stormfit.learning.methods.registry import METHODS
from stormfit.learning.model import ModelCandidate
from stormfit.learning.records.layout import choose_layout
from stormfit.learning.records.record import read_record
from stormfit.learning.records.split import split_record
from stormfit.learning.selection.averaging import trimmed, weigh
from stormfit.learning.selection.members import choose_members
from stormfit.learning.selection.screening import design
from stormfit.learning.selection.search import ValidatedCandidate, validate
from stormfit.learning.train import train
from stormfit.processes.pool import ProcessPool
from stormfit.series.dataset import Column, Dataset
from tests.learning.made_up import LINEAR, at, catchment, edited, predictor, series, showers, spec, stamps

DATA = Dataset((*catchment(500).columns, Column("far away", stamps(500), showers(500, seed=9), "mm")))
SPEC = spec(rain=["rain", "far away"], test_from=at(380))


@pytest.fixture(scope="module")
def run(host):
    progress, trials = [], []
    return train(DATA, SPEC, replace(host, on_progress=progress.append, on_trial=trials.append)), progress, trials


def test_it_beats_the_linear_model_on_a_catchment_that_is_not_linear(run, host):
    linear = train(DATA, spec(test_from=at(380), **LINEAR), host).result.scores.test.nse
    assert 1 - run[0].result.scores.test.nse < 0.5 * (1 - linear)


def test_the_leaderboard_ranks_every_method(run):
    board = run[0].result.leaderboard
    assert {each.method for each in board} == set(METHODS)
    assert {each.settings.get("kernel") for each in board} == {None, "linear", "polynomial", "rbf", "sigmoid"}
    assert [each.validation_rmse for each in board] == sorted(each.validation_rmse for each in board)
    assert sum(each.weight for each in board) == pytest.approx(1)


def test_the_experiment_finds_the_gauge_that_matters(run):
    matters = {each.input: each.matters for each in run[0].result.input_effects}
    assert (matters["rain"], matters["far away"]) == (True, False)
    found = predictor(run[0]).predict(Dataset((DATA.column("rain"),)))
    assert found.values == pytest.approx(series(run[0], "predicted").values)


def test_progress_only_rises(run):
    outcome, progress, trials = run
    assert trials == outcome.trials
    assert np.diff([each.fraction for each in progress]).min() >= -1e-12
    assert progress[-1].best == outcome.result.leaderboard[0].validation_nse


def test_neither_test_flows_nor_the_number_of_processes_change_what_is_fitted(run, host):
    with ProcessPool(1) as pool:
        other = train(edited(DATA, "flow", slice(380, None), np.arange(120) * 50), SPEC, replace(host, pool=pool))
    assert other.files == run[0].files
    assert other.result.leaderboard == run[0].result.leaderboard
    assert other.result.scores.validation == run[0].result.scores.validation


def test_cancel_keeps_the_best_so_far(host):
    cancel = threading.Event()
    with ProcessPool(1) as pool:
        stopping = replace(host, pool=pool, cancel=cancel, on_trial=lambda trial: trial.number == 3 and cancel.set())
        outcome = train(DATA, SPEC, stopping)
        assert (outcome.result.stop_reason, len(outcome.trials)) == ("cancelled", 3)
        assert outcome.result.scores.validation.nse == pytest.approx(max(each.objective for each in outcome.trials))
        assert "cancelled" in [each.code for each in outcome.result.warnings]
        assert len(predictor(outcome).predict(DATA).values) == 500
        with pytest.raises(Cancelled):
            train(DATA, SPEC, stopping)


@pytest.mark.parametrize("stage", ["fitting the predictor", "scoring"])
def test_the_last_stages_stop_at_a_cancel_and_deliver_the_validated_model(host, stage):
    cancel = threading.Event()
    stopping = replace(host, cancel=cancel, on_progress=lambda progress: progress.stage == stage and cancel.set())
    outcome = train(DATA, spec(**LINEAR), stopping)
    assert outcome.result.stop_reason == "cancelled"
    validated, predicted = series(outcome, "validation"), series(outcome, "predicted")
    assert predicted.values[np.isin(predicted.times, validated.times)][-20:] == pytest.approx(validated.values[-20:])


def test_a_cancelled_job_with_a_slow_model_scores_the_rows_around_the_start_of_the_test(host, monkeypatch):
    monkeypatch.setattr("stormfit.learning.train.SECONDS_TO_SCORE_CANCELLED", 0)
    cancel = threading.Event()
    result = train(DATA, spec(**LINEAR), replace(host, cancel=cancel, on_trial=lambda _: cancel.set())).result
    assert (result.scores.train.count, result.scores.test.count) == (50, 50)
    assert "partly_scored" in [each.code for each in result.warnings]


def test_a_fault_in_a_method_is_not_taken_for_bad_numbers(monkeypatch):
    monkeypatch.setattr(METHODS["rbf"].module, "fit", lambda *_: np.ones(2) + np.ones(3))
    training_data = split_record(read_record(DATA, choose_layout(DATA, SPEC)), SPEC).training_data
    candidate = ModelCandidate(options=METHODS["rbf"].options(), features=FeatureConfig(lags=1))
    with pytest.raises(ValueError, match="broadcast"):
        validate(candidate, training_data, training_data.folds(), [None] * 3)
    monkeypatch.setattr(METHODS["rbf"].module, "fit", lambda *_: np.linalg.inv(np.zeros((2, 2))))
    predicted, last_fit = validate(candidate, training_data, training_data.folds(), [None] * 3)
    assert np.isnan(predicted).all()
    assert last_fit is None


@pytest.mark.parametrize("factors", [1, 2, 3, 5, 8, 9, 41])
def test_the_design_is_balanced_and_orthogonal(factors):
    signs = 2 * design(factors) - 1
    assert not signs.sum(axis=0).any()
    assert np.array_equal(signs.T @ signs, len(signs) * np.eye(factors))


class TestAveraging:
    NONE = np.zeros(3, bool)

    def test_twice_the_squared_error_gets_a_quarter_of_the_weight(self):
        errors = np.sqrt([[1.0], [1.0], [2.0]]) * np.resize([1, -1], 60)
        assert weigh(errors, self.NONE) == pytest.approx([4 / 9, 4 / 9, 1 / 9])

    def test_a_perfect_model_stands_alone(self):
        assert weigh(np.array([[1.0], [0.0], [2.0]]) * np.ones(9), self.NONE).tolist() == [0, 1, 0]

    def test_slow_and_slight_models_are_left_out(self):
        kept = trimmed(np.array([0.3, 0.48, 0.2, 0.02]), np.array([5, 5, 1, 1]), 9)
        assert kept == pytest.approx([0, 0.48 / 0.68, 0.2 / 0.68, 0])

    def test_the_simple_model_leads_until_it_is_beaten_in_several_storms(self):
        def its_weight(storms):
            errors = np.random.default_rng(0).normal(size=(2, 3000))
            errors[1, 50 : 300 * storms : 300] = 100
            return weigh(errors, np.array([False, True]))[1]

        assert its_weight(1) > 0.7
        assert its_weight(8) < 0.1


def test_one_model_is_delivered_on_request(run, host):
    alone = train(DATA, spec(test_from=at(380), method={"name": "auto", "combine": False}), host).result
    assert [each.weight for each in alone.leaderboard if each.weight] == [1]
    assert run[0].result.method == "average" != alone.method


@pytest.mark.parametrize(("minutes", "expected"), [(5, "bpnn"), (60, "grnn")])
def test_a_slow_leader_gives_way_at_short_steps(host, minutes, expected):
    ranked = [
        ValidatedCandidate(
            size,
            ModelCandidate(options=METHODS[name].options(), features=FeatureConfig(lags=1)),
            np.full(60, size),
            size**2,
            None,
        )
        for size, name in ((1, "grnn"), (2, "bpnn"))
    ]
    layout = SimpleNamespace(rain=["rain"], lead=0, steps=SimpleNamespace(days=minutes / 1440))
    search = SimpleNamespace(
        ranked=ranked, map=host.pool.map, training_data=SimpleNamespace(record=SimpleNamespace(layout=layout))
    )
    [(tried, weight)] = choose_members(search, SPEC, ())
    assert (tried.candidate.options.name, weight) == (expected, 1)
