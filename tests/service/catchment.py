"""A made-up catchment, with observations that the stock engine gives for known parameters."""

import math
import tempfile
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
from pyswmm import Output
from swmm.toolkit import solver
from swmm.toolkit.shared_enum import LinkAttribute

START = datetime(2024, 5, 1)
STORM_HOURS = (2, 26, 50)
RAIN = {
    START + timedelta(hours=hour, minutes=10 * at): depth * size
    for hour, size in zip(STORM_HOURS, (1, 1.6, 1.3), strict=True)
    for at, depth in enumerate((0.5, 1.5, 4, 2.5, 1, 0.5))
}
TRUE_IMPERVIOUSNESS, TRUE_WIDTH = 52.0, 300.0
GAUGES = [{"column": "outlet", "link": "C2", "variable": "flow", "unit": "L/s"}]
PARAMETERS = [
    {"name": "subcatchment.imperviousness", "mode": "scale", "min": 0.5, "max": 2},
    {"name": "subcatchment.width", "mode": "scale", "min": 0.3, "max": 3},
]
EVENTS = [
    {
        "start": (START + timedelta(hours=hour)).isoformat(),
        "end": (START + timedelta(hours=hour + 8)).isoformat(),
        "use": use,
    }
    for hour, use in zip(STORM_HOURS, ("calibration", "calibration", "validation"), strict=True)
]
SPEC = {"gauges": GAUGES, "parameters": PARAMETERS, "events": EVENTS, "objective": "nse"}
QUICK, SLOW = 60, 5
"""Routing steps: a run takes a few milliseconds, or about a tenth of a second."""
ENDLESS = {"step": SLOW, "method": {"name": "grnn", "samples": 4096}, "max_runs": 5000}


def model(step=QUICK, imperviousness=40.0, width=200.0, title="Made-up catchment"):
    rain = "\n".join(f"storms {time:%m/%d/%Y %H:%M} {depth:g}" for time, depth in RAIN.items())
    return f"""[TITLE]
{title}

[OPTIONS]
FLOW_UNITS LPS
INFILTRATION HORTON
FLOW_ROUTING KINWAVE
START_DATE 05/01/2024
END_DATE 05/03/2024
END_TIME 12:00:00
REPORT_STEP 00:05:00
WET_STEP 00:01:00
DRY_STEP 01:00:00
ROUTING_STEP {step}

[RAINGAGES]
RG1 VOLUME 0:10 1.0 TIMESERIES storms

[SUBCATCHMENTS]
S1 RG1 J1 6 {imperviousness} {width} 0.8 0

[SUBAREAS]
S1 0.014 0.2 1.0 4.0 25 OUTLET

[INFILTRATION]
S1 70 12 4 7 0

[JUNCTIONS]
J1 12 3
J2 11 3

[OUTFALLS]
O1 10 FREE

[CONDUITS]
C1 J1 J2 150 0.013 0 0
C2 J2 O1 150 0.013 0 0

[XSECTIONS]
C1 CIRCULAR 1.2 0 0 0
C2 CIRCULAR 1.2 0 0 0

[TIMESERIES]
{rain}

[REPORT]
LINKS C2
""".encode()


def outflow(inp):
    """Flow in C2 by time, from the stock engine."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, f"model.{ending}")) for ending in ("inp", "rpt", "out")]
        Path(paths[0]).write_bytes(inp)
        solver.swmm_open(*paths)
        solver.swmm_start(1)
        while solver.swmm_stride(10**9) > 0:
            pass
        solver.swmm_end()
        solver.swmm_close()
        with Output(paths[2]) as output:
            return output.link_series("C2", LinkAttribute.FLOW_RATE)


@cache
def readings():
    flows = outflow(model(imperviousness=TRUE_IMPERVIOUSNESS, width=TRUE_WIDTH))
    return {time: round(flow * (1 + 0.03 * math.sin(at)), 3) for at, (time, flow) in enumerate(flows.items())}


def observed(column="outlet"):
    return "".join([f"time,{column}\n", *(f"{time},{flow}\n" for time, flow in readings().items())]).encode()


def observed_with_rain():
    rows = (
        f"{time},{flow},{RAIN.get(time.replace(minute=time.minute // 10 * 10), 0) / 2:g}\n"
        for time, flow in readings().items()
    )
    return "".join(["time,outlet (L/s),rain_mm\n", *rows]).encode()


def calibration_nse(inp):
    """Worked out here, with none of Stormfit's code."""
    flows, periods = outflow(inp), [(e["start"], e["end"]) for e in EVENTS if e["use"] == "calibration"]
    times = [time for time in flows if any(start <= time.isoformat() <= end for start, end in periods)]
    seen, simulated = np.array([[readings()[time], flows[time]] for time in times]).T
    return 1 - np.sum((simulated - seen) ** 2) / np.sum((seen - seen.mean()) ** 2)


def record(days=400, seed=0):
    """Daily rain, and the flow of a linear reservoir that it fills."""
    random, flow, lines = np.random.default_rng(seed), 1.0, ["time,rain_mm,flow_m3s"]
    for day in range(days):
        rain = random.exponential(8) * (random.random() < 0.35)
        flow = 0.7 * flow + 0.1 * rain
        lines.append(f"{START + timedelta(days=day):%Y-%m-%d},{rain:.2f},{flow:.4f}")
    return "\n".join(lines).encode()
