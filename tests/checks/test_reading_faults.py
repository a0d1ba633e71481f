import json

import numpy as np
import pytest

from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.spec import CalibrationSpec
from stormfit.errors import InputError
from stormfit.files import Upload
from stormfit.series.dataset import Column, Dataset
from stormfit.series.read import read_dataset
from stormfit.simulation.spec import SimulationSpec
from stormfit.swmm.model import read_model
from tests.checks.support import (
    GAUGE,
    STORM_STARTS,
    SURVEY,
    assert_stops,
    dataset,
    flows_of,
    proposal,
    surveyed,
    warnings_of,
)
from tests.planning.support import propose
from tests.swmm.support import from_rain_file, inp, load

HOUR = np.timedelta64(3600, "s")
SANITARY = {"DWF": "J1 FLOW 20 Day", "PATTERNS": "Day HOURLY" + " 0.4" * 7 + " 1.8" * 3 + " 1.1" * 14}
EVENTS = [{"start": str(start), "end": str(start + 6 * HOUR)} for start in STORM_STARTS]


def readings(text=None, seed=0):
    """With 5% of noise."""
    times, flows = flows_of(text or surveyed())
    return times, flows * np.random.default_rng(seed).normal(1, 0.05, len(flows))


@pytest.mark.parametrize("sections", [{}, SANITARY], ids=["storm sewer", "combined sewer"])
@pytest.mark.parametrize("factor", [0.3, 1, 1.8])
@pytest.mark.parametrize("every", [1, 3, 12])
def test_ordinary_readings_raise_nothing(sections, factor, every):
    times, flows = readings(surveyed(**sections))
    flows[200:260] = np.nan
    assert warnings_of(surveyed(**sections), dataset(times[::every], (factor * flows).round(0)[::every])) == {}


def test_what_is_assumed_of_columns_is_said_once_for_all():
    times, flows = flows_of(inp())
    found = proposal(data=Dataset((Column("c1", times, flows / 2), Column("C2", times, flows))), gauges=None)
    assert found.assumptions[:2] == [
        "Columns were matched by name: c1 as the flow at link C1, C2 as the flow at link C2.",
        "Columns with no unit are taken to be in the model's: c1 (L/s), C2 (L/s).",
    ]


def test_readings_outside_the_run_stop_the_job():
    times, flows = flows_of(inp())
    with pytest.raises(InputError, match=r"readings from 2021-06-01 .* reports from 2020-06-01") as stop:
        proposal(data=dataset(times + 365 * 24 * HOUR, flows))
    assert stop.value.code == "no_overlap"


def test_a_gauge_without_overlap_can_be_accepted_beside_another(host):
    times, flows = flows_of(inp())
    data = Dataset((Column("flow", times, flows * 1.1), Column("old", times - 999 * HOUR, flows)))
    gauges = [GAUGE, {"column": "old", "link": "C1"}]
    assert_stops("no_overlap", "Gauge 'old'", data=data, gauges=gauges)
    result = calibrate(
        load(inp()), data, CalibrationSpec(gauges=gauges, accept=["no_overlap"], max_runs=4), host
    ).result
    assert result.scores["calibration"].after.nse > result.scores["calibration"].before.nse


def test_an_event_outside_the_run_stops_the_job_or_is_dropped():
    events = [*EVENTS, {"id": "late", "start": "2023-10-01T00:00:00", "end": "2023-10-02T00:00:00"}]
    assert_stops("event_outside_run", "Event late", surveyed(), dataset(*readings()), events=events)
    assert len(proposal(surveyed(), dataset(*readings()), events=events, accept=["event_outside_run"]).events) == 3


def test_events_keep_to_the_periods_that_the_model_routes():
    text, data = surveyed(EVENTS="09/05/2023 0:00 09/06/2023 0:00"), dataset(*readings())
    assert_stops("event_not_routed", "storm-2 .* only 0% inside", text, data, events=EVENTS)
    assert [event.use for event in proposal(text, data).events] == ["calibration"]
    unread = {"rain.dat": "HPD05300500HPCPHI20230900050020400 00050  2500 00050  \n"}
    text = from_rain_file(options=SURVEY, EVENTS="09/05/2023 0:00 09/06/2023 0:00\n09/07/2023 0:00 09/08/2023 0:00")
    assert [(event.start.day, event.end.day) for event in proposal(text, data, unread).events] == [(5, 6), (7, 8)]


