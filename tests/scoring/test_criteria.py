"""The acceptance checks, on hydrographs whose errors can be worked out by hand."""

import numpy as np
import pytest

from stormfit.scoring.criteria import run_checks
from stormfit.series.metrics import score
from stormfit.study.sites import Site
from stormfit.study.spec import Criteria, Event, Gauge, Tolerances
from stormfit.swmm.engine.run import Probe

TIMES = np.arange(49) * 900
STORM = np.interp(TIMES, [2 * 3600, 4 * 3600, 8 * 3600], [0, 1, 0])


def checks(
    observed, simulated, variable="flow", unit="L/s", crown=None, weather="wet", criteria=None, times=TIMES, **gauge
):
    site = Site("g", Gauge(column="g", **gauge), Probe("link", "C", variable), unit, times, observed, crown)
    event = Event(start="1970-01-01T00:00", end="1970-01-01T12:00", weather=weather)
    scores = score(times.astype("datetime64[s]"), observed, simulated)
    return {
        each.name: each for each in run_checks(site, event, criteria or Criteria(), times, observed, simulated, scores)
    }


def failed(*arguments, **options):
    return {name for name, check in checks(*arguments, **options).items() if check.outcome == "fail"}


@pytest.mark.parametrize(
    ("factor", "general", "critical"),
    [
        (1.09, set(), set()),
        (1.19, set(), {"peak", "volume"}),
        (1.22, {"volume"}, {"peak", "volume"}),
        (0.88, {"volume"}, {"peak", "volume"}),
        (0.84, {"peak", "volume"}, {"peak", "volume"}),
    ],
)
def test_flow_tolerances_are_lopsided_except_at_a_critical_site(factor, general, critical):
    assert failed(STORM, factor * STORM) == general
    assert failed(STORM, factor * STORM, critical=True) == critical
    assert checks(STORM, factor * STORM)["peak"].value == pytest.approx(100 * (factor - 1))


def test_a_late_peak():
    assert checks(STORM, np.roll(STORM, 3))["timing"].value == 0.75
    assert failed(STORM, np.roll(STORM, 3)) == {"timing"}
    assert failed(STORM, np.roll(STORM, -2)) == set()


def test_of_two_equal_peaks_the_nearer_counts():
    first, second = STORM**4, np.roll(STORM**4, 16)
    assert checks(first + 0.98 * second, 0.98 * first + second)["timing"].value == 0


def test_base_flow_cannot_carry_the_volume():
    found = checks(10 + 2 * STORM, 10 + STORM)
    assert (found["volume"].outcome, found["peak"].outcome) == ("pass", "pass")
    assert (found["wet_volume"].outcome, found["wet_volume"].value) == ("fail", pytest.approx(-50))


@pytest.mark.parametrize(
    ("peak", "error", "unit", "crown", "passes"),
    [
        (0.5, 0.09, "m", None, True),
        (0.5, 0.11, "m", None, False),
        (2, -0.19, "m", None, True),
        (2, -0.19, "m", 1, False),
        (2, 0.45, "m", 1, True),
        (1.5, 0.3, "ft", None, True),
        (1.5, 0.35, "ft", None, False),
    ],
)
def test_peak_depth(peak, error, unit, crown, passes):
    assert ("depth" not in failed(peak * STORM, (peak + error) * STORM, "depth", unit, crown)) == passes


DAY = np.arange(288) * 300
SEWAGE = np.interp(DAY / 3600, [0, 4, 8, 14, 19, 24], [0.8, 0.4, 1.5, 1, 1.3, 0.8])


def dry_failures(observed, simulated, **options):
    return failed(observed, simulated, weather="dry", times=DAY, **options)


def test_a_dry_day_is_judged_on_its_size_its_shape_and_its_times():
    assert dry_failures(SEWAGE, SEWAGE) == set()
    assert dry_failures(SEWAGE, 1.12 * SEWAGE) == {"peak", "volume"}
    assert dry_failures(SEWAGE, np.roll(SEWAGE, 9)) == set()
    assert dry_failures(SEWAGE, np.roll(SEWAGE, 144)) == {"shape", "timing", "trough_timing"}
    assert dry_failures(SEWAGE, np.roll(SEWAGE, -27)) >= {"timing", "trough_timing"}
    assert "shape" in dry_failures(SEWAGE / 5, np.roll(SEWAGE, 144) / 5, variable="depth", unit="m")
    assert "shape" in dry_failures(100 + SEWAGE / 5, 100 + np.roll(SEWAGE, 144) / 5, variable="head", unit="m")


def test_a_trough_at_midnight_is_near_the_end_of_the_day():
    observed = np.roll(SEWAGE, -46)
    assert dry_failures(observed, np.roll(observed, -6)) == set()


@pytest.mark.parametrize("seed", range(10))
def test_noise_is_no_daily_cycle_and_fails_no_true_one(seed):
    noise = np.random.default_rng(seed).normal(1, 0.02, len(DAY))
    assert set(checks(noise, np.ones(len(DAY)), weather="dry", times=DAY)) == {"peak", "volume"}
    assert dry_failures(SEWAGE * noise, SEWAGE) == set()


def test_criteria_are_data():
    assert failed(STORM, 1.04 * STORM, criteria=Criteria(general=Tolerances(peak_percent=(-3, 3)))) == {"peak"}
