from datetime import datetime

import numpy as np
import pytest

from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.spec import CalibrationSpec
from stormfit.errors import InputError
from stormfit.series.dataset import Column, Dataset
from stormfit.simulation.simulate import simulate
from stormfit.simulation.spec import SimulationSpec
from tests.checks.support import (
    GAUGE,
    STORM_SIZES,
    STORM_STARTS,
    SURVEY,
    TEN_MINUTES,
    assert_stops,
    flows_of,
    proposal,
    series_rows,
    storms,
    surveyed,
    warnings_of,
)
from tests.planning.support import planned
from tests.swmm.support import RAIN_FILE, SECTIONS, from_rain_file, inp, load, stock, unzipped

HOUR = np.timedelta64(3600, "s")
RAIN = {"rain_gauge": "RG1", "column": "rain", "stamp": "end"}
DRYING = {"EVAPORATION": "CONSTANT 4"}
FIT = {
    "gauges": [GAUGE],
    "objective": "nse",
    "parameters": [{"name": "subcatchment.imperviousness"}, {"name": "subcatchment.width"}],
}


def true(text):
    """A fifth more paving, and half the width."""
    return text.replace("50      200", "60      100").replace("40      250", "48      125")


def logged_rain(first, last):
    """As a logger gives it: every interval, stamped at its end."""
    times, (wet, depths) = np.arange(first, last, TEN_MINUTES) + TEN_MINUTES, storms()
    return times, np.array([dict(zip(wet + TEN_MINUTES, depths, strict=True)).get(time, 0.0) for time in times])


def survey(**rain):
    times, flows = flows_of(true(surveyed(**DRYING)))
    return Dataset(
        (Column("flow", times, flows), Column("rain", *logged_rain(times[0] - TEN_MINUTES / 2, times[-1]), **rain))
    )


def separate_storms():
    """Each storm on dry ground, and logged only from an hour before it to five hours after."""
    flows, rains = [], []
    for start, size in zip(STORM_STARTS, STORM_SIZES, strict=True):
        times, values = flows_of(true(surveyed(TIMESERIES=series_rows(*storms([start], [size])))))
        logged = (times >= start - HOUR) & (times <= start + 5 * HOUR)
        flows.append((times[logged], values[logged]))
        rains.append(logged_rain(start - HOUR, start + 5 * HOUR))
    return Dataset(
        tuple(
            Column(name, *map(np.concatenate, zip(*pieces, strict=True)))
            for name, pieces in (("flow", flows), ("rain", rains))
        )
    )


def with_rain(data, times, values, **more):
    return Dataset((data.columns[0], Column("rain", times, values, **more)))


def delivered(outcome):
    (after,) = (each for each in outcome.series if each.name == "after")
    return dict(zip(after.times.tolist(), after.values.tolist(), strict=True))


def assert_runs_as_reported(outcome, text, files=None, since=None):
    times, flows = stock(text, files)
    reported = delivered(outcome)
    shared = [at for at, time in enumerate(times.tolist()) if time in reported and time >= (since or time)]
    assert len(shared) > 12 and flows[shared].max() > 50
    assert flows[shared].tolist() == [reported[time] for time in times[shared].tolist()]


def test_a_design_storm_model_is_calibrated_on_a_continuous_survey(host):
    text = from_rain_file(r"C:\design\rain.dat", **DRYING)
    outcome = calibrate(load(text, {"rain.dat": RAIN_FILE}), survey(), CalibrationSpec(**FIT, rain=[RAIN]), host)
    result, files = outcome.result, unzipped(outcome.files["model.zip"])
    assert (result.spec.period, result.warnings) == ("continuous", [])
    assert [each.value for each in result.parameters] == pytest.approx([1.2, 0.5], rel=0.02)
    assert result.scores["validation"].after.nse > 0.999
    assert list(files) == ["model.inp"]
    for text in (outcome.files["model.inp"], files["model.inp"]):
        assert_runs_as_reported(outcome, text)


def test_a_design_storm_model_is_calibrated_storm_by_storm(host):
    outcome = calibrate(load(inp()), separate_storms(), CalibrationSpec(**FIT, rain=[RAIN]), host)
    result, files = outcome.result, unzipped(outcome.files["model.zip"])
    assert (result.spec.period, result.warnings) == ("per_event", [])
    assert [each.value for each in result.parameters] == pytest.approx([1.2, 0.5], rel=0.02)
    assert len(files) == 4 and stock(files.pop("model.inp"))[1].max() > 50
    for text in files.values():
        assert_runs_as_reported(outcome, text)


