"""Which subcatchments feed the gauges, what runs onto what, and which rows decide their runoff."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from stormfit.calibration.surrogate.source import GroupOf, InflowGroup
from stormfit.study.study import Study
from stormfit.swmm.document import Document, Row, fold
from stormfit.swmm.network import Place, reach

# Where each section names part of the land: a subcatchment (s), LID control (l), aquifer (a), snow pack (p),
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

GroupAt = Callable[[Place, str], InflowGroup | None]
"""The group of what a subcatchment sends to a node, or shows to a gauge of its own. None if it passes no gauge."""


class Drainage:
    """Subcatchments go by their folded names."""

    def __init__(self, study: Study, group_of: GroupOf) -> None:
        self._group_of = group_of
        self.gauged = [key for kind, key in sorted(study.gauged) if kind == "subcatchment"]
        self.rows = _rows_by_subcatchment(study.model.document)
        """Every row that a subcatchment's own runoff depends on."""
        self._onto = {
            place: [lower for lower in lowers if lower[0] == "subcatchment"]
            for place, lowers in study.model.network.downstream.items()
            if place[0] == "subcatchment"
        }
        self._above: dict[Place, list[Place]] = defaultdict(list)
        for upper, lowers in self._onto.items():
            for lower in lowers:
                self._above[lower].append(upper)

    def group_at(self, entering: Place, subcatchment: str) -> InflowGroup | None:
        draining = reach(self._above, [("subcatchment", subcatchment)])
        return self._group_of(entering, [row for _, key in draining for row in self.rows[key]])

    def with_those_below(self, keys: Iterable[str]) -> set[str]:
        return {key for _, key in reach(self._onto, [("subcatchment", key) for key in keys])}

    def cascades(self) -> list[list[str]]:
        """The gauged subcatchments, in sets that pass no water to each other. Most sets have one member."""
        left = dict.fromkeys(self.gauged)
        joined = {
            place: [other for other in (*self._onto.get(place, ()), *self._above.get(place, ())) if other[1] in left]
            for place in (*self._onto, *self._above)
        }
        cascades = []
        for key in self.gauged:
            if key in left:
                cascades.append([member for _, member in reach(joined, [("subcatchment", key)])])
                for member in cascades[-1]:
                    del left[member]
        return cascades


def _rows_by_subcatchment(document: Document) -> dict[str, list[Row]]:
    shared = {kind: document.grouped(section) for kind, section in DEFINED_IN.items() if kind != "s"}
    found: dict[str, list[Row]] = defaultdict(list)
    for section, names in NAMES.items():
        for row in document.rows(section) if names.get(0) == "s" else ():
            found[row.key].append(row)
            for column, kind in names.items():
                found[row.key] += shared.get(kind, {}).get(fold(row.token(column)), [])
    return found
