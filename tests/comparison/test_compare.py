"""A real calibration beside learned models, on a made-up catchment with five made-up storms."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.spec import CalibrationSpec
from stormfit.comparison.compare import compare
from stormfit.comparison.spec import ComparisonSpec
from stormfit.errors import InputError
from stormfit.files import Upload
from stormfit.learning.train import train
from stormfit.swmm.engine.runner import LocalRunner
from stormfit.swmm.model import read_model
from tests.learning.made_up import FORECAST, LINEAR, at, changed, dataset, edited, series, spec, stamps, zoned

STEP, ROWS = 600, 720
RAIN = np.zeros(ROWS)
for day, depths in enumerate([[2, 5, 1], [1, 1, 3, 2], [6, 3], [1, 4, 4, 1], [3, 2, 5]]):
    RAIN[144 * day + 20 :][: len(depths)] = depths
# Half of the rain on 10 ha leaves through a linear reservoir.
FLOW = np.convolve(RAIN * 0.5 * 100 / STEP, np.r_[0, 0.3 * 0.7 ** np.arange(ROWS)])[:ROWS]
DATA = dataset(stamps(ROWS, STEP), flow=FLOW, rain=RAIN)
STORMS = [{"id": f"day {day}", "start": at(144 * day + 10, STEP), "end": at(144 * day + 90, STEP)} for day in range(5)]
MODEL = """[OPTIONS]
FLOW_UNITS CMS
START_DATE 01/01/2020
END_DATE 01/06/2020
END_TIME 00:00:00
REPORT_STEP 00:10:00
WET_STEP 00:01:00
[RAINGAGES]
Gauge VOLUME 0:10 1 TIMESERIES Rain
[SUBCATCHMENTS]
Town Gauge Outlet 10 35 200 1 0
[SUBAREAS]
Town 0.015 0.2 0 5 0 OUTLET
[INFILTRATION]
Town 90 60 4 7 0
[OUTFALLS]
Outlet 0 FREE
[TIMESERIES]
""" + "".join(f"Rain {at(int(row), STEP):%m/%d/%Y %H:%M} {RAIN[row]}\n" for row in np.flatnonzero(RAIN))


def calibrated(host, days=range(5), model=MODEL, **fields):
    calibration = CalibrationSpec(
        gauges=[{"column": "flow", "id": "outlet", "node": "Outlet", "variable": "inflow"}],
        events=[STORMS[day] | {"use": "calibration" if day < 2 else "validation"} for day in days],
        parameters=[{"name": "subcatchment.imperviousness"}, {"name": "subcatchment.width"}],
        **fields,
    )
    return calibrate(read_model(Upload(model.encode(), "town.inp")), DATA, calibration, host)


def reasons(jobs, events):
    return {each.id: each.reason for each in compare(jobs, ComparisonSpec(events=events)).result.left_out}


@pytest.fixture(scope="module")
def jobs(host):
    later = LINEAR | {"test_from": at(432, STEP)}
    in_litres = changed(DATA, "flow", values=FLOW * 1000, unit="L/s")
    return {
        "a": train(in_litres, spec(name="lines", **later), host),
        "b": calibrated(host),
        "c": train(DATA, spec(**later | FORECAST), host),
    }


def test_only_storms_that_no_model_was_fitted_to_are_compared(jobs):
    result = compare(jobs, ComparisonSpec()).result
    assert [each.id for each in result.storms] == ["day 3", "day 4"]
    why = {each.id: each.reason for each in result.left_out}
    assert ["swmm" in why[f"day {day}"] for day in range(3)] == [True, True, False]
    assert "lines" in why["day 2"]


def test_a_forecast_is_marked_and_shown_beside_persistence(jobs):
    result = compare(jobs, ComparisonSpec()).result
    marks = [(each.label, each.uses_past_flow, each.persistence is not None) for each in result.models]
    assert marks == [("swmm", False, False), ("lines", False, False), ("dynamic_regression forecast", True, True)]
    assert [each.code for each in result.warnings] == ["few_storms", "uses_past_flow"]


def test_a_storm_has_the_figures_of_the_papers_tables(jobs):
    outcome = compare(jobs, ComparisonSpec(area={"value": 10, "unit": "ha"}))
    storm = outcome.result.storms[0]
    assert (storm.rain_depth, storm.observed.runoff_mm) == pytest.approx((10, 5))
    assert storm.observed.minutes_to_peak == 130
    for model in storm.models:
        assert model.hydrograph.runoff_mm == pytest.approx(5, rel=0.4)
        assert model.scores.peak_error == pytest.approx(100 * (model.hydrograph.peak / storm.observed.peak - 1))
    own = next(each for each in jobs["b"].result.scorecard if (each.event, each.stage) == ("day 3", "after"))
    assert storm.models[0].scores.nse == pytest.approx(own.nse)
    assert series(outcome, "rain").values.sum() == pytest.approx(20)
    assert len(series(outcome, "lines").values) == len(series(outcome, "observed").values) == 162


def test_all_are_scored_on_the_same_rows(jobs, host):
    gappy = train(edited(DATA, "rain", 470, np.nan), jobs["a"].result.spec, host)
    result = compare({"b": jobs["b"], "gappy": gappy}, ComparisonSpec()).result
    assert [each.scores.count for each in result.models] == [159, 159]


def test_trainings_alone_compare_on_named_events(jobs):
    result = compare({"a": jobs["a"], "again": jobs["a"]}, ComparisonSpec(events=STORMS[-1:])).result
    assert [each.label for each in result.models] == ["lines (a)", "lines (again)"]
    assert (result.unit, len(result.storms)) == ("L/s", 1)


def test_a_storm_between_or_partly_inside_the_runs_of_a_calibration_by_event_is_left_out(jobs, host):
    by_event = calibrated(host, (0, 4), period="per_event", warm_up_hours=1)
    after = series(by_event, "after")
    known = np.isfinite(after.values)
    stored = replace(after, times=after.times[known], values=after.values[known])  # As by release 0.1.0.
    longer = STORMS[4] | {"id": "longer", "end": at(144 * 4 + 120, STEP)}
    for outcome in (
        by_event,
        replace(by_event, series=[stored if each is after else each for each in by_event.series]),
    ):
        why = reasons(jobs | {"b": outcome}, [*STORMS[3:], longer])
        assert list(why) == ["day 3", "longer"]
        assert all(
            "no run covers all of this storm. Calibrate with it as a `validation`" in each for each in why.values()
        )


def test_a_storm_in_which_the_model_freezes_its_flows_is_left_out(jobs, host):
    routed = "[EVENTS]\n01/01/2020 00:00 01/04/2020 06:00\n01/05/2020 00:00 01/06/2020 00:00\n"
    why = reasons(jobs | {"b": calibrated(host, (0, 4), MODEL + routed)}, STORMS[3:])
    assert list(why) == ["day 3"]
    assert "[EVENTS]" in why["day 3"]


def test_a_calibration_cancelled_before_its_last_run_has_simulated_no_held_out_storm(jobs, host):
    cancel = threading.Event()
    stopping = replace(host, runner=LocalRunner(host.runner.pool, cancel), cancel=cancel)
    stopping = replace(stopping, on_progress=lambda progress: progress.stage == "checking the result" and cancel.set())
    with pytest.raises(InputError, match=r"day 4: .* its calibration was cancelled"):
        compare(jobs | {"b": calibrated(stopping)}, ComparisonSpec())


def test_a_training_in_utc_is_put_on_the_model_s_clock_or_asked_about(jobs, host):
    in_utc = zoned(dataset(stamps(ROWS, STEP) - np.timedelta64(8, "h"), flow=FLOW, rain=RAIN))
    trained = train(in_utc, spec(name="lines", test_from=at(432 - 48, STEP), **LINEAR), host)
    with pytest.raises(InputError, match="job a are in UTC"):
        compare(jobs | {"a": trained}, ComparisonSpec())
    result = compare({"a": trained, "b": calibrated(host, utc_offset=8)}, ComparisonSpec()).result
    plain = compare(jobs, ComparisonSpec()).result
    assert result.left_out[2].reason == "It was used to fit lines."
    assert result.models[1].scores.nse == pytest.approx(plain.models[1].scores.nse, abs=1e-3)


@pytest.mark.parametrize(("column", "unit"), [("flow", "mg/L"), ("flow", "furlongs"), ("O1 (mg/L)", None)])
def test_what_is_no_flow_is_not_compared_with_one(jobs, column, unit):
    result = jobs["a"].result.model_copy(update={"flow": column})
    other = replace(jobs["a"], result=result, series=[replace(each, unit=unit) for each in jobs["a"].series])
    with pytest.raises(InputError, match="Job a does not predict what gauge 'outlet' measures"):
        compare(jobs | {"a": other}, ComparisonSpec())


def test_another_model_of_the_same_data_has_another_hash(jobs):
    first, second = (compare({"b": jobs["b"], "c": jobs[each]}, ComparisonSpec()).result for each in "ac")
    assert first.provenance.inputs["c/series"] != second.provenance.inputs["c/series"]
    assert first.provenance.inputs["b/series"] == second.provenance.inputs["b/series"]


def test_other_observations_are_warned_of(jobs):
    doubled = replace(jobs["c"], series=[replace(each, values=2 * each.values) for each in jobs["c"].series])
    assert "different_observations" in [
        each.code for each in compare(jobs | {"c": doubled}, ComparisonSpec()).result.warnings
    ]


@pytest.mark.parametrize(
    ("names", "fields", "words"),
    [
        ("b", {}, "from 2 to"),
        ("ab", {"gauge": "inlet"}, "name one of the gauges of job b: outlet"),
        ("ab", {"events": STORMS[:3]}, "No storm is.*held out.*day 2: It was used to fit lines"),
    ],
)
def test_an_impossible_comparison_says_why(jobs, names, fields, words):
    with pytest.raises(InputError, match=words):
        compare({name: jobs[name] for name in names}, ComparisonSpec(**fields))
