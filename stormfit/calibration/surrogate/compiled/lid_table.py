"""[LID_USAGE] and [LID_CONTROLS], as a table of LID units."""

from collections.abc import Collection, Mapping

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.compiled.catchment import PERVIOUS, CatchmentTables
from stormfit.calibration.surrogate.compiled.columns import HOUR, MANNING, Columns, Receiver, Scales, put
from stormfit.calibration.surrogate.compiled.infiltration import MODIFIED_GREEN_AMPT, SOIL
from stormfit.calibration.surrogate.compiled.jit import Records
from stormfit.calibration.surrogate.compiled.lid import BARREL, GREEN_ROOF, LAYERED, LID, ROOF
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Cell, fold
from stormfit.swmm.in_force import kind_of_row, lid_types, rows_in_force
from stormfit.swmm.model import Model
from stormfit.swmm.options import DAY, option_row

LID_KINDS = {"GR": GREEN_ROOF, "RB": BARREL, "RD": ROOF}
LID_LAYERS = {
    "BC": ("SURFACE", "SOIL", "STORAGE", "DRAIN"),
    "RG": ("SURFACE", "SOIL", "STORAGE", "DRAIN"),
    "GR": ("SURFACE", "SOIL", "DRAINMAT"),
    "IT": ("SURFACE", "STORAGE", "DRAIN"),
    "PP": ("SURFACE", "PAVEMENT", "SOIL", "STORAGE", "DRAIN"),
    "RB": ("STORAGE", "DRAIN"),
    "RD": ("SURFACE", "DRAIN"),
}
LAYER_SIZES = {"SURFACE": 4, "PAVEMENT": 5, "SOIL": 7, "STORAGE": 4, "DRAIN": 6, "DRAINMAT": 3}


