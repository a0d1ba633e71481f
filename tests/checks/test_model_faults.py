import numpy as np
import pytest

from stormfit.errors import InputError
from stormfit.simulation.spec import SimulationSpec
from tests.checks.support import GAUGE, assert_stops, dataset, flows_of, proposal, warnings_of
from tests.swmm.support import RAIN_FILE, SECTIONS, SERIES_FILE, from_rain_file, inp, stock

LEAKS = {"HYDROGRAPHS": "U RG1\nU All Short 0.05 1 2", "RDII": "J2 U 5"}
TWO_GAUGES = "RG1 VOLUME 0:10 1 TIMESERIES Design\nRG2 VOLUME 0:10 1 TIMESERIES Other"
UPSTREAM = {"column": "flow", "link": "C1"}
SUBAREAS_FIRST = f"[SUBAREAS]\n{SECTIONS['SUBAREAS']}\n" + inp(SUBAREAS=None)


def test_a_sound_model_raises_nothing():
    assert (
        warnings_of() == warnings_of(from_rain_file(), files={"rain.dat": RAIN_FILE}) == warnings_of(inp(**LEAKS)) == {}
    )


PEAK = inp().splitlines().index("Design  1:20  8") + 1
FAULTS = [
    ("missing_row", r"\[SUBAREAS\] has no row for S2 \(line 23\)", inp(SUBAREAS="S1 0.013 0.2 1.5 5 25 OUTLET")),
    ("missing_row", r"\[INFILTRATION\] has no row for S2", inp(INFILTRATION="S1 75 8 4 7")),
    ("section_order", r"S1 \(line 2\) and S2", SUBAREAS_FIRST),
    ("drains_to_itself", r"S2 \(line 23\) drains to itself", inp().replace("RG1    J2", "RG1    S2")),
    ("drains_to_itself", "S1 .* and S2", inp().replace("RG1    J2", "RG1    S1").replace("RG1    J1", "RG1    S2")),
    (
        "modified_horton_volume",
        "S2 .* Modified Horton",
        inp(INFILTRATION="S1 75 8 4 7\nS2 75 8 4 7 50 MODIFIED_HORTON"),
    ),
    (
        "bad_rain",
        f"below zero.* -9999 at 2020-06-01 01:20:00, on line {PEAK} of",
        inp().replace("1:20  8", "1:20  -9999"),
    ),
    ("bad_rain", f"cannot read.* line {PEAK}", inp().replace("1:20  8", "1:20  NAN")),
    ("bad_rain", "above the world record of 180 mm", inp().replace("1:20  8", "1:20  200")),
    ("rain_outside_run", "from 2019-06-01 01:00:00", inp().replace("Design  1:00", "Design 6/1/2019 1:00")),
    ("rain_interval", "every 0:10:00, so only 50% of the rain", inp().replace("VOLUME  0:10", "INTENSITY 0:05")),
    ("rain_interval", "falls in 10% of the time", inp().replace("VOLUME  0:10", "VOLUME 0:01")),
    ("switched_off", "IGNORE_RAINFALL", inp("IGNORE_RAINFALL YES")),
]


@pytest.mark.parametrize(("code", "evidence", "text"), FAULTS, ids=[fault[1] for fault in FAULTS])
def test_a_fault_that_the_engine_runs_to_wrong_flows_stops_the_job(code, evidence, text):
    assert not np.allclose(stock(text)[1], flows_of(inp())[1], rtol=0.01)
    assert_stops(code, evidence, text, parameters=[{"name": "conduit.roughness"}])


@pytest.mark.parametrize("value", ["-9999", "NAN", "--", "0,8", ""])
def test_bad_rain_in_a_rain_file_is_named_by_its_line(value):
    rain = ";Gauge 1\n" + RAIN_FILE.replace("1 20 8", f"1 20 {value}")
    assert_stops("bad_rain", "01:20:00, on line 4 of Rain.dat", from_rain_file(), files={"Rain.dat": rain})


def test_bad_rain_in_a_series_file_is_named_by_its_line():
    text, rain = inp(TIMESERIES="Design FILE s.dat"), SERIES_FILE.replace(" 8", " -999")
    assert_stops("bad_rain", "line 3 of s.dat", text, files={"s.dat": rain})


def test_a_rain_file_finer_than_its_gauge_stops_the_job():
    text = from_rain_file().replace("VOLUME 0:10", "VOLUME 1:00")
    assert_stops("rain_interval", "every 0:10:00, so its entries overlap", text, files={"rain.dat": RAIN_FILE})


