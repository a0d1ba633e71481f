import pytest

from stormfit.comparison.compare import compare
from stormfit.comparison.spec import ComparisonSpec
from stormfit.learning.result import InputEffect
from stormfit.learning.spec import TrainingSpec
from stormfit.learning.train import train
from stormfit.sensitivity.spec import SweepSpec
from stormfit.sensitivity.sweep import sweep
from stormfit.simulation.simulate import simulate
from stormfit.simulation.spec import SimulationSpec
from tests.report.support import BOLD, Report, with_result


@pytest.fixture(scope="module")
def trainings(river, host):
    common = {"flow": "flow", "rain": ["rain"], "method": "dynamic_regression", "lags": 4, "memory": False}
    return {mode: train(river, TrainingSpec(mode=mode, **common), host) for mode in ("forecast", "simulation")}


@pytest.mark.parametrize("observed", [True, False])
def test_a_simulation_is_judged_only_against_observations(study, host, observed):
    model, dataset, spec = study
    spec = SimulationSpec(gauges=spec["gauges"], events=spec["events"] if observed else None)
    report = Report(simulate(model, dataset if observed else None, spec, host))
    assert ("The model does not meet" if observed else "have not been judged") in report.text("verdict")
    assert ("scorecard" in report.sections) == bool(report.traces("Observed")) == observed
    assert report.traces("Simulated")


def test_a_cross_shows_each_arm_alone(study, host):
    model, dataset, spec = study
    outcome = sweep(model, dataset, SweepSpec(**spec, design="cross", levels=4), host)
    report = Report(outcome)
    assert report.text("verdict").startswith("NSE depends most on subcatchment.width.")
    assert len(report.download("runs.csv")) == len(outcome.trials)
    assert report.traces("Range of all runs") and report.traces("Best run")
    arms = [
        each for each in report.figures if each["layout"]["xaxis"].get("title") == {"text": "subcatchment.width (m)"}
    ]
    assert arms and all(each["data"][0]["x"] == pytest.approx([1, 4, 7, 10]) for each in arms)


@pytest.mark.parametrize(
    ("design", "said"),
    [
        ({"design": "morris", "samples": 2}, "Morris's μ*"),
        ({"design": "sobol", "samples": 2, "indices": True}, "Sobol's indices"),
        ({"design": "lhs", "samples": 3}, "The model was run with 3 sets"),
    ],
)
def test_sweeps_without_observations(study, host, design, said):
    model, _, spec = study
    report = Report(sweep(model, None, SweepSpec(**spec, **design), host))
    assert said in report.text() and "NSE" not in report.text()
    assert len(report.row("Peak at outlet (L/s)")) >= 4


def test_a_forecast_is_held_against_persistence(trainings):
    outcome = trainings["forecast"]
    report, baselines = Report(outcome), outcome.result.baselines
    assert "forecast 1 day ahead" in report.text() and "It beats persistence" in report.text("verdict")
    assert float(report.row("Persistence, test")[4]) == pytest.approx(baselines.persistence.rmse, 0.01)
    assert len(report.download("storms.csv")) == len(outcome.result.storms) > 10
    unbeaten = baselines.model_copy(update={"persistence": baselines.persistence.model_copy(update={"rmse": 1e-9})})
    assert "does not beat persistence" in Report(with_result(outcome, baselines=unbeaten)).text("verdict")


def test_inputs_that_matter(trainings):
    effects = [
        InputEffect(input="calendar", effect=1, matters=False),
        InputEffect(input=BOLD, effect=-60, matters=True),
    ]
    report = Report(with_result(trainings["simulation"], input_effects=effects))
    assert f"clear difference in validation: {BOLD}." in report.text("inputs")
    assert report.figures[-1]["layout"]["yaxis"]["ticktext"] == ["&lt;b&gt;x&lt;/b&gt;", "calendar"]
    assert "persistence" not in report.text().lower()


def test_a_comparison_ranks_forecasts_apart(trainings):
    outcome = compare(trainings, ComparisonSpec(area={"value": 5, "unit": "km2"}))
    report, [forecast, simulation] = Report(outcome), outcome.result.models
    assert report.text("verdict").startswith(simulation.label) and "ranked apart" in report.text("verdict")
    assert report.traces(forecast.label) and report.traces(simulation.label)
    assert "Runoff (mm)" in report.text("storms")
