import numpy as np
import pytest

from stormfit.series.dataset import Column, Dataset
from stormfit.simulation.simulate import simulate
from stormfit.simulation.spec import SimulationSpec
from stormfit.swmm.options import period_options
from stormfit.swmm.period import with_fixed_dates, with_options
from tests.swmm.support import inp, load, stock

UNDATED = {
    "from midnight": (inp(), {}),
    "from the evening": (inp("START_TIME 22:30\nEND_DATE 06/02/2020"), {}),
    "decimal hours": (inp("START_TIME 0:20", TIMESERIES="Design 1 1 1.16667 3 1.33334 8 ;peak\nDesign 2.5 4"), {}),
    "dated later on": (inp("START_TIME 0:20", TIMESERIES="Design 1:00 1 1:10 3 6/1/2020 2:00 8\nDesign 2:10 4"), {}),
    "in a file": (inp("START_TIME 0:20", TIMESERIES='Design FILE "s.dat"'), {"s.dat": ";storm\n1:00 4\n1:10 9\n"}),
}


@pytest.mark.parametrize(("text", "files"), UNDATED.values(), ids=UNDATED)
def test_an_undated_storm_stays_where_it_was_when_the_start_moves(text, files):
    model, names = with_fixed_dates(load(text, files))
    start, end = model.options.start + 1800, model.options.end
    moved = with_options(model.document, period_options(start, start, end))
    (times, flows), (own_times, own_flows) = stock(moved.to_bytes()), stock(text, files)
    assert names == ["Design"] and len(times) > 50
    assert np.array_equal(times, own_times[6:][: len(times)])
    assert flows == pytest.approx(own_flows[6:][: len(times)], abs=1e-3 * own_flows.max())


def test_a_model_with_dates_is_left_alone():
    model = load(inp(TIMESERIES="Design 6/1/2020 1:00 1 1:10 3\nSpare 1:00 5"))
    assert with_fixed_dates(model) == (model, [])


def test_a_climate_file_that_was_read_from_the_first_day_follows_the_run():
    model, _ = with_fixed_dates(load(inp(TEMPERATURE="FILE air.dat 06/01/2020"), {"air.dat": "x"}))
    assert model.document.rows("TEMPERATURE")[0].tokens == ["FILE", "air.dat", "*"]


@pytest.mark.parametrize("end", ["1:25", "1:40", "2:05", "2:20"])
def test_a_reading_at_the_very_end_is_scored(host, end):
    times, flows = stock(inp("START_TIME 0:10"))
    last = np.datetime64(f"2020-06-01T0{end}")
    readings = Dataset((Column("flow", times[times <= last], flows[times <= last]),))
    spec = SimulationSpec(gauges=[{"column": "flow", "link": "C2"}])
    outcome = simulate(load(inp(f"START_TIME 0:10\nEND_TIME {end}")), readings, spec, host)
    (simulated,) = (each for each in outcome.series if each.name == "simulated")
    assert (simulated.times[-1], simulated.values[-1]) == (last, pytest.approx(flows[times == last][0], rel=1e-3))
