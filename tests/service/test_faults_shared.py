"""An API and two workers that share PostgreSQL and Redis but no folder, with real processes killed in mid-job."""

import contextlib
import signal
from dataclasses import dataclass

import pytest
from celery import Celery

from app.broker import BATCH_TASK, JOB_TASK, JOBS_QUEUE, RUNS_QUEUE
from tests.service import catchment
from tests.service.api import Api
from tests.service.faults import (
    LEASE_SECONDS,
    assert_burst_ends_correctly,
    assert_unharmed,
    column,
    long_request,
    runs_done,
    stored_runs,
)
from tests.service.programs import Program, until


@dataclass
class Cluster:
    api: Api
    workers: list[Program]

    def roles(self, job):
        """The worker that leads the job, and the other."""
        return sorted(self.workers, key=lambda worker: not worker.log("job started", job=job))

    def start(self, worker):
        starts = len(worker.log("worker started"))
        worker.start()
        until(lambda: len(worker.log("worker started")) > starts, "the worker")
        self.api.ready(workers=2)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgresql, redis_server):
    settings = {
        "database_url": postgresql.new_database(),
        "broker_url": redis_server.url,
        "lease_seconds": LEASE_SECONDS,
    }
    with contextlib.ExitStack() as stack:
        api = stack.enter_context(Api(tmp_path_factory.mktemp("api"), "--no-worker", **settings))
        workers = [
            stack.enter_context(Program(tmp_path_factory.mktemp("worker"), "worker", "--processes", 1, **settings))
            for _ in range(2)
        ]
        yield Cluster(api.ready(workers=2), workers)


@pytest.fixture(scope="module")
def undisturbed(api):
    """From the embedded service, so that the two modes are compared too."""
    return api.outcome(api.run(long_request(api)))


@pytest.fixture
def job(cluster, undisturbed):
    job = cluster.api.submit(long_request(cluster.api))
    until(lambda: all(runs_done([worker], job) for worker in cluster.workers), "a run on each worker")
    return cluster.api.under_way(job)


def test_runs_spread_over_the_workers_and_none_is_done_twice(cluster, undisturbed, job):
    assert_unharmed(cluster.api, cluster.workers, job, undisturbed)
    assert set(runs_done(cluster.workers, job).values()) == {1}
    assert all(len(runs_done([worker], job)) >= 4 for worker in cluster.workers)


@pytest.mark.parametrize("role", [0, 1], ids=["leading", "other"])
def test_a_worker_is_killed(cluster, undisturbed, job, role):
    victim = cluster.roles(job)[role]
    victim.kill()
    assert_unharmed(cluster.api, cluster.workers, job, undisturbed, stored_runs(cluster.api, job))
    cluster.start(victim)


def test_a_worker_that_was_thought_dead_can_write_no_more(cluster, undisturbed, job):
    frozen, other = cluster.roles(job)
    frozen.process.suspend()
    until(lambda: other.log("job started", job=job), "the other worker to take over")
    frozen.process.resume()
    until(lambda: frozen.log("job left to another worker", job=job), "the first worker to let go")
    assert_unharmed(cluster.api, cluster.workers, job, undisturbed)


def test_workers_leave_and_join_in_mid_job_and_a_cancel_reaches_them_all(cluster):
    api = cluster.api
    job = api.under_way(api.submit(api.sweep(10_000, catchment.SLOW)))
    leaving, other = cluster.roles(job)
    assert leaving.stop(signal.SIGTERM) == 0
    assert not list((leaving.data / "scratch").iterdir())
    until(lambda: other.log("job started", job=job), "the other worker to take over")
    done = len(runs_done([leaving], job))
    cluster.start(leaving)
    until(lambda: len(runs_done([leaving], job)) > done, "the new worker to join in")

    api.run(api.sweep(2))
    api.call("POST", f"/v1/jobs/{job}/cancel")
    assert api.end(job, "cancelled")["has_result"]
    assert column(api, "SELECT job FROM batches") == []


def test_celery_s_own_tools_see_the_work(cluster, redis_server):
    """With a Celery that knows nothing of Stormfit, as the `celery` command and Flower are."""
    api, events = cluster.api, []
    with Celery(broker=redis_server.url, set_as_current=False) as celery, celery.connection() as connection:
        job = api.under_way(api.submit(api.sweep(10_000, catchment.SLOW)))
        active = celery.control.inspect(timeout=30, limit=2).active()
        running = [task["kwargs"] for tasks in active.values() for task in tasks if task["name"] == JOB_TASK]
        assert (len(active), running) == (2, [{"job": job}])
        queues = celery.control.inspect(timeout=30, limit=2).active_queues()
        assert [{queue["name"] for queue in each} for each in queues.values()] == [{JOBS_QUEUE, RUNS_QUEUE}] * 2
        celery.events.Receiver(connection, {"*": events.append}).capture(limit=30, timeout=30)
    assert {"task-received", "task-started", "task-succeeded"} <= {event["type"] for event in events}
    assert any(event.get("name") == BATCH_TASK and job in event["kwargs"] for event in events)
    api.call("POST", f"/v1/jobs/{job}/cancel")
    api.end(job, "cancelled")


def test_the_api_is_killed(cluster, undisturbed, job):
    cluster.api.kill()
    cluster.api.start()
    assert_unharmed(cluster.api.ready(), cluster.workers, job, undisturbed)


def assert_both_take_runs(cluster):
    api = cluster.api
    again = api.submit(api.sweep(10_000, catchment.SLOW))
    until(lambda: all(runs_done([worker], again) for worker in cluster.workers), "a run on each worker")
    api.call("POST", f"/v1/jobs/{again}/cancel")
    api.end(again, "cancelled")


def test_redis_is_killed_and_comes_back_empty(cluster, undisturbed, job, redis_server):
    api = cluster.api
    redis_server.close()
    try:
        waiting = api.submit(api.sweep(2))
        assert api.log("broker unreachable")
        assert_unharmed(api, cluster.workers, job, undisturbed)
        assert api.get(f"/v1/jobs/{waiting}")["status"] == "queued"
    finally:
        redis_server.start()
    assert api.end(waiting)["attempts"] == 1
    assert_both_take_runs(cluster)


def test_redis_hangs(cluster, undisturbed, job, redis_server):
    redis_server.process.send_signal(signal.SIGSTOP)
    try:
        waiting = cluster.api.submit(cluster.api.sweep(2))
        assert_unharmed(cluster.api, cluster.workers, job, undisturbed)
    finally:
        redis_server.process.send_signal(signal.SIGCONT)
    assert cluster.api.end(waiting)["attempts"] == 1
    assert_both_take_runs(cluster)


def test_postgresql_is_restarted(cluster, undisturbed, job, postgresql):
    api, stored = cluster.api, stored_runs(cluster.api, job)
    postgresql.stop()
    try:
        assert api.refusal("GET", "/health", 503)["code"] == "no_database"
        until(lambda: cluster.roles(job)[0].log("waiting for the database"), "the worker to notice")
    finally:
        postgresql.start()
    assert_unharmed(api.ready(), cluster.workers, job, undisturbed, stored)


def test_200_jobs_at_once(cluster):
    assert_burst_ends_correctly(cluster.api, cluster.workers)
