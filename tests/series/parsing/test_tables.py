import re

import pytest

from stormfit.errors import InputError
from tests.series.support import codes, contents, only, read, stamps, values

A, B, C = "2024-05-13 14:00", "2024-05-13 14:05", "2024-05-13 14:10"
ROWS = f"{A},1.5\n{B},20\n"


@pytest.mark.parametrize(
    "text",
    [
        f"time,flow (L/s)\n{ROWS}",
        f"Survey, May\n\nExported,2024-06-01\nInterval,5\n\ntime,flow [l/s]\n{ROWS}",
        f"Start,{A}\nEnd,{B}\nwhen,flow in LPS\n{ROWS}",
        f"# made up\n# time,flow L/s\n{ROWS}",
        f"time,flow\n,L/s\n{ROWS}",
        f"time,flow\nyyyy-mm-dd hh:mm,(l/s)\n\n{ROWS}",
        f"time,flow\nUnits,litres per second\n{ROWS}",
        f"time,flow (L/s)\n-----,-----\n{ROWS}",
        f"time,flow\n{A},1.5 L/s\n{B},20 L/s\n",
        f'"time","flow\n(L/s)"\r"{A}","1.5"\r"{B}","20"',
        f'time,"flow, L/s"\n{A},"1,5"\n,\n   \n# cleaned\n{B},20\n',
        f"sep=;\ntime;flow (L/s);\n{A};1,5;\n{B};20;\n",
        f"time\tflow (L/s)\n{A}\t1,5\n{B}\t20\n",
        f"time | flow (L/s)\n{A} | 1.5\n{B} | 2e1\n",
        f"date        time   flow (L/s)\n{A}   1,5\n{B}    20\n",
        f"flow (L/s),time\n1.5,{A}\n20,{B}\n",
        f",time,flow (L/s)\n0,{A},1.5\n1,{B},20\n",
        f",flow (L/s)\n{ROWS}",
        f"time,flow (L/s)\n{A},1.5\ntime,flow (L/s)\n{B},20\nTotal,21.5\nEnd of report\n",
        f"time,flow\n,L/s\n{A},1.5\nSensor cleaned\n{B},20\n{B},20\n",
        f"time,flow (L/s)\n{B},20\n{A},1.5\n{B},20\n{A},\n",
        f'time,flow (L/s),note\n{A},1.5,"silt,\nand rags"\n{B},20,12" pipe\n',
        "date,time,flow (L/s)\n2024-05-13,14:00,1.5\n,14:05,20\n",
        "date,time,flow (L/s)\n2024-05-13 00:00:00,2:00 PM,1.5\n2024-05-13 00:00:00,2:05 PM,20\n",
        "date,time,,flow (L/s)\n2024-05-13,2:00,PM,1.5\n2024-05-13,2:05,PM,20\n",
        "date,time,flow (L/s)\n2024-05-13,1400,1.5\n2024-05-13,1405,20\n",
        "date,time,flow (L/s)\n20240513,14:00,1.5\n20240513,14:05,20\n",
        "date,time,flow (L/s)\n20240513,1400,1.5\n20240513,1405,20\n",
        "date,time,flow (L/s)\n45425,0.583333333,1.5\n45425,0.586805556,20\n",
        "date,hour,minute,flow (L/s)\n2024-05-13,14,0,1.5\n2024-05-13,14,5,20\n",
        "Year,Month,Day,Hour,Min,flow (L/s)\n2024,5,13,14,0,1.5\n2024,5,13,14,5,20\n",
        "Year,Month,Day,Time,flow (L/s)\n2024,5,13,14:00,1.5\n2024,5,13,14:05,20\n",
        "time,flow\n,L/s\n45425.5833333,1.5\n45425.5868056,20\n",
        "timestamp,flow (L/s)\n202405131400,1.5\n202405131405,20\n",
    ],
)
def test_ways_to_write_the_same_table(text):
    column = only(text)
    assert (column.name, column.unit, column.clock) == ("flow", "L/s", "model")
    assert (stamps(column), values(column)) == ([A, B], [1.5, 20])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    column = only(f"time,Süd (m³/s)\r\n{ROWS}".encode(encoding))
    assert (column.name, column.unit) == ("Süd", "m3/s")


