import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsRegressor

from stormfit.numerics import grnn

RANDOM = np.random.default_rng(0)
PATTERNS, QUERIES = RANDOM.random((40, 3)), RANDOM.random((9, 3))
TARGETS = np.sin(4 * PATTERNS[:, :2]) + RANDOM.normal(0, 0.2, (40, 2))


@pytest.mark.parametrize(("distance", "squared"), [("euclidean", 25), ("cityblock", 49)])
def test_two_patterns_by_hand(distance, squared):
    weight = np.exp(-squared / (2 * 4**2))
    found = grnn.predict(np.array([[0.0, 0], [3, 4]]), np.array([[10.0], [20]]), np.zeros((1, 2)), 4, distance)
    assert found[0, 0] == pytest.approx((10 + 20 * weight) / (1 + weight))


@pytest.mark.parametrize("distance", ["euclidean", "cityblock"])
def test_agrees_with_scikit_learn_across_blocks(distance, monkeypatch):
    monkeypatch.setattr(grnn, "BLOCK_CELLS", 100)
    theirs = KNeighborsRegressor(40, weights=lambda d: np.exp(-(d**2) / (2 * 0.3**2)), metric=distance)
    expected = theirs.fit(PATTERNS, TARGETS).predict(QUERIES)
    assert grnn.predict(PATTERNS, TARGETS, QUERIES, 0.3, distance) == pytest.approx(expected)


def test_leave_one_out_equals_leaving_each_out(monkeypatch):
    monkeypatch.setattr(grnn, "BLOCK_CELLS", 130)
    expected = [
        grnn.predict(np.delete(PATTERNS, i, 0), np.delete(TARGETS, i, 0), PATTERNS[[i]], 0.2)[0] for i in range(40)
    ]
    assert grnn.leave_one_out(PATTERNS, TARGETS, 0.2) == pytest.approx(np.array(expected))


def test_tiny_smoothing_far_away_gives_the_nearest_target():
    nearest = np.linalg.norm(PATTERNS - 1000, axis=1).argmin()
    assert grnn.predict(PATTERNS, TARGETS, np.full((1, 3), 1000.0), 1e-6)[0] == pytest.approx(TARGETS[nearest])


def test_best_smoothing_matches_a_fine_grid():
    grid = np.geomspace(0.01, 2, 400)
    errors = [np.sum((grnn.leave_one_out(PATTERNS, TARGETS, each) - TARGETS) ** 2) for each in grid]
    assert grnn.best_smoothing(PATTERNS, TARGETS) == pytest.approx(grid[np.argmin(errors)], rel=0.03)


@settings(max_examples=30)
@given(st.floats(1e-6, 1e6), st.floats(-1e6, 1e6))
def test_estimates_stay_within_the_targets(smoothing, shift):
    found = grnn.predict(PATTERNS, TARGETS, QUERIES + shift, smoothing)
    assert (found >= TARGETS.min(axis=0) - 1e-12).all()
    assert (found <= TARGETS.max(axis=0) + 1e-12).all()
