"""Made-up sewer networks and storms, of any size, from a seed."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from stormfit.files import Upload
from stormfit.swmm.engine.runfile import section_text

START = datetime(2024, 4, 1)
RAIN_MINUTES = 5
WEEKDAY = [0.5, 0.4, 0.35, 0.35, 0.45, 0.7, 1.2, 1.55, 1.45, 1.3, 1.2, 1.15, 1.1, 1.05, 1, 1, 1.1, 1.25, 1.35,
           1.35, 1.25, 1.15, 1, 0.75]  # fmt: skip
Rows = list[list[object]]


@dataclass(frozen=True)
class MadeUpNetwork:
    """A tree of zones, each a line of pipes. Zone k drains through link `P{k}_0` into the middle of zone (k-1)//2."""

    zones: int = 3
    pipes: int = 6
    """In each zone."""
    days: float = 0.25
    storms: int = 1
    showers: int = 0
    """Small storms between the large ones."""
    sanitary: bool = False
    """With dry-weather flow and RDII, and less land."""
    routing: str = "DYNWAVE"
    routing_seconds: int = 10
    report_minutes: int = 5
    seed: int = 0

    @property
    def meters(self) -> list[str]:
        return [f"P{zone}_0" for zone in range(self.zones)]

    def storm_starts(self) -> list[datetime]:
        spacing = self.days * 24 / self.storms
        return [
            START + timedelta(hours=round(spacing * (at + (0.6 if self.days > 2 else 0.1))))
            for at in range(self.storms)
        ]

    def upload(self) -> Upload:
        random, end = np.random.default_rng(self.seed), START + timedelta(days=self.days)
        sections: dict[str, Rows] = {
            "OPTIONS": [
                ["FLOW_UNITS", "LPS"], ["INFILTRATION", "HORTON"], ["FLOW_ROUTING", self.routing],
                ["START_DATE", f"{START:%m/%d/%Y}"], ["END_DATE", f"{end:%m/%d/%Y}"], ["END_TIME", f"{end:%H:%M}"],
                ["REPORT_STEP", f"0:{self.report_minutes:02}:00"], ["WET_STEP", "0:05:00"], ["DRY_STEP", "1:00:00"],
                ["ROUTING_STEP", self.routing_seconds],
            ],
            "EVAPORATION": [["CONSTANT", 3]],
            "RAINGAGES": [["Rain", "VOLUME", f"0:{RAIN_MINUTES:02}", 1, "TIMESERIES", "Rain"]],
            **self._land(random),
            **self._pipes(random),
            **(self._sewage(random) if self.sanitary else {}),
            "TIMESERIES": self._rain(random),
        }  # fmt: skip
        text = "".join(section_text(name, (map(str, row) for row in rows)) for name, rows in sections.items())
        return Upload(f"[TITLE]\nA made-up network\n{text}".encode(), "model.inp")

    def _nodes(self) -> list[str]:
        return [f"J{zone}_{pipe}" for zone in range(self.zones) for pipe in range(self.pipes)]

    def _land(self, random: np.random.Generator) -> dict[str, Rows]:
        names, low, high = (
            [node.replace("J", "S") for node in self._nodes()],
            *((0.05, 0.2) if self.sanitary else (0.5, 2)),
        )
        areas = random.uniform(low, high, len(names)).round(3)
        return {
            "SUBCATCHMENTS": [
                [
                    name,
                    "Rain",
                    node,
                    area,
                    random.integers(25, 60),
                    round(80 * area**0.5),
                    round(random.uniform(0.5, 2), 2),
                    0,
                ]
                for name, node, area in zip(names, self._nodes(), areas, strict=True)
            ],
            "SUBAREAS": [[name, 0.015, 0.2, 1.8, 5, 25, "OUTLET"] for name in names],
            "INFILTRATION": [[name, 45, 6, 4, 7, 0] for name in names],
        }

    def _pipes(self, random: np.random.Generator) -> dict[str, Rows]:
        below: dict[str, str] = {}
        for node in self._nodes():
            zone, pipe = map(int, node[1:].split("_"))
            below[node] = f"J{zone}_{pipe - 1}" if pipe else f"J{(zone - 1) // 2}_{self.pipes // 2}" if zone else "Out"
        served, inverts, places = dict.fromkeys([*below, "Out"], 1), {"Out": 0.0}, {"Out": (0.0, 0.0)}
        for node in reversed(below):
            served[below[node]] += served[node]
        found: dict[str, Rows] = {"JUNCTIONS": [], "OUTFALLS": [["Out", 0, "FREE"]], "CONDUITS": [], "XSECTIONS": []}
        for node, lower in below.items():
            length, link = round(random.uniform(80, 200)), node.replace("J", "P")
            inverts[node] = round(inverts[lower] + length * random.uniform(0.003, 0.008), 2)
            heading = np.pi / 2 + 0.9 * np.sin(2.4 * int(node[1:].split("_")[0])) + random.normal(0, 0.15)
            places[node] = places[lower][0] + length * np.cos(heading), places[lower][1] + length * np.sin(heading)
            found["JUNCTIONS"].append([node, inverts[node], 4])
            found["CONDUITS"].append([link, node, lower, length, 0.013, 0, 0])
            found["XSECTIONS"].append(
                [link, "CIRCULAR", round((0.25 if self.sanitary else 0.45) * served[node] ** 0.38, 2), 0, 0, 0]
            )
        return found | {"COORDINATES": [[node, round(x), round(y)] for node, (x, y) in places.items()]}

    def _sewage(self, random: np.random.Generator) -> dict[str, Rows]:
        responses = [["SHORT", 0.01, 1, 2], ["MEDIUM", 0.015, 4, 2.5], ["LONG", 0.015, 12, 3]]
        return {
            "DWF": [[node, "FLOW", round(random.uniform(1, 3), 2), "Weekday", "Weekend"] for node in self._nodes()],
            "HYDROGRAPHS": [["Leaks", "Rain"], *(["Leaks", "All", *response] for response in responses)],
            "RDII": [[node, "Leaks", round(random.uniform(5, 15), 1)] for node in self._nodes()],
            "PATTERNS": [["Weekday", "HOURLY", *WEEKDAY], ["Weekend", "WEEKEND", *np.roll(WEEKDAY, 2)]],
        }

    def _rain(self, random: np.random.Generator) -> Rows:
        showers = [
            START + timedelta(hours=int(hour)) for hour in random.integers(0, max(1, self.days * 24), self.showers)
        ]
        depths: dict[datetime, float] = {}
        for starts, (least, most) in ((showers, (1, 6)), (self.storm_starts(), (14, 36))):
            for start in starts:
                steps = random.integers(18, 36)
                bursts = sum(
                    np.exp(-(((np.arange(steps) - at) / 3) ** 2)) * random.uniform(0.3, 1)
                    for at in random.uniform(3, steps - 3, 2)
                )
                shape = (bursts + 0.1) * random.lognormal(0, 0.25, steps)
                for step, depth in enumerate(shape / shape.sum() * random.uniform(least, most)):
                    depths[start + timedelta(minutes=RAIN_MINUTES * step)] = depth
        return [["Rain", f"{time:%m/%d/%Y}", f"{time:%H:%M}", round(depths[time], 2)] for time in sorted(depths)]
