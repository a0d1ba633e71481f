from pathlib import Path
from typing import Annotated

import typer

from app.cli import job_options as shared
from app.cli.exits import NOT_ACCEPTED, exit_codes
from app.cli.options import Processes


def calibrate(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="An .inp file, or a zip of its folder.")],
    observed: Annotated[list[Path], typer.Argument(metavar="OBSERVED...", help="Files of observations.")],
    spec: shared.SpecFile = None,
    out: shared.Out = None,
    server: shared.Server = None,
    gauge: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=KIND:NAME[:VARIABLE]",
            help="Where a column was measured, such as outlet=link:L8 or level=node:J2:depth.",
        ),
    ] = None,
    file: Annotated[
        list[Path] | None, typer.Option("--file", metavar="FILE", help="A side file from outside the model's folder.")
    ] = None,
    accept: Annotated[list[str] | None, typer.Option(metavar="CODE", help="Overrule this input check.")] = None,
    propose: Annotated[
        bool, typer.Option("--propose", help="Run nothing: print the proposed spec, to edit and give to --spec.")
    ] = False,
    require_pass: Annotated[
        bool, typer.Option("--require-pass", help="Exit with 3 unless the model passes the acceptance criteria.")
    ] = False,
    day_first: shared.DayFirst = None,
    decimal_comma: shared.DecimalComma = None,
    sheet: shared.Sheet = None,
    time_zone: shared.TimeZone = None,
    processes: Processes = None,
    as_json: shared.AsJson = False,
    quiet: shared.Quiet = False,
) -> None:
    """Calibrate a SWMM model against observations.

    Writes calibrated.inp, result.json and report.html. Ctrl-C stops the search and keeps the best model so far.
    """
    with exit_codes(as_json):
        from app.cli import inputs, running
        from app.cli.destination import destination
        from app.cli.summary import remarks
        from app.cli.terminal import note, print_json
        from stormfit.calibration.spec import CalibrationSpec
        from stormfit.disk.inputs import read_project

        gauges = [inputs.gauge_of(text) for text in gauge or []]
        settings = inputs.spec_of(CalibrationSpec, spec, gauges=gauges)
        settings.accept = [*settings.accept, *(accept or [])]
        data = inputs.observations(observed, day_first, decimal_comma, sheet, time_zone)
        source, side_files, found = read_project(model, file or [])
        for path in () if quiet else found:
            note(f"Side file: {path}")
        with running.backend(server, processes) as backend:
            if propose:
                proposal = backend.propose(source, side_files, data, settings)
                for text in () if quiet else remarks(proposal):
                    note(text)
                return print_json(proposal.spec.model_dump_json(indent=2, exclude_none=True))
            given = [model, *observed, *(file or []), *found, *([spec] if spec else [])]
            with destination(out, f"{model.stem}-calibrated", "calibration", given) as folder:
                result = running.run(backend.calibration(source, side_files, data, settings), folder, as_json, quiet)
        if require_pass and result.acceptance != "pass":
            raise typer.Exit(NOT_ACCEPTED)
    return None
