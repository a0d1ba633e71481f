"""How a sweep scales: over the cores of `stormfit serve`, and over workers that share PostgreSQL and Redis.

python -m benchmarks.service_scaling [--runs 1000] [--worker-runs 200]
"""

import argparse
import contextlib
import tempfile
import time
from pathlib import Path

import psutil
from swmm.toolkit import solver

from tests.service import catchment
from tests.service.api import Api
from tests.service.faults import is_engine
from tests.service.programs import PostgreSQL, Program, Redis

STEP = 1.6
"""The routing step at which a run of the made-up catchment takes about 0.3 s."""


def cpu_seconds(*processes):
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def overhead(worker):
    """The CPU seconds of a worker and its jobs' processes, without its engines."""
    return sum(sum(process.cpu_times()[:2]) for process in worker.family() if not is_engine(process))


def sweep(api, runs):
    request, started = api.sweep(runs, STEP), time.perf_counter()
    job = api.submit(request)
    while api.get(f"/v1/jobs/{job}", wait=60)["status"] in ("queued", "running"):
        pass
    trials = api.get(f"/v1/jobs/{api.end(job)['id']}/trials")
    return time.perf_counter() - started, job, trials


def plain_loop(folder, trials):
    paths, started = [str(folder / f"plain.{ending}") for ending in ("inp", "rpt", "out")], time.perf_counter()
    for trial in trials:
        values = 40 * trial["subcatchment.imperviousness"], 200 * trial["subcatchment.width"]
        Path(paths[0]).write_bytes(catchment.model(STEP, *values))
        solver.swmm_open(*paths)
        solver.swmm_start(1)
        solver.swmm_stride(10**9)
        solver.swmm_end()
        solver.swmm_close()
    return time.perf_counter() - started


def against_a_plain_loop(folder, runs):
    with Api(folder / "embedded", processes=2, log_level="info") as api:
        seconds, _, trials = sweep(api.ready(), runs)
    plain = plain_loop(folder, trials)
    print(f"{runs} runs of {plain / runs:.2f} s: plain loop {plain:.1f} s, through HTTP on 2 cores {seconds:.1f} s")
    print(f"  {plain / seconds:.2f} times as fast")


def over_workers(folder, runs):
    with contextlib.ExitStack() as stack:
        postgresql, redis = (stack.enter_context(contextlib.closing(kind())) for kind in (PostgreSQL, Redis))
        settings = {"database_url": postgresql.new_database(), "broker_url": redis.url, "log_level": "info"}
        api, workers, timed = stack.enter_context(Api(folder / "api", "--no-worker", **settings)), [], []
        server = psutil.Process(postgresql.process.pid)

        def spent():
            return [cpu_seconds(server, *server.children()), *map(overhead, workers)]

        for count in (1, 2):
            workers.append(stack.enter_context(Program(folder / str(count), "worker", "--processes", 1, **settings)))
            sweep(api.ready(workers=count), 6)
            before = spent()
            timed.append(sweep(api, runs))
            database, *own = ((after - was) / runs * 1000 for was, after in zip(before, spent(), strict=True))
        (one, _, alone), (two, job, together) = timed
        leading = own[[bool(worker.log("job started", job=job)) for worker in workers].index(True)]
    print(f"{runs} runs: one worker {one:.1f} s, two workers {two:.1f} s")
    print(f"  {one / two:.2f} times as fast; trials {'identical' if alone == together else 'DIFFER'}")
    print(f"  CPU for each run: the job's worker {leading:.1f} ms, other worker {sum(own) - leading:.1f} ms, ", end="")
    print(f"PostgreSQL {database:.1f} ms")
    print(f"  so one job can keep {1000 / leading:.0f} processes busy for each second that a run takes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--worker-runs", type=int, default=200)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        against_a_plain_loop(Path(scratch), arguments.runs)
        over_workers(Path(scratch), arguments.worker_runs)
