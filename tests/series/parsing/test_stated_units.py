"""A unit that a file states is never dropped, so its column cannot pass for a flow in the model's unit."""

import pytest

from stormfit.errors import InputError
from stormfit.schema import Notice
from stormfit.series.dataset import Column, Dataset
from stormfit.series.units import kind_of
from tests.series.support import SAMPLES, codes, only, read, values

A, B = "2024-05-13 14:00", "2024-05-13 14:05"
ROWS = f"{A},1\n{B},2\n"
KINDS = {"mg/L": "concentration", "NTU": "turbidity", "%": "proportion", "pH": "acidity", "µS/cm": "conductivity"}
KINDS |= {"kW": "power", "counts": "count", "kg/d": "load", "furlongs": "unknown", "mL/s": "unknown"}
LAYOUTS = {
    "round brackets": "time,O1 (@)\n" + ROWS,
    "square brackets": "time,O1 [@]\n" + ROWS,
    "units row": "time,O1\n,@\n" + ROWS,
    "units row under a zone": "time,O1\nUTC,@\n" + ROWS,
    "units row with a dash": "time,O1\n-,(@)\n" + ROWS,
    "title": "Units: @\ntime,O1\n" + ROWS,
    "title in cells": "Units,@\nSerial,77\ntime,O1\n" + ROWS,
    "long form": f"time,site,value,unit\n{A},O1,1,@\n{B},O1,2,@\n",
    "long form, other heading": f"time,site,value,unit_of_measure\n{A},O1,1,@\n{B},O1,2,@\n",
    "long form, in the parameter": f"time,parameter,value\n{A},O1 (@),1\n{B},O1 (@),2\n",
    "unit beside each column": f"time,O1,O1 unit,q,q unit\n{A},1,@,5,L/s\n{B},2,@,6,L/s\n",
    "Flowlink": "Site Name,S\nLabel,O1\nUnits,@\n" + ROWS,
    "HOBO": '"Plot Title: S"\n"Date Time","O1, @ (LGR S/N: 1)"\n' + ROWS,
    "TOA5": "TOA5,S\nTIMESTAMP,O1\nTS,@\n,Smp\n" + ROWS,
    "PCSWMM": "IDs:,O1\nDate/Time,O1\nyyyy-MM-dd,@\n" + ROWS,
    "SWMM": "O1(@)\n05/13/2024 14:00 1\n05/13/2024 14:05 2\n",
    "FDV": "**FIELD: 1,O1\n**UNITS: 1,@\n**FORMAT: 2,I5,[5]\n*CSTART\n2405131400 2405131405 5\n*CEND\n    1    2\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_keeps_a_unit_that_it_cannot_convert(layout):
    for unit, kind in KINDS.items():
        dataset = read(LAYOUTS[layout].replace("@", unit))
        column = dataset.columns[0]
        assert (column.unit, kind_of(column.unit), values(column)) == (unit, kind, [1, 2])
        assert codes(dataset) == ["unknown_unit"]
    assert read(LAYOUTS[layout].replace("@", "LPS")).columns[0].unit == "L/s"


@pytest.mark.parametrize(
    ("label", "unit"),
    {
        "TSS mg/L": "mg/L",
        "tss_mg_l": "mg/l",
        "TSS in mg/L": "mg/L",
        "Turbidity NTU": "NTU",
        "Flow bbl/d": "bbl/d",
        "pH": "pH",
        "cfs": "cfs",
        "O1 [-]": "-",
        "TSS (mg/L) (north)": "mg/L",
        "Flow (MH12)": "MH12",
        "Flow (MH12) (L/s)": "L/s",
        "Flow (2)": None,
        "Flow U/S": None,
        "pump_1_h": None,
        "Flow meter": None,
        "Site A": None,
    }.items(),
)
def test_labels(label, unit):
    dataset = read(f"time,{label}\n{ROWS}")
    assert dataset.column(label).unit == unit


def test_a_column_is_found_with_the_unit_from_its_units_row():
    assert read("time,O1\n,mg/L\n" + ROWS).column("O1 (mg/L)").name == "O1"


@pytest.mark.parametrize(
    ("comment", "unit"),
    [
        ("", "USGS parameter 30208"),
        ("#    555       30208     00003     Discharge, cubic meters per second (Mean)\n", "m3/s"),
        ("#    555       30208     Made-up solids, milligrams per liter\n", "USGS parameter 30208"),
    ],
)
def test_any_usgs_code_has_a_unit(comment, unit):
    assert only(comment + (SAMPLES / "usgs.rdb").read_text().replace("00060", "30208")).unit == unit


def test_such_a_unit_joins_only_itself():
    later = "time,O1\n,{}\n2024-05-14 14:00,3\n"
    assert values(only("time,O1\n,mg/L\n" + ROWS, later.format("mg/l"))) == [1, 2, 3]
    with pytest.raises(InputError, match="mg/L is a unit of concentration"):
        read("time,O1\n,L/s\n" + ROWS, later.format("mg/L"))


def test_a_dataset_stored_by_the_first_release_gets_its_unit_back():
    column = only("time,O1\n" + ROWS)
    detail = "a.csv: 'mg/L' is not a known unit, so column 'O1 (mg/L)' has none. Give its unit where you use it."
    columns = (Column("O1 (mg/L)", column.times, column.values), column)
    stored = Dataset(columns, (Notice(code="unknown_unit", detail=detail),)).to_bytes()
    assert [each.unit for each in Dataset.from_bytes(stored).columns] == ["mg/L", None]
