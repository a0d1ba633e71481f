"""Stormfit beside DFO-LS and SPOTPY, in CPU time to the same fit.

    python -m benchmarks.compare [--cases FOLDER] [--peers DFO-LS DDS SCE-UA] [--budget RUNS] [--plot FILE]

FOLDER has a subfolder for each case: model.inp, its side files, observed.csv and spec.json, with the objective `nse`.
Without it, the cases are twins of made-up networks.

A case's target is the best NSE that any tool found, less 0.005. Stormfit runs as a service, and is charged the CPU time
of all its processes from upload to result. A peer is charged only its runs of the model.
"""

import argparse
import contextlib
import json
import math
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers import PEERS, BlackBox
from benchmarks.scaling import twin_of
from stormfit.calibration.spec import CalibrationSpec
from stormfit.client import Client
from stormfit.example import example
from stormfit.files import Upload
from stormfit.series.read import read_dataset
from stormfit.simulation.simulator import Simulator
from stormfit.swmm.engine.solver import simulate
from stormfit.swmm.model import read_model
from stormfit.work import Host, local_host
from tests.planning.support import planned
from tests.service.api import Api
from tests.twins.networks import MadeUpNetwork

MARGIN = 0.005
NETWORKS = {
    "made-up, 3 zones": MadeUpNetwork(3, 8, routing_seconds=1, seed=1),
    "made-up, 5 zones": MadeUpNetwork(5, 6, days=1, storms=2, routing_seconds=4, seed=2),
    "made-up sanitary": MadeUpNetwork(2, 6, days=3, storms=2, sanitary=True, routing_seconds=5, seed=3),
}


@dataclass(frozen=True)
class Attainment:
    nse: float
    runs: int
    cost: float
    """In plain runs."""


@dataclass(frozen=True)
class Case:
    name: str
    parameters: int
    plain_seconds: float
    target: float
    to_target: Attainment
    by_itself: Attainment
    traces: dict[str, list[float]]

    def runs_to_target(self, peer: str) -> int | None:
        return next((runs for runs, nse in enumerate(self.traces[peer], 1) if nse >= self.target), None)

    @property
    def best_peer(self) -> int:
        """A peer that missed the target is charged only the runs that it was given."""
        reached = [runs for peer in self.traces if (runs := self.runs_to_target(peer))]
        return min(reached or [len(trace) for trace in self.traces.values()])


class InThisProcess:
    """A runner whose CPU time is the plain run's, with nothing for passing it to another process."""

    def run(self, runs):
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            started = time.process_time()
            outputs = [simulate(run) for run in runs]
            self.seconds = time.process_time() - started
        return iter(outputs)


def measure(folder: Path, api: Api, host: Host, peers: list[str], budget: int) -> Case:
    model = read_model(Upload.from_path(folder / "model.inp"), [Upload.from_path(path) for path in folder.iterdir()])
    dataset, fields = (
        read_dataset([Upload.from_path(folder / "observed.csv")]),
        json.loads((folder / "spec.json").read_text()),
    )
    spec, engine = CalibrationSpec.model_validate(fields), InThisProcess()
    simulator = Simulator(planned(model, dataset, spec)[0], engine)
    plain = statistics.median((simulator.baseline(), engine.seconds)[1] for _ in range(3))

    def calibrate(target: float | None) -> Attainment:
        def spent() -> float:
            return sum(sum(process.cpu_times()[:4]) for process in api.family())

        # Other bytes each time, so that the service has stored and parsed nothing beforehand.
        tail = b"\n" * (target is None)
        uploads = (
            Upload(model.source.data + tail, "model.inp"),
            Upload((folder / "observed.csv").read_bytes() + tail, "observed.csv"),
        )
        with Client(api.url) as client:
            before = spent()
            stored = client.add_model(uploads[0], model.files)
            result = client.calibrate(stored, uploads[1], fields | {"target": target}).result()
        return Attainment(result.objective_after, result.runs.full, (spent() - before) / plain)

    by_itself, box = calibrate(None), BlackBox(model, dataset, spec, host)
    traces = {peer: box.run(peer, budget, by_itself.nse + MARGIN / 5) for peer in peers}
    target = max(by_itself.nse, *(trace[-1] for trace in traces.values())) - MARGIN
    return Case(folder.name, len(box.start), plain, target, calibrate(target), by_itself, traces)


def row(case: Case) -> str:
    peers = [case.runs_to_target(peer) or f">{len(trace)}" for peer, trace in case.traces.items()]
    reached = case.to_target.nse >= case.target
    ours = f"{case.to_target.cost:.1f} ({case.to_target.runs})" if reached else f"missed: {case.to_target.nse:.4f}"
    cells = [case.name, case.parameters, f"{case.plain_seconds:.2f}", f"{case.target:.4f}", ours]
    cells += [
        f"{case.by_itself.cost:.1f} ({case.by_itself.runs})",
        *peers,
        f"{case.best_peer / case.to_target.cost:.1f}" if reached else "",
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def plot(cases: list[Case], path: Path) -> None:
    from matplotlib.figure import Figure

    columns = min(len(cases), 3)
    rows = math.ceil(len(cases) / columns)
    figure = Figure((3.7 * columns, 3.1 * rows + 0.3), layout="constrained")
    for number, case in enumerate(cases, 1):
        axes = figure.add_subplot(rows, columns, number, title=case.name, xscale="log", yscale="log")
        for peer, trace in case.traces.items():
            axes.step(range(1, len(trace) + 1), [1 - nse for nse in trace], where="post", label=peer)
        for job, label, marker in (
            (case.to_target, "Stormfit, to the target", "o"),
            (case.by_itself, "Stormfit, stopping by itself", "*"),
        ):
            axes.plot(job.cost, 1 - job.nse, marker, color="black", markersize=8, label=label)
        axes.axhline(1 - case.target, color="grey", linestyle=":", label="Target")
        axes.set(xlabel="CPU time, in plain runs", ylabel="1 − NSE" if number % columns == 1 else "")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=Path)
    parser.add_argument("--peers", nargs="+", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--budget", type=int, default=200, help="the most runs for a peer")
    parser.add_argument("--plot", type=Path)
    arguments, cases = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch, local_host() as host, Api(Path(scratch)) as api:
        folder = arguments.cases or Path(scratch, "cases")
        for name, network in {} if arguments.cases else NETWORKS.items():
            twin_of(network, host).save(folder / name)
        with Client(api.ready().url) as client:
            client.calibrate(*example()).wait()  # Imports are not charged to the first case.
        heads = [
            "Case",
            "Parameters",
            "Plain run, s",
            "Target",
            "Stormfit (full runs)",
            "By itself",
            *arguments.peers,
            "Times cheaper",
        ]
        print("| " + " | ".join(heads) + " |\n" + "|---" * len(heads) + "|")
        for each in sorted(path for path in folder.iterdir() if path.is_dir()):
            cases.append(measure(each, api, host, arguments.peers, arguments.budget))
            print(row(cases[-1]), flush=True)
    ratios = [case.best_peer / case.to_target.cost for case in cases if case.to_target.nse >= case.target]
    print(
        f"\n{len(ratios)} of {len(cases)} reached, {statistics.geometric_mean(ratios):.1f} times cheaper in the mean."
    )
    if arguments.plot:
        plot(cases, arguments.plot)


if __name__ == "__main__":
    main()
