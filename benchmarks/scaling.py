"""How a calibration's cost, memory and waiting grow with its size. All data is made up.

python -m benchmarks.scaling [zones] [year] [subcatchments] [memory] [waiting]
"""

import json
import os
import pickle
import resource
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path

import psutil

from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.result import CalibrationResult
from stormfit.calibration.spec import CalibrationSpec
from stormfit.series.dataset import Dataset
from stormfit.simulation.simulate import simulate
from stormfit.simulation.spec import SimulationSpec
from stormfit.swmm.engine.run import Output, Run, Runner
from stormfit.swmm.model import read_model
from stormfit.work import Host, local_host
from tests.twins.networks import MadeUpNetwork
from tests.twins.twin import Twin, make_twin

SEEDS = range(3)


def cpu_seconds() -> float:
    """Of this process and all that it has started."""
    return sum(sum(each.cpu_times()[:4]) for each in (psutil.Process(), *psutil.Process().children(recursive=True)))


def table(*titles: str) -> None:
    print("\n| " + " | ".join(titles) + " |\n|" + "---|" * len(titles))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def twin_of(network: MadeUpNetwork, host: Host, storm_hours: float | None = None) -> Twin:
    gauges = [{"column": meter, "link": meter, "variable": "flow"} for meter in network.meters]
    storms = [
        {"start": str(start), "end": str(start + timedelta(hours=storm_hours or 1))} for start in network.storm_starts()
    ]
    return make_twin(read_model(network.upload()), gauges, host, network.seed, events=storms if storm_hours else None)


def plain_run(twin: Twin, host: Host) -> None:
    simulate(twin.model, None, SimulationSpec(gauges=twin.spec["gauges"], events=twin.spec["events"]), host)


def calibrated(twin: Twin, host: Host) -> CalibrationResult:
    return calibrate(twin.model, twin.dataset, CalibrationSpec.model_validate(twin.spec), host).result


def fit(result: CalibrationResult) -> tuple[object, ...]:
    scores = result.scores["calibration"]
    return len(result.parameters), f"{scores.before.nse:.3f} to {scores.after.nse:.4f}", result.runs.full


def warm_up(host: Host) -> None:
    """Starting engines and loading code are no part of a job's cost in a running service."""
    calibrated(twin_of(MadeUpNetwork(pipes=20, days=1, routing="KINWAVE", routing_seconds=60), host), host)


def costs(cases: dict[str, MadeUpNetwork], storm_hours: float | None = None) -> None:
    table("Case", "Parameters", "NSE", "Full runs", "Plain run, s", "CPU time, s", "In plain runs")
    with local_host() as host:
        warm_up(host)
        for label, network in cases.items():
            twin, start = twin_of(network, host, storm_hours), cpu_seconds()
            plain_run(twin, host)
            plain = cpu_seconds() - start
            result = calibrated(twin, host)
            cost = cpu_seconds() - start - plain
            row(label, *fit(result), f"{plain:.2f}", f"{cost:.1f}", f"{cost / plain:.1f}")


def zones() -> None:
    sizes = [(zones, seed) for zones in (3, 15) for seed in SEEDS]
    costs({f"{zones} zones, seed {seed}": MadeUpNetwork(zones, routing_seconds=5, seed=seed) for zones, seed in sizes})


def year() -> None:
    costs({"A year, 10 scored storms": MadeUpNetwork(days=365, storms=10, showers=90, routing_seconds=20)}, 10)


