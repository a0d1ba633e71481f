from datetime import datetime

import numpy as np
import pytest

from stormfit.series.hydrograph import hydrograph, volume_unit

TIMES = np.datetime64("2024-05-13T14:00:00") + 600 * np.arange(4)
FLOWS = np.array([0.0, 2, 2, 0])


@pytest.mark.parametrize(
    ("unit", "asked", "expected_unit", "expected"),
    [
        ("L/s", None, "m3", 2.4),
        ("cfs", None, "ft3", 2400),
        ("MGD", None, "ft3", 2400 * 1.547229),
        ("cfs", "m3", "ft3", 67.96043),
        ("mm", None, None, None),
        ("mg/L", None, None, None),
        (None, None, None, None),
    ],
)
def test_a_trapezoid(unit, asked, expected_unit, expected):
    found = hydrograph(TIMES, FLOWS, unit, asked)
    assert (found.peak, found.peak_time) == (2, datetime(2024, 5, 13, 14, 10))
    assert (volume_unit(unit), found.volume) == (expected_unit, pytest.approx(expected))


def test_gaps_alone_have_no_peak():
    assert set(hydrograph(TIMES, FLOWS * np.nan, "L/s").model_dump().values()) == {None}
