"""How long `stormfit serve` keeps its users waiting: to start, to cancel, under load and during large uploads.

python -m benchmarks.service_latency
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import numpy as np
import psutil

from app.settings import Settings
from app.store import jobs
from app.store.database import Database
from stormfit.api.resources import JOB_REQUEST
from stormfit.example import example
from tests.service import catchment
from tests.service.api import Api
from tests.service.faults import assert_burst_ends_correctly, peak_growth, store_a_year, twelve_reads
from tests.service.programs import Program, command, until

POLLERS, POLL_SECONDS, STORED_JOBS = 50, 20, 10_000
ENDLESS = {"step": 1.6, "method": {"name": "grnn", "samples": 4096}, "max_runs": 5000}


@contextmanager
def timed(what):
    started = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - started:.2f} s", flush=True)


def seconds_to_get(api, path):
    started = time.perf_counter()
    api.call("GET", path, 200)
    return time.perf_counter() - started


def the_example(api):
    model, observed, spec = example()
    files = {"model": (model.name, model.data), "observed": (observed.name, observed.data)}
    with timed("the bundled example, as the first job, from upload to result"):
        job = api.call("POST", "/v1/calibrations", files=files, data={"spec": spec.model_dump_json(exclude_unset=True)})
        api.get(f"/v1/jobs/{api.end(job.json()['id'])['id']}/result")


def idle(api):
    def spent():
        return sum(sum(process.cpu_times()[:2]) for process in api.family())

    before = spent()
    time.sleep(20)
    print(f"idle: {(spent() - before) / 20:.1%} of a core")


def pollers(api):
    request = JOB_REQUEST.validate_python(api.request())
    with Database(Settings(data=api.data)).write() as db:
        for _ in range(STORED_JOBS):
            jobs.end(db, jobs.add(db, request, request.model, (), None).id, "succeeded")
    job = api.under_way(api.submit(api.request(**ENDLESS)))
    paths = [f"/v1/jobs/{job}"] * 3 + [f"/v1/jobs/{job}/trials", "/v1/jobs"]

    def poll(client):
        first = time.perf_counter() + client / POLLERS
        for second in range(POLL_SECONDS):
            time.sleep(max(0, first + second - time.perf_counter()))
            yield seconds_to_get(api, paths[client % len(paths)])

    with ThreadPoolExecutor(POLLERS) as threads:
        waits = np.concatenate(list(threads.map(lambda client: list(poll(client)), range(POLLERS)))) * 1000
    print(
        f"{POLLERS} clients polling a job, its trials and the list of {STORED_JOBS} jobs, with both cores calibrating:"
    )
    print(f"  median {np.median(waits):.0f} ms, 99th percentile {np.percentile(waits, 99):.0f} ms, no error")
    with timed("from cancel to the best model so far"):
        api.call("POST", f"/v1/jobs/{job}/cancel")
        assert api.end(job, "cancelled")["has_result"]


def large_uploads(api):
    times = np.datetime64("2010-01-01T00:00") + np.arange(1_500_000) * np.timedelta64(5, "m")
    stamps = np.datetime_as_string(times).tolist()
    rain = (f"long {t[5:7]}/{t[8:10]}/{t[:4]} {t[11:]} {at % 7 / 10:.9f}\n" for at, t in enumerate(stamps))
    model = catchment.model().replace(b"[TIMESERIES]\n", b"[TIMESERIES]\n" + "".join(rain).encode())
    rows = "".join(["time,flow\n", *(f"{t},{at % 997 / 10}\n" for at, t in enumerate(stamps[:1_000_000]))]).encode()
    for what, add, data in (
        (f"a {len(model) / 1e6:.0f} MB model", api.add_model, model),
        ("1 million rows", api.add_dataset, rows),
    ):
        with timed(f"upload of {what}"), ThreadPoolExecutor(1) as thread:
            upload, waits = thread.submit(add, data), []
            while not wait([upload], 0.05).done:
                waits.append(seconds_to_get(api, "/health"))
            upload.result()
        print(f"  the slowest other request meanwhile: {max(waits) * 1000:.0f} ms")


def cancels(api):
    """At moments that fall in different stages of each job."""
    training = {"kind": "training", "dataset": api.add_dataset(catchment.record(20_000)), "flow": "flow_m3s"}
    requests = {
        "calibration": api.request(**ENDLESS),
        "sweep": api.sweep(10_000, catchment.SLOW),
        "simulation": api.request(0.01, kind="simulation", parameters=None, objective=None),
        "training": training | {"rain": ["rain_mm"], "method": {"name": "bpnn", "hidden": 200}},
    }
    for kind, request in requests.items():
        ends = []
        for delay in (0.1, 0.5, 1, 2, 4, 8):
            job = api.submit(request)
            time.sleep(delay)
            started = time.perf_counter()
            api.call("POST", f"/v1/jobs/{job}/cancel")
            state = api.get(f"/v1/jobs/{job}", wait=60)
            ends.append(f"{time.perf_counter() - started:.2f}{'' if state['has_result'] else ' (no result)'}")
        print(f"seconds from a cancel to the end of a {kind}: {', '.join(ends)}")


def small_reads(api):
    year = store_a_year(api)
    with timed("twelve reads at once of 200 points from each of 20 columns, of a year by the minute"):
        growth = peak_growth(api.process, lambda: twelve_reads(api, year))
    print(f"  the API grew by {growth / 1e6:.0f} MB")


def recovery(api):
    """With the worker frozen and not dead, so that only its lease can tell."""
    job = api.under_way(api.submit(api.request(**ENDLESS)))
    with Program(api.folder / "second", "worker", data=api.data) as second:
        api.ready(workers=2)
        with Database(Settings(data=api.data)).write():  # So that it does not freeze while it holds SQLite's lock.
            psutil.Process(api.log("worker started")[0]["pid"]).suspend()
        with timed("from a worker's silence to its job's first run elsewhere"):
            until(lambda: second.log("job started", job=job))
            done = len(second.log("run finished"))
            until(lambda: len(second.log("run finished")) > done)


if __name__ == "__main__":
    with timed("stormfit --help"):
        command("--help")
    with tempfile.TemporaryDirectory() as folder, Api(folder, processes=2, log_level="info") as service:
        with timed("stormfit serve, from an empty folder to healthy"):
            service.ready()
        the_example(service)
        idle(service)
        with timed("200 small jobs at once"):
            assert_burst_ends_correctly(service, [service])
        small_reads(service)
        cancels(service)
        large_uploads(service)
        pollers(service)
        recovery(service)
