"""The parameters that a senior modeller would calibrate, given only the model and its gauges."""

from collections.abc import Collection, Mapping
from itertools import compress, pairwise

import numpy as np

from stormfit.errors import InputError
from stormfit.parameters.selection import rows_at, rows_by_zone
from stormfit.parameters.spec import MOST_PARAMETERS, Parameter
from stormfit.study.sites import find_zones
from stormfit.study.study import Study
from stormfit.swmm.catalogue.entries import CATALOGUE, IMPERVIOUSNESS, PATTERN
from stormfit.swmm.catalogue.limits import RESPONSES
from stormfit.swmm.catalogue.ranges import default_mode, default_range
from stormfit.swmm.document import Row, fold
from stormfit.swmm.network import Place
from stormfit.swmm.timeseries import read_patterns
from stormfit.wording import count

# Slope and impervious roughness act only together with width, so width stands for all three.
IMPERVIOUS = [IMPERVIOUSNESS, "subcatchment.storage_impervious", "subcatchment.percent_routed"]
PERVIOUS = [
    "subcatchment.n_pervious",
    "subcatchment.storage_pervious",
    "horton.max_rate",
    "horton.min_rate",
    "green_ampt.conductivity",
    "curve_number.value",
]
BY_ZONE = [*IMPERVIOUS, "subcatchment.width", *PERVIOUS, "groundwater.a1", "dwf.baseline"]
HYDROGRAPHS = [f"rdii.{response}_{letter}" for response in RESPONSES for letter in "rtk"]
# One value serves all zones: these describe materials and weather, not places.
THROUGHOUT = [
    "conduit.roughness",
    "lid.soil_porosity",
    "lid.soil_field_capacity",
    "lid.soil_conductivity",
    "lid.soil_conductivity_slope",
    "lid.pavement_permeability",
    "lid.storage_seepage",
    "lid.drain_coefficient",
    "lid.drainmat_void_fraction",
    "lid.drainmat_roughness",
    "aquifer.conductivity",
    "aquifer.seepage",
    "aquifer.field_capacity",
    "snow.max_melt",
    "snow.base_temperature",
]


def default_parameters(study: Study) -> tuple[list[Parameter], str]:
    """The parameters, and a sentence for the result's assumptions."""
    events = study.used_for("calibration")
    steering = [site for site in study.sites if site.gauge.weight and site.readings(events).any()]
    places = {site.place for site in steering}
    sites = [site for site in study.sites if site.place in places]
    zones = find_zones(study.model, sites)
    zone_of = {place: gauge for gauge, places in zones.items() for place in places}
    zoned = {name: rows_by_zone(study.model, CATALOGUE[name], zone_of) for name in [*BY_ZONE, *HYDROGRAPHS]}

    parameters = []
    for gauge in zones:
        movable = {name: _movable_rows(study, name, by_zone.get(gauge, [])) for name, by_zone in zoned.items()}
        for name, rows in movable.items():
            if rows:
                chosen = {"upstream_of": gauge, "split_shared": True} if name in HYDROGRAPHS else _named(rows)
                label = f"{name}@{gauge}"[:200] if len(zones) > 1 else name
                ordered = _in_order(study, name, movable)
                fields = {"name": name, "id": label, "may_widen": name == IMPERVIOUSNESS}
                parameters.append(Parameter.model_validate(fields | chosen | ordered))
    for name in THROUGHOUT:
        if rows := _movable_rows(study, name, rows_at(study.model, CATALOGUE[name], zone_of)):
            parameters.append(Parameter.model_validate({"name": name, **_named(rows)}))
    if rows := _patterned_rows(study, zone_of):
        parameters.append(Parameter.model_validate({"name": PATTERN, **_named(rows)}))
    if not parameters:
        raise InputError("Nothing that drains to the gauges has a parameter to calibrate.", "nothing_to_calibrate")
    if len(parameters) > MOST_PARAMETERS:
        raise InputError(f"These gauges call for over {MOST_PARAMETERS} parameters. Calibrate fewer at a time.")
    return parameters, (
        f"Chosen: {count(len(parameters), 'parameter')} for {count(len(zones), 'zone')}. A zone is what drains to a "
        "gauge before passing another. Ranges are typical values, stretched to hold the model's own."
    )


def _named(rows: list[Row]) -> dict[str, object]:
    return {"elements": list(dict.fromkeys(row.tokens[0] for row in rows))}


def _movable_rows(study: Study, name: str, rows: list[Row]) -> list[Row]:
    model, entry = study.model, CATALOGUE[name]
    if name in IMPERVIOUS or name in PERVIOUS:
        absent = 0 if name in IMPERVIOUS else 100
        land = model.network.subcatchments
        rows = [row for row in rows if row.key in land and min(land[row.key].number(4), 100) != absent]
    if entry.section == "HYDROGRAPHS":
        share, time_to_peak = (CATALOGUE[name[:-1] + letter].values(rows) for letter in "rt")
        rows = list(compress(rows, (share > 0) & (time_to_peak > 0)))
    needless = (entry.section == "CONDUITS" and model.options.routing in ("STEADY", "NONE")) or (
        entry.section == "SNOWPACKS" and not model.document.rows("TEMPERATURE")
    )
    if needless or not rows:
        return []
    own = entry.values(rows)
    mode = default_mode(entry, own)
    low, high = default_range(model, entry, mode, own)
    return rows if low < high and (own.any() or mode == "offset") else []


def _in_order(study: Study, name: str, movable: Mapping[str, list[Row]]) -> dict[str, object]:
    """A time to peak stops where the next response's range begins, so that short, medium and long keep their order."""
    names = [f"rdii.{response}_t" for response in RESPONSES]
    if name not in names:
        return {}
    hours = {}
    for each in names:
        if len(own := CATALOGUE[each].values(movable[each])):
            low, high = default_range(study.model, CATALOGUE[each], "set", own)
            hours[each] = [low, float(np.median(own)), high]
    for quicker, slower in pairwise(hours.values()):
        if quicker[1] < slower[1] and quicker[2] > slower[0]:
            quicker[2] = slower[0] = float(np.clip(np.sqrt(quicker[1] * slower[1]), slower[0], quicker[2]))
    low, own_hours, high = hours[name]
    return {"mode": "scale", "min": round(low / own_hours, 4), "max": round(high / own_hours, 4)} if low < high else {}


def _patterned_rows(study: Study, places: Collection[Place]) -> list[Row]:
    days = [event for event in study.used_for("calibration") if event.weather == "dry"]
    meters = [
        site.place
        for site in study.sites
        if site.is_flow and site.gauge.weight and site.observed[site.readings(days)].sum() > 0
    ]
    above = study.model.network.upstream_of(*meters).keys() & set(places)
    hourly = {key for key, (kind, _) in read_patterns(study.model.document).items() if kind in ("HOURLY", "WEEKEND")}
    rows = rows_at(study.model, CATALOGUE["dwf.baseline"], above)
    return [row for row in rows if hourly & {fold(token) for token in row.tokens[3:]}]
