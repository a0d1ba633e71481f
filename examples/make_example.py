"""Writes the bundled example's made-up observations: the model with another width and slope, plus a little noise."""

from pathlib import Path

import numpy as np

from stormfit.example import TRUE_SLOPE, TRUE_WIDTH, example
from stormfit.files import Upload
from stormfit.simulation.simulate import simulate
from stormfit.simulation.spec import SimulationSpec
from stormfit.swmm.model import read_model
from stormfit.work import local_host

NOISE = 0.005


def main() -> None:
    source, _, spec = example()
    truth = source.data.replace(b"27.23    5      0.2", f"27.23 {TRUE_WIDTH} {TRUE_SLOPE}".encode())
    with local_host() as host:
        outcome = simulate(read_model(Upload(truth, source.name)), None, SimulationSpec(gauges=spec.gauges), host)
    flow = next(series for series in outcome.series if series.name == "simulated")
    noisy = flow.values * (1 + NOISE * np.random.default_rng(0).standard_normal(len(flow.values)))
    rows = [
        f"{time},{value:.3f}\n"
        for time, value in zip(flow.times.tolist(), noisy, strict=True)
        if any(event.overlaps(time, time) for event in spec.events or [])
    ]
    folder = Path(__file__).parents[1] / "stormfit" / "example_files"
    (folder / "observed.csv").write_text("time,outlet (L/s)\n" + "".join(rows), newline="\n")


if __name__ == "__main__":
    main()
