"""Compiled runoff against the stock engine, on made-up land. Each model's outfall shows what leaves the land."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.ndimage import uniform_filter1d

from stormfit.calibration.surrogate import runoff_sources
from stormfit.calibration.surrogate.compiled import catchment, reservoir, tables
from stormfit.calibration.surrogate.grid import TimeGrid
from stormfit.calibration.surrogate.runoff_sources import RunoffSources
from stormfit.calibration.surrogate.source import InflowGroup
from stormfit.sensitivity.spec import SweepSpec
from stormfit.simulation.simulator import Simulator
from tests.calibration.support import run, small_twin
from tests.planning.support import planned
from tests.swmm.support import inp, load
from tests.twins.networks import MadeUpNetwork

# Three storms of ten-minute depths in millimetres, with a short and a long dry spell, and a month's end, between them.
STORMS = {
    ("06/28/2020", 1): (1, 3, 8, 9, 4, 2),
    ("06/28/2020", 9): (2, 7, 7, 1),
    ("07/02/2020", 5): (0.1, 4, 12, 9, 6, 3),
}
RAIN = "\n".join(
    f"Design {day} {hour}:{10 * at:02} {depth}"
    for (day, hour), depths in STORMS.items()
    for at, depth in enumerate(depths)
)
DAYS = """START_DATE 06/28/2020
END_DATE 07/03/2020
WET_STEP 0:02:00
DRY_STEP 0:02:00
REPORT_STEP 0:02:00
ROUTING_STEP 120
"""
BASE = {
    "SUBCATCHMENTS": "S1 RG1 O1 4 10 400 1 0",
    "SUBAREAS": "S1 0.013 0.15 1.5 3 25 OUTLET",
    "INFILTRATION": "S1 50 4 4 5 0",
    "EVAPORATION": "CONSTANT 3",
    "TIMESERIES": RAIN,
    **dict.fromkeys(("JUNCTIONS", "CONDUITS", "XSECTIONS")),
}
TWO = {
    "SUBAREAS": "S1 0.013 0.15 1.5 3 25 OUTLET\nS2 0.02 0.1 1 2 0 OUTLET",
    "INFILTRATION": "S1 50 4 4 5\nS2 60 9 3 5",
}
MONTHS = "Months MONTHLY 1 1 1 1 1 0.6 1.8 1 1 1 1 1"
SNOW = {
    "RAINGAGES": "RG1 VOLUME 0:10 1.3 TIMESERIES Design",
    "SUBCATCHMENTS": "S1 RG1 O1 4 30 400 1 0 Pack",
    "INFILTRATION": "S1 3 0.3 4 5",
    "TEMPERATURE": "TIMESERIES Air\nSNOWMELT 1 0.5 0.6 0 50 0",
    "TIMESERIES": f"{RAIN}\nAir 06/28/2020 0:00 -6\nAir 06/29/2020 0:00 -2\nAir 07/04/2020 0:00 20",
    "SNOWPACKS": "Pack IMPERVIOUS 0.3 0.3 0 0.1 0 0 0\nPack PERVIOUS 0.15 0.15 0 0.1 10 0 0",
}
SURFACE = ["subcatchment.imperviousness", "subcatchment.width", "subcatchment.n_pervious"]
HORTON = ["horton.max_rate", "horton.min_rate", "horton.decay", "horton.dry_time"]
GREEN_AMPT = ["green_ampt.suction", "green_ampt.conductivity", "green_ampt.deficit"]
TOP, SOIL = "SURFACE 40 0.1 0.1 1 5", "SOIL 150 0.5 0.25 0.1 60 8 50"
GRAVEL, DRAIN = "STORAGE 100 0.7 2 0", "DRAIN 3 0.5 10 0"


def lid(kind, *layers, usage="10 200 5 20 80 0", **sections):
    controls = "".join(f"Unit {line}\n" for line in (kind, *layers))
    return {
        "SUBCATCHMENTS": "S1 RG1 O1 1 90 100 1 0",
        "LID_CONTROLS": controls,
        "LID_USAGE": f"S1 Unit {usage}",
    } | sections


def aquifer(flow="0.01 1.5 0 0 0 0 *", pattern=""):
    return {
        "AQUIFERS": f"Sand 0.45 0.15 0.3 30 10 15 0.35 4 0.05 97 100.3 0.33 {pattern}",
        "GROUNDWATER": f"S1 Sand O1 101.5 {flow}",
        "INFILTRATION": "S1 90 40 4 5",
        "PATTERNS": MONTHS,
    }


CASES = {
    "Horton": ({}, [*SURFACE, *HORTON, "subcatchment.storage_pervious"]),
    "Horton with a maximum volume": ({"INFILTRATION": "S1 50 4 4 5 15"}, HORTON),
    "Horton at a constant rate": ({"INFILTRATION": "S1 12 12 4 5"}, SURFACE),
    "modified Horton": ({"INFILTRATION": "S1 50 4 4 5 0 MODIFIED_HORTON"}, HORTON),
    "Green-Ampt": ({"INFILTRATION": "S1 90 5 0.25 GREEN_AMPT"}, SURFACE + GREEN_AMPT),
    "modified Green-Ampt": ({"INFILTRATION": "S1 90 8 0.25 MODIFIED_GREEN_AMPT"}, GREEN_AMPT),
    "curve number": (
        {"INFILTRATION": "S1 75 0 5 CURVE_NUMBER"},
        [*SURFACE, "curve_number.value", "curve_number.dry_time"],
    ),
    "paved": (
        {"SUBCATCHMENTS": "S1 RG1 O1 4 100 90 1 0"},
        ["subcatchment.width", "subcatchment.n_impervious", "subcatchment.storage_impervious"],
    ),
    "no roughness": ({"SUBAREAS": "S1 0 0 1.5 3 25 OUTLET"}, HORTON),
    "onto the pervious part": ({"SUBAREAS": "S1 0.013 0.15 1.5 3 25 PERVIOUS 70"}, SURFACE),
    "onto the impervious part": ({"SUBAREAS": "S1 0.013 0.15 1.5 3 25 IMPERVIOUS"}, SURFACE),
    "run-on": (TWO | {"SUBCATCHMENTS": "S1 RG1 S2 4 60 400 1 0\nS2 RG1 O1 3 5 200 2 0"}, SURFACE + HORTON),
    "two rain gauges": (
        TWO
        | {
            "SUBCATCHMENTS": "S1 RG1 O1 4 60 400 1 0\nS2 RG2 O1 3 50 200 2 0",
            "RAINGAGES": "RG1 VOLUME 0:10 1 TIMESERIES Design\nRG2 INTENSITY 0:16 1 TIMESERIES Other",
            "TIMESERIES": f"{RAIN}\nOther 06/28/2020 1:26 30\nOther 06/28/2020 1:42 12",
        },
        SURFACE,
    ),
    "monthly evaporation, only when dry": (
        {"EVAPORATION": "MONTHLY 1 1 1 1 1 30 60 1 1 1 1 1\nDRY_ONLY YES\nRECOVERY Months", "PATTERNS": MONTHS},
        HORTON,
    ),
    "a series of evaporation": (
        {"EVAPORATION": "TIMESERIES Pan", "TIMESERIES": f"{RAIN}\nPan 06/28/2020 0:00 5\nPan 07/01/2020 0:00 70"},
        SURFACE,
    ),
    "evaporation from temperatures": (
        {"EVAPORATION": "TEMPERATURE", "TEMPERATURE": 'FILE "climate.dat"', "SUBCATCHMENTS": "S1 RG1 O1 4 100 90 1 0"},
        ["subcatchment.storage_impervious"],
    ),
    "monthly adjustments": (
        {
            "ADJUSTMENTS": "CONDUCTIVITY 1 1 1 1 1 0.5 1.5 1 1 1 1 1\nRAINFALL 1 1 1 1 1 0.8 1.2 1 1 1 1 1\n"
            "EVAPORATION 0 0 0 0 0 -1 2 0 0 0 0 0",
            "INFILTRATION": "S1 90 5 0.25 GREEN_AMPT",
        },
        GREEN_AMPT,
    ),
    "monthly patterns": (
        {"ADJUSTMENTS": "N-PERV S1 Months\nDSTORE S1 Months\nINFIL S1 Months", "PATTERNS": MONTHS},
        SURFACE,
    ),
    "snow": (SNOW, [*SURFACE, "snow.max_melt"]),
    "rain in a weather service's layout": ({"RAINGAGES": 'RG1 VOLUME 1:00 1 FILE "hourly.dat" 123456 IN'}, SURFACE),
    "bioretention": (lid("BC", TOP, SOIL, GRAVEL, DRAIN), ["lid.soil_conductivity", "lid.drain_coefficient"]),
    "rain garden": (lid("RG", "SURFACE 40 0 0 0 5", SOIL, "STORAGE 0 0 5 0"), ["lid.soil_thickness"]),
    "green roof": (
        lid("GR", TOP, SOIL, "DRAINMAT 30 0.5 0.1", usage="50 200 5 60 0 0"),
        ["lid.soil_field_capacity", "lid.soil_conductivity_slope", "lid.drainmat_roughness"],
    ),
    "trench that clogs": (lid("IT", TOP, "STORAGE 200 0.7 15 8", DRAIN), ["lid.storage_thickness"]),
    "pavement": (lid("PP", TOP, "PAVEMENT 100 0.2 0.3 150 90", GRAVEL, DRAIN), ["lid.pavement_permeability"]),
    "pavement on soil": (lid("PP", TOP, "PAVEMENT 100 0.2 0 300 0", SOIL, GRAVEL, DRAIN), ["lid.soil_conductivity"]),
    "covered barrel": (
        lid("RB", "STORAGE 900 0.75 0 0 YES", "DRAIN 15 0.5 0 1", usage="100 1 0 0 60 0"),
        ["lid.drain_coefficient"],
    ),
    "roof disconnection": (lid("RD", "SURFACE 2 0 0.02 2 0", "DRAIN 15 0 0 0", usage="20 200 10 0 0 1"), SURFACE[1:2]),
    "LID that returns its outflow": (
        lid("BC", TOP, SOIL, GRAVEL, DRAIN, usage="10 200 5 20 80 1 * * 50", SUBCATCHMENTS="S1 RG1 O1 1 50 100 1 0"),
        ["lid.drain_coefficient"],
    ),
    "LID that drains onto other land": (
        lid("BC", TOP, SOIL, GRAVEL, DRAIN, usage="10 200 5 20 80 0 * S2", **TWO)
        | {"SUBCATCHMENTS": "S1 RG1 O1 1 90 100 1 0\nS2 RG1 O1 0.1 0 30 2 0"},
        ["lid.drain_coefficient"],
    ),
    "groundwater": (aquifer(), ["groundwater.a1", "aquifer.conductivity", "aquifer.porosity"]),
    "groundwater against a channel": (aquifer("0.02 1 0.02 1 0.0001 0.1 99.9", "Months"), ["groundwater.a1"]),
}
CLIMATE = "".join(f"ST 2020 {month} {day} {22 + day % 9} 12\n" for month in (6, 7) for day in range(1, 31))
# NCDC's layout 3240, in hundredths of an inch.
HOURLY = "".join(f"HPD12345600HPCPHI20200600{day}0020300 00120  0400 00070  \n" for day in (28, 30))


@pytest.fixture
def always(monkeypatch):
    """Models as small as these would be left to the engine."""
    monkeypatch.setattr(runoff_sources, "LEAST_WORK", -np.inf)


def sources_of(host, sections, names, options="", gauge=None):
    model = load(inp(DAYS + options, **BASE | sections), {"climate.dat": CLIMATE, "hourly.dat": HOURLY})
    spec = {
        "gauges": [{"column": "out", **(gauge or {"node": "O1", "variable": "inflow"})}],
        "events": [{"start": "2020-06-28T00:00:00", "end": "2020-07-03T06:00:00", "use": "calibration"}],
        "parameters": [{"name": name, "mode": "scale", "min": 0.7, "max": 1.2} for name in names],
    }
    study, space = planned(model, None, SweepSpec.model_validate(spec))
    grid, place = TimeGrid(study), study.sites[0].place
    group_of = lambda entering, _: InflowGroup(0, frozenset()) if entering == place else None  # noqa: E731
    return RunoffSources(Simulator(study, host.runner), grid, group_of, space), study, space, grid


def compare(host, sections, names, options="", gauge=None, land=None):
    """The relative errors of the flow, and of its change with each parameter, against whole runs of the engine.

    `land` is what the compiled code has to take on, if not all.
    """
    runoff, study, space, grid = sources_of(host, sections, names, options, gauge)
    assert sorted(runoff.compiled) == sorted(study.model.network.subcatchments if land is None else land)
    nudged = [space.start - 0.25 * unit for unit in np.eye(len(space))]
    variants = [space.changes(point) for point in (space.start, *nudged)]
    found = sum(source.flows(variants)[:, 0] for source in runoff.sources)
    lag = 0 if gauge else 120  # An outfall shows what left the land a routing step ago.
    outputs = Simulator(study, host.runner).run(variants)
    true = np.array([np.interp(grid.times + lag, each.times, each.values[:, 0], 0) for each in outputs])
    if "LID_USAGE" in sections:  # A full unit's drain flickers from step to step, as rounding decides.
        found, true = (uniform_filter1d(each, 10) for each in (found, true))
    size = np.linalg.norm(true[0])
    changes = np.linalg.norm(true[1:] - true[0], axis=1)
    wrong = np.linalg.norm((found[1:] - found[0]) - (true[1:] - true[0]), axis=1)
    return np.linalg.norm(found[0] - true[0]) / size, wrong / (changes + 0.001 * size)


@pytest.mark.usefixtures("always")
@pytest.mark.parametrize("case", CASES)
def test_flows_and_their_changes_are_the_engines(host, case):
    flow, changes = compare(host, *CASES[case])
    assert flow < 0.02
    assert changes.max() < (0.15 if "LID_USAGE" in CASES[case][0] else 0.05)


@pytest.mark.usefixtures("always")
@pytest.mark.parametrize(
    ("case", "scaled"),
    [
        ("Green-Ampt", {"INFILTRATION": "S1 4 0.2 0.25 GREEN_AMPT", "SUBAREAS": "S1 0.013 0.15 0.05 0.1 25 OUTLET"}),
        (
            "green roof",
            lid(
                "GR",
                "SURFACE 1 0.1 0.1 1 5",
                "SOIL 6 0.5 0.25 0.1 2 8 2",
                "DRAINMAT 1 0.5 0.1",
                usage="9 4000 50 60 0 0",
            ),
        ),
        (
            "bioretention",
            lid("BC", "SURFACE 9 0 0 0 0", "SOIL 6 0.5 0.25 0.1 2 8 2", "STORAGE 90 0.7 0.1 0", "DRAIN 0.2 0.5 1 0"),
        ),
        (
            "groundwater",
            aquifer()
            | {
                "AQUIFERS": "Sand 0.45 0.15 0.3 5 10 15 0.35 4 0.002 97 100.3 0.33",
                "INFILTRATION": "S1 15 12 4 5",
                "GROUNDWATER": "S1 Sand O1 125 0.3 1.5 0.01 1 0.001 0.1 99.9",
            },
        ),
    ],
)
def test_us_units(host, case, scaled):
    inches = {"RAINGAGES": "RG1 INTENSITY 0:10 1 TIMESERIES Design", "EVAPORATION": "CONSTANT 0.1"}
    flow, changes = compare(host, CASES[case][0] | inches | scaled, CASES[case][1], "FLOW_UNITS GPM")
    assert flow < 0.02
    assert changes.max() < 0.15


@pytest.mark.usefixtures("always")
def test_a_gauge_on_a_subcatchment_sees_its_runoff_and_its_drains(host):
    flow, changes = compare(
        host, *CASES["LID that drains onto other land"], gauge={"subcatchment": "S1", "variable": "runoff"}, land=["S1"]
    )
    assert flow < 0.02
    assert changes.max() < 0.15


@pytest.mark.usefixtures("always")
def test_any_land_runs_off_as_in_the_engine(host):
    """Now and then a storm just does or does not start a new event of infiltration, so some changes are wrong."""
    errors = [compare(host, random_land(seed), SURFACE[1:]) for seed in range(15)]
    assert max(flow for flow, _ in errors) < 0.02
    assert np.quantile([changes for _, changes in errors], 0.85) < 0.05


def random_land(seed):
    """From a roof that empties in seconds to a plain that takes a day, draining onto each other at random."""
    random, rows = np.random.default_rng(seed), {"SUBCATCHMENTS": "", "SUBAREAS": "", "INFILTRATION": ""}

    def between(low, high):
        return f"{np.exp(random.uniform(np.log(low), np.log(high))):.4g}"

    for at in range(4):
        outlet = f"S{random.integers(at)}" if at and random.random() < 0.4 else "O1"
        shape = f"{between(0.01, 100)} {random.choice([0, 100, *random.uniform(1, 99, 4)])} {between(5, 2000)}"
        rows["SUBCATCHMENTS"] += f"S{at} RG1 {outlet} {shape} {between(0.05, 20)} 0\n"
        surfaces = f"{between(0.01, 0.03)} {between(0.03, 0.8)} {between(0.1, 3)} {between(0.5, 8)}"
        routing = f"{random.choice(['OUTLET', 'PERVIOUS', 'IMPERVIOUS'])} {random.uniform(0, 100)}"
        rows["SUBAREAS"] += f"S{at} {surfaces} {random.uniform(0, 100)} {routing}\n"
        horton = f"{between(20, 120)} {between(0.5, 15)} {between(1, 8)} {between(2, 14)} 0"
        green_ampt = f"{between(40, 320)} {between(2, 30)} {between(0.05, 0.35)}"
        soils = [f"{horton} HORTON", f"{horton} MODIFIED_HORTON", f"{between(50, 98)} 0 {between(6, 14)} CURVE_NUMBER"]
        soils += [f"{green_ampt} GREEN_AMPT", f"{green_ampt} MODIFIED_GREEN_AMPT"]
        rows["INFILTRATION"] += f"S{at} {random.choice(soils)}\n"
    return rows | {"EVAPORATION": None}


UNCOVERED = {
    "a swale": lid("VS", "SURFACE 300 0 0.1 1 3"),
    "a drain's curve": lid("BC", TOP, SOIL, GRAVEL, "DRAIN 3 0.5 10 0 0 0 Valve", CURVES="Valve CONTROL 0 1 100 0.2"),
    "pavement that is cleaned": lid("PP", TOP, "PAVEMENT 100 0.2 0 150 20 2 1", GRAVEL, DRAIN),
    "a formula for groundwater": aquifer() | {"GWF": "S1 LATERAL 0.001 * HGW"},
    "snow that is ploughed": SNOW | {"SNOWPACKS": SNOW["SNOWPACKS"] + "\nPack REMOVAL 1 0 0 0.5 0 0"},
}


@pytest.mark.usefixtures("always")
@pytest.mark.parametrize("case", UNCOVERED)
def test_the_engine_serves_for_the_land_that_is_not_covered(host, case):
    sections = BASE | UNCOVERED[case]
    plain = {
        "SUBCATCHMENTS": "S2 RG1 O1 1 50 200 2 0",
        "SUBAREAS": "S2 0.02 0.1 1 2 0 OUTLET",
        "INFILTRATION": "S2 60 9 3 5",
    }
    sections |= {name: f"{sections[name]}\n{row}" for name, row in plain.items()}
    flow, changes = compare(host, sections, SURFACE, land=["S2"])
    assert flow < 0.02
    assert changes.max() < 0.05


@pytest.mark.usefixtures("always")
def test_the_engine_serves_for_a_kind_of_land_that_fails_the_check(host, monkeypatch):
    """Here the tables take the curve number's inches of retention for metres."""
    sections = TWO | {
        "SUBCATCHMENTS": "S1 RG1 O1 4 10 400 1 0\nS2 RG1 O1 3 5 200 2 0",
        "INFILTRATION": "S1 50 4 4 5\nS2 75 0 5 CURVE_NUMBER",
    }
    monkeypatch.setattr(tables, "INCH", 1.0)
    assert compare(host, sections, SURFACE, land=["S1"])[0] < 0.02


