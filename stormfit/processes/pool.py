"""Warm child processes that may crash, hang or be ended without harm to their parent or to each other."""

import contextlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import islice
from math import inf
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import psutil

from stormfit.errors import Cancelled, StormfitError

T = TypeVar("T")
Ask = Callable[..., Any]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Temporary files go to the child's folder by a relative path: SWMM takes only short paths, in the ANSI code page.
ENVIRONMENT = ONE_THREAD | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), os.curdir)
# Only Linux can be asked to end a child when its parent dies.
NEEDS_WATCHDOG = sys.platform != "linux"
# How late a cancel or a time limit may be noticed, against how often the waiting thread wakes.
WATCH_SECONDS = 0.1
# Imports take a second or two. This only ends one that hangs, so it allows for a very busy machine.
START_SECONDS = 300
# How long `keep_one_warm` leaves spare processes: their memory, against a second to start each again.
SPARE_SECONDS = 300


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Call(Generic[T]):
    function: Callable[..., T]
    arguments: tuple[Any, ...] = ()
    timeout: float = inf
    on_question: Ask | None = None
    """With this, the function gets a first argument `ask`, which calls it here in the parent. `ask` returns
    what this returns, and raises a `StormfitError` that this raises."""


@dataclass(frozen=True)
class Lost:
    """In place of an answer from a process that crashed or ran out of time."""

    cause: str


class StartError(StormfitError):
    """A process ended or failed before it was given a call. The fault is the machine's, never the input's."""

    code = "process_unavailable"


def _start_error(cause: str) -> StartError:
    return StartError(f"A process that Stormfit needs {cause} as it started. Install Stormfit again.")


class Child:
    """One process, whose working folder is its own scratch folder."""

    def __init__(self, scratch: Path, setup: tuple[Any, ...]) -> None:
        self.folder = tempfile.mkdtemp(dir=scratch, prefix="")
        self.calls = 0
        self.deadline = inf
        self.timed_out = self.ready = self.over_memory = False
        self.idle_since = time.monotonic()
        try:
            self.process = _python("child.py", stdout=subprocess.PIPE, cwd=self.folder, env=os.environ | ENVIRONMENT)
            self.watchdog = _python("watchdog.py", str(self.process.pid)) if NEEDS_WATCHDOG else None
        except OSError as error:
            # Windows starts no process in a folder whose path is over 258 characters long.
            raise StartError(
                f"Stormfit cannot start a process in {self.folder}: {error.strerror}. If that path is very long, "
                "choose a shorter data folder or temporary folder."
            ) from None
        with contextlib.suppress(OSError):  # It has died already, which `start_failure` reports.
            self._send(([str(Path(entry).resolve()) for entry in sys.path], NEEDS_WATCHDOG, *setup))

    def start_failure(self) -> str | None:
        """Waits until the process has done its imports. Returns what happened if it could not."""
        if self.ready:
            return None
        error = self._exchange(None, START_SECONDS)
        self.ready = error is None
        return error.cause if isinstance(error, Lost) else error and f"failed ({error})"

    def answer(self, call: Call[T]) -> T | Lost:
        self.calls += 1
        reply = self._exchange((call.function, call.arguments, call.on_question is not None), call.timeout)
        while call.on_question and not isinstance(reply, Lost) and reply[0] == "question":
            try:
                reply = self._exchange(("value", call.on_question(*reply[1])), call.timeout)
            except StormfitError as error:
                reply = self._exchange(("error", error), call.timeout)
            except BaseException:  # It is still waiting for its answer, so it can serve no other call.
                self.process.kill()
                self.process.wait()
                raise
        if isinstance(reply, Lost):
            return reply
        if reply[0] == "error":
            raise reply[1]
        return reply[1]

    def resident_bytes(self) -> int:
        with contextlib.suppress(psutil.Error):
            return psutil.Process(self.process.pid).memory_info().rss
        return 0

    def end(self) -> None:
        # The watchdog goes first, while the id that it holds cannot yet be another process's.
        for process in filter(None, (self.watchdog, self.process)):
            process.kill()
            with contextlib.suppress(OSError), process:
                pass
        shutil.rmtree(self.folder, ignore_errors=True)

    def _send(self, message: object) -> None:
        assert self.process.stdin
        pickle.dump(message, self.process.stdin, pickle.HIGHEST_PROTOCOL)
        self.process.stdin.flush()

    def _exchange(self, message: object, seconds: float) -> Any:
        """Sends `message`, unless it is None. Returns the next reply, or `Lost`."""
        assert self.process.stdout
        self.deadline = time.monotonic() + seconds
        try:
            if message is not None:
                self._send(message)
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.process.kill()
            code = self.process.wait()
            if self.timed_out:
                return Lost(f"was stopped at its time limit of {seconds:g} s")
            return Lost(f"crashed ({signal.strsignal(-code) if code < 0 else f'exit code {code}'})")
        finally:
            self.deadline = inf


