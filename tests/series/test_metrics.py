import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stormfit.series.metrics import Scores, mean_scores, metric_rows, score, volume

NAN = float("nan")


def at(*hours):
    return (np.array(hours, float) * 3600).astype("M8[s]")


def hourly(observed, simulated):
    return score(at(*range(len(observed))), np.array(observed, float), np.array(simulated, float))


def test_the_manuals_example():
    times = np.datetime64("2024-05-13T14:00:00") + 600 * np.arange(4)
    found = score(times, np.array([0.0, 10, 20, 0]), np.array([0.0, 12, 16, 0]))
    assert (round(found.nse, 3), found.peak_error, round(found.volume_error, 1)) == (0.927, -20, -6.7)


def test_scores_worked_by_hand():
    r = np.corrcoef([0, 4, 2, 2], [1, 2, 6, 3])[0, 1]
    assert hourly([0, 4, 2, 2], [1, 2, 6, 3]).model_dump() == pytest.approx(
        {
            "nse": 1 - 22 / 8,
            "kge": 1 - np.sqrt((r - 1) ** 2 + (np.sqrt(14 / 8) - 1) ** 2 + 0.5**2),
            "rmse": np.sqrt(5.5),
            "mse": 5.5,
            "mae": 2,
            "mape": (50 + 200 + 50) / 3,
            "r2": r**2,
            "r": r,
            "bias": 1,
            "peak_error": 50,
            "volume_error": 100 * 3 / 7,
            "timing_error": 1,
            "outliers": 0,
            "count": 4,
            "mape_left_out": 1,
        }
    )


def test_outliers():
    assert hourly([1] * 10, [1.1] * 9 + [5]).outliers == 0.1


def test_gaps_are_left_out_of_both_series():
    scores = hourly([1, 1, NAN, 3, 3, 50], [2, 2, 99, 6, 6, NAN])
    assert (scores.count, scores.volume_error, scores.peak_error) == (4, 100, 100)


def test_undefined_scores_are_none():
    assert hourly([NAN], [1]) == Scores()
    flat = hourly([0.1] * 3, [1, 2, 3])
    assert (flat.nse, flat.kge, flat.r, flat.timing_error) == (None,) * 4
    dry = hourly([0, 0], [0, 1])
    assert (dry.mape, dry.peak_error, dry.volume_error, dry.mae) == (None, None, None, 0.5)


@pytest.mark.parametrize(
    ("hours", "covered"),
    [
        ((0, 1, 2, 3), 3),
        ((0, 1, 2, 4, 5), 5),
        ((0, 1, 2, 50, 51, 52), 4),
        ((0, 1, 2, 3, 50, 100, 101, 102, 103), 6),
        ((0, 15, 30, 45, *range(46, 70), 84, 99, 114), 114),
        ((0,), 0),
    ],
)
def test_a_volume_spans_a_change_of_interval_but_not_missing_rows(hours, covered):
    assert volume(at(*hours), np.full(len(hours), 2.0)) == 2 * 3600 * covered


def test_a_volume_stops_at_a_gap():
    assert volume(at(0, 1, 2, 3, 4), np.array([1, 3, NAN, 5, 5])) == 7 * 3600


def test_means_and_rows():
    mean = mean_scores([Scores(nse=0.5, rmse=1, count=2), Scores(rmse=3, count=3)])
    assert mean == Scores(nse=0.5, rmse=2, count=5)
    rows = metric_rows(mean, gauge="g", event=None, use="calibration", stage="after", unit="L/s")
    found = {row.metric: (row.value, row.unit) for row in rows}
    assert (found["rmse"], found["nse"], found["peak_error"]) == ((2, "L/s"), (0.5, None), (None, "%"))


@given(st.lists(st.tuples(st.floats(), st.floats()), max_size=12))
def test_no_score_is_ever_nan(pairs):
    scores = hourly([o for o, _ in pairs], [s for _, s in pairs])
    json.dumps(scores.model_dump(), allow_nan=False)
    assert scores.nse is None or scores.nse <= 1
