"""A user's own files, read from the paths that they give."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from stormfit.errors import InputError
from stormfit.files import Upload
from stormfit.swmm.archive import is_zip
from stormfit.swmm.document import Document
from stormfit.swmm.side_files import match_name, references

File = str | Path | Upload


def read_file(file: File) -> Upload:
    if isinstance(file, Upload):
        return file
    try:
        return Upload.from_path(file)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.", "unreadable_file") from None


def read_fields(path: str | Path) -> dict[str, Any]:
    """A spec's JSON. From bytes, `json` also reads the UTF-16 that PowerShell saves."""
    try:
        fields = json.loads(read_file(path).data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.", "invalid_request") from None
    if not isinstance(fields, dict):
        raise InputError(f"{path} must hold one JSON object, in braces.", "invalid_request")
    return fields


def read_project(model: File, files: Sequence[File] = ()) -> tuple[Upload, list[Upload], list[Path]]:
    """The model, its side files, and the paths of those that were found without being listed in `files`.

    A model may come from anyone and may name any path, and its side files are sent on. So only visible files in the
    model's own folder, or below it, are taken unasked.
    """
    source, side_files = read_file(model), [read_file(file) for file in files]
    if isinstance(model, Upload) or is_zip(source):
        return source, side_files, []
    folder, listed = Path(model).absolute().parent.resolve(), {match_name(file.name) for file in side_files}
    named = (each.path for each in references(Document.parse(source.data)) if match_name(each.path) not in listed)
    found = list(dict.fromkeys(path for name in dict.fromkeys(named) if (path := _find(folder, name))))
    side_files += [Upload(read_file(path).data, path.relative_to(folder).as_posix()) for path in found]
    return source, side_files, found


def _find(folder: Path, name: str) -> Path | None:
    """Tries ever shorter endings of the path, since a model often names a folder on another computer."""
    parts = PureWindowsPath(name).parts
    return next(filter(None, (_below(folder, parts[at:]) for at in range(len(parts)))), None)


def _below(folder: Path, parts: Iterable[str]) -> Path | None:
    """The visible file at `parts` under `folder`, in any letter case, as on Windows.

    Each part is looked up in a directory listing, so that `..`, a drive or a network share can never match.
    """
    path = folder
    for part in parts:
        try:
            alike = sorted(entry for entry in path.iterdir() if match_name(entry.name) == match_name(part))
        except OSError:
            return None
        if not alike:
            return None
        path = next((entry for entry in alike if entry.name == part), alike[0])
    if not (path.is_file() and path.resolve().is_relative_to(folder)):
        return None
    return None if any(part.startswith(".") for part in path.resolve().relative_to(folder).parts) else path
