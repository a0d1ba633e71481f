"""Has the engine read a model, so that a broken one is refused at upload."""

from stormfit.errors import InputError
from stormfit.files import Blob
from stormfit.processes.pool import Call, Lost, ProcessPool
from stormfit.swmm.engine.run import Run
from stormfit.swmm.engine.runfile import RunFile, settings
from stormfit.swmm.engine.solver import input_errors
from stormfit.swmm.model import Model
from stormfit.swmm.options import period_options

READING_SECONDS = 300


def verify_model(model: Model, engines: ProcessPool) -> None:
    """Raises `InputError` with the engine's own words, in terms of the user's files and lines."""
    run_file, start = RunFile(model), model.options.report_start
    # Rain files, hot starts and the network's layout are checked only when a run starts, so start a short one.
    end = min(model.options.end, start + 2 * model.options.report_step)
    brief = settings(period_options(model.options.start, start, end), []) + "DISABLED YES\n"
    run = Run((*run_file.parts({}), Blob(brief.encode())), run_file.files, ())
    (errors,) = engines.run([Call(input_errors, (run,), READING_SECONDS)])
    if isinstance(errors, Lost):
        errors = f"The engine {errors.cause}. Look for a row that stops short, such as a curve point with no values."
    if errors:
        raise InputError(f"SWMM cannot read {model.source.name}. {run_file.explain(errors)}", "broken_model")
