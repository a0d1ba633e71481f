"""Files and specs as a caller has them, made into what the API takes."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic_core import to_json

from stormfit.disk.inputs import File, read_fields, read_file, read_project
from stormfit.files import Upload
from stormfit.schema import Spec
from stormfit.swmm.side_files import match_name

if TYPE_CHECKING:
    from pandas import DataFrame

Observations: TypeAlias = "File | Sequence[File] | DataFrame"
Fields = Mapping[str, Any] | str | Path | None
"""In place of a pydantic spec: a dict, or the path of a JSON file."""
Part = tuple[str, tuple[str, bytes]]


def model_parts(model: File, files: Sequence[File]) -> list[Part]:
    source, side_files, _ = read_project(model, files)
    # The service drops the folder from a part's name, and here only folders tell the files apart.
    if len({match_name(file.name) for file in side_files}) < len({file.name for file in side_files}):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for file in side_files:
                archive.writestr(zipfile.ZipInfo(file.name), file.data)
        side_files = [Upload(packed.getvalue(), "side-files.zip")]
    return [("model", (source.name, source.data)), *(("files", (file.name, file.data)) for file in side_files)]


def dataset_parts(observed: Observations) -> list[Part]:
    if isinstance(observed, File):
        files = [read_file(observed)]
    elif isinstance(observed, Sequence):
        files = [read_file(file) for file in observed]
    else:
        from stormfit.client.frames import as_csv

        files = [Upload(as_csv(observed), "observed.csv")]
    return [("observed", (file.name, file.data)) for file in files]


def fields_of(spec: Spec | Fields) -> dict[str, Any]:
    if isinstance(spec, Spec):
        return spec.model_dump(mode="json")
    return read_fields(spec) if isinstance(spec, str | Path) else dict(spec or {})


def as_json(fields: Mapping[str, Any]) -> bytes:
    """A dict may hold datetimes, numpy's numbers and the library's models."""
    return to_json(fields, fallback=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))
