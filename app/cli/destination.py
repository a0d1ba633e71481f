"""The folder that a command writes to. It is checked before the job, so that no long run is wasted."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from app.cli.terminal import note
from stormfit.disk.outputs import output_names, replaceable, save_results
from stormfit.disk.writing import write_files
from stormfit.errors import InputError, StormfitError


@contextmanager
def destination(out: Path | None, default: str, kind: str, inputs: Sequence[Path]) -> Iterator[Path]:
    """`out`, or else a new folder named after `default`. One that was made here and stays empty is removed."""
    names = chain([default], (f"{default}-{number}" for number in count(2)))
    folder = out or next(path for path in map(Path, names) if not path.exists())
    try:
        is_new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another --out.", "unwritable") from None
    for target in (folder / name for name in output_names(kind)):
        if target.exists() and any(target.samefile(path) for path in inputs):
            raise InputError(
                f"{target} is an input, and would be overwritten. Choose another --out.", "would_overwrite"
            )
    replaceable(folder, kind)
    try:
        yield folder
    finally:
        if is_new:
            _remove_if_empty(folder)


def deliver(folder: Path, kind: str, files: Iterable[tuple[str, bytes]]) -> list[Path]:
    """Saves a job's files. If that fails, those that were made go to a temporary folder, so the work is not lost."""
    made: dict[str, bytes] = {}
    try:
        made.update(files)
        return save_results(folder, kind, made)
    except Exception:
        with suppress(OSError, StormfitError):
            _rescue(made)
        raise


def _rescue(files: Mapping[str, bytes]) -> None:
    """One by one, since a nearly full disk may have room for the model and not for the report."""
    folder = Path(tempfile.mkdtemp(prefix="stormfit-results-"))
    try:
        for name, data in files.items():
            note(f"Kept for you: {write_files(folder, {name: data})[0]}")
    finally:
        _remove_if_empty(folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