@pytest.mark.parametrize(
    "names", ["1,28,52", "1.5,007,2024", "C,F,L", "meter,link,min", "23916007-23916003,in,flow_in"]
)
def test_any_element_name_is_a_column_name(names):
    dataset = read(f"time,{names}\n{A},1,2,3\n{B},4,5,6\n")
    assert contents(dataset) == dict(zip(names.split(","), ([1, 4], [2, 5], [3, 6]), strict=True))
    assert {column.unit for column in dataset.columns} == {None}


@pytest.mark.parametrize(
    ("stamp", "expected"),
    [
        ("2024/5/13 9:05", "2024-05-13 09:05"),
        ("13.05.2024 14.05", B),
        ("5/13/24 2:05 pm", B),
        ("5/13/2024 12:00:00\u202fAM", "2024-05-13 00:00"),
        ("5/13/2024 12:30 PM", "2024-05-13 12:30"),
        ("13-May-24 14:05", B),
        ("13MAY2024 14:05", B),
        ("13-abr-24 14:05", "2024-04-13 14:05"),
        ("13-FÉVR.-2024 14:05", "2024-02-13 14:05"),
        ("13 juil. 2024 14:05", "2024-07-13 14:05"),
        ("13. Mrz 2024 14:05", "2024-03-13 14:05"),
        ("13 septiembre 2024", "2024-09-13 00:00"),
        ("13-ott-24", "2024-10-13 00:00"),
        ("Monday, May 13, 2024 2:05 PM", B),
        ("2024-05-12 24:00", "2024-05-13 00:00"),
        ("2024-05-13T14:04:59.998", B),
        ("20240513T140500", B),
        ("31/12/99", "1999-12-31 00:00"),
        ("2024-02-29", "2024-02-29 00:00"),
        ("2024-05", "2024-05-01 00:00"),
        ("05/05/2024", "2024-05-05 00:00"),
    ],
)
def test_date_spellings(stamp, expected):
    assert stamps(only(f"time;flow\n{stamp};1\n")) == [expected]


@pytest.mark.parametrize("word", ["jui", "marras", "ma"])
def test_a_word_that_only_looks_like_a_month_is_refused(word):
    with pytest.raises(InputError, match=f"line 3: '14-{word}-2024' is not a date"):
        read(f"time;flow\n13-mar-2024;1\n14-{word}-2024;2\n")


def test_the_order_of_day_and_month_comes_from_the_column_the_header_or_the_option():
    assert stamps(only("time,q\n03/05/2024,1\n13/05/2024,2\n"))[0] == "2024-05-03 00:00"
    assert stamps(only("date (mm/dd/yyyy),q\n03/05/2024,1\n")) == ["2024-03-05 00:00"]
    assert stamps(only("time,q\n03/05/2024,1\n", day_first=True)) == ["2024-05-03 00:00"]
    assert stamps(only("time,q\n03/05/2024,1\n", day_first=False)) == ["2024-03-05 00:00"]
    with pytest.raises(InputError, match=r"line 2.*day_first"):
        read("time,q\n05/13/2024,1\n", day_first=True)