def subcatchments() -> None:
    """Ten times the land and pipes, above the same five gauges."""
    network = MadeUpNetwork(zones=5, routing="KINWAVE", routing_seconds=60)
    sizes = [(size, seed) for size in (500, 5000) for seed in SEEDS]
    costs({f"{size} subcatchments, seed {seed}": replace(network, pipes=size // 5, seed=seed) for size, seed in sizes})


def memory() -> None:
    """The peak of a process that reads a stored dataset, calibrates and sends its outcome, as a job's does."""
    network = MadeUpNetwork(50, 1, 365, 40, 60, routing="STEADY", routing_seconds=60, report_minutes=1)
    cases = {
        "Runoff, the whole year as one event": (network, ["gauges", "events", "parameters"]),
        "Sanitary, only `gauges` given": (replace(network, sanitary=True), ["gauges"]),
    }
    table("A year at 1 minute, 50 gauges", "Parameters", "NSE", "Full runs", "CPU time, s", "Peak, GB")
    for label, (each, fields) in cases.items():
        spawned = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
        with tempfile.TemporaryDirectory() as folder, spawned as processes:
            processes.submit(_store_twin, each, fields, Path(folder)).result()
            row(label, *processes.submit(_calibrate_stored, each, Path(folder)).result())


def _store_twin(network: MadeUpNetwork, fields: list[str], folder: Path) -> None:
    with local_host(1) as host:
        twin = twin_of(network, host)
    (folder / "dataset").write_bytes(twin.dataset.to_bytes())
    (folder / "spec").write_text(json.dumps({name: twin.spec[name] for name in fields}))


def _calibrate_stored(network: MadeUpNetwork, folder: Path) -> tuple[object, ...]:
    dataset, spec = Dataset.from_bytes((folder / "dataset").read_bytes()), json.loads((folder / "spec").read_text())
    with local_host(2) as host, Path(os.devnull).open("wb") as parent:
        outcome, cost = calibrate(read_model(network.upload()), dataset, CalibrationSpec(**spec), host), cpu_seconds()
        pickle.dump(outcome, parent, pickle.HIGHEST_PROTOCOL)
    return *fit(outcome.result), f"{cost:.0f}", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f}"


@dataclass
class TimingRunner:
    """Does runs one at a time, and keeps the CPU seconds of those that were passed together."""

    runner: Runner
    batches: list[list[float]] = field(default_factory=list)
    overhead: float = 0

    def run(self, runs: Iterable[Run]) -> Iterator[Output]:
        self.batches.append(seconds := [])
        for run in runs:
            own, start = time.thread_time(), cpu_seconds() - time.process_time()
            (output,) = self.runner.run([run])
            seconds.append(cpu_seconds() - time.process_time() - start)
            self.overhead += time.thread_time() - own
            yield output


def waiting() -> None:
    """In plain runs. The critical path is the job's own CPU time, and the longest of each batch of runs."""
    cases = {
        "6 storms in 3 days": MadeUpNetwork(5, 8, 3, 6, routing_seconds=2),
        "9 storms in 6 days": MadeUpNetwork(3, 10, 6, 9, 3, routing_seconds=2, seed=1),
        "12 storms in 30 days": MadeUpNetwork(4, 8, 30, 12, 10, routing_seconds=10, seed=2),
    }
    table(
        "Dynamic wave", "Parameters", "NSE", "Full runs", "Plain run, s", "CPU time", "Critical path", "Wall, 2 cores"
    )
    with local_host(2) as host:
        warm_up(host)
        for label, network in cases.items():
            twin, plain, timed = twin_of(network, host), TimingRunner(host.runner), TimingRunner(host.runner)
            plain_run(twin, replace(host, runner=plain))
            twin, start = replace(twin, spec={"gauges": twin.spec["gauges"]}), time.thread_time()
            calibrated(twin, replace(host, runner=timed))
            own, start = time.thread_time() - start - timed.overhead, time.perf_counter()
            result, unit = calibrated(twin, host), max(map(sum, plain.batches))
            wall = time.perf_counter() - start
            spent = own + sum(map(sum, timed.batches)), own + sum(map(max, timed.batches)), wall
            row(label, *fit(result), f"{unit:.1f}", *(f"{seconds / unit:.1f}" for seconds in spent))


if __name__ == "__main__":
    measurements = {each.__name__: each for each in (zones, year, subcatchments, memory, waiting)}
    for name in sys.argv[1:] or measurements:
        measurements[name]()
