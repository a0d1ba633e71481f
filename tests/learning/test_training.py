"""Training jobs and their predictors, from a dataset to numbers."""

import io
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from stormfit.errors import InputError
from stormfit.files import Upload
from stormfit.learning.methods.registry import METHODS
from stormfit.learning.predictor import Predictor
from stormfit.learning.result import TrainingResult
from stormfit.learning.train import train
from stormfit.series.dataset import Dataset
from stormfit.series.read import read_dataset
from tests.learning import made_up
from tests.learning.made_up import DAY, FORECAST, LINEAR, at, changed, cut, dataset, edited, predictor, series, spec

DATA = made_up.catchment()
RAIN, FLOW, TIMES = DATA.column("rain").values, DATA.column("flow").values, made_up.stamps(800)
EXACT = LINEAR | {"method": {"name": "dynamic_regression", "penalty": 0}, "memory": False}


@pytest.fixture(scope="module")
def forecast(host):
    return train(DATA, spec(test_from=at(600), **LINEAR | FORECAST), host)


def test_scores_follow_from_the_series(forecast):
    result, predicted = forecast.result, series(forecast, "predicted").values[-202:-2]
    assert result.scores.test.count == result.baselines.persistence.count == 200
    assert result.scores.test.mse == pytest.approx(np.mean((predicted - FLOW[600:]) ** 2))
    assert result.baselines.persistence.mse == pytest.approx(np.mean((FLOW[598:-2] - FLOW[600:]) ** 2))
    assert result.scores.validation.nse == pytest.approx(result.leaderboard[0].validation_nse)
    assert [(each.use, each.end) for each in result.periods] == [
        ("train", at(598)),
        ("validation", at(598)),
        ("test", at(799)),
    ]
    assert TrainingResult.model_validate_json(result.model_dump_json()) == result


def test_each_storm_is_scored_beside_persistence(forecast):
    storm = forecast.result.storms[-1]
    rows = (np.datetime64(storm.start) <= TIMES) & (np.datetime64(storm.end) >= TIMES)
    assert storm.use == "test"
    assert (storm.observed.peak, storm.rain_depth) == pytest.approx((FLOW[rows].max(), RAIN[rows].sum()))
    assert storm.observed.volume == pytest.approx(np.trapezoid(FLOW[rows], dx=3600))
    mse = {row.stage: row.value for row in forecast.metrics if (row.event, row.metric) == (storm.id, "mse")}
    assert mse == {"predicted": storm.scores.mse, "persistence": storm.persistence.mse}


@pytest.mark.parametrize("name", METHODS)
def test_every_method_beats_persistence_and_survives_storage(host, name):
    options = {option: values[0] for option, values in METHODS[name].choices.items()} | {"name": name}
    options |= {"epochs": 20} if name == "bpnn" else {}
    outcome = train(DATA, spec(**LINEAR | FORECAST | {"method": options}), host)
    assert outcome.result.method == name
    assert outcome.result.scores.test.nse > outcome.result.baselines.persistence.nse
    assert predictor(outcome).predict(DATA).values == pytest.approx(series(outcome, "predicted").values, abs=1e-9)


def test_every_cluster_is_scored(host):
    method = {"name": "clustered_rbf", "spread": 1, "max_neurons": 5}
    result = train(DATA, spec(**LINEAR | {"method": method}), host).result
    assert {each.settings["clusters"] for each in result.leaderboard} == {2, 3, 4, 6}
    assert len(result.clusters) == result.settings["clusters"]
    assert sum(each.test.count for each in result.clusters) == result.scores.test.count


@pytest.mark.parametrize("strategy", ["direct", "recursive"])
@pytest.mark.parametrize("known", [[], ["rain"]])
def test_a_known_linear_reservoir_is_forecast_exactly(host, strategy, known):
    flow = np.convolve(RAIN, 0.8 ** np.arange(800))[:800]
    fields = EXACT | {"mode": "forecast", "lead_steps": 3, "strategy": strategy, "future_inputs": known}
    outcome = train(dataset(TIMES, flow=flow, rain=RAIN), spec(**fields), host)
    assert (outcome.result.scores.test.rmse < 1e-6) == bool(known)


