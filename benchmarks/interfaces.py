"""Times each feature through HTTP, the client and the command line, on small and large made-up inputs.

    python -m benchmarks.interfaces [--cpu]

A cell is one try, from the request to the answer in hand, against a warm `stormfit serve` on this machine. A command's
time runs from its start to its files, so it holds the uploads and the report too.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.learning import made_up_sewer
from stormfit.client import Client
from stormfit.files import Upload
from stormfit.swmm.model import read_model
from stormfit.work import local_host
from tests.service.api import Api
from tests.service.programs import COMMAND, environment
from tests.twins.networks import MadeUpNetwork
from tests.twins.twin import make_twin

SIZES = {
    "small": (MadeUpNetwork(zones=1, pipes=4, days=1, storms=3, routing_seconds=30), 2000),
    "large": (MadeUpNetwork(zones=8, pipes=25, days=3, storms=3, routing_seconds=30, report_minutes=1), 200_000),
}
TRAINING = {"flow": "flow", "rain": ["rain"], "inputs": ["temp"], "mode": "forecast", "method": "dynamic_regression"}
SWEEP_RUNS, MOST_RUNS = 8, 10
HEADINGS = "\n| Feature | Input | HTTP | Client | Command, `--server` | Command, local |\n|---|---|--:|--:|--:|--:|"
Way = Callable[[], object]


def write_inputs(folder: Path, network: MadeUpNetwork, rows: int) -> str:
    gauges = [{"column": link, "link": link, "variable": "flow"} for link in network.meters]
    with local_host() as host:
        twin = make_twin(read_model(network.upload()), gauges, host)
    twin.spec["max_runs"] = MOST_RUNS
    twin.save(folder)
    columns = made_up_sewer(rows).columns
    record = pd.DataFrame({f"{each.name} ({each.unit})": each.values for each in columns}, columns[0].times)
    record.to_csv(folder / "record.csv", index_label="time", float_format="%.3f")
    (folder / "training.json").write_text(json.dumps(TRAINING))
    readings = sum(len(column.times) for column in twin.dataset.columns)
    return (
        f"{network.zones * network.pipes} subcatchments and as many pipes, {network.days:g} d, {len(gauges)} gauge(s), "
        f"{readings:,} readings, {len(twin.spec['parameters'])} parameters, at most {MOST_RUNS} full runs; "
        f"a record of {rows:,} rows"
    )


def command(folder: Path, *arguments: str) -> None:
    subprocess.run([*COMMAND, *arguments], cwd=folder, env=environment(), check=True, stdout=subprocess.DEVNULL)


def new_name() -> str:
    """Uploads are stored by name and content, so this keeps one from being a repeat."""
    return uuid.uuid4().hex


def features(api: Api, client: Client, folder: Path) -> dict[str, list[Way]]:
    """The ways to each: HTTP, the client and, where there is a command, that with and without --server."""
    inp, record = (folder / "model.inp").read_bytes(), (folder / "record.csv").read_bytes()
    model, observed = client.add_model(folder / "model.inp"), client.add_dataset(folder / "observed.csv")
    weather, spec = client.add_dataset(folder / "record.csv"), json.loads((folder / "spec.json").read_text())
    study, ids = {"gauges": spec["gauges"], "events": spec["events"]}, {"model": model.id, "dataset": observed.id}
    sweep = study | {"parameters": spec["parameters"], "samples": SWEEP_RUNS}
    jobs: dict[str, str] = {}

    def job(kind: str, request: dict[str, object]) -> object:
        jobs[kind] = api.run({"kind": kind, **request})
        return api.get(f"/v1/jobs/{jobs[kind]}/result")

    def commands(*arguments: str) -> list[Way]:
        return [partial(command, folder, *arguments, "--quiet", *where) for where in (["--server", api.url], [])]

    def predictor() -> str:
        return next(client.predictors()).id

    calibrate = ("calibrate", "model.inp", "observed.csv", "--spec", "spec.json")
    return {
        "Upload the model": [lambda: api.add_model(inp, new_name()), lambda: client.add_model(Upload(inp, new_name()))],
        "Upload the record": [
            lambda: api.add_dataset(record, new_name()),
            lambda: client.add_dataset(Upload(record, new_name())),
        ],
        "Proposal": [
            lambda: api.call("POST", "/v1/proposals", json={"kind": "calibration", **ids, **spec}),
            lambda: client.propose(model, observed, spec),
            *commands(*calibrate, "--propose"),
        ],
        "Calibration": [
            lambda: job("calibration", ids | spec),
            lambda: client.calibrate(model, observed, spec).result(),
            *commands(*calibrate),
        ],
        f"Sweep of {SWEEP_RUNS} runs": [
            lambda: job("sweep", ids | sweep),
            lambda: client.sweep(model, observed, sweep).result(),
        ],
        "Simulation": [
            lambda: job("simulation", ids | study),
            lambda: client.simulate(model, observed, study).result(),
        ],
        "Training (dynamic regression)": [
            lambda: job("training", {"dataset": weather.id, **TRAINING}),
            lambda: client.train(weather, TRAINING).result(),
            *commands("train", "record.csv", "--spec", "training.json"),
        ],
        "Prediction of the record": [
            lambda: api.call("POST", f"/v1/predictors/{predictor()}/predictions", json={"dataset": weather.id}),
            lambda: client.predict(predictor(), weather),
        ],
        "Series of the calibration": [
            lambda: api.call("GET", f"/v1/jobs/{jobs['calibration']}/series"),
            lambda: client.job(jobs["calibration"]).series(),
        ],
        "Series of the training": [
            lambda: api.call("GET", f"/v1/jobs/{jobs['training']}/series"),
            lambda: client.job(jobs["training"]).series(),
        ],
        "Report of the calibration": [
            lambda: api.call("GET", f"/v1/jobs/{jobs['calibration']}/report.html"),
            lambda: client.job(jobs["calibration"]).download("report.html"),
        ],
    }


def cpu_seconds(api: Api) -> float:
    """Of this process, the commands that it has run, and the service."""
    total = sum(os.times()[:4])
    for process in api.family():
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def timed(way: Way, clock: Callable[[], float]) -> float:
    start = clock()
    way()
    return clock() - start


def first_steps(api: Api, folder: Path, clock: Callable[[], float]) -> dict[str, float]:
    def over_http() -> None:
        names = {"model": "model.inp", "observed": "observed.csv", "spec": "spec.json"}
        parts = {field: (name, (folder / "example" / name).read_bytes()) for field, name in names.items()}
        api.get(f"/v1/jobs/{api.end(api.call('POST', '/v1/calibrations', files=parts).json()['id'])['id']}/result")

    command(folder, "example")
    example = ("example/model.inp", "example/observed.csv", "--spec", "example/spec.json", "--quiet")
    return {
        "The example over HTTP, as the service's first job": timed(over_http, clock),
        "The example from the command line (median of 3)": statistics.median(
            timed(partial(command, folder, "calibrate", *example), clock) for _ in range(3)
        ),
        "`stormfit --help` (median of 5)": statistics.median(
            timed(partial(command, folder, "--help"), clock) for _ in range(5)
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cpu", action="store_true", help="the CPU time of all processes, for a busy machine")
    by_cpu = parser.parse_args().cpu
    with tempfile.TemporaryDirectory() as scratch:
        root, started = Path(scratch), time.perf_counter()
        with Api(root / "service", log_level="warning") as api, Client(api.ready().url) as client:
            clock = partial(cpu_seconds, api) if by_cpu else time.perf_counter
            healthy = clock() - sum(os.times()[:4]) if by_cpu else clock() - started
            print(f"| First steps | {'CPU seconds' if by_cpu else 'Seconds'} |\n|---|--:|")
            for name, seconds in {"`stormfit serve`, until healthy": healthy, **first_steps(api, root, clock)}.items():
                print(f"| {name} | {seconds:.2f} |", flush=True)
            inputs = {size: write_inputs(root / size, *made) for size, made in SIZES.items()}
            # Once untimed, so that no column pays for the service's lazy imports.
            for http, *_ in features(api, client, root / "small").values():
                http()
            print(HEADINGS)
            ways = {size: features(api, client, root / size) for size in SIZES}
            for feature in ways["small"]:
                for size in SIZES:
                    cells = [f"{timed(way, clock):.2f}" for way in ways[size][feature]]
                    print(f"| {feature} | {size} | {' | '.join([*cells, '–', '–'][:4])} |", flush=True)
    print("", *(f"{size.capitalize()}: {text}." for size, text in inputs.items()), sep="\n")


if __name__ == "__main__":
    main()
