"""Collects a job's progress, trials and runs, and writes them together under its lease."""

import threading
from collections.abc import Callable

from sqlalchemy import Connection

from app.store import jobs, leases, outcomes, runs
from stormfit.api.resources import Failure, Status
from stormfit.swmm.engine.run import Output
from stormfit.work import Progress, Trial
from worker.context import Worker


class Journal:
    def __init__(self, worker: Worker, lease: leases.Lease, on_end: Callable[[], None]) -> None:
        self.worker, self.lease, self.on_end = worker, lease, on_end
        self.ended: Status | None = None
        self.cancel = threading.Event()
        self.progress = Progress(stage="starting")
        self.has_trials = False
        # Other threads only append to these.
        self.trials: list[Trial] = []
        self.runs: list[tuple[str, Output]] = []

    def is_cancelled(self) -> bool:
        return self.cancel.is_set()

    def on_progress(self, progress: Progress) -> None:
        self.progress = progress

    def on_trial(self, trial: Trial) -> None:
        self.trials.append(trial)
        self.has_trials = True

    def write(self, ending: Callable[[Connection], None] | None = None) -> None:
        """Renews the lease. `ending` is done in the same transaction."""
        trials, outputs = self.trials[:], self.runs[:]  # In this order, no trial is stored before its run.

        def change(db: Connection) -> bool:
            cancel_requested = leases.renew(db, self.lease, self.progress)
            outcomes.add_trials(db, self.lease.job, trials)
            runs.add(db, self.lease.job, dict(outputs))
            if ending:
                ending(db)
            return cancel_requested

        if self.worker.write(change) and not self.lease.winding_up:
            self.cancel.set()
        del self.trials[: len(trials)], self.runs[: len(outputs)]

    def end(self, status: Status, error: Failure | None, save: Callable[[Connection], None] | None = None) -> Status:
        """A job ends once. After that, `save` can still give it the result that it lacks."""

        def ending(db: Connection) -> None:
            if not self.ended:
                jobs.end(db, self.lease.job, status, error)
            if save and (not self.ended or jobs.accept_late_result(db, self.lease.job)):
                save(db)

        if self.ended:
            self.worker.write(ending)
            return self.ended
        done = {"stage": "finished", "fraction": 1.0} if status == "succeeded" else {"stage": status}
        self.progress, self.runs = self.progress.model_copy(update=done), []
        self.write(ending)
        self.ended = status
        self.on_end()
        return status