def test_a_models_own_undated_storms_can_be_run_one_by_one(host):
    hours = ((storms()[0] - np.datetime64("2023-09-04T01:00")) / HOUR).tolist()
    rows = "\n".join(f"Design {hour:.6f} {depth:g}" for hour, depth in zip(hours, storms()[1], strict=True))
    text = inp(f"{SURVEY}\nSTART_TIME 1:00", TIMESERIES=rows)
    spec = CalibrationSpec(**FIT, period="per_event")
    outcome = calibrate(load(text), Dataset(separate_storms().columns[:1]), spec, host)
    assert [each.value for each in outcome.result.parameters] == pytest.approx([1.2, 0.5], rel=0.02)
    for name, each in unzipped(outcome.files["model.zip"]).items():
        if name != "model.inp":
            assert_runs_as_reported(outcome, each)


def test_the_resolved_spec_can_be_posted_again():
    for data in (survey(), separate_storms()):
        first, _ = planned(load(inp(**DRYING)), data, CalibrationSpec(**FIT, rain=[RAIN]))
        again, _ = planned(load(inp(**DRYING)), data, CalibrationSpec.model_validate_json(first.spec.model_dump_json()))
        assert (again.spec, again.periods[0].start) == (first.spec, first.periods[0].start)


def test_a_calibrated_model_scores_new_storms(host):
    once, _ = planned(load(true(inp(**DRYING))), separate_storms(), SimulationSpec(gauges=[GAUGE], rain=[RAIN]))
    outcome = simulate(load(once.model.document.text), survey(), SimulationSpec(gauges=[GAUGE], rain=[RAIN]), host)
    assert outcome.result.scores["validation"].nse > 0.9999


def test_rain_alone_can_be_simulated(host):
    outcome = simulate(
        load(true(inp(**DRYING))), Dataset(survey().columns[1:]), SimulationSpec(gauges=[GAUGE], rain=[RAIN]), host
    )
    (flows,) = (each.values for each in outcome.series if each.name == "simulated")
    assert flows.max() == pytest.approx(survey().columns[0].values.max(), rel=1e-3)


def rain_in_model(data, rain=RAIN, text=None, **spec):
    study, _ = planned(load(text or inp(**DRYING)), data, SimulationSpec(gauges=[GAUGE], rain=[rain], **spec))
    (rainfall,) = study.rainfall
    return rainfall.times.astype("datetime64[s]").tolist(), rainfall.depths


def test_every_form_unit_stamp_and_clock_gives_the_same_rain():
    data, expected = survey(), (storms()[0].tolist(), pytest.approx(storms()[1], rel=1e-5))
    times, depths = data.columns[1].times, data.columns[1].values
    plain = {"rain_gauge": "rg1", "column": "rain"}
    assert rain_in_model(data) == expected
    assert rain_in_model(with_rain(data, times, depths * 6 / 25.4, unit="in/h")) == expected
    assert rain_in_model(with_rain(data, times, np.cumsum(depths) + 70), plain | {"form": "cumulative"}) == expected
    assert rain_in_model(with_rain(data, *storms(), stamp="start"), plain) == expected
    assert rain_in_model(with_rain(data, times - 2 * HOUR, depths, clock="utc"), utc_offset=2) == expected
    inches = rain_in_model(survey(unit="mm"), text=inp("FLOW_UNITS GPM", **DRYING))[1]
    assert inches * 25.4 == expected[1]


def test_the_period_runs_from_a_warm_up_before_the_readings_to_their_end():
    events = [{"start": "2023-09-07T14:00:00", "end": "2023-09-07T20:02:00"}]
    text = inp(EVENTS="06/01/2020 0:00 06/01/2020 5:00", **DRYING)
    study, _ = planned(load(text), survey(), CalibrationSpec(**FIT, rain=[RAIN], events=events, warm_up_hours=2))
    summary = study.model.summary()
    assert (summary.start, summary.end) == (datetime(2023, 9, 3, 22, 5), datetime(2023, 9, 10))
    assert not study.model.document.rows("EVENTS")
    assert SECTIONS["TIMESERIES"] in study.model.document.text


def test_a_model_that_never_dries_is_pointed_out():
    assert warnings_of(inp(), survey(), rain=[RAIN]).keys() == {"no_evaporation"}


def test_storms_in_one_unbroken_rain_record_run_together_if_the_model_dries():
    data = Dataset((separate_storms().columns[0], survey().columns[1]))
    assert [proposal(text, data, rain=[RAIN]).spec.period for text in (inp(**DRYING), inp())] == [
        "continuous",
        "per_event",
    ]


