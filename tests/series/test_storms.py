from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stormfit.files import Upload
from stormfit.series.read import read_dataset
from stormfit.series.storms import find_dry_days, find_storms

HOUR, DAY = 3600, 86_400


def record(days, *bursts):
    """Made-up hourly rain. A burst is its first hour, its hours and its depth."""
    rain = np.zeros(24 * days)
    for first, hours, depth in bursts:
        rain[first : first + hours] += depth / hours
    return (np.arange(len(rain)) * HOUR).astype("M8[s]"), rain


def routed(rain, hours):
    """A linear reservoir: 2% of its peak is left after 3.9 time constants."""
    return np.convolve(rain, np.exp(-np.arange(len(rain)) / hours) / hours)[: len(rain)]


def test_storms_from_rain_alone():
    times, rain = record(20, (24, 2, 10), (29, 1, 6), (100, 1, 1), (200, 4, 8))
    first, second = find_storms(times, rain, HOUR)
    assert (first.start, first.rain_end, first.end) == (24 * HOUR, 30 * HOUR, 42 * HOUR)
    assert (first.depth, first.peak_intensity, second.start) == (16, 6, 200 * HOUR)
    assert find_storms(times[rain > 0], rain[rain > 0], HOUR) == [first, second]


def test_light_rain_is_a_storm_only_if_there_is_no_other():
    assert [storm.depth for storm in find_storms(*record(9, (5, 1, 0.2), (99, 1, 1)), HOUR)] == [1]
    assert find_storms(*record(9), HOUR) == []


@pytest.mark.parametrize("hours", [2, 8, 20])
def test_a_recession_is_kept_whole_under_a_daily_pattern(hours):
    times, rain = record(30, (240, 3, 30))
    pattern = 2 + 0.5 * np.sin(np.arange(len(rain)) * np.pi / 12)
    flow = routed(rain, hours) + pattern + np.random.default_rng(0).normal(0, 0.005, len(rain))
    (storm,) = find_storms(times, rain, HOUR, [(times, flow)])
    assert 3 * hours <= (storm.end - storm.rain_end) / HOUR <= 5 * hours


def test_two_spells_are_one_storm_only_in_a_slow_catchment():
    times, rain = record(20, (100, 2, 10), (112, 2, 10))
    counts = [len(find_storms(times, rain, HOUR, [(times, routed(rain, hours))])) for hours in (2, 30)]
    assert counts == [2, 1]


def test_a_storm_that_gives_no_flow_counts_only_if_it_is_large():
    times, rain = record(20, (24, 2, 4), (124, 2, 20), (224, 2, 20), (324, 2, 20))
    flow = routed(rain * (np.arange(len(rain)) > 200), 2)
    assert [storm.start // HOUR for storm in find_storms(times, rain, HOUR, [(times, flow)])] == [124, 224, 324]


def test_endless_rain_is_cut_up():
    times, rain = record(60, (0, 24 * 60, 1000))
    storms = find_storms(times, rain, HOUR, [(times, routed(rain, 500))])
    assert all(DAY <= storm.rain_end - storm.start <= 4 * DAY for storm in storms)
    assert sum(storm.depth for storm in storms) == pytest.approx(1000)


def test_a_design_storm_in_a_short_run():
    minutes = np.arange(421)
    rain = np.where(minutes < 120, 0.3, 0)
    times = (minutes * 60).astype("M8[s]")
    (storm,) = find_storms(times, rain, 60, [(times[1:], routed(rain, 45)[1:])])
    assert (storm.start, storm.rain_end, storm.peak_intensity) == (0, 2 * HOUR, 18)
    assert 4.5 * HOUR < storm.end < 5.5 * HOUR


def test_daily_rain():
    rain = np.zeros(60)
    rain[[10, 11, 12, 40]] = 20
    times = (np.arange(60) * DAY).astype("M8[s]")
    first, second = find_storms(times, rain, DAY, [(times, 1 + routed(rain, 1.5))])
    assert (first.start, first.rain_end, first.depth, second.start) == (10 * DAY, 13 * DAY, 60, 40 * DAY)
    assert 17 * DAY <= first.end <= 20 * DAY


def test_dry_days_avoid_storms_their_morrow_and_missing_rain():
    times, rain = record(10, (50, 2, 10), (125, 1, 0.2))
    rain[24 * 7] = np.nan
    days = find_dry_days(times, rain, find_storms(times, rain, HOUR), 1, 10 * DAY)
    assert days == [(day * DAY, (day + 1) * DAY - 1) for day in (1, 4, 5, 6, 9)]


@given(
    st.dictionaries(st.integers(0, 400), st.floats(0, 100) | st.just(np.nan), max_size=40),
    st.dictionaries(st.integers(0, 400), st.floats(-10, 100) | st.just(np.nan), max_size=40),
    st.sampled_from([60, HOUR, DAY, 30 * DAY]),
)
def test_storms_are_in_order_and_never_overlap(rain, flow, step):
    rain, flow = (
        ((np.array(sorted(each), int) * step).astype("M8[s]"), np.array([each[at] for at in sorted(each)], float))
        for each in (rain, flow)
    )
    storms = find_storms(*rain, step, [flow])
    assert bool(storms) == bool((rain[1] > 0).any())
    assert all(storm.start < storm.rain_end <= storm.end for storm in storms)
    assert all(one.end < other.start for one, other in pairwise(storms))


def test_a_real_sewers_peaks_and_recessions_lie_inside_storms(shared):
    dataset = read_dataset([Upload.from_path(shared / "series/sanitary_sewer_15min.csv")])
    rain, flow = dataset.column("precip_mm"), dataset.column("flow_mgd")
    storms = find_storms(rain.times, rain.values, 900, [(flow.times, flow.values)])
    high = flow.times[flow.values > 2.5 * np.nanmedian(flow.values)].astype(int)
    assert all(any(storm.start <= time <= storm.end for storm in storms) for time in high)
    assert 8 <= len(storms) <= 15
