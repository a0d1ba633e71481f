import json
from datetime import UTC, datetime

import numpy as np
import pytest

from stormfit.errors import InputError
from stormfit.files import Upload
from stormfit.series.rain import form_of, rain_record
from stormfit.series.read import read_dataset
from tests.series.support import SAMPLES, codes, contents, only, read, stamps, values

EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


def sample(name):
    return (SAMPLES / name).read_bytes()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_gives_its_expected_series_under_any_file_name(name):
    expected = EXPECTED[name]
    if "refused" in expected:
        with pytest.raises(InputError, match=expected["refused"]):
            read(sample(name))
        return
    column = read(sample(name)).columns[0]
    times = [datetime.fromisoformat(each) for each in expected["times"]]
    assert column.clock == ("utc" if times[0].tzinfo else "model")
    assert column.times.tolist() == [t.astimezone(UTC).replace(tzinfo=None) if t.tzinfo else t for t in times]
    assert (values(column), column.unit) == (expected["values"], expected["unit"])


def test_all_the_samples_make_one_dataset():
    dataset = read_dataset([Upload.from_path(SAMPLES / name) for name in ("usgs.rdb", "survey.fdv", "flowlink.csv")])
    assert list(contents(dataset)) == ["00000001.flow", "FM07.flow", "depth", "velocity", "Flow Rate", "Level"]


def test_a_calibration_file_holds_several_elements_dated_or_elapsed():
    dated, elapsed = read(";flows\n1\n05/13/2024 14:00 1\n14.5 2\n\n28 ;outlet\n0 0:15 3\n1 1.5 4\n").columns
    assert (dated.name, stamps(dated)) == ("1", ["2024-05-13 14:00", "2024-05-13 14:30"])
    assert (elapsed.name, elapsed.clock, values(elapsed)) == ("28", "elapsed", [3, 4])
    assert stamps(elapsed.on_model_clock(None, datetime(2020, 1, 1, 6))) == ["2020-01-01 06:15", "2020-01-02 07:30"]


def test_swmm_dates_are_month_first_and_say_so_where_it_matters():
    dataset = read("03/05/2024 23:55 1\n03/06/2024 0:00 2\n0:05 3\n", day_first=True)
    assert stamps(dataset.columns[0]) == ["2024-03-05 23:55", "2024-03-06 00:00", "2024-03-06 00:05"]
    assert codes(dataset) == ["month_first"]


def test_day_first_dates_are_not_a_swmm_file():
    assert stamps(only("12/05/2024 14:00 1\n13/05/2024 14:00 2\n")) == ["2024-05-12 14:00", "2024-05-13 14:00"]


def test_a_rain_file_holds_several_stations_stamped_at_the_start():
    dataset = read(";rain\nA 2024 5 13 14 0 0.4 ;first\n7  2024 05 13 14 00 1\nA\t2024 5 13 23 55 2\n")
    assert contents(dataset) == {"A": [0.4, 2], "7": [1]}
    assert {column.stamp for column in dataset.columns} == {"start"}


def test_a_tsf_states_its_date_pattern():
    dataset = read("IDs:\tC1\tC2\nDate/Time\tFlow\tFlow\nd/M/yyyy\tL/s\tcfs\n3/5/2024 2:00:00 PM\t1\t2\n")
    assert [(c.name, c.unit, stamps(c)) for c in dataset.columns] == [
        ("C1.Flow", "L/s", ["2024-05-03 14:00"]),
        ("C2.Flow", "cfs", ["2024-05-03 14:00"]),
    ]


def test_usgs_sites_follow_each_other_and_each_row_has_its_zone():
    dataset = read(
        "#\nagency_cd\tsite_no\tdatetime\ttz_cd\t1_00060\t1_00060_cd\n5s\t15s\t20d\t6s\t14n\t10s\n"
        "USGS\t01\t2024-11-03 01:30\tEDT\t1\tP\nUSGS\t01\t2024-11-03 01:30\tEST\t2\tP\n"
        "#\nagency_cd\tsite_no\tdatetime\t2_00065_00003\t2_00065_00003_cd\t3_00045_00006\n5s\t15s\t20d\t14n\t10s\t14n\n"
        "USGS\t02\t2024-11-03\t3.5\tA\t0.2\nUSGS\t02\t2024-11-04\tIce\tA\t0\n"
    )
    flow, stage, rain = dataset.columns
    assert stamps(flow) == ["2024-11-03 05:30", "2024-11-03 06:30"]
    assert (stage.site, stage.unit, values(stage), rain.unit) == ("02", "ft", [3.5, None], "in")


def test_hobo_event_columns_are_left_out():
    dataset = read(
        '"Plot Title: 7"\n"#","Date Time, GMT+01:00","Temp, °F (LGR S/N: 1, SEN S/N: 1)","Stopped (LGR S/N: 1)"\n'
        "1,05/13/24 12:00:00 AM,50,\n2,05/13/24 12:00:00 PM,,Logged\n"
    )
    (column,) = dataset.columns
    assert (column.name, column.unit, stamps(column)) == ("Temp", "degF", ["2024-05-12 23:00"])
    assert not dataset.warnings


