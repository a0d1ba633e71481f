"""The Celery task that does a batch of runs, for any job."""

import logging

from app.store import batches
from stormfit.errors import Cancelled
from stormfit.files import Blob
from stormfit.swmm.engine.run import Output, Run
from worker.context import Worker

# How soon a cancel reaches a run, against how often the database is asked.
CHECK_SECONDS = 0.5
# A worker that cannot do runs, say because its engine does not start, leaves them to the others for this long.
REST_SECONDS = 30
log = logging.getLogger(__name__)


class BatchTask:
    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.parts: dict[str, Blob] = {}
        """Those of the last batch, most of which the next one will have too."""

    def run(self, job: str, batch: str) -> None:
        worker = self.worker
        try:
            worker.disk.wait_for_room(worker.stopping.is_set)
            outputs = self._simulate(batch, self._claim(batch))
            worker.write(batches.deliver, job, batch, outputs)
            for key in outputs:
                log.debug("run finished", extra={"job": job, "run": key})
        except Cancelled:
            pass
        except Exception:  # The job's own worker takes the runs back, and reports the error if it meets it too.
            log.exception("runs not delivered", extra={"job": job})
            worker.write(batches.release, batch)
            worker.stopping.wait(REST_SECONDS)

    def _claim(self, batch: str) -> list[Run]:
        cache = self.parts.copy()
        if not (runs := self.worker.write(batches.claim, batch, self.worker.id, cache)):
            raise Cancelled
        self.parts = {blob.digest: blob for run in runs for blob in batches.parts(run)}
        return runs

    def _simulate(self, batch: str, runs: list[Run]) -> dict[str, Output]:
        worker = self.worker
        with worker.engines.group() as group:
            done = group.threads.submit(lambda: {run.key: worker.simulate(group, run) for run in runs})
            while not worker.engines.watch(group, done, worker.stopping, CHECK_SECONDS):
                if batch not in worker.read(batches.holders, [batch]):
                    raise Cancelled
            return done.result()
