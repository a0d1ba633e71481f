import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormfit.parameters.space import as_text
from stormfit.sensitivity.spec import SweepSpec
from stormfit.swmm.catalogue.available import list_parameters
from stormfit.swmm.catalogue.entries import CATALOGUE, ENTRIES
from stormfit.swmm.catalogue.ranges import default_mode, default_range
from stormfit.swmm.engine.verify import verify_model
from tests.planning.support import planned
from tests.swmm.everything import CFS, INFILTRATION, PROBES, everything
from tests.swmm.support import inp, load, ours, run_of

UNITS = pytest.mark.parametrize("si", [False, True], ids=["US", "SI"])
CASES = [
    pytest.param(entry, method, id=f"{entry.name}-{method}")
    for entry in ENTRIES
    for method in (entry.keywords if entry.section == "INFILTRATION" else ["HORTON"])
]


@pytest.fixture(scope="module")
def unchanged(host):
    return {(method, si): ours(host, everything(method, si), PROBES) for method in INFILTRATION for si in (False, True)}


@UNITS
@pytest.mark.parametrize(("entry", "method"), CASES)
def test_an_entry_moves_a_series_and_changes_nothing_else(host, unchanged, entry, method, si):
    model = everything(method, si)
    study, space = planned(model, None, sweep([{"name": entry.name}]))
    (axis,) = space.axes
    edits = as_text(space.changes(np.array([0.0 if axis.origin > 0.5 else 1.0])))
    assert edits.keys() == {(row.line, entry.column) for row in entry.rows(model)}
    before, after = (text.split("\n") for text in (model.document.text, study.model.document.edited(edits).text))
    changed = {
        (line, column)
        for line, texts in enumerate(zip(before, after, strict=True), 1)
        for column, (old, new) in enumerate(zip(*(text.split(" ") for text in texts), strict=True))
        if old != new
    }
    assert changed == edits.keys()
    # Types of LID and surfaces of snow use different values, so there each row has to count.
    alone = entry.section in ("LID_CONTROLS", "SNOWPACKS") and not si
    for some in [{cell: text} for cell, text in edits.items()] if alone else [edits]:
        assert not np.array_equal(ours(host, model, PROBES, some), unchanged[method, si]), model.document.line(
            min(some)[0]
        )


@pytest.mark.parametrize("method", INFILTRATION)
def test_a_model_converted_by_the_catalogues_units_gives_the_same_flows(unchanged, method):
    us, si = unchanged[method, False] * CFS, unchanged[method, True]
    assert np.all(np.abs(us - si) <= 2e-3 * us.max(axis=0))


def sweep(parameters):
    return SweepSpec(gauges=[{"column": "outlet", "node": "O1"}], parameters=parameters)


@settings(max_examples=120)
@given(st.data(), st.sampled_from(list(INFILTRATION)), st.booleans())
def test_any_point_in_any_range_gives_a_model_that_the_engine_accepts(host, data, method, si):
    model = everything(method, si)
    names = [entry.name for entry in ENTRIES if entry.rows(model)]
    share, random = data.draw(st.sampled_from([0.1, 0.5, 1])), np.random.default_rng(data.draw(st.integers(0, 10**6)))
    ranges = [{}, {"mode": "scale", "min": 0, "max": 50}, {"mode": "offset", "min": -200, "max": 200}]
    ranges += [{"mode": "set", "min": -1, "max": 1}, {"mode": "set", "min": 0, "max": 1e6}]
    chosen = [{"name": name, **random.choice(ranges)} for name in names if random.random() < share]
    _, space = planned(model, None, sweep(chosen or [{"name": names[0]}]))
    point = np.clip(random.uniform(-0.5, 1.5, len(space)), 0, 1)
    verify_model(load(model.document.edited(as_text(space.changes(point))).text), host.runner.pool)


