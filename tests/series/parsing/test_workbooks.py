import io
import zipfile
from datetime import date, datetime, time

import pytest

from stormfit.errors import InputError, LimitError
from tests.series.support import codes, contents, only, read, stamps, values, workbook

NOON = datetime(2024, 5, 13, 12)
SURVEY = workbook(
    Notes=[["Flow survey"], ["Issued", date(2024, 6, 1)], ["Pages", 3]],
    FM1=[["time", "flow (L/s)"], [NOON, 1.5]],
    FM2=[[], [None, "time", "flow (L/s)"], [None, NOON, 2.5]],
    Old=[["time", "flow (L/s)"], [NOON, 9]],
    hidden=["Old"],
)


def test_a_sheet_for_each_meter():
    dataset = read(SURVEY)
    assert contents(dataset) == {"FM1.flow": [1.5], "FM2.flow": [2.5]}
    assert codes(dataset) == ["sheet_left_out"]


def test_one_sheet_by_name():
    assert contents(read(SURVEY, sheet="old")) == {"flow": [9]}
    with pytest.raises(InputError, match=r"no sheet 'FM3'. It has 'Notes', 'FM1'"):
        read(SURVEY, sheet="FM3")


def test_typed_cells():
    day = date(2024, 5, 13)
    rows = [[day, time(0, 0), 1e-7], [day, time(13, 59, 59, 998000), "#N/A"], [day, time(23, 59, 59, 900000), "3"]]
    column = only(workbook(Sheet1=[["Date", "Time", 28], *rows]))
    assert (column.name, column.site, values(column)) == ("28", None, [1e-7, None, 3])
    assert stamps(column) == ["2024-05-13 00:00", "2024-05-13 14:00", "2024-05-14 00:00"]


def test_dates_that_excel_half_converted_are_refused():
    with pytest.raises(InputError, match=r"sheet 'FM1', row 3.*first row's format"):
        read(workbook(FM1=[["time", "q"], [datetime(2024, 12, 5, 1), 1], ["13/05/2024 01:00", 2]]))


def rezipped(old, new):
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(SURVEY)) as source, zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return saved.getvalue()


@pytest.mark.parametrize("data", [SURVEY[:2000], b"\xd0\xcf\x11\xe0" + bytes(600), rezipped(b"</row>", b"</")])
def test_a_damaged_workbook(data):
    with pytest.raises(InputError, match=r"damaged|cannot be read"):
        read(data)


def test_a_workbook_that_unpacks_past_the_limit(monkeypatch):
    monkeypatch.setattr("stormfit.series.parsing.workbook.MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(LimitError, match="when unpacked"):
        read(rezipped(b"<sheetData>", b"<sheetData>" + b" " * 500_000))


@pytest.mark.parametrize("cell", [b"XFD1048576", b"CA1048576"])
def test_a_stray_cell_far_from_the_data(cell, monkeypatch):
    monkeypatch.setattr("stormfit.series.parsing.workbook.WORKBOOK_MEMORY_BYTES", 500_000_000)
    with pytest.raises(InputError, match=r"stray cells|cells, and the limit"):
        read(rezipped(b'<c r="B2" t="n">', b'<c r="%s" t="n">' % cell))
