"""Holds a job's lease, and writes its progress, trials and runs in batches."""

import threading
from collections.abc import Callable
from typing import Self

from sqlalchemy import Connection

from app.store import leases, outcomes, runs
from app.store.leases import Lease
from stormfit.swmm.engine.run import Output
from stormfit.work import Progress, Trial
from worker.site import Site

# Also how soon a cancel is seen, and how much engine time a kill can lose beyond the runs in flight.
WRITE_SECONDS = 0.25
IDLE_SECONDS = 0.5


class Journal:
    def __init__(self, site: Site, lease: Lease) -> None:
        self.site, self.lease = site, lease
        self.cancel = threading.Event()
        self.progress = Progress(stage="starting")
        self.fault: Exception | None = None
        """What ended the writing, such as a lost lease."""
        self._trials: list[Trial] = []
        self._runs: dict[str, Output] = {}
        self._unsaved_seconds = 0.0
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._closed = False
        self._keeper = threading.Thread(target=self._keep, name="stormfit-journal", daemon=True)

    def __enter__(self) -> Self:
        self._keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._wake.set()
        self._keeper.join()

    @property
    def winding_up(self) -> bool:
        """Cancelled while it had no worker: it goes through its stored runs, to have a best model to keep."""
        return self.lease.cancel_requested and bool(self.lease.stored_runs)

    def on_progress(self, progress: Progress) -> None:
        self.progress = progress

    def on_trial(self, trial: Trial) -> None:
        with self._lock:
            self._trials.append(trial)

    def on_run(self, key: str, output: Output) -> None:
        with self._lock:
            self._runs[key] = output
            self._unsaved_seconds += output.seconds
            if self._unsaved_seconds >= WRITE_SECONDS:
                self._wake.set()

    def write(self, ending: Callable[[Connection], None] | None = None) -> None:
        """With `ending`, the job ends in the same transaction, so its runs are no longer needed."""
        with self._lock:
            trials, outputs = self._trials[:], {} if ending else self._runs.copy()
            self._unsaved_seconds = 0

        def change(db: Connection) -> bool:
            cancel_requested = leases.renew(db, self.lease, self.progress)
            outcomes.add_trials(db, self.lease.job, trials)
            runs.add(db, self.lease.job, outputs)
            if ending:
                ending(db)
            return cancel_requested

        if self.site.write(change) and not self.winding_up:
            self.cancel.set()
        with self._lock:
            del self._trials[: len(trials)]
            for key in outputs:
                del self._runs[key]

    def _keep(self) -> None:
        try:
            while True:
                self._wake.wait(min(IDLE_SECONDS, self.lease.seconds / 4))
                self._wake.clear()
                if self._closed:
                    return
                self.write()
        except Exception as error:
            self.fault = error
            self.cancel.set()
