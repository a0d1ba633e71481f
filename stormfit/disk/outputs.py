"""The files that a finished job is saved as."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from stormfit.errors import StormfitError

if TYPE_CHECKING:
    from stormfit.api.resources import JobResult


def output_files(result: "JobResult", fetch: Callable[[str], bytes]) -> Iterator[tuple[str, bytes]]:
    """Names and contents. The report comes last, so that trouble with it cannot lose the model."""
    if result.kind == "calibration":
        yield "calibrated.inp", fetch("model.inp")
        has_side_files = result.provenance.inputs.keys() - {result.model_name, "observations"}
        if has_side_files or result.spec.rain or result.spec.period == "per_event":
            yield "model.zip", fetch("model.zip")
    yield "result.json", result.model_dump_json(indent=2).encode() + b"\n"
    yield "report.html", fetch("report.html")


def write_files(folder: Path, files: Iterable[tuple[str, bytes]]) -> list[Path]:
    written = []
    for name, data in files:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        except OSError as error:
            raise StormfitError(f"Cannot write {folder / name}: {error.strerror}.", "unwritable") from None
        written.append(folder / name)
    return written
