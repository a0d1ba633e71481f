from pathlib import Path
from typing import Annotated

import typer

from app.cli import job_options as shared
from app.cli.exits import exit_codes
from app.cli.options import Processes


def train(
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help="Files of flow, rain and other weather.")],
    spec: shared.SpecFile = None,
    out: shared.Out = None,
    server: shared.Server = None,
    flow: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column to predict.")] = None,
    rain: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="A column of rain.")] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="Default: auto, which tries them all.")] = None,
    day_first: shared.DayFirst = None,
    decimal_comma: shared.DecimalComma = None,
    sheet: shared.Sheet = None,
    time_zone: shared.TimeZone = None,
    processes: Processes = None,
    as_json: shared.AsJson = False,
    quiet: shared.Quiet = False,
) -> None:
    """Train a rainfall-runoff model on a record.

    Needs --spec, or --flow and --rain. Writes result.json, report.html and, without --server, predictor.npz.
    Ctrl-C stops the search and keeps the best model so far.
    """
    with exit_codes(as_json):
        from app.cli import inputs, running
        from app.cli.destination import destination
        from stormfit.errors import InputError
        from stormfit.learning.spec import TrainingSpec

        if not (spec or (flow and rain)):
            raise InputError("Name the columns: give --flow and --rain, or --spec.", "invalid_request")
        settings = inputs.spec_of(TrainingSpec, spec, flow=flow, rain=rain, method=method)
        record = inputs.observations(data, day_first, decimal_comma, sheet, time_zone)
        given = [*data, *([spec] if spec else [])]
        with (
            destination(out, f"{data[0].stem}-trained", "training", given) as folder,
            running.backend(server, processes) as backend,
        ):
            running.run(backend.training(record, settings), folder, as_json, quiet)
