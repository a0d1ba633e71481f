"""Gauges, tied to their places in the model and to their observations."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from stormfit.arrays import Floats, Ints, Mask, moment, seconds
from stormfit.errors import InputError
from stormfit.schema import Period
from stormfit.series.dataset import Column, Dataset
from stormfit.series.units import convert, kind_of
from stormfit.study.result import Zone
from stormfit.study.review import Review
from stormfit.study.spec import ELEMENT_VARIABLES, Gauge, StudySpec, Variable
from stormfit.swmm.document import fold
from stormfit.swmm.engine.run import Probe
from stormfit.swmm.hydraulics import crown_depth
from stormfit.swmm.model import Model
from stormfit.swmm.network import Element, Place

FLOWS = ("flow", "inflow", "runoff")
KINDS = dict.fromkeys(FLOWS, "flow") | {"depth": "length", "head": "length", "velocity": "velocity"}
ELEMENTS: tuple[Element, ...] = ("link", "node", "subcatchment")
SAMPLE = 2000


def within(times: Ints, periods: Iterable[Period]) -> Mask:
    inside = np.zeros(len(times), bool)
    for period in periods:
        first, last = np.searchsorted(times, [seconds(period.start), seconds(period.end) + 1])
        inside[first:last] = True
    return inside


@dataclass(frozen=True)
class Site:
    """`observed` is in the model's units and above the invert; NaN is a gap or an excluded reading."""

    id: str
    gauge: Gauge
    probe: Probe
    unit: str
    times: Ints
    observed: Floats
    crown: float | None
    """The reading above which the sewer is surcharged."""

    @property
    def place(self) -> Place:
        return self.probe.element, fold(self.probe.name)

    @property
    def is_flow(self) -> bool:
        return self.probe.variable in FLOWS

    @cached_property
    def read_times(self) -> Ints:
        return self.times[~np.isnan(self.observed)]

    @cached_property
    def step(self) -> int:
        """The usual seconds between readings, judged from a sample of a long record."""
        steps = np.sort(np.diff(self.read_times)[:: len(self.read_times) // SAMPLE + 1])
        return int(steps[len(steps) // 2]) if len(steps) else 0

    def readings(self, periods: Iterable[Period]) -> Mask:
        return within(self.times, periods) & ~np.isnan(self.observed)


def find_sites(
    model: Model, dataset: Dataset | None, spec: StudySpec, assumptions: list[str], review: Review
) -> list[Site]:
    gauges = spec.gauges or _gauges_by_name(model, dataset, spec, assumptions)
    sites = [_site(model, dataset, spec, gauge, assumptions, review) for gauge in gauges]
    assumptions += _assumed(dataset, gauges, sites)
    for name, count in Counter(site.id for site in sites).items():
        if count > 1:
            raise InputError(f"gauges: {count} have the id {name!r}. Give each its own `id`.", "repeated_id")
    return sites


def find_zones(model: Model, sites: Sequence[Site]) -> dict[str, list[Place]]:
    """What drains to each gauge before it passes any other. Gauges at one place share the first one's zone."""
    owners = {site.place: site.id for site in reversed(sites)}
    zones: dict[str, list[Place]] = {site.id: [] for site in sites if owners[site.place] == site.id}
    for place, gauged in model.network.upstream_of(*owners).items():
        zones[owners[gauged]].append(place)
    return zones


def describe_zone(model: Model, gauge: str, places: Sequence[Place]) -> Zone:
    def names(element: Element) -> list[str]:
        return [model.network.name(place) for place in places if place[0] == element]

    return Zone(gauge=gauge, subcatchments=names("subcatchment"), links=names("link"))


def _gauges_by_name(model: Model, dataset: Dataset | None, spec: StudySpec, assumptions: list[str]) -> list[Gauge]:
    if dataset is None:
        raise InputError("Give `gauges`, or a dataset whose columns are named after elements.", "no_gauges")
    rain = {dataset.column(each.column).name for each in spec.rain}
    columns = [column for column in dataset.columns if column.name not in rain]
    matched = [column.name for column in columns if _candidates(model, Gauge(column=column.name), column)]
    if not matched:
        names = ", ".join(repr(column.name) for column in columns[:20])
        example = '[{"column": "...", "link": "..."}]'
        detail = f"No column ({names}) is named after a link, node or subcatchment. Give `gauges`: {example}."
        raise InputError(detail, "no_gauges")
    if unused := [column.name for column in columns if column.name not in matched]:
        assumptions.append(f"Columns that name no element were left out: {', '.join(unused[:20])}.")
    return [Gauge(column=name) for name in matched]


def _variable(element: Element, gauge: Gauge, column: Column | None) -> str | None:
    """What the gauge would measure at this kind of element, if it could measure anything there."""
    if gauge.variable:
        return gauge.variable if gauge.variable in ELEMENT_VARIABLES[element] else None
    unit = gauge.unit or (column and column.unit)
    kind = kind_of(unit) if unit else "flow"
    return next((variable for variable in ELEMENT_VARIABLES[element] if KINDS[variable] == kind), None)


def _candidates(model: Model, gauge: Gauge, column: Column | None) -> list[tuple[Place, str]]:
    names = {fold(name) for name in (gauge.column, column and column.name, column and column.site) if name}
    return [
        ((element, name), variable)
        for element in ELEMENTS
        for name in sorted(names)
        if name in model.network.elements(element) and (variable := _variable(element, gauge, column))
    ]


def _locate(model: Model, gauge: Gauge, column: Column | None) -> tuple[Place, str]:
    network = model.network
    for element in ELEMENTS:
        if name := getattr(gauge, element):
            if fold(name) not in network.elements(element):
                raise InputError(f"Gauge {gauge.column!r}: {no_such(model, element, name)}", "unknown_element")
            return (element, fold(name)), _variable(element, gauge, column) or ELEMENT_VARIABLES[element][0]
    found = _candidates(model, gauge, column)
    if len(found) != 1:
        choices = " or ".join(f"{place[0]} {network.name(place)}" for place, _ in found)
        cause = f"could be {choices}" if found else "is not named after an element"
        detail = f"Column {gauge.column!r} {cause}. Give its `link`, `node` or `subcatchment` in `gauges`."
        raise InputError(detail, "ambiguous_element" if found else "unknown_element")
    return found[0]


def _assumed(dataset: Dataset | None, gauges: Sequence[Gauge], sites: Sequence[Site]) -> list[str]:
    matched, unitless = [], []
    for gauge, site in zip(gauges, sites, strict=True):
        if not getattr(gauge, site.probe.element):
            matched.append(f"{gauge.column} as the {site.probe.variable} at {site.probe.element} {site.probe.name}")
        if dataset and not (gauge.unit or dataset.column(gauge.column).unit):
            unitless.append(f"{gauge.column} ({site.unit})")
    lines = {"Columns were matched by name": matched, "Columns with no unit are taken to be in the model's": unitless}
    return [f"{lead}: {', '.join(names)}." for lead, names in lines.items() if names]


def no_such(model: Model, element: Element, name: str) -> str:
    network = model.network
    others = [other for other in ELEMENTS if fold(name) in network.elements(other)]
    close = difflib.get_close_matches(fold(name), list(network.elements(element))[:20_000], 3)
    hint = f" Did you mean {' or '.join(network.name((element, key)) for key in close)}?" if close else ""
    return f"the model has no {element} {name!r}." + (f" It has a {others[0]} of that name." if others else hint)


def _site(
    model: Model, dataset: Dataset | None, spec: StudySpec, gauge: Gauge, assumptions: list[str], review: Review
) -> Site:
    column = dataset.column(gauge.column) if dataset else None
    place, variable = _locate(model, gauge, column)
    options, name = model.options, model.network.name(place)
    unit = {"flow": options.flow_unit, "length": options.length_unit}.get(KINDS[variable], f"{options.length_unit}/s")
    given = gauge.unit or (column and column.unit) or unit
    if kind_of(given) != KINDS[variable]:
        detail = f"Gauge {gauge.column!r} measures {variable}, but {given} is a unit of {kind_of(given)}."
        review.report("wrong_unit_kind", f"{detail} Correct its `variable`, `unit` or `column`.", stops=True)
        assumptions.append(f"Column {gauge.column} is taken to be in {unit}, not {given}.")
        given = unit
    times, observed = np.empty(0, np.int64), np.empty(0)
    if column:
        times = column.on_model_clock(spec.utc_offset, moment(options.start)).times.astype(np.int64)
        observed = convert(column.values + gauge.offset, given, unit)
        observed[within(times, [*spec.exclude, *gauge.exclude])] = np.nan
    resolved = {"id": gauge.id or gauge.column, place[0]: name, "variable": cast(Variable, variable), "unit": given}
    crown = crown_depth(model, place, variable) if KINDS[variable] == "length" else None
    probe = Probe(place[0], name, variable)
    return Site(gauge.id or gauge.column, gauge.model_copy(update=resolved), probe, unit, times, observed, crown)


def span_of(site: Site) -> str:
    times = site.read_times
    return f"has readings from {moment(times[0])} to {moment(times[-1])}" if len(times) else "has no readings"