def test_a_unit_of_the_wrong_kind_stops_the_job():
    data = dataset(*flows_of(inp()), unit="mm")
    assert_stops(
        "wrong_unit_kind", "measures flow, but mm is a unit of length", data=data, gauge=GAUGE | {"variable": "flow"}
    )


@pytest.mark.parametrize("sections", [{}, SANITARY], ids=["storm sewer", "combined sewer"])
def test_flows_in_another_unit_stop_the_job_and_name_it(sections):
    text = surveyed(**sections)
    times, flows = readings(text)
    assert_stops("unit_mixup", "taken as m3/s; .*L/s.* would fit", text, dataset(times, flows, unit="m3/s"))
    assert_stops("unit_mixup", r"1/[\d,]+ of .* taken as L/s; m3/s would fit", text, dataset(times, flows / 1000))
    assert "cfs" in warnings_of(text, dataset(times, flows / 28.3))["unit_mixup"]


def test_little_flow_from_a_pipe_that_floods_is_no_unit_mixup():
    text = surveyed().replace("C2  CIRCULAR  1.2", "C2  CIRCULAR  0.025")
    times, flows = readings(text)
    assert flows.sum() < readings()[1].sum() / 150
    assert warnings_of(text, dataset(times, flows)) == warnings_of(text, dataset(*flows_of(text))) == {}


def test_more_runoff_than_rain_is_reported_and_much_more_stops_the_job():
    times, flows = readings()
    # The storms bring 51.3 mm to 10 ha.
    scale = 5130 / (flows.sum() * 0.3)
    assert (
        "1.5 times the 5,130 m3 of rain on the 10 ha"
        in warnings_of(surveyed(), dataset(times, 1.5 * scale * flows))["more_runoff_than_rain"]
    )
    assert_stops("more_runoff_than_rain", "4.0 times", surveyed(), dataset(times, 4 * scale * flows))


def test_inflows_and_dry_weather_flow_are_not_runoff():
    river = (
        "\nRiver 09/04/2023 0:00 50 09/07/2023 12:00 50 09/07/2023 16:00 1500 09/08/2023 12:00 50 09/10/2023 0:00 50"
    )
    text = surveyed(INFLOWS="J2 FLOW River", DWF="J1 FLOW 300").replace("\n\n[REPORT]", f"{river}\n\n[REPORT]")
    assert warnings_of(text, dataset(*readings(text))) == {}


def test_water_that_lids_hold_at_the_start_is_not_runoff():
    text = inp(
        LID_CONTROLS="Tank RB\nTank STORAGE 3000 1 0 0\nTank DRAIN 30 0.5 0 0", LID_USAGE="S1 Tank 1 2000 0 100 0 0"
    )
    times, flows = flows_of(text)
    assert flows.sum() * 0.3 > 2.5 * 1900
    assert "more_runoff_than_rain" not in warnings_of(text, dataset(times, flows))


def test_a_simulation_only_reports_what_would_stop_a_calibration():
    assert "unit_mixup" in warnings_of(surveyed(), dataset(*readings(), unit="m3/s"), kind=SimulationSpec)


def test_a_sensor_that_faces_upstream_is_pointed_out():
    times, flows = readings()
    assert warnings_of(surveyed(), dataset(times, -flows)).keys() == {"reversed_flow"}
    assert warnings_of(surveyed(), dataset(times, -flows), gauge=GAUGE | {"sign": -1}) == {}


@pytest.mark.parametrize("sections", [{}, SANITARY], ids=["storm sewer", "combined sewer"])
@pytest.mark.parametrize(
    ("hours", "evidence"), [(-1, r"(0.9\d|1) h before"), (-8, r"(7.9|8) h before"), (5, r"(4.\d|5) h after")]
)
def test_a_shifted_clock_stops_the_job(sections, hours, evidence):
    times, flows = readings(surveyed(**sections))
    assert_stops("clock_shift", evidence, surveyed(**sections), dataset(times + hours * HOUR, flows))


def test_a_clock_one_hour_late_is_reported():
    times, flows = readings()
    assert "after" in warnings_of(surveyed(), dataset(times + HOUR, flows))["clock_shift"]


