"""What drains to what."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Literal

from stormfit.swmm.document import Document, Row, fold

NODE_SECTIONS = ("JUNCTIONS", "OUTFALLS", "STORAGE", "DIVIDERS")
LINK_SECTIONS = ("CONDUITS", "PUMPS", "ORIFICES", "WEIRS", "OUTLETS")

Element = Literal["subcatchment", "node", "link"]
Place = tuple[Element, str]
"""An element, by its folded name."""


def reach(graph: Mapping[Place, Sequence[Place]], starts: Iterable[Place]) -> dict[Place, Place]:
    """Every place that can be reached, nearest first, with the start that is nearest to it."""
    nearest = {start: start for start in starts}
    queue = deque(nearest)
    while queue:
        place = queue.popleft()
        for neighbour in graph.get(place, ()):
            if neighbour not in nearest:
                nearest[neighbour] = nearest[place]
                queue.append(neighbour)
    return nearest


class Network:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.subcatchments = document.named("SUBCATCHMENTS")
        self.nodes = document.named(*NODE_SECTIONS)
        self.links = document.named(*LINK_SECTIONS)

    def elements(self, element: Element) -> dict[str, Row]:
        return self.nodes if element == "node" else self.links if element == "link" else self.subcatchments

    def name(self, place: Place) -> str:
        """As the model spells it."""
        return self.elements(place[0])[place[1]].tokens[0]

    def _has(self, place: Place) -> bool:
        return place[1] in self.elements(place[0])

    def receiver(self, name: str) -> Place | None:
        """What an outlet's name refers to."""
        key = fold(name)
        return ("node", key) if key in self.nodes else ("subcatchment", key) if key in self.subcatchments else None

    @cached_property
    def ends(self) -> dict[str, tuple[Place, Place]]:
        """Each link's upper and lower node. A link that is the only way out of a branch is taken to drain it."""
        ends: dict[str, tuple[Place, Place]] = {
            key: (("node", fold(row.token(1))), ("node", fold(row.token(2)))) for key, row in self.links.items()
        }
        above: dict[Place, list[Place]] = defaultdict(list)
        below: dict[Place, list[str]] = defaultdict(list)
        for key, (upper, lower) in ends.items():
            above[lower].append(upper)
            below[upper].append(key)
        drained = list(reach(above, [("node", key) for key in self.document.named("OUTFALLS")]))
        seen, storage = set(drained), self.document.named("STORAGE")
        for node in drained:
            for key in below[node]:
                lower = ends[key][1]
                if lower not in seen and lower[1] not in storage:
                    ends[key] = lower, node
                    found = [place for place in reach(above, [lower]) if place not in seen]
                    seen.update(found)
                    drained += found
        return ends

    @cached_property
    def downstream(self) -> dict[Place, list[Place]]:
        pairs: list[tuple[Place, Place | None]] = []
        for key, (upper, lower) in self.ends.items():
            pairs += [(upper, ("link", key)), (("link", key), lower)]
        for section, column in (("SUBCATCHMENTS", 2), ("GROUNDWATER", 2), ("LID_USAGE", 9)):
            pairs += [
                (("subcatchment", row.key), self.receiver(row.token(column))) for row in self.document.rows(section)
            ]
        pairs += [(("link", row.key), self.receiver(row.token(2))) for row in self.document.rows("INLET_USAGE")]
        pairs += [(("node", key), ("subcatchment", target)) for key, target in self.outfalls_onto_land.items()]
        graph: dict[Place, list[Place]] = defaultdict(list)
        for source, target_place in pairs:
            # The engine refuses a row about an unknown element, but a model may not have met the engine yet.
            if target_place and self._has(source) and self._has(target_place) and target_place not in graph[source]:
                graph[source].append(target_place)
        return dict(graph)

    @cached_property
    def upstream(self) -> dict[Place, list[Place]]:
        graph: dict[Place, list[Place]] = defaultdict(list)
        for source, targets in self.downstream.items():
            for target in targets:
                graph[target].append(source)
        return dict(graph)

    @cached_property
    def outfalls_onto_land(self) -> dict[str, str]:
        """Outfalls that discharge onto a subcatchment, and that subcatchment."""
        found = {}
        for row in self.document.rows("OUTFALLS"):
            target = fold(row.token(5 if row.has(2, "FIXED", "TIDAL", "TIMESERIES") else 4))
            if target in self.subcatchments:
                found[row.key] = target
        return found

    def upstream_of(self, *places: Place) -> dict[Place, Place]:
        """The places and all that drains to them, each with the first of them that its water meets."""
        return reach(self.upstream, places)

    def connected_to(self, *places: Place) -> set[Place]:
        """All that could touch the places, by backwater too."""
        both = {p: self.upstream.get(p, []) + self.downstream.get(p, []) for p in self.upstream | self.downstream}
        return set(reach(both, places))
