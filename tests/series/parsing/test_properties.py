"""Whatever is written is read back, and whatever is damaged is read or refused with an InputError."""

import csv
import io
from datetime import datetime, timedelta

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from stormfit.errors import InputError
from tests.series.support import SAMPLES, read, values

TEXTS = [path.read_bytes() for path in sorted(SAMPLES.iterdir()) if path.suffix not in (".xlsx", ".json", "")]
SCRAPS = [
    each.encode() for each in (*',;\t \n"-:./#*0', "", "site", "time", "99999999999", "1e999", "24:00", "PM", "é")
]
FORMATS = ["%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d %b %Y %H:%M:%S", "%d.%m.%Y|%H:%M:%S"]


@settings(max_examples=200)
@given(
    start=st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1)),
    rows=st.dictionaries(st.integers(0, 10**7), st.none() | st.floats(-900, 1e9), min_size=1, max_size=15),
    pattern=st.sampled_from(FORMATS),
    separator=st.sampled_from(",;\t|"),
    decimal_comma=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    titles=st.lists(
        st.sampled_from([[], ["Flow survey"], ["Printed", "2024-01-01"], ["Interval", "5"]]),
        max_size=3,
        unique_by=tuple,
    ),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_written_table_is_read_back(start, rows, pattern, separator, decimal_comma, quoting, titles, encoding):
    series = {start.replace(microsecond=0) + timedelta(seconds=second): value for second, value in rows.items()}
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerows([*titles, ["Date", "Time", "28"] if "|" in pattern else ["Time", "28"]])
    for time, value in series.items():
        cell = "" if value is None else repr(value).replace(".", "," if decimal_comma else ".")
        writer.writerow([*time.strftime(pattern).split("|"), cell])
    options = {"day_first": pattern.startswith("%d"), "decimal_comma": decimal_comma}
    (column,) = read(text.getvalue().encode(encoding), **options).columns
    assert (column.name, column.times.tolist()) == ("28", sorted(series))
    assert values(column) == [series[time] for time in sorted(series)]


@settings(max_examples=600)
@given(
    st.sampled_from(TEXTS),
    st.lists(st.tuples(st.integers(0, 600), st.integers(0, 12), st.sampled_from(SCRAPS)), min_size=1, max_size=4),
    st.sampled_from([{}, {"day_first": True}, {"time_zone": "Europe/London"}]),
)
def test_a_damaged_file_is_read_or_refused(data, edits, options):
    for place, length, scrap in edits:
        place %= len(data) + 1
        data = data[:place] + scrap + data[place + length :]
    try:
        dataset = read(data, **options)
    except InputError as error:
        assert "a.csv" in error.detail
        return
    for column in dataset.columns:
        assert column.name and len(column.times) == len(column.values) > 0
        assert (np.diff(column.times.astype(int)) > 0).all() and not np.isinf(column.values).any()
    assert len(dataset.describe()) == len({column.name for column in dataset.columns})
