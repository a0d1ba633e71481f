"""Celery's worker. Each queue has a channel and a prefetch limit of its own, so jobs never starve their runs."""

import socket
from typing import Any

from celery import bootsteps
from celery.worker.consumer import Consumer
from celery.worker.control import inspect_command
from celery.worker.state import maybe_shutdown

from app.broker import JOBS_QUEUE, RUNS_QUEUE
from worker.context import Worker


class ReconnectingConsumer(Consumer):  # type: ignore[misc]
    def ensure_connected(self, conn: Any) -> Any:
        """Tries every second, where Celery would come to wait half a minute."""
        return conn.ensure_connection(interval_start=1, interval_step=0, callback=maybe_shutdown)


def celery_worker(worker: Worker, takes_jobs: bool) -> Any:
    celery, max_jobs = worker.broker.celery, worker.settings.max_jobs
    queues = [celery.amqp.queues[name] for name in (RUNS_QUEUE, JOBS_QUEUE)[: 1 + takes_jobs]]

    class Channels(bootsteps.StartStopStep):  # type: ignore[misc]
        requires = ("celery.worker.consumer.tasks:Tasks",)

        def __init__(self, parent: Any, **_: Any) -> None:
            parent.initial_prefetch_count = worker.engines.size

        def start(self, parent: Any) -> None:
            if takes_jobs:
                channel, handler = parent.connection.channel(), parent.create_task_handler()
                celery.amqp.TaskConsumer(channel, queues[1:], on_message=handler, prefetch_count=max_jobs).consume()

    @inspect_command()  # type: ignore[untyped-decorator]
    def active_queues(_: object) -> list[Any]:
        return [queue.as_dict(recurse=True) for queue in queues]

    celery.steps["consumer"].add(Channels)
    return celery.WorkController(
        hostname=f"stormfit-{worker.id}@{socket.gethostname()}",
        consumer_cls=ReconnectingConsumer,
        pool="threads",
        # Twice the prefetch limits, as tasks from before a reconnection may still be running.
        concurrency=2 * (max_jobs + worker.engines.size),
        queues=[RUNS_QUEUE],
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=not celery.conf.worker_send_task_events,
    )
