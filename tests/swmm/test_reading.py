import codecs

import numpy as np
import pytest

from stormfit.errors import InputError
from stormfit.swmm.catalogue.entries import CATALOGUE
from stormfit.swmm.document import Document
from stormfit.swmm.engine.run import Probe
from stormfit.swmm.engine.runfile import RunFile
from stormfit.swmm.engine.verify import verify_model
from stormfit.swmm.project import project_zip
from stormfit.swmm.rain import read_rainfall
from tests.swmm.support import RAIN_FILE, SERIES_FILE, STORM, from_rain_file, inp, load, ours, stock, unzipped

NAMED = inp(TITLE="Regenüberlauf, 5 m³/s").replace("C2", "Straße")
SAVED = {
    "UTF-8": lambda text: text.encode(),
    "CR LF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "mixed line ends": lambda text: text.replace("\n\n", "\r\n\n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "tabs": lambda text: text.replace("  ", "\t").encode(),
}


@pytest.fixture(scope="module")
def flows():
    return stock(inp())[1]


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_how_a_model_was_saved_changes_nothing(host, flows, save):
    # The options come first, where a BOM would hide them from the engine.
    text = NAMED[NAMED.index("[OPTIONS]") :] + NAMED[: NAMED.index("[OPTIONS]")]
    model = load(save(text))
    assert model.document.to_bytes() == save(text)
    assert np.array_equal(ours(host, model, (Probe("link", "Straße", "flow"),))[:, 0], flows)
    width = CATALOGUE["subcatchment.width"]
    edited = model.document.edited({(width.rows(model)[0].line, width.column): "321.5"})
    assert edited.to_bytes() == save(text.replace(" 200 ", " 321.5 "))


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_how_a_side_file_was_saved_changes_nothing(host, save):
    flows = stock(from_rain_file(), {"rain.dat": RAIN_FILE})[1]
    rain = save(";Regenschreiber Süd\n" + RAIN_FILE.replace("ST1", "Süd"))
    model = load(save(from_rain_file(r"C:\Projekte\Regen Süd.DAT").replace("ST1", "Süd")), {"regen süd.dat": rain})
    assert np.array_equal(ours(host, model)[:, 0], flows)
    assert read_rainfall(model, model.document.rows("RAINGAGES")[0]).depths.tolist() == list(STORM)
    files = unzipped(project_zip(model, {"model.inp": model.document}))
    assert np.array_equal(stock(files["model.inp"], files)[1], flows)


def test_the_summary_counts_what_the_model_has():
    summary = load(inp(STORAGE=";;Name\n\nT1 90 3 0 FUNCTIONAL 0 0 10").replace("\n", "\r\n")).summary()
    assert (summary.subcatchments, summary.nodes, summary.links, summary.rain_gauges) == (2, 4, 2, ["RG1"])


def test_a_model_in_gbk_runs_and_keeps_its_bytes(host, flows):
    data = inp(TITLE="雨水管网模型").replace("S1", "汇水区").replace("J1", "检查井").encode("gbk")
    assert load(data).document.to_bytes() == data
    assert np.array_equal(ours(host, load(data))[:, 0], flows)


