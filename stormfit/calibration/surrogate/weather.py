"""The water that reaches each surface, and the potential evaporation: what compiled runoff needs of the weather.

Only the engine knows how its snow melts, and every layout of its rain and climate files. So cheap runs measure those
with pans, which are subcatchments that hold no water back, or never dry.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stormfit.arrays import Floats, Ints
from stormfit.calibration.surrogate.grid import LEAST_STEP_SECONDS, TimeGrid
from stormfit.calibration.surrogate.runoff import CLIMATE, WEATHER, CheapRuns, EngineRunoff
from stormfit.calibration.surrogate.source import flow_of_rain
from stormfit.files import Blob
from stormfit.study.study import Study
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Cell, fold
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
# A search comes back to the same snow while it moves other parameters. Each one kept holds a record of melt.
SNOWS_KEPT = 4

Snow = tuple[tuple[Cell, float], ...]
"""What a variant changes in [SNOWPACKS]."""


class Exposure(NamedTuple):
    """Surfaces that get the same water. Under a snow pack, that is its melt and the rain on bare ground."""

    rain_gauge: str
    snow_pack: str = ""
    is_pervious: bool = False


class MeasuredWeather:
    """For some subcatchments, in each period of a grid. What the engine refuses to measure is None."""

    def __init__(
        self, study: Study, runs: CheapRuns, grid: TimeGrid, keys: Sequence[str], moving: Collection[Cell]
    ) -> None:
        self._model, self._runs, self._grid = study.model, runs, grid
        document, rows = study.model.document, study.model.network.subcatchments
        self._gauges = document.named("RAINGAGES")
        snows = bool(document.rows("SNOWPACKS")) and not option_is_on(document, "IGNORE_SNOWMELT")
        self.exposures: dict[str, tuple[Exposure, ...]] = {}
        """Of each subcatchment's LID units, impervious surfaces and pervious surface."""
        for key in keys:
            gauge, pack = fold(rows[key].tokens[1]), fold(rows[key].token(8)) * snows
            self.exposures[key] = Exposure(gauge), Exposure(gauge, pack), Exposure(gauge, pack, bool(pack))
        self._known = {
            Exposure(fold(rain.gauge)): rain
            for rain in study.rainfall
            if not snows or self._gauges[fold(rain.gauge)].number(3) == 1  # The factor on snowfall.
        }
        self._unknown = sorted({each for own in self.exposures.values() for each in own}.difference(self._known))
        used = {each.snow_pack for each in self._unknown}
        lines = {row.line for row in document.rows("SNOWPACKS") if row.key in used}
        self._moving = sorted(cell for cell in moving if cell[0] in lines)
        self.work = EngineRunoff.work_of(grid, len(self._unknown)) if self._moving else 0.0
        """For a variant with other snow, in the engine's steps of a subcatchment."""
        self.water = lru_cache(SNOWS_KEPT)(self._water)
        self.evaporation = self._evaporation()
        """Times, and the rate up to each, in the model's rain unit a day."""

    def snow_of(self, values: Values) -> Snow:
        return tuple((cell, values[cell]) for cell in self._moving if cell in values)

    def _water(self, snow: Snow) -> list[dict[Exposure, Rainfall]] | None:
        if not self._unknown:
            return [self._known] * len(self._grid.periods)
        pans = {f"pan{at}": each for at, each in enumerate(self._unknown)}
        land = (
            [name, gauge, "out", "1", "0" if is_pervious else "100", "1", "1", "0", *[pack] * bool(pack)]
            for name, (gauge, pack, is_pervious) in pans.items()
        )
        text = (
            section_text("SUBCATCHMENTS", land)
            + section_text("SUBAREAS", ([name, *"00000", "OUTLET"] for name in pans))
            + section_text("INFILTRATION", ([name, *"00000", "HORTON"] for name in pans))
            + section_text("SNOWPACKS", self._snow_packs(dict(snow)))
        )
        intervals = (gauge_interval(self._gauges[each.rain_gauge]) for each in self._unknown)
        step = min(max(self._grid.runoff_step, LEAST_STEP_SECONDS), *intervals)
        outputs = self._run(text, WEATHER, step, [Probe("subcatchment", name, "runoff") for name in pans])
        to_depth = step / flow_of_rain(self._model.options)
        return [
            self._known
            | {
                each: Rainfall(each.rain_gauge, step, output.times[flows > 0] - step, flows[flows > 0] * to_depth)
                for each, flows in zip(self._unknown, output.values.T.astype(float), strict=True)
            }
            for output in outputs
        ] or None

    def _snow_packs(self, values: Values) -> Iterator[list[str]]:
        """Without the name of any subcatchment that takes ploughed snow."""
        for row in self._model.document.rows("SNOWPACKS"):
            tokens = row.tokens[:8] if row.has(1, "REMOVAL") else row.tokens
            yield [str(values.get((row.line, column), token)) for column, token in enumerate(tokens)]

    def _evaporation(self) -> list[tuple[Ints, Floats]] | None:
        if not (evaporates(self._model) or any(row.has(0, "EVAP") for row in self._model.document.rows("ADJUSTMENTS"))):
            return [(np.array([period.end]), np.zeros(1)) for period in self._grid.periods]
        outputs = self._run(EVAPORATION_PAN, CLIMATE, EVAPORATION_STEP, [Probe("subcatchment", "pan", "evaporation")])
        return [(output.times, output.values.ravel().astype(float)) for output in outputs] or None

    def _run(self, pans: str, sections: tuple[str, ...], step: int, probes: Sequence[Probe]) -> list[Output]:
        """For each period. None at all if any failed."""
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
        return [] if any(output.error for output in outputs) else outputs
