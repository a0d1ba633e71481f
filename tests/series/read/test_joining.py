from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from stormfit.errors import InputError
from stormfit.series.options import ReadOptions
from tests.series.support import codes, contents, only, read, stamps, values


def daily(header, first, *cells, time=""):
    return f"time,{header}\n" + "".join(f"2024-05-{day:02}{time},{cell}\n" for day, cell in enumerate(cells, first))


def test_downloads_of_one_meter_are_joined_in_one_unit():
    column = only(daily("Flow (L/s)", 3, 3, 4), daily("flow (m3/s)", 1, 0.001, 0.002, 0.003))
    assert (column.name, column.unit, values(column)) == ("Flow", "L/s", [1, 2, 3, 4])


def test_a_file_may_fill_a_hole_in_another():
    assert values(only("time,q\n2024-05-01,1\n2024-05-05,5\n", daily("q", 2, 2, 3, 4))) == [1, 2, 3, 4, 5]


def test_a_conflict_between_files_names_both_lines():
    with pytest.raises(InputError, match=r"b\.csv, line 3.*a\.csv, line 3") as caught:
        read(daily("q", 1, 1, 2, 3), daily("q", 1, 1, 9, 3))
    assert caught.value.code == "conflicting_values"


@pytest.mark.parametrize("time", ["", " 00:02"])
def test_a_file_for_each_meter(time):
    dataset = read(daily("q", 1, 0, 0, 0, 1, 2), daily("q", 1, 0, 0, 0, 5, 6, time=time))
    assert contents(dataset) == {"a.q": [0, 0, 0, 1, 2], "b.q": [0, 0, 0, 5, 6]}
    assert codes(dataset) == ["sites_from_files"]


def test_a_title_may_name_the_site():
    dataset = read("Site: N\n" + daily("q", 1, 1), "Site,S\n" + daily("q", 2, 2), "site: n\n" + daily("q", 2, 3))
    assert contents(dataset) == {"N.q": [1, 3], "S.q": [2]}


@pytest.mark.parametrize(
    ("second", "message"),
    [(daily("q (mm)", 5, 1), "unit of length"), (daily("q (L/s)", 5, 1, time=" 00:00Z"), "UTC offset")],
)
def test_unlike_columns_are_not_joined(second, message):
    with pytest.raises(InputError, match=message):
        read(daily("q (L/s)", 1, 1), second)


@pytest.mark.parametrize(
    "text",
    [
        "time,q\n2024-05-13T19:30:00+05:30,1",
        "time,q\n2024-05-13 09:00-0500,1",
        "time,q\n2024-05-13 15:00 BST,1",
        "time (UTC+2),q\n2024-05-13 16:00,1",
        "time_utc,q\n2024-05-13 14:00,1",
        "time,tz,q\n2024-05-13 10:00,EDT,1",
        "timestamp,q\n1715608800,1",
        "timestamp,q\n1715608800000,1",
    ],
)
def test_stamps_with_an_offset_need_the_models(text):
    column = only(text, time_zone="Asia/Tokyo")
    assert (column.clock, stamps(column)) == ("utc", ["2024-05-13 14:00"])
    assert stamps(column.on_model_clock(-5, None)) == ["2024-05-13 09:00"]
    with pytest.raises(InputError, match="utc_offset"):
        column.on_model_clock(None, None)


def wall_clock(zone, start, minutes):
    moments = [start + timedelta(minutes=minutes * step) for step in range(48 * 60 // minutes)]
    local = [each.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)) for each in moments]
    return moments, [f"{each:%Y-%m-%d %H:%M},{step}\n" for step, each in enumerate(local)]


@pytest.mark.parametrize("order", [list, reversed, lambda rows: sorted(rows, key=lambda row: row[:16])])
@pytest.mark.parametrize(
    ("zone", "start", "minutes"),
    [
        ("Europe/London", datetime(2024, 10, 26), 5),
        ("Europe/London", datetime(2024, 3, 30), 15),
        ("America/New_York", datetime(2024, 11, 2), 60),
        ("America/Santiago", datetime(2024, 4, 6), 30),
        ("Australia/Lord_Howe", datetime(2024, 4, 6), 10),
    ],
)
def test_a_time_zone_resolves_clock_changes(zone, start, minutes, order):
    moments, rows = wall_clock(zone, start, minutes)
    column = only("time,q\n" + "".join(order(rows)), time_zone=zone)
    assert (column.times.tolist(), values(column)) == (moments, list(range(len(rows))))


def test_the_repeated_hour_asks_for_a_time_zone():
    _, rows = wall_clock("Europe/London", datetime(2024, 10, 26), 30)
    with pytest.raises(InputError, match=r"line 52.*time_zone"):
        read("time,q\n" + "".join(rows))


def test_a_logger_on_standard_time_does_not_fit_a_zone():
    with pytest.raises(InputError, match="line 2: 2024-03-31 01:30:00 does not exist"):
        read("time,q\n2024-03-31 01:30,1\n", time_zone="Europe/London")
    assert codes(read("time,q\n2024-10-27 01:30,1\n", time_zone="Europe/London")) == ["clock_change"]


@pytest.mark.parametrize("name", ["Mars/Olympus", "Europe", "../UTC", "zone.tab"])
def test_an_unknown_time_zone(name):
    with pytest.raises(ValidationError, match="not a time zone"):
        ReadOptions(time_zone=name)
