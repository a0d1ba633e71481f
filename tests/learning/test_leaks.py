"""Nothing is learned from the test period, and no forecast knows its future."""

import numpy as np
import pytest

from stormfit.learning.train import train
from tests.learning.made_up import FORECAST, LINEAR, at, catchment, cut, edited, predictor, series, spec

DATA = catchment(500)
SNOWY = edited(DATA, "temp", slice(None), 8 * np.sin(np.arange(500) / 30))
STORMS = [{"start": at(200), "end": at(259), "use": "test"}, {"start": at(440), "end": at(499), "use": "test"}]
KINDS = {
    "direct": LINEAR | FORECAST,
    "stores": LINEAR | FORECAST | {"stores": True, "transform": "sqrt"},
    "recursive": LINEAR | FORECAST | {"strategy": "recursive", "lead_steps": 4},
    "rain known ahead": LINEAR | FORECAST | {"stores": True, "future_inputs": ["rain"]},
    "temperature known ahead": LINEAR | FORECAST | {"future_inputs": ["temp"], "strategy": "recursive"},
    "longer step": LINEAR | FORECAST | {"step": 7200},
}


def scrambled(data, names, rows):
    for name in names:
        data = edited(data, name, rows, 3 * data.column(name).values[rows][::-1] + 1)
    return data


@pytest.mark.parametrize("fields", [LINEAR | FORECAST | {"stores": True}, LINEAR | {"method": "rbf"}])
def test_the_flows_of_test_storms_change_no_fitted_model(host, fields):
    asked, tested = spec(events=STORMS, **fields), np.r_[200:260, 440:500]
    first, second = (train(each, asked, host) for each in (DATA, scrambled(DATA, ["flow"], tested)))
    assert first.files == second.files
    assert first.trials == second.trials
    assert first.result.provenance != second.result.provenance
    assert first.result.scores.test != second.result.scores.test


def test_a_test_forecast_owes_nothing_to_flows_after_its_issue(host):
    asked = spec(test_from=at(400), **LINEAR | FORECAST | {"lead_steps": 5})
    first, second = (train(each, asked, host) for each in (DATA, scrambled(DATA, ["flow"], slice(396, None))))
    assert first.files == second.files


@pytest.mark.parametrize("kind", KINDS)
def test_no_value_after_the_time_of_issue_changes_a_forecast(host, kind):
    asked = spec(inputs=["temp"], **KINDS[kind])
    model = predictor(train(SNOWY, asked, host))
    before = model.predict(SNOWY)
    for row in (120, 301, 450):
        unknown = [name for name in ("flow", "rain", "temp") if name not in asked.future_inputs]
        later = scrambled(SNOWY, unknown, slice(row + 1, None))
        after = model.predict(scrambled(later, asked.future_inputs, slice(row + 1 + asked.lead_steps, None)))
        issued = before.issued_at <= np.datetime64(at(row))
        assert np.array_equal(before.values[issued], after.values[issued])
        assert np.array_equal(before.outside_training_range[issued], after.outside_training_range[issued])
        assert not np.array_equal(before.values[~issued][:2], after.values[~issued][:2])


def test_a_forecast_from_the_end_of_the_data_equals_that_made_with_hindsight(host):
    model = predictor(train(DATA, spec(**KINDS["stores"]), host))
    whole, live = model.predict(DATA), model.predict(cut(DATA, slice(300)))
    assert (live.issued_at[-1].item(), live.times[-1].item()) == (at(299), at(301))
    assert live.values == pytest.approx(whole.values[: len(live.values)])


def test_a_simulation_needs_no_flow_and_no_later_rain(host):
    outcome = train(DATA, spec(**LINEAR | {"stores": True}), host)
    weather = type(DATA)((scrambled(DATA, ["rain"], slice(300, None)).column("rain"),))
    found = predictor(outcome).predict(weather)
    assert found.issued_at is None
    assert found.values[:300] == pytest.approx(series(outcome, "predicted").values[:300])
