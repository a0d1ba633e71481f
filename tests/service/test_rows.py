import csv
import io
import json

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from app.store.arrays import pack_times, unpack_times
from stormfit.api.rows import ARRAY_ROWS_AT_ONCE, ArrayBlock, RowTable, trial_table
from stormfit.api.view import View, thin
from stormfit.client.frames import as_frame
from stormfit.work import Trial


@given(st.lists(st.floats(-1e6, 1e6) | st.just(np.nan), min_size=1, max_size=300), st.integers(2, 40))
def test_thinning_keeps_the_extremes_within_the_limit(values, most):
    values = np.array(values)
    kept = thin(values, most)
    assert 0 < len(kept) <= most and np.all(np.diff(kept) > 0)
    if not np.isnan(values).all():
        assert (np.nanmax(values[kept]), np.nanmin(values[kept])) == (np.nanmax(values), np.nanmin(values))


def test_thinning_keeps_each_storm_s_peak_and_a_long_gap():
    values = np.zeros(100_000)
    peaks = [1234, 40_001, 99_999]
    values[peaks], values[60_000:65_000] = [3, 1, 2], np.nan
    kept = View(max_points=100).indices(np.arange(len(values)).astype("M8[s]"), values)
    assert set(peaks) <= set(kept)
    assert np.isnan(values[kept]).any()


def test_text_that_a_spreadsheet_would_run_is_quoted_but_numbers_are_not():
    table = RowTable.of_rows(
        ["@name", "value"], [("=A1", -1.5), (" +1", float("nan")), ("-x", True), ('a,"b"\n', None)]
    )
    assert list(csv.reader(io.StringIO(b"".join(table.csv()).decode()))) == [
        ["'@name", "value"],
        ["'=A1", "-1.5"],
        ["' +1", ""],
        ["'-x", "true"],
        ['a,"b"\n', ""],
    ]


def test_a_long_series_is_one_json_array_without_nan():
    values = np.arange(2.5 * ARRAY_ROWS_AT_ONCE)
    times, values[-1] = values.astype("M8[s]"), np.nan
    rows = json.loads(
        b"".join(RowTable.of_arrays(["time", "unit", "value"], [ArrayBlock(times, ("mm", values))]).json())
    )
    assert [row["value"] for row in rows] == [*range(len(values) - 1), None]
    assert rows[61] == {"time": "1970-01-01T00:01:01", "unit": "mm", "value": 61}
    assert b"".join(RowTable.of_rows(["time"], []).json()) == b"[]"


@given(st.text() | st.none() | st.sampled_from(["=A1", "%b null", 'a,"b"\r\n']), st.lists(st.floats()), st.booleans())
def test_arrays_are_written_as_their_rows_would_be(name, values, utc):
    columns, values = ["time", "name", "value", "flag"], np.array(values)
    times = np.datetime64("1969-12-31T23:59:58") + np.arange(len(values))
    rows = [(f"{time}{'Z' * utc}", name, value, value > 0) for time, value in zip(times, values.tolist(), strict=True)]
    block = ArrayBlock(times, (name, values, values > 0), utc)

    def tables():
        return RowTable.of_arrays(columns, [block, block]), RowTable.of_rows(columns, rows + rows)

    def from_csv(table):
        heading, *lines = csv.reader(io.StringIO(b"".join(table.csv()).decode(), newline=""))
        return heading, [(time, name, value and float(value), flag) for time, name, value, flag in lines]

    assert b"".join(tables()[0].json()) == b"".join(tables()[1].json())
    assert from_csv(tables()[0]) == from_csv(tables()[1])
    frames = [as_frame(b"".join(table.by_column()), columns) for table in tables()]
    pd.testing.assert_frame_equal(*frames)
    np.testing.assert_array_equal(frames[0].value, np.tile(np.where(np.isfinite(values), values, np.nan), 2))


def test_trial_rows_all_have_every_column_whatever_a_parameter_is_called():
    failed = Trial(number=1, status="failed", parameters={"status": 2.0, "nse": 3.0}, error="crashed")
    table = trial_table([failed, Trial(number=2, objective=0.5, parameters={"status": 1.0}, values={"nse": 0.5})])
    assert table.columns == ["number", "status", "objective", "error", "parameter.status", "parameter.nse", "nse"]
    rows = [tuple(row.values()) for row in json.loads(b"".join(table.json()))]
    assert rows == [(1, "failed", None, "crashed", 2, 3, None), (2, "ok", 0.5, None, 1, None, 0.5)]


@given(st.lists(st.tuples(st.text('a ,"\r\né').map("x{}".format), st.floats(-1e20, 1e20) | st.integers() | st.none())))
def test_rows_are_written_as_the_standard_library_writes_them(rows):
    columns, expected = ["a,b", "c"], io.StringIO()
    csv.writer(expected).writerows([columns, *rows])
    assert b"".join(RowTable.of_rows(columns, rows).csv()).decode() == expected.getvalue()
    objects = json.loads(b"".join(RowTable.of_rows(columns, rows).json()))
    assert objects == [dict(zip(columns, row, strict=True)) for row in rows]


@given(st.lists(st.integers(-(2**40), 2**40) | st.sampled_from([0, 300, 600, 900]), max_size=50))
def test_stored_times_come_back(times):
    assert unpack_times(pack_times(np.array(times, np.int64))).tolist() == times


def test_regular_times_take_almost_no_room():
    assert len(pack_times(np.arange(10**9, 10**9 + 10**7, 300).astype("M8[s]"))) == 32
