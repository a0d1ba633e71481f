"""The runner of a job: it reuses stored runs, does runs itself, and offers the rest to the other workers.

Every run joins the queue for this worker's own processes. One that has to wait there is offered as well, and goes to
whoever reaches it first. So a job never depends on another worker, and a worker alone pays nothing for fan-out.
"""

import contextlib
import logging
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from itertools import islice

from sqlalchemy import Connection

from app.broker import TAKE_RUNS, ring, runs_queue
from app.store import leases, offers, runs
from app.store.database import new_id
from app.store.offers import Offer
from stormfit.files import Blob
from stormfit.processes.pool import Batch
from stormfit.swmm.engine.run import Output, Run
from stormfit.swmm.engine.runner import as_output, engine_call
from worker.journal import Journal
from worker.lanes import ALERT_SECONDS

RUNS_AHEAD_PER_PROCESS = 3
# A shorter run is quicker to do than to hand over.
SHORTEST_OFFER_SECONDS = 0.015
log = logging.getLogger(__name__)


@dataclass(eq=False)
class Slot:
    run: Run
    output: Future[Output] = field(default_factory=Future)
    started: bool = False
    offer: Offer | None = None
    away: bool = False
    """Another worker had it when its turn came here."""
    lock: threading.Lock = field(default_factory=threading.Lock)

    def fill(self, output: Output) -> None:
        with contextlib.suppress(InvalidStateError):  # An equal run may have been done elsewhere meanwhile.
            self.output.set_result(output)


class SharedRunner:
    def __init__(self, journal: Journal) -> None:
        self.journal, self.site, self.job = journal, journal.site, journal.lease.job
        self._shared: set[str] = set()
        self._last_pieces: set[str] = set()
        self._last_offer = self._last_look = self._last_roll_call = 0.0
        self._run_seconds = 0.0

    def run(self, runs: Iterable[Run]) -> Iterator[Output]:
        runs, window, engines = iter(runs), deque[Slot](), self.site.engines
        try:
            with engines.batch() as batch:
                while True:
                    ahead = RUNS_AHEAD_PER_PROCESS * (engines.size + sum(self.site.peers.values()))
                    for run in islice(runs, max(0, ahead - len(window))):
                        window.append(self._enter(batch, run))
                    if not window:
                        return
                    head = window[0]
                    if self.journal.winding_up and not (head.run.cheap or head.output.done()):
                        self.journal.cancel.set()
                    self._offer(window)
                    offered = [slot for slot in window if slot.offer and not slot.output.done()]
                    # While the window is full every worker has its next run, so there is less hurry to collect.
                    pause = min(max(self._run_seconds / (2 if len(window) >= ahead else 8), 0.02), 0.5)
                    engines.watch(batch, head.output, self.journal.cancel, pause if offered else 1)
                    if offered and time.monotonic() - self._last_look >= pause:
                        self._collect(batch, offered)
                    if head.output.done():
                        yield window.popleft().output.result()
        finally:
            if left := [slot.offer.id for slot in window if slot.offer]:
                self.site.write(offers.withdraw, left)

    def _enter(self, batch: Batch, run: Run) -> Slot:
        slot, stored = Slot(run), self.journal.lease.stored_runs
        if stored and not run.cheap and run.key in stored:
            for output in self.site.read(runs.get, self.job, [run.key]).values():
                slot.fill(output)
        if not slot.output.done():
            batch.threads.submit(self._run_here, batch, slot)
        return slot

    def _run_here(self, batch: Batch, slot: Slot) -> None:
        try:
            with slot.lock:
                if slot.output.done() or (slot.offer and not self.site.write(offers.take_back, slot.offer)):
                    slot.away = True
                    return
                slot.started, slot.offer = True, None
            output = as_output(self.site.engines.answer(batch, engine_call(slot.run)))
            # The engine of an abandoned batch was killed, which says nothing about the run.
            if not (slot.run.cheap or batch.abandoned):
                self._run_seconds = output.seconds
                self.journal.on_run(slot.run.key, output)
                log.debug("run finished", extra={"job": self.job, "run": slot.run.key})
            slot.fill(output)
        except Exception as error:
            with contextlib.suppress(InvalidStateError):
                slot.output.set_exception(error)

    def _offer(self, window: Iterable[Slot]) -> None:
        if not self.site.peers or 0 < self._run_seconds < SHORTEST_OFFER_SECONDS:
            return
        here = [slot for slot in window if not (slot.offer or slot.output.done())]
        waiting = [slot for slot in here[self.site.engines.size :] if not slot.run.cheap]
        with contextlib.ExitStack() as locks:
            for slot in waiting:
                locks.enter_context(slot.lock)
            if not (new := {slot: Offer(new_id(), self.job, slot.run) for slot in waiting if not slot.started}):
                return
            self._store(list(new.values()))
            for slot, offer in new.items():
                slot.offer = offer
        if time.monotonic() - self._last_offer > ALERT_SECONDS:
            for peer in self.site.peers:
                ring(self.site.celery, TAKE_RUNS, runs_queue(peer))
        self._last_offer = time.monotonic()

    def _store(self, new: list[Offer]) -> None:
        """Side files, and pieces that two offers in a row have, are stored once for the whole job."""
        common: dict[str, Blob] = {}
        for run in (offer.run for offer in new):
            repeated = [blob for blob in run.parts if blob.digest in self._last_pieces]
            common |= {b.digest: b for b in (*repeated, *run.files.values()) if b.digest not in self._shared}
            self._last_pieces = {blob.digest for blob in run.parts}
        self._shared |= common.keys()

        def change(db: Connection) -> None:
            leases.renew(db, self.journal.lease)
            offers.share(db, self.job, common.values())
            for offer in new:
                offers.add(db, offer, self._shared)

        self.site.write(change)

    def _collect(self, batch: Batch, offered: list[Slot]) -> None:
        lapsed = []
        if time.monotonic() - self._last_roll_call > 1 and (away := [slot for slot in offered if slot.away]):
            held, self._last_roll_call = self.site.read(offers.held, self.job), time.monotonic()
            lapsed = [slot for slot in away if slot.offer and slot.offer.id not in held]
        outputs = self.site.read(runs.get, self.job, [slot.run.key for slot in offered])
        for slot in offered:
            if output := outputs.get(slot.run.key):
                slot.fill(output)
                self._run_seconds = output.seconds
            elif slot in lapsed:
                slot.away = False
                batch.threads.submit(self._run_here, batch, slot)
        self._last_look = time.monotonic()