def test_a_recursive_forecast_assumes_that_the_rain_stops(host):
    flow = np.convolve(RAIN, np.r_[0, 0.8 ** np.arange(800)])[:800]
    data, fields = dataset(TIMES, flow=flow, rain=RAIN), {"mode": "forecast", "lead_steps": 3, "strategy": "recursive"}
    found = predictor(train(data, spec(**EXACT | fields), host)).predict(data)
    assert found.values[-500:] == pytest.approx((0.8**3 * flow + 0.8**2 * RAIN)[-500:], abs=1e-6)


def test_only_named_storms_are_trained_on(host):
    events = [{"start": at(50), "end": at(400)}, {"start": at(600), "end": at(700), "use": "test", "id": "May"}]
    outcome, other = (
        train(each, spec(events=events, **LINEAR), host) for each in (DATA, edited(DATA, "flow", slice(401, 600), 9))
    )
    assert outcome.files == other.files
    assert (outcome.result.scores.train.count, outcome.result.scores.test.count) == (351, 101)
    assert outcome.result.storms[1].id == "May"
    assert outcome.result.storms[1].scores == outcome.result.scores.test


def test_monthly_totals_from_several_gauges(host):
    north, south = made_up.showers(3650, 1), made_up.showers(3650, 2)
    data = dataset(made_up.stamps(3650, DAY), flow=1 + north + 3 * south, north=north, south=south)
    result = train(data, spec(rain=["north", "south"], step="month", **EXACT), host).result
    assert (result.step, result.scores.test.count) == ("month", 30)
    assert result.scores.test.nse > 0.99


@pytest.mark.parametrize(("shift", "negative"), [(0, False), (-0.5, True)])
def test_flow_is_negative_only_if_the_record_has_it(host, shift, negative):
    flow = np.maximum(FLOW - 0.6, 0) + shift
    outcome = train(changed(DATA, "flow", values=flow), spec(**LINEAR), host)
    assert (series(outcome, "predicted").values.min() < 0) == negative


def test_a_stored_predictor_gives_the_same_numbers_in_a_new_process(host, tmp_path):
    outcome = train(DATA, spec(**LINEAR | FORECAST | {"stores": True}), host)
    (tmp_path / "predictor").write_bytes(outcome.files["predictor.npz"])
    (tmp_path / "data").write_bytes(DATA.to_bytes())
    code = (
        "import sys; from stormfit.learning.predictor import Dataset, Predictor\n"
        "predictor, data = (open(name, 'rb').read() for name in sys.argv[1:])\n"
        "print(Predictor.from_bytes(predictor).predict(Dataset.from_bytes(data)).values.tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "predictor", tmp_path / "data"])
    assert json.loads(printed) == predictor(outcome).predict(DATA).values.tolist()


def test_other_bytes_and_other_formats_are_refused(forecast):
    arrays = dict(np.load(io.BytesIO(forecast.files["predictor.npz"]), allow_pickle=False))
    arrays["header"] = np.frombuffer(arrays["header"].tobytes().replace(b'"format":2', b'"format":3'), np.uint8)
    np.savez(newer := io.BytesIO(), **arrays)
    for data in (b"", b"time,flow", forecast.files["predictor.npz"][:500], newer.getvalue()):
        with pytest.raises(InputError, match="not a predictor"):
            Predictor.from_bytes(data)


def test_inputs_outside_the_training_range_are_flagged(forecast):
    found = predictor(forecast).predict(edited(DATA, "rain", 300, 200))
    flagged = found.times[found.outside_training_range]
    assert flagged[:3].tolist() == [at(302), at(303), at(304)]
    assert not predictor(forecast).predict(cut(DATA, slice(590))).outside_training_range.any()


def test_forecasts_resume_three_steps_after_a_gap_and_never_see_across_it(host):
    model = predictor(train(DATA, spec(**LINEAR | FORECAST | {"lags": 12, "memory": False}), host))
    gappy = edited(DATA, "flow", 300, np.nan)
    first, second = (replace(model, lags=3).predict(each) for each in (gappy, edited(gappy, "flow", slice(300), 9)))
    after = first.issued_at >= TIMES[300]
    assert first.issued_at[after][0] == TIMES[303]
    assert np.array_equal(first.values[after], second.values[after])


def test_new_data_may_come_in_other_units(forecast):
    other = changed(changed(DATA, "rain", values=RAIN / 25.4, unit="in"), "flow", values=FLOW * 1000, unit="L/s")
    found = predictor(forecast).predict(other)
    assert found.unit == "m3/s"
    assert found.values == pytest.approx(series(forecast, "predicted").values)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (cut(DATA, slice(2)), "needs 3 steps in a row"),
        (cut(DATA, slice(None, None, 3)), "step of 10800 s"),
        (Dataset((DATA.column("rain"),)), "no column 'flow'"),
        (changed(DATA, "flow", unit="m"), "not what the model was trained on"),
        (changed(DATA, "flow", unit="mg/L"), "mg/L is a unit of concentration"),
        (changed(DATA, "flow", unit="furlongs"), "'furlongs' is not a known unit"),
        (changed(DATA, "rain", unit="mg/L"), "not rain"),
        (made_up.zoned(DATA), "have a time zone.*`utc_offset`"),
    ],
)
def test_unusable_new_data_says_why(forecast, data, words):
    with pytest.raises(InputError, match=words):
        predictor(forecast).predict(data)


