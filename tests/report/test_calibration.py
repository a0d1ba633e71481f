import hashlib
from dataclasses import replace

import pytest

from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.cautions import calibration_cautions
from stormfit.calibration.spec import CalibrationSpec
from stormfit.report.html import render_report
from stormfit.schema import Notice
from stormfit.swmm.model import read_model
from tests.report.large import enlarged
from tests.report.support import BOLD, SCRIPT, Report, with_result
from tests.twins.networks import MadeUpNetwork
from tests.twins.twin import make_twin


@pytest.fixture(scope="module")
def report(calibration):
    return Report(calibration)


def test_the_verdict_comes_first_and_the_signatures_last(report):
    assert report.sections == [
        *("verdict", "hydrographs", "scatter", "scorecard", "parameters", "events", "map", "search", "changes"),
        *("assumptions", "provenance", "signing"),
    ]
    assert report.text("verdict").startswith("The calibrated model meets the acceptance criteria.")
    ids = {each.get("id") for _, each in report.tags}
    assert {each["href"][1:] for _, each in report.tags if each.get("href", "").startswith("#")} <= ids


def test_it_is_the_same_each_time_and_refers_to_no_other_file(calibration, report):
    assert render_report(calibration) == report.html
    addresses = [each[name] for _, each in report.tags for name in ("src", "href") if name in each]
    assert addresses and all(address.startswith(("#", "data:")) for address in addresses)


def test_the_scorecard_holds_the_observed_peak_and_marks_the_failed_check(study, report):
    observed = study[1].column("outlet")
    peak = observed.values[observed.times > observed.times[0] + 86400].max()
    before = report.row("30 August", "before")
    after = report.rows[report.rows.index(before) + 1]
    assert after[:2] == ["after", f"{peak:.2f}"]
    assert before[4].startswith("✗ +") and float(before[4][2:]) == pytest.approx(
        100 * (float(before[3]) / peak - 1), 0.01
    )
    assert (before[-1], after[-1]) == ("fail", "✓ Pass")


def test_tolerance_lines_are_the_criteria(report):
    for name, slopes in (("−15% to +25%", [0.85, 1.25]), ("−10% to +20%", [0.9, 1.2])):
        [line] = report.traces(name)
        assert [y / x for x, y in zip(line["x"], line["y"], strict=True) if x] == pytest.approx(slopes)


def test_the_change_log_and_hash_are_those_of_the_delivered_file(calibration, report):
    model = calibration.files["model.inp"]
    width, slope = report.download("changes.csv")
    tokens = model.decode().splitlines()[int(width["line"]) - 1].split()
    assert [float(width["new"]), float(slope["new"])] == [float(tokens[5]), float(tokens[6])]
    assert report.row("Pavement", "subcatchment.width")[2:4] == ["5", tokens[5]]
    assert hashlib.sha256(model).hexdigest() in report.text("signing")


def test_confounded_parameters_are_named_with_what_is_known_of_them(report):
    assert "Trades off against subcatchment.slope" in report.text("parameters")
    assert report.row("subcatchment.width × √subcatchment.slope")[1] == "2.24"


def test_parameters_stand_under_their_zone(calibration):
    zoned = [
        each.model_copy(update={"id": f"{each.id}@weir", "confounded_with": [f"{each.confounded_with[0]}@weir", "a@b"]})
        for each in calibration.result.parameters
    ]
    report = Report(with_result(calibration, parameters=zoned))
    assert report.rows.count(["Zone of weir"]) == 1 and report.row("subcatchment.width (m)")[-1] == "Confounded"
    assert "Trades off against subcatchment.slope and a@b." in report.text("parameters")


def test_a_failure_and_its_warnings_stand_in_the_verdict(calibration):
    gauge = calibration.result.gauges[0]
    gauges = [gauge, gauge.model_copy(update={"id": "weir", "acceptance": "fail"})]
    warnings = [Notice(code="continuity", detail="Water is lost.")]
    failed = with_result(calibration, acceptance="fail", gauges=gauges, warnings=warnings, stop_reason="max_runs")
    text = Report(failed).text("verdict")
    assert "does not meet the acceptance criteria at 1 of 2 gauges" in text
    assert "It fails at weir." in text and "Water is lost." in text and "a better fit may exist" in text


