"""Does the runs that other workers offer, whenever this worker has a process to spare."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from app.store import offers
from app.store.offers import Offer
from stormfit.errors import Cancelled
from stormfit.files import Blob
from stormfit.swmm.engine.runner import LocalRunner
from worker.site import Site

# For this long after its last run a worker looks for more by itself, and needs no ring.
ALERT_SECONDS = 1.0
LOOK_SECONDS = 0.05
RENEW_SECONDS = 0.5
log = logging.getLogger(__name__)


class Lanes:
    def __init__(self, site: Site) -> None:
        self.site = site
        self._held: dict[str, threading.Event] = {}
        """Each offer in hand, with what cancels it."""
        self._running: set[str] = set()
        self._pieces: dict[str, Blob] = {}
        self._wake = threading.Event()

    def wake(self) -> None:
        self._wake.set()

    def serve(self) -> None:
        """Until the worker stops, and `wake` is called."""
        active = renewed = 0.0
        with ThreadPoolExecutor(self.site.engines.size + 1, "stormfit-lane") as threads:
            try:
                while True:
                    alert = time.monotonic() - active < ALERT_SECONDS
                    if not (alert or self._held):
                        self._pieces = {}
                    if self._wake.wait(LOOK_SECONDS if alert else RENEW_SECONDS if self._held else None):
                        self._wake.clear()
                        active = time.monotonic()
                    if self.site.stopping.is_set():
                        return
                    while offer := self._take():
                        threads.submit(self._run, offer)
                    if self._held and time.monotonic() - renewed >= RENEW_SECONDS:
                        self._renew()
                        renewed = time.monotonic()
            finally:
                for cancel in list(self._held.values()):
                    cancel.set()

    def _take(self) -> Offer | None:
        site = self.site
        if len(self._running) >= site.engines.size or not site.engines.free:
            return None
        offer = site.write(offers.take, site.id, site.settings.lease_seconds, self._pieces)
        if offer is None or offer.id in self._held:  # Its own, whose lease ran out while the database was down.
            return None
        self._pieces = {blob.digest: blob for blob in (*offer.run.parts, *offer.run.files.values())}
        self._held[offer.id] = threading.Event()
        self._running.add(offer.id)
        return offer

    def _renew(self) -> None:
        held = self._held.copy()
        wanted = self.site.write(offers.renew, self.site.id, list(held), self.site.settings.lease_seconds)
        for id in held.keys() - wanted:
            held[id].set()

    def _run(self, offer: Offer) -> None:
        try:
            try:
                (output,) = LocalRunner(self.site.engines, self._held[offer.id]).run([offer.run])
            finally:  # The next run starts while this one is being stored.
                self._running.remove(offer.id)
                self.wake()
            self.site.write(offers.deliver, offer, output)
            log.debug("run finished", extra={"job": offer.job, "run": offer.run.key})
        except Cancelled:
            pass
        except Exception:  # The lease runs out, and the job's own worker does the run.
            log.exception("run not delivered", extra={"job": offer.job})
        finally:
            del self._held[offer.id]
