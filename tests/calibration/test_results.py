"""What a modeller gets from two files and no settings."""

from dataclasses import replace

import numpy as np
import pytest

from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.spec import CalibrationSpec
from stormfit.errors import InputError
from stormfit.series.dataset import Dataset
from stormfit.swmm.document import Document
from tests.calibration.support import RUNOFF, SMALL, STORMS, flow_gauges, run, small_twin
from tests.swmm.support import load, stock
from tests.twins.networks import WEEKDAY, MadeUpNetwork
from tests.twins.surveys import interval_coverage, survey

SURVEY = MadeUpNetwork(
    3, 2, days=21, storms=3, sanitary=True, routing="KINWAVE", routing_seconds=120, report_minutes=15
)


@pytest.fixture(scope="module")
def surveyed(host):
    twin = survey(SURVEY, host)
    return twin, calibrate(twin.model, twin.dataset, CalibrationSpec(), host)


def test_a_survey_passes_with_no_spec_at_all(surveyed):
    result = surveyed[1].result
    assert [(gauge.id, gauge.element, gauge.acceptance) for gauge in result.gauges] == [
        (meter, "link", "pass") for meter in SURVEY.meters
    ]
    assert [event.use for event in result.events if event.weather == "wet"].count("validation") == 1
    assert any(event.weather == "dry" for event in result.events)
    assert [zone.subcatchments for zone in result.zones] == [[f"S{zone}_0", f"S{zone}_1"] for zone in range(3)]
    assert result.scores["validation"].after.nse > 0.97 > result.scores["validation"].before.nse
    assert 0.7 < np.mean([gauge.band_coverage["validation"] for gauge in result.gauges]) < 0.98


def test_the_daily_pattern_is_fitted_with_a_mean_of_one(surveyed):
    row = Document.parse(surveyed[1].files["model.inp"]).named("PATTERNS")["WEEKDAY"]
    fitted, true = np.array(row.tokens[2:], float), 0.6 * np.roll(WEEKDAY, 1) + 0.4
    assert fitted.mean() == pytest.approx(1, abs=1e-3)
    assert fitted == pytest.approx(true / true.mean(), abs=0.06)


def test_each_zone_gets_its_own_unit_hydrograph_with_its_responses_in_order(surveyed):
    document = Document.parse(surveyed[1].files["model.inp"])
    assert len({row.tokens[1] for row in document.rows("RDII")}) == 3
    for rows in document.grouped("HYDROGRAPHS").values():
        hours = [row.number(4) for row in rows[1:]]
        assert hours == sorted(hours)


def test_the_resolved_spec_gives_the_same_result(surveyed, host):
    twin, first = surveyed
    again = calibrate(
        twin.model, twin.dataset, CalibrationSpec.model_validate_json(first.result.spec.model_dump_json()), host
    )
    assert again.files["model.inp"] == first.files["model.inp"]


def test_the_change_log_is_exactly_what_differs(twin, host):
    outcome = run(twin, host)
    old, new = (data.decode().split("\n") for data in (twin.model.source.data, outcome.files["model.inp"]))
    differing = {
        (line, float(before), float(after))
        for line, texts in enumerate(zip(old, new, strict=True), 1)
        for before, after in zip(*(text.split(" ") for text in texts), strict=True)
        if before != after
    }
    assert differing == {(change.line, change.old, change.new) for change in outcome.result.changes}
    assert len(differing) == 8


def test_the_stock_engine_gets_the_reported_scores_from_the_delivered_file(twin, host):
    outcome = run(twin, host, gauges=twin.spec["gauges"][:1])
    (_, flow), column = (
        stock(outcome.files["model.inp"] + b"[REPORT]\nLINKS ALL\n", link="P0_0"),
        twin.dataset.columns[0],
    )
    for storm in STORMS:
        inside = (column.times >= np.datetime64(storm["start"])) & (column.times <= np.datetime64(storm["end"]))
        observed = column.values[inside]
        nse = 1 - np.sum((flow[inside] - observed) ** 2) / np.sum((observed - observed.mean()) ** 2)
        assert outcome.result.scores[storm["use"]].after.nse == pytest.approx(nse, abs=1e-7)


def test_intervals_hold_the_truth_about_nine_times_in_ten(host):
    determined, held, _ = interval_coverage(range(8), host)
    assert determined > 30
    assert 0.82 < held / determined < 0.97


def test_imperviousness_may_go_further_where_volumes_demand_it(host):
    twin = small_twin(host, parameters=[RUNOFF[0] | {"min": 0.25, "max": 0.35}], events=STORMS)
    result = run(twin, host, parameters=None, objective=None).result
    assert all(each.value < 0.6 for each in result.parameters if each.name == RUNOFF[0]["name"])
    assert any("wider than usual" in line for line in result.assumptions)


