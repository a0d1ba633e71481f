import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stormfit.series.rain import form_of, looks_cumulative, rain_record

NAN = np.nan


def read(minutes, values, form="depth", stamp="end"):
    """The interval, the depth of each wet interval, and the gaps inside the record, all in minutes."""
    record = rain_record(np.rint(np.array(minutes) * 60).astype(np.int64), np.array(values, float), form, stamp, 3600)
    wet = dict(zip((record.times // 60).tolist(), record.depths.round(9).tolist(), strict=True))
    return record.interval // 60, wet, (record.gaps[1:-1] // 60).tolist()


FIVES = [5, 10, 15, 20, 25, 30]


@pytest.mark.parametrize(
    ("values", "form", "stamp", "expected"),
    [
        ([0, 1, 2, 0, 0, 3], "depth", "end", (5, {5: 1, 10: 2, 25: 3}, [])),
        ([0, 1, 2, 0, 0, 3], "depth", "start", (5, {10: 1, 15: 2, 30: 3}, [])),
        ([0, 12, 24, 0, 0, 36], "intensity", "end", (5, {5: 1, 10: 2, 25: 3}, [])),
        ([40, 41, 43, 43, 43, 46], "cumulative", "end", (5, {5: 1, 10: 2, 25: 3}, [])),
        ([40, 41, 2, 2, 2, 5], "cumulative", "end", (5, {5: 1, 10: 2, 25: 3}, [])),
        ([40, 41, 43, 42.9, 43, 46], "cumulative", "end", (5, {5: 1, 10: 2, 25: 3}, [])),
        ([0, 1, NAN, -1, 0, 3], "depth", "end", (5, {5: 1, 25: 3}, [[10, 20]])),
        ([40, 40, 41, NAN, 45, 45], "cumulative", "end", (5, {10: 1}, [[15, 25]])),
    ],
)
def test_each_form_gives_the_depths_of_its_intervals(values, form, stamp, expected):
    assert read(FIVES, values, form, stamp) == expected


def test_rows_missing_from_a_regular_record_are_a_gap():
    assert read([5, 10, 15, 20, 60, 65, 70], [0, 0, 0, 1, 2, 0, 0]) == (5, {15: 1, 55: 2}, [[20, 55]])


def test_a_record_of_wet_intervals_only_is_dry_in_between():
    assert read([5, 10, 60, 300], [1, 2, 3, 4], stamp="start") == (5, {5: 1, 10: 2, 60: 3, 300: 4}, [])


def test_the_interval_may_change():
    found = read([15, 30, 45, 60, 65, 70, 75, 80], [0, 0, 0, 12, 12, 0, 0, 0], "intensity")
    assert found == (5, {45: 1, 50: 1, 55: 1, 60: 1}, [])


def test_a_loggers_jitter_is_ignored():
    assert read([5.01, 9.98, 15, 20.02, 25], [0, 1, 2, 0, 0]) == (5, {5: 1, 10: 2}, [])


def test_the_tips_of_a_bucket_are_summed_by_the_minute():
    assert read([3.2, 7.9, 8.1, 8.3, 9.4, 50.1], [0.2] * 6) == (1, {2: 0.2, 7: 0.6, 8: 0.2, 49: 0.2}, [])


def test_a_single_depth_takes_the_gauges_own_interval():
    assert read([120], [5]) == (60, {60: 5}, [])


@given(
    st.lists(st.tuples(st.sampled_from([7, 60, 300, 301, 900, 86400]), st.sampled_from([0, 0.2, 3, NAN])), min_size=1),
    st.sampled_from(["start", "end"]),
)
def test_no_depth_is_lost_and_no_intervals_overlap(rows, stamp):
    steps, values = np.array(rows).T
    record = rain_record(np.cumsum(steps).astype(np.int64), values, "depth", stamp, 300)
    assert record.depths.sum() == pytest.approx(np.nansum(values))
    assert record.interval % 60 == 0 and not np.any(np.diff(record.times) % record.interval)
    assert np.all(record.gaps[:, 0] < record.gaps[:, 1])


def test_a_counter_is_told_from_depths():
    depths = np.random.default_rng(0).integers(0, 4, 200) * (np.arange(200) % 50 < 12) * 0.2
    assert looks_cumulative(np.cumsum(depths)) and not looks_cumulative(depths)
    assert looks_cumulative(np.cumsum(wet_season(0.9))) and not looks_cumulative(wet_season(0.9))


@pytest.mark.parametrize(
    ("values", "unit", "form"),
    [
        ([0, 0.2, 0.4, 0.4, 0.8, 1], "mm", "cumulative"),
        ([0, 0.2, 0.4, 0.6, 0.4, 0], "mm", "depth"),
        ([0, 2, 4, 6], "mm", "depth"),
        ([0.2, 0.2, 0.2, 0.2], None, "depth"),
        ([0, 0.2, 0.4, 0.6], "mm/h", "intensity"),
    ],
)
def test_the_form_of_a_column(values, unit, form):
    assert form_of(np.array(values, float), unit) == form


def wet_season(share, hours=2000):
    random = np.random.default_rng(1)
    return (random.gamma(1, 2, hours) + 0.1).round(1) * (random.random(hours) < share)


def hours_unknown(kept, values, form="depth"):
    """The hours, named by their ends, that lie in gaps inside the record."""
    _, _, gaps = read(kept * 60, values[kept], form)
    return {hour for start, end in gaps for hour in range(start // 60 + 1, end // 60 + 1)}


@pytest.mark.parametrize("share", [0.05, 0.6, 0.95, 0.995])
@pytest.mark.parametrize(
    "lost",
    [
        range(500, 600),
        range(1, 101),
        [hour for hour in range(500, 600) if hour not in (510, 535, 570, 577)],
        [hour for hour in range(100, 1900) if hour % 50 < 7],
    ],
    ids=["100 hours", "after the first row", "with stray rows", "many outages"],
)
def test_missing_rows_are_gaps_however_wet_the_record(share, lost):
    assert hours_unknown(np.setdiff1d(np.arange(2000), lost), wet_season(share)) == set(lost)


@pytest.mark.parametrize("share", [0.05, 0.6])
def test_rows_lost_at_random_are_gaps(share):
    lost = np.flatnonzero(np.random.default_rng(2).random(1990) < 0.3) + 5
    unknown = hours_unknown(np.setdiff1d(np.arange(2000), lost), wet_season(share))
    # Every second row lost, three times running, looks like a longer interval.
    assert unknown <= set(lost) and len(unknown) > 0.95 * len(lost)


def test_a_record_that_is_never_dry_has_gaps_too():
    assert hours_unknown(np.setdiff1d(np.arange(2000), range(500, 600)), wet_season(1)) == set(range(500, 600))


@pytest.mark.parametrize("marks", [[0, 1999], range(0, 2000, 168)])
def test_a_few_zeros_that_show_the_logger_alive_make_no_gaps(marks):
    depths = wet_season(1) * (np.arange(2000) % 97 > 90)
    assert not hours_unknown(np.union1d(np.flatnonzero(depths), marks), depths)


def test_what_a_counter_gained_in_a_hole_fell_at_no_known_time():
    kept = np.setdiff1d(np.arange(2000), range(500, 600))
    assert hours_unknown(kept, np.cumsum(wet_season(0.6)), "cumulative") == set(range(500, 601))


@pytest.mark.parametrize("zeros", [(), (1,), (-1, 1)])
def test_showers_with_or_without_a_zero_beside_them_have_dry_weather_between(zeros):
    depths = wet_season(1) * (np.arange(2000) % 97 > 90)
    wet = np.flatnonzero(depths)
    assert not hours_unknown(np.unique([wet + shift for shift in (0, *zeros)]), depths)
