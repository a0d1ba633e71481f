"""A model as uploaded: its .inp and the side files that it names."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Self

from stormfit.arrays import moment
from stormfit.errors import InputError, LimitError
from stormfit.files import Blob, Upload
from stormfit.schema import Notice, Result
from stormfit.swmm.archive import Archive, is_zip
from stormfit.swmm.document import Document, Row
from stormfit.swmm.network import LINK_SECTIONS, NODE_SECTIONS, Network
from stormfit.swmm.options import EARLIEST, LATEST, Options
from stormfit.swmm.records import SeriesText, TimeSeries, inline_series, rain_stations, series_file
from stormfit.swmm.side_files import Reference, base_name, for_engine, match_files, match_name, references

MOST_MODEL_BYTES = 300_000_000
# A parsed row takes some 300 bytes however short it is. Time series are read in bulk, and outlines are not read.
MOST_LINES, MOST_PARSED_LINES, MOST_SIDE_FILE_LINES = 5_000_000, 2_000_000, 20_000_000
BULK_SECTIONS = ("TIMESERIES", "POLYGONS", "VERTICES")
ENDLESS_LINE = re.compile(rb"[\r\n][^\r\n;]{1000000}")


class ModelSummary(Result):
    name: str
    flow_unit: str
    routing: str
    infiltration: str
    start: datetime
    end: datetime
    report_step_seconds: int
    subcatchments: int
    nodes: int
    links: int
    rain_gauges: list[str]
    files: list[str]


@dataclass(frozen=True)
class Model:
    source: Upload
    """The .inp as it was uploaded."""
    files: tuple[Upload, ...]
    document: Document
    warnings: tuple[Notice, ...] = ()

    @cached_property
    def options(self) -> Options:
        return Options.of(self.document)

    @cached_property
    def network(self) -> Network:
        return Network(self.document)

    @cached_property
    def series(self) -> dict[str, SeriesText]:
        """What [TIMESERIES] says of each series."""
        return inline_series(self.document, self.options.start)

    @cached_property
    def series_files(self) -> dict[str, SeriesText]:
        """By the name of the series."""
        return {
            reference.row.key: series_file(self.engine_files[reference.path].data.decode(), self.options.start)
            for reference in self.references
            if reference.section == "TIMESERIES"
        }

    @cached_property
    def rain_files(self) -> dict[str, dict[str, TimeSeries]]:
        """The stations in each file, by its path."""
        paths = {reference.path for reference in self.references if reference.section == "RAINGAGES"}
        return {path: rain_stations(self.engine_files[path].data.decode()) for path in paths}

    @cached_property
    def parameter_rows(self) -> dict[str, list[Row]]:
        """Filled by the catalogue, as it is asked."""
        return {}

    @cached_property
    def references(self) -> list[Reference]:
        return references(self.document)

    @cached_property
    def side_files(self) -> dict[str, Upload]:
        """By the path that the model gives."""
        return match_files(self.references, self.files)

    @cached_property
    def engine_files(self) -> dict[str, Blob]:
        """What the engine is given for each path."""
        unique = {reference.path: reference for reference in self.references}
        return {path: for_engine(reference, self.side_files[path]) for path, reference in unique.items()}

    def with_document(self, document: Document) -> Self:
        return self if document is self.document else replace(self, document=document)

    def summary(self) -> ModelSummary:
        return ModelSummary(
            name=self.source.name,
            flow_unit=self.options.flow_unit,
            routing=self.options.routing,
            infiltration=self.options.infiltration,
            start=moment(self.options.start),
            end=moment(self.options.end),
            report_step_seconds=self.options.report_step,
            subcatchments=self.document.count("SUBCATCHMENTS"),
            nodes=self.document.count(*NODE_SECTIONS),
            links=self.document.count(*LINK_SECTIONS),
            rain_gauges=[row.tokens[0] for row in self.document.rows("RAINGAGES")],
            files=[upload.name for upload in self.files],
        )


def read_model(model: Upload, files: Sequence[Upload] = ()) -> Model:
    """`model` is an .inp or a zip of its folder, and `files` are side files or zips of them."""
    archives = [(Archive(upload), "") for upload in files if is_zip(upload)]
    if is_zip(model):
        archive = Archive(model)
        path = archive.model_path()
        _check_size(path, archive.size(path))
        model = Upload(archive.read(path), base_name(path))
        archives.append((archive, posixpath.dirname(path)))
    _check_size(model.name, len(model.data))
    if not model.data or model.data.isspace():
        raise InputError(f"{model.name} is empty. Send the model's .inp file.", "empty_file")
    _check_lines(model, MOST_LINES)
    document = Document.parse(model.data)
    parsed = sum(each.last_line - each.first_line for each in document.blocks if each.section not in BULK_SECTIONS)
    if parsed > MOST_PARSED_LINES:
        raise LimitError(
            f"{model.name} has {parsed:,} lines beside its time series and outlines, and the limit is "
            f"{MOST_PARSED_LINES:,}. Cut the model down to the part that drains to your gauges."
        )
    if len(document.blocks) == 1:
        raise InputError(f"{model.name} has no section such as [OPTIONS], so it is no SWMM .inp file.", "broken_model")
    wanted = references(document)
    names = {match_name(reference.path) for reference in wanted}
    unpacked = [upload for archive, folder in archives for upload in archive.side_files(names, folder)]
    matched = match_files(wanted, [*files, *unpacked])
    for path in {reference.path for reference in wanted if reference.section != "FILES"}:
        _check_lines(matched[path], MOST_SIDE_FILE_LINES)
    used = {upload.name: upload for upload in matched.values()}
    result = Model(model, tuple(used.values()), document)
    if result.options.end <= result.options.report_start:
        raise InputError(f"{model.name} ends before its reporting starts. Correct END_DATE.", "broken_model")
    if result.options.start < EARLIEST or result.options.end > LATEST:
        raise InputError(f"The dates of {model.name} are out of range. Give years in four digits.", "broken_model")
    return result


def _check_lines(file: Upload, most: int) -> None:
    """Before the file is split into lines and words, which takes many times its size in memory."""
    if (lines := file.data.count(b"\n") or file.data.count(b"\r")) > most:
        raise LimitError(
            f"{file.name} has {lines:,} lines, and the limit is {most:,}. "
            "Keep long time series in side files, and cut them to the period that you need."
        )
    if ENDLESS_LINE.search(file.data):
        raise LimitError(f"{file.name} has a line of over a million characters, which SWMM cannot read. Split it.")


def _check_size(name: str, size: int) -> None:
    if size > MOST_MODEL_BYTES:
        raise LimitError(
            f"{name} has {size / 1e6:,.0f} MB, and the limit for an .inp is {MOST_MODEL_BYTES // 10**6} MB. "
            "Move long time series to side files, or cut them to the period that you need."
        )
