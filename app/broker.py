"""Celery, as a doorbell. What there is to do stands in the database, so a message says only "look"."""

import logging
from urllib.parse import parse_qsl, urlencode

from celery import Celery
from kombu.exceptions import OperationalError

from app.settings import Settings

TAKE_JOB, TAKE_RUNS = "stormfit.take_job", "stormfit.take_runs"
JOBS_QUEUE = "stormfit.jobs"
log = logging.getLogger(__name__)


def runs_queue(worker: str) -> str:
    """Each worker has its own, so that a ring reaches them all and never waits behind a job."""
    return f"stormfit.runs.{worker}"


def make_celery(settings: Settings) -> Celery:
    celery = Celery("stormfit", set_as_current=False, fixups=[])
    celery.conf.update(
        task_default_queue=JOBS_QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        worker_enable_remote_control=False,
        # Tasks that find no room return at once, so no message waits in a worker.
        worker_prefetch_multiplier=0,
    )
    if settings.broker_url:
        celery.conf.broker_url = _verifying(settings.broker_url)
        celery.conf.broker_transport_options = {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 5}
    else:
        celery.conf.update(broker_url="sqlite://embedded", broker_transport="app.embedded:Transport")
        celery.conf.broker_transport_options = {"max_retries": 0, "path": str(settings.data_folder() / "broker.db")}
    return celery


def _verifying(url: str) -> str:
    """Left to itself, Kombu checks no certificate. What the address itself says comes first."""
    if not url.startswith("rediss:"):
        return url
    base, _, query = url.partition("?")
    return f"{base}?{urlencode({'ssl_cert_reqs': 'required', 'ssl_check_hostname': 'true'} | dict(parse_qsl(query)))}"


def ring(celery: Celery, task: str, queue: str = JOBS_QUEUE) -> None:
    """Never fails: workers also look in the database every second."""
    try:
        celery.send_task(task, queue=queue, ignore_result=True)
    except OperationalError as error:
        log.warning("broker unreachable", extra={"error": str(error)})