@pytest.mark.parametrize("unit", ["mg/L", "furlongs", "m"])
def test_what_is_no_flow_keeps_its_unit_and_has_no_volume(host, unit):
    result = train(changed(DATA, "flow", unit=unit), spec(**LINEAR), host).result
    assert (result.unit, result.volume_unit, result.storms[0].observed.volume) == (unit, None, None)


def test_a_rain_gauge_s_label_is_no_unit(host):
    result = train(changed(DATA, "rain", unit="RG1"), spec(**LINEAR), host).result
    assert result.rain_unit is None
    assert result.storms


@pytest.mark.parametrize(("clock", "code"), [("utc", "utc_offset_needed"), ("elapsed", "dates_needed")])
def test_plain_times_are_asked_about_where_the_model_learned_from_others(host, clock, code):
    data = Dataset(tuple(replace(each, clock=clock) for each in DATA.columns))
    model = predictor(train(data, spec(**LINEAR), host))
    assert model.predict(data).in_utc == (clock == "utc")
    with pytest.raises(InputError) as raised:
        model.predict(DATA)
    assert raised.value.code == code


def test_with_an_offset_zoned_and_plain_times_give_the_same_flows(host):
    model = predictor(train(made_up.zoned(DATA), spec(utc_offset=8, **LINEAR), host))
    local = dataset(TIMES + np.timedelta64(8, "h"), flow=FLOW, rain=RAIN)
    first, second = model.predict(made_up.zoned(DATA)), model.predict(local)
    assert (first.times[0].item(), first.in_utc) == (at(8), False)
    assert np.array_equal(first.values, second.values)


@pytest.mark.parametrize("name", ["flow", "rain", "temp"])
def test_every_column_is_hashed(host, forecast, name):
    other = train(edited(DATA, name, 700, 1.234), forecast.result.spec, host)
    assert other.result.provenance.inputs != forecast.result.provenance.inputs


def test_a_test_period_that_cannot_be_scored_is_warned_of(host):
    result = train(edited(DATA, "flow", slice(600, None), 1), spec(test_from=at(600), **LINEAR), host).result
    assert "no_test_score" in [each.code for each in result.warnings]


def test_a_poor_model_is_warned_of(host):
    unrelated = changed(DATA, "rain", values=made_up.showers(800, seed=5))
    assert "poor_fit" in [each.code for each in train(unrelated, spec(**LINEAR), host).result.warnings]


def test_a_real_forecast_beats_persistence(host, shared):
    data = read_dataset([Upload.from_path(shared / "series" / "odet_rain.csv")])
    fields = {"flow": "flow_m3s", "rain": ["precip_mm"], "mode": "forecast", "test_from": "2013-01-01T00:00:00"}
    result = train(data, spec(method="dynamic_regression", **fields), host).result
    assert result.baselines.persistence.nse == pytest.approx(0.901, abs=0.001)
    assert result.scores.test.nse > 0.95