def test_untypical_values_are_flagged(twin, host):
    rough = [{"name": "subcatchment.n_impervious", "mode": "set", "min": 0.03, "max": 0.2}, RUNOFF[0]]
    first, second = run(twin, host, parameters=rough).result.parameters
    assert "outside the typical 0.011 to 0.024" in first.untypical
    assert second.untypical is None


def with_readings(twin, change):
    first, *others = twin.dataset.columns
    return replace(twin, dataset=Dataset((replace(first, values=change(first.values.copy())), *others)))


def test_a_gauge_without_weight_is_scored_but_does_not_steer(twin, host):
    gauges = [twin.spec["gauges"][0] | {"weight": 0}, twin.spec["gauges"][1]]
    first, second = (run(each, host, gauges=gauges) for each in (twin, with_readings(twin, lambda flow: 1.4 * flow)))
    assert first.files == second.files
    assert first.result.scores != second.result.scores


def test_an_excluded_period_is_left_out(twin, host):
    def spoiled(flow):
        flow[24:30] *= 1.5
        return flow

    exclude = [{"start": "2024-04-01T02:05:00", "end": "2024-04-01T02:30:00"}]
    first, second = (run(each, host, exclude=exclude).result for each in (twin, with_readings(twin, spoiled)))
    assert first.scores == second.scores


def test_a_reversed_link_is_read_with_its_sign(host):
    """The same pipe, drawn from its lower node to its upper one."""
    twin = small_twin(host, replace(SMALL, routing="DYNWAVE", routing_seconds=20), flow_gauges("P1_0"))
    turned = twin.model.source.data.replace(b"P1_0 J1_0 J0_1", b"P1_0 J0_1 J1_0")
    assert stock(turned + b"[REPORT]\nLINKS ALL\n", link="P1_0")[1].min() < -10
    plain = run(twin, host).result
    reverse = run(replace(twin, model=load(turned)), host, gauges=[twin.spec["gauges"][0] | {"sign": -1}]).result
    assert reverse.objective_before == pytest.approx(plain.objective_before, abs=1e-4)
    assert [each.value for each in reverse.parameters] == pytest.approx(
        [each.value for each in plain.parameters], rel=0.01
    )


def test_one_large_storm_does_not_drown_out_the_rest(host):
    """The large storm is measured 25% high. Plain NSE follows it further than `balanced` does."""
    network = replace(SMALL, zones=1, days=2, storms=4)
    upload = network.upload()
    rain = [
        row
        for row in Document.parse(upload.data).rows("TIMESERIES")
        if row.tokens[1] != "04/01/2024" or row.tokens[2] > "12"
    ]
    text = Document.parse(upload.data).edited({(row.line, 3): f"{row.number(3) / 3:.3f}" for row in rain}).to_bytes()
    events = [{"start": str(start), "end": str(start.replace(hour=start.hour + 8))} for start in network.storm_starts()]

    class Uneven(MadeUpNetwork):
        def upload(self):
            return replace(upload, data=text)

    twin = small_twin(host, Uneven(**vars(network)), parameters=RUNOFF[:1], events=events, noise=0)
    twin = with_readings(twin, lambda flow: np.where(np.arange(len(flow)) < 130, 1.25 * flow, flow))
    plain, balanced = (
        run(twin, host, objective=name).result.parameters[0].value / twin.truth[RUNOFF[0]["name"]] - 1
        for name in ("nse", "balanced")
    )
    assert 0 < balanced < 0.7 * plain


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"parameters": [{"name": "subcatchment.widht"}]}, "Did you mean subcatchment.width"),
        ({"parameters": [{"name": "subcatchment.width", "elements": ["S9"]}]}, "no element 'S9'"),
        ({"parameters": [{"name": "subcatchment.width", "tag": "north"}]}, "tag 'north'"),
        ({"parameters": [{"name": "subcatchment.width", "upstream_of": "weir"}]}, "ids are P0_0, P1_0"),
        ({"parameters": [{"name": "green_ampt.suction"}]}, "none of the chosen elements"),
        ({"parameters": [RUNOFF[1], RUNOFF[1] | {"elements": ["S0_0"]}]}, "both act on"),
        ({"parameters": [{"name": "subcatchment.width", "min": -1}]}, "cannot be negative"),
        ({"events": [STORMS[0], STORMS[1] | {"start": "2024-04-01T06:00:00"}]}, "overlap"),
        ({"events": STORMS[1:]}, "nothing to fit"),
    ],
)
def test_a_spec_that_cannot_work_names_the_cause(twin, host, fields, message):
    with pytest.raises(InputError, match=message):
        run(twin, host, **fields)