@pytest.mark.parametrize(
    ("code", "utc"),
    {"ChST": "04:00", "GST": "04:00", "SST": "01:00", "HDT": "23:00", "NST": "17:30", "NFT": "17:30"}.items(),
)
@pytest.mark.parametrize("header", [None, "datetime,tz_cd,flow\n2024-05-13 14:00,EDT,1\n"])
def test_usgs_zones(code, utc, header):
    text = header or sample("usgs.rdb").decode()
    assert stamps(only(text.replace("EDT", code)))[0].endswith(utc)


def test_a_zone_with_several_meanings_is_refused_outside_usgs_files():
    with pytest.raises(InputError, match="line 2"):
        read("time,tz,flow\n2024-05-13 14:00,GST,1\n")


@pytest.mark.parametrize("change", [bytes, lambda text: text.replace(b".0\n", b"\n"), lambda text: text + b"Total,24"])
def test_a_survey_heads_its_values_time(change):
    column = only(change(sample("survey_rain.csv")))
    assert (values(column), stamps(column)[-1]) == ([0, 0, 6, 12, 6, 0], "2025-03-21 00:10")


def test_a_column_headed_time_is_a_value_beside_others_too():
    assert contents(read("Date,Time,q\n21/03/2025 00:00,0,1\n21/03/2025 00:02,6,2\n")) == {"Time": [0, 6], "q": [1, 2]}


@pytest.mark.parametrize(("zone", "first"), {b" GMT": "00:00", b"Z": "00:00", b" EST": "05:00"}.items())
def test_radar_points(zone, first):
    one, other = read(sample("radar_points.csv").replace(b" GMT", zone)).columns
    assert (values(one), values(other)) == ([0, 1.5, 4.25, 0] * 2, [0, 0.5, 3, 0.75] * 2)
    assert {(each.unit, each.clock, stamps(each)[0]) for each in (one, other)} == {
        ("mm/h", "utc", f"2025-03-21 {first}")
    }


@pytest.mark.parametrize("odd", [b" XYZ", b"-00:05"])
def test_a_time_of_day_that_is_not_understood_makes_no_daily_series(odd):
    with pytest.raises(InputError, match="line 7"):
        read(sample("radar_points.csv").replace(b" GMT", odd))


@pytest.mark.parametrize(
    ("old", "new"), [(b"", b""), (b'"Plot', b'sep=,\n"Plot'), (b"\n1,", b"\n# Exported\n1,"), (b",03/2", b".0,03/2")]
)
def test_a_hobo_counter_of_tips(old, new):
    column = only(sample("hobo_tips.csv").replace(old, new))
    assert (column.unit, values(column)) == ("mm", [0, 0.4, 0.6, 0.8])
    rain = rain_record(column.times.astype(np.int64), column.values, form_of(column.values, column.unit), "end", 300)
    assert (rain.depths.round(9).tolist(), rain.interval, len(rain.gaps[1:-1])) == ([0.4, 0.2, 0.2], 60, 0)


def test_notes_beyond_the_header_are_left_out_unless_a_number_may_be_split():
    dataset = read("time,q\n2024-05-13,1,cleaned\n2024-05-14,2\n")
    assert (contents(dataset), codes(dataset)) == ({"q": [1, 2]}, ["text_column"])
    with pytest.raises(InputError, match="more cells"):
        read("time,q,note\n2024-05-13,1,5,cleaned\n")


def test_7999_is_a_gap_only_for_a_campbell_logger():
    assert values(only("time,flow\n2024-05-13,7999\n")) == [7999]
    assert values(only(sample("campbell_toa5.dat").replace(b"0.35", b"7999")))[2] is None


def test_a_survey_rain_file():
    column = only(
        "**DATA_FORMAT: 1,ASCII\n**IDENTIFIER: 1,RG1\n**FIELD: 1,INTENSITY\n**UNITS: 1,MM/HR\n**FORMAT: 2,F15.1,[5]\n"
        "*CSTART\nUNKNOWN 0 UNKNOWN\n-1.0 -1.0\n2405131400 2405131402    2\n*CEND\n"
        f"{0:15.1f}{6:15.1f}\n\n*END\n"
    )
    assert (column.unit, values(column), stamps(column)[1]) == ("mm/h", [0, 6], "2024-05-13 14:02")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(b"131425", b"131525", "line 13: this period needs 18"), (b"   14   86", b"  14   86", "line 15: the line is")],
)
def test_a_survey_file_that_lost_something_is_refused(old, new, message):
    with pytest.raises(InputError, match=message):
        read(sample("survey.fdv").replace(old, new))


def test_real_records_match_pandas(shared):
    import pandas as pd

    for path in [*shared.glob("benchmarks/cases/*/observed.csv"), *shared.glob("series/*.csv")]:
        frame = pd.read_csv(path, index_col=0, parse_dates=True)
        dataset = read_dataset([Upload.from_path(path)])
        assert [column.name for column in dataset.columns] == list(frame)
        for column in dataset.columns:
            np.testing.assert_array_equal(column.times, frame.index.to_numpy())
            np.testing.assert_array_equal(column.values, frame[column.name])
