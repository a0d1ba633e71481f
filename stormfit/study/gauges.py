"""Ties the columns of a dataset to places and quantities in the model."""

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stormfit.arrays import moment
from stormfit.errors import InputError
from stormfit.series.dataset import Column, Dataset
from stormfit.series.units import convert, describe_unit, kind_of
from stormfit.study.quantities import ELEMENTS, QUANTITIES, variables_at
from stormfit.study.review import Review
from stormfit.study.sites import Site, within
from stormfit.study.spec import Gauge, StudySpec
from stormfit.swmm.document import fold
from stormfit.swmm.engine.run import Probe
from stormfit.swmm.hydraulics import crown_depth
from stormfit.swmm.model import Model
from stormfit.swmm.network import Element, Place


def find_sites(
    model: Model, dataset: Dataset | None, spec: StudySpec, assumptions: list[str], review: Review
) -> list[Site]:
    gauges = spec.gauges or _gauges_by_name(model, dataset, spec)
    sites = [_site(model, dataset, spec, gauge, assumptions, review) for gauge in gauges]
    assumptions += _assumed(dataset, spec, gauges, sites)
    for name, uses in Counter(site.id for site in sites).items():
        if uses > 1:
            raise InputError(f"gauges: {uses} have the id {name!r}. Give each its own `id`.", "repeated_id")
    return sites


def _gauges_by_name(model: Model, dataset: Dataset | None, spec: StudySpec) -> list[Gauge]:
    if dataset is None:
        raise InputError("Give `gauges`, or a dataset whose columns are named after elements.", "no_gauges")
    rain = {dataset.column(each.column).name for each in spec.rain}
    columns = [_column(model, dataset, each.name) for each in dataset.columns if each.name not in rain]
    if matched := [gauge for each in columns if _candidates(model, gauge := Gauge(column=each.name), each)]:
        return matched
    names = ", ".join(repr(column.name) for column in columns[:20])
    kinds = {quantity.kind for quantity in QUANTITIES.values()}
    others = [describe_unit(unit) for each in columns if (unit := each.unit) and kind_of(unit) not in kinds]
    detail = f"No column ({names}) is a flow, level or velocity that is named after a link, node or subcatchment"
    example = '[{"column": "...", "link": "..."}]'
    raise InputError(f"{detail}{f': {others[0]}' if others else ''}. Give `gauges`: {example}.", "no_gauges")


def _variable(element: Element, gauge: Gauge, column: Column | None) -> str | None:
    """What the gauge would measure at this kind of element, if it could measure anything there."""
    if gauge.variable:
        return gauge.variable if gauge.variable in variables_at(element) else None
    unit = gauge.unit or (column and column.unit)
    kind = kind_of(unit) if unit else "flow"
    return next((variable for variable in variables_at(element) if QUANTITIES[variable].kind == kind), None)


def _candidates(model: Model, gauge: Gauge, column: Column | None) -> list[tuple[Place, str]]:
    names = {fold(name) for name in (gauge.column, column and column.name, column and column.site) if name}
    return [
        ((element, name), variable)
        for element in ELEMENTS
        for name in sorted(names)
        if name in model.network.elements(element) and (variable := _variable(element, gauge, column))
    ]


def _column(model: Model, dataset: Dataset, name: str) -> Column:
    """Brackets in the name of an element, as in `MH1(EX)`, state no unit."""
    column = dataset.column(name)
    is_element = any(fold(column.name) in model.network.elements(element) for element in ELEMENTS)
    return replace(column, unit=None) if is_element and column.unit and kind_of(column.unit) == "unknown" else column


def _locate(model: Model, gauge: Gauge, column: Column | None) -> tuple[Place, str]:
    network = model.network
    for element in ELEMENTS:
        if name := getattr(gauge, element):
            if fold(name) not in network.elements(element):
                raise InputError(f"Gauge {gauge.column!r}: {_no_such(model, element, name)}", "unknown_element")
            return (element, fold(name)), _variable(element, gauge, column) or variables_at(element)[0]
    found = _candidates(model, gauge, column)
    if len(found) != 1:
        choices = " or ".join(f"{place[0]} {network.name(place)}" for place, _ in found)
        cause = f"could be {choices}" if found else "is not named after an element"
        detail = f"Column {gauge.column!r} {cause}. Give its `link`, `node` or `subcatchment` in `gauges`."
        raise InputError(detail, "ambiguous_element" if found else "unknown_element")
    return found[0]


