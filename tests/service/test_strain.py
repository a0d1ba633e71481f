"""A full disk, a greedy job, a stubborn job, and requests that are large or abandoned: none may harm the rest."""

import errno
import io
import os
import socket
import sqlite3
import subprocess
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import numpy as np
import psutil
import pytest

from tests.service import catchment
from tests.service.api import Api
from tests.service.faults import (
    assert_unharmed,
    is_engine,
    long_request,
    peak_growth,
    runs_done,
    store_a_year,
    twelve_reads,
)
from tests.service.programs import Program, is_alive, until


@pytest.fixture
def small_disk(tmp_path):
    """A file system of our own, as the service's data folder."""
    (folder := tmp_path / "data").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder):
    """Keeps on writing, so that what others delete gives them no room."""
    ballast, going = folder / "ballast", [True]

    def fill():
        with ballast.open("wb", buffering=0) as file:
            while going:
                try:
                    file.write(bytes(2**16))
                except OSError as error:
                    assert error.errno == errno.ENOSPC
                    time.sleep(0.001)

    with ThreadPoolExecutor(1) as thread:
        filling = thread.submit(fill)
        try:
            until(lambda: not os.statvfs(folder).f_bavail, "the disk to fill")
            yield
        finally:
            going.clear()
            filling.result()
            ballast.unlink()


def test_a_full_disk_makes_a_job_wait_and_is_named(tmp_path, small_disk):
    with Api(tmp_path, processes=2, lease_seconds=1, max_attempts=1) as api:
        request = long_request(api.ready())
        finished = api.run(request)
        undisturbed, job = api.outcome(finished), api.under_way(api.submit(request))
        # More than SQLite's log can take in the room that it has already.
        days = np.datetime64("2000-01-01") + np.arange(30_000)
        wide = (
            "time" + "".join(f",m{at}" for at in range(30)) + "".join(f"\n{day}{',1' * 30}" for day in days)
        ).encode()
        uploads = {
            "models": {"model": catchment.model(title="x" * 900)},
            "datasets": {"observed": wide},
        }
        with filled(small_disk):
            assert api.refusal("GET", "/health", 503)["code"] == "disk_full"
            for path, files in uploads.items():
                assert api.refusal("POST", f"/v1/{path}", 503, files=files)["code"] == "disk_full"
            deleted = api.http.delete(f"/v1/jobs/{finished}")
            assert deleted.status_code == 204 or deleted.json()["code"] == "disk_full"
            assert api.http.get(f"/v1/jobs/{finished}").status_code == (404 if deleted.is_success else 200)
            time.sleep(1)
            assert api.get(f"/v1/jobs/{job}")["status"] == "running"
        assert_unharmed(api.ready(), [api], job, undisturbed)
        api.run(api.sweep(40, catchment.SLOW))
        assert not api.log(level="error")


def test_a_worker_for_runs_only_helps_and_its_full_disk_holds_nothing_up(
    tmp_path, small_disk, postgresql, redis_server
):
    shared = {"database_url": postgresql.new_database(), "broker_url": redis_server.url[:-1] + "2", "processes": 1}
    with (
        Api(tmp_path / "api", "--no-worker", **shared) as api,
        Program(tmp_path, "worker", "--runs-only", **shared) as cheap,
    ):
        until(lambda: cheap.log("worker started"), "the worker")
        assert api.ready(workers=0).refusal("GET", "/health", 503)["code"] == "no_worker"
        job = api.submit(api.sweep(10_000, catchment.SLOW))
        with Program(tmp_path / "worker", "worker", **shared):
            until(lambda: runs_done([cheap], job), "a run on the cheap machine")
            with filled(small_disk):
                until(lambda: api.get("/health")["full_disks"] == 1, "the full disk to show")
                api.under_way(job, len(api.get(f"/v1/jobs/{job}/trials")) + 60)
            api.call("POST", f"/v1/jobs/{job}/cancel")
            api.end(job, "cancelled")
        assert {trial["status"] for trial in api.get(f"/v1/jobs/{job}/trials")} == {"ok"}
        assert not cheap.log("job started")


def test_a_job_that_passes_its_memory_limit_fails_alone(tmp_path):
    with Api(tmp_path, processes=2, job_memory_mb=350) as api:
        small = long_request(api.ready())
        undisturbed = api.outcome(api.run(small))
        # Four years of flows at one-minute steps.
        years = catchment.model().replace(b"05/03/2024", b"05/03/2028").replace(b"00:05:00", b"00:01:00")
        gauges = [catchment.GAUGES[0] | {"id": f"copy{number}"} for number in range(8)]
        events = [{"start": "2024-05-01T00:00:00", "end": "2028-05-01T00:00:00"}]
        large = api.submit(api.sweep(100, model=api.add_model(years), gauges=gauges, events=events))
        beside = api.submit(small)
        failed = api.end(large, "failed")
        assert (failed["error"]["code"], failed["attempts"]) == ("out_of_memory", 1)
        assert "350 MiB" in failed["error"]["detail"] and "shorter record" in failed["error"]["detail"]
        assert_unharmed(api, [api], beside, undisturbed)
        assert len(api.log("worker started")) == api.get(f"/v1/jobs/{beside}")["attempts"] == 1


