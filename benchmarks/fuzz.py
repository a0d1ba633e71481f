"""Posts damaged files to a service of its own, runs jobs on those that it takes, and counts the answers.

    python -m benchmarks.fuzz [--seconds 180] [--seed 0] [--models FOLDER] [--tables FOLDER ...] [KIND ...]

The files begin as the tests' made-up ones. `--models` adds a folder with a subfolder for each model, and `--tables` a
folder of observation files. The exit code is 1 after any 5xx answer or internal error; each is printed with its seed.
"""

import argparse
import contextlib
import io
import itertools
import json
import random
import re
import sys
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

from stormfit.study.review import CODES
from tests.series.support import SAMPLES
from tests.service.api import Api
from tests.swmm.support import RAIN_FILE, SERIES_FILE, inp, zipped
from tests.swmm.test_properties import SEEDS, damaged

KINDS = ("models", "zips", "tables", "workbooks")
NUMBER = re.compile(r"(?<![\w./:-])-?\d+\.?\d*(?![\w/:])")
EXTREMES = ("0", "-1", "1e-30", "0.000001", "0.5", "1", "100", "101", "-9999", "1e9", "1e30", "-1e29", "nan", "")
JOB_SECONDS = 10
LARGEST_SEED_BYTES = 200_000


def with_extremes(text, chance):
    """Leaves the layout whole, so that more files reach a job."""
    for _ in range(chance.choice([1, 1, 2, 4, 12])):
        if number := NUMBER.search(text, chance.randrange(len(text) + 1)):
            text = text[: number.start()] + chance.choice(EXTREMES) + text[number.end() :]
    return text


def with_other_lines(text, chance):
    lines = text.split("\n")
    first, last = sorted(chance.randrange(len(lines) + 1) for _ in range(2))
    piece = lines[first:last]
    lines[first:last] = chance.choice([[], piece * 2, piece[::-1], piece[:: chance.randint(2, 9)]])
    return "\n".join(lines)


def with_other_bytes(data, chance):
    for _ in range(chance.choice([1, 2, 8])):
        at = chance.randrange(len(data) + 1)
        data = data[:at] + chance.randbytes(chance.choice([0, 1, 1, 4])) + data[at + chance.choice([1, 1, 4, 400]) :]
    return data


def mutated(data, chance):
    if chance.random() < 0.1:
        return with_other_bytes(data, chance)
    change = chance.choice([with_extremes, with_extremes, with_other_lines, damaged])
    return change(data.decode("latin-1"), chance).encode("latin-1", "replace")


def mutated_workbook(data, chance):
    if not data.startswith(b"PK") or chance.random() < 0.2:
        return with_other_bytes(data, chance)
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    name = chance.choice([name for name in parts if re.search("sheet|content.xml|Strings|styles|workbook", name)])
    parts[name] = mutated(parts[name], chance)
    return zipped(parts).data


