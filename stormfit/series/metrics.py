"""How well a simulated series matches an observed one. Errors are simulated minus observed."""

import math
from collections.abc import Sequence

import numpy as np

from stormfit.arrays import Floats, Mask, Times
from stormfit.schema import Result
from stormfit.work import MetricRow

OUTLIER_DEVIATIONS = 2
GAP_RATIO = 3.5
"""An interval this many times the usual one around it is a gap: rows are missing there."""


class Scores(Result):
    """A score that the data leave undefined is null."""

    nse: float | None = None
    """Nash-Sutcliffe efficiency: 1 is perfect, 0 is no better than the observed mean."""
    kge: float | None = None
    """Kling-Gupta efficiency, in its 2009 form: 1 is perfect."""
    rmse: float | None = None
    mse: float | None = None
    mae: float | None = None
    mape: float | None = None
    """Per cent, without the zero observations."""
    r2: float | None = None
    """Squared correlation."""
    r: float | None = None
    bias: float | None = None
    """The mean error, in the series' unit."""
    peak_error: float | None = None
    """Per cent of the observed peak."""
    volume_error: float | None = None
    """Per cent of the observed volume."""
    timing_error: float | None = None
    """Hours by which the simulated peak is late."""
    outliers: float | None = None
    """The share of errors, from 0 to 1, that are larger than twice the RMSE."""
    count: int = 0
    """The pairs of values that were scored."""
    mape_left_out: int = 0
    """The zero observations among them."""


COUNTS = ("count", "mape_left_out")
METRICS = tuple(name for name in Scores.model_fields if name not in COUNTS)


def score(times: Times, observed: Floats, simulated: Floats) -> Scores:
    """Goodness of fit, over the pairs in which neither value is a gap. With e = s - o:

    NSE = 1 - sum(e²) / sum((o - mean o)²) (Nash and Sutcliffe, 1970), and
    KGE = 1 - sqrt((r - 1)² + (sd s / sd o - 1)² + (mean s / mean o - 1)²) (Gupta et al., 2009).
    docs/metrics.md gives the other formulas.
    """
    valid = np.isfinite(observed) & np.isfinite(simulated)
    count = int(np.count_nonzero(valid))
    if not count:
        return Scores()
    at = _seconds(times)
    weights = _weights(at, valid)
    if count < len(valid):
        at, observed, simulated, weights = at[valid], observed[valid], simulated[valid], weights[valid]

    with np.errstate(all="ignore"):  # What is undefined comes out as NaN or infinity, and is dropped below.
        error = simulated - observed
        size = np.abs(error)
        mse = error @ error / count
        o, s = _anomaly(observed), _anomaly(simulated)
        r = np.clip(o @ s / np.sqrt(o @ o) / np.sqrt(s @ s), -1, 1)
        spread, balance = np.sqrt(s @ s / (o @ o)), simulated.sum() / observed.sum()
        nonzero = observed != 0
        scored = np.count_nonzero(nonzero)
        found = {
            "nse": 1 - mse * count / (o @ o),
            "kge": 1 - np.sqrt((r - 1) ** 2 + (spread - 1) ** 2 + (balance - 1) ** 2),
            "rmse": np.sqrt(mse),
            "mse": mse,
            "mae": size.mean(),
            "mape": 100 * np.abs(error[nonzero] / observed[nonzero]).sum() / scored,
            "r2": r * r,
            "r": r,
            "bias": error.mean(),
            "peak_error": 100 * (simulated.max() - observed.max()) / abs(observed.max()),
            "volume_error": 100 * (weights @ error) / abs(weights @ observed),
            "timing_error": (at[simulated.argmax()] - at[observed.argmax()]) / 3600 if o.any() and s.any() else np.nan,
            "outliers": np.count_nonzero(size > OUTLIER_DEVIATIONS * np.sqrt(mse)) / count,
        }
    defined = {name: float(value) for name, value in found.items() if math.isfinite(value)}
    return Scores.model_validate({**defined, "count": count, "mape_left_out": int(count - scored)})


def volume(times: Times, values: Floats) -> float:
    """The trapezoid rule, sum((v[i] + v[i+1]) / 2 * dt) with dt in seconds, over the intervals that span no gap."""
    valid = np.isfinite(values)
    return float(_weights(_seconds(times), valid)[valid] @ values[valid])


def mean_scores(scores: Sequence[Scores]) -> Scores:
    """Each metric's mean over the scores that define it. Counts are added."""
    fields: dict[str, float] = {name: sum(getattr(each, name) for each in scores) for name in COUNTS}
    for name in METRICS:
        if values := [value for each in scores if (value := getattr(each, name)) is not None]:
            fields[name] = sum(values) / len(values)
    return Scores.model_validate(fields)


def metric_rows(
    scores: Scores, *, gauge: str | None, event: str | None, use: str, stage: str, unit: str | None
) -> list[MetricRow]:
    """A row for each score. `unit` is the series' own."""
    units = dict.fromkeys(("rmse", "mae", "bias"), unit) | dict.fromkeys(("mape", "peak_error", "volume_error"), "%")
    units |= {"mse": unit and f"({unit})^2", "timing_error": "h"}
    return [
        MetricRow(gauge=gauge, event=event, use=use, stage=stage, metric=name, value=value, unit=units.get(name))
        for name, value in scores
    ]


def _seconds(times: Times) -> Floats:
    return np.asarray(times, "datetime64[s]").view(np.int64).astype(np.float64)


def _anomaly(values: Floats) -> Floats:
    """Deviations from the mean."""
    # A constant's mean is not exact in floating point, and would leave a tiny spread to divide by.
    shifted: Floats = values - values[0]
    return shifted - float(shifted.mean())


def _weights(at: Floats, valid: Mask) -> Floats:
    """The seconds that each value stands for: half of each valid interval beside it."""
    weights = np.zeros(len(at))
    steps = np.diff(at)
    spanned = valid[:-1] & valid[1:] & (steps > 0)
    if len(steps) > 1 and steps.max() > GAP_RATIO * steps.min():
        # Loggers change their interval, so a step is judged against the third longest of the seven there.
        around = np.lib.stride_tricks.sliding_window_view(np.pad(steps, 3, constant_values=np.median(steps)), 7)
        long = np.flatnonzero(steps > GAP_RATIO * steps.min())
        spanned[long] &= steps[long] <= GAP_RATIO * np.sort(around[long], axis=1)[:, 4]
    halves = steps * spanned / 2
    weights[:-1] += halves
    weights[1:] += halves
    return weights
