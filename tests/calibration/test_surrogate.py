"""The surrogate's inflows and derivatives, against the engine's own."""

import numpy as np
import pytest

from tests.calibration.support import flow_gauges, search_of, small_twin
from tests.swmm.support import inp, load
from tests.twins.networks import MadeUpNetwork
from tests.twins.twin import make_twin

OUTFALL = [{"column": "out", "node": "O1", "variable": "inflow"}]
NO_PIPES = {"JUNCTIONS": None, "CONDUITS": None, "XSECTIONS": None}
LAND = "S1 RG1 {} 4 50 200 1 0\nS2 RG1 O1 6 40 250 1.5 0"
SEWER = {"SUBCATCHMENTS": None, "SUBAREAS": None, "INFILTRATION": None}
CASES = {
    "run-on": ({"SUBCATCHMENTS": LAND.format("S2")}, ["subcatchment.width", "horton.max_rate"]),
    "LID": (
        {
            "SUBCATCHMENTS": LAND.format("O1"),
            "LID_CONTROLS": "Cell BC\nCell SURFACE 50 0 0.1 1 5\nCell SOIL 200 0.5 0.2 0.1 60 10 50\n"
            "Cell STORAGE 100 0.7 2 0\nCell DRAIN 8 0.5 0 0",
            "LID_USAGE": "S1 Cell 10 200 0 50 80 0 * O1",
        },
        ["lid.soil_conductivity", "lid.drain_coefficient"],
    ),
    "groundwater": (
        {
            "SUBCATCHMENTS": LAND.format("O1"),
            "AQUIFERS": "Sand 0.5 0.15 0.3 20 10 15 0.35 4 0.002 95 101 0.35",
            "GROUNDWATER": "S1 Sand O1 103 0.01 1.5 0 0 0 0 *",
        },
        ["groundwater.a1", "aquifer.conductivity"],
    ),
    "RDII": (
        SEWER
        | {
            "HYDROGRAPHS": "UH RG1\nUH ALL SHORT 0.1 0.5 2 3 1 1\nUH JUN MEDIUM 0.1 1 2\nUH JUL MEDIUM 0.5 1 2",
            "RDII": "O1 UH 30",
        },
        ["rdii.short_r", "rdii.short_t", "rdii.medium_k", "rdii.short_abstraction", "rdii.area"],
    ),
    "RDII on one line": (
        SEWER | {"HYDROGRAPHS": "UH RG1\nUH ALL 0.1 0.5 2 0.1 1 2 0.05 2 1 3 1 1", "RDII": "O1 UH 30"},
        ["rdii.short_r", "rdii.medium_t", "rdii.long_k", "rdii.short_abstraction"],
    ),
    "dry-weather flow": (
        SEWER
        | {
            "DWF": "O1 FLOW 20 Hours Days",
            "PATTERNS": "Hours HOURLY 0.5 0.7 1.4 1.2 0.8 1.5\nDays DAILY 1 1.3 1 1 1 1 1",
            "INFLOWS": "O1 FLOW Design FLOW 1 2 5",
        },
        ["dwf.baseline"],
    ),
}


def error_share(problem, point):
    """Of the change from the model as it is, the share that the surrogate gets wrong."""
    (start,) = problem.runs.known
    (predicted,) = problem.surrogate(start).simulated([point])
    (full,) = problem.runs.evaluate([point])
    return np.linalg.norm(predicted - full.simulated) / np.linalg.norm(full.simulated - start.simulated)


@pytest.mark.parametrize("units", ["LPS", "GPM"])
@pytest.mark.parametrize("case", CASES)
def test_foretells_a_model_without_pipes(host, case, units):
    sections, names = CASES[case]
    model = load(
        inp(
            f"FLOW_UNITS {units}\nROUTING_STEP 5",
            RAINGAGES="RG1 INTENSITY 0:10 1 TIMESERIES Design",
            **NO_PIPES | sections,
        )
    )
    parameters = [{"name": name, "mode": "scale", "min": 0.5, "max": 2} for name in names]
    search = search_of(make_twin(model, OUTFALL, host, 0, parameters), host)
    problem = search.problem
    inflow = next(search.surrogates.prepare().at([problem.start])).sum(axis=0)
    assert inflow.max() == pytest.approx(problem.runs.known[0].simulated.max(), rel=0.03)
    assert error_share(problem, np.resize([0.8, 0.3], len(names))) < 0.1


@pytest.mark.parametrize(("variable", "most"), [("flow", 0.2), ("depth", 0.5)])
def test_learns_the_routing_from_one_run(host, variable, most):
    network = MadeUpNetwork(zones=3, pipes=5)
    gauges = [gauge | {"variable": variable} for gauge in flow_gauges(*network.meters)]
    problem = search_of(small_twin(host, network, gauges, parameters=None, events=None), host).problem
    assert error_share(problem, np.random.default_rng(0).uniform(0.2, 0.4, len(problem.start))) < most


def test_derivatives_of_all_zones_come_from_one_cheap_run(host):
    search = search_of(small_twin(host, MadeUpNetwork(zones=7, pipes=2), parameters=None, events=None), host)
    problem, before = search.problem, search.surrogates.prepare().cheap_runs
    jacobian = np.hstack(list(problem.surrogate(problem.runs.known[0]).jacobian(problem.start).dense_blocks()))
    assert (len(jacobian), search.surrogates.cheap_runs - before) == (50, 1)
    for axis in (0, 7, 28):
        (perturbed,) = problem.runs.evaluate([problem.start + 0.1 * np.eye(50)[axis]], more_to_come=0)
        true = (perturbed.simulated - problem.runs.known[0].simulated) / 0.1
        assert np.linalg.norm(jacobian[axis] - true) < 0.25 * np.linalg.norm(true)
