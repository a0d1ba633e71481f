"""Every setting of the engine that changes what is reported or when, or that overrides a calibrated value.

Each made-up model gets the stock engine's output for readings, and calibration must move nothing.
"""

from functools import cache

import numpy as np
import pytest

from stormfit.series.dataset import Dataset
from stormfit.simulation.simulate import plan_simulation
from stormfit.simulation.spec import SimulationSpec
from tests.swmm.support import STORM, inp, load, stock
from tests.twins.own_output import MODES, calibrate_on_own_output, own_rain

OPTIONS = "START_TIME 00:00\nEND_DATE 06/04/2020\nEND_TIME 00:00\nDRY_STEP 0:05:00\nWET_STEP 0:05:00"
DYNAMIC = "FLOW_ROUTING DYNWAVE\nROUTING_STEP 20\nVARIABLE_STEP 0"
STORMS = {"06/01/2020": (4, 0.6), "06/02/2020": (14, 1), "06/03/2020": (17, 0.8)}
RAIN = "\n".join(
    f"Design {day} {hour}:{10 * at:02} {depth * size:g}"
    for day, (hour, size) in STORMS.items()
    for at, depth in enumerate(STORM)
)
# Paved land dries between the storms and the soil takes all its rain, so each storm can be run on its own.
BASE = {"TIMESERIES": RAIN, "EVAPORATION": "CONSTANT 20", "INFILTRATION": "S1 300 200 4 1 0\nS2 300 200 4 1 0"}
# The engine reads two values of rain before it knows the month's factor.
TRACES = "Design 06/01/2020 0:30 1e-6\nDesign 06/01/2020 0:40 1e-6\n"
MONTHLY = " 1 1 1 1 1 {0} 1 1 1 1 1 1"
TIDE = "Tide TIDAL " + "\nTide ".join(f"{hour} {100.6 + 0.9 * np.cos(hour * np.pi / 6):.3f}" for hour in range(25))
GATE = {
    "CONDUITS": "C2 J2 O1 100 0.013 0 0",
    "JUNCTIONS": "J2 101 3",
    "STORAGE": "J1 102 6 0 FUNCTIONAL 0 0 200",
    "ORIFICES": "C1 J1 J2 SIDE 0 0.65",
    "XSECTIONS": "C1 CIRCULAR 0.4 0 0 0\nC2 CIRCULAR 1.2 0 0 0",
}
RULE = "RULE R\nIF {}\nTHEN ORIFICE C1 SETTING = 0.2\nELSE ORIFICE C1 SETTING = 1"
CELL = "Cell BC\nCell SURFACE 50 0 0.1 1 5\nCell SOIL 100 0.5 0.2 0.1 150 10 50\nCell STORAGE 50 0.75 50 0\n"
AQUIFER = {
    "AQUIFERS": "Sand 0.5 0.15 0.3 20 10 15 0.35 4 0.002 95 102.5 0.35",
    "GROUNDWATER": "S1 Sand J1 105 0.01 1.5 0 0 0 0 *",
}
LEAKS = {"HYDROGRAPHS": "UH RG1\nUH ALL SHORT 0.1 0.5 2\nUH ALL MEDIUM 0.1 1 2", "RDII": "J1 UH 30"}
SNOW = {
    "SUBCATCHMENTS": "S1 RG1 J1 4 50 200 1 0 Pack\nS2 RG1 J2 6 40 250 1.5 0",
    "SNOWPACKS": "\n".join(f"Pack {each} 1 2 0 0.1 20 0 0" for each in ("PLOWABLE", "IMPERVIOUS", "PERVIOUS")),
    "TEMPERATURE": "TIMESERIES Air",
    "TIMESERIES": f"{RAIN}\nAir 0:00 10\nAir 100:00 12",
}
CLIMATE = "".join(f"ST 2001 7 {day} 30 15 {20 + 10 * (day % 3)} 0\n" for day in range(1, 20))
CASES = {
    "a report step longer than the readings'": ("REPORT_STEP 1:00:00", {}),
    "a report step that is no multiple of the readings'": ("REPORT_STEP 0:12:00", {}),
    "reports that start late": ("REPORT_START_DATE 06/01/2020\nREPORT_START_TIME 02:02", {}),
    "a start off the clock's beat": ("START_TIME 00:03", {}),
    "averaged reports": ("", {"REPORT": "LINKS ALL\nAVERAGES YES"}),
    "nothing reported": ("", {"REPORT": "DISABLED YES\nLINKS NONE"}),
    "steady periods skipped": ("SKIP_STEADY_STATE YES", {}),
    "routing only in events": (
        "",
        {"EVENTS": "\n".join(f"{day} {hour - 1}:00 {day} {hour + 6}:00" for day, (hour, _) in STORMS.items())},
    ),
    "monthly rain": ("", {"ADJUSTMENTS": "RAINFALL" + MONTHLY.format(1.3), "TIMESERIES": TRACES + RAIN}),
    "monthly soil and evaporation": (
        "",
        {"ADJUSTMENTS": f"CONDUCTIVITY{MONTHLY.format(1.5)}\nEVAPORATION{MONTHLY.format(5)}"},
    ),
    "monthly storage": ("", {"ADJUSTMENTS": "DSTORE S1 P\nN-PERV S2 P", "PATTERNS": "P MONTHLY" + MONTHLY.format(2)}),
    "a tidal curve": (f"{DYNAMIC}\nSTART_TIME 01:00", {"OUTFALLS": "O1 100 TIDAL Tide NO", "CURVES": TIDE}),
    "an undated stage": (
        DYNAMIC,
        {"OUTFALLS": "O1 100 TIMESERIES Sea", "TIMESERIES": f"{RAIN}\nSea 0 100\nSea 40 101.6\nSea 80 100"},
    ),
    "an undated inflow": ("", {"INFLOWS": "J1 FLOW In", "TIMESERIES": f"{RAIN}\nIn 0 0\nIn 40 30\nIn 80 0"}),
    "a rule on the time since the start": (DYNAMIC, GATE | {"CONTROLS": RULE.format("SIMULATION TIME > 38:20")}),
    "a rule on the clock, with a rule step": (
        f"{DYNAMIC}\nRULE_STEP 0:35:00",
        GATE | {"CONTROLS": RULE.format("SIMULATION CLOCKTIME > 14:10")},
    ),
    "a climate file from another year": (
        "",
        {"EVAPORATION": "FILE" + " 1" * 12, "TEMPERATURE": "FILE climate.dat 07/05/2001"},
    ),
    "an LID that starts wet": (
        "DRY_DAYS 3",
        {"LID_CONTROLS": CELL + "Cell DRAIN 20 0.5 0 0", "LID_USAGE": "S1 Cell 1 5000 50 80 0 0"},
    ),
    "dry-weather patterns": ("", {"DWF": "J1 FLOW 20 Day", "PATTERNS": "Day HOURLY" + " 0.5" * 12 + " 1.5" * 12}),
    "RDII": ("", LEAKS),
    "RDII on one line": ("", LEAKS | {"HYDROGRAPHS": "UH RG1\nUH ALL 0.1 0.5 2 0.1 1 2 0.05 1.5 1"}),
    "RDII switched off": ("IGNORE_RDII YES", LEAKS),
    "groundwater switched off": ("IGNORE_GROUNDWATER YES", AQUIFER),
    "snow switched off": ("IGNORE_SNOWMELT YES", SNOW),
    "a transect": (
        DYNAMIC,
        {
            "XSECTIONS": "C1 IRREGULAR T\nC2 CIRCULAR 1.2 0 0 0",
            "TRANSECTS": "NC 0.03 0.03 0.03\nX1 T 4 0 3 0 0 0 0 0\nGR 2 0 0 1 0 2 2 3\n[TAGS]",
        },
    ),
    "a force main": (DYNAMIC, {"XSECTIONS": "C1 FORCE_MAIN 1 120 0 0\nC2 CIRCULAR 1.2 0 0 0"}),
    "lengthened conduits": (f"{DYNAMIC}\nLENGTHENING_STEP 30\nVARIABLE_STEP 0.75", {}),
    "rain as an intensity": ("", {"RAINGAGES": "RG1 INTENSITY 0:10 1 TIMESERIES Design"}),
    "US units": (
        "FLOW_UNITS GPM",
        {
            "TIMESERIES": RAIN.replace("\n", "e-2\n") + "e-2",
            "EVAPORATION": "CONSTANT 0.8",
            "SUBAREAS": "S1 0.013 0.2 0.05 0.2 25 OUTLET\nS2 0.013 0.2 0.05 0.2 25 OUTLET",
        },
    ),
}
# These remember more than one storm, so only a run that is not cut into events can give their output.
WITH_MEMORY = {
    "a tank that starts full": (DYNAMIC, GATE | {"STORAGE": "J1 102 6 5 FUNCTIONAL 0 0 900"}),
    "groundwater": ("", AQUIFER),
    "snow at the start": ("", SNOW),
}
FILES = {"climate.dat": CLIMATE}


