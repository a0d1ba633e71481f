import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormfit.errors import InputError, LimitError
from stormfit.sensitivity.spec import SweepSpec
from stormfit.sensitivity.sweep import sweep
from stormfit.simulation.simulate import simulate
from stormfit.simulation.spec import SimulationSpec
from stormfit.swmm.options import date_and_time
from tests.calibration.support import cancelled_after, flow_gauges
from tests.planning.support import planned
from tests.swmm.support import STORM, inp, load

# Bare pavement sheds all of the rain, so the volume is rain × area × imperviousness.
PAVED = inp(
    "REPORT_STEP 0:01:00\nWET_STEP 0:01:00",
    XSECTIONS="C1 CIRCULAR 2 0 0 0\nC2 CIRCULAR 2 0 0 0",
    SUBAREAS="S1 0.013 0.2 0 900 100 OUTLET\nS2 0.013 0.2 0 900 100 OUTLET",
)
RAIN_M3_PER_HA = 10 * sum(STORM)
SHARES = [
    {"id": name, "name": "subcatchment.imperviousness", "elements": [name], "mode": "set", "min": 20, "max": 60}
    for name in ("S1", "S2")
]
IDLE = {"name": "horton.dry_time", "min": 0.5, "max": 2}


def swept(host, **fields):
    return sweep(load(PAVED), None, SweepSpec(**{"gauges": flow_gauges("C2"), "parameters": SHARES} | fields), host)


def volume_indices(outcome):
    return {each.parameter: each.indices for each in outcome.result.sensitivity if each.output == "C2.volume"}


def test_a_grid_gives_the_volumes_worked_out_by_hand(host):
    outcome = swept(host, design="grid", levels=[3, 2])
    assert [tuple(trial.parameters.values()) for trial in outcome.trials] == [
        (a, b) for a in (20, 40, 60) for b in (20, 60)
    ]
    for trial in outcome.trials:
        hectares = (4 * trial.parameters["S1"] + 6 * trial.parameters["S2"]) / 100
        assert trial.values["C2.volume"] == pytest.approx(hectares * RAIN_M3_PER_HA, rel=0.02)
        assert trial.values["C2.time_to_peak"] == pytest.approx(1.55, abs=0.1)
    assert outcome.result.outputs == {"C2.peak": "L/s", "C2.time_to_peak": "h", "C2.volume": "m3"}


def test_one_at_a_time(host):
    indices = volume_indices(swept(host, design="cross"))
    assert indices["S1"]["swing"] == pytest.approx(4 * 0.4 * RAIN_M3_PER_HA, rel=0.03)
    assert indices["S2"]["elasticity"] == pytest.approx(2.4 / 4.4, rel=0.03)


def test_morris(host):
    indices = volume_indices(swept(host, design="morris", samples=4, levels=2, parameters=[*SHARES, IDLE]))
    assert indices["S2"]["mu_star"] / indices["S1"]["mu_star"] == pytest.approx(6 / 4, rel=0.03)
    assert indices["horton.dry_time"]["mu_star"] == 0


def test_sobol_indices_of_a_sum_are_its_shares_of_variance(host):
    outcome = swept(host, design="sobol", samples=64, indices=True)
    assert len(outcome.trials) == 256
    for name, area in (("S1", 4), ("S2", 6)):
        for order in ("first", "total"):
            assert volume_indices(outcome)[name][order] == pytest.approx(area**2 / 52, abs=0.06)


def test_a_latin_hypercube_has_one_run_in_each_slice(host):
    values = [trial.parameters["S1"] for trial in swept(host, design="lhs", samples=8).trials]
    assert sorted(int(8 * math.log(value / 20, 3)) for value in values) == list(range(8))


def test_with_observations_each_run_is_scored(twin, host):
    fields = {key: value for key, value in twin.spec.items() if key != "objective"}
    outcome = sweep(twin.model, twin.dataset, SweepSpec(**fields, samples=12), host)
    best = max(outcome.trials, key=lambda trial: trial.objective)
    assert outcome.result.best == best.parameters
    assert best.objective == pytest.approx((best.values["P0_0.nse"] + best.values["P1_0.nse"]) / 2)


def test_a_cancelled_sweep_keeps_its_runs(host):
    outcome = swept(cancelled_after(host, 5), samples=500)
    assert (outcome.result.stop_reason, len(outcome.trials)) == ("cancelled", 5)


def test_designs_that_cannot_be_run_are_refused(host):
    with pytest.raises(LimitError, match="1,000,000 runs"):
        swept(host, design="grid", levels=1000)
    with pytest.raises(InputError, match="3 entries for 2 parameters"):
        swept(host, design="cross", levels=[2, 2, 2])


@settings(max_examples=25)
@given(minute=st.integers(0, 24 * 60 * 400), steps=st.integers(20, 100))
def test_the_last_step_is_never_lost(host, minute, steps):
    start, end = (1_590_969_600 + 60 * (minute + 5 * step) for step in (0, steps))
    options = "START_DATE {}\nSTART_TIME {}\nEND_DATE {}\nEND_TIME {}".format(
        *date_and_time(start), *date_and_time(end)
    )
    outcome = simulate(load(inp(options)), None, SimulationSpec(gauges=flow_gauges("C2")), host)
    assert outcome.series[-1].times[-1] == np.datetime64(end, "s")


@given(st.lists(st.floats(0, 1), min_size=3, max_size=3))
def test_a_point_survives_the_trip_through_its_values(point):
    parameters = [*SHARES, {"name": "subcatchment.slope", "mode": "offset", "min": -0.5, "max": 2}]
    _, space = planned(load(PAVED), None, SweepSpec(gauges=flow_gauges("C2"), parameters=parameters))
    values = space.values(np.array(point))
    assert space.point(list(values.values())) == pytest.approx(point, abs=1e-5)
    assert all(axis.low <= values[axis.id] <= axis.high for axis in space.axes)
