"""Health, Prometheus metrics and the request log."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import get_args

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import Connection, func, select
from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.context import ServiceDep
from app.disk import is_full
from app.errors import DiskFull, Unavailable
from app.store import leases, workers
from app.store import tables as t
from app.store.database import now
from stormfit import __version__
from stormfit.api.resources import Health, Kind, Status

METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS")
REQUESTS = Histogram("stormfit_request_seconds", "Time to answer HTTP requests.", ["method", "route", "status"])
router = APIRouter(tags=["monitoring"])
log = logging.getLogger(__name__)


@router.get("/health")
def health(service: ServiceDep) -> Health:
    """200 while the database answers, a worker takes jobs and the disks have room, else 503. It needs no key."""
    if is_full(service.settings.data):
        raise DiskFull
    with service.database.read() as db:
        alive = workers.alive(db)
    if not (taking_jobs := [each for each in alive if each.takes_jobs]):
        raise Unavailable("No worker takes jobs, so they will wait. Start one with `stormfit worker`.", "no_worker")
    if all(each.disk_full for each in taking_jobs):
        raise DiskFull
    processes, full = sum(each.processes for each in alive), sum(each.disk_full for each in alive)
    return Health(version=__version__, workers=len(alive), processes=processes, full_disks=full)


@router.get("/metrics", response_class=PlainTextResponse)
def prometheus_metrics(service: ServiceDep) -> Response:
    """For Prometheus. Figures of jobs and workers come from the database, so they cover every worker."""
    with service.database.read() as db:
        return Response(
            generate_latest(REGISTRY) + generate_latest(DatabaseCollector(db)), media_type=CONTENT_TYPE_PLAIN_0_0_4
        )


@dataclass
class DatabaseCollector(Collector):
    db: Connection

    def collect(self) -> Iterator[Metric]:
        db, groups = self.db, (t.jobs.c.kind, t.jobs.c.status)
        counts = {(kind, status): n for kind, status, n in db.execute(select(*groups, func.count()).group_by(*groups))}
        jobs = GaugeMetricFamily("stormfit_jobs", "Stored jobs.", labels=["kind", "status"])
        for group in product(get_args(Kind), get_args(Status)):
            jobs.add_metric(group, counts.get(group, 0))
        yield jobs
        alive = workers.alive(db)
        oldest = db.scalar(select(func.min(t.jobs.c.created_at)).where(leases.QUEUED))
        for name, meaning, value in (
            ("workers", "Live workers.", len(alive)),
            ("worker_processes", "Runs that the workers can do at once.", sum(each.processes for each in alive)),
            (
                "oldest_queued_seconds",
                "Age of the oldest queued job.",
                (now() - oldest).total_seconds() if oldest else 0,
            ),
            (
                "offered_runs",
                "Runs sent to the workers and not yet done.",
                db.scalar(select(func.sum(t.batches.c.size))),
            ),
            (
                "workers_lost",
                "How often stored jobs lost a worker.",
                db.scalar(select(func.sum(t.jobs.c.workers_lost))),
            ),
        ):
            yield GaugeMetricFamily(f"stormfit_{name}", meaning, value or 0)


class RequestLogMiddleware:
    """Times and logs each request."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def note(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Content-Type-Options"] = "nosniff"
            await send(message)

        try:
            return await self.app(scope, receive, note)
        finally:
            seconds, method, path = time.perf_counter() - started, scope["method"], scope["path"]
            route = getattr(scope.get("route"), "name", "none")
            REQUESTS.labels(method if method in METHODS else "other", route, status).observe(seconds)
            routine = method == "GET" and (status < 400 or path == "/health")
            fields = {"method": method, "path": path, "status": status, "seconds": round(seconds, 4)}
            log.log(logging.DEBUG if routine else logging.INFO, "request", extra=fields)
