"""Loggers' files, from the reader to the plan of a calibration."""

import numpy as np
import pytest

from stormfit.errors import InputError
from tests.checks.support import flows_of, proposal
from tests.series.support import SAMPLES, read
from tests.swmm.support import inp


def own_flows(header, start=None):
    times, values = flows_of(inp())
    times = times - times[0] + np.datetime64(start or times[0])
    return f"time,{header}\n" + "".join(f"{time},{value}\n" for time, value in zip(times, values, strict=True))


@pytest.mark.parametrize("header", ["C2 (mg/L)", "C2 (furlongs)", "C2 NTU", "Flow (MH12)"])
def test_no_stated_unit_is_taken_for_a_flow_until_the_gauge_gives_one(header):
    data, gauge = read(own_flows(header)), {"column": header, "link": "C2"}
    with pytest.raises(InputError, match=data.columns[0].unit):
        proposal(data=data, gauge=gauge)
    assert proposal(data=data, gauge=gauge | {"unit": "L/s"}).spec.gauges[0].variable == "flow"


@pytest.mark.parametrize(
    ("name", "rain", "start", "millimetres"),
    [
        ("hobo_tips.csv", {"column": "Event", "form": "cumulative"}, "2025-03-21T19:00", 0.8),
        ("survey_rain.csv", {"column": "Time", "unit": "mm/h", "stamp": "end"}, "2025-03-21T00:00", 24 * 2 / 60),
        ("radar_points.csv", {"column": "AA 10000 20000", "stamp": "end"}, "2025-03-21T00:00", 11.5 * 5 / 60),
    ],
)
def test_a_loggers_rain_drives_the_model(name, rain, start, millimetres):
    data = read(own_flows("flow (L/s)", start), (SAMPLES / name).read_bytes())
    # The flows are the design storm's, and outlast the two short records.
    accept = ["impossible_volume", "rain_gaps"]
    found = proposal(data=data, rain=[{"rain_gauge": "RG1"} | rain], utc_offset=0, accept=accept)
    assert f"{millimetres:.4g} mm in all" in " ".join(found.assumptions)
    assert name != "hobo_tips.csv" or "rain_gaps" not in {each.code for each in found.warnings}
