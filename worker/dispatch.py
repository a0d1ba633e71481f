"""Gets a job's runs done: from the store if it is resuming, and otherwise in batches that Celery gives to any worker.

The job's own worker does what is not worth sending, and takes back what nobody takes. So a job goes on while the
broker is down, and while other jobs' long runs fill every worker.
"""

import logging
import math
import time
from collections import Counter
from concurrent.futures import Future

from sqlalchemy import Connection

from app.broker import BATCH_TASK
from app.store import batches, leases, runs
from app.store.database import new_id
from stormfit.errors import Cancelled
from stormfit.processes.pool import CallGroup
from stormfit.swmm.engine.run import Output, Run
from worker.journal import Journal

# Longer batches spread a task's cost over more runs; shorter ones end more evenly. So they grow as a job goes on.
SHORTEST_BATCH_SECONDS, LONGEST_BATCH_SECONDS, MOST_RUNS_IN_BATCH = 0.25, 0.8, 32
# Less engine time than this is quicker to do than to send.
LEAST_SECONDS_SENT = 0.1
# How long a job waits while no worker has any of its batches.
TAKE_BACK_SECONDS = 0.5
log = logging.getLogger(__name__)


class Dispatcher:
    """Answers the questions of a `ProxyRunner`."""

    def __init__(self, journal: Journal, group: CallGroup) -> None:
        self.journal, self.group, self.worker, self.job = journal, group, journal.worker, journal.lease.job
        self.resuming = journal.lease.attempt > 1
        self._sent: dict[str, list[Run]] = {}
        self._here: dict[str, Future[list[Output]]] = {}
        self._run_seconds, self._last_served, self._started = SHORTEST_BATCH_SECONDS, 0.0, time.monotonic()
        self._shared, self._part_uses = set[str](), Counter[str]()

    def restart(self) -> None:
        """For a job's process that has crashed, and gets a second try."""
        self.discard([*self._sent, *self._here])
        self.resuming = True

    def room(self, pending: int) -> int:
        """How many runs to submit next. Up to three batches wait for each process, so that none is idle."""
        processes = self.worker.all_processes
        return max(2, self._batch_size() * processes) if pending <= 2 * processes else 0

    def submit(self, new: list[Run]) -> list[str]:
        if self.journal.cancel.is_set():  # Its lease may be gone, and a failed send would lose its best model.
            raise Cancelled
        stored = self._stored(new) if self.resuming else {}
        quick = len(new) == 1 or len(new) * self._run_seconds < LEAST_SECONDS_SENT or new[0].cheap
        here = quick or self.worker.broker.is_down or self.journal.lease.winding_up
        size = 1 if here or stored else min(self._batch_size(), math.ceil(len(new) / self.worker.all_processes))
        split = {new_id(): new[first : first + size] for first in range(0, len(new), size)}
        for id, batch in split.items():
            if here or batch[0].key in stored:
                self._start_here(id, batch, stored)
        if to_send := {id: batch for id, batch in split.items() if id not in self._here}:
            self._send(to_send)
        return list(split)

    def collect(self, id: str) -> list[Output]:
        # With more batches than processes no worker is waiting for us, so there is less hurry.
        pause = 0.1 if len(self._sent) > self.worker.all_processes else min(max(self._run_seconds / 20, 0.01), 0.1)
        while not self.worker.engines.watch(self.group, self._here.get(id, Future()), self.journal.cancel, pause):
            if self._sent:
                self._poll()
        return self._here.pop(id).result()

    def discard(self, ids: list[str]) -> None:
        for id in self._here.keys() & ids:
            self._here.pop(id).cancel()
        if sent := [id for id in ids if self._sent.pop(id, None)]:
            self.worker.write(batches.withdraw, sent)

    def _batch_size(self) -> int:
        seconds = min(max((time.monotonic() - self._started) / 4, SHORTEST_BATCH_SECONDS), LONGEST_BATCH_SECONDS)
        return min(max(int(seconds / self._run_seconds), 1), MOST_RUNS_IN_BATCH)

    def _stored(self, batch: list[Run]) -> dict[str, Output]:
        return self.worker.read(runs.get, self.job, [run.key for run in batch if not run.cheap])

    def _send(self, new: dict[str, list[Run]]) -> None:
        blobs = [blob for batch in new.values() for run in batch for blob in batches.parts(run)]
        self._part_uses.update(blob.digest for blob in blobs)
        common = {b.digest: b for b in blobs if self._part_uses[b.digest] > 1 and b.digest not in self._shared}
        self._shared |= common.keys()

        def store(db: Connection) -> None:
            leases.renew(db, self.journal.lease)
            batches.add(db, self.job, new, self._shared, common.values())

        self.worker.write(store)
        for id in new:
            self.worker.broker.send(BATCH_TASK, job=self.job, batch=id)
        self._sent |= new
        self._last_served = time.monotonic()

    def _poll(self) -> None:
        holders = self.worker.read(batches.holders, list(self._sent))
        if any(holders.values()) or len(holders) < len(self._sent):
            self._last_served = time.monotonic()
        elif not self.group.children and time.monotonic() - self._last_served > TAKE_BACK_SECONDS:
            self.worker.write(batches.withdraw, list(self._sent)[: self.worker.engines.size], unclaimed_only=True)
        for id in [id for id in self._sent if id not in holders]:
            batch = self._sent.pop(id)
            self._start_here(id, batch, self._stored(batch))

    def _start_here(self, id: str, batch: list[Run], stored: dict[str, Output]) -> None:
        self._here[id] = self.group.threads.submit(lambda: [self._output(run, stored) for run in batch])

    def _output(self, run: Run, stored: dict[str, Output]) -> Output:
        if run.cheap:
            return self.worker.simulate(self.group, run)
        if not (output := stored.get(run.key)):
            if self.journal.lease.winding_up:
                raise Cancelled
            self.journal.runs.append((run.key, output := self.worker.simulate(self.group, run)))
            log.debug("run finished", extra={"job": self.job, "run": run.key})
        self._run_seconds = output.seconds or self._run_seconds
        return output