def test_a_sewer_that_fills_and_stays_full_stops_nothing():
    """It overshoots as it fills, just before the rain."""
    rain = "\n".join(f"Design {hour}:00 {depth}" for hour, depth in enumerate([1, 1, 2, 2, 3, 2, 2, 1, 1], 1))
    full = inp("END_TIME 23:00", DWF="J1 FLOW 900", RAINGAGES="RG1 VOLUME 1:00 1 TIMESERIES Design", TIMESERIES=rain)
    times = np.datetime64("2020-06-01T00:15", "s") + np.timedelta64(900, "s") * np.arange(92)
    flows = np.r_[0, 700, 905, [900] * 89]
    whole_day = [{"start": str(times[0]), "end": str(times[-1])}]
    assert "clock_shift" not in warnings_of(full, dataset(times, flows), events=whole_day)


def test_a_slow_catchment_is_no_shifted_clock():
    slow = surveyed().replace(" 200 ", " 2 ").replace(" 250 ", " 3 ")
    assert warnings_of(surveyed(), dataset(*readings(slow))) == {}


def stuck(value, storms):
    times, flows = readings(surveyed(**SANITARY))
    for start in STORM_STARTS[storms]:
        flows[(times >= start) & (times <= start + 5 * HOUR)] = value
    return dataset(times, flows)


@pytest.mark.parametrize("value", [0, 12.5, 150])
def test_a_flat_line_in_a_storm_is_reported_and_in_most_storms_stops_the_job(value):
    text = surveyed(**SANITARY)
    found = warnings_of(text, stuck(value, [1]), events=EVENTS)
    assert f"exactly {value} L/s from 2023-09-07 14:20:00 to 2023-09-07 19:20:00" in found["flat_line"]
    with pytest.raises(InputError, match="56% of its readings"):
        proposal(text, stuck(value, [1, 2]), events=EVENTS)
    assert warnings_of(text, stuck(value, [1]), events=EVENTS, exclude=[EVENTS[1]]) == {}


def depths(peak, base=0.05):
    times, flows = readings()
    return dataset(times, base + peak * (flows / flows.max()) ** 0.6)


def test_surcharged_readings_need_a_node():
    link, node = GAUGE | {"variable": "depth"}, {"column": "flow", "node": "J2", "variable": "depth"}
    assert_stops(
        "surcharged_link_depth", r"crown of link C2 \(1.2 m\).* such as J2", surveyed(), depths(2.8), gauge=link
    )
    assert warnings_of(surveyed(), depths(2.8), gauge=node) == warnings_of(surveyed(), depths(1.1), gauge=link) == {}


@pytest.mark.parametrize(
    ("code", "evidence", "variable", "peak", "base"),
    [
        ("unit_mixup", "room for 3 m. They were taken as m", "depth", 600, 50),
        ("datum_mixup", "look like levels, as the invert is at 101", "depth", 0.6, 101.05),
        ("datum_mixup", "below the node's invert at 101", "head", 0.6, 0.05),
    ],
)
def test_levels_that_a_node_cannot_have_stop_the_job(code, evidence, variable, peak, base):
    assert_stops(
        code, evidence, surveyed(), depths(peak, base), gauge={"column": "flow", "node": "J2", "variable": variable}
    )


def test_velocities_in_another_unit_stop_the_job():
    assert_stops("unit_mixup", "velocities", surveyed(), depths(200, 30), gauge=GAUGE | {"variable": "velocity"})


def test_validation_readings_can_raise_a_finding_but_change_no_choice():
    events = [*EVENTS[:2], EVENTS[2] | {"use": "validation"}]
    clean, spoilt = (proposal(surveyed(**SANITARY), stuck(150, storms), events=events) for storms in ([], [2]))
    assert [each.code for each in spoilt.warnings] == ["flat_line"]
    assert (spoilt.spec, spoilt.assumptions) == (clean.spec, clean.assumptions)


def test_the_benchmark_cases_raise_nothing(shared):
    cases = sorted(shared.glob("benchmarks/cases/*"))
    assert len(cases) == 7
    for case in cases:
        model = read_model(
            Upload.from_path(case / "model.inp"), [Upload.from_path(path) for path in case.glob("*.txt")]
        )
        data, spec = (
            read_dataset([Upload.from_path(case / "observed.csv")]),
            json.loads((case / "spec.json").read_text()),
        )
        for each in (spec, {"gauges": spec["gauges"]}):
            assert propose(model, data, CalibrationSpec(**each)).warnings == [], case.name