def test_a_calibration_needs_only_the_check_of_the_engine_and_fits_as_well(host, monkeypatch):
    twin = small_twin(
        host, MadeUpNetwork(zones=3, pipes=4, days=3, storms=2, routing="KINWAVE", routing_seconds=120), events=None
    )
    compiled = run(twin, host).result
    monkeypatch.setattr(runoff_sources, "LEAST_WORK", np.inf)
    by_engine = run(twin, host).result
    assert compiled.runs.cheap == 2 < by_engine.runs.cheap  # One measures the evaporation.
    assert compiled.objective_after == pytest.approx(by_engine.objective_after, abs=0.001)


@pytest.mark.parametrize("conveyance", [0.003, 0.1, 3.0, 100.0])
def test_a_reservoir_follows_its_equation_however_stiff(conveyance):
    (surface,), depth, found, true = np.zeros(1, reservoir.SURFACE), 0.0, [], []
    for rain in np.random.default_rng(0).choice([0, 0, 1, 5, 50], 25) / 3.6e6:
        reservoir.run_off(surface, rain, 0.0, conveyance, 300.0)
        solution = solve_ivp(
            lambda _, x, rain: rain - conveyance * abs(x) ** (5 / 3),
            (0, 300),
            [depth],
            "LSODA",
            args=(rain,),
            rtol=1e-7,
            atol=1e-13,
        )
        found.append(surface["runoff"])
        true.append(conveyance * (depth := solution.y[0, -1]) ** (5 / 3))
    assert found == pytest.approx(true, abs=0.01 * max(true))


def printed_by(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()


def test_the_example_does_not_load_numba():
    assert printed_by("""
import sys
from stormfit.calibration.calibrate import calibrate
from stormfit.example import example
from stormfit.series.read import read_dataset
from stormfit.swmm.model import read_model
from stormfit.work import local_host
model, observed, spec = example()
with local_host(1) as host:
    print(calibrate(read_model(model, []), read_dataset([observed]), spec, host).result.runs.cheap > 0)
print("numba" in sys.modules)
""") == ["True", "False"]


def test_a_new_process_compiles_nothing():
    catchment.preload()
    assert printed_by("""
from stormfit.calibration.surrogate.compiled import catchment
catchment.preload()
print(len(catchment._simulate.stats.cache_hits), len(catchment._simulate.stats.cache_misses))
""") == ["1", "0"]


def test_a_job_uses_the_code_that_was_preloaded(host, always):
    catchment.preload()
    compare(host, *CASES["paved"])
    assert len(catchment._simulate.signatures) == 1
