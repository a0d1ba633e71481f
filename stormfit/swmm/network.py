"""What drains to what."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Literal

from stormfit.swmm.document import Document, Row, fold, keyword
from stormfit.swmm.options import Options

NODE_SECTIONS = ("JUNCTIONS", "OUTFALLS", "STORAGE", "DIVIDERS")
LINK_SECTIONS = ("CONDUITS", "PUMPS", "ORIFICES", "WEIRS", "OUTLETS")
# A tank is off line if it drains less than this share of the area at the node below it.
OFF_LINE_SHARE = 0.1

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


def _reversed(graph: Mapping[Place, Sequence[Place]]) -> dict[Place, list[Place]]:
    turned: dict[Place, list[Place]] = defaultdict(list)
    for source, targets in graph.items():
        for target in targets:
            turned[target].append(source)
    return dict(turned)


class Network:
    """A model's subcatchments, nodes and links, as a graph of where water can go."""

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
        for key in self._filled_from_below(graph):
            upper, lower = self.ends[key]
            graph[lower].append(("link", key))
            graph["link", key].append(upper)
        return dict(graph)

    def _filled_from_below(self, graph: Mapping[Place, Sequence[Place]]) -> list[str]:
        """Links whose water comes mainly by backflow: those of a branch with no inflow, and an off-line tank's."""
        if Options.of(self.document).routing != "DYNWAVE":
            return []
        document, supply = self.document, self._supplies()
        fed, storage = reach(graph, supply), document.named("STORAGE")
        upstream = _reversed(graph)

        def area_above(place: Place) -> float:
            return sum(supply.get(each, 0) for each in reach(upstream, [place]))

        def is_off_line_tank(upper: Place, lower: Place) -> bool:
            if upper[1] not in storage or lower[1] not in document.named("JUNCTIONS", "STORAGE"):
                return False
            junction = self.nodes[lower[1]]
            is_low = storage[upper[1]].number(1) < junction.number(1) + junction.number(2, 0)
            return is_low and area_above(upper) < OFF_LINE_SHARE * area_above(lower)

        return [
            key
            for key, (upper, lower) in self.ends.items()
            if self._has(upper)
            and self._has(lower)
            and (upper not in fed or is_off_line_tank(upper, lower))
            and not self._is_one_way(key)
        ]

    def _supplies(self) -> dict[Place, float]:
        """Where water enters, with the area that sheds it."""
        supply: dict[Place, float] = {("node", key): 0.0 for key in self.document.named("DWF", "INFLOWS")}
        supply |= {("node", key): row.number(2) for key, row in self.document.named("RDII").items()}
        return supply | {("subcatchment", key): row.number(3) for key, row in self.subcatchments.items()}

    def _is_one_way(self, link: str) -> bool:
        rows = (self.document.named(section).get(link) for section in ("LOSSES", "ORIFICES", "WEIRS", "OUTLETS"))
        has_flap_gate = any(keyword(token, ["YES"]) for row in rows if row for token in row.tokens[3:8])
        return has_flap_gate or link in self.document.named("PUMPS")

    @cached_property
    def upstream(self) -> dict[Place, list[Place]]:
        return _reversed(self.downstream)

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
