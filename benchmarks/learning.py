"""Accuracy and speed of the learned models.

    python benchmarks/learning.py auto methods monthly starts --records FOLDER
    python benchmarks/learning.py large

FOLDER holds ubaye_snow.csv, odet_rain.csv and sanitary_sewer_15min.csv, which docs/learning.md describes.
`large` needs no files: its record is made up.
"""

import argparse
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil

from stormfit.files import Upload
from stormfit.learning.methods.registry import METHODS
from stormfit.learning.predictor import Predictor
from stormfit.learning.result import TrainingResult
from stormfit.learning.spec import TrainingSpec
from stormfit.learning.train import train
from stormfit.series.dataset import Column, Dataset
from stormfit.series.read import read_dataset
from stormfit.work import Outcome, local_host

DAILY = {"flow": "flow_m3s", "rain": ["precip_mm"], "inputs": ["temp_c"], "test_from": "2013-01-01T00:00:00"}
SEWER = {"flow": "flow_m3s", "rain": ["precip_mm"], "test_from": "2008-03-28T00:00:00"}
# The record, the spec, and the best test NSE of untuned scikit-learn models.
ROWS = {
    "Ubaye forecast": ("ubaye_snow", DAILY | {"mode": "forecast"}, 0.969),
    "Ubaye simulation": ("ubaye_snow", DAILY, 0.866),
    "Odet forecast": ("odet_rain", DAILY | {"mode": "forecast"}, 0.983),
    "Odet simulation": ("odet_rain", DAILY, 0.951),
    "Sewer forecast": ("sanitary_sewer_15min", SEWER | {"mode": "forecast", "lead_steps": 4}, 0.968),
    "Sewer simulation": ("sanitary_sewer_15min", SEWER, 0.877),
}
YEAR_OF_5_MINUTES = 365 * 288


@dataclass
class Bench:
    records: Path | None
    processes: int

    def read(self, name: str) -> Dataset:
        if self.records is None:
            raise SystemExit("Give --records.")
        return read_dataset([Upload.from_path(self.records / f"{name}.csv")])

    def train(self, dataset: Dataset, spec: dict) -> tuple[Outcome[TrainingResult], str]:
        """With the time taken, the start of the child processes included."""
        wall, cpu = time.perf_counter(), sum(os.times()[:4])
        with local_host(self.processes) as host:
            outcome = train(dataset, TrainingSpec(**spec), host)
        return outcome, f"{time.perf_counter() - wall:.0f} s, {sum(os.times()[:4]) - cpu:.0f} s of CPU"


def cell(result: TrainingResult) -> str:
    peaks = [each.scores.peak_error for each in result.storms if each.use == "test"]
    typical = f", {np.median(np.abs([each for each in peaks if each is not None])):.0f}%" if peaks else ""
    return f"{result.scores.test.nse:.3f} ({result.scores.test.peak_error:+.0f}%{typical})"


def auto(bench: Bench) -> None:
    """Test NSE (error of the highest peak, median absolute error of the storms' peaks)."""
    ratios = []
    for row, (record, spec, best) in ROWS.items():
        outcome, took = bench.train(bench.read(record), spec)
        result = outcome.result
        ratios.append((1 - result.scores.test.nse) / (1 - best))
        persistence = f"{result.baselines.persistence.nse:.3f}" if result.baselines else ""
        members = ", ".join(sorted({each.method for each in result.leaderboard if each.weight}))
        print(
            f"| {row} | {persistence} | {best} | {cell(result)} | {ratios[-1]:.2f} | {members} | {took} |", flush=True
        )
    print(f"Unexplained variance against the best, geometric mean: {np.exp(np.log(ratios).mean()):.3f}")


def methods(bench: Bench) -> None:
    """Each method with its defaults, and SVR as in its paper."""
    paper = {"method": {"name": "svr", "kernel": "rbf", "c": 2}, "residual": False, "transform": "none"}
    print("| Method |", " | ".join(ROWS), "|")
    with local_host(bench.processes) as host:
        for name, fields in ({name: {"method": name} for name in METHODS} | {"svr as in its paper": paper}).items():
            jobs = [(bench.read(record), TrainingSpec(**spec | fields)) for record, spec, _ in ROWS.values()]
            print(f"| {name} |", " | ".join(cell(train(*job, host).result) for job in jobs), "|", flush=True)


def monthly(bench: Bench) -> None:
    """A simulation of the Odet's months, with the defaults and with the paper's plain networks."""
    for residual in (None, False):
        for name in ("rbf", "clustered_rbf"):
            spec = DAILY | {"step": "month", "method": name, "residual": residual}
            result = bench.train(bench.read("odet_rain"), spec)[0].result
            scores = " | ".join(f"{each.nse:.3f}" for _, each in result.scores)
            print(f"| {name} | residual={residual} | {len(result.clusters) or ''} | {scores} |", flush=True)


