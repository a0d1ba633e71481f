"""The GRNN paper's catchment, which is the bundled example."""

import math

import pytest

from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.spec import CalibrationSpec
from stormfit.errors import InputError
from stormfit.example import TRUE_SLOPE, TRUE_WIDTH, example
from stormfit.series.read import read_dataset
from stormfit.swmm.model import read_model

WIDTH, SLOPE = "subcatchment.width", "subcatchment.slope"
CROSS = {"name": "grnn", "design": "cross", "levels": [10, 11]}


def calibrated(host, **fields):
    model, observed, spec = example()
    spec = CalibrationSpec(**spec.model_dump(exclude_unset=True) | fields)
    return calibrate(read_model(model), read_dataset([observed]), spec, host).result


def test_width_and_slope_are_confounded_but_their_product_is_found(host):
    result = calibrated(host)
    width, slope = result.parameters
    assert (width.verdict, width.confounded_with) == ("confounded", [SLOPE])
    assert (slope.verdict, slope.confounded_with) == ("confounded", [WIDTH])
    (product,), truth = result.combinations, TRUE_WIDTH * math.sqrt(TRUE_SLOPE)
    assert product.exponents == [1, 0.5]
    assert product.value == pytest.approx(width.value * math.sqrt(slope.value)) == pytest.approx(truth, rel=0.02)
    assert product.interval[0] < truth < product.interval[1]
    assert result.acceptance == "pass"


def test_the_cross_at_the_papers_smoothing_is_near_its_table_3(host):
    grnn = calibrated(host, method=CROSS | {"smoothing": 0.13}).grnn
    assert (grnn.samples, grnn.smoothing) == (20, 0.13)
    assert grnn.fit[WIDTH].rmse == pytest.approx(0.3946, rel=0.1)
    assert grnn.fit[SLOPE].rmse == pytest.approx(0.0219, rel=0.3)


def test_cross_validation_chooses_the_smoothing_and_is_less_flattering_than_the_fit(host):
    grnn = calibrated(host, method=CROSS).grnn
    assert 0.05 < grnn.smoothing < 0.3
    assert all(grnn.cross_validation[name].rmse > 1.3 * grnn.fit[name].rmse for name in (WIDTH, SLOPE))
    assert not grnn.outside_sweep


def test_the_volume_while_it_rains_is_another_feature(host):
    event, rain = (calibrated(host, method=CROSS | {"volume_window": each}).grnn for each in ("event", "rain"))
    assert event.fit != rain.fit


@pytest.mark.parametrize(("design", "runs"), [("grid", 9), ("lhs", 12), ("sobol", 12)])
def test_other_designs(host, design, runs):
    result = calibrated(host, method={"name": "grnn", "design": design, "levels": 3, "samples": 12})
    assert result.grnn.samples == runs
    assert result.scores["validation"].after.nse > result.scores["validation"].before.nse


def test_says_when_the_observed_storm_lies_outside_the_sweep(host):
    wide = [{"name": WIDTH, "elements": ["Pavement"], "mode": "set", "min": 4, "max": 10}]
    result = calibrated(host, method={"name": "grnn", "levels": 5}, parameters=wide)
    assert "peak at outlet in 24 July" in result.grnn.outside_sweep
    assert "outside_sweep" in [warning.code for warning in result.warnings]


def test_a_sweep_beyond_the_budget_is_refused(host):
    with pytest.raises(InputError, match="sweep of 19 runs and its estimate need 6 more"):
        calibrated(host, method=CROSS, max_runs=15)
