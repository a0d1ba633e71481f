"""What the tests of faults and of strain share."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
from sqlalchemy import text

from app.contents import Content
from app.settings import Settings
from app.store import tables, uploads
from app.store.database import Database
from stormfit.files import Upload
from stormfit.series.dataset import Column, Dataset
from stormfit.swmm.engine.runner import OUTPUT_LIMIT_BYTES
from tests.service import catchment
from tests.service.programs import until

LEASE_SECONDS = 3


def long_request(api):
    return api.request(catchment.SLOW, method={"name": "grnn", "samples": 64}, max_runs=100)


def is_engine(process):
    """Of a worker's children, only the engines have a limit on their files."""
    return process.rlimit(psutil.RLIMIT_FSIZE)[0] == OUTPUT_LIMIT_BYTES


def column(api, query, **values):
    database = Database(Settings(data=api.data, database_url=api.settings.get("database_url")))
    with database.read() as db:
        found = db.scalars(text(query), values).all()
    database.engine.dispose()
    return found


def stored_runs(api, job):
    """Every trial that a user has seen is among them."""
    trials = column(api, "SELECT number FROM trials WHERE job = :job", job=job)
    keys = column(api, "SELECT key FROM runs WHERE job = :job", job=job)
    assert len(keys) >= len(trials) > 0
    return keys


def runs_done(programs, job):
    return Counter(line["run"] for program in programs for line in program.log("run finished", job=job))


def assert_unharmed(api, workers, job, undisturbed, stored=()):
    api.end(job)
    assert api.outcome(job) == undisturbed
    endings = until(lambda: [line for worker in workers for line in worker.log("job ended", job=job)], "the log")
    assert len(endings) == 1
    done = runs_done(workers, job)
    assert not [key for key in stored if done[key] > 1], "a stored run was repeated"
    assert not any(column(api, f"SELECT job FROM {table}") for table in ("runs", "batches", "parts"))


def assert_burst_ends_correctly(api, workers, count=200):
    """Ten different jobs, each many times over, so that a result in the wrong job would show."""
    models = [catchment.model(imperviousness=share) for share in range(30, 80, 5)]
    simulation = api.request(kind="simulation", parameters=None, objective=None)
    requests = [simulation | {"model": api.add_model(model)} for model in models[:-1]]
    requests.append(api.request(model=api.add_model(models[-1]), max_runs=3))
    with ThreadPoolExecutor(count) as threads:
        jobs = list(threads.map(api.submit, requests * (count // 10)))
    results = [api.get(f"/v1/jobs/{api.end(job)['id']}/result") for job in jobs]
    assert results == results[:10] * (count // 10)
    for model, result in zip(models, results, strict=False):
        scores = result["scores"]["calibration"]
        assert abs(scores.get("before", scores)["nse"] - catchment.calibration_nse(model)) < 1e-4

    def endings():
        return [line["job"] for worker in workers for line in worker.log("job ended") if line["job"] in jobs]

    until(lambda: len(endings()) >= count, "the log")
    assert sorted(endings()) == sorted(set(jobs))


def peak_growth(process, action):
    """In bytes of resident memory."""
    before = peak = process.memory_info().rss
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(action)
        while not done.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
    done.result()
    return peak - before


def store_a_year(api):
    """A made-up year of 20 columns at one-minute steps, which is 168 MB. Returns its address."""
    times = np.arange(0, 365 * 86400, 60).astype("M8[s]")
    dataset = Dataset(tuple(Column(f"m{at}", times, np.arange(len(times)) + at / 100) for at in range(20)))
    fields = {"files": [], "columns": [], "warnings": []}
    database = Database(Settings(data=api.data))
    with database.write() as db:
        uploads.add(db, tables.datasets, Content("year", fields, [Upload(dataset.to_bytes(), "dataset")]))
    database.engine.dispose()
    return "/v1/datasets/year"


def twelve_reads(api, year, **filters):
    with ThreadPoolExecutor(12) as threads:
        return list(threads.map(lambda _: api.get(f"{year}/series", max_points=200, **filters), range(12)))
