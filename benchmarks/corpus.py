"""Takes a folder of other people's models through upload, a run and a short twin calibration.

    python -m benchmarks.corpus --folder FOLDER

FOLDER has a subfolder for each model, with model.inp and its side files. The stock engine runs a copy of each as it
is, writing any file that the model asks for, so use only models that you trust.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from swmm.toolkit import output, shared_enum

from stormfit.arrays import moment
from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.spec import CalibrationSpec
from stormfit.errors import InputError
from stormfit.files import Blob, Upload
from stormfit.series.dataset import Column, Dataset
from stormfit.study.spec import Event
from stormfit.swmm.catalogue.available import list_parameters
from stormfit.swmm.catalogue.entries import CATALOGUE
from stormfit.swmm.engine.run import Probe, Run
from stormfit.swmm.engine.runfile import RunFile, settings
from stormfit.swmm.engine.verify import verify_model
from stormfit.swmm.model import read_model
from stormfit.swmm.options import period_options
from stormfit.swmm.period import with_options
from stormfit.work import local_host
from tests.planning.support import propose

STOCK = "from swmm.toolkit import solver; solver.swmm_run('model.inp', 'stock.rpt', 'stock.out')"
REPORT_ALL = b"\n[OPTIONS]\nTHREADS 1\n[REPORT]\nSUBCATCHMENTS ALL\nNODES ALL\nLINKS ALL\n"
# The first of these that moves the outflow is the twin's hidden change.
CANDIDATES = (
    "subcatchment.imperviousness",
    "subcatchment.width",
    "rdii.short_r",
    "dwf.baseline",
    "lid.soil_porosity",
    "lid.surface_berm_height",
    "lid.pavement_permeability",
    "lid.storage_seepage",
    "conduit.roughness",
)
TRUE_FACTOR = 0.8
SLOW_SECONDS = 0.5


def probes_of(model):
    network = model.network
    nodes = {} if model.options.routing == "NONE" else network.nodes
    kinds = (("subcatchment", network.subcatchments, "runoff"), ("node", nodes, "inflow"))
    kinds += (("link", network.links if nodes else {}, "flow"),)
    return tuple(
        Probe(kind, row.tokens[0], variable) for kind, rows, variable in kinds for row in sorted(rows.values())
    )


def stock_series(folder):
    """Runoff, node inflow and link flow in the engine's order, read by the toolkit's own reader."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(folder, Path(scratch) / "model", copy_function=shutil.copyfile))
        copy.chmod(0o700)
        (copy / "model.inp").write_bytes((folder / "model.inp").read_bytes() + REPORT_ALL)
        subprocess.run([sys.executable, "-c", STOCK], cwd=copy, check=True, capture_output=True)
        handle = output.init()
        output.open(handle, str(copy / "stock.out"))
        last = output.get_times(handle, shared_enum.Time.NUM_PERIODS) - 1
        readers = (
            (output.get_subcatch_series, shared_enum.SubcatchAttribute.RUNOFF_RATE),
            (output.get_node_series, shared_enum.NodeAttribute.TOTAL_INFLOW),
            (output.get_link_series, shared_enum.LinkAttribute.FLOW_RATE),
        )
        counts = output.get_proj_size(handle)
        series = [
            np.array(read(handle, index, attribute, 0, last), np.float32)
            for (read, attribute), count in zip(readers, counts, strict=False)
            for index in range(count)
        ]
        output.close(handle)
    return np.column_stack(series)


def run(host, model, probes, edits=None):
    run_file = RunFile(model)
    parts = (*run_file.parts(edits or {}), Blob(settings({}, probes).encode()))
    (answer,) = host.runner.run([Run(parts, run_file.files, probes)])
    if answer.error:
        raise InputError(answer.error)
    return answer


def largest_outflow(model, probes, whole):
    """Its column. Where no outfall moves, that of the liveliest series."""
    outfalls = model.document.named("OUTFALLS")
    outlets = [at for at, probe in enumerate(probes) if probe.element == "node" and probe.name.upper() in outfalls]
    ranges = np.ptp(whole.values, axis=0)
    return max(outlets if ranges[outlets].any() else range(len(probes)), key=lambda at: ranges[at])