def test_a_pass_that_validation_does_not_bear_out_is_pointed_out(calibration):
    def failed(row):
        checks = [check.model_copy(update={"outcome": "fail", "value": -40}) for check in row.checks]
        return row.model_copy(update={"outcome": "fail", "checks": checks})

    def said(use):
        rows = [failed(row) if (row.use, row.stage) == (use, "after") else row for row in calibration.result.scorecard]
        return " ".join(
            each.detail for each in calibration_cautions(calibration.result.model_copy(update={"scorecard": rows}))
        )

    assert "only 0 of 1 validation" in said("validation") and "highest" not in said("validation")
    assert "misses the highest observed peak at outlet (-40% in 24 July)" in said("calibration")


def test_a_job_that_was_cancelled_at_once_still_has_a_report(calibration):
    result = calibration.result
    bare = with_result(
        calibration,
        stop_reason="cancelled",
        acceptance="not_assessable",
        changes=[],
        combinations=[],
        scores={},
        scorecard=[row for row in result.scorecard if row.stage == "before"],
        parameters=[each.model_copy(update={"interval": None, "verdict": None}) for each in result.parameters],
        provenance=result.provenance.model_copy(update={"proof_run": False}),
    )
    text = Report(replace(bare, series=[], trials=[], files={}, metrics=[])).text()
    assert "could not be judged" in text and "No value was changed." in text and "has not been run whole" in text
    assert "✓ Pass" not in Report(bare).row("24 July", "before")


def test_names_stay_text(marked_up):
    report = Report(marked_up)
    assert SCRIPT in report.text("hydrographs") and BOLD in report.text("verdict")
    assert report.row("<script>")[1] == "=1+1 " + BOLD
    assert report.download("changes.csv")[0]["parameter"].startswith("'=")
    assert sum(tag == "script" and "type" not in each for tag, each in report.tags) == 2
    assert "<b>" not in str(report.figures) and "&lt;b&gt;x&lt;/b&gt;" in str(report.figures)


def test_a_grnn_calibration_shows_its_network(marked_up):
    report, grnn = Report(marked_up), marked_up.result.grnn
    [(name, estimate)] = grnn.estimate.items()
    assert f"of {grnn.samples} runs" in report.text("search")
    assert any(row[0] == f"{name} (m)" and row[1] == f"{estimate:.2f}" and len(row) == 8 for row in report.rows)
    assert report.figures[-1]["layout"]["shapes"][0]["x0"] == estimate


def test_depths_and_critical_sites_are_judged_by_their_own_criteria(host):
    gauges = [
        {"column": "trunk", "link": "P0_0", "variable": "flow", "critical": True},
        {"column": "manhole", "node": "J1_0", "variable": "depth"},
    ]
    parameters = [{"name": "subcatchment.imperviousness", "mode": "scale", "min": 0.5, "max": 2}]
    twin = make_twin(read_model(MadeUpNetwork(2, 2).upload()), gauges, host, parameters=parameters)
    report = Report(calibrate(twin.model, twin.dataset, CalibrationSpec(**twin.spec), host))
    assert "No event was held out" in report.text("verdict")
    assert report.row("Peak") == ["Peak", "−15% to +25%", "−10% to +10%"]
    assert len(report.traces("−10% to +10%")) == 2
    [whisker] = report.traces("Tolerance")
    assert whisker["y"][:2] == pytest.approx([whisker["x"][0] - 0.1, whisker["x"][0] + 0.1])


def test_a_large_survey_makes_a_report_of_bounded_size(calibration):
    large = enlarged(calibration, gauges=4, storms=100, days=365, changes=10_000)
    report = Report(large)
    assert len(report.html) < 12e6 and len(report.figures) < 380
    assert "The 10 events with the least rain" in report.text("hydrographs")
    assert len(report.download("changes.csv")) == 10_000
    assert sum(row[0].startswith("S") and row[0][1:].isdigit() for row in report.rows) <= 200
    peak = next(each for each in large.series if each.name == "observed").values.max()
    assert max(report.traces("Observed")[0]["y"]) == pytest.approx(peak, 1e-3)
