import contextlib
import random
import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from stormfit.calibration.spec import CalibrationSpec
from stormfit.errors import InputError
from stormfit.files import Upload
from stormfit.series.dataset import Column, Dataset
from stormfit.swmm.catalogue.available import list_parameters
from stormfit.swmm.document import Document, join_tokens, split_lines, split_tokens
from stormfit.swmm.engine.verify import verify_model
from stormfit.swmm.model import read_model
from stormfit.swmm.project import project_zip
from stormfit.swmm.records import SeriesText
from tests.planning.support import propose
from tests.swmm.everything import everything
from tests.swmm.support import RAIN_FILE, SERIES_FILE, from_rain_file, inp, zipped

WORDS = [
    *[
        "0",
        "-1",
        "1e308",
        "-1e308",
        "1e39",
        "1e-320",
        "nan",
        "inf",
        "0,8",
        "*",
        "**",
        "1:2:3:4",
        ":",
        "99999:00",
        "0:00",
        "02/30/2020",
        "1/1/1",
        "12/31/9999",
        "²",
        "ß",
    ],
    *[
        "FILE",
        "TIMESERIES",
        "FLOW",
        "ALL",
        "J1",
        "S1",
        "O1",
        "C2",
        "RG1",
        "Design",
        "GREEN_AMPT",
        "CUMULATIVE",
        "HOURLY",
        "DUMMY",
        "rain.dat",
        "[EVENTS]",
        "[RDII]",
        "{0}",
    ],
    *['"', '""', '" "', ";", "\n", "\r", "\0", "\x0c", "\ufeff", "", "x" * 1100],
]
SEEDS = [
    inp(EVENTS="06/01/2020 0:00 06/01/2020 5:00", INFLOWS="J1 FLOW Design FLOW 1 1 2", TAGS="Subcatch S1 old"),
    from_rain_file(TIMESERIES='Up FILE "series.dat"', INFLOWS="J2 FLOW Up", STORAGE="T1 90 3 1 FUNCTIONAL 0 0 10"),
    everything().document.text.replace("03/01/2021", "06/01/2020").replace("03/03/2021", "06/03/2020"),
]
TIMES = np.arange("2020-06-01T00:00", "2020-06-01T06:00", 300, "datetime64[s]")
SHAPE = np.exp(-(((np.arange(len(TIMES)) - 18) / 5) ** 2))
DATASET = Dataset((Column("q", TIMES, 5 * SHAPE), Column("d", TIMES, SHAPE / 3), Column("rain", TIMES, SHAPE.round(1))))
GAUGES = [{"column": "q", "link": "C2"}, {"column": "d", "node": "J2", "variable": "depth"}]
SPECS = [
    CalibrationSpec(gauges=GAUGES),
    CalibrationSpec(gauges=GAUGES[:1], period="per_event"),
    *(
        CalibrationSpec(gauges=GAUGES, rain=[{"rain_gauge": name, "column": "rain", "stamp": "end"}])
        for name in ("RG1", "Rain")
    ),
]


def damaged(text, chance):
    for _ in range(chance.choice([1, 1, 2, 5])):
        unit = chance.choice([r"(\s+)", r"(\s+)", r"(\n)", r"(\n(?=\[))"])
        pieces = re.split(unit, text)
        at = 2 * chance.randrange(len(pieces) // 2 + 1)
        pieces[at] = chance.choice([chance.choice(WORDS), chance.choice(WORDS), "", chance.choice(pieces[::2])])
        text = "".join(pieces)
    return text


def take_in(seed, engines):
    """Everything that is done with an upload before a run, on a damaged one."""
    chance = random.Random(seed)
    files = {"model.inp": chance.choice(SEEDS), "rain.dat": RAIN_FILE, "series.dat": SERIES_FILE}
    name = chance.choice(["model.inp"] * 6 + list(files))
    files[name] = damaged(files[name], chance)
    upload = zipped(files)
    if chance.random() < 0.05:
        at = chance.randrange(len(upload.data))
        upload = Upload(upload.data[:at] + chance.randbytes(1) + upload.data[at + 1 :], upload.name)
    with contextlib.suppress(InputError):
        model = read_model(upload)
        model.summary()
        project_zip(model, {"model.inp": model.document})
        steps = [lambda: list_parameters(model), *(lambda spec=spec: propose(model, DATASET, spec) for spec in SPECS)]
        for step in steps + [lambda: verify_model(model, engines)] * bool(engines):
            with contextlib.suppress(InputError):
                step()
        return True
    return False


def test_a_damaged_model_raises_nothing_but_input_errors(host):
    assert 100 < sum(take_in(seed, host.runner.pool if seed % 5 == 0 else None) for seed in range(200)) < 200


@given(st.one_of(st.binary(), st.builds(str.encode, st.text(), st.sampled_from(["utf-8", "utf-16", "utf-8-sig"]))))
def test_any_bytes_are_written_back_as_they_came(data):
    assert Document.parse(data).to_bytes() == data


@settings(max_examples=300)
@given(st.text('ab" \t\r\n\x0b\x1c\xa0\x85é'))
def test_every_way_of_splitting_lines_finds_the_same_tokens(code):
    expected = [split_tokens(line) for line in code.split("\n")]
    assert list(split_lines(code)) == expected
    assert [split_tokens(join_tokens(tokens)) for tokens in expected] == expected


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["1/2/2020", "FEB-3-2021", ""]),
            st.sampled_from(["1:05", "2.5", "26:00:30"]),
            st.floats(-9, 9),
        ),
        min_size=1,
    )
)
def test_a_series_read_by_column_is_the_same_as_read_by_row(entries):
    text = "\n".join(f"T {day} {time} {value}" for day, time, value in entries)
    by_column, by_row = (SeriesText("T", [(7, each)], 1000).series for each in (text, text + "\nT"))
    assert not by_row.is_table and by_column.is_table == all(day for day, _, _ in entries)
    assert all(np.array_equal(getattr(by_column, name), getattr(by_row, name)) for name in ("times", "values", "lines"))