def shortened(model, whole, column):
    """A slow model ends soon after its peak."""
    if whole.seconds <= SLOW_SECONDS:
        return model
    steps, options = max(12, round(1.3 * whole.values[:, column].argmax())), model.options
    end = int(whole.times[min(steps, len(whole.times) - 1)])
    return model.with_document(with_options(model.document, period_options(options.start, options.report_start, end)))


def twin(host, model, probes, whole):
    """Made-up readings at the largest outflow, from the model with one parameter changed."""
    column, ranges = largest_outflow(model, probes, whole), np.ptp(whole.values, axis=0)
    model, probe = shortened(model, whole, column), probes[column]
    for name in CANDIDATES:
        entry = CATALOGUE[name]
        edits = {entry.cell(row): f"{entry.values([row])[0] * TRUE_FACTOR:.7g}" for row in entry.rows(model)}
        if not edits:
            continue
        truth = run(host, model, (probe,), edits)
        if np.abs(truth.values[:-1, 0] - whole.values[: len(truth.times) - 1, column]).max() > 1e-3 * ranges[column]:
            break
    else:
        return "no parameter moves the outflow", []
    dataset = Dataset((Column("made_up", truth.times.astype("datetime64[s]"), truth.values[:, 0].astype(float)),))
    gauges = [{"column": "made_up", probe.element: probe.name, "variable": probe.variable}]
    spec = CalibrationSpec(
        gauges=gauges, parameters=[{"name": name, "min": 0.5, "max": 1.5}], max_runs=5, target=0.9999, objective="nse"
    )
    while True:
        try:
            warnings = propose(model, dataset, spec).warnings
            break
        except InputError as error:
            if error.code == "nothing_to_fit" and not spec.events:  # The outflow is at capacity all through the storm.
                spec.events = [Event(start=moment(truth.times[0]), end=moment(truth.times[-1]))]
            elif "`accept`" in error.detail:
                spec.accept.append(error.code)
            else:
                raise
    result = calibrate(model, dataset, spec, host).result
    scores = result.scores["calibration"]
    summary = f"{name} x{result.parameters[0].value:.3f}, NSE {scores.before.nse:.3f} to {scores.after.nse:.4f}"
    return summary + "".join(f"\n    {each.code}: {each.detail}" for each in warnings), spec.accept


def folders_asked_for(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("names", nargs="*", help="only these models")
    arguments = parser.parse_args()
    folders = [path.parent for path in sorted(arguments.folder.glob("*/model.inp"))]
    return [folder for folder in folders if folder.name in arguments.names or not arguments.names]


def read_folder(folder):
    return read_model(Upload.from_path(folder / "model.inp"), [Upload.from_path(path) for path in folder.iterdir()])


def main():
    folders = folders_asked_for(__doc__)
    passed, accepted = Counter(), {}
    with local_host(1) as host:
        for folder in folders:
            print(folder.name, end=": ", flush=True)
            try:
                model = read_folder(folder)
                verify_model(model, host.runner.pool)
                list_parameters(model)
                probes = probes_of(model)
                whole = run(host, model, probes)
                checks = {
                    "uploaded": True,
                    "byte-identical": model.document.to_bytes() == model.source.data,
                    "same series as the stock engine": np.array_equal(whole.values, stock_series(folder)),
                }
                passed.update(name for name, ok in checks.items() if ok)
                print("".join(f"NOT {name}; " for name, ok in checks.items() if not ok), end="")
                summary, accept = twin(host, model, probes, whole)
            except Exception as error:
                print(f"FAILED: {error!r}")
                continue
            print(summary)
            passed["twin calibrated" if "NSE" in summary else summary] += 1
            if accept:
                accepted[folder.name] = accept
    for name, count in passed.items():
        print(f"{name}: {count} of {len(folders)}")
    for name, codes in accepted.items():
        print(f"{name} needs accept: {', '.join(codes)}")


if __name__ == "__main__":
    main()
