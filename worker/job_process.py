"""A job's own computing, in a child process."""

from typing import Any

from stormfit.processes.pool import Ask
from stormfit.work import Outcome, child_host


def compute(ask: Ask, processes: int, memory_bytes: int) -> Outcome[Any]:
    from worker.kinds import perform  # Slow to import, and the worker itself has no use for it.

    with child_host(ask, processes, memory_bytes) as host:
        request, inputs = ask("start")
        return perform(request, inputs, host)
