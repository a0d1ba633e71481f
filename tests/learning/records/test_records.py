"""Records as they arrive: steps, gaps, units and clocks, and those that cannot be learned from."""

import numpy as np
import pytest
from pydantic import ValidationError

from stormfit.errors import InputError, LimitError
from stormfit.learning.records.layout import choose_layout
from stormfit.learning.records.record import read_record
from stormfit.learning.train import check
from stormfit.series.dataset import Column, Dataset
from stormfit.series.rain import rain_record
from tests.learning.made_up import DAY, FORECAST, HOUR, at, catchment, changed, cut, dataset, edited, spec, stamps

DATA = catchment(400)
RAIN, FLOW = DATA.column("rain").values, DATA.column("flow").values
SECOND = np.timedelta64(1, "s")


def record_of(data, **fields):
    return read_record(data, choose_layout(data, spec(**fields)))


def test_months_total_the_rain_and_average_the_flow():
    record = record_of(dataset(stamps(70, DAY), flow=np.arange(70), rain=np.ones(70)), step="month")
    assert record.times().astype(str).tolist() == [f"2020-0{month}-01T00:00:00" for month in (1, 2, 3)]
    assert record.columns["rain"] == pytest.approx([31, 29, np.nan], nan_ok=True)
    assert record.flow == pytest.approx([15, 45, np.nan], nan_ok=True)


def test_a_monthly_record_is_known_by_its_stamps():
    ends = np.arange("2000-02", "2005-02", dtype="datetime64[M]").astype("datetime64[s]") - DAY * SECOND
    record = record_of(dataset(ends, flow=FLOW[:60], rain=RAIN[:60]))
    assert record.layout.steps.name == "month"
    assert np.array_equal(record.flow, FLOW[:60])


def test_finer_rain_counts_in_the_step_that_it_leads_up_to():
    rain = np.zeros(40)
    rain[[4, 5, 8]] = 1, 2, 4
    record = record_of(Dataset((Column("flow", stamps(10), FLOW[:10]), Column("rain", stamps(40, 900), rain))))
    assert record.columns["rain"][1:4].tolist() == [1, 6, 0]


@pytest.mark.parametrize("listed", [RAIN[:100] >= 0, RAIN[:100] > 0])
def test_coarser_rain_sets_the_step(listed):
    rain = Column("rain", stamps(100)[listed], RAIN[:100][listed])
    record = record_of(Dataset((Column("flow", stamps(400, 900), FLOW), rain)))
    assert record.layout.steps.seconds == HOUR
    assert record.flow[1] == pytest.approx(FLOW[1:5].mean())


def test_a_list_of_wet_steps_equals_the_full_record():
    wet = changed(DATA, "rain", times=stamps(400)[RAIN > 0], values=RAIN[RAIN > 0])
    assert np.array_equal(record_of(wet).columns["rain"], RAIN)


def test_rows_missing_from_a_mostly_wet_record_are_a_gap_as_in_a_calibration():
    random, kept = np.random.default_rng(0), np.r_[:150, 250:400]
    rain = np.where(random.random(400) < 0.6, random.exponential(1, 400), 0)
    record = record_of(changed(DATA, "rain", times=stamps(400)[kept], values=rain[kept]))
    assert np.flatnonzero(np.isnan(record.columns["rain"])).tolist() == list(range(150, 250))
    gaps = rain_record(stamps(400)[kept].astype(int), rain[kept], "depth", "start", HOUR).gaps
    assert gaps[1:-1].astype("datetime64[s]").tolist() == [[at(150), at(250)]]


def test_an_empty_cell_in_a_list_of_wet_steps_is_a_gap_up_to_the_next_reading():
    rows, depths = [10, 11, 12, 13, 50, 90, 91, 399], np.array([1, 2, 1, 2, np.nan, 3, 1, 1])
    record = record_of(changed(DATA, "rain", times=stamps(400)[rows], values=depths))
    assert np.flatnonzero(np.isnan(record.columns["rain"])).tolist() == list(range(14, 90))


def test_lone_wet_steps_of_intensity_last_one_logging_interval():
    rain = Column("rain", stamps(400)[[10, 13, 16, 20, 390]], np.full(5, 2.0), "mm/h")
    assert record_of(Dataset((DATA.column("flow"), rain))).columns["rain"].sum() == pytest.approx(10)


@pytest.mark.parametrize("only_tips", [False, True])
def test_a_counter_of_tips_gives_its_rises(only_tips):
    tips = 0.2 * (RAIN > 0)
    rows = (tips > 0) | (np.arange(400) == 0) | (not only_tips)
    record = record_of(changed(DATA, "rain", times=stamps(400)[rows], values=5 + np.cumsum(tips)[rows]))
    assert record.columns["rain"][1:] == pytest.approx(tips[1:])