@UNITS
def test_the_corners_of_the_default_ranges_run(host, si):
    model = everything(si=si)
    _, space = planned(model, None, sweep([{"name": entry.name} for entry in ENTRIES if entry.rows(model)]))
    corners = [*np.random.default_rng(0).integers(0, 2, (8, len(space))), np.zeros(len(space)), np.ones(len(space))]
    outputs = host.runner.run(run_of(model, PROBES, as_text(space.changes(corner))) for corner in corners)
    assert all(output.error is None and np.isfinite(output.values).all() for output in outputs)


def test_a_value_held_at_another_survives_rounding(host):
    model = load(inp(INFILTRATION="S1 75 12.700000049 4 7\nS2 75 8 4 7"))
    _, space = planned(model, None, sweep([{"name": "horton.max_rate", "mode": "set", "min": 1, "max": 2}]))
    verify_model(load(model.document.edited(as_text(space.changes(np.zeros(1)))).text), host.runner.pool)


@given(st.sampled_from(ENTRIES), st.booleans(), st.sampled_from([None, "scale", "offset", "set"]), st.floats(0, 1e4))
def test_a_default_range_holds_the_models_own_value(entry, si, mode, value):
    own = np.array([round(value, 6)])
    mode = mode or default_mode(entry, own)
    low, high = default_range(everything(si=si), entry, mode, own)
    assert low <= {"scale": 1, "offset": 0, "set": own[0]}[mode] <= high


def values(model, name):
    return [row.number(CATALOGUE[name].column) for row in CATALOGUE[name].rows(model)]


def test_a_row_may_name_its_own_infiltration_method():
    model = load(inp("infiltration Horton", INFILTRATION="S1 50 5 0.3 0 0 GREEN_AMPT\nS2 75 8 4 7"))
    assert (values(model, "green_ampt.suction"), values(model, "horton.max_rate")) == ([50], [75])


def test_a_row_that_a_later_one_overrides_is_left_alone():
    months = "\n".join(
        f"U {month} Short 0.02 1 2"
        for month in ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
    )
    text = inp(
        SUBAREAS="S1 0.01 0.2 1 5 25 OUTLET\nS2 0.02 0.2 1 5 25 OUTLET\ns1 0.03 0.2 1 5 25 OUTLET",
        HYDROGRAPHS=f"U RG1\nU All Short 0.5 1 2\nU All Long 0.1 9 2\n{months}",
    )
    assert sorted(values(load(text), "subcatchment.n_impervious")) == [0.02, 0.03]
    assert (values(load(text), "rdii.short_r"), values(load(text), "rdii.long_r")) == ([0.02] * 12, [0.1])


def test_a_drainage_mat_is_no_drain():
    assert "GR1" not in [row.tokens[0] for row in CATALOGUE["lid.drain_coefficient"].rows(everything())]


def test_the_list_of_parameters_gives_values_in_the_models_units():
    listed = {each.name: each for each in list_parameters(everything())}
    assert listed.keys() - {"dwf.pattern"} == {name for name in CATALOGUE if not name.startswith(("green", "curve"))}
    storage = listed["subcatchment.storage_impervious"]
    assert (storage.unit, storage.mode, storage.values[0].value, storage.limits) == ("in", "scale", 0.06, (0, None))
    assert storage.typical == pytest.approx((1.3 / 25.4, 2.5 / 25.4))
    assert (storage.min, storage.max) == pytest.approx((1.3 / 25.4 / 0.06, 2.5 / 25.4 / 0.06), rel=1e-3)
    assert listed["snow.base_temperature"].typical == pytest.approx((24.8, 32))
    assert (listed["dwf.baseline"].unit, listed["dwf.pattern"].elements) == ("cfs", ["J1"])


def test_a_value_of_zero_is_moved_by_an_offset():
    model = load(inp("FLOW_ROUTING DYNWAVE", LOSSES="C1 0 0 0"))
    (loss,) = (each for each in list_parameters(model) if each.name == "conduit.entry_loss")
    assert (loss.mode, loss.min, loss.max) == ("offset", 0, 1)