class LidTable:
    """The units of some subcatchments, in the order of the numbers that those are given."""

    def __init__(self, model: Model, numbers: Mapping[str, int], moving: Collection[Cell], receiver: Receiver) -> None:
        rows = (row for row in model.document.rows("LID_USAGE") if row.key in numbers)
        units = sorted((row for row in rows if row.number(2) >= 1), key=lambda row: numbers[row.key])
        self.owners = np.array([numbers[row.key] for row in units], int)
        self._scales, self._units = Scales.of(model), Columns(units, (2, 3, 4, 5, 6, 7, 10), moving)
        self._template = lids = np.zeros(len(units), LID)
        types, controls = lid_types(model), [fold(row.tokens[1]) for row in units]
        in_force = {(row.key, kind_of_row(row, "LID_CONTROLS")): row for row in rows_in_force(model, "LID_CONTROLS")}
        layers = {
            layer: [in_force.get((key, layer)) if layer in LID_LAYERS[types[key]] else None for key in controls]
            for layer in LAYER_SIZES
        }
        self._layers = {name: Columns(layers[name], range(2, 2 + size), moving) for name, size in LAYER_SIZES.items()}
        lids["kind"] = [LID_KINDS.get(types[key], LAYERED) for key in controls]
        lids["covered"] = (lids["kind"] == BARREL) * [bool(row and row.has(6, "YES")) for row in layers["STORAGE"]]
        outlets = [model.network.subcatchments[row.key].tokens[2] for row in units]
        drains = [own if row.token(9, "*") == "*" else row.tokens[9] for row, own in zip(units, outlets, strict=True)]
        lids["drain_to"] = [receiver(name, row.key) for row, name in zip(units, drains, strict=True)]
        self._drains_to_outlet = np.array(
            [fold(one) == fold(other) for one, other in zip(drains, outlets, strict=True)]
        )
        dry_days = option_row(model.document, "DRY_DAYS")
        lids["dry_for"] = dry_days.number(1) * DAY if dry_days else 0

    def units(self, values: Values) -> tuple[Records, Records]:
        """And the soil of each."""
        lids, soils = self._template.copy(), np.zeros(len(self.owners), SOIL)
        if not len(lids):
            return lids, soils
        number, area, width, wetness, from_impervious, returns, from_pervious = self._units.under(values)
        put(lids, area=np.floor(number) * area * self._scales.length**2, returns=returns > 0, flux=np.inf)
        put(lids, from_impervious=from_impervious / 100, from_pervious=from_pervious / 100)
        layers = {name: columns.under(values) for name, columns in self._layers.items()}
        conveyance = MANNING * np.sqrt(layers["SURFACE"][3] / 100) * width / (area * self._scales.length)
        self._put_top(lids, layers, conveyance)
        self._put_soil(lids, soils, layers, wetness / 100)
        self._put_bottom(lids, layers, conveyance, wetness / 100)
        return lids, soils

    def join(self, catchment: CatchmentTables) -> None:
        """Sets what depends on both the units and the land around them."""
        land, lids = catchment.subcatchments, catchment.lids
        lids["returns"] *= (catchment.surfaces["area"][:, PERVIOUS] > 0.001 * land["open_area"])[self.owners]
        lids["drain_returns"] = lids["returns"] * self._drains_to_outlet
        unlined = lids["area"] * ((lids["storage"] == 0) | (lids["seepage"] > 0))
        land["pervious_share"] += np.bincount(self.owners, unlined, len(land)) / land["area"]

    def _put_top(self, lids: Records, layers: Mapping[str, Floats], conveyance: Floats) -> None:
        """`conveyance` is for a roughness of 1."""
        berm, plants, roughness, _ = layers["SURFACE"]
        thickness, void_ratio, sealed, permeability, clogging = layers["PAVEMENT"]
        # The engine lets plants take no room on a pavement or a plain roof.
        is_planted = (berm > 0) & (thickness == 0) & (lids["kind"] != ROOF)
        put(lids, berm=berm * self._scales.depth, surface_voids=1 - plants * is_planted)
        lids["conveyance"] = np.where(roughness > 0, conveyance / roughness, 0)
        pavement, voids = thickness * self._scales.depth, void_ratio / (1 + void_ratio) * (1 - sealed)
        put(lids, pavement=pavement, pavement_voids=voids, pavement_life=_life(clogging * pavement * voids))
        put(lids, permeability=permeability * self._scales.rate * (1 - sealed))
        lids["open_share"] = (1 - sealed) * (lids["kind"] != BARREL)

    def _put_soil(self, lids: Records, soils: Records, layers: Mapping[str, Floats], wetness: Floats) -> None:
        thickness, porosity, field_capacity, wilting_point, conductivity, conductivity_slope, suction = layers["SOIL"]
        depth, rate, deficit = self._scales.depth, self._scales.rate, (1 - wetness) * (porosity - wilting_point)
        put(lids, soil=thickness * depth, porosity=porosity, field_capacity=field_capacity, wilting_point=wilting_point)
        put(lids, conductivity=conductivity * rate, conductivity_slope=conductivity_slope, moisture=porosity - deficit)
        put(soils, method=MODIFIED_GREEN_AMPT, conductivity=conductivity * rate, suction=suction * depth)
        put(soils, max_deficit=deficit, deficit=deficit)

    def _put_bottom(self, lids: Records, layers: Mapping[str, Floats], conveyance: Floats, wetness: Floats) -> None:
        """A drainage mat is a storage layer whose drain follows Manning's equation."""
        depth, rate = self._scales.depth, self._scales.rate
        is_barrel, is_green_roof = lids["kind"] == BARREL, lids["kind"] == GREEN_ROOF
        thickness, void_ratio, seepage, clogging = layers["STORAGE"]
        mat, mat_voids, mat_roughness = layers["DRAINMAT"]
        voids = np.select([is_barrel, is_green_roof], [1, mat_voids], void_ratio / (1 + void_ratio))
        storage = (thickness + mat) * depth
        put(lids, storage=storage, stored=wetness * storage, storage_voids=voids, seepage=seepage * rate * ~is_barrel)
        lids["storage_life"] = _life(clogging * storage * voids)

        coefficient, exponent, offset, delay, opens_at, closes_at = layers["DRAIN"]
        exponent = np.select([is_green_roof, lids["kind"] == ROOF], [5 / 3, 0], exponent)
        through_mat = np.where(mat_roughness > 0, conveyance / mat_roughness * mat_voids, 0)
        lids["drain_coefficient"] = through_mat + coefficient * rate / depth**exponent
        put(lids, drain_exponent=exponent, drain_offset=offset * depth, drain_delay=delay * HOUR * is_barrel)
        put(lids, opens_at=opens_at * depth, closes_at=closes_at * depth)


def _life(depth: Floats) -> Floats:
    """A layer with a clogging factor of 0 never clogs."""
    return np.where(depth > 0, depth, np.inf)
