"""The model in plan, with its gauges and their zones."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from stormfit.arrays import Floats
from stormfit.report import words
from stormfit.report.figures import GREEN, GREY, INK, PALETTE, RED, Figure, Trace, plain
from stormfit.scoring.result import GaugeResult
from stormfit.study.result import Zone
from stormfit.swmm.document import Document, fold
from stormfit.swmm.network import LINK_SECTIONS

Point = tuple[float, float]
Path = list[Point]
# Points snap to a grid of this many steps across, which keeps the file small.
GRID = 8000
# Outlines and bends are left off where their section is longer than this: they would hold up the whole report.
MOST_CHARACTERS = 3_000_000
GAUGE_MARKS = {"pass": ("circle", GREEN), "fail": ("x", RED), "not_assessable": ("diamond", INK)}
MOST_NAMED_ZONES = 20
CROWDED = GRID / 5


def network_map(model: bytes, gauges: Sequence[GaugeResult], zones: Sequence[Zone]) -> Figure | None:
    """None where the model has no coordinates."""
    document = Document.parse(model)
    nodes = {key: path[-1] for key, path in _paths(document, "COORDINATES", math.inf).items()}
    bends, outlines = _paths(document, "VERTICES"), _paths(document, "POLYGONS")
    links = {
        key: [start, *bends.get(key, []), end]
        for key, row in document.named(*LINK_SECTIONS).items()
        if (start := nodes.get(fold(row.token(1)))) and (end := nodes.get(fold(row.token(2))))
    }
    outlines = {key: path for key, path in outlines.items() if key in document.named("SUBCATCHMENTS")}
    points = [point for paths in (links, outlines) for path in paths.values() for point in path]
    if len(set(points)) < 2:
        return None
    in_degrees = any(row.has(0, "UNITS") and row.has(1, "DEGREES") for row in document.rows("MAP"))
    sheet, data = Sheet(points, in_degrees), []
    spare_links, spare_outlines = dict(links), dict(outlines)
    for at, zone in enumerate(zones):
        land = [spare_outlines.pop(key) for key in map(fold, zone.subcatchments) if key in spare_outlines]
        pipes = [spare_links.pop(key) for key in map(fold, zone.links) if key in spare_links]
        data += _zone(sheet, f"To {zone.gauge}", PALETTE[at % len(PALETTE)], land, pipes)
    data = _zone(sheet, "Not gauged", GREY, list(spare_outlines.values()), list(spare_links.values())) + data
    data.sort(key=lambda trace: "fill" not in trace)
    for trace in data if len(zones) > MOST_NAMED_ZONES else ():
        trace["showlegend"] = False

    if outfalls := {row.tokens[0]: nodes[key] for key, row in document.named("OUTFALLS").items() if key in nodes}:
        data.append(_marks(sheet, "Outfall", outfalls, "triangle-down", INK) | {"mode": "markers"})
    places = {"node": {key: [point] for key, point in nodes.items()}, "link": links, "subcatchment": outlines}
    for verdict, (symbol, colour) in GAUGE_MARKS.items():
        found = {
            gauge.id: _middle(path, gauge.element)
            for gauge in gauges
            if gauge.acceptance == verdict and (path := places[gauge.element].get(fold(gauge.name)))
        }
        if found:
            name = "Gauge" if verdict == "not_assessable" else f"Gauge: {words.word(verdict)}"
            data.append(_marks(sheet, name, found, symbol, colour))
    layout = {
        "xaxis": {"visible": False},
        "yaxis": {"visible": False, "scaleanchor": "x"},
        "margin": {"l": 4, "r": 4, "t": 4, "b": 4},
        "legend": {"y": 0, "yanchor": "top"},
        "showlegend": True,
        "width": 800,
        "height": 100 + round(700 * min(sheet.height_to_width, 1)),
    }
    return {"data": data, "layout": layout}


class Sheet:
    def __init__(self, points: Sequence[Point], in_degrees: bool) -> None:
        corners = np.array(points)
        self._origin = corners.min(axis=0)
        squeeze = np.array([abs(math.cos(math.radians(self._origin[1]))) if in_degrees else 1, 1])
        width, height = np.ptp(corners, axis=0) * squeeze
        self._scale = squeeze * GRID / max(width, height)
        self.height_to_width = height / max(width, height / GRID)

    def draw(self, paths: Iterable[Path]) -> Trace:
        points = np.array([point for path in paths for point in (*path, (math.nan, math.nan))])
        snapped = np.round((points - self._origin) * self._scale)
        x, y = snapped[np.append(True, np.diff(snapped, axis=0).any(axis=1))].T.tolist()
        return {"x": x, "y": y}


def _paths(document: Document, section: str, most: float = MOST_CHARACTERS) -> dict[str, Path]:
    """The engine never reads these sections, so a model that runs can hold anything there."""
    paths: dict[str, Path] = defaultdict(list)
    if sum(len(block.text) for block in document.blocks_of(section)) <= most:
        for row in document.rows(section):
            try:
                x, y = map(float, row.tokens[1:3])
            except ValueError:
                continue
            if abs(x) + abs(y) < 1e30:
                paths[row.key].append((x, y))
    return dict(paths)


def _middle(path: Path, element: str) -> Point:
    x, y = np.mean(path[(len(path) - 1) // 2 : len(path) // 2 + 1] if element == "link" else path, axis=0)
    return float(x), float(y)


def _zone(sheet: Sheet, name: str, colour: str, land: Sequence[Path], pipes: Sequence[Path]) -> list[Trace]:
    shared = {"name": plain(name), "legendgroup": plain(name), "mode": "lines", "hoverinfo": "name"}
    traces = []
    if land:
        look = {"fill": "toself", "fillcolor": f"{colour}26", "line": {"color": f"{colour}59", "width": 0.6}}
        traces.append(shared | look | sheet.draw([*path, path[0]] for path in land) | {"showlegend": not pipes})
    if pipes:
        traces.append(shared | {"line": {"color": colour, "width": 1.6}} | sheet.draw(pipes))
    return traces


def _marks(sheet: Sheet, name: str, places: dict[str, Point], symbol: str, colour: str) -> Trace:
    x, y = (values[::2] for values in sheet.draw([point] for point in places.values()).values())
    return {
        "name": name,
        "mode": "markers+text",
        "x": x,
        "y": y,
        "text": [plain(each) for each in places],
        "textposition": _label_sides(np.array(x), np.array(y)),
        "textfont": {"weight": 600},
        "marker": {"symbol": symbol, "color": colour, "size": 11, "line": {"color": "white", "width": 1}},
        "hoverinfo": "text",
        "cliponaxis": False,
    }


def _label_sides(x: Floats, y: Floats) -> list[str]:
    """Away from a close neighbour."""
    sides = []
    for at in range(len(x)):
        distances = np.hypot(x - x[at], y - y[at])
        distances[at] = np.inf
        other = int(distances.argmin())
        side = "middle left" if (x[at], at) < (x[other], other) else "middle right"
        sides.append(side if distances[other] < CROWDED else "top center")
    return sides
