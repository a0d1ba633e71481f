"""The `stormfit` command. Each command imports what it needs only when it runs, so that `--help` is quick."""

import os
import sys

import typer

from app.cli import calibrate, example, train
from app.cli.service import keys, serve, worker
from stormfit import __version__
from stormfit.errors import StormfitError

cli = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
cli.command()(calibrate.calibrate)
cli.command()(train.train)
cli.command()(example.example)
cli.command()(serve.serve)
cli.command()(worker.worker)
cli.add_typer(keys.cli, name="keys")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"stormfit {__version__}")
        raise typer.Exit


@cli.callback()
def _root(_: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version.")) -> None:
    """Calibrate EPA SWMM models, and train rainfall-runoff models."""
    from stormfit.processes.pool import ONE_THREAD

    # Before numpy is imported: more threads would spin, and make results depend on the machine.
    os.environ.update(ONE_THREAD)


def main() -> None:
    try:
        cli(prog_name="stormfit")
    except StormfitError as error:
        sys.exit(f"Error: {error.detail}")