@pytest.mark.parametrize(
    "rain",
    [
        RAIN_FILE + "ST1 2020 7 1 0 0 -9999\n",
        RAIN_FILE + "ST2 2020 6 1 2 0 -9999\n",
        "Station Year Month Day Hour Minute Rain\n" + RAIN_FILE,
        "".join(f"ST1 2020 6 1 {at // 6} {at % 6}0 3\n" for at in (1, 3, 8, 11, 15, 22)),
    ],
    ids=["after the run", "at another station", "a header", "separate showers"],
)
def test_what_cannot_spoil_the_run_is_let_be(rain):
    assert (
        not {"bad_rain", "rain_interval"}
        & warnings_of(from_rain_file(), files={"rain.dat": rain}, accept=["clock_shift"]).keys()
    )


def test_a_dry_spell_in_a_longer_record_is_only_a_warning():
    text = inp(TIMESERIES="Design 1/1/2020 0:00 1 12/1/2020 0:00 1")
    assert warnings_of(text).keys() == {"no_rain"}


def test_rain_in_a_weather_services_layout_is_not_judged():
    found = proposal(from_rain_file(), files={"rain.dat": "HPD05300500HPCPHI20200600010020200 00050  2500 00050  \n"})
    assert (found.warnings, len(found.events)) == ([], 1)


def test_a_fault_that_reaches_no_gauge_does_not_stop_the_job():
    data = dataset(*stock(inp(), link="C1"))
    found = warnings_of(inp(INFILTRATION="S1 75 8 4 7"), data, gauge=UPSTREAM)
    assert "does not reach a gauge" in found["missing_row"]
    text = inp(
        RAINGAGES=TWO_GAUGES,
        TIMESERIES=SECTIONS["TIMESERIES"] + "\nOther 1:00 -9999",
        HYDROGRAPHS="U All Short 0.1 1 2",
        RDII="J2 U 5",
    )
    assert warnings_of(text.replace("RG1    J2", "RG2    J2"), data, gauge=UPSTREAM) == {}
    alone = {"column": "flow", "subcatchment": "S2"}
    assert warnings_of(inp().replace("RG1    J2", "RG1    S2"), data, gauge=alone).keys() == {"drains_to_itself"}


def test_paved_land_needs_no_infiltration_row():
    assert warnings_of(inp(INFILTRATION="S1 75 8 4 7").replace("6     40", "6     100")) == {}


def test_a_hydrograph_with_no_gauge_stops_the_job():
    assert_stops("hydrograph_without_gauge", r"U \(line \d+\)", inp(**LEAKS | {"HYDROGRAPHS": "U All Short 0.05 1 2"}))


def test_values_that_the_engine_clamps_are_reported():
    assert "S2 (line 23) is outside 0 to 100" in warnings_of(inp().replace("6     40", "6     140"))["clamped_value"]


def test_routing_that_is_off_stops_a_job_with_a_gauge_in_the_network():
    assert_stops("switched_off", "routing is off", inp("IGNORE_ROUTING YES"))
    assert warnings_of(
        inp("IGNORE_ROUTING YES"), gauge={"column": "flow", "subcatchment": "S2"}, accept=["more_runoff_than_rain"]
    ).keys() <= {"more_runoff_than_rain"}


@pytest.mark.parametrize(
    ("kind", "lost", "kept"), [("RUNOFF", "subcatchment.width", "rdii.short_r"), ("RDII", "rdii.area", "horton.decay")]
)
def test_an_interface_file_stops_only_the_parameters_that_it_overrides(kind, lost, kept):
    text, files = inp(FILES=f"USE {kind} old.bin", **LEAKS), {"old.bin": b"\0"}
    assert_stops(
        "interface_file",
        f"from old.bin, so {lost} would not",
        text,
        files=files,
        parameters=[{"name": lost}, {"name": kept}],
    )
    assert warnings_of(text, files=files, parameters=[{"name": kept}, {"name": "conduit.roughness"}]) == {}


def test_a_comment_that_the_engine_would_read_as_data_stops_the_job():
    text = inp().replace("the old town", "the old town " * 90)
    with pytest.raises(Exception, match="ERROR 200"):
        stock(text)
    assert_stops("long_comment", "Line 22 is longer", text)
    assert warnings_of(inp(TITLE="words " * 400).replace("the old town", " " * 1100)) == {}


def test_an_end_in_a_far_year_stops_the_job():
    assert_stops("long_run", "180 years", inp("END_DATE 06/01/2200"), kind=SimulationSpec)


def test_all_findings_come_in_one_message():
    text = inp(INFILTRATION="S1 75 8 4 7").replace("1:20  8", "1:20  -9999")
    with pytest.raises(InputError, match=r'(?s)INFILTRATION.*below zero.*"missing_row", "bad_rain"'):
        proposal(text)


def test_a_misspelt_code_is_pointed_out():
    assert "bad_rian" in warnings_of(accept=["bad_rian"], gauge=GAUGE)["unknown_check"]
