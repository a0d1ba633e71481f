"""A simulation of a calibration knows that calibration. Over HTTP, on a made-up catchment."""

import numpy as np
import pytest

from tests.faults.ways import Refused
from tests.swmm.support import STORM, inp, stock

START, STEP = np.datetime64("2023-09-04T00:00", "s"), np.timedelta64(300, "s")
SIZES = {0.3: 0.6, 1.5: 1.2, 2.7: 0.9, 5.2: 1, 6.6: 0.8}
"""By the day on which each storm starts."""
SECTIONS = {"EVAPORATION": "CONSTANT 8", "RAINGAGES": "RG1 VOLUME 0:05 1 TIMESERIES Design"}
SPEC = {
    "gauges": [{"column": "flow", "link": "C2"}],
    "rain": [{"rain_gauge": "RG1", "column": "rain", "stamp": "start"}],
    "parameters": [{"name": "subcatchment.imperviousness"}],
}
SLOW = {"HYDROGRAPHS": "Leak RG1\nLeak ALL LONG 0.3 30 3", "RDII": "J1 Leak 200", "DWF": "J1 FLOW 5"}


def model(**sections):
    return inp(**SECTIONS | {"TIMESERIES": "Design 1:00 1\nDesign 1:05 2"} | sections)


def record(sizes=SIZES, days=8, **sections):
    """Times, the stock engine's flows, and rain."""
    times, rain = START + STEP * np.arange(days * 288), np.zeros(days * 288)
    for day, size in sizes.items():
        rain[round(day * 288) : round(day * 288) + len(STORM)] = np.multiply(STORM, size / 2)
    rows = "\n".join(
        f"Design {time.item():%m/%d/%Y %H:%M} {each}" for time, each in zip(times, rain, strict=True) if each
    )
    dates = f"START_DATE 09/04/2023\nEND_DATE 09/04/2023\nEND_TIME {days * 24}:00"
    reported, flows = stock(inp(dates, **SECTIONS | sections | {"TIMESERIES": rows}))
    return times, np.interp(times.astype(int), reported.astype(int), flows), rain


TIMES, FLOWS, RAIN = record()
OLD = START + np.timedelta64(4, "D") > TIMES


def upload(http, times, columns, suffix=""):
    cells = [
        [f"{time}{suffix}" for time in times],
        *(np.char.replace(each.astype(str), "nan", "") for each in columns.values()),
    ]
    return http.api.add_dataset(
        "".join(",".join(row) + "\n" for row in [["time", *columns], *zip(*cells, strict=True)])
    )


def calibrated(http, dataset, text=None, **fields):
    request = {"kind": "calibration", "model": http.api.add_model(text or model()), "dataset": dataset}
    return http.run(request | SPEC | fields), http.job


def simulated(http, calibration, dataset=None, **fields):
    return http.run({"kind": "simulation", "calibration": calibration, "dataset": dataset} | fields)


def uses(answer):
    return [event["use"] for event in answer.result["events"]]


@pytest.fixture(scope="module")
def first_days(http):
    dataset = upload(http, TIMES[OLD], {"flow (L/s)": FLOWS[OLD], "rain (mm)": RAIN[OLD]})
    return *calibrated(http, dataset), dataset


def test_fitted_storms_are_never_called_validation(http, first_days):
    calibration, job, dataset = first_days
    assert uses(calibration) == ["calibration", "calibration", "validation"]
    answer = simulated(http, job, dataset)
    assert uses(answer) == ["fitted", "fitted", "validation"]
    for use, was in (("fitted", "calibration"), ("validation", "validation")):
        assert answer.result["scores"][use] == calibration.result["scores"][was]["after"]
    named = [{"start": "2023-09-04T00:00", "end": "2023-09-05T00:00", "use": "validation"}]
    alone = simulated(http, job, dataset, events=named)
    assert (uses(alone), alone.result["acceptance"]) == (["fitted"], "not_assessable")
    assert uses(simulated(http, job, dataset, **answer.result["spec"])) == uses(answer)
    assert "Fitted storms" in http.api.call("GET", f"/v1/jobs/{http.job}/report.html").text


