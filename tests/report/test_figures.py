import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormfit.report import words
from stormfit.report.figures import figure_json, rounded
from stormfit.report.lines import band, line
from stormfit.report.network_map import GRID, network_map
from stormfit.report.rain import RainBars
from stormfit.report.trials import history
from stormfit.scoring.result import GaugeResult
from stormfit.study.result import Zone
from stormfit.wording import listed
from stormfit.work import Series, Trial


def series(seconds, values, name="observed", gauge="meter"):
    return Series(gauge, name, "mm", np.array(seconds, "datetime64[s]"), np.array(values, float))


def drawn(trace):
    """Seconds and values, as plotly reads them."""
    if "x" in trace:
        return np.array(trace["x"], "datetime64[s]").astype(int), np.array(trace["y"])
    return np.datetime64(trace["x0"], "s").astype(int) + trace["dx"] // 1000 * np.arange(len(trace["y"])), np.array(
        trace["y"]
    )


@settings(max_examples=40)
@given(st.integers(1, 20_000), st.integers(0, 99), st.booleans())
def test_a_line_is_short_keeps_its_extremes_and_invents_no_point(count, seed, regular):
    random = np.random.default_rng(seed)
    times = np.cumsum(np.full(count, 300) if regular else random.integers(200, 400, count))
    values = random.integers(0, 5000, count).astype(float)
    at, shown = drawn(line(series(times, values), (0, int(times[-1])), 100))
    assert len(at) <= 400 and (at[0], at[-1]) == (times[0], times[-1])
    assert (shown.min(), shown.max()) == (values.min(), values.max())
    assert (values[times.searchsorted(at)] == shown).all() and np.isin(at, times).all()


@pytest.mark.parametrize("count", [20, 20_000])
@pytest.mark.parametrize("rows_missing", [True, False])
def test_no_line_crosses_a_gap(count, rows_missing):
    times, values = 60 * np.arange(count), np.ones(count)
    values[count // 4 : count // 2] = np.nan
    kept = np.isfinite(values) if rows_missing else slice(None)
    at, shown = drawn(line(series(times[kept], values[kept]), (0, 60 * count), 100))
    [gap] = np.flatnonzero(np.isnan(shown))
    assert (at[gap - 1], at[gap + 1]) == (times[count // 4 - 1], times[count // 2])


def test_a_meter_that_logs_faster_in_storms_has_no_gaps():
    times = [0, 3600, 7200, 7320, 7440, 7560, 11160, 14760]
    assert np.isfinite(line(series(times, np.ones(8)), (0, 20_000), 100)["y"]).all()


def test_a_band_has_no_width_between_separate_runs():
    times = [0, 60, 120, 9000, 9060, 9120]
    (at, lower), (_, upper) = map(drawn, band(series(times, [1] * 6), series(times, [3] * 6), (0, 9120), 100))
    assert at.tolist() == [0, 60, 120, 120, 9000, 9000, 9060, 9120]
    assert (upper - lower).tolist() == [2, 2, 2, 0, 0, 2, 2, 2]


def test_rounding_keeps_the_millimetres_of_a_high_head():
    assert rounded(np.array([2551.2341, 2551.8762])) == [2551.2341, 2551.8762]
    assert json.loads(figure_json({"y": rounded(np.array([0, np.nan])), "name": "</script>"}))["y"] == [0, None]


@given(st.integers(1, 400), st.sampled_from([60, 300, 900, 3600, 86400]))
@settings(max_examples=30)
def test_rain_bars_are_few_and_hold_all_the_rain(days, step):
    times = np.arange(0, days * 86400, step)[:: 1 + days // 20] + 86400
    window = (86400, int(times[-1]) + step)
    bars, _ = RainBars([series(times, np.full(len(times), 0.2), "rain")]).bars(window, 100)
    assert len(bars["x"]) <= 101 and sum(bars["y"]) == pytest.approx(0.2 * len(times), 1e-3)


def test_rain_is_the_mean_of_its_gauges_and_says_its_interval():
    rain = RainBars([series([0, 900, 1500], [1, 2, 3], "rain", "a"), series([900], [4], "rain", "b")])
    bars, per = rain.bars((0, 3600), 100)
    assert (bars["y"], per, bars["name"]) == ([0.5, 3, 1.5], "5 min", "Rain, mean of 2 gauges (mm)")
    assert rain.bars((7200, 9000), 100) is None
    months = np.arange("2000-01", "2030-01", dtype="datetime64[M]").astype("datetime64[s]").astype(int)
    bars, per = RainBars([series(months, np.full(360, 80), "rain")]).bars((months[0], months[-1]), 100)
    assert (set(bars["y"]), per) == ({80}, "month")


def test_one_wild_run_does_not_flatten_the_search_history():
    trials = [Trial(number=at, objective=value) for at, value in enumerate([0.5, -600, None, *[0.7, 0.9] * 9], 1)]
    figure = history(trials, "NSE", True, "run")
    assert figure["data"][0]["y"][:4] == [0.5, 0.5, 0.7, 0.9]
    assert 0.4 < figure["layout"]["yaxis"]["range"][0] < 0.5


def test_the_map_places_gauges_and_zones_and_passes_over_broken_rows():
    pipes = b"[OUTFALLS]\nOut 0 FREE\n[CONDUITS]\nUp A B 1\nDown B Out 1\nLost B C 1\n"
    places = b"[COORDINATES]\na 500 700\nB 600 700\nOut 700 700\nC east 3\nD\nE nan inf\n[VERTICES]\nDown 650 750\n"
    gauge = GaugeResult(
        id="meter", element="link", name="UP", variable="flow", unit="L/s", volume_unit="m3", acceptance="fail",
        events_passed=0, events_assessed=1,
    )  # fmt: skip
    zones = [Zone(gauge="meter", subcatchments=[], links=["Up"])]
    traces = json.loads(figure_json(network_map(pipes + places, [gauge], zones)))["data"]
    found = {
        each["name"]: [(x and x / GRID, y and y / GRID) for x, y in zip(each["x"], each["y"], strict=True)]
        for each in traces
    }
    assert found == {
        "Not gauged": [(0.5, 0), (0.75, 0.25), (1, 0), (None, None)],
        "To meter": [(0, 0), (0.5, 0), (None, None)],
        "Outfall": [(1, 0)],
        "Gauge: fail": [(0.25, 0)],
    }
    assert network_map(pipes, [gauge], zones) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (words.number(0.0123456), "0.0123"),
        (words.number(9.996), "10.0"),
        (words.number(-1444.4), "−1,444"),
        (words.number(1_608_490), "1,608,000"),
        (words.number(float("nan")), "–"),
        (words.short(100.0), "100"),
        (words.short(0.25), "0.25"),
        (words.signed(-0.04), "0.0"),
        (words.signed(18.44), "+18.4"),
        (words.efficiency(0.99996), "0.999"),
        (words.efficiency(-0.204), "−0.20"),
        (words.share(0.998), "99%"),
        (words.unit("m3/s"), "m³/s"),
        (listed(list("abcde"), 3), "a, b and 3 others"),
    ],
)
def test_wording(text, expected):
    assert text == expected
