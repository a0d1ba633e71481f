from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from app.cli.exits import exit_codes
from stormfit.errors import InputError


def example(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("example")) -> None:
    """Write a small model with made-up observations, to try."""
    contents = {file.name: file.read_bytes() for file in (files("stormfit") / "example_files").iterdir()}
    with exit_codes():
        from stormfit.disk.writing import write_files

        for name, data in contents.items():
            path = folder / name
            if path.exists() and not (path.is_file() and path.read_bytes() == data):
                raise InputError(f"{path} is already there. Choose another folder.", "would_overwrite")
        write_files(folder, contents)
    model, observed, spec = (
        f'"{path}"' if " " in path else path
        for path in (str(folder / name) for name in ("model.inp", "observed.csv", "spec.json"))
    )
    print(f"The example is in {folder}. To calibrate it:\n\n  stormfit calibrate {model} {observed} --spec {spec}")
