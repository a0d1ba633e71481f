"""Intervals and verdicts on linear models, whose right answers are known."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import linregress

from stormfit.calibration.uncertainty.intervals import credible_gauges, diagnose
from stormfit.numerics.jacobian import Jacobian, JacobianBlock
from stormfit.parameters.space import Axis
from stormfit.swmm.catalogue.entries import CATALOGUE

TIMES = np.linspace(0, 1, 600)
SHAPES = np.array([np.exp(-(((TIMES - at) / 0.08) ** 2)) for at in (0.25, 0.5, 0.75)])


def fitted(jacobian, observed, low=0.0, high=1.0):
    """The least-squares fit of `point @ jacobian`, and its diagnosis."""
    entry = CATALOGUE["subcatchment.width"]
    axes = [
        Axis(f"x{at}", entry, "set", low, high, [], np.array([(low + high) / 2]), True) for at in range(len(jacobian))
    ]
    origin = np.array([axis.origin for axis in axes])
    point = origin + np.linalg.lstsq(jacobian.T, observed - origin @ jacobian)[0]
    site = SimpleNamespace(probe=SimpleNamespace(element="link"))
    readings = SimpleNamespace(records=[SimpleNamespace(site=site, span=slice(None), observed=observed)])
    credible = credible_gauges(readings, point @ jacobian, False)
    whole = Jacobian.of_blocks([JacobianBlock(slice(None), np.arange(len(axes)), jacobian)], len(axes))
    return diagnose(axes, point, readings, point @ jacobian, whole, np.ones(len(observed)), credible)


def verdicts(diagnosis):
    return [finding.verdict for finding in diagnosis.findings]


def test_with_independent_errors_it_is_the_textbook_interval():
    slope = TIMES - 0.5
    observed = 0.4 * slope + np.random.default_rng(0).normal(0, 0.05, len(TIMES))
    (finding,), line = fitted(slope[None], observed).findings, linregress(slope, observed)
    assert np.mean(finding.interval) == pytest.approx(line.slope)
    assert np.ptp(finding.interval) == pytest.approx(2 * 1.645 * line.stderr, rel=0.1)


@pytest.mark.parametrize(("phi", "growth"), [(0, 0), (0.8, 0), (0.8, 3)])
def test_nine_intervals_in_ten_hold_the_truth(phi, growth):
    """Of 900 intervals, so 87% is three standard errors below 90%. Errors are AR(1), and may grow with the flow."""
    random, held = np.random.default_rng(1), []
    for truth in random.uniform(0.3, 0.7, (300, 3)):
        errors = lfilter([np.sqrt(1 - phi**2)], [1, -phi], random.normal(0, 0.02, len(TIMES) + 50))[50:]
        findings = fitted(SHAPES, truth @ SHAPES + errors * (1 + growth * truth @ SHAPES)).findings
        held += [each.interval[0] <= value <= each.interval[1] for each, value in zip(findings, truth, strict=True)]
    assert 0.87 <= np.mean(held) <= 0.94


def test_each_verdict():
    jacobian = np.array([SHAPES[0], SHAPES[1], SHAPES[1], 0.002 * SHAPES[2], 0 * TIMES, TIMES])
    observed = np.array([0.6, 0.4, 0.5, 0.5, 0.5, 0.0]) @ jacobian
    noise = np.random.default_rng(2).normal(0, 0.02, len(TIMES))
    noise -= np.linalg.lstsq(jacobian.T, noise)[0] @ jacobian
    expected = ["determined", "confounded", "confounded", "weak", "no_effect", "at_bound"]
    assert verdicts(fitted(jacobian, observed + noise)) == expected


def test_of_a_confounded_pair_the_product_is_known():
    """Like width and slope, which act as width × √slope."""
    jacobian = np.array([SHAPES[0], SHAPES[0] / 2])
    observed = np.array([0.7, 0.4]) @ jacobian + np.random.default_rng(3).normal(0, 0.01, len(TIMES))
    (combination,) = fitted(jacobian, observed, 1, 4).combinations
    assert combination.formula == "x0 × √x1"
    assert combination.value == pytest.approx(4 ** (0.7 + 0.4 / 2), rel=0.01)


def test_a_fit_that_explains_nothing_determines_nothing():
    observed = 0.05 * SHAPES[0] + np.random.default_rng(4).normal(0, 0.1, len(TIMES))
    (finding,) = fitted(SHAPES[:1], observed).findings
    assert (finding.verdict, finding.interval) == ("weak", (0, 1))
