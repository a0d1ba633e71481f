"""Hydrographs under their rain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stormfit.report import words
from stormfit.report.figures import GREY, INK, ORANGE, Figure, Trace, axis, plain
from stormfit.report.lines import Window, band, line, seconds_of, stamps
from stormfit.report.rain import RainBars
from stormfit.study.quantities import QUANTITIES
from stormfit.work import Series

WHOLE_POINTS = 3000
# Up to this many observations are drawn as dots, so that a reader sees how few they are.
FEW_POINTS = 80
MODEL_COLOUR, BAND_COLOUR = "#2f8ae0", "rgba(47,138,224,0.17)"
SHADES = ("rgba(217,115,13,0.13)", "rgba(110,120,132,0.11)")
FROM_ZERO = [name.capitalize() for name, quantity in QUANTITIES.items() if quantity.kind == "flow"]
RAIN_LABEL = {
    "xref": "paper", "x": 1, "xanchor": "right", "yref": "paper", "y": 0.735, "yanchor": "bottom", "borderpad": 0,
    "showarrow": False, "font": {"size": 10, "color": "#46739c"}, "bgcolor": "rgba(255,255,255,0.7)",
}  # fmt: skip
TIME_AXIS = {
    "type": "date",
    "showgrid": False,
    "layer": "below traces",
    "tickangle": 0,
    "hoverformat": "%-d %b %Y %H:%M",
    "tickformatstops": [
        {"dtickrange": [None, 43_200_000], "value": "%H:%M\n%-d %b"},
        {"dtickrange": [43_200_000, 1_300_000_000], "value": "%-d %b\n%Y"},
    ],
}


@dataclass(frozen=True)
class Style:
    label: str
    colour: str
    width: float = 2
    dash: str = "solid"


OBSERVED = Style("Observed", INK, 0.9)
STYLES = {
    "before": Style("Before", ORANGE, 1.2, "dot"),
    "persistence": Style("Persistence", GREY, 1, "dot"),
    "simulated": Style("Simulated", MODEL_COLOUR),
    "predicted": Style("Predicted", MODEL_COLOUR),
    "after": Style("After", MODEL_COLOUR),
    "observed": OBSERVED,
}
"""By series name, from the back to the front."""


class Hydrographs:
    """Draws any gauge of a job's series over any period."""

    def __init__(
        self, series: Sequence[Series], styles: Mapping[str, Style] = STYLES, band_label: str = "90% band"
    ) -> None:
        self.rain, self._styles, self._band_label = RainBars(series), styles, band_label
        self._gauges: dict[str, dict[str, Series]] = {}
        for each in series:
            if len(each.times) and each.name in (*styles, "lower", "upper"):
                self._gauges.setdefault(each.gauge, {})[each.name] = each

    def extent(self, gauge: str) -> Window | None:
        times = [seconds_of(each) for each in self._gauges.get(gauge, {}).values()]
        return (int(min(each[0] for each in times)), int(max(each[-1] for each in times))) if times else None

    def key(self, gauge: str) -> list[Style]:
        """For one legend above many small figures. A band is a very wide line."""
        own = self._gauges.get(gauge, {})
        wide = [Style(self._band_label, BAND_COLOUR, 10)] if "upper" in own else []
        return [style for name, style in self._styles.items() if name in own] + wide

    def figure(
        self,
        gauge: str,
        quantity: str = "Flow",
        window: Window | None = None,
        most: int = WHOLE_POINTS,
        shaded: Mapping[str, Sequence[Window]] | None = None,
        legend: bool = True,
    ) -> Figure:
        """A line has about `most` points. `shaded` names up to two kinds of period, the more striking first."""
        own, window = self._gauges.get(gauge, {}), window or self.extent(gauge) or (0, 1)
        data = self._band(own, window, most)
        for name, style in self._styles.items():
            if name in own and (points := line(own[name], window, most))["y"]:
                dotted = style is OBSERVED and len(points["y"]) <= FEW_POINTS
                look = {"color": style.colour, "width": 0.6 if dotted else style.width, "dash": style.dash}
                mode = {"mode": "lines+markers", "marker": {"size": 4}} if dotted else {"mode": "lines"}
                data.append({"name": plain(style.label), "line": look, **mode, **points})
        unit = next((each.unit for each in own.values()), None)
        layout: dict[str, Any] = {
            "xaxis": {**TIME_AXIS, "range": stamps(np.array(window))},
            "yaxis": axis(
                words.with_unit(quantity, unit),
                hoverformat=".6~r",
                rangemode="tozero" if quantity in FROM_ZERO else "normal",
            ),
            "hovermode": "x unified",
            "showlegend": legend,
        }
        if rain := self.rain.bars(window, 240 if legend else 100):
            bars, per = rain
            most_rain = max(bars["y"])
            tick = float(f"{most_rain:.1g}")
            data.append(bars | {"yaxis": "y2", "showlegend": len(self.rain.gauges) > 1})
            layout["yaxis"]["domain"] = [0, 0.73]
            layout["yaxis2"] = {
                "domain": [0.8, 1],
                "range": [1.05 * max(most_rain, tick), 0],
                "tickvals": [0, tick],
                "fixedrange": True,
            }
            label = f"Rain ({words.unit(self.rain.unit) or 'total'} per {per})"
            layout |= {"hoversubplots": "axis", "annotations": [RAIN_LABEL | {"text": plain(label)}]}
        if shades := [
            _shade(name, spans, SHADES[at]) for at, (name, spans) in enumerate((shaded or {}).items()) if spans
        ]:
            data += shades
            layout["yaxis3"] = {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True}
        return {"data": data, "layout": layout}

    def _band(self, own: Mapping[str, Series], window: Window, most: int) -> list[Trace]:
        if "lower" not in own or "upper" not in own:
            return []
        lower, upper = band(own["lower"], own["upper"], window, most)
        edge = {"mode": "lines", "line": {"width": 0}, "hoverinfo": "skip", "legendgroup": "band"}
        filled = {"name": plain(self._band_label), "fill": "tonexty", "fillcolor": BAND_COLOUR, "legendrank": 1001}
        return [lower | edge | {"showlegend": False}, upper | edge | filled]


def _shade(name: str, spans: Sequence[Window], colour: str) -> Trace:
    """One trace, since plotly slows down with each separate shape."""
    return {
        "name": plain(name),
        "x": stamps(np.repeat(np.ravel(sorted(spans)), 2)),
        "y": [0, 1, 1, 0] * len(spans),
        "yaxis": "y3",
        "mode": "none",
        "fill": "tozeroy",
        "fillcolor": colour,
        "hoverinfo": "skip",
        "legendrank": 1002,
    }