def test_a_drifting_logger_clock_leaves_no_gaps():
    late = stamps(400) + np.where(np.arange(400) % 7 == 3, 2, 0) * SECOND
    assert np.array_equal(record_of(changed(DATA, "flow", times=late)).flow, FLOW)


def test_a_daily_temperature_holds_for_its_day():
    data = changed(DATA, "temp", times=stamps(3, DAY), values=np.array([1.0, 2, 3]))
    held = record_of(data, inputs=["temp"]).columns["temp"]
    assert held[[0, 23, 24, 71, 72]] == pytest.approx([1, 1, 2, 3, np.nan], nan_ok=True)


def test_intensity_becomes_depth():
    data = changed(catchment(400, step=900), "rain", values=RAIN * 4, unit="in/h")
    record = record_of(data)
    assert record.layout.units["rain"] == "in"
    assert record.columns["rain"] == pytest.approx(RAIN)


@pytest.mark.parametrize("data", [edited(DATA, "flow", 100, np.nan), cut(DATA, np.arange(400) != 100)])
def test_no_lag_reaches_across_a_gap(data):
    assert np.flatnonzero(~record_of(data, **FORECAST).predictable(3)).tolist() == [0, 1, 2, 3, 102, 103, 104]


def test_a_simulation_waits_out_a_short_gap_and_starts_afresh_after_a_long_one():
    record = record_of(edited(DATA, "rain", np.r_[50, 150:300], np.nan))
    assert np.flatnonzero(~record.predictable(3)).tolist() == [50, 51, 52, *range(150, 300)]


@pytest.mark.parametrize(
    ("data", "fields", "words"),
    [
        (cut(DATA, slice(20)), {}, "too short"),
        (cut(DATA, slice(1)), {}, "too short"),
        (DATA, {"test_from": at(10)}, "too short"),
        (DATA, {"mode": "forecast", "lead_steps": 1000}, "too short"),
        (edited(DATA, "flow", slice(None), 0.1), {}, "'flow' is constant"),
        (edited(DATA, "flow", slice(None), 0), {}, "'flow' is constant"),
        (edited(DATA, "flow", slice(None), np.nan), {}, "'flow' has no values"),
        (edited(DATA, "rain", slice(None), 0), {}, "no rain"),
        (edited(DATA, "rain", slice(320), 0), {}, "no rain in the training period"),
        (edited(DATA, "rain", slice(None), 2), {}, "'rain' is constant"),
        (edited(DATA, "rain", 5, -9999), {}, "negative rain: -9999 at 2020-01-01T05"),
        (changed(DATA, "rain", values=np.cumsum(RAIN)), {}, "cumulative"),
        (changed(DATA, "rain", unit="L/s"), {}, "not rain"),
        (changed(DATA, "rain", unit="mg/L"), {}, "not rain"),
        (changed(DATA, "temp", unit="NTU"), {"inputs": ["temp"], "temperature": "temp"}, "'temp' is in NTU"),
        (changed(DATA, "rain", times=stamps(400) + 900 * DAY * SECOND), {}, "different periods"),
        (changed(DATA, "rain", clock="utc"), {}, "utc_offset"),
        (DATA, {"flow": "discharge"}, "no column 'discharge'"),
        (DATA, {"inputs": ["FLOW"]}, "same column"),
        (DATA, {"step": 60}, "shorter than the record's step"),
        (DATA, {"test_from": at(900)}, "test period has no flow"),
        (DATA, {"events": [{"start": at(900), "end": at(950), "use": "test"}]}, "no flow with rain"),
    ],
)
def test_a_record_that_cannot_be_learned_from_says_why(data, fields, words):
    with pytest.raises(InputError, match=words):
        check(data, spec(**fields))


def test_a_stray_date_is_refused_before_memory_is_taken():
    times = np.append(stamps(399, 60), np.datetime64("2920-01-01T00:00:00"))
    with pytest.raises(LimitError, match="stray date"):
        check(dataset(times, flow=FLOW, rain=RAIN), spec())


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"lead_steps": 3}, "for forecasts"),
        ({"inputs": ["flow"]}, "more than once"),
        (FORECAST | {"future_inputs": ["flow"]}, "must also be in"),
        (FORECAST | {"strategy": "recursive", "stores": True}, "recursive"),
        ({"method": {"name": "svr", "spread": 1}}, "Extra inputs"),
        ({"events": [{"start": at(0), "end": at(9)}]}, "at least one"),
        ({"events": [{"start": at(0), "end": at(9)}, {"start": at(9), "end": at(20), "use": "test"}]}, "overlap"),
    ],
)
def test_a_contradictory_spec_says_why(fields, words):
    with pytest.raises(ValidationError, match=words):
        spec(**fields)
