"""A model may name any path. These name files in a folder of the test's own, which must stay unread and unchanged."""

import contextlib
import zipfile

import pytest

from stormfit.errors import InputError
from stormfit.swmm.engine.runfile import RunFile
from stormfit.swmm.engine.verify import verify_model
from stormfit.swmm.model import read_model
from stormfit.swmm.project import project_zip
from tests.swmm.support import RAIN_FILE, SERIES_FILE, from_rain_file, inp, load, run_of, stock, unzipped, zipped

ROOF = {
    "LID_CONTROLS": "Roof RD\nRoof SURFACE 2 0 0.01 1 0\nRoof DRAIN 10 0 0 0",
    "RDII": "J1 Leaks 5",
    "HYDROGRAPHS": "Leaks RG1\nLeaks All Short 0.05 1 2",
}
# Section, and a row with its keyword and its path left open.
WRITES = [
    *(
        ("FILES", f"{{word}} {kind} {{path}}", "SAVE")
        for kind in ("HOTSTART", "RUNOFF", "RDII", "RAINFALL", "OUTFLOWS")
    ),
    ("FILES", "{word} RUNOFF {path}", "SCRATCH"),
    ("LID_USAGE", "S1 Roof 1 100 10 0 0 0 {path}", ""),
    ("OPTIONS", "{word} {path}", "TEMPDIR"),
]
READS = [
    *(("FILES", f"{{word}} {kind} {{path}}", "USE") for kind in ("HOTSTART", "RUNOFF", "RDII", "RAINFALL", "INFLOWS")),
    ("RAINGAGES", "RG2 VOLUME 0:10 1 {word} {path} ST1 MM", "FILE"),
    ("TIMESERIES", "Other {word} {path}", "FILE"),
    ("TEMPERATURE", "{word} {path}", "FILE"),
]
SPELLINGS = {
    "plain": lambda section, row, word: f"[{section}]\n{row(word)}",
    "lower case": lambda section, row, word: f"[{section.lower()}]\n{row(word.lower())}",
    "prefixes": lambda section, row, word: f"  [{section}xyz\n{row(word + 'xyz')}",
    "quoted": lambda section, row, word: f'"[{section}]"\n' + row(f'"{word}"'),
    "quoted with a space": lambda section, row, word: f"[{section}]\n" + row(f'" {word}"'),
    "CR between tokens": lambda section, row, word: f"\r[{section}]\n" + row(word).replace(" ", "\r"),
    "after a NUL": lambda section, row, word: f"[{section}]\0\n{row(word)}\0 x",
    "in a long comment": lambda section, row, word: f"{';':1023}[{section}]\n{';':1023}{row(word)}",
    "in a long title": lambda section, row, word: f"[TITLE]\n{'x':1023}[{section}]\n{row(word)}",
    "in a long row": lambda section, row, word: f"[DWF]\n{'J1 FLOW 1':1023}[{section}]\n{row(word)}",
}


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "file").write_text(RAIN_FILE)
    return tmp_path


def state(folder):
    return folder.stat().st_mtime_ns, {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_no_path_of_the_models_own_reaches_the_engine(host, outside, spell):
    before, ran = state(outside), 0
    for section, row, word in WRITES + READS:
        path = outside if word == "TEMPDIR" else outside / "file"
        text = (
            inp(**ROOF) + spell(section, lambda word, row=row, path=path: row.format(word=word, path=path), word) + "\n"
        )
        with contextlib.suppress(InputError):
            run = run_of(load(text, {"file": SERIES_FILE}))
            # A path that stays is on a row that the engine refuses, or is a name that it does not open.
            if str(outside).encode() in b"".join(part.data for part in run.parts):
                with pytest.raises(InputError, match=r"ERROR 2\d\d"):
                    verify_model(load(text, {"file": SERIES_FILE}), host.runner.pool)
            ran += len(list(host.runner.run([run])))
    assert ran and state(outside) == before


@pytest.mark.parametrize("spelling", ["plain", "quoted with a space", "in a long comment"])
def test_the_stock_engine_does_write_to_such_a_path(outside, spelling):
    stock(inp() + SPELLINGS[spelling]("FILES", lambda word: f"{word} HOTSTART {outside / 'file'}", "SAVE") + "\n")
    assert (outside / "file").read_bytes() != RAIN_FILE.encode()


@pytest.mark.parametrize(("section", "row", "word"), READS)
@pytest.mark.parametrize("spelling", ["plain", "quoted with a space"])
def test_a_file_that_exists_but_was_not_uploaded_is_missing(outside, section, row, word, spelling):
    text = inp() + SPELLINGS[spelling](section, lambda word: row.format(word=word, path=outside / "file"), word)
    with pytest.raises(InputError, match="needs file"):
        load(text)


@pytest.mark.parametrize("name", ["../{name}/file", "{folder}/file", "..\\..\\file", "C:\\file", "a/../../file"])
def test_a_zip_entry_is_never_written_under_its_own_name(host, outside, monkeypatch, name):
    monkeypatch.chdir(outside)
    before, name = state(outside), name.format(name=outside.name, folder=outside)
    model = read_model(zipped({"../model.inp": from_rain_file(name), name: RAIN_FILE.replace(" 8\n", " 9\n")}))
    verify_model(model, host.runner.pool)
    assert list(RunFile(model).files) == ["side1.dat"]
    assert unzipped(project_zip(model, {"model.inp": model.document})).keys() == {"model.inp", "file"}
    assert state(outside) == before


def test_a_link_in_a_zip_is_not_followed(outside):
    link = zipfile.ZipInfo("rain.dat")
    link.external_attr = 0o120777 << 16
    model = read_model(zipped({"model.inp": from_rain_file(), link: str(outside / "file")}))
    assert model.files[0].data == str(outside / "file").encode()
