"""Runs on this machine's cores."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from stormfit.processes.pool import Call, Lost, ProcessPool
from stormfit.swmm.engine import simulate
from stormfit.swmm.run import Output, Run

MEMORY_LIMIT_BYTES = 8 * 2**30
OUTPUT_LIMIT_BYTES = 4 * 2**30
# A failed run can leak memory or a file, so no process lasts for ever.
RUNS_PER_PROCESS = 2000


def engine_pool(processes: int | None = None, scratch: Path | None = None) -> ProcessPool:
    return ProcessPool(
        processes,
        scratch=scratch,
        preload=("stormfit.swmm.engine", "swmm.toolkit.solver", "pyswmm"),
        calls_per_process=RUNS_PER_PROCESS,
        memory_bytes=MEMORY_LIMIT_BYTES,
        file_bytes=OUTPUT_LIMIT_BYTES,
    )


@dataclass(frozen=True)
class LocalRunner:
    pool: ProcessPool
    cancel: threading.Event

    def run(self, runs: Iterable[Run]) -> Iterator[Output]:
        for answer in self.pool.run(map(engine_call, runs), self.cancel):
            yield as_output(answer)


def engine_call(run: Run) -> Call[Output]:
    return Call(simulate, (run,), run.timeout)


def as_output(answer: Output | Lost) -> Output:
    return Output(error=f"The engine {answer.cause}.") if isinstance(answer, Lost) else answer