def readings(start, end):
    """Made-up flow, depth and rain, with three storms between the two moments."""
    start, end = np.datetime64(start, "s"), np.datetime64(end, "s")
    times = np.arange(start, end, max((end - start) // 150 // 60, np.timedelta64(1, "s")) * 60)
    wave = np.sin(np.linspace(0, 3 * np.pi, len(times))) ** 8
    rows = (f"{at},{5 * each:.3f},{each / 3:.3f},{each:.1f}\n" for at, each in zip(times, wave, strict=True))
    return ("time,q,d,rain\n" + "".join(rows)).encode()


class Fuzzer:
    def __init__(self, api, projects, tables):
        self.api, self.projects, self.counts, self.faults, self.case = api, projects, Counter(), [], ""
        self.workbooks = [data for data in tables if data.startswith((b"PK", b"\xd0\xcf"))]
        self.tables = [data for data in tables if data not in self.workbooks]
        self.tables += [readings("2020-06-01", "2020-06-03")] * len(self.tables)
        self.model = self.ask("model", "POST", "/v1/models", files={"model": ("model.inp", inp())})

    def ask(self, what, method, path, **options):
        answer = self.api.http.request(method, path, **options)
        self.counts[f"{what} {answer.status_code}"] += 1
        if answer.status_code >= 500:
            self.faults.append(f"{self.case}: {method} {path}: {answer.text[:200]}")
        return answer.json() if answer.is_success and "json" in answer.headers["content-type"] else None

    def try_one(self, kind, seed):
        self.case, chance = f"{kind} {seed}", random.Random(f"{kind} {seed}")
        if kind in ("models", "zips"):
            model = self.ask("upload", "POST", "/v1/models", files=self._project(kind, chance))
            if not model:
                return
            self.ask("read", "GET", f"/v1/models/{model['id']}/parameters")
            data = readings(model["summary"]["start"], model["summary"]["end"])
            dataset = self.ask("readings", "POST", "/v1/datasets", files={"observed": ("made_up.csv", data)})
        else:
            seeds, change = (self.tables, mutated) if kind == "tables" else (self.workbooks, mutated_workbook)
            options = chance.choice([{}, {}, {"day_first": True}, {"time_zone": "Europe/London"}])
            files = {"observed": ("damaged", change(chance.choice(seeds), chance))}
            dataset = self.ask("upload", "POST", "/v1/datasets", files=files, data={"options": json.dumps(options)})
            model = self.model
        if dataset:
            self.ask("read", "GET", f"/v1/datasets/{dataset['id']}/series?max_points=20")
            self._calibrate(model, dataset, chance, kind in ("tables", "workbooks"))

    def _project(self, kind, chance):
        files = dict(chance.choice(self.projects))
        if kind == "models" or chance.random() < 0.5:
            name = chance.choice(["model.inp"] * 2 + list(files))
            files[name] = mutated(files[name], chance)
        if kind == "models":
            return [("model" if name == "model.inp" else "files", (name, data)) for name, data in files.items()]
        data = zipped({chance.choice(["", "a/", "a\\b\\", "ü/"]) + name: data for name, data in files.items()}).data
        if chance.random() < 0.6:  # Mostly in the directory at the end, since a checksum guards the rest.
            at = chance.choice([0, data.index(b"PK\x01\x02"), data.index(b"PK\x01\x02")])
            data = data[:at] + with_other_bytes(data[at:], chance)
        return {"model": ("project.zip", data)}

    def _calibrate(self, model, dataset, chance, needs_rain):
        elements = self.ask("read", "GET", f"/v1/models/{model['id']}/elements") or {}
        columns = [column["name"] for column in dataset["columns"]]
        places = [{kind: name} for kind, names in elements.items() for name in names[-3:]] or [{}]
        gauges = [{"column": column, **chance.choice(places)} for column in columns[: chance.randint(1, 2)]]
        if "node" in gauges[-1] and len(gauges) > 1:
            gauges[-1]["variable"] = "depth"
        job = {"kind": "calibration", "model": model["id"], "dataset": dataset["id"], "gauges": gauges, "max_runs": 4}
        job |= {"utc_offset": 0, "accept": [code for code in CODES if code != "long_run" and chance.random() < 0.9]}
        job["period"] = chance.choice([None, None, "per_event"])
        if chance.random() < (0.8 if needs_rain else 0.3):
            rain = {"column": columns[-1], "stamp": "end", "form": chance.choice([None, "intensity", "cumulative"])}
            job["rain"] = [rain | {"rain_gauge": name} for name in model["summary"]["rain_gauges"][:2]]
        if self.ask("proposal", "POST", "/v1/proposals", json=job):
            self._follow(self.ask("submission", "POST", "/v1/jobs", json=job))

    def _follow(self, job):
        if not job:
            return
        path = f"/v1/jobs/{job['id']}"
        if (job := self.api.get(path, wait=JOB_SECONDS))["status"] in ("queued", "running"):
            self.api.call("POST", f"{path}/cancel")
            job = self.api.get(path, wait=60)
        code = job["error"]["code"] if job["error"] else ""
        self.counts[f"job {job['status']} {code}".strip()] += 1
        if code == "internal_error" or job["status"] == "running":
            self.faults.append(f"{self.case}: job {job['status']}: {job['error']}")
        for part in ("result", "series", "metrics", "model.zip", "report.html") if job["has_result"] else ():
            self.ask("read", "GET", f"{path}/{part}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--seconds", type=float, default=180, help="for each kind")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--models", type=Path)
    parser.add_argument("--tables", type=Path, action="append", default=[])
    arguments = parser.parse_args()
    side_files = {"rain.dat": RAIN_FILE.encode(), "series.dat": SERIES_FILE.encode()}
    projects = [{"model.inp": text.encode(), **side_files} for text in SEEDS]
    if arguments.models:
        folders = [path.parent for path in sorted(arguments.models.glob("*/model.inp"))]
        theirs = [{path.name: path.read_bytes() for path in sorted(folder.iterdir())} for folder in folders]
        projects = projects * 10 + [each for each in theirs if len(each["model.inp"]) < LARGEST_SEED_BYTES]
    paths = [path for folder in (SAMPLES, *arguments.tables) for path in sorted(folder.iterdir())]
    tables = [path.read_bytes() for path in paths if path.suffix not in ("", ".json")]
    with tempfile.TemporaryDirectory() as folder, Api(folder, "--processes", 1) as api:
        fuzzer = Fuzzer(api.ready(), projects, tables)
        for kind in arguments.kinds or KINDS:
            fuzzer.counts, deadline = Counter(), time.monotonic() + arguments.seconds
            for seed in itertools.takewhile(lambda _, end=deadline: time.monotonic() < end, itertools.count()):
                fuzzer.try_one(kind, arguments.seed + seed)
            print(f"{kind}: " + ", ".join(f"{name}: {n}" for name, n in sorted(fuzzer.counts.items())), flush=True)
        for line in (Path(folder) / "log").read_text().splitlines():
            with contextlib.suppress(ValueError, KeyError):
                print(json.loads(line)["exception"][-900:], end="\n\n")
    print("\n".join(fuzzer.faults) or "No 5xx answer and no internal error.")
    sys.exit(bool(fuzzer.faults))


if __name__ == "__main__":
    main()
