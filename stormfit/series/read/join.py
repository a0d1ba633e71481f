"""From what the files hold to a dataset's columns: joined by site, sorted, without repeats, each with its own name."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import PureWindowsPath

import numpy as np

from stormfit.arrays import Floats, Ints, moment
from stormfit.errors import InputError
from stormfit.series.dataset import Column
from stormfit.series.parsing.source import RawSeries
from stormfit.series.read.repeats import merge_repeats
from stormfit.series.read.zones import clocks_may_go_back
from stormfit.series.units import canonical, convert, describe_unit, kind_of

CLOCKS = {"model": "plain times", "utc": "times with a UTC offset", "elapsed": "times without dates"}


def join(readings: list[RawSeries]) -> list[Column]:
    """A column for each site and name. Equal names from different sites get their site as a prefix."""
    merged = [merge_repeats(each) for each in readings]
    apart = [each for same in _by_name(merged) for each in _sites_from_files(same)]
    columns = [_column(same) for same in _by_name(apart)]
    counts = Counter(column.name.casefold() for column in columns)
    named: dict[str, Column] = {}
    for column in columns:
        name = f"{column.site}.{column.name}" if column.site and counts[column.name.casefold()] > 1 else column.name
        if name in named:
            raise InputError(f"Two series would both be named {name!r}. Rename one of the columns.")
        named[name] = replace(column, name=name)
    return list(named.values())


def _by_name(readings: list[RawSeries]) -> list[list[RawSeries]]:
    groups = defaultdict(list)
    for reading in readings:
        groups[(reading.site or "").casefold(), reading.name.casefold()].append(reading)
    return list(groups.values())


def _sites_from_files(readings: list[RawSeries]) -> list[RawSeries]:
    """Files that name no site, and hold other values for the same period, come from different meters."""
    in_order = sorted(readings, key=lambda each: each.seconds.min()) if len(readings) > 1 else []
    if readings[0].site or not any(_are_different_meters(*pair) for pair in pairwise(in_order)):
        return readings
    first = readings[0]
    detail = f"other files hold different values of {first.name!r} for this period, so each file's name is its site."
    first.source.warn(None, detail, "sites_from_files")
    return [replace(each, site=PureWindowsPath(each.source.name).stem) for each in readings]


def _are_different_meters(one: RawSeries, other: RawSeries) -> bool:
    overlap = min(one.seconds.max(), other.seconds.max()) - other.seconds.min()
    if one.source.name == other.source.name or 2 * overlap <= min(np.ptp(one.seconds), np.ptp(other.seconds)):
        return False
    _, here, there = np.intersect1d(one.seconds, other.seconds, return_indices=True)
    if not len(here):
        # One may fill a hole in the other. Two meters' stamps take turns.
        order = np.argsort(np.concatenate((one.seconds, other.seconds))) < len(one.seconds)
        return bool(np.count_nonzero(np.diff(order)) > min(len(one.seconds), len(other.seconds)) / 2 + 2)
    if one.unit and other.unit and kind_of(one.unit) != kind_of(other.unit):
        return True
    a, b = one.values[here], _in_unit(other, one.unit)[there]
    informative = np.abs(a) + np.abs(b) > 0  # Any two meters agree on dry weather, and gaps say nothing.
    return bool(np.count_nonzero(~np.isclose(a, b, rtol=1e-3, atol=0) & informative) > max(informative.sum() / 2, 1))


def _column(readings: list[RawSeries]) -> Column:
    first = readings[0]
    unit = next((each.unit for each in readings if each.unit), None)
    for each in readings:
        if each.clock != first.clock:
            raise each.source.error(
                None,
                f"column {each.name!r} has {CLOCKS[each.clock]}, but {CLOCKS[first.clock]} in {first.source.where()}. "
                "Write them alike, or give plain times a `time_zone`.",
            )
        if unit and not each.unit and not np.isnan(each.values).all():
            each.source.warn(None, f"column {each.name!r} has no unit here, and was taken as {unit}.", "unit_assumed")
    if unit and not canonical(unit):
        detail = f"{describe_unit(unit)}, so column {first.name!r} is not taken for a flow, level, velocity or rain."
        first.source.warn(None, f"{detail} If it is one, give its `unit` where you use it.", "unknown_unit")
    seconds = np.concatenate([each.seconds for each in readings])
    values = np.concatenate([_in_unit(each, unit) for each in readings])
    if not (np.diff(seconds) > 0).all():
        seconds, values = _without_repeats(readings, seconds, values)
    if np.isnan(values).all():
        first.source.warn(None, f"column {first.name!r} holds only gaps.", "empty_column")
    return Column(first.name, seconds.view("M8[s]"), values, unit, first.site, first.clock, first.stamp)


def _in_unit(reading: RawSeries, unit: str | None) -> Floats:
    if not unit or not reading.unit:
        return reading.values
    try:
        return convert(reading.values, reading.unit, unit)
    except InputError as error:
        detail = f"column {reading.name!r} cannot be joined to the one before: {error.detail} Rename one."
        raise reading.source.error(None, detail, error.code) from None


def _without_repeats(readings: list[RawSeries], seconds: Ints, values: Floats) -> tuple[Ints, Floats]:
    order = np.lexsort((np.isnan(values), seconds))  # A value comes before a gap at the same time, and so is kept.
    seconds, values = seconds[order], values[order]
    repeat = np.diff(seconds) == 0
    differs = np.abs(np.diff(values)) > 1e-12 * np.abs(values[1:])  # Converting a unit may move the last digit.
    if len(conflicts := np.flatnonzero(repeat & differs)):
        at = conflicts[0]
        earlier, later = (_place(readings, int(row)) for row in order[at : at + 2])
        when = moment(int(seconds[at]))
        remedy = "Remove one of them, or add a `site` column if they come from different meters."
        if readings[0].clock == "model" and clocks_may_go_back(seconds[at : at + 1]).all():
            remedy += " If the clocks went back that night, give the option `time_zone`, such as Europe/London."
        elif not readings[0].unit:
            remedy += " If they are one meter's flows or levels, give the header a unit, and they will be averaged."
        raise InputError(
            f"{later}: column {readings[0].name!r} has the value {values[at + 1]:.15g} at {when}, "
            f"but {values[at]:.15g} at the same time in {earlier}. {remedy}",
            "conflicting_values",
        )
    kept = np.concatenate(([True], ~repeat))
    return seconds[kept], values[kept]


def _place(readings: list[RawSeries], row: int) -> str:
    for reading in readings:
        if row < len(reading.lines):
            break
        row -= len(reading.lines)
    return reading.source.where(int(reading.lines[row]))
