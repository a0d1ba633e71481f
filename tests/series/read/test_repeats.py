"""Several rows with one stamp."""

import numpy as np
import pytest

from stormfit.errors import InputError
from tests.series.support import SAMPLES, codes, only, read, stamps, values


def table(header, minutes, cells, start="2024-05-13T14:00"):
    times = np.datetime64(start) + np.array(minutes)
    return f"time,{header}\n" + "".join(f"{time},{cell}\n" for time, cell in zip(times, cells, strict=True))


def storm(minutes, noise=0.0, seed=0):
    flows = 20 + 200 * np.exp(-(((np.asarray(minutes) - 200) / 60) ** 2))
    return (flows + np.random.default_rng(seed).normal(0, noise, len(flows))).round(3)


def assert_asks(text, advice="different meters"):
    with pytest.raises(InputError, match=advice) as caught:
        read(text)
    assert caught.value.code == "conflicting_values"


def test_a_flow_logged_twice_is_averaged_and_that_is_said():
    dataset = read((SAMPLES / "repeated_stamps.csv").read_bytes())
    (column,), (notice,) = dataset.columns, dataset.warnings
    assert values(column)[stamps(column).index("2024-06-13 02:50")] == pytest.approx((127.842 + 131.677) / 2)
    assert notice.code == "repeats_averaged" and "line 35" in notice.detail


@pytest.mark.parametrize(
    "header", ["C2 (cfs)", "J1 (m)", "J1 (mm)", "Depth (in)", "v (m/s)", "flow", "Drain level", "TSS (mg/L)"]
)
def test_samples_are_averaged(header):
    assert values(only(table(header, [0, 5, 5, 5, 5, 10], [80, 81, 81, "", 87, 90]))) == [80, 83, 90]


@pytest.mark.parametrize("header", ["rain", "Rain (mm)", "rain (m)", "RG1 (in)", "P (mm)", "i (mm/h)", "Depth (mm)"])
def test_rain_is_never_averaged(header):
    assert_asks(table(header, [0, 5, 5, 10, 15], [0, 0.2, 0.6, 0.4, 0]))


def test_a_column_that_could_be_anything_asks_for_its_unit():
    assert_asks(table("C2", [0, 5, 5, 10], [80, 82, 84, 81]), "give the header a unit")


@pytest.mark.parametrize("noise", [0, 1, 20])
@pytest.mark.parametrize("seconds", [20, 30, 40, 55])
def test_a_logger_faster_than_its_minute_stamps(seconds, noise):
    minutes = np.arange(0, 400 * 60, seconds) / 60
    flows, stamped = storm(minutes, noise), minutes.astype(int)
    means = np.bincount(stamped, flows) / np.bincount(stamped)
    assert values(only(table("q (L/s)", stamped, flows))) == pytest.approx(means)


@pytest.mark.parametrize("factor", [0.3, 0.9, 1.03, 2])
@pytest.mark.parametrize("count", [3, 10, 80])
@pytest.mark.parametrize("order", ["C", "F"])
def test_two_meters_are_asked_about_in_turns_or_in_blocks(order, count, factor):
    minutes = 5 * np.arange(count)
    flows = np.column_stack([storm(minutes, 0.5), factor * storm(minutes, 0.5, seed=1)])
    assert_asks(table("q (L/s)", np.column_stack([minutes, minutes]).ravel(order), flows.ravel(order)))


def test_a_second_meter_with_a_longer_interval_is_asked_about():
    minutes = np.sort([*range(0, 400, 5), *range(0, 400, 15)])
    assert_asks(table("q (L/s)", minutes, storm(minutes) * np.where(np.diff(minutes, prepend=-1), 1, 3)))


@pytest.mark.parametrize("step", [5, 60])
@pytest.mark.parametrize("order", [list, sorted])
def test_the_repeated_hour_in_autumn_is_asked_about(step, order):
    minutes = order([*range(0, 240, step), *range(180, 480, step)])
    assert_asks(table("q (L/s)", minutes, 50 + np.arange(len(minutes)), "2024-10-26T22:00"), "time_zone")


@pytest.mark.parametrize("header", ["Rain (mm)", "Event"])
def test_tips_at_one_stamp_are_added_once_however_often_downloaded(header):
    text = table(header, [0, 7, 7, 7, 9, 50], [0.25] * 6)
    dataset = read(text, text)
    assert (values(dataset.columns[0]), set(codes(dataset))) == ([0.25, 0.75, 0.25, 0.25], {"tips_added"})


@pytest.mark.parametrize(
    ("minutes", "cells", "expected"),
    [
        ([0, 5, 5, 10, 15], [0, 0.2, 0.2, 0.2, 0], [0, 0.2, 0.2, 0]),
        ([0, 5, 5, 50], [0.4, 0.2, 0.2, 1], [0.4, 0.2, 1]),
        ([0, 0, 7, 7, 50, 50], [0.2] * 6, [0.2] * 3),
    ],
)
def test_a_row_of_rain_written_twice_counts_once(minutes, cells, expected):
    assert values(only(table("Rain (mm)", minutes, cells))) == expected


def test_a_counter_keeps_its_last_reading():
    assert values(only(table("Rain (mm)", [0, 7, 7, 9, 50], [30, 30.2, 30.4, 30.6, 30.8]))) == [30, 30.4, 30.6, 30.8]
