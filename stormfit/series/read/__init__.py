"""Observation files in, one dataset out."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from stormfit.errors import InputError
from stormfit.files import Upload
from stormfit.series.dataset import Dataset
from stormfit.series.options import ReadOptions
from stormfit.series.parsing.layouts.registry import read_text
from stormfit.series.parsing.limits import MAX_COLUMNS, MAX_VALUES, check_limit
from stormfit.series.parsing.source import RawSeries, Source
from stormfit.series.parsing.workbook import is_workbook, read_workbook
from stormfit.series.read.join import join
from stormfit.series.read.zones import in_utc

MAX_WARNINGS = 100


def read_dataset(files: Sequence[Upload], options: ReadOptions | None = None) -> Dataset:
    """Read files of observations, and join their series by site and name.

    Each file's layout is recognised from its content, never from its name. A fault, or a file that can be read in two
    ways, raises `InputError` with the line and the remedy. docs/inputs.md describes the layouts.
    """
    if not files:
        raise InputError("A dataset needs at least one file of observations.", "no_data")
    options = options or ReadOptions()
    sources: list[Source] = []
    readings: list[RawSeries] = []
    for file in files:
        new_sources, new_readings = _read_file(file, options)
        sources += new_sources
        readings += new_readings
        check_limit("The dataset", sum(len(each.values) for each in readings), MAX_VALUES, "values")
    if options.time_zone:
        readings = [in_utc(each, ZoneInfo(options.time_zone)) if each.clock == "model" else each for each in readings]
    columns = join(readings)
    check_limit("The dataset", len(columns), MAX_COLUMNS, "series")
    warnings = {notice.detail: notice for source in sources for notice in source.warnings}
    return Dataset(tuple(columns), tuple(warnings.values())[:MAX_WARNINGS])


def _read_file(file: Upload, options: ReadOptions) -> tuple[list[Source], list[RawSeries]]:
    if is_workbook(file):
        sources, readings = read_workbook(file, options)
    else:
        source = Source.decode(file, options)
        if not source.text or source.text.isspace():
            raise InputError(f"{file.name} is empty. Send a file with times and values.", "no_data")
        sources, readings = [source], read_text(source)
    if not readings:
        reasons = [notice.detail for source in sources for notice in source.warnings][:3]
        raise InputError(" ".join([f"{file.name} has no column of numbers beside its times.", *reasons]), "no_data")
    return sources, readings
