"""`stormfit serve` on SQLite, with real processes killed in mid-job."""

import signal

import psutil
import pytest

from tests.service.api import Api
from tests.service.faults import (
    assert_burst_ends_correctly,
    assert_unharmed,
    column,
    is_engine,
    long_request,
    runs_done,
    stored_runs,
)
from tests.service.programs import is_alive, until


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    # No lease runs out in these tests: a worker that starts must see for itself that the last one is dead.
    with Api(tmp_path_factory.mktemp("embedded"), processes=2, lease_seconds=600, max_attempts=2) as api:
        yield api.ready()


@pytest.fixture(scope="module")
def undisturbed(service):
    return service.outcome(service.run(long_request(service)))


@pytest.fixture
def job(service, undisturbed):
    return service.under_way(service.submit(long_request(service)))


def worker_of(service):
    return psutil.Process(service.log("worker started")[-1]["pid"])


def restart(service):
    service.start()
    service.ready()


@pytest.mark.parametrize("engines", [True, False], ids=["engines", "the job's own"])
def test_child_processes_are_killed(service, undisturbed, job, engines):
    stored = stored_runs(service, job)
    for child in worker_of(service).children():
        if is_engine(child) == engines:
            child.kill()
    assert_unharmed(service, [service], job, undisturbed, stored)
    assert service.get(f"/v1/jobs/{job}")["attempts"] == 1


def test_the_whole_service_is_killed(service, undisturbed, job):
    service.kill()
    stored, left_behind = stored_runs(service, job), set((service.data / "scratch").iterdir())
    restart(service)
    assert_unharmed(service, [service], job, undisturbed, stored)
    assert service.get(f"/v1/jobs/{job}")["attempts"] == 2
    assert left_behind and not any(path.exists() for path in left_behind)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "Ctrl-C"])
def test_a_clean_stop_leaves_nothing_behind_and_loses_no_run(service, undisturbed, job, how):
    family = service.family()
    assert service.stop(how) == 0
    until(lambda: not any(map(is_alive, family)), "the processes to end")
    assert not list((service.data / "scratch").iterdir())
    assert not (service.data / "stormfit.db-wal").exists()
    assert column(service, "SELECT status FROM jobs WHERE id = :job AND workers_lost = 0", job=job) == ["queued"]
    finished = list(runs_done([service], job))
    restart(service)
    assert_unharmed(service, [service], job, undisturbed, finished)


def test_the_api_is_killed_and_its_worker_follows(service, undisturbed, job):
    family = service.family()
    service.process.kill()
    until(lambda: not any(map(is_alive, family)), "the processes to end")
    stored = stored_runs(service, job)
    restart(service)
    assert_unharmed(service, [service], job, undisturbed, stored)


def test_a_job_that_is_cancelled_between_workers_keeps_its_best_model(service, job):
    worker_of(service).kill()
    stored = stored_runs(service, job)
    service.call("POST", f"/v1/jobs/{job}/cancel")
    assert service.end(job, "cancelled")["has_result"]
    assert 3 <= len(service.get(f"/v1/jobs/{job}/trials")) <= len(stored)


def test_a_job_that_keeps_losing_its_worker_fails(service):
    job = service.submit(service.sweep(50_000))
    for attempt in (1, 2):
        until(lambda attempt=attempt: service.log("job started", job=job, attempt=attempt), "the attempt")
        engines = worker_of(service).children()
        worker_of(service).kill()
        until(lambda engines=engines: not any(map(is_alive, engines)), "the engines to end")
    assert service.end(job, "failed")["error"]["code"] == "too_many_attempts"
    service.run(service.sweep(2))


def test_200_jobs_at_once(service):
    assert_burst_ends_correctly(service, [service])