ODD = {
    "headers by prefix": inp().replace("[JUNCTIONS]", "  [juncXYZ").replace("[CONDUITS]", "[Conduit] ;pipes"),
    "keywords in any case": inp().replace("HORTON", "Horton").replace("VOLUME", "volume").replace("FREE", "Free"),
    "names in any case": inp().replace("RG1    J1", "rg1    j1"),
    "a quoted series name": inp().replace("TIMESERIES  Design", 'TIMESERIES  "Design"'),
    "a repeated section": inp() + "[SUBAREAS]\nS1 0.02 0.3 1 4 0 OUTLET\n",
    "a method of the row's own": inp(INFILTRATION="S1 50 5 0.3 0 0 GREEN_AMPT\nS2 75 8 4 7"),
    "several entries a row": inp(TIMESERIES="Design 6/1/2020 1:00 1 1:10 3 1.3333333 8\nDesign JUN-01-2020 1:30 4"),
    "interleaved series": inp(TIMESERIES="Design 1:00 1\nOther 1:00 5\n\nDESIGN 1:10 3 ;peak\nOther 2:00 5"),
    "text before any header": "Exported on Monday\n" + inp(),
    "dry rows": inp(
        TIMESERIES="\n".join(f"Design 6/1/2020 {at // 6}:{at % 6}0 {4 * (at % 7 == 5)}" for at in range(36))
    ),
    "cumulative rain": inp(
        RAINGAGES="RG1 CUMULATIVE 0:10 1 TIMESERIES Design",
        TIMESERIES="\n".join(f"Design 6/1/2020 1:{at}0 {total}" for at, total in enumerate((0, 4, 9, 0, 9, 9))),
    ),
    "a dry series that feeds an inflow": inp(
        INFLOWS="J1 FLOW Upstream",
        TIMESERIES="Design 1:00 1\n" + "\n".join(f"Upstream 6/1/2020 {at}:00 {50 * (at == 4)}" for at in range(6)),
    ),
}


@pytest.mark.parametrize("text", ODD.values(), ids=ODD)
def test_our_run_file_gives_the_stock_engines_series(host, text):
    model = load(text)
    assert model.document.to_bytes() == text.encode()
    assert np.array_equal(ours(host, model)[:, 0], stock(text)[1])


def test_dry_rows_are_left_out_of_the_run_file():
    (part,) = RunFile(load(ODD["dry rows"])).sections(["TIMESERIES"], {})
    assert part.data.count(b"Design") <= 5 + 3


@pytest.mark.parametrize(
    ("case", "depths"),
    [("several entries a row", [1, 3, 8, 4]), ("interleaved series", [1, 3]), ("cumulative rain", [4, 5, 9])],
)
def test_rain_is_read_as_the_engine_reads_it(case, depths):
    model = load(ODD[case])
    assert read_rainfall(model, model.document.rows("RAINGAGES")[0]).depths.tolist() == depths


def test_long_records_keep_their_values_and_line_numbers():
    times = np.datetime64("2020-06-01T00:00:00") + np.arange(9000) * 600
    stamped = list(enumerate(times.tolist()))
    rain = ";header\n" + "".join(f"ST{at % 2} {time:%Y %m %d %H %M} {at}\n" for at, time in stamped)
    record = load(from_rain_file(), {"rain.dat": rain}).rain_files["rain.dat"]["ST1"]
    assert np.array_equal(record.times, times[1::2].astype(np.int64)) and np.array_equal(
        record.lines, record.values + 2
    )
    text = inp(TIMESERIES="\n".join(f"Design {time:%m/%d/%Y %H:%M} {at}" for at, time in stamped))
    series = load(text).series["DESIGN"].series
    assert np.array_equal(series.times, times.astype(np.int64))
    assert np.array_equal(series.lines, series.values + line_of(text, "Design 06"))


def test_a_model_whose_routing_step_is_its_report_step_is_verified(host):
    verify_model(load(inp("START_TIME 0:20\nREPORT_STEP 0:05\nROUTING_STEP 300")), host.runner.pool)


def test_a_ruler_in_a_series_file_does_not_crash_the_engine(host, flows):
    model = load(inp(TIMESERIES='Design FILE "storm.dat"'), {"storm.dat": ";" + "-" * 300 + "\n" + SERIES_FILE})
    assert np.array_equal(ours(host, model)[:, 0], flows)
    assert (
        unzipped(project_zip(model, {"model.inp": model.document}))["storm.dat"]
        == f";{'-' * 39}\n{SERIES_FILE}".encode()
    )


