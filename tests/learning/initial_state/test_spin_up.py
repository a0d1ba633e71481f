"""A short record starts from the season and any observed flow, and says which rows are still warming up."""

from dataclasses import replace

import numpy as np
import pytest

from stormfit.files import Upload
from stormfit.learning.train import train
from stormfit.series.read import read_dataset
from tests.learning.made_up import FORECAST, LINEAR, changed, cut, edited, predictor, seasonal_basin, spec, without

DATA = seasonal_basin(8)
FLOW = DATA.column("flow").values
STARTS = range(6 * 365, 7 * 365, 30)


@pytest.fixture(scope="module")
def model(host):
    return predictor(train(DATA, spec(inputs=["temp"], stores=True, **LINEAR | {"transform": "sqrt"}), host))


@pytest.fixture(scope="module")
def with_history(model):
    return model.predict(DATA).values


def early_error(model, data):
    found = [model.predict(cut(data, slice(start, start + 10))).values / FLOW[start : start + 10] for start in STARTS]
    return np.mean(abs(np.log(found)))


def test_the_season_and_then_the_flow_bring_the_first_days_nearer_the_truth(model):
    from_usual_levels = early_error(replace(model, history={}), DATA)
    from_season = early_error(model, without(DATA, "flow"))
    assert from_season < 0.7 * from_usual_levels
    assert early_error(model, DATA) < 0.8 * from_season


@pytest.mark.parametrize("stored_history", [True, False])
def test_rows_are_marked_until_they_agree_with_a_long_history(model, with_history, stored_history):
    model = model if stored_history else replace(model, history={})
    for start in STARTS[::3]:
        found = model.predict(cut(DATA, slice(start, None)))
        count = found.warming_up.sum()
        assert 10 < count < 365
        assert found.warming_up[:count].all()
        assert found.values[count:] == pytest.approx(with_history[start + count :], rel=0.2)


def test_only_the_first_flow_is_used_and_one_that_cannot_be_read_is_done_without(model):
    short = cut(DATA, slice(2200, 2260))
    assert np.array_equal(model.predict(short).values, model.predict(edited(short, "flow", slice(1, None), 99)).values)
    for unusable in (edited(short, "flow", slice(None), np.nan), changed(short, "flow", unit="mg/L")):
        assert np.array_equal(model.predict(unusable).values, model.predict(without(short, "flow")).values)


def test_after_a_long_gap_a_record_starts_as_if_alone_and_warms_up_again(model):
    both = model.predict(cut(DATA, np.r_[1000:1500, 2200:2260]))
    assert both.warming_up[[0, 499, 500]].tolist() == [True, False, True]
    assert both.values[500:] == pytest.approx(model.predict(cut(DATA, slice(2200, 2260))).values, rel=0.1)


def test_a_wet_season_s_month_of_missing_rain_marks_what_follows_and_a_day_does_not(model):
    month, day = (model.predict(edited(DATA, "rain", slice(2190, stop), np.nan)) for stop in (2220, 2191))
    assert month.warming_up[2190]
    assert not day.warming_up[2190:].any()


def test_a_forecast_s_start_knows_no_flow_after_its_issue(host):
    model = predictor(train(DATA, spec(stores=True, **LINEAR | FORECAST), host))
    short = cut(DATA, slice(2200, 2260))
    first, second = (model.predict(each) for each in (short, edited(short, "flow", slice(3, None), 99)))
    assert first.values[0] == second.values[0]


def test_a_real_river_s_wettest_and_driest_months_can_be_predicted_alone(host, shared):
    data = read_dataset([Upload.from_path(shared / "series" / "odet_rain.csv")])
    fields = {"flow": "flow_m3s", "rain": ["precip_mm"], "inputs": ["temp_c"], "test_from": "2013-01-01T00:00:00"}
    model = predictor(train(data, spec(stores=True, **LINEAR | fields | {"transform": "sqrt"}), host))
    whole = model.predict(data)
    for month in ("2014-02", "2016-08"):
        rows = whole.times.astype("datetime64[M]") == np.datetime64(month)
        alone = model.predict(cut(data, rows))
        assert alone.values.max() == pytest.approx(whole.values[rows].max(), rel=0.3)
        assert alone.warming_up[0]
        assert not whole.warming_up[rows].any()
