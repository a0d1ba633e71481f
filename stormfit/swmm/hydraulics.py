"""Rough hydraulics from a model's geometry, without running it."""

import heapq
import math

from stormfit.swmm.document import Row, fold
from stormfit.swmm.model import Model
from stormfit.swmm.network import Place
from stormfit.swmm.options import option_is_on, option_row

GRAVITY = 9.81
METRES_PER_FOOT = 0.3048
SQUARE_FEET_PER_ACRE = 43_560
SHAPES_WITHOUT_HEIGHT = ("IRREGULAR", "STREET", "DUMMY")
OPEN_SHAPES = ("RECT_OPEN", "TRAPEZOIDAL", "TRIANGULAR", "PARABOLIC", "POWER", *SHAPES_WITHOUT_HEIGHT)
# Metres a second. Flat and adverse pipes still flow, under the slope of the water.
VELOCITY_RANGE = (0.4, 4.0)
STORAGE_DELAY_SECONDS = 1800
# From this share on, the engine takes LID units to cover all of their subcatchment.
FULLY_COVERED = 0.999


def crown_depth(model: Model, place: Place, variable: str) -> float | None:
    """The depth, or head, at which the closed conduits at a link or node are all full."""
    crowns = _tops(model, place, OPEN_SHAPES)
    invert = model.network.nodes[place[1]].number(1) if variable == "head" else 0
    return max(crowns) + invert if crowns else None


def greatest_depth(model: Model, place: Place) -> float | None:
    """The depth at which water leaves a conduit's upper node, or a node. None where the model sets no bound."""
    key = fold(model.network.links[place[1]].token(1)) if place[0] == "link" else place[1]
    junction, storage = (model.document.named(section).get(key) for section in ("JUNCTIONS", "STORAGE"))
    if not (node := junction or storage):
        return None
    if junction and junction.number(5, 0) > 0 and option_is_on(model.document, "ALLOW_PONDING"):
        return None
    depth = max([node.number(2, 0), *_tops(model, ("node", key), SHAPES_WITHOUT_HEIGHT)])
    return depth + (junction.number(4, 0) if junction else 0) if depth else None


def lid_shares(model: Model) -> dict[str, float]:
    """The share of each subcatchment that its LID units cover."""
    shares: dict[str, float] = {}
    for row in model.document.rows("LID_USAGE"):
        if (land := model.network.subcatchments.get(row.key)) and (area := land.number(3)) > 0:
            covered = row.number(2) * row.number(3) / (SQUARE_FEET_PER_ACRE if model.options.is_us else 10_000)
            shares[row.key] = shares.get(row.key, 0) + covered / area
    return shares


def _tops(model: Model, place: Place, leave_out: tuple[str, ...]) -> list[float]:
    """The height above its invert of a conduit, or of each conduit at a node."""
    shapes, conduits = model.document.named("XSECTIONS"), model.document.named("CONDUITS")

    def height(key: str) -> float | None:
        shape = shapes.get(key)
        return shape.number(2) if shape and key in conduits and not shape.has(1, *leave_out) else None

    if place[0] == "link":
        return [top] if (top := height(place[1])) else []
    network, offsets = model.network, option_row(model.document, "LINK_OFFSETS")
    datum = network.nodes[place[1]].number(1) if offsets and offsets.has(1, "ELEVATION") else 0
    links = [
        key for kind, key in (*network.upstream.get(place, ()), *network.downstream.get(place, ())) if kind == "link"
    ]
    return [
        max(0, conduits[key].number(end + 4, datum) - datum) + top
        for key in links
        if (top := height(key))
        for end in (1, 2)
        if fold(conduits[key].token(end)) == place[1]
    ]


def delays(model: Model) -> dict[Place, float]:
    """Roughly the seconds that a flood wave takes to pass each conduit and storage unit."""
    if model.options.routing in ("STEADY", "NONE"):
        return {}
    shapes = model.document.named("XSECTIONS")
    found: dict[Place, float] = {("node", key): STORAGE_DELAY_SECONDS for key in model.document.named("STORAGE")}
    return found | {
        ("link", key): _passage(model, row, shapes.get(key)) for key, row in model.document.named("CONDUITS").items()
    }


def travel_times(model: Model, delay: dict[Place, float], gauged: Place) -> dict[Place, tuple[float, Place]]:
    """For all that drains to a place, nearest first: the seconds by the quickest way, and the next place on it."""
    found: dict[Place, tuple[float, Place]] = {}
    queue = [(delay.get(gauged, 0.0) / 2, gauged, gauged)]
    while queue:
        time, place, below = heapq.heappop(queue)
        if place not in found:
            found[place] = time, below
            for above in model.network.upstream.get(place, ()):
                heapq.heappush(queue, (time + delay.get(above, 0.0), above, place))
    return found


def narrowest(model: Model, gauged: Place) -> dict[Place, float]:
    """For all that drains to a place: roughly the m3/s that the tightest conduit on its way carries when full."""
    conduits, found = model.document.named("CONDUITS"), dict[Place, float]()
    for place, (_, below) in travel_times(model, {}, gauged).items():
        found[place] = found.get(below, math.inf)
        if place[0] == "link" and (conduit := conduits.get(place[1])):
            shape = model.document.named("XSECTIONS").get(place[1])
            if shape and not shape.has(1, *SHAPES_WITHOUT_HEIGHT):
                height, velocity = _full_flow(model, conduit, shape)
                found[place] = min(found[place], velocity * math.pi / 4 * height**2)
    return found


def _passage(model: Model, conduit: Row, shape: Row | None) -> float:
    length = max(conduit.number(3), 1e-3) * (METRES_PER_FOOT if model.options.is_us else 1.0)
    return length / min(max(_full_flow(model, conduit, shape)[1], VELOCITY_RANGE[0]), VELOCITY_RANGE[1])


def _full_flow(model: Model, conduit: Row, shape: Row | None) -> tuple[float, float]:
    """The height in metres, and Manning's velocity in a round pipe of that height."""
    metres = METRES_PER_FOOT if model.options.is_us else 1.0
    length, roughness = max(conduit.number(3), 1e-3), max(conduit.number(4), 1e-3)
    ends = [model.network.nodes.get(fold(conduit.token(end))) for end in (1, 2)]
    upper, lower = (node.number(1) if node else 0.0 for node in ends)
    height = 1.0 if not shape or shape.has(1, *SHAPES_WITHOUT_HEIGHT) else max(shape.number(2), 0) * metres
    return height, float((height / 4) ** (2 / 3)) * math.sqrt(abs(upper - lower) / length) / roughness


def shortest_wave_time(model: Model) -> float:
    """The least time in which a wave crosses a full conduit, L / √(g D): the Courant limit of dynamic wave's step."""
    shapes, metres = model.document.named("XSECTIONS"), METRES_PER_FOOT if model.options.is_us else 1.0
    return min(
        (
            row.number(3) * metres / math.sqrt(GRAVITY * height)
            for key, row in model.document.named("CONDUITS").items()
            if (height := _full_flow(model, row, shapes.get(key))[0]) > 0
        ),
        default=math.inf,
    )