@pytest.mark.parametrize("text", ["time (min),q\n0,1\n90,2\n", "hours,q\n0,1\n1.5,2\n", "time,q\n0:00,1\n1:30,2\n"])
def test_elapsed_time(text):
    column = only(text)
    assert (column.clock, column.times.astype(int).tolist()) == ("elapsed", [0, 5400])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("0,125|1,250", [0.125, 1.25]),
        ("1,250|2,500", [1.25, 2.5]),
        ("1.250|2.500", [1.25, 2.5]),
        ("1.250,5|1.000", [1250.5, 1000]),
        ("1,250.5|1,000", [1250.5, 1000]),
        ("1\u00a0250,5|-1'000", [1250.5, -1000]),
        ("-9999|-999.0|-0.5|NaN|#N/A||-|-3.4e38|Ice", [None, None, -0.5, *[None] * 6]),
        ("|||7", [None, None, None, 7]),
    ],
)
def test_numbers(cells, expected):
    rows = "".join(f"2024-05-{day:02};{cell}\n" for day, cell in enumerate(cells.split("|"), 1))
    assert values(only("time;flow\n" + rows)) == expected


@pytest.mark.parametrize(("decimal_comma", "expected"), [(True, 1.25), (False, 1250)])
def test_an_option_settles_the_decimal_mark(decimal_comma, expected):
    assert values(only(f'time,flow\n{A},"1,250"\n', decimal_comma=decimal_comma)) == [expected]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (f"{A},1\n{B},1,5", "line 3: this row has more cells"),
        (f"{A},1,5\n{B},2,5", "line 2: this row has more cells"),
        (f"{A},1\n\n{B},<0.01", "line 4: '<0.01' in column 'flow' is not a number"),
        (f"{A},1\n{B},1_0", "line 3: '1_0'"),
        (f"{A},1\n{B},{'1' * 500}", "line 3: '111"),
        (f'{A},2.5\n{B},"2,5"', "line 3: '2,5' in column 'flow' has another decimal mark"),
        (f'{A},"1,250"', "line 2: '1,250' in column 'flow' could have a decimal mark"),
        (f'{A},2.5\n{B},"1,250"', "line 3: '1,250' in column 'flow' could have a decimal mark"),
        (f'{A},"1\n{B},2\n{C},3', "line 2: a quotation mark"),
        (
            f"{A},1\n{B},2\n{A},3",
            f"line 4: column 'flow' has the value 3 at {A}:00, but 1 at the same time in a.csv, line 2",
        ),
        (f"noon,1\n{B},2\n{C},3", "line 2: 'noon' is not a date"),
        (f"{A},1\nnoon,2\n{C},3", "line 3: 'noon' is not a date"),
        (f"{A},1\n{B},2\n2024-05-1x,3", "line 4: '2024-05-1x' is not a date"),
        (f"{A},1\nnote,cleaned\n{B},2\n{C},3", "line 3: 'note' is not a date"),
        (f"{A},1\n,2\n{C},3", "line 3: this row has no time"),
        (f"{A},1\n{B},2\ntime,depth\n{C},3", "line 4: 'time' is not a date"),
        ("2023-02-28,1\n2023-02-29,2", "line 3: '2023-02-29' is not a date"),
        (f"{A},1\n2024-05-13 25:00,2", "line 3: '2024-05-13 25:00' is not a time of day"),
        ("13/05/2024,1\n05/14/2024,2", "line 3: '05/14/2024' does not put the day first, as line 2 does"),
        ("2024-12-05,1\n13/05/2024,2", "line 3: '13/05/2024' is not in the first row's format"),
        ("24-05-13,1\n24-05-14,2", "may begin or end with its year"),
        (f"{A}Z,1\n{B},2", "line 3: '2024-05-13 14:05' differs from the first row in having a UTC offset"),
        ("23:55,1\n00:00,2", "line 3: '00:00' passes midnight"),
        ("0,1\n5,2", "line 2: '0' is a bare number"),
        (f"{A},high\n{B},low", "holds text such as 'high'"),
        ("", "found no rows"),
    ],
)
def test_a_fault_names_its_line(rows, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(f"time,flow\n{rows}\n")


@pytest.mark.parametrize(
    ("data", "message"), [(b"", "is empty"), (b" \n\n", "is empty"), (bytes(range(256)), "neither")]
)
def test_files_that_hold_no_table(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


def test_what_is_left_out_is_reported():
    dataset = read(f"time,flow (furlongs),flag,spare\n{A},1,good,\n{B},dry,poor,\nMean,1\n")
    assert contents(dataset) == {"flow (furlongs)": [1, None], "spare": [None, None]}
    assert set(codes(dataset)) == {"rows_left_out", "unknown_unit", "words_as_gaps", "text_column", "empty_column"}


def test_a_cell_missing_between_spaces_is_refused():
    with pytest.raises(InputError, match="line 3: this row has fewer than 3 cells"):
        read(f"time a b\n{A} 1 5\n{B}   6\n")


def test_daily_statistics_are_not_times_of_day():
    dataset = read("date,max,time of max,min,HR,NO\n2024-05-13,5,14:00,1,20,7\n")
    assert contents(dataset) == {"max": [5], "min": [1], "HR": [20], "NO": [7]}
    assert stamps(dataset.columns[0]) == ["2024-05-13 00:00"]


def test_a_long_run_of_gaps_at_the_start():
    rows = "".join(f"{year}-{month:02}-01,\n" for year in range(1900, 2000) for month in range(1, 13))
    assert values(only(f"time,flow\n{rows}2000-01-01,5\n")) == [None] * 1200 + [5]


def test_a_table_without_a_header():
    assert contents(read(ROWS)) == {"value": [1.5, 20]}
    assert contents(read(f"Survey\n{A},1,2\n")) == {"column 2": [1], "column 3": [2]}


def test_equal_names_stay_apart():
    dataset = read(f"time,Flow (L/s),Flow (cfs),q,q\n{A},1,2,3,4\n")
    assert contents(dataset) == {"Flow": [1], "Flow (cfs)": [2], "q": [3], "q (column 5)": [4]}


def test_a_row_of_sites_over_the_names():
    dataset = read(f",FM1,,FM2,\ntime,flow,depth,flow,depth\n,L/s,mm,L/s,m\n{A},1,2,3,4\n")
    assert contents(dataset) == {"FM1.flow": [1], "FM1.depth": [2], "FM2.flow": [3], "FM2.depth": [4]}
    assert dataset.column("FM2.depth").unit == "m"
    assert read(f"Site,FM1,RG\ntime,flow,rain\n{A},1,2\n").column("RG").name == "rain"


def test_tables_side_by_side_keep_their_own_times():
    flow, rain = read(f"time,flow,,time,rain\n{A},1,,{C},5\n{B},2,,,\n").columns
    assert (stamps(flow), stamps(rain), values(rain)) == ([A, B], [C], [5])


@pytest.mark.parametrize(
    ("header", "one", "two", "names"),
    [
        ("site,flow", "N", "S", ["N.flow", "S.flow"]),
        ("Station ID,value", "007", "28", ["007", "28"]),
        ("meter,value", "1", "28", ["1", "28"]),
        ("Kanal,value", "N", "S", ["N", "S"]),
        ("site_no,site_name,flow", "1,North", "2,South", ["1.flow", "2.flow"]),
        ("site,parameter,value", "N,flow", "N,depth", ["flow", "depth"]),
        ("gauge,name,value", "N,before", "N,after", ["before", "after"]),
    ],
)
def test_long_form(header, one, two, names):
    dataset = read(f"time,{header}\n{A},{one},1\n{A},{two},2\n{B},{one},3\n{B},{two},4\n")
    assert contents(dataset) == dict(zip(names, ([1, 3], [2, 4]), strict=True))


def test_long_form_with_a_unit_on_each_row():
    dataset = read(f"time,column,value,unit\n{A},q,1,L/s\n{B},q,1,m3/s\n{A},d,7,mm\n{A},x,8,\n")
    assert contents(dataset) == {"q": [1, 1000], "d": [7], "x": [8]}
    assert [column.unit for column in dataset.columns] == ["L/s", "mm", None]
