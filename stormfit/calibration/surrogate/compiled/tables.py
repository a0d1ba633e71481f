"""A model's subcatchments, as the tables that the compiled code works on."""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.compiled.aquifer_table import AquiferTable
from stormfit.calibration.surrogate.compiled.catchment import BARE, IMPERVIOUS, PERVIOUS, SUBCATCHMENT, CatchmentTables
from stormfit.calibration.surrogate.compiled.columns import HOUR, INCH, MANNING, Columns, Scales, put
from stormfit.calibration.surrogate.compiled.infiltration import MODIFIED_GREEN_AMPT, SOIL
from stormfit.calibration.surrogate.compiled.jit import Records
from stormfit.calibration.surrogate.compiled.lid_table import LidTable
from stormfit.calibration.surrogate.compiled.reservoir import SURFACE
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Cell, fold
from stormfit.swmm.in_force import infiltration_method
from stormfit.swmm.model import Model
from stormfit.swmm.network import Place
from stormfit.swmm.options import DAY, INFILTRATION_METHODS
from stormfit.swmm.timeseries import read_patterns

CONDUCTIVITY = 1
"""The row of the monthly factors that adjusts conductivity. Row 0 adjusts nothing, and the model's patterns follow."""


class Tables:
    """Reads some subcatchments once, and makes a `CatchmentTables` of them for any variant.

    `rain` has each one's three columns of the rainfall. `outflow` numbers what one sends to a node, or shows to a gauge
    of its own.
    """

    def __init__(
        self,
        model: Model,
        rain: Mapping[str, Sequence[int]],
        moving: Collection[Cell],
        outflow: Callable[[Place, str], int],
    ) -> None:
        self._model, self._scales, self._outflow = model, Scales.of(model), outflow
        self._numbers = {key: at for at, key in enumerate(rain)}
        self.monthly, self._patterns = _monthly_factors(model)
        self._subcatchments = land = np.zeros(len(rain), SUBCATCHMENT)
        self._read_land(moving)
        self._lids = LidTable(model, self._numbers, moving, self._receiver)
        passes_on = self._onto_pervious | self._onto_impervious | (land["outlet"] < len(land))
        self.has_cascades = bool(passes_on.any() or len(self._lids.owners))
        self._aquifers = AquiferTable(model, rain, moving, self._node, self._patterns)
        land["rain"], land["onto_impervious"], land["onto_pervious"] = zip(*rain.values(), strict=True)
        bounds = np.searchsorted(self._lids.owners, np.arange(len(land) + 1))
        land["first_lid"], land["end_lid"] = bounds[:-1], bounds[1:]
        land["aquifer"] = [self._aquifers.numbers.get(key, -1) for key in rain]

    def catchment(self, values: Values) -> CatchmentTables:
        land = self._subcatchments.copy()
        surfaces, soils = np.zeros((len(land), 3), SURFACE), np.zeros(len(land), SOIL)
        with np.errstate(divide="ignore", invalid="ignore"):
            catchment = CatchmentTables(
                land, surfaces, soils, *self._lids.units(values), self._aquifers.aquifers(values)
            )
            self._fill_land(catchment, values)
            self._fill_soils(soils, values)
            self._lids.join(catchment)
        return catchment

    def _receiver(self, name: str, source: str) -> int:
        """What a subcatchment sends to itself is lost."""
        if (key := fold(name)) in self._numbers and key != source:
            return self._numbers[key]
        return self._node(name, source)

    def _node(self, name: str, source: str) -> int:
        return len(self._numbers) + self._outflow(("node", fold(name)), source)

    def _read_land(self, moving: Collection[Cell]) -> None:
        document, land = self._model.document, self._subcatchments
        rows, subareas, soils = (
            [document.named(section)[key] for key in self._numbers]
            for section in ("SUBCATCHMENTS", "SUBAREAS", "INFILTRATION")
        )
        self._land, self._soils = Columns(rows, range(3, 7), moving), Columns(soils, range(1, 6), moving)
        self._subareas = Columns(subareas, (1, 2, 3, 4, 5, 7), moving, default=100)
        self._onto_pervious = np.array([row.has(6, "PERV") for row in subareas])
        self._onto_impervious = np.array([row.has(6, "IMPERV") for row in subareas])
        self._methods = [INFILTRATION_METHODS.index(infiltration_method(self._model, row)) for row in soils]
        land["outlet"] = [self._receiver(row.tokens[2], row.key) for row in rows]
        land["meter"] = [len(land) + self._outflow(("subcatchment", key), key) for key in self._numbers]
        land["infiltration_pattern"] = CONDUCTIVITY
        for row in document.rows("ADJUSTMENTS"):
            at, pattern = self._numbers.get(fold(row.token(1))), self._patterns.get(fold(row.token(2)))
            for word, field in (("N-PERV", "roughness"), ("DSTORE", "storage"), ("INFIL", "infiltration")):
                if row.has(0, word) and at is not None and pattern:
                    land[f"{field}_pattern"][at] = pattern

    def _fill_land(self, catchment: CatchmentTables, values: Values) -> None:
        land, surfaces = catchment.subcatchments, catchment.surfaces
        area, impervious, width, slope = self._land.under(values)
        impervious_n, pervious_n, impervious_storage, pervious_storage, bare, routed = self._subareas.under(values)
        area, impervious = area * self._scales.area, np.minimum(impervious / 100, 1)
        in_lids = np.bincount(self._lids.owners, catchment.lids["area"], len(land))
        open_area = np.where(in_lids > 0.999 * area, 0, area - in_lids)
        land["area"], land["open_area"] = area, open_area
        land["pervious_share"] = open_area * (1 - impervious) / area
        conveyance = MANNING * width * self._scales.length * np.sqrt(slope / 100) / open_area
        is_mixed = (impervious > 0) & (impervious < 1)
        for surface, share, part, storage, roughness, is_routed in (
            (BARE, impervious, bare / 100, 0.0, impervious_n, self._onto_pervious),
            (IMPERVIOUS, impervious, 1 - bare / 100, impervious_storage, impervious_n, self._onto_pervious),
            (PERVIOUS, 1 - impervious, 1.0, pervious_storage, pervious_n, self._onto_impervious),
        ):
            surfaces["area"][:, surface] = open_area * share * part
            surfaces["storage"][:, surface] = storage * self._scales.depth
            surfaces["conveyance"][:, surface] = np.where(roughness > 0, conveyance / (share * roughness), np.inf)
            surfaces["to_outlet"][:, surface] = 1 - (is_routed & is_mixed) * routed / 100

    def _fill_soils(self, soils: Records, values: Values) -> None:
        """Each method reads the row in its own way, and uses only its own fields."""
        first, second, third, fourth, fifth = self._soils.under(values)
        rate, soils["method"] = self._scales.rate, self._methods
        put(
            soils,
            max_rate=first * rate,
            min_rate=second * rate,
            decay=third / HOUR,
            max_volume=fifth * self._scales.depth,
        )
        put(soils, suction=first * self._scales.depth, conductivity=second * rate, max_deficit=third, deficit=third)
        retention = (1000 / np.clip(first, 10, 99) - 10) * INCH
        put(soils, max_retention=retention, retention=retention, event_retention=retention)
        soils["drying_time"] = np.maximum(np.where(soils["method"] > MODIFIED_GREEN_AMPT, third, fourth), 1e-6) * DAY


def _monthly_factors(model: Model) -> tuple[Floats, dict[str, int]]:
    """By pattern and month, and the number of each monthly pattern."""
    conductivity = np.ones(12)
    for row in model.document.rows("ADJUSTMENTS"):
        if row.has(0, "CONDUCT") and len(row.tokens) > 12:
            conductivity = np.array([max(row.number(at), 0) or 1 for at in range(1, 13)], float)
    patterns = {key: factors for key, (kind, factors) in read_patterns(model.document).items() if kind == "MONTHLY"}
    numbers = {key: at for at, key in enumerate(patterns, CONDUCTIVITY + 1)}
    return np.array([np.ones(12), conductivity, *patterns.values()]), numbers
