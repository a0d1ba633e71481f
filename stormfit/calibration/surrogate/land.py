"""The subcatchments that feed the gauges, as a template from which a cheap run's copies are written."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from stormfit.calibration.surrogate.source import GroupOf, InflowGroup
from stormfit.simulation.simulator import Simulator
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Cell, Row, fold, join_tokens
from stormfit.swmm.engine.run import Probe
from stormfit.swmm.network import Place, reach

# Where each section names something that is copied: a subcatchment (s), LID control (l), aquifer (a), snow pack (p),
# or an outlet (o), which is a node or a subcatchment.
NAMES: dict[str, dict[int, str]] = {
    "SUBCATCHMENTS": {0: "s", 2: "o", 8: "p"},
    "SUBAREAS": {0: "s"},
    "INFILTRATION": {0: "s"},
    "LID_CONTROLS": {0: "l"},
    "LID_USAGE": {0: "s", 1: "l", 9: "o"},
    "AQUIFERS": {0: "a"},
    "GROUNDWATER": {0: "s", 1: "a", 2: "o"},
    "GWF": {0: "s"},
    "SNOWPACKS": {0: "p", 8: "s"},
    "ADJUSTMENTS": {1: "s"},
}
DEFINED_IN = {"s": "SUBCATCHMENTS", "l": "LID_CONTROLS", "a": "AQUIFERS", "p": "SNOWPACKS"}


class Land:
    def __init__(self, simulator: Simulator, group_of: GroupOf, moving: Collection[Cell]) -> None:
        study, self._run_file = simulator.study, simulator.run_file
        self._network, self._document = study.model.network, study.model.document
        self._group_of, self._moving = group_of, moving
        self._onto = self._run_on()
        kept = reach(self._onto, [place for place in sorted(study.gauged) if place[0] == "subcatchment"])
        self._kept = {key for _, key in kept}
        self.size = len(self._kept)
        self._names = {
            kind: {key: f"{kind}{at}" for at, key in enumerate(self._document.named(section))}
            for kind, section in DEFINED_IN.items()
        }
        self._rows = self._rows_by_subcatchment()
        self._above: dict[Place, list[Place]] = defaultdict(list)
        for upper, lowers in self._onto.items():
            for lower in lowers:
                self._above[lower].append(upper)
        self._groups: dict[InflowGroup, int] = {}
        self._outfalls: dict[tuple[int | None, str], str] = {}
        self._slots: list[tuple[Cell, str]] = []
        self.outlets: list[tuple[Probe, int]] = []
        """What to read from each copy, and the group that it adds to."""
        text = "".join(
            self._section(block.section, block.rows) for block in self._document.blocks if block.section in NAMES
        )
        self._template = (
            text
            + "[OUTFALLS]\n"
            + "".join(f"{name}_{{0}} {invert} FREE\n" for (_, invert), name in self._outfalls.items())
        )
        for site in study.sites:
            if site.probe.element == "subcatchment" and (group := self._group(site.place, site.place[1])) is not None:
                outlet = Probe("subcatchment", self._names["s"][site.place[1]], "runoff"), group
                self.outlets += [outlet] * (outlet not in self.outlets)
        self.groups = list(self._groups)

    def copy(self, number: int, values: Values) -> str:
        return self._template.format(
            number, *(f"{values[cell]:.7g}" if cell in values else own for cell, own in self._slots)
        )

    def _run_on(self) -> dict[Place, list[Place]]:
        return {
            place: [lower for lower in lowers if lower[0] == "subcatchment"]
            for place, lowers in self._network.downstream.items()
            if place[0] == "subcatchment"
        }

    def _rows_by_subcatchment(self) -> dict[str, list[Row]]:
        """Every row that a subcatchment's own runoff depends on."""
        shared = {kind: self._document.grouped(section) for kind, section in DEFINED_IN.items() if kind != "s"}
        found: dict[str, list[Row]] = defaultdict(list)
        for section, names in NAMES.items():
            for row in self._document.rows(section) if names.get(0) == "s" else ():
                found[row.key].append(row)
                for column, kind in names.items():
                    found[row.key] += shared.get(kind, {}).get(fold(row.token(column)), [])
        return found

    def _group(self, entering: Place, subcatchment: str) -> int | None:
        draining = reach(self._above, [("subcatchment", subcatchment)])
        group = self._group_of(entering, [row for _, key in draining for row in self._rows[key]])
        return None if group is None else self._groups.setdefault(group, len(self._groups))

    def _outfall(self, node: str, subcatchment: str, needs_invert: bool) -> str:
        """Groundwater flows by the level of its node, so there the outfall keeps the node's invert."""
        group = self._group(("node", node), subcatchment)
        key = group, f"{self._network.nodes[node].number(1)!r}" if needs_invert else "0"
        if key not in self._outfalls:
            self._outfalls[key] = f"o{len(self._outfalls)}"
            if group is not None:
                self.outlets.append((Probe("node", self._outfalls[key], "inflow"), group))
        return self._outfalls[key]

    def _section(self, section: str, rows: list[Row]) -> str:
        wanted = (row for row in rows if self._is_wanted(section, row))
        return f"[{section}]\n" + "".join(" ".join(self._tokens(section, row)) + "\n" for row in wanted)

    def _is_wanted(self, section: str, row: Row) -> bool:
        if section == "ADJUSTMENTS":
            return len(row.tokens) != 3 or fold(row.tokens[1]) in self._kept
        if NAMES[section][0] == "s":
            return row.key in self._kept
        return not (section == "LID_CONTROLS" and row.has(1, "REMOVALS"))

    def _tokens(self, section: str, row: Row) -> Iterator[str]:
        names = NAMES[section]
        if section == "ADJUSTMENTS" and len(row.tokens) != 3:
            names = {}
        elif section == "SNOWPACKS" and not row.has(1, "REMOVAL"):
            names = {0: "p"}
        for column, token in enumerate(self._run_file.safe_tokens(section, row)):
            kind, key = names.get(column), fold(token)
            if kind == "o" and key in self._network.nodes:
                yield self._outfall(key, row.key, section == "GROUNDWATER") + "_{0}"
            elif kind and (name := self._names["s" if kind == "o" else kind].get(key)):
                # Snow that is ploughed to land outside the copy is lost to it.
                yield name + "_{0}" if kind not in "so" or key in self._kept else ""
            elif (row.line, column) in self._moving:
                self._slots.append(((row.line, column), token))
                yield f"{{{len(self._slots)}}}"
            else:
                yield join_tokens([token]).replace("{", "{{").replace("}", "}}")