def without_rain(first, last, rows_too=False):
    data = survey()
    times, depths = data.columns[1].times, data.columns[1].values
    lost = (times > first) & (times <= last)
    return (
        with_rain(data, times[~lost], depths[~lost])
        if rows_too
        else with_rain(data, times, np.where(lost, np.nan, depths))
    )


@pytest.mark.parametrize("rows_too", [False, True], ids=["empty cells", "missing rows"])
def test_a_storm_whose_rain_is_missing_is_not_scored_as_dry_weather(host, rows_too):
    data = without_rain(STORM_STARTS[1] + 2 * TEN_MINUTES, STORM_STARTS[1] + 4 * TEN_MINUTES, rows_too)
    result = calibrate(load(inp(**DRYING)), data, CalibrationSpec(**FIT, rain=[RAIN]), host).result
    assert [each.code for each in result.warnings] == ["rain_gaps", "no_validation"]
    assert [each.value for each in result.parameters] == pytest.approx([1.2, 0.5], rel=0.02)
    events = [{"start": str(start), "end": str(start + 4 * HOUR)} for start in STORM_STARTS]
    assert_stops("rain_gaps", "from 2023-09-07 14:45:00 on", inp(**DRYING), data, rain=[RAIN], events=events)


def test_a_day_without_a_rain_record_is_no_dry_day():
    text = inp(DWF="J1 FLOW 10", **DRYING)

    def dry_days(data):
        return [event.start.day for event in proposal(text, data, rain=[RAIN]).events if event.weather == "dry"]

    early = np.datetime64("2023-09-01T00:00:00")
    times = np.arange(early, survey().columns[0].times[-1], TEN_MINUTES)
    flows = Column(
        "flow",
        times,
        10 + np.interp(times.astype(float), survey().columns[0].times.astype(float), survey().columns[0].values),
    )
    rain_times, depths = logged_rain(early, times[-1])
    missing = np.where((rain_times > early + 24 * HOUR) & (rain_times < early + 47 * HOUR), np.nan, depths)
    assert {2, 3} <= set(dry_days(Dataset((flows, Column("rain", rain_times, depths)))))
    assert not {2, 3} & set(dry_days(Dataset((flows, Column("rain", rain_times, missing)))))


@pytest.mark.parametrize(
    ("rain", "message"),
    [
        ([RAIN | {"stamp": None}], "give `stamp`"),
        ([RAIN | {"rain_gauge": "RG9"}], "no rain gauge 'RG9'. It has RG1"),
        ([RAIN | {"column": "precip"}], "no column 'precip'"),
        ([RAIN, RAIN], "more than once"),
        ([RAIN | {"unit": "L/s"}], "L/s is a unit of flow"),
        ([RAIN | {"unit": "mm", "form": "intensity"}], "mm is a unit of length"),
        ([RAIN | {"unit": "in"}], "above the world record"),
    ],
)
def test_rain_that_is_not_clear_is_refused(rain, message):
    with pytest.raises(InputError, match=message):
        proposal(inp(**DRYING), survey(), rain=rain)


def test_a_counter_given_as_depths_or_rain_from_another_year_stops_the_job():
    data = survey()
    times, depths = data.columns[1].times, data.columns[1].values
    assert_stops(
        "rain_looks_cumulative",
        "`form` cumulative",
        inp(**DRYING),
        with_rain(data, times, np.cumsum(depths) / 99),
        rain=[RAIN],
        kind=SimulationSpec,
    )
    with pytest.raises(InputError, match=r"readings from 2023-09-04 .* covers 2022-09-04") as stop:
        proposal(inp(**DRYING), with_rain(data, times - 365 * 24 * HOUR, depths), rain=[RAIN])
    assert stop.value.code == "no_overlap"


def test_what_stays_behind_in_the_models_own_period_stops_the_job():
    second = inp(RAINGAGES=SECTIONS["RAINGAGES"] + "\nRG2 VOLUME 0:10 1 TIMESERIES Design", **DRYING).replace(
        "RG1    J2", "RG2    J2"
    )
    assert_stops("rain_outside_run", "RG2 has rain from 2020-06-01 01:00", second, survey(), rain=[RAIN])
    river = inp(INFLOWS="J1 FLOW River", TIMESERIES=SECTIONS["TIMESERIES"] + "\nRiver 0:00 5 6:00 5", **DRYING)
    assert_stops("series_outside_run", "River runs from 2020-06-01 00:00", river, survey(), rain=[RAIN])
    climate = inp(TEMPERATURE="FILE air.dat 01/01/1999", **DRYING)
    assert_stops("tied_to_start", "climate file", climate, survey(), {"air.dat": "x"}, rain=[RAIN])
