"""The files that a finished job is saved as. A folder holds one job's results, and a user's own files are spared."""

import io
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from stormfit.disk.ownership import own_results
from stormfit.disk.writing import write_files
from stormfit.errors import InputError

if TYPE_CHECKING:
    from stormfit.api.resources import JobResult

MODEL_FILES = {"calibration": ("calibrated.inp", "model.zip"), "training": ("predictor.npz",)}


def output_names(kind: str) -> tuple[str, ...]:
    """Every file that a job of this kind may be saved as."""
    return (*MODEL_FILES.get(kind, ()), "result.json", "report.html")


def output_files(result: "JobResult", fetch: Callable[[str], bytes]) -> Iterator[tuple[str, bytes]]:
    """Names and contents. The report comes last, so that a caller already has the model if it cannot be made."""
    if result.kind == "calibration":
        yield "calibrated.inp", fetch("model.inp")
        project = fetch("model.zip")
        if result.spec.rain or len(zipfile.ZipFile(io.BytesIO(project)).namelist()) > 1:
            yield "model.zip", project
    yield "result.json", result.model_dump_json(indent=2).encode() + b"\n"
    yield "report.html", fetch("report.html")


def replaceable(folder: Path, kind: str) -> set[str]:
    """The earlier results that saving a job of this kind would replace. Raises if another file is in its way."""
    own = own_results(folder)
    if others := [name for name in output_names(kind) if name not in own and os.path.lexists(folder / name)]:
        raise InputError(
            f"The results would overwrite {', '.join(str(folder / name) for name in others)}, which Stormfit did not "
            "write, or which changed after it did. Choose another folder, or move what is in the way.",
            "would_overwrite",
        )
    return own


def save_results(folder: Path, kind: str, files: Mapping[str, bytes]) -> list[Path]:
    """Writes a job's files in place of all of an earlier job's, whole or not at all."""
    return write_files(folder, files, remove=replaceable(folder, kind))