def job_process(api):
    """Frozen, it stands for a stage that never looks at the cancel."""
    children = psutil.Process(api.log("worker started")[-1]["pid"]).children()
    return max((each for each in children if not is_engine(each)), key=lambda each: each.num_threads())


def test_a_job_that_does_not_heed_a_cancel_is_ended_and_may_still_deliver_its_best(api):
    job = api.under_way(api.submit(api.request(**catchment.ENDLESS)))
    (stubborn := job_process(api)).suspend()
    api.call("POST", f"/v1/jobs/{job}/cancel")
    ended = api.end(job, "cancelled")
    assert not ended["has_result"]
    stubborn.resume()
    late = until(lambda: (state := api.get(f"/v1/jobs/{job}"))["has_result"] and state, "the result")
    assert (late["error"], late["finished_at"]) == (None, ended["finished_at"])
    assert api.get(f"/v1/jobs/{job}/result")["stop_reason"] == "cancelled"


def test_a_cancel_ends_the_process_of_a_job_that_has_nothing_to_deliver(api):
    job = api.submit(api.request(0.001))
    until(lambda: api.get(f"/v1/jobs/{job}")["progress"]["stage"] not in ("queued", "starting"), "the first run")
    (stubborn := job_process(api)).suspend()
    api.call("POST", f"/v1/jobs/{job}/cancel")
    assert api.end(job, "cancelled")["error"]["code"] == "cancelled"
    until(lambda: not is_alive(stubborn), "its process to end")


def test_a_finished_sweep_leaves_no_free_pages(api):
    job = api.run(api.sweep(150))
    until(lambda: api.log("job ended", job=job), "the log")
    with closing(sqlite3.connect(api.data / "stormfit.db")) as db:
        until(lambda: db.execute("PRAGMA freelist_count").fetchone() == (0,), "the pages to be given back")


def test_small_reads_of_a_large_dataset_take_little_memory(api):
    year = store_a_year(api)
    for filters in ({}, {"column": "m7"}):
        assert peak_growth(api.process, lambda filters=filters: twelve_reads(api, year, **filters)) < 300e6
    rows = api.get(f"{year}/series", column="m7", **{"from": "1970-07-01T00:00", "to": "1970-07-01T00:01"})
    assert [row["value"] for row in rows] == [181 * 1440 + 0.07, 181 * 1440 + 1.07]
    api.call("DELETE", year, 204)


def zipped(model):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.inp", model)
    return {"model": ("model.zip", buffer.getvalue())}


@pytest.mark.parametrize(
    ("section", "piece", "times", "named"),
    [
        (b"TIMESERIES", b"a\n", 5_000_001, "5,000,000"),
        (b"JUNCTIONS", b"a\n", 2_000_001, "2,000,000"),
        (b"TAGS", b"[TAGS]\n", 100_001, "section headers"),
        (b"JUNCTIONS", b"a ", 500_001, "million characters"),
    ],
)
def test_a_model_is_refused_by_its_lines(api, section, piece, times, named):
    files = zipped(catchment.model() + b"[%b]\n" % section + piece * times)
    assert named in api.refusal("POST", "/v1/models", 413, files=files)["detail"]


def test_an_abandoned_upload_stops_being_read(tmp_path):
    with Api(tmp_path, "--no-worker") as api:
        (reader,) = api.ready(workers=0).process.children()
        reader.suspend()  # As if the model took for ever to read.
        request = api.http.build_request("POST", "/v1/models", files=zipped(catchment.model()))
        head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        with socket.create_connection((request.url.host, request.url.port)) as client:
            client.sendall(f"POST /v1/models HTTP/1.1\r\n{head}\r\n".encode() + request.read())
            time.sleep(1)
        until(lambda: not is_alive(reader), "the reading to end")
        assert api.get("/v1/models")["total"] == 0
        api.add_model(catchment.model())

        (reader,) = api.process.children()
        reader.suspend()
        with ThreadPoolExecutor(1) as thread:
            thread.submit(api.http.post, "/v1/models", files=zipped(catchment.model(title="Another")))
            time.sleep(0.5)
            assert api.stop() == 0
