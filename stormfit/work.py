"""The contract between a job and whatever hosts it: a notebook, the command line or a Celery worker."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Generic, Literal, TypeVar

from threadpoolctl import threadpool_limits

from stormfit.arrays import Floats, Singles, Times
from stormfit.errors import Cancelled
from stormfit.processes.pool import WATCH_SECONDS, Ask, ProcessPool
from stormfit.schema import Result
from stormfit.swmm.engine.run import Output, Run, Runner
from stormfit.swmm.engine.runner import LocalRunner, engine_pool

ResultT_co = TypeVar("ResultT_co", bound=Result, covariant=True)
AFTER = "after"


class Progress(Result):
    stage: str = "queued"
    fraction: float = 0
    """An estimate, from 0 to 1."""
    runs: int = 0
    """Full runs, or fitted candidates, so far."""
    objective: str | None = None
    best: float | None = None
    """The objective's best value so far, in its own direction."""


class Trial(Result):
    """One full run of a search or sweep, or one candidate of a training job."""

    number: int
    status: Literal["ok", "failed"] = "ok"
    objective: float | None = None
    parameters: dict[str, float | str] = {}
    values: dict[str, float | None] = {}
    """What was measured, such as `nse` or `outlet.peak`."""
    error: str | None = None


class MetricRow(Result):
    gauge: str | None
    """Null for the mean over gauges."""
    event: str | None
    """Null for all events of one use, pooled."""
    use: str
    stage: str
    """Whose score it is: `before` or `after` a calibration, or the name of a model."""
    metric: str
    value: float | None
    unit: str | None


@dataclass(frozen=True)
class Series:
    gauge: str
    name: str
    """Such as `observed`, `before`, `after`, `lower`, `upper`, `simulated`, `predicted` or `rain`."""
    unit: str | None
    times: Times
    values: Floats | Singles
    """What comes from the engine keeps its single precision."""


@dataclass(frozen=True)
class Outcome(Generic[ResultT_co]):
    """All that a finished job leaves behind. A report is made from this alone."""

    result: ResultT_co
    metrics: list[MetricRow] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    """Such as `model.inp`, `model.zip` or `predictor.npz`."""
    trials: list[Trial] = field(default_factory=list)
    """The same that went to `Host.on_trial`."""


def main_model(names: Sequence[str]) -> str | None:
    """Which of a job's stages or series answers to `after`, the name that dashboards ask for."""
    models = [name for name in names if name not in ("observed", "rain")]
    return next((name for name in (AFTER, "best", "predicted", *models) if name in models), None)


@dataclass(frozen=True)
class Host:
    """Once `cancel` is set, `runner` and `pool` raise `Cancelled`; a job then returns its best so far, if any."""

    runner: Runner
    pool: ProcessPool
    """For numerical work other than SWMM runs."""
    cancel: threading.Event
    on_progress: Callable[[Progress], None] = lambda _: None
    on_trial: Callable[[Trial], None] = lambda _: None


@contextmanager
def local_host(
    processes: int | None = None,
    cancel: threading.Event | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
    on_trial: Callable[[Trial], None] = lambda _: None,
) -> Iterator[Host]:
    """A host on this machine's cores, for as long as the `with` block lasts."""
    cancel = cancel or threading.Event()
    pool = ProcessPool(processes, preload=("stormfit.learning.selection.search", "scipy.signal"))
    # With one thread, BLAS adds up in the same order on every machine.
    with threadpool_limits(1), engine_pool(processes) as engines, pool:
        yield Host(LocalRunner(engines, cancel), pool, cancel, on_progress, on_trial)


@contextmanager
def child_host(ask: Ask, processes: int, memory_bytes: int) -> Iterator[Host]:
    """A host in a child process, which asks its parent for runs and tells it of progress and trials."""
    cancel, done = threading.Event(), threading.Event()

    def poll() -> None:
        while not done.wait(WATCH_SECONDS):
            if ask("is_cancelled"):
                cancel.set()

    poller = threading.Thread(target=poll)
    poller.start()
    try:
        pool = _lasting_pool(processes, memory_bytes)
        yield Host(ProxyRunner(ask, cancel), pool, cancel, partial(ask, "on_progress"), partial(ask, "on_trial"))
    finally:
        done.set()
        poller.join()


@cache
def _lasting_pool(processes: int, memory_bytes: int) -> ProcessPool:
    """Its processes stay warm for the child's next job."""
    return ProcessPool(processes, scratch=Path.cwd(), resident_bytes=memory_bytes)


@dataclass(frozen=True)
class ProxyRunner:
    """A `Runner` whose runs are done by the parent process. That splits them into batches, and names each by an id."""

    ask: Ask
    cancel: threading.Event
    unwanted: list[str] = field(default_factory=list)
    """Left by `run`s that ended early. Those cannot tell the parent: the garbage collector may end one at any time."""

    def run(self, runs: Iterable[Run]) -> Iterator[Output]:
        runs, pending = iter(runs), deque[str]()
        if self.unwanted:
            self.ask("discard", [self.unwanted.pop() for _ in range(len(self.unwanted))])
        try:
            while True:
                while new := list(islice(runs, self.ask("room", len(pending)))):
                    pending += self.ask("submit", new)
                if not pending:
                    return
                outputs = self.ask("collect", pending[0])
                pending.popleft()
                yield from outputs
        except Cancelled:
            self.cancel.set()
            raise
        finally:
            self.unwanted.extend(pending)
