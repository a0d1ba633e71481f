"""What a model says can arrive at a gauge, without running it."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from math import inf

import numpy as np

from stormfit.arrays import Floats, Ints
from stormfit.series.units import convert
from stormfit.study.study import Study
from stormfit.swmm.document import Row, fold
from stormfit.swmm.hydraulics import lid_shares, narrowest
from stormfit.swmm.network import Element, Place
from stormfit.swmm.options import option_is_on
from stormfit.swmm.rain import Rainfall
from stormfit.swmm.side_files import interface_file
from stormfit.swmm.timeseries import external_inflow


class Catchment:
    def __init__(self, study: Study, places: Collection[Place]) -> None:
        self._model, self.places = study.model, places
        self._rain = {fold(rain.gauge): rain for rain in study.rainfall}

    def rows(self, element: Element, *sections: str) -> list[Row]:
        return [row for row in self._model.document.rows(*sections) if (element, row.key) in self.places]

    @cached_property
    def areas(self) -> dict[str, float]:
        """The square metres under each rain gauge, sewersheds included."""
        areas = defaultdict[str, float](float)
        for row in self.rows("subcatchment", "SUBCATCHMENTS"):
            areas[fold(row.token(1))] += row.number(3)
        gauges = {row.key: row.tokens[1] for row in self._model.document.rows("HYDROGRAPHS") if len(row.tokens) == 2}
        for row in self.rows("node", "RDII"):
            areas[fold(gauges.get(fold(row.token(1)), ""))] += row.number(2)
        return self._in_square_metres(areas)

    @cached_property
    def paved_areas(self) -> dict[str, float]:
        """The square metres that drain straight to the network, and so answer any rain at once."""
        model, areas, treated = self._model, defaultdict[str, float](float), lid_shares(self._model)
        for row in (
            [] if option_is_on(model.document, "IGNORE_RAINFALL") else self.rows("subcatchment", "SUBCATCHMENTS")
        ):
            subareas = model.document.named("SUBAREAS").get(row.key)
            if subareas and fold(row.token(2)) in model.network.nodes and row.key not in treated and not row.token(8):
                routed = subareas.number(7, 100) if subareas.has(6, "PERV") else 0
                areas[fold(row.token(1))] += row.number(3) * min(row.number(4), 100) * (100 - routed) / 1e4
        return self._in_square_metres(areas)

    @cached_property
    def rain(self) -> Rainfall | None:
        """Of the rain gauge over the greatest area."""
        return self._rain.get(max(self.areas, key=self.areas.__getitem__, default=""))

    @property
    def is_known(self) -> bool:
        """False where rain or flow comes from a file that only the engine reads."""
        from_files = any(interface_file(self._model.document, kind) for kind in ("INFLOWS", "RUNOFF", "RDII"))
        return not from_files and self.areas.keys() <= self._rain.keys()

    @cached_property
    def has_hidden_water(self) -> bool:
        """Whether more can flow than falls or is put in: from an aquifer, snow, the tide or a full tank."""
        snow = any(row.token(8) for row in self.rows("subcatchment", "SUBCATCHMENTS"))
        tide = any(row.has(2, "FIXED", "TIDAL", "TIMESERIES") for row in self.rows("node", "OUTFALLS"))
        stored = any(row.number(3, 0) > 0 for row in self.rows("node", "STORAGE"))
        wet_start = interface_file(self._model.document, "HOTSTART")
        return bool(snow or tide or stored or wet_start or self.rows("subcatchment", "GROUNDWATER"))

    @cached_property
    def held_in_lids(self) -> float:
        """At most so many cubic metres, at the start."""
        model, depths = self._model, defaultdict[str, float](float)
        for row in model.document.rows("LID_CONTROLS"):
            if row.has(1, "SOIL", "STORAGE", "DRAINMAT"):
                depths[row.key] += convert(row.number(2), model.options.rain_unit, "m")
        size = convert(1.0, model.options.length_unit, "m") ** 2
        units = self.rows("subcatchment", "LID_USAGE")
        return sum(
            row.number(2) * row.number(3) * size * row.number(5) / 100 * depths[fold(row.token(1))] for row in units
        )

    @cached_property
    def is_regulated(self) -> bool:
        return bool(self.rows("node", "STORAGE") or self.rows("link", "PUMPS", "OUTLETS", "ORIFICES", "WEIRS"))

    def leaks(self, gauged: Place) -> bool:
        """Whether water can leave by another way than past the gauge."""
        below = self._model.network.downstream
        bypass = any(
            lower not in self.places for place in self.places if place != gauged for lower in below.get(place, ())
        )
        return bypass or any(row.number(5, 0) > 0 for row in self.rows("link", "LOSSES"))

    def is_throttled(self, gauged: Place, peak: float) -> bool:
        """Whether most of the land drains through pipes that are about full at this peak, in m3/s, and so floods."""
        carried, land = narrowest(self._model, gauged), self.rows("subcatchment", "SUBCATCHMENTS")
        behind = sum(row.number(3) for row in land if carried.get(("subcatchment", row.key), inf) < 2 * peak)
        return behind > sum(row.number(3) for row in land) / 2

    @cached_property
    def dry_weather_flow(self) -> float:
        return sum(row.number(2) for row in self.rows("node", "DWF") if row.has(1, "FLOW"))

    @cached_property
    def inflows(self) -> list[Row]:
        return [row for row in self.rows("node", "INFLOWS") if row.has(1, "FLOW")]

    def inflow(self, times: Ints) -> Floats:
        return sum((external_inflow(self._model, row, times) for row in self.inflows), np.zeros(len(times)))

    def rain_volume(self, areas: dict[str, float], starts: Ints, ends: Ints, loss: float = 0) -> float:
        """Cubic metres in these periods, each less a `loss` in metres."""
        metres = convert(1.0, self._model.options.rain_unit, "m")
        depths = {key: (self._rain[key].total_by(ends) - self._rain[key].total_by(starts)) * metres for key in areas}
        return float(sum(area * np.maximum(depths[key] - loss, 0).sum() for key, area in areas.items()))

    def _in_square_metres(self, areas: dict[str, float]) -> dict[str, float]:
        size = convert(1.0, "ac" if self._model.options.is_us else "ha", "m2")
        return {key: area * size for key, area in areas.items() if area > 0}