@cache
def own_output(case):
    options, sections = (CASES | WITH_MEMORY)[case]
    text = inp(f"{OPTIONS}\n{options}", **BASE | sections)
    return load(text, FILES), stock(f"{text}[OPTIONS]\nREPORT_STEP 0:05:00\n[REPORT]\nAVERAGES NO\nLINKS ALL\n", FILES)


@pytest.mark.parametrize(
    ("case", "mode"),
    [(case, mode) for case in CASES | WITH_MEMORY for mode in MODES if case in CASES or mode != "per_event"],
)
def test_a_model_fed_its_own_output_moves_nothing(host, case, mode):
    model, (times, flows) = own_output(case)
    result = calibrate_on_own_output(model, {"link": "C2"}, times, flows, mode, host)
    assert {each.id: each.value for each in result.parameters if each.value != each.initial} == {}
    # Read as an intensity, the rain makes too few storms to hold one out.
    assert result.changes == []
    assert result.acceptance == ("not_assessable" if case == "rain as an intensity" else "pass")


def test_a_rain_gauge_that_is_not_monitored_keeps_its_monthly_factors(host):
    gauges = "RG1 VOLUME 0:10 1 TIMESERIES Design\nRG2 VOLUME 0:10 1 TIMESERIES Design"
    land = "S1 RG1 J1 4 50 200 1 0\nS2 RG2 J2 6 40 250 1.5 0"
    model = load(
        inp(OPTIONS, **BASE, RAINGAGES=gauges, SUBCATCHMENTS=land, ADJUSTMENTS="RAINFALL" + MONTHLY.format(1.3))
    )
    (column, _), (rain, _) = own_rain(model)
    spec = SimulationSpec(gauges=[{"column": "flow", "link": "C2"}], rain=[rain])
    study, _ = plan_simulation(model, Dataset((column,)), spec)
    assert [each.depths.sum() for each in study.rainfall] == pytest.approx([1.3 * 2.4 * sum(STORM)] * 2)
    assert not study.model.document.rows("ADJUSTMENTS")