def _no_such(model: Model, element: Element, name: str) -> str:
    network = model.network
    others = [other for other in ELEMENTS if fold(name) in network.elements(other)]
    close = difflib.get_close_matches(fold(name), list(network.elements(element))[:20_000], 3)
    hint = f" Did you mean {' or '.join(network.name((element, key)) for key in close)}?" if close else ""
    return f"the model has no {element} {name!r}." + (f" It has a {others[0]} of that name." if others else hint)


def _site(
    model: Model, dataset: Dataset | None, spec: StudySpec, gauge: Gauge, assumptions: list[str], review: Review
) -> Site:
    column = _column(model, dataset, gauge.column) if dataset else None
    place, variable = _locate(model, gauge, column)
    quantity, name = QUANTITIES[variable], model.network.name(place)
    if column and place[0] == "node" and not (gauge.variable or gauge.unit or column.unit):
        raise InputError(
            f"Column {gauge.column!r} has no unit, so at node {name} it could be {' or '.join(variables_at('node'))}. "
            f'Give the gauge\'s `variable`, or in the command --gauge "{gauge.column}=node:{name}:depth".',
            "variable_needed",
        )
    unit = quantity.unit(model.options)
    given = gauge.unit or (column and column.unit) or unit
    if gauge.unit and kind_of(given) == "unknown":
        raise InputError(f"Gauge {gauge.column!r}: {describe_unit(given)}. Give one such as {unit}.", "unknown_unit")
    if kind_of(given) != quantity.kind:
        measures = gauge.variable or " or ".join(variables_at(place[0]))
        detail = f"Gauge {gauge.column!r} measures {measures}, but {describe_unit(given)}."
        review.report("wrong_unit_kind", f"{detail} Correct its `variable`, `unit` or `column`.", stops=True)
        assumptions.append(f"Column {gauge.column} is taken to be in {unit}, not {given}.")
        given = unit
    times, observed = np.empty(0, np.int64), np.empty(0)
    if column:
        times = column.on_model_clock(spec.utc_offset, moment(model.options.start)).times.view(np.int64)
        # A long record is large, so it is copied only if something in it changes.
        observed = (
            convert(column.values + gauge.offset, given, unit) if gauge.offset or given != unit else column.values
        )
        if (excluded := within(times, [*spec.exclude, *gauge.exclude])).any():
            observed = np.where(excluded, np.nan, observed)
    resolved = {"id": gauge.id or gauge.column, place[0]: name, "variable": variable, "unit": given}
    crown = crown_depth(model, place, variable) if quantity.kind == "length" else None
    probe = Probe(place[0], name, variable)
    return Site(gauge.id or gauge.column, gauge.model_copy(update=resolved), probe, unit, times, observed, crown)


def _assumed(dataset: Dataset | None, spec: StudySpec, gauges: Sequence[Gauge], sites: Sequence[Site]) -> list[str]:
    matched, taken, unitless, unused = [], [], [], []
    for gauge, site in zip(gauges, sites, strict=True):
        reading = f"{gauge.column} as the {site.probe.variable} at {site.probe.element} {site.probe.name}"
        if not getattr(gauge, site.probe.element):
            matched.append(reading)
        elif not gauge.variable and len(variables_at(site.probe.element)) > 1:
            taken.append(reading)
        if dataset and not (gauge.unit or dataset.column(gauge.column).unit):
            unitless.append(f"{gauge.column} ({site.unit})")
    if dataset:
        used = {
            dataset.column(name).name for name in [each.column for each in gauges] + [each.column for each in spec.rain]
        }
        unused = [column.name for column in dataset.columns if column.name not in used]
    lines = {
        "Columns were matched by name": matched,
        "Gauges that name no `variable` are taken by their unit, or else as a flow": taken,
        "Columns with no unit are taken to be in the model's": unitless,
        "Columns that are neither a gauge nor `rain` were left out": unused[:20],
    }
    return [f"{lead}: {', '.join(names)}." for lead, names in lines.items() if names]