def cut(dataset: Dataset, rows: slice, without: str | None = None) -> Dataset:
    columns = (each for each in dataset.columns if each.name != without)
    return Dataset(tuple(replace(each, times=each.times[rows], values=each.values[rows]) for each in columns))


def starts(bench: Bench) -> None:
    """Simulations of 16 windows of the test period, each alone, against the same rows with all their history."""
    for record, spec, length, first in (
        ("odet_rain", DAILY, 700, 30),
        ("ubaye_snow", DAILY, 700, 30),
        ("sanitary_sewer_15min", SEWER, 960, 96),
    ):
        dataset = bench.read(record)
        predictor = Predictor.from_bytes(bench.train(dataset, spec)[0].files["predictor.npz"])
        whole, times = predictor.predict(dataset), dataset.columns[0].times
        begins = np.linspace(np.searchsorted(times, np.datetime64(spec["test_from"])), len(times) - length, 16)
        for without in (spec["flow"], None):
            early, marked, unmarked = [], [], []
            for begin in begins.astype(int):
                alone = predictor.predict(cut(dataset, slice(begin, begin + length), without))
                flow = whole.values[np.searchsorted(whole.times, alone.times)]
                errors = abs(alone.values - flow) / np.maximum(flow, flow.mean() / 5)
                early.append(errors[:first].mean())
                marked.append(alone.warming_up.sum() * predictor.layout.steps.days)
                unmarked.append(errors[~alone.warming_up].max(initial=0))
            figures = f"{np.mean(early):.0%} | {np.median(marked):.0f} | {max(unmarked):.0%}"
            print(f"| {record} | {'no' if without else 'yes'} | {figures} |", flush=True)


def made_up_sewer(rows: int) -> Dataset:
    random = np.random.default_rng(0)
    times = np.datetime64("2015-01-01T00:00:00") + np.arange(rows) * np.timedelta64(300, "s")
    days = np.arange(rows) / 288
    rain = (np.convolve(random.random(rows) < 0.001, np.ones(48))[:rows] > 0) * random.exponential(0.2, rows)
    temperature = 12 - 8 * np.cos(2 * np.pi * days / 365.25) + random.normal(0, 1, rows)
    wetness = np.convolve(rain, 0.999 ** np.arange(4000))[:rows]
    storm = np.convolve(
        rain * (0.3 + wetness / (wetness + temperature.clip(1))), np.arange(200) * 0.9 ** np.arange(200)
    )
    flow = (10 + 3 * np.sin(2 * np.pi * days) + storm[:rows]) * random.normal(1, 0.03, rows)
    columns = {"flow": (flow, "L/s"), "rain": (rain, "mm"), "temp": (temperature, "degC")}
    return Dataset(tuple(Column(name, times, values, unit) for name, (values, unit) in columns.items()))


@contextmanager
def peak_memory() -> Iterator[list[int]]:
    """Of this process and its children together."""
    peak, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            family = {os.getpid(), *(each.pid for each in psutil.Process().children())}
            sizes = [each.info["memory_info"] for each in psutil.process_iter(["memory_info"]) if each.pid in family]
            peak[0] = max(peak[0], sum(each.rss for each in sizes if each))

    threading.Thread(target=watch, daemon=True).start()
    yield peak
    done.set()


def large(bench: Bench) -> None:
    """`auto` on 500,000 made-up rows, and then a year of predictions."""
    dataset = made_up_sewer(500_000)
    year = cut(dataset, slice(-YEAR_OF_5_MINUTES, None))
    for mode in ({"mode": "forecast", "lead_steps": 12}, {"mode": "simulation"}):
        with peak_memory() as peak:
            outcome, took = bench.train(dataset, {"flow": "flow", "rain": ["rain"], "inputs": ["temp"]} | mode)
        print(
            f"{mode['mode']}: trained in {took}, {peak[0] / 1e9:.2f} GB, test NSE {outcome.result.scores.test.nse:.4f}"
        )
        wall, cpu = time.perf_counter(), time.process_time()
        count = len(Predictor.from_bytes(outcome.files["predictor.npz"]).predict(year).values)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{mode['mode']}: {count:,} predictions in {wall:.2f} s, {cpu:.2f} s of CPU", flush=True)


def main() -> None:
    parts = {each.__name__: each for each in (auto, methods, monthly, starts, large)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--records", type=Path)
    parser.add_argument("--processes", type=int, default=2)
    arguments = parser.parse_args()
    for name in arguments.parts:
        print(f"\n{name}: {parts[name].__doc__}")
        parts[name](Bench(arguments.records, arguments.processes))


if __name__ == "__main__":
    main()
