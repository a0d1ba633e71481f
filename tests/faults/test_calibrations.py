"""Small inputs that a calibration can get wrong in silence, each with its right answer, by command and over HTTP."""

import json
import re
import shutil

import numpy as np
import pytest

from tests.faults.ways import CASES, Refused, files_of, stormfit
from tests.swmm.support import stock
from tests.twins.networks import WEEKDAY

RAIN = [{"column": "rain", "rain_gauge": "G", "stamp": "start"}]


def readings(case):
    rows = [line.split(",") for line in files_of(case)[1].read_text().splitlines()[1:]]
    return np.array([row[0] for row in rows], "datetime64[s]"), np.array([row[1:] for row in rows], float).T


def variant(case, folder, times=None, columns=None, edit=lambda text: text):
    """A copy of a case, with other readings or an edited model."""
    folder = shutil.copytree(CASES / case, folder / "case", dirs_exist_ok=True)
    (folder / "model.inp").write_text(edit((folder / "model.inp").read_text()))
    if columns:
        rows = [["time", *columns], *zip(times.astype(str), *columns.values(), strict=True)]
        (folder / "observed.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return folder


def test_a_model_that_fails_every_validation_storm_fails(way):
    result = way.calibrate("fails_every_validation_storm").result
    assert result["acceptance"] == "fail"
    assert "0 of 2 validation storms" in result["gauges"][0]["reason"]


def test_the_command_says_why_and_all_that_the_report_cautions_about(tmp_path):
    model, observed, _ = files_of("fails_every_validation_storm")
    ran = stormfit(
        "calibrate", model, observed, "--spec", model.with_name("spec.json"), "--out", tmp_path, "--require-pass"
    )
    result, said = json.loads((tmp_path / "result.json").read_text()), " ".join(ran.stdout.split())
    assert ran.exit_code == 3 and "0 of 2 validation storms" in said
    listed = re.search(r'<ul id="cautions">(.*?)</ul>', (tmp_path / "report.html").read_text("utf-8"), re.DOTALL)[1]
    assert listed.count("<li>") == len(result["warnings"]) > 1
    for text in [each["detail"] for each in result["warnings"]] + result["assumptions"]:
        assert text.replace("-", "").replace(" ", "") in said.replace("-", "").replace(" ", "")


def test_with_nothing_held_out_there_is_no_pass_unless_that_is_waived(way):
    answer = way.calibrate("tank_filled_by_backflow")
    assert answer.nse > 0.99
    assert answer.result["acceptance"] == "not_assessable" and "no_validation" in answer.warnings
    waived = way.calibrate("tank_filled_by_backflow", criteria={"require_validation": False})
    assert waived.result["acceptance"] == "pass" and "no_validation" in waived.warnings


def sewer(pattern):
    rows = f"[DWF]\nJ1 FLOW 10 Day\n[PATTERNS]\nDay HOURLY {' '.join(map(str, pattern))}\n"
    return lambda text: text.replace("0:15:00", "0:05:00") + "\n" + rows


def dry_days(*days):
    return [{"start": f"2024-05-0{day}T00:00", "end": f"2024-05-0{day}T23:59", "weather": "dry"} for day in days]


@pytest.fixture
def shifted_sewer(tmp_path):
    """Its pattern is 12 hours out."""
    times, flows = stock(sewer(WEEKDAY)(files_of("coarse_report_step")[0].read_text()))
    noise = np.random.default_rng(0).normal(1, 0.01, len(flows))
    return variant("coarse_report_step", tmp_path, times, {"q (L/s)": flows * noise}, sewer(np.roll(WEEKDAY, 12)))


def test_a_dry_day_whose_pattern_is_12_hours_out_fails(way, shifted_sewer):
    result = way.calibrate(shifted_sewer, events=dry_days(3), parameters=[{"name": "conduit.roughness"}]).result
    (row,) = (row for row in result["scorecard"] if row["stage"] == "after")
    assert {check["name"] for check in row["checks"] if check["outcome"] == "fail"} >= {"shape", "trough_timing"}
    assert result["acceptance"] == "fail"


@pytest.mark.parametrize(("days", "verdict"), [((3,), "weak"), ((3, 5), "determined")])
def test_one_day_does_not_determine_a_pattern(way, shifted_sewer, days, verdict):
    answer = way.calibrate(shifted_sewer, events=dry_days(*days), parameters=[{"name": "dwf.pattern"}])
    assert answer.nse > 0.9 and answer.result["parameters"][0]["verdict"] == verdict


def test_a_hopeless_and_unstable_fit_determines_nothing(way):
    answer = way.calibrate("determined_on_hopeless_fit", max_runs=12)
    parameters = answer.result["parameters"]
    assert not {each["verdict"] for each in parameters} & {"determined", "confounded"}
    assert all(each["interval"] == [each["min"], each["max"]] for each in parameters)
    assert "The routing step is fixed at 60 s" in answer.warnings["continuity"]


def test_roughness_that_the_engine_ignores_is_left_alone(way):
    assert [each["element"] for each in way.calibrate("ignored_roughness").result["changes"]] == ["C1"]
    named = way.calibrate("ignored_roughness", parameters=[{"name": "conduit.roughness", "elements": ["C2"]}])
    assert named.result["parameters"][0]["verdict"] == "no_effect"
    assert named.model == files_of("ignored_roughness")[0].read_bytes()


@pytest.mark.parametrize(
    ("case", "fields", "option"),
    [
        ("coarse_report_step", {}, "REPORT_STEP"),
        ("averaged_reports", {}, "AVERAGES"),
        ("rain_adjusted", {}, "RAINFALL"),
        ("tide_shifted", {}, None),
        ("tide_shifted", {"rain": RAIN}, None),
        ("tide_shifted", {"rain": RAIN, "period": "continuous"}, None),
    ],
)
def test_a_perfect_model_stays_as_it_is(way, case, fields, option):
    answer = way.calibrate(case, **fields)
    assert answer.result["changes"] == [] and answer.nse > 0.9999
    assert [each["name"] for each in answer.result["option_changes"]] == [option] * bool(option)
    if option:
        times, (observed, _) = readings(case)
        reported, flows = stock(answer.model)
        assert flows == pytest.approx(observed[np.searchsorted(times, reported)], abs=0.01)


@pytest.mark.parametrize("stamp", ["start", "end"])
def test_readings_that_are_means_can_be_declared_so(way, tmp_path, stamp):
    """They come from the engine's own averages, over a quarter of an hour."""
    times, flows = stock(files_of("averaged_reports")[0].read_text().replace("REPORT_STEP 0:05", "REPORT_STEP 0:15"))
    case = variant("averaged_reports", tmp_path, times - np.timedelta64(900 * (stamp == "start"), "s"), {"q": flows})
    answer = way.calibrate(case, gauges=[{"column": "q", "link": "C2", "form": "mean", "stamp": stamp}])
    assert answer.nse > 0.999
    assert answer.values == pytest.approx({"subcatchment.imperviousness": 1, "subcatchment.width": 1}, rel=0.05)


def test_a_unit_hydrograph_on_one_line_is_calibrated_in_place(way):
    """Four hours of each storm cannot tell the long response from the medium one, so the events are found anew."""
    assert way.calibrate("one_line_rtk").nse > 0.999
    answer = way.calibrate("one_line_rtk", events=None)
    (row,) = re.findall(r"^U ALL (.*)", answer.model.decode(), re.MULTILINE)
    assert answer.nse > 0.999
    assert [float(each) for each in row.split()[::3]] == pytest.approx([0.06] * 3, rel=0.15)


def test_an_lid_that_drains_before_the_rain_is_no_clock_shift(way):
    answer = way.calibrate("clock_shift_on_wet_lid")
    assert answer.nse > 0.9999 and "clock_shift" not in answer.warnings


def test_a_tank_that_fills_by_backflow_calibrates_the_land_that_fills_it(way):
    assert way.calibrate("tank_filled_by_backflow").values["subcatchment.imperviousness"] == pytest.approx(
        1.2, rel=0.05
    )


@pytest.mark.parametrize("gauge", [{"node": "O1"}, {"link": "C2"}, {"node": "O1", "variable": "inflow"}, None])
def test_a_concentration_is_never_taken_for_a_flow(way, gauge):
    with pytest.raises(Refused, match="mg/L is a unit of concentration"):
        way.calibrate("tss_as_flow", gauges=gauge and [{"column": "O1 (mg/L)"} | gauge])


def test_a_nodes_readings_with_no_unit_are_asked_about(way):
    with pytest.raises(Refused, match="could be depth or head or inflow") as refusal:
        way.calibrate("depth_as_inflow")
    assert refusal.value.code == "variable_needed"


def test_the_command_can_name_the_variable(tmp_path):
    model, depths, _ = files_of("depth_as_inflow")
    ran = stormfit("calibrate", model, depths, "--gauge", "J2=node:J2:depth", "--out", tmp_path)
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["gauges"][0]["variable"] == "depth" and result["scores"]["calibration"]["after"]["nse"] > 0.99
    assert "Assumed: Columns with no unit are taken to be in the model's: J2 (m)" in ran.stdout


@pytest.mark.parametrize("fields", [{}, {"rain": RAIN}, {"rain": RAIN, "period": "per_event"}])
def test_a_proposal_posted_back_gives_the_same_model(way, tmp_path, fields):
    """Its readings call for more imperviousness than the default range holds."""
    times, (flows, rain) = readings("coarse_report_step")
    case = variant("coarse_report_step", tmp_path, times, {"q (L/s)": 1.6 * flows, "rain (mm)": rain})
    asked = fields | {"events": None, "parameters": None}
    first, proposed = way.calibrate(case, **asked), way.propose(case, **asked)
    assert first.values["subcatchment.imperviousness"] > 1.4
    assert way.calibrate(case, **proposed).model == first.model
    if not fields:
        assert way.calibrate(case, **first.result["spec"]).model == first.model
        imperviousness, other, *_ = proposed["parameters"]
        other["max"] *= 1.1
        assert way.calibrate(case, **proposed).result["parameters"][0]["max"] == first.result["parameters"][0]["max"]
        imperviousness["max"] = 1.3
        assert way.calibrate(case, **proposed).values["subcatchment.imperviousness"] == 1.3


def test_a_range_that_leaves_out_the_models_own_value(way):
    answer = way.calibrate("averaged_reports", parameters=[{"name": "subcatchment.width", "min": 2, "max": 3}])
    assert answer.values == {"subcatchment.width": 2} and answer.result["changes"][0]["new"] == 800


def test_monitored_rain_is_hashed(way, tmp_path):
    times, (flows, rain) = readings("rain_adjusted")
    doubled = variant("rain_adjusted", tmp_path, times, {"q (L/s)": flows, "rain (mm)": 2 * rain})
    first, second = (
        way.calibrate(each, max_runs=1).result["provenance"]["inputs"] for each in ("rain_adjusted", doubled)
    )
    assert {name for name in first if first[name] != second[name]} == {"monitored rain"}


def test_a_continuity_error_names_its_cause_and_no_false_remedy(way):
    detail = way.calibrate("continuity_advice", max_runs=1).warnings["continuity"]
    assert "Covered rain barrels take up 30.0% of the area" in detail and "step" not in detail.lower()


def test_only_other_units_are_suggested(way):
    try:
        said = " ".join(way.calibrate("unit_would_fit", max_runs=1).warnings.values())
    except Refused as refusal:
        said = str(refusal)
    assert re.search(r"taken as L/s; (.*?) would fit", said)[1] == "m3/h"


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "sweep", "design": "grid", "levels": 1000},
        {"kind": "sweep", "design": "lhs", "indices": True},
        {"kind": "sweep", "design": "cross", "levels": [3, 3, 3]},
        {"kind": "sweep", "design": "morris", "levels": 5},
        {"kind": "sweep", "design": "sobol", "indices": True, "samples": 50_000},
        {"method": {"name": "grnn", "design": "grid", "levels": 1000}},
        {"method": {"name": "grnn", "samples": 300}},
    ],
)
def test_a_design_that_cannot_be_run_is_refused_at_once(http, fields):
    with pytest.raises(Refused):
        http.post("/v1/jobs", http.request("averaged_reports", **fields))
