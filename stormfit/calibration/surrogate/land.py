"""Subcatchments, as a template from which a cheap run's copies are written."""

from collections.abc import Collection, Iterator

from stormfit.calibration.surrogate.drainage import DEFINED_IN, NAMES, Drainage, GroupAt
from stormfit.calibration.surrogate.source import InflowGroup
from stormfit.simulation.simulator import Simulator
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Cell, Row, fold, join_tokens
from stormfit.swmm.engine.run import Probe
from stormfit.swmm.network import Place


class Land:
    def __init__(
        self,
        simulator: Simulator,
        drainage: Drainage,
        keys: Collection[str],
        group_at: GroupAt,
        moving: Collection[Cell],
    ) -> None:
        study, self._run_file = simulator.study, simulator.run_file
        self._network, self._document = study.model.network, study.model.document
        self._group_at, self._moving, self._kept = group_at, moving, drainage.with_those_below(keys)
        self.size = len(self._kept)
        self._names = {
            kind: {key: f"{kind}{at}" for at, key in enumerate(self._document.named(section))}
            for kind, section in DEFINED_IN.items()
        }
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
            kind, key = site.place
            if kind == "subcatchment" and key in keys and (group := self._group(site.place, key)) is not None:
                outlet = Probe("subcatchment", self._names["s"][key], "runoff"), group
                self.outlets += [outlet] * (outlet not in self.outlets)
        self.groups = list(self._groups)

    def copy(self, number: int, values: Values) -> str:
        return self._template.format(
            number, *(f"{values[cell]:.7g}" if cell in values else own for cell, own in self._slots)
        )

    def _group(self, entering: Place, subcatchment: str) -> int | None:
        group = self._group_at(entering, subcatchment)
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
