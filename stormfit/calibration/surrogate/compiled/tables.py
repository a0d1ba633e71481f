"""A model's rows, as the tables that the compiled code works on."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

import numpy as np

from stormfit.arrays import Floats
from stormfit.calibration.surrogate.compiled.catchment import BARE, IMPERVIOUS, PERVIOUS, Catchment
from stormfit.calibration.surrogate.compiled.groundwater import FOOT, MARGIN
from stormfit.calibration.surrogate.compiled.infiltration import HOUR, INCH, MODIFIED_GREEN_AMPT
from stormfit.calibration.surrogate.compiled.jit import Records
from stormfit.calibration.surrogate.compiled.lid import BARREL, GREEN_ROOF, LAYERED, ROOF
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Cell, Row, fold
from stormfit.swmm.in_force import infiltration_method, kind_of_row, lid_types, rows_in_force
from stormfit.swmm.model import Model
from stormfit.swmm.network import Place
from stormfit.swmm.options import DAY, INFILTRATION_METHODS, option_is_on, option_row
from stormfit.swmm.timeseries import read_patterns

MANNING = 1.49 * FOOT ** (1 / 3)
"""The engine's constant in Manning's equation, which it rounds in feet."""
ACRE, HECTARE = 43560 * FOOT**2, 1e4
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
UNADJUSTED, CONDUCTIVITY = 0, 1
"""The first rows of the monthly factors. The model's patterns follow."""

Receiver = Callable[[Place, str], int]
"""The number of the outflow that takes what a subcatchment sends to a node, or shows to its own gauge."""


class Columns:
    """Numbers from the same columns of several rows, as a variant has them. `default` is for any that is absent."""

    def __init__(
        self, rows: Sequence[Row | None], columns: Sequence[int], moving: Collection[Cell], default: float = 0
    ):
        self._own = np.full((len(columns), len(rows)), float(default))
        self._moving: dict[Cell, list[int]] = {}
        for at, row in enumerate(rows):
            for number, column in enumerate(columns if row else ()):
                assert row
                with suppress(ValueError):
                    self._own[number, at] = float(row.token(column))
                if (row.line, column) in moving:
                    self._moving.setdefault((row.line, column), []).append(number * len(rows) + at)
        self._places = np.array([place for places in self._moving.values() for place in places], int)
        self._repeats = np.array([len(places) for places in self._moving.values()], int)
        self._defaults = [self._own.flat[places[0]] for places in self._moving.values()]

    def under(self, values: Values) -> Floats:
        """By column and row."""
        numbers = self._own.copy()
        numbers.flat[self._places] = np.fromiter(map(values.get, self._moving, self._defaults), float).repeat(
            self._repeats
        )
        return numbers


