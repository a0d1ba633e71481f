"""A small made-up model, and the stock engine to check our runs against."""

import contextlib
import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from pyswmm import Output
from swmm.toolkit import solver

from stormfit.files import Blob, Upload
from stormfit.swmm.engine.run import Probe, Run
from stormfit.swmm.engine.runfile import RunFile, settings
from stormfit.swmm.model import read_model

OUTLET = (Probe("link", "C2", "flow"),)
STORM = (1, 3, 8, 4, 2, 1)
"""Millimetres in ten minutes."""
SECTIONS = {
    "TITLE": "Made-up catchment",
    "OPTIONS": """\
FLOW_UNITS     LPS
INFILTRATION   HORTON
FLOW_ROUTING   KINWAVE
START_DATE     06/01/2020
START_TIME     00:00:00
END_DATE       06/01/2020
END_TIME       06:00:00
REPORT_STEP    00:05:00
WET_STEP       00:05:00
ROUTING_STEP   60""",
    "RAINGAGES": "RG1  VOLUME  0:10  1.0  TIMESERIES  Design",
    "SUBCATCHMENTS": """\
;;Name  Gauge  Outlet  Area  Imperv  Width  Slope  Curb
S1      RG1    J1      4     50      200    1      0    ; the old town
S2      RG1    J2      6     40      250    1.5    0""",
    "SUBAREAS": "S1  0.013  0.2  1.5  5  25  OUTLET\nS2  0.013  0.2  1.5  5  25  OUTLET",
    "INFILTRATION": "S1  75  8  4  7  0\nS2  75  8  4  7",
    "JUNCTIONS": "J1  102  3\nJ2  101  3",
    "OUTFALLS": "O1  100  FREE",
    "CONDUITS": "C1  J1  J2  100  0.013  0  0\nC2  J2  O1  100  0.013  0  0",
    "XSECTIONS": "C1  CIRCULAR  1  0  0  0\nC2  CIRCULAR  1.2  0  0  0",
    "TIMESERIES": "\n".join(f"Design  1:{10 * at:02}  {depth}" for at, depth in enumerate(STORM)),
    "REPORT": "SUBCATCHMENTS ALL\nNODES ALL\nLINKS ALL",
}
RAIN_FILE = "".join(f"ST1 2020 6 1 1 {10 * at} {depth}\n" for at, depth in enumerate(STORM))
SERIES_FILE = "".join(f"06/01/2020 1:{10 * at:02} {depth}\n" for at, depth in enumerate(STORM))


def inp(options="", **sections):
    """The model's text, with more options, and with sections replaced, added or (if None) left out."""
    merged = SECTIONS | {"OPTIONS": f"{SECTIONS['OPTIONS']}\n{options}"} | sections
    return "".join(f"[{name}]\n{text}\n\n" for name, text in merged.items() if text is not None)


def from_rain_file(path="rain.dat", **sections):
    return inp(RAINGAGES=f'RG1 VOLUME 0:10 1.0 FILE "{path}" ST1 MM', **sections)


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def load(text, files=None):
    uploads = [Upload(as_bytes(content), name) for name, content in (files or {}).items()]
    return read_model(Upload(as_bytes(text), "model.inp"), uploads)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return Upload(buffer.getvalue(), "project.zip")


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def run_of(model, probes=OUTLET, edits=None, **fields):
    run_file = RunFile(model)
    return Run((*run_file.parts(edits or {}), Blob(settings({}, probes).encode())), run_file.files, probes, **fields)


def ours(host, model, probes=OUTLET, edits=None):
    (output,) = host.runner.run([run_of(model, probes, edits)])
    assert output.error is None
    return output.values


def stock(text, files=None, link="C2"):
    """The times and flows of a link, from the engine run on these very bytes."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, content in {**(files or {}), "stock.inp": text}.items():
            Path(name).write_bytes(as_bytes(content))
        solver.swmm_run("stock.inp", "stock.rpt", "stock.out")
        with Output("stock.out") as output:
            flows = output.link_series(link, "flow_rate")
    return np.array(list(flows), "datetime64[s]"), np.array(list(flows.values()))
