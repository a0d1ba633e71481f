"""Writing a set of files whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from stormfit.errors import StormfitError


def write_files(folder: Path, files: Mapping[str, bytes], remove: Iterable[str] = ()) -> list[Path]:
    """Writes `files` over any of the same names, and deletes `remove`. After an error the folder is as it was.

    All are first written under hidden names. Only renames follow, which need no space and can be undone.
    """
    token = secrets.token_hex(4)
    new = {folder / name: folder / f".{name}.{token}.new" for name in files}
    old = {folder / name: folder / f".{name}.{token}.old" for name in (*files, *remove)}
    path = folder
    try:
        with ExitStack() as undo:
            folder.mkdir(parents=True, exist_ok=True)
            for path, staged in new.items():
                undo.callback(staged.unlink, missing_ok=True)
                with staged.open("xb") as file:
                    file.write(files[path.name])
                    file.flush()
                    os.fsync(file.fileno())  # A network drive may say only now that it is full.
            for path in filter(Path.exists, old):
                path.replace(old[path])
                undo.callback(old[path].replace, path)
            for path, staged in new.items():
                staged.replace(path)
                undo.callback(path.unlink)
            undo.pop_all()
    except OSError as error:
        raise StormfitError(f"Cannot write {path}: {error.strerror}. Nothing was changed.", "unwritable") from None
    for path in old.values():
        with suppress(OSError):
            path.unlink()
    return list(new)
