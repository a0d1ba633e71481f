"""A long series as the few points that draw it truly: every peak stays, and no line crosses a gap."""

from typing import Any

import numpy as np

from stormfit.api.view import thin
from stormfit.arrays import Floats, Ints
from stormfit.report.figures import rounded
from stormfit.series.metrics import GAP_RATIO
from stormfit.work import Series

Window = tuple[int, int]
"""Seconds since 1970, both included."""
# Evenly spaced points need no times, so this many times more of them fit in the same bytes.
EVEN_GAIN = 4


def seconds_of(series: Series) -> Ints:
    return np.asarray(series.times, "datetime64[s]").view(np.int64)


def stamps(times: Ints) -> list[str]:
    """As text, since plotly would shift numbers by the reader's time zone."""
    return list(np.datetime_as_string(times.astype("datetime64[s]"), "s" if (times % 60).any() else "m").tolist())


def line(series: Series, window: Window, most: int) -> dict[str, Any]:
    """A trace's coordinates, with `y` empty where the series has nothing in the window."""
    rows, breaks = _shown(series, window, most)
    times, values = seconds_of(series)[rows], series.values[rows].astype(float)
    if len(breaks):
        times, values = np.insert(times, breaks, times[breaks - 1]), np.insert(values, breaks, np.nan)
    return _coordinates(times, values)


def band(lower: Series, upper: Series, window: Window, most: int) -> list[dict[str, Any]]:
    """Two series with the same times. plotly fills across a gap, so the band is pinched shut there."""
    rows, breaks = _shown(upper, window, most)
    places, beside = np.repeat(breaks, 2), rows[np.column_stack([breaks - 1, breaks]).ravel()]
    times = seconds_of(upper)
    return [
        _coordinates(
            np.insert(times[rows], places, times[beside]),
            np.insert(edge.values[rows].astype(float), places, lower.values[beside]),
        )
        for edge in (lower, upper)
    ]


def _shown(series: Series, window: Window, most: int) -> tuple[Ints, Ints]:
    """The rows to draw, and the places among them that follow a gap."""
    times = seconds_of(series)
    first, last = times.searchsorted([window[0], window[1] + 1])
    rows = first + np.flatnonzero(np.isfinite(series.values[first:last]))
    if len(rows) < 3:
        return rows, np.flatnonzero(np.diff(rows) > 1) + 1
    steps = np.diff(times[rows])
    around = np.maximum(np.append(0, steps[:-1]), np.append(steps[1:], 0))
    gaps = (np.diff(rows) > 1) | (steps > GAP_RATIO * around)
    if len(rows) <= most or (len(rows) <= EVEN_GAIN * most and not np.ptp(steps)):
        return rows, np.flatnonzero(gaps) + 1
    visible = np.flatnonzero(gaps & (steps > (window[1] - window[0]) / most))
    kept = np.unique(np.concatenate([thin(series.values[rows], most), visible, visible + 1, [0, len(rows) - 1]]))
    return rows[kept], kept.searchsorted(visible + 1)


def _coordinates(times: Ints, values: Floats) -> dict[str, Any]:
    steps = np.diff(times)
    if len(steps) and not np.ptp(steps):
        return {"x0": stamps(times[:1])[0], "dx": 1000 * int(steps[0]), "y": rounded(values)}
    return {"x": stamps(times), "y": rounded(values)}
