"""Runs on this machine's cores."""

import sysconfig
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from stormfit.processes.pool import Call, Lost, ProcessPool, StartError
from stormfit.swmm.engine.run import Output, Run
from stormfit.swmm.engine.solver import simulate

# For each engine, on Linux: high enough for a large model, low enough that a runaway one spares the machine.
MEMORY_LIMIT_BYTES = 8 * 2**30
OUTPUT_LIMIT_BYTES = 4 * 2**30
# A failed run can leak memory or a file, so no process lasts for ever.
RUNS_PER_PROCESS = 2000


def engine_pool(processes: int | None = None, scratch: Path | None = None) -> ProcessPool:
    """Processes that have loaded SWMM. If it cannot be loaded, a run raises `StartError` and has no output."""
    return ProcessPool(
        processes,
        scratch=scratch,
        preload=("stormfit.swmm.engine.solver", "swmm.toolkit.solver", "pyswmm"),
        start_error=_engine_unavailable,
        calls_per_process=RUNS_PER_PROCESS,
        memory_bytes=MEMORY_LIMIT_BYTES,
        file_bytes=OUTPUT_LIMIT_BYTES,
    )


def _engine_unavailable(cause: str) -> StartError:
    # Two libraries in swmm-toolkit 0.17's macOS wheel do not match their signatures, so Apple Silicon kills Python.
    toolkit = Path(sysconfig.get_path("platlib"), "swmm", "toolkit")
    return StartError(
        f"The SWMM engine cannot start on this machine: it {cause} while loading, before it saw any model. "
        f'On a Mac, sign its libraries again: `codesign --force --sign - "{toolkit}"/*.dylib`. '
        'Elsewhere, install it again: `pip install --force-reinstall "swmm-toolkit==0.17.*" pyswmm`.',
        "engine_unavailable",
    )


@dataclass(frozen=True)
class LocalRunner:
    """A `Runner` on a pool of engines. A crash or a time-out in a run is that run's outcome."""

    pool: ProcessPool
    cancel: threading.Event

    def run(self, runs: Iterable[Run]) -> Iterator[Output]:
        for answer in self.pool.run(map(engine_call, runs), self.cancel):
            yield as_output(answer)


def engine_call(run: Run) -> Call[Output]:
    return Call(simulate, (run,), run.timeout)


def as_output(answer: Output | Lost) -> Output:
    return Output(error=f"The engine {answer.cause}.") if isinstance(answer, Lost) else answer