def _python(script: str, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-P", str(Path(__file__).with_name(script)), *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, **options)


@dataclass
class CallGroup:
    """One caller's calls: the threads that wait for them, and the children now working on them."""

    threads: ThreadPoolExecutor
    children: set[Child] = field(default_factory=set)
    abandoned: bool = False


class ProcessPool:
    """Several threads may share a pool. Each may always use one process, so a long job cannot hold up a short one.

    Each child first imports `preload`. If it cannot, a call raises what `start_error` makes of the cause.
    `memory_bytes` limits a child's address space, on Linux. A child that holds more than `resident_bytes` of memory
    is ended, on any system, and its call raises `MemoryError`. While `size` children are busy, a call waits for one
    before it starts another, until none has come free for `patience` seconds.
    """

    def __init__(
        self,
        size: int | None = None,
        *,
        scratch: Path | None = None,
        preload: tuple[str, ...] = (),
        start_error: Callable[[str], StartError] = _start_error,
        calls_per_process: int | None = None,
        memory_bytes: int | None = None,
        file_bytes: int | None = None,
        resident_bytes: int | None = None,
        patience: float = 0,
    ) -> None:
        self.resident_bytes, self._patience = resident_bytes, patience
        self.size = size or core_count()
        self._setup = preload, (memory_bytes, file_bytes)
        self._start_error = start_error
        self._calls_per_process = calls_per_process
        self._scratch = Path(tempfile.mkdtemp(prefix="stormfit-", dir=scratch)).absolute()
        self._idle: list[Child] = []
        self._busy: set[Child] = set()
        self._closed = False
        self._change = threading.Condition()
        # Linux ends a child along with the thread that started it, so that thread has to last.
        self._starter = ThreadPoolExecutor(1, "stormfit-starter")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def warm_up(self) -> None:
        """Start every process now, without waiting for their imports."""
        with self._change:
            self._idle += [self._start() for _ in range(self.size - len(self._idle) - len(self._busy))]

    def keep_one_warm(self) -> None:
        """Call it now and then: it starts a process if there is none, and ends others that have long been idle."""
        with self._change:
            if not (self._idle or self._busy or self._closed):
                with contextlib.suppress(OSError, StartError):  # The next call meets the same fault, and reports it.
                    self._idle.append(self._start())
            while len(self._idle) > 1 and time.monotonic() - self._idle[0].idle_since > SPARE_SECONDS:
                self._idle.pop(0).end()

    def close(self) -> None:
        with self._change:
            self._closed = True
            for child in self._busy:
                child.process.kill()
            self._change.notify_all()
            self._change.wait_for(lambda: not self._busy)
            while self._idle:
                self._idle.pop().end()
        self._starter.shutdown()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def run(self, calls: Iterable[Call[T]], cancel: threading.Event | None = None) -> Iterator[T | Lost]:
        """Answers in the order of `calls`. An exception in a call is raised here."""
        calls = iter(calls)
        pending: deque[Future[T | Lost]] = deque()
        with self.group() as group:
            while True:
                for call in islice(calls, 2 * self.size - len(pending)):
                    pending.append(group.threads.submit(self.answer, group, call))
                if not pending:
                    return
                self.watch(group, pending[0], cancel)
                yield pending.popleft().result()

    @contextlib.contextmanager
    def group(self) -> Iterator[CallGroup]:
        """For a caller that schedules by itself: its threads call `answer` while it calls `watch`."""
        group = CallGroup(ThreadPoolExecutor(self.size, "stormfit-call"))
        try:
            yield group
        finally:
            with self._change:
                group.abandoned = True
                for child in group.children:
                    child.process.kill()
                self._change.notify_all()
            group.threads.shutdown(cancel_futures=True)

    def map(
        self, function: Callable[..., T], arguments: Iterable[tuple[Any, ...]], cancel: threading.Event | None = None
    ) -> Iterator[T]:
        """For work in which the loss of a process is an error."""
        for answer in self.run((Call(function, each) for each in arguments), cancel):
            if isinstance(answer, Lost):
                raise StormfitError(f"A worker process {answer.cause}. It may have run out of memory.", "process_lost")
            yield answer

    def watch(
        self, group: CallGroup, answer: Future[Any], cancel: threading.Event | None, seconds: float = inf
    ) -> bool:
        """Whether `answer` came within `seconds`. Meanwhile, ends the calls that pass their time or memory limit."""
        until = time.monotonic() + seconds
        while not (self._closed or group.abandoned or (cancel and cancel.is_set())):
            if wait([answer], min(WATCH_SECONDS, until - time.monotonic())).done:
                return True
            with self._change:
                for child in group.children:
                    child.timed_out |= time.monotonic() > child.deadline
                    child.over_memory |= self._holds_over(child, 1)
                    if child.timed_out or child.over_memory:
                        child.process.kill()
            if time.monotonic() >= until:
                return False
        raise Cancelled

    def answer(self, group: CallGroup, call: Call[T]) -> T | Lost:
        # A crash gets a second try: the process may have been killed from outside, which must not change a result.
        for _ in range(2):
            with self._child(group) as child:
                failure = child.start_failure()
                answer = Lost(failure) if failure else child.answer(call)
            if child.over_memory:
                raise MemoryError
            if not isinstance(answer, Lost) or child.timed_out:
                break
        if failure:
            raise Cancelled if group.abandoned or self._closed else self._start_error(failure)
        return answer

    def _holds_over(self, child: Child, share: float) -> bool:
        return self.resident_bytes is not None and child.resident_bytes() > share * self.resident_bytes

    def _start(self) -> Child:
        return self._starter.submit(Child, self._scratch, self._setup).result()

    @contextlib.contextmanager
    def _child(self, group: CallGroup) -> Iterator[Child]:
        def stopped() -> bool:
            return group.abandoned or self._closed

        with self._change:
            self._change.wait_for(lambda: stopped() or not group.children or len(self._busy) < self.size)
            while len(self._busy) >= self.size and not (self._idle or stopped()) and self._change.wait(self._patience):
                pass
            if stopped():
                raise Cancelled
            while self._idle and self._idle[-1].process.poll() is not None:
                self._idle.pop().end()  # Killed from outside, which must not use up a call's second try.
            child = self._idle.pop() if self._idle else self._start()
            self._busy.add(child)
            group.children.add(child)
        try:
            yield child
        finally:
            with self._change:
                self._busy.remove(child)
                group.children.remove(child)
                spent = child.calls == self._calls_per_process or child.timed_out or child.process.poll() is not None
                # What one call left in memory must not count against the next.
                spent = spent or child.over_memory or self._holds_over(child, 0.75)
                if spent or not child.ready or stopped() or len(self._idle) >= self.size:
                    child.end()
                else:
                    child.idle_since = time.monotonic()
                    self._idle.append(child)
                self._change.notify_all()
