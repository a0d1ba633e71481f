"""How a calibration's cost grows with the number of zones, and with the length of the record. All data is made up.

python -m benchmarks.scaling [zones] [year]
"""

import sys
from datetime import timedelta

import psutil

from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.result import CalibrationResult
from stormfit.calibration.spec import CalibrationSpec
from stormfit.simulation.simulate import simulate
from stormfit.simulation.spec import SimulationSpec
from stormfit.swmm.model import read_model
from stormfit.work import Host, local_host
from tests.twins.networks import MadeUpNetwork
from tests.twins.twin import Twin, make_twin

SEEDS = range(3)


def cpu_seconds() -> float:
    """Of this process and all that it has started."""
    return sum(sum(each.cpu_times()[:4]) for each in (psutil.Process(), *psutil.Process().children(recursive=True)))


def twin_of(network: MadeUpNetwork, host: Host, storm_hours: float | None = None) -> Twin:
    gauges = [{"column": meter, "link": meter, "variable": "flow"} for meter in network.meters]
    storms = [
        {"start": str(start), "end": str(start + timedelta(hours=storm_hours or 1))} for start in network.storm_starts()
    ]
    return make_twin(read_model(network.upload()), gauges, host, network.seed, events=storms if storm_hours else None)


def measure(label: str, twin: Twin, host: Host) -> CalibrationResult:
    start = cpu_seconds()
    simulate(twin.model, None, SimulationSpec(gauges=twin.spec["gauges"], events=twin.spec["events"]), host)
    plain = cpu_seconds() - start
    result = calibrate(twin.model, twin.dataset, CalibrationSpec.model_validate(twin.spec), host).result
    cost, scores = (cpu_seconds() - start) / plain - 1, result.scores["calibration"]
    print(
        f"| {label} | {len(result.parameters)} | {scores.before.nse:.3f} | {scores.after.nse:.4f} | {result.runs.full} "
        f"| {plain:.1f} | {cost:.1f} |",
        flush=True,
    )
    return result


def main() -> None:
    wanted = sys.argv[1:] or ["zones", "year"]
    print(
        "| Case | Parameters | NSE before | After | Full runs | Plain run, s | Cost in plain runs |\n|---|" + "---|" * 6
    )
    with local_host() as host:
        for zones, seed in [(zones, seed) for zones in (3, 15) for seed in SEEDS if "zones" in wanted]:
            measure(
                f"{zones} zones, seed {seed}", twin_of(MadeUpNetwork(zones, routing_seconds=5, seed=seed), host), host
            )
        if "year" in wanted:
            year = MadeUpNetwork(days=365, storms=10, showers=90, routing_seconds=20)
            measure("A year, 10 scored storms", twin_of(year, host, storm_hours=10), host)


if __name__ == "__main__":
    main()