def test_a_weather_services_rain_file_is_left_to_the_engine(host):
    model = load(from_rain_file(), {"rain.dat": "HPD05300500HPCPHI20200600010020200 00050  2500 00050  \n"})
    assert read_rainfall(model, model.document.rows("RAINGAGES")[0]) is None
    assert ours(host, model).max() > 10


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_an_engine_error_has_the_users_line_number_and_text(host, save):
    text = inp(TITLE="Süd\n;a comment\n\n", CONDUITS="C1 J1 J2 100 0.013 0 0\n;\nC2  J2  Nowhere 100 0.013 0 0")
    text = ODD["dry rows"][ODD["dry rows"].index("[TIMESERIES]") :].replace("Design", "Dry") + text
    with pytest.raises(InputError, match=rf"Nowhere at line {line_of(text, 'Nowhere')} .*: C2 J2 Nowhere 100"):
        verify_model(load(save(text)), host.runner.pool)


@pytest.mark.parametrize(
    ("text", "files", "message"),
    [
        ("", {}, "is empty"),
        ("time,flow\n1,2\n", {}, "no SWMM .inp"),
        (bytes(range(256)) * 4, {}, "no SWMM .inp"),
        (inp(PIPES="P1"), {}, r"Line \d+: SWMM has no section \[PIPES"),
        (inp("END_DATE 31/12/2020"), {}, "END_DATE should be a date as month/day/year"),
        (inp("END_DATE 01/01/2019"), {}, "ends before"),
        (inp("REPORT_STEP 0:00"), {}, "a second or more"),
        (inp(JUNCTIONS="J1 102 3" + " 0.000000000000000000000000000000000000" * 30), {}, "Line 34 is longer"),
        (inp(CURVES="Tank"), {}, "SWMM cannot read"),
        (inp(TEMPERATURE="WINDSPEED"), {}, "crashed"),
        (inp(INFILTRATION="S1 5 8 4 7"), {}, "ERROR 235"),
        (inp(CONDUITS="C1 J1 J2 100 0.013 0 0\nC2 J1 O1 100 0.013 0 0"), {}, "J1 has more than one outlet"),
        (inp(TIMESERIES="Design FILE s.dat"), {"s.dat": SERIES_FILE + "-" * 300}, "Line 7 of s.dat"),
        (from_rain_file(), {}, r"needs rain.dat \(line 18\)"),
        (from_rain_file(), {"rain.dat": RAIN_FILE.replace("ST1", "ST2")}, "no data .* for gage RG1"),
        (from_rain_file(), {"Rain.dat": "2020 6 1 1 0 1\n"}, r"data file Rain.dat\.$"),
    ],
    ids=lambda value: value if isinstance(value, str) and 0 < len(value) < 50 else "",
)
def test_a_broken_model_is_refused_with_its_cause(host, text, files, message):
    with pytest.raises(InputError, match=message):
        verify_model(load(text, files), host.runner.pool)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("last_line_ends", [True, False])
def test_added_rows_get_the_files_own_line_ends(end, last_line_ends):
    document = Document.parse(
        ("[OPTIONS]\nA 1\n\n[DWF]\nJ1 FLOW 1" + "\n" * last_line_ends).replace("\n", end).encode()
    )
    text = (
        document.extended("OPTIONS", [["B", "2"]])
        .extended("DWF", [["J2", "FLOW", "2"]])
        .extended("RDII", [["J3"]])
        .text
    )
    assert [line for line in text.split(end) if line] == [
        "[OPTIONS]",
        "A 1",
        "B 2",
        "[DWF]",
        "J1 FLOW 1",
        "J2 FLOW 2",
        "[RDII]",
        "J3",
    ]


def test_real_models_are_written_back_as_they_came(shared):
    paths = sorted(shared.glob("corpus/*/model.inp"))
    assert len(paths) > 100
    assert [path for path in paths if Document.parse(path.read_bytes()).to_bytes() != path.read_bytes()] == []
