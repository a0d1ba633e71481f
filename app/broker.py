"""Celery's settings, and the sending of tasks. A message holds only ids; what they name is in the database."""

import logging
import time
from urllib.parse import parse_qsl, urlencode

from celery import Celery
from kombu.exceptions import OperationalError

from app.settings import Settings

JOB_TASK, BATCH_TASK = "stormfit.job", "stormfit.batch"
JOBS_QUEUE, RUNS_QUEUE = "stormfit.jobs", "stormfit.runs"
# After a failure nothing is sent for this long, since each try at a dead host costs its caller a time-out.
RETRY_SECONDS = 10
log = logging.getLogger(__name__)


class Broker:
    def __init__(self, settings: Settings) -> None:
        self.celery = make_celery(settings)
        self._down_until = 0.0

    @property
    def is_down(self) -> bool:
        return time.monotonic() < self._down_until

    def send(self, task: str, **ids: str) -> bool:
        """Returns whether it was sent. The caller goes on either way: what is lost is sent again later."""
        try:
            return not self.is_down and bool(self.celery.send_task(task, kwargs=ids, ignore_result=True))
        except OperationalError as error:
            log.warning("broker unreachable", extra={"error": str(error)})
            self._down_until = time.monotonic() + RETRY_SECONDS
            return False

    def waiting_jobs(self) -> int | None:
        """How many job messages no worker has taken yet. None if the broker does not answer.

        This also settles `is_down`, so a caller that keeps asking spares `send` its time-outs.
        """
        with self.celery.pool.acquire(block=True) as connection:
            try:
                waiting = int(connection.default_channel.queue_declare(JOBS_QUEUE).message_count)
            except (OperationalError, *connection.connection_errors, *connection.channel_errors):
                self._down_until = time.monotonic() + RETRY_SECONDS
                return None
        self._down_until = 0
        return waiting


def make_celery(settings: Settings) -> Celery:
    celery = Celery("stormfit", set_as_current=False, fixups=[])
    has_redis = settings.broker_url is not None
    celery.conf.update(
        task_routes={JOB_TASK: JOBS_QUEUE, BATCH_TASK: RUNS_QUEUE},
        task_ignore_result=True,
        task_publish_retry=False,
        # A message counts against a worker's prefetch limit until its task ends, so a busy worker takes no more.
        task_acks_late=True,
        worker_enable_prefetch_count_reduction=False,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        # For `celery inspect` and Flower. They need broadcasts, which the embedded broker does not have.
        worker_enable_remote_control=has_redis,
        worker_send_task_events=has_redis,
    )
    if settings.broker_url:
        celery.conf.broker_url = _verifying(settings.broker_url)
        celery.conf.broker_transport_options = {
            "max_retries": 0,
            "socket_connect_timeout": 1,
            "socket_timeout": 2,
            # The sweeper makes up for lost messages. An acknowledgement that Redis missed would cost a prefetch slot.
            "ack_emulation": False,
        }
    else:
        celery.conf.update(broker_url="sqlite://embedded", broker_transport="app.embedded:SqliteTransport")
        celery.conf.broker_transport_options = {"max_retries": 0, "path": str(settings.data_folder() / "broker.db")}
    return celery


def _verifying(url: str) -> str:
    """Left to itself, Kombu checks no certificate. What the address itself says comes first."""
    if not url.startswith("rediss:"):
        return url
    base, _, query = url.partition("?")
    return f"{base}?{urlencode({'ssl_cert_reqs': 'required', 'ssl_check_hostname': 'true'} | dict(parse_qsl(query)))}"
