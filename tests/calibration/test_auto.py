"""The default method needs few full runs on every kind of model, and copes where its surrogate cannot help."""

from dataclasses import replace

import pytest

from tests.calibration.support import RUNOFF, SMALL, flow_gauges, run, small_twin
from tests.swmm.support import SECTIONS, inp, load
from tests.twins.networks import MadeUpNetwork
from tests.twins.twin import make_twin

PIPED = MadeUpNetwork(zones=3, pipes=3, routing_seconds=20)
OUTLET = flow_gauges("C2")


def scaled(name, low, high):
    return {"name": name, "mode": "scale", "min": low, "max": high}


@pytest.mark.parametrize(
    "gauges",
    [
        flow_gauges(*PIPED.meters),
        [{"column": node, "node": node, "variable": "depth"} for node in ("J0_0", "J1_0")],
        [{"column": "speed", "link": "P0_0", "variable": "velocity"}],
        [{"column": "land", "subcatchment": "S1_1", "variable": "runoff"}],
    ],
    ids=["flow", "depth", "velocity", "runoff"],
)
def test_a_handful_of_runs_for_each_kind_of_gauge(host, gauges):
    twin = small_twin(host, PIPED, gauges, parameters=None, events=None, noise=0.005, seed=4)
    result = run(twin, host, target=0.997).result
    assert result.objective_before < 0.995
    assert result.stop_reason == "target"
    assert result.runs.full <= 6


def test_five_times_the_zones_at_most_double_the_runs(host):
    results = [
        run(small_twin(host, replace(PIPED, zones=zones), parameters=None, events=None), host, target=0.998).result
        for zones in (3, 15)
    ]
    assert [len(result.parameters) for result in results] == [22, 106]
    assert {result.stop_reason for result in results} == {"target"}
    assert results[1].runs.full <= 2 * results[0].runs.full


def test_rdii_needs_no_cheap_run_of_the_engine(host):
    network = replace(SMALL, sanitary=True, days=2)
    parameters = [scaled("rdii.short_r", 0.2, 8), scaled("rdii.long_r", 0.2, 8), scaled("rdii.short_t", 0.4, 2)]
    twin = small_twin(host, network, parameters=parameters, events=None, noise=0)
    result = run(twin, host).result
    assert result.runs.full <= 5
    assert result.runs.cheap == 1  # For the runoff, which nothing moves.
    assert {each.id: each.value for each in result.parameters} == pytest.approx(twin.truth, rel=0.02)


def test_a_parameter_that_only_full_runs_can_see(host):
    model = load(inp("FLOW_ROUTING DYNWAVE\nROUTING_STEP 10", LOSSES="C1 0 0 0 NO 0\nC2 4 4 0 NO 0"))
    gauges = [{"column": "level", "node": "J2", "variable": "depth"}]
    twin = make_twin(model, gauges, host, 3, [scaled("conduit.entry_loss", 0.5, 30)], scatter=0, noise=0)
    result = run(twin, host).result
    assert result.objective_before < 0.999
    assert result.parameters[0].value == pytest.approx(twin.truth["conduit.entry_loss"], rel=0.03)


def test_a_gauge_that_only_backwater_reaches(host):
    dead_end = inp(
        "FLOW_ROUTING DYNWAVE\nROUTING_STEP 10",
        JUNCTIONS=f"{SECTIONS['JUNCTIONS']}\nJ3 101.05 3",
        CONDUITS=f"{SECTIONS['CONDUITS']}\nC3 J3 J2 50 0.013 0 0",
        XSECTIONS=f"{SECTIONS['XSECTIONS']}\nC3 CIRCULAR 1 0 0 0",
    )
    gauges = [{"column": "level", "node": "J3", "variable": "depth"}]
    twin = make_twin(load(dead_end), gauges, host, 1, RUNOFF, scatter=0, noise=0)
    result = run(twin, host).result
    assert result.objective_before < 0.96 and result.objective_after > 0.999
    assert result.parameters[0].value == pytest.approx(twin.truth[RUNOFF[0]["name"]], rel=0.05)


def test_a_pump_between_the_land_and_the_gauge(host):
    pumped = inp(
        "FLOW_ROUTING DYNWAVE\nROUTING_STEP 10",
        JUNCTIONS="J2 101 3",
        STORAGE="J1 100 6 0 FUNCTIONAL 0 0 150",
        CONDUITS="C2 J2 O1 100 0.013 0 0",
        PUMPS="C1 J1 J2 Lift OFF 1 0.2",
        CURVES="Lift PUMP2 0.5 30\nLift 2 60\nLift 6 90",
        XSECTIONS="C2 CIRCULAR 1.2 0 0 0",
    )
    gauges = [*OUTLET, {"column": "well", "node": "J1", "variable": "depth"}]
    result = run(make_twin(load(pumped), gauges, host, 2, RUNOFF, scatter=0, noise=0), host).result
    assert result.objective_before < 0.9
    assert result.objective_after > 0.995
    assert result.runs.full < 20


def test_a_value_that_starts_at_its_hard_limit_moves(host):
    paved = load(inp(SUBCATCHMENTS="S1 RG1 J1 2 100 200 1 0\nS2 RG1 J2 2 100 250 1.5 0"))
    twin = make_twin(paved, OUTLET, host, 0, [scaled("subcatchment.imperviousness", 0.5, 0.9)], scatter=0, noise=0)
    result = run(twin, host, parameters=[scaled("subcatchment.imperviousness", 0.5, 1.5)]).result
    assert result.parameters[0].value == pytest.approx(twin.truth["subcatchment.imperviousness"], rel=0.01)


def test_a_flat_start_does_not_trap_the_search(host):
    """As uploaded, depression storage swallows the whole storm, so no small step changes anything."""
    soaked = load(inp(SUBAREAS="S1 0.013 0.2 60 60 0 OUTLET\nS2 0.013 0.2 60 60 0 OUTLET"))
    parameters = [scaled("subcatchment.storage_impervious", 0.01, 0.1), scaled("horton.dry_time", 0.5, 2)]
    twin = make_twin(soaked, OUTLET, host, 0, parameters, scatter=0, noise=0)
    result = run(twin, host, parameters=[parameters[0] | {"max": 1.2}, parameters[1]]).result
    assert result.objective_before < 0 and result.objective_after > 0.999
    assert result.parameters[1].value == 1
