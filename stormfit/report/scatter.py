"""Simulated against observed peaks and volumes, with the tolerances that they are judged by."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stormfit.arrays import Floats
from stormfit.report import words
from stormfit.report.figures import BLUE, GREEN, GREY, INK, ORANGE, Figure, Trace, axis, plain
from stormfit.scoring.result import Check, GaugeResult, ScorecardRow
from stormfit.study.quantities import QUANTITIES
from stormfit.wording import listed

# Values that span more than this ratio get logarithmic axes, or the small ones would hide in a corner.
WIDE_RATIO = 30
Marker = dict[str, Any]
HOLLOW: Marker = {"symbol": "circle-open", "color": GREY, "size": 6}
FITTED: Marker = {"symbol": "circle", "color": BLUE, "size": 7}
HELD_OUT: Marker = {"symbol": "diamond", "color": ORANGE, "size": 9}


class Point(NamedTuple):
    name: str
    observed: float | None
    simulated: float | None


@dataclass(frozen=True)
class Captioned:
    caption: str
    figure: Figure


def scatter(
    sets: Sequence[tuple[str, Marker, Sequence[Point]]],
    quantity: str,
    unit: str | None,
    percent: tuple[float, float] | None = None,
    whiskers: Sequence[tuple[float, float, float]] = (),
) -> Figure | None:
    """A tolerance is in `percent`, or differs from point to point: a whisker is (observed, least, most)."""
    data: list[Trace] = []
    for name, marker, points in sets:
        if known := [each for each in points if each.observed is not None and each.simulated is not None]:
            names, observed, simulated = zip(*known, strict=True)
            data.append(
                {
                    "name": plain(name),
                    "mode": "markers",
                    "marker": marker,
                    "x": observed,
                    "y": simulated,
                    "text": [plain(each) for each in names],
                    "hovertemplate": "%{text}<br>observed %{x:,.4~r}<br>simulated %{y:,.4~r}",
                }
            )
    values = np.array([value for trace in data for value in trace["x"] + trace["y"]] + list(np.ravel(whiskers)))
    if not len(values := values[np.isfinite(values)]):
        return None
    low, high = float(values.min()), float(values.max())
    is_log = not whiskers and 0 < WIDE_RATIO * low < high
    margin = 0.1 * ((high - low) or abs(high) or 1)
    ends = [low / 1.5, high * 1.5] if is_log else [low - margin if whiskers or low < 0 else 0, 1.05 * high + margin]
    if whiskers:
        ends[1] = high + margin
    guides = [_guide("1:1", ends, ends, INK, "solid") | {"showlegend": False}]
    if percent:
        name = f"{words.signed(percent[0], 0)}% to {words.signed(percent[1], 0)}%"
        limits = [[end * (1 + each / 100) for end in ends] for each in percent]
        guides.append(_guide(name, [*ends, None, *ends], [*limits[0], None, *limits[1]], GREEN, "dash"))
    if whiskers:
        across = [x for observed, _, _ in whiskers for x in (observed, observed, None)]
        guides.append(_guide("Tolerance", across, [y for _, *span in whiskers for y in (*span, None)], GREEN, "solid"))
    scale = _logarithmic(np.log10(ends)) if is_log else {"range": ends, "nticks": 5 if high > 1e5 else 8}
    layout = {
        "xaxis": axis(words.with_unit(f"Observed {quantity}", unit), **scale),
        "yaxis": axis(words.with_unit(f"Simulated {quantity}", unit), **scale),
    }
    return {"data": guides + data, "layout": layout}


def scorecard_scatters(gauges: Sequence[GaugeResult], rows: Sequence[ScorecardRow]) -> list[Captioned]:
    """Gauges share a plot where they share a unit and a tolerance. Dry days are left to the scorecard."""
    by_id = {gauge.id: gauge for gauge in gauges}
    groups: dict[tuple[str, str | None, Any], list[tuple[ScorecardRow, Check]]] = defaultdict(list)
    for row in rows:
        gauge = by_id[row.gauge]
        for check in row.checks if row.weather == "wet" else ():
            if check.name == "volume":
                groups["volume", gauge.volume_unit, (check.min, check.max)].append((row, check))
            elif check.name == "peak":
                variable = "flow" if gauge.volume_unit else gauge.variable
                groups[f"peak {variable}", gauge.unit, (check.min, check.max)].append((row, check))
            elif check.name == "depth":  # Heads stand on different datums, so each has its own plot.
                groups[
                    f"peak {gauge.variable}", gauge.unit, QUANTITIES[gauge.variable].above_datum and gauge.id
                ].append((row, check))
    return [
        Captioned(_caption(quantity, group, len(gauges)), figure)
        for (quantity, unit, _), group in groups.items()
        if (figure := _of_rows(group, quantity, unit))
    ]


def _of_rows(group: Sequence[tuple[ScorecardRow, Check]], quantity: str, unit: str | None) -> Figure | None:
    field, first = "volume" if quantity == "volume" else "peak", group[0][1]
    points: Mapping[str, list[Point]] = defaultdict(list)
    for row, _ in group:
        point = Point(f"{row.gauge}, {row.event}", getattr(row.observed, field), getattr(row.simulated, field))
        points["before" if row.stage == "before" else row.use].append(point)
    sets = [
        ("Before", HOLLOW, points["before"]),
        ("Calibration" if points["before"] or points["validation"] else "Storms", FITTED, points["calibration"]),
        ("Fitted", FITTED, points["fitted"]),
        ("Validation", HELD_OUT, points["validation"]),
    ]
    if first.name != "depth":
        return scatter(sets, quantity, unit, (first.min or 0, first.max or 0))
    peaks = [(row.observed.peak or 0, check) for row, check in group if row.stage != "before"]
    return scatter(sets, quantity, unit, None, [(x, x + (c.min or 0), x + (c.max or 0)) for x, c in peaks])


def _logarithmic(ends: Floats) -> dict[str, Any]:
    steps = (1, 3) if ends[1] - ends[0] < 2.6 and ends[1] < 6 else (1,)
    ticks = [step * 10.0**power for power in range(int(ends[0]) - 1, int(ends[1]) + 1) for step in steps]
    return {"type": "log", "range": ends.tolist(), "tickvals": ticks, "ticktext": [words.short(x) for x in ticks]}


def _caption(quantity: str, group: Sequence[tuple[ScorecardRow, Check]], gauges: int) -> str:
    names = list(dict.fromkeys(row.gauge for row, _ in group))
    return f"{words.sentence_case(quantity)}, {'all gauges' if len(names) == gauges > 1 else listed(names, 3)}"


def _guide(name: str, x: Sequence[float | None], y: Sequence[float | None], colour: str, dash: str) -> Trace:
    line = {"color": colour, "width": 1, "dash": dash}
    return {"name": name, "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip", "legendrank": 1001}
