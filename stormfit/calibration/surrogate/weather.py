"""The water that reaches each surface, and the potential evaporation: what compiled runoff needs of the weather.

Only the engine knows how its snow melts, and every layout of its rain and climate files. So one cheap run measures
those with pans, which are subcatchments that hold no water back, or never dry.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stormfit.arrays import Floats, Ints
from stormfit.calibration.surrogate.grid import LEAST_STEP_SECONDS, TimeGrid
from stormfit.calibration.surrogate.runoff import CLIMATE, WEATHER, CheapRuns
from stormfit.calibration.surrogate.source import flow_of_rain
from stormfit.files import Blob
from stormfit.study.study import Study
from stormfit.swmm.document import fold
from stormfit.swmm.engine.run import Output, Probe
from stormfit.swmm.engine.runfile import section_text
from stormfit.swmm.options import duration, option_is_on, period_options
from stormfit.swmm.rain import Rainfall, gauge_interval
from stormfit.swmm.timeseries import evaporates

EVAPORATION_PAN = """[RAINGAGES]
pan VOLUME 0:01 1 TIMESERIES flood_of_the_pan
[TIMESERIES]
flood_of_the_pan 0:00 1e7
[SUBCATCHMENTS]
pan pan out 1 100 1 1 0
[SUBAREAS]
pan 1 1 1e8 0 0 OUTLET
"""
EVAPORATION_STEP = 3600


class Exposure(NamedTuple):
    """Surfaces that get the same water. Under a snow pack, that is its melt and the rain on bare ground."""

    rain_gauge: str
    snow_pack: str = ""
    is_pervious: bool = False


class Weather:
    """For some subcatchments, in each period of a grid. It is not `complete` if the engine refused a run."""

    def __init__(self, study: Study, runs: CheapRuns, grid: TimeGrid, keys: Sequence[str]) -> None:
        self._model, self._runs, self._grid, self.complete = study.model, runs, grid, True
        document, rows = study.model.document, study.model.network.subcatchments
        self._gauges = document.named("RAINGAGES")
        snows = bool(document.rows("SNOWPACKS")) and not option_is_on(document, "IGNORE_SNOWMELT")
        self.exposures: dict[str, tuple[Exposure, ...]] = {}
        """Of each subcatchment's LID units, impervious surfaces and pervious surface."""
        for key in keys:
            gauge, pack = fold(rows[key].tokens[1]), fold(rows[key].token(8)) * snows
            self.exposures[key] = Exposure(gauge), Exposure(gauge, pack), Exposure(gauge, pack, bool(pack))
        known = {
            Exposure(fold(rain.gauge)): rain
            for rain in study.rainfall
            if not snows or self._gauges[fold(rain.gauge)].number(3) == 1  # The factor on snowfall.
        }
        unknown = sorted({each for own in self.exposures.values() for each in own}.difference(known))
        self.water = [known | measured for measured in self._measured_water(unknown)]
        self.evaporation = self._measured_evaporation()
        """Times, and the rate up to each, in the model's rain unit a day."""

    def _measured_water(self, exposures: Sequence[Exposure]) -> list[dict[Exposure, Rainfall]]:
        if not exposures:
            return [{} for _ in self._grid.periods]
        pans = {f"pan{at}": each for at, each in enumerate(exposures)}
        # Without the last token, which may name a subcatchment that takes ploughed snow.
        packs = (row.tokens[: 8 if row.has(1, "REMOVAL") else None] for row in self._model.document.rows("SNOWPACKS"))
        land = (
            [name, gauge, "out", "1", "0" if is_pervious else "100", "1", "1", "0", *[pack] * bool(pack)]
            for name, (gauge, pack, is_pervious) in pans.items()
        )
        text = (
            section_text("SUBCATCHMENTS", land)
            + section_text("SUBAREAS", ([name, *"00000", "OUTLET"] for name in pans))
            + section_text("INFILTRATION", ([name, *"00000", "HORTON"] for name in pans))
            + section_text("SNOWPACKS", packs)
        )
        intervals = (gauge_interval(self._gauges[each.rain_gauge]) for each in exposures)
        step = min(max(self._grid.runoff_step, LEAST_STEP_SECONDS), *intervals)
        outputs = self._run(text, WEATHER, step, [Probe("subcatchment", name, "runoff") for name in pans])
        to_depth = step / flow_of_rain(self._model.options)
        return [
            {
                each: Rainfall(each.rain_gauge, step, output.times[flows > 0] - step, flows[flows > 0] * to_depth)
                for each, flows in zip(exposures, output.values.T.astype(float), strict=False)
            }
            for output in outputs
        ]

    def _measured_evaporation(self) -> list[tuple[Ints, Floats]]:
        if not (evaporates(self._model) or any(row.has(0, "EVAP") for row in self._model.document.rows("ADJUSTMENTS"))):
            return [(np.array([period.end]), np.zeros(1)) for period in self._grid.periods]
        outputs = self._run(EVAPORATION_PAN, CLIMATE, EVAPORATION_STEP, [Probe("subcatchment", "pan", "evaporation")])
        return [(output.times, output.values.ravel().astype(float)) for output in outputs]

    def _run(self, pans: str, sections: tuple[str, ...], step: int, probes: Sequence[Probe]) -> list[Output]:
        monthly = (row.tokens for row in self._model.document.rows("ADJUSTMENTS") if row.has(0, "RAIN", "EVAP", "TEMP"))
        land = Blob((pans + section_text("ADJUSTMENTS", monthly) + "[OUTFALLS]\nout 0 FREE\n").encode())
        options = dict.fromkeys(("WET_STEP", "DRY_STEP", "REPORT_STEP"), duration(step)) | {"ROUTING_STEP": str(step)}
        runs = (
            self._runs.run_of(
                land, sections, start, options | period_options(start, start, end + 2 * step), tuple(probes)
            )
            for start, _, end, _ in self._grid.periods
        )
        outputs = self._runs.outputs(runs, 1)
        self.complete &= not any(output.error for output in outputs)
        return outputs
