"""Figures of a search's or a sweep's runs."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from stormfit.api.view import thin
from stormfit.arrays import Floats
from stormfit.report.figures import BLUE, GREY, ORANGE, Figure, Trace, axis, plain, rounded
from stormfit.work import Trial

MOST_POINTS = 1500
LONGEST_LABEL = 38
WILD = 3


def history(trials: Sequence[Trial], objective: str, higher_is_better: bool, counted: str) -> Figure | None:
    scored = [(trial.number, trial.objective) for trial in trials if trial.objective is not None]
    if len(scored) < 2:
        return None
    numbers, values = np.array(scored).T
    best = (np.fmax if higher_is_better else np.fmin).accumulate(values)
    shown = thin(values, MOST_POINTS) if len(values) > MOST_POINTS else slice(None)
    data = [
        {"name": "Best so far", "mode": "lines", "line": {"color": BLUE, "shape": "hv"}, "y": best[shown].tolist()},
        {"name": f"Each {counted}", "mode": "markers", "marker": {"color": GREY}, "y": values[shown].tolist()},
    ]
    layout = {
        "xaxis": axis(counted.capitalize(), **({"dtick": 1} if len(values) < 12 else {})),
        "yaxis": axis(objective, hoverformat=".5~r", **_without_wild(values, higher_is_better)),
    }
    return {"data": [trace | {"x": numbers[shown].tolist()} for trace in data], "layout": layout}


def _without_wild(values: Floats, higher_is_better: bool) -> dict[str, Any]:
    """A range that leaves out the few runs so poor that they would flatten all the others."""
    gains = values if higher_is_better else -values
    top, usual = gains.max(), min(gains[0], np.quantile(gains, 0.1))
    kept = values[gains >= usual - WILD * (top - usual)]
    margin = 0.08 * np.ptp(kept)
    return {"range": [kept.min() - margin, kept.max() + margin]} if len(kept) < len(values) and margin else {}


def response(x: Floats, y: Floats, x_title: str, y_title: str, joined: bool, mark: float | None = None) -> Figure:
    """An output against one parameter. `mark` is a value of the parameter to point out."""
    known = np.flatnonzero(np.isfinite(x + y))
    order = known[np.argsort(x[known], kind="stable")]
    order = order[thin(y[order], MOST_POINTS)] if len(order) > MOST_POINTS else order
    trace = {
        "mode": "lines+markers" if joined else "markers",
        "x": x[order].tolist(),
        "y": rounded(y[order]),
        "marker": {"color": BLUE, "size": 5},
        "hoverinfo": "x+y",
    }
    layout: dict[str, Any] = {"xaxis": axis(x_title), "yaxis": axis(y_title), "showlegend": False}
    if mark is not None:
        line = {"color": ORANGE, "width": 1.5, "dash": "dash"}
        layout["shapes"] = [{"type": "line", "x0": mark, "x1": mark, "yref": "paper", "y0": 0, "y1": 1, "line": line}]
    return {"data": [trace], "layout": layout}


def on_arm(trials: Sequence[Trial], parameter: str) -> list[Trial]:
    """The runs of a cross that vary this parameter alone: the largest set that agrees on all the others."""
    others = [tuple(value for name, value in trial.parameters.items() if name != parameter) for trial in trials]
    centre = Counter(others).most_common(1)
    return [trial for trial, own in zip(trials, others, strict=True) if own == centre[0][0]]


def bars(names: Sequence[str], sets: Sequence[tuple[str, Floats, Floats | None]], title: str) -> Figure:
    """Each set is a name, a value for each of `names` and, if known, the half width of its interval."""
    places = list(range(len(names)))
    data: list[Trace] = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": values.tolist(),
            "y": places,
            "marker": {"color": colour},
            "hovertext": [plain(each) for each in names],
            "hoverinfo": "text+x",
            **({} if errors is None else {"error_x": {"array": errors.tolist(), "thickness": 1, "width": 2}}),
        }
        for (name, values, errors), colour in zip(sets, (BLUE, "#9dc0e0"), strict=False)
    ]
    labels = [plain(name if len(name) <= LONGEST_LABEL else f"…{name[1 - LONGEST_LABEL :]}") for name in names]
    layout = {
        "xaxis": axis(title, zeroline=True, zerolinecolor=GREY),
        "yaxis": {"tickvals": places, "ticktext": labels, "autorange": "reversed", "showgrid": False},
        "showlegend": len(sets) > 1,
        "height": 70 + len(names) * (16 + 8 * len(sets)) + 24 * (len(sets) > 1),
    }
    return {"data": data, "layout": layout}