class Tables:
    """Reads some subcatchments once, and makes a `Catchment` of them for any variant."""

    def __init__(
        self, model: Model, keys: Sequence[str], rain_gauges: Sequence[str], moving: Collection[Cell], outflow: Receiver
    ) -> None:
        document, self._model, self._moving, self._outflow = model.document, model, moving, outflow
        self._numbers = {key: at for at, key in enumerate(keys)}
        self._depth, self._length, self._area = (INCH, FOOT, ACRE) if model.options.is_us else (0.001, 1.0, HECTARE)
        self.monthly, self._patterns = _monthly_factors(model)
        units = [row for row in document.rows("LID_USAGE") if row.key in self._numbers and row.number(2) >= 1]
        units = sorted((row for row in units if row.number(3) > 0), key=lambda row: self._numbers[row.key])
        ground = {} if option_is_on(document, "IGNORE_GROUNDWATER") else document.named("GROUNDWATER")
        aquifers = [ground[key] for key in keys if key in ground]
        self._template = Catchment.blank(len(keys), len(units), len(aquifers))
        self._read_land(keys, rain_gauges)
        self._read_lids(units)
        self._read_aquifers(aquifers)

    def catchment(self, values: Values) -> Catchment:
        catchment = self._template.copy()
        with np.errstate(divide="ignore", invalid="ignore"):
            self._fill_land(catchment, values)
            self._fill_soils(catchment.soils, values)
            if len(catchment.lids):
                self._fill_lids(catchment, values)
            if len(catchment.aquifers):
                self._fill_aquifers(catchment.aquifers, values)
        return catchment

    def _receiver(self, name: str, source: str) -> int:
        """What a subcatchment sends to itself is lost."""
        if (key := fold(name)) in self._numbers and key != source:
            return self._numbers[key]
        return len(self._numbers) + self._outflow(("node", key), source)

    def _read_land(self, keys: Sequence[str], rain_gauges: Sequence[str]) -> None:
        document, land = self._model.document, self._template.subcatchments
        rows, subareas, soils = (
            [document.named(section)[key] for key in keys] for section in ("SUBCATCHMENTS", "SUBAREAS", "INFILTRATION")
        )
        self._land, self._soils = Columns(rows, range(3, 7), self._moving), Columns(soils, range(1, 6), self._moving)
        self._subareas = Columns(subareas, (1, 2, 3, 4, 5, 7), self._moving, default=100)
        self._onto_pervious = np.array([row.has(6, "PERV") for row in subareas])
        self._onto_impervious = np.array([row.has(6, "IMPERV") for row in subareas])
        self._template.soils["method"] = [
            INFILTRATION_METHODS.index(infiltration_method(self._model, row)) for row in soils
        ]
        gauge_numbers = {key: at for at, key in enumerate(rain_gauges)}
        land["rain_gauge"] = [gauge_numbers[fold(row.tokens[1])] for row in rows]
        land["outlet"] = [self._receiver(row.tokens[2], row.key) for row in rows]
        land["meter"] = [len(keys) + self._outflow(("subcatchment", key), key) for key in keys]
        land["infiltration_pattern"] = CONDUCTIVITY
        for row in document.rows("ADJUSTMENTS"):
            at, pattern = self._numbers.get(fold(row.token(1))), self._patterns.get(fold(row.token(2)))
            for word, field in (("N-PERV", "roughness"), ("DSTORE", "storage"), ("INFIL", "infiltration")):
                if row.has(0, word) and at is not None and pattern:
                    land[f"{field}_pattern"][at] = pattern

    def _fill_land(self, catchment: Catchment, values: Values) -> None:
        land, surfaces = catchment.subcatchments, catchment.surfaces
        area, impervious, width, slope = self._land.under(values)
        impervious_n, pervious_n, impervious_storage, pervious_storage, bare, routed = self._subareas.under(values)
        number, unit_area = self._units.under(values)[:2]
        catchment.lids["area"] = np.floor(number) * unit_area * self._length**2
        area, impervious = area * self._area, np.minimum(impervious / 100, 1)
        in_lids = np.bincount(self._owners, catchment.lids["area"], len(land))
        open_area = np.where(in_lids > 0.999 * area, 0, area - in_lids)
        land["area"], land["open_area"] = area, open_area
        land["pervious_share"] = open_area * (1 - impervious) / area
        conveyance = MANNING * width * self._length * np.sqrt(slope / 100) / open_area
        is_mixed = (impervious > 0) & (impervious < 1)
        for surface, share, part, storage, roughness, is_routed in (
            (BARE, impervious, bare / 100, 0.0, impervious_n, self._onto_pervious),
            (IMPERVIOUS, impervious, 1 - bare / 100, impervious_storage, impervious_n, self._onto_pervious),
            (PERVIOUS, 1 - impervious, 1.0, pervious_storage, pervious_n, self._onto_impervious),
        ):
            surfaces["area"][:, surface] = open_area * share * part
            surfaces["storage"][:, surface] = storage * self._depth
            surfaces["conveyance"][:, surface] = np.where(roughness > 0, conveyance / (share * roughness), np.inf)
            surfaces["to_outlet"][:, surface] = 1 - (is_routed & is_mixed) * routed / 100

    def _fill_soils(self, soils: Records, values: Values) -> None:
        """Each method reads the row in its own way, and uses only its own fields."""
        first, second, third, fourth, fifth = self._soils.under(values)
        rate = self._depth / HOUR
        _set(soils, max_rate=first * rate, min_rate=second * rate, decay=third / HOUR, max_volume=fifth * self._depth)
        _set(soils, suction=first * self._depth, conductivity=second * rate, max_deficit=third, deficit=third)
        retention = (1000 / np.clip(first, 10, 99) - 10) * INCH
        _set(soils, max_retention=retention, retention=retention, event_retention=retention)
        soils["drying_time"] = np.maximum(np.where(soils["method"] > MODIFIED_GREEN_AMPT, third, fourth), 1e-6) * DAY

    def _read_lids(self, units: Sequence[Row]) -> None:
        model, land, lids = self._model, self._template.subcatchments, self._template.lids
        self._units = Columns(units, (2, 3, 4, 5, 6, 7, 10), self._moving)
        self._owners = np.array([self._numbers[row.key] for row in units], int)
        land["first_lid"], land["end_lid"] = (
            np.searchsorted(self._owners, np.arange(len(land)), side) for side in ("left", "right")
        )
        types, controls = lid_types(model), [fold(row.tokens[1]) for row in units]
        rows = {(row.key, kind_of_row(row, "LID_CONTROLS")): row for row in rows_in_force(model, "LID_CONTROLS")}
        layers = {
            layer: [rows.get((key, layer)) if layer in LID_LAYERS[types[key]] else None for key in controls]
            for layer in LAYER_SIZES
        }
        self._layers = {
            name: Columns(layers[name], range(2, 2 + size), self._moving) for name, size in LAYER_SIZES.items()
        }
        lids["kind"] = [LID_KINDS.get(types[key], LAYERED) for key in controls]
        lids["covered"] = (lids["kind"] == BARREL) * [bool(row and row.has(6, "YES")) for row in layers["STORAGE"]]
        outlets = [model.network.subcatchments[row.key].tokens[2] for row in units]
        drains = [own if row.token(9, "*") == "*" else row.tokens[9] for row, own in zip(units, outlets, strict=True)]
        lids["drain_to"] = [self._receiver(name, row.key) for row, name in zip(units, drains, strict=True)]
        self._drains_to_outlet = np.array(
            [fold(one) == fold(other) for one, other in zip(drains, outlets, strict=True)]
        )
        dry_days = option_row(model.document, "DRY_DAYS")
        lids["dry_for"] = dry_days.number(1) * DAY if dry_days else 0

    def _fill_lids(self, catchment: Catchment, values: Values) -> None:
        lids, depth, rate = catchment.lids, self._depth, self._depth / HOUR
        _, area, width, wetness, from_impervious, returns, from_pervious = self._units.under(values)
        layers = {name: columns.under(values) for name, columns in self._layers.items()}
        is_barrel, is_green_roof, wetness = lids["kind"] == BARREL, lids["kind"] == GREEN_ROOF, wetness / 100
        pervious = catchment.surfaces["area"][self._owners, PERVIOUS]
        returns = (returns > 0) & (pervious > 0.001 * catchment.subcatchments["open_area"][self._owners])
        _set(lids, from_impervious=from_impervious / 100, from_pervious=from_pervious / 100)
        _set(lids, returns=returns, drain_returns=returns & self._drains_to_outlet, flux=np.inf)

        berm, plants, roughness, slope = layers["SURFACE"]
        conveyance = MANNING * np.sqrt(slope / 100) * width / (area * self._length)
        # The engine lets plants take no room on a pavement or a plain roof.
        is_planted = (berm > 0) & (layers["PAVEMENT"][0] == 0) & (lids["kind"] != ROOF)
        _set(lids, berm=berm * depth, surface_voids=1 - plants * is_planted)
        lids["conveyance"] = np.where(roughness > 0, conveyance / roughness, 0)

        thickness, void_ratio, sealed, permeability, clogging = layers["PAVEMENT"]
        voids = void_ratio / (1 + void_ratio) * (1 - sealed)
        _set(lids, pavement=thickness * depth, pavement_voids=voids, open_share=(1 - sealed) * ~is_barrel)
        _set(
            lids,
            permeability=permeability * rate * (1 - sealed),
            pavement_life=_life(clogging * thickness * depth * voids),
        )

        thickness, porosity, field_capacity, wilting_point, conductivity, conductivity_slope, suction = layers["SOIL"]
        _set(
            lids, soil=thickness * depth, porosity=porosity, field_capacity=field_capacity, wilting_point=wilting_point
        )
        _set(lids, conductivity=conductivity * rate, conductivity_slope=conductivity_slope)
        lids["moisture"] = wilting_point + wetness * (porosity - wilting_point)
        deficit = porosity - lids["moisture"]
        _set(catchment.lid_soils, method=MODIFIED_GREEN_AMPT, conductivity=conductivity * rate, suction=suction * depth)
        _set(catchment.lid_soils, max_deficit=deficit, deficit=deficit)

        thickness, void_ratio, seepage, clogging = layers["STORAGE"]
        mat, mat_voids, mat_roughness = layers["DRAINMAT"]
        voids = np.select([is_barrel, is_green_roof], [1, mat_voids], void_ratio / (1 + void_ratio))
        storage = (thickness + mat) * depth
        _set(lids, storage=storage, stored=wetness * storage, storage_voids=voids, seepage=seepage * rate * ~is_barrel)
        lids["storage_life"] = _life(clogging * storage * voids)

        coefficient, exponent, offset, delay, opens_at, closes_at = layers["DRAIN"]
        exponent = np.select([is_green_roof, lids["kind"] == ROOF], [5 / 3, 0], exponent)
        through_mat = np.where(mat_roughness > 0, conveyance / mat_roughness * mat_voids, 0)
        lids["drain_coefficient"] = through_mat + coefficient * rate / depth**exponent
        _set(lids, drain_exponent=exponent, drain_offset=offset * depth, drain_delay=delay * HOUR * is_barrel)
        _set(lids, opens_at=opens_at * depth, closes_at=closes_at * depth)

        land = catchment.subcatchments
        unlined = lids["area"] * ((thickness + mat == 0) | (lids["seepage"] > 0))
        land["pervious_share"] += np.bincount(self._owners, unlined, len(land)) / land["area"]

    def _read_aquifers(self, rows: Sequence[Row]) -> None:
        model, aquifers = self._model, self._template.aquifers
        shared = [model.document.named("AQUIFERS")[fold(row.tokens[1])] for row in rows]
        self._aquifers = Columns(shared, range(1, 13), self._moving)
        self._groundwater = Columns(rows, range(3, 14), self._moving, default=np.nan)
        self._inverts = np.array([model.network.nodes[fold(row.tokens[2])].number(1) for row in rows])
        numbers = {row.key: at for at, row in enumerate(rows)}
        self._template.subcatchments["aquifer"] = [numbers.get(key, -1) for key in self._numbers]
        aquifers["evaporation_pattern"] = [self._patterns.get(fold(row.token(13)), UNADJUSTED) for row in shared]
        aquifers["outlet"] = [
            len(self._numbers) + self._outflow(("node", fold(row.tokens[2])), row.key) for row in rows
        ]

    def _fill_aquifers(self, aquifers: Records, values: Values) -> None:
        shared, own = self._aquifers.under(values), self._groundwater.under(values)
        porosity, wilting_point, field_capacity, conductivity, conductivity_slope, tension_slope = shared[:6]
        upper_share, evaporation_depth, seepage = shared[6:9]
        ground, a1, b1, a2, b2, a3, channel_depth = own[:7]
        threshold, bottom, table, moisture = np.where(np.isnan(own[7:]), [self._inverts, *shared[9:]], own[7:])
        length, rate = self._length, self._depth / HOUR
        _set(aquifers, porosity=porosity, wilting_point=wilting_point, field_capacity=field_capacity)
        _set(aquifers, conductivity=conductivity * rate, conductivity_slope=conductivity_slope, seepage=seepage * rate)
        _set(aquifers, tension_slope=tension_slope * length, evaporation_depth=evaporation_depth * length)
        _set(aquifers, upper_share=upper_share, moisture=np.where(moisture < porosity, moisture, porosity - MARGIN))
        _set(aquifers, thickness=(ground - bottom) * length, threshold=(threshold - bottom) * length)
        aquifers["table"] = np.minimum((table - bottom) * length, aquifers["thickness"] - MARGIN * FOOT)
        # The coefficients give cubic feet a second for an acre, or cubic metres for a hectare.
        channel, flow = self._inverts + np.maximum(channel_depth, 0), length**3 / self._area
        from_channel = a2 * np.maximum(channel - threshold, 0) ** b2
        _set(aquifers, a1=a1 * flow / length**b1, b1=b1, from_channel=from_channel * flow)
        aquifers["a3"] = a3 * flow * (channel - bottom) / length


def _set(records: Records, **fields: Floats | float) -> None:
    for name, numbers in fields.items():
        records[name] = numbers


def _life(depth: Floats) -> Floats:
    """A layer with a clogging factor of 0 never clogs."""
    return np.where(depth > 0, depth, np.inf)


def _monthly_factors(model: Model) -> tuple[Floats, dict[str, int]]:
    """By pattern and month, and the number of each monthly pattern."""
    conductivity = np.ones(12)
    for row in model.document.rows("ADJUSTMENTS"):
        if row.has(0, "CONDUCT") and len(row.tokens) > 12:
            conductivity = np.array([max(row.number(at), 0) or 1 for at in range(1, 13)], float)
    patterns = {key: factors for key, (kind, factors) in read_patterns(model.document).items() if kind == "MONTHLY"}
    numbers = {key: at for at, key in enumerate(patterns, CONDUCTIVITY + 1)}
    return np.array([np.ones(12), conductivity, *patterns.values()]), numbers