@pytest.mark.parametrize(("factor", "verdict"), [(1, "pass"), (2, "fail")])
@pytest.mark.parametrize("fields", [{}, {"gauges": SPEC["gauges"]}])
def test_the_nightly_simulation_scores_the_new_storms(http, first_days, factor, verdict, fields):
    dataset = upload(http, TIMES, {"flow (L/s)": np.where(OLD, 1, factor) * FLOWS, "rain (mm)": RAIN})
    answer = simulated(http, first_days[1], dataset, **fields)
    assert uses(answer) == ["fitted", "fitted", "validation", "validation", "validation"]
    assert answer.result["acceptance"] == verdict


def test_new_readings_in_other_units_are_converted(http, first_days):
    dataset = upload(http, TIMES[~OLD], {"flow (m3/s)": FLOWS[~OLD] / 1000, "rain (mm/h)": 12 * RAIN[~OLD]})
    answer = simulated(http, first_days[1], dataset)
    assert uses(answer) == ["validation"] * 2 and answer.result["scores"]["validation"]["nse"] > 0.99


def test_the_clock_and_a_corrected_unit_carry_over(http):
    times, columns = TIMES - np.timedelta64(8, "h"), {"flow (m3/s)": FLOWS, "rain (mm)": RAIN}
    old = upload(http, times[OLD], {name: each[OLD] for name, each in columns.items()}, "Z")
    _, job = calibrated(http, old, utc_offset=8, gauges=[SPEC["gauges"][0] | {"unit": "L/s"}])
    result = simulated(http, job, upload(http, times, columns, "Z")).result
    assert result["acceptance"] == "pass" and result["spec"]["utc_offset"] == 8


def test_readings_that_the_run_does_not_reach_are_named(http, first_days):
    answer = simulated(http, first_days[1], upload(http, TIMES, {"flow (L/s)": FLOWS}))
    assert "1,152 readings after it" in answer.warnings["readings_outside_run"]
    with pytest.raises(Refused, match="has readings from 2023-09-08"):
        simulated(http, first_days[1], upload(http, TIMES[~OLD], {"flow (L/s)": FLOWS[~OLD]}))


def test_the_run_follows_rain_that_goes_on_after_the_last_reading(http, first_days):
    dataset = upload(http, TIMES, {"flow (L/s)": np.where(OLD, FLOWS, np.nan), "rain (mm)": RAIN})
    rows = simulated(http, first_days[1], dataset).result["scorecard"][-2:]
    assert [row["outcome"] for row in rows] == ["not_assessable"] * 2
    assert max(row["simulated"]["peak"] for row in rows) == pytest.approx(FLOWS[~OLD].max(), rel=0.01)
    named = [{"start": "2023-09-07T00:00", "end": "2023-09-14T00:00"}]
    simulated(http, first_days[1], dataset, events=named)
    assert http.api.get(f"/v1/jobs/{http.job}/series", series="simulated")[-1]["time"] >= named[0]["end"]


def test_a_design_storm_has_a_peak_and_a_volume_and_runs_until_it_has_receded(http):
    times, flows, rain = record(**SLOW)
    dataset = upload(http, times, {"flow (L/s)": flows, "rain (mm)": rain})
    _, job = calibrated(http, dataset, model(**SLOW), max_runs=1)
    times, flows, rain = record({0.25: 3}, 20, **SLOW)
    design = upload(http, times[rain > 0], {"rain (mm)": rain[rain > 0]})
    answer = simulated(http, job, design)
    (row,) = answer.result["scorecard"]
    series = http.api.get(f"/v1/jobs/{http.job}/series", series="simulated")
    assert series[-1]["value"] == pytest.approx(5, rel=0.02) and "not_receded" not in answer.warnings
    assert row["simulated"]["peak"] == pytest.approx(flows.max(), rel=0.01)
    end = np.datetime64(answer.result["events"][0]["end"])
    assert abs(end - times[flows > 5 + 0.001 * flows.max()][-1]) < np.timedelta64(1, "h")
    assert row["simulated"]["volume"] == pytest.approx(
        flows[(times >= times[rain > 0][0]) & (times <= end)].sum() * 0.3, rel=0.01
    )
    assert row["use"] == "validation" and answer.result["acceptance"] == "not_assessable"
    assert 'id="unobserved"' in http.api.call("GET", f"/v1/jobs/{http.job}/report.html").text


def test_without_a_dataset_it_runs_the_calibrations_own_events(http, first_days):
    answer = simulated(http, first_days[1])
    assert uses(answer) == ["fitted", "fitted", "validation"]
    assert all(row["simulated"]["volume"] > 0 for row in answer.result["scorecard"])
