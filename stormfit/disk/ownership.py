"""Tells Stormfit's own earlier results from a user's files of the same names.

It goes by the files' contents, so a folder needs no list of them, and one that any release wrote is recognised.
"""

import io
import json
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from stormfit.errors import InputError
from stormfit.files import Blob

REPORT_MARK = b"Made by Stormfit "
# The date of a zip entry that was given none. A program that edits an entry gives it the real date.
NO_DATE = zipfile.ZipInfo().date_time


def own_results(folder: Path) -> set[str]:
    """The names of the files in `folder` that Stormfit wrote, and that nobody has edited or replaced since."""
    result: Any = {}
    with suppress(OSError, ValueError, RecursionError):
        result = json.loads((folder / "result.json").read_bytes())
    match result:
        case {"kind": str(kind), "spec": dict(), "provenance": {"stormfit": str()} as provenance}:
            pass
        case _:
            kind, provenance = "", {}
    tests: dict[str, Callable[[bytes], bool]] = {
        "result.json": lambda _: bool(kind),
        "report.html": lambda data: REPORT_MARK in data and data.rstrip().endswith(b"</html>"),
        "calibrated.inp": lambda data: Blob(data).digest == provenance.get("delivered_sha256"),
        "model.zip": lambda data: kind == "calibration" and _is_delivered_zip(data),
        "predictor.npz": lambda data: kind == "training" and _is_predictor(data),
    }
    return {name for name, test in tests.items() if _passes(folder / name, test)}


def _passes(path: Path, test: Callable[[bytes], bool]) -> bool:
    with suppress(OSError, zipfile.BadZipFile, InputError):
        return path.is_file() and not path.is_symlink() and test(path.read_bytes())
    return False


def _is_delivered_zip(data: bytes) -> bool:
    entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
    undated = all((entry.date_time, entry.compress_type) == (NO_DATE, zipfile.ZIP_DEFLATED) for entry in entries)
    return undated and any(entry.filename == "model.inp" for entry in entries)


def _is_predictor(data: bytes) -> bool:
    from stormfit.learning.predictor import Predictor  # Slow to import, and seldom needed.

    Predictor.from_bytes(data)
    return True
