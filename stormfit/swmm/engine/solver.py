"""The only module that calls SWMM. It runs in a child process, whose working folder is scratch.

The engine is imported inside the functions: the parent imports this module too, and must live where SWMM cannot load.
"""

import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stormfit.swmm.engine.output import read_output
from stormfit.swmm.engine.run import Output, Run

RPT, OUT = "run.rpt", "run.out"
# One stride over the whole period: short strides move the time steps, and with them the peaks.
STRIDE_SECONDS = 2**31 - 1
# Messages stand at the head of the report, which can be very long.
REPORT_BYTES_READ = 2**20
MESSAGES_KEPT = 20
DESCRIPTORS_IN_A_RUN = 16


def simulate(run: Run) -> Output:
    """Runs SWMM and reads the probes. What the engine refuses is returned as the output's `error`."""
    started = time.perf_counter()
    with _run_files(run) as inp:
        try:
            runoff, routing = _run_pyswmm(inp) if run.proof else _run_toolkit(inp)
        except Exception as error:  # The toolkit raises plain exceptions.
            return Output(error=_explained(error))
        times, values = read_output(Path(OUT), run.probes, run.windows)
        continuity = {"runoff": runoff, "routing": routing}
        return Output(times, values, None, _messages("WARNING"), continuity, time.perf_counter() - started)


def input_errors(run: Run) -> str | None:
    """What the engine says on reading a run file and making ready to simulate it."""
    with _run_files(run) as inp:
        try:
            _run_toolkit(inp, start_only=True)
        except Exception as error:
            return _explained(error)
        return None


def _run_toolkit(inp: str, start_only: bool = False) -> tuple[float, float]:
    """Returns the continuity errors of runoff and routing, in per cent."""
    from swmm.toolkit import solver

    try:
        solver.swmm_open(inp, RPT, OUT)
        try:
            solver.swmm_start(not start_only)
            while not start_only and solver.swmm_stride(STRIDE_SECONDS) > 0:
                pass
        finally:
            solver.swmm_end()
        runoff, routing, _ = solver.swmm_get_mass_balance()
    finally:
        solver.swmm_close()
    return runoff, routing


def _run_pyswmm(inp: str) -> tuple[float, float]:
    """As `_run_toolkit`, but as a user's own script would do it."""
    from pyswmm import Simulation

    continuity: list[float] = []
    with Simulation(inp, RPT, OUT) as simulation:
        simulation.step_advance(STRIDE_SECONDS)
        # The engine gives its continuity errors only between the end of a run and its close.
        simulation.add_after_end(lambda: continuity.extend((simulation.runoff_error, simulation.flow_routing_error)))
        for _ in simulation:
            pass
    runoff, routing = continuity
    return runoff, routing


@contextmanager
def _run_files(run: Run) -> Iterator[str]:
    """Writes the run file and its side files, gives the run file's path, and clears the folder afterwards."""
    inp = _run_file_path()
    os.close(first_free := os.dup(0))
    try:
        with Path(inp).open("wb") as file:
            file.writelines(part.data for part in run.parts)
        for name, blob in run.files.items():
            Path(name).write_bytes(blob.data)
        yield inp
    finally:
        _clear_folder()
        _close_leaked(first_free)


def _run_file_path() -> str:
    """A relative path with a colon in it, which SWMM takes for an absolute one and so leaves as it is.

    It would expand any other, and put the folder before each side file's name. That fails where the result is over 259
    bytes long or, on Windows, outside the ANSI code page (`getAbsolutePath` in the engine's swmm5.c).
    """
    if os.name != "nt":
        return "./run:file.inp"
    drive = Path.cwd().drive  # `C:.` is the working folder on drive C. A network share has no such form.
    return rf"{drive}.\run.inp" if drive.endswith(":") else "run.inp"


def _explained(error: Exception) -> str:
    return "\n".join(_messages("ERROR")) or str(error).strip()


def _messages(kind: str) -> tuple[str, ...]:
    """Exceptions carry only a number; the words are in the report."""
    with Path(RPT).open("rb") as report:
        text = report.read(REPORT_BYTES_READ).decode(errors="replace")
    return tuple(line.strip() for line in re.findall(rf"^ *{kind} \d+.*", text, re.MULTILINE)[:MESSAGES_KEPT])


def _clear_folder() -> None:
    for path in Path().iterdir():
        with suppress(PermissionError):  # On Windows, a file that the engine left open. It goes when the process does.
            path.unlink()


def _close_leaked(first_free: int) -> None:
    """The engine never closes the descriptor by which it makes a scratch file, and would run out in 500 runs."""
    for descriptor in range(first_free, first_free + DESCRIPTORS_IN_A_RUN):
        with suppress(OSError):
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode) and status.st_nlink == 0:
                os.close(descriptor)
