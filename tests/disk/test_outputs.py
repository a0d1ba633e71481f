"""results-0.1.0.zip holds what release 0.1.0 wrote for made-up data, with the reports' scripts and styles cut out."""

import errno
import os
import zipfile
from itertools import count
from pathlib import Path

import pytest

from stormfit.disk.outputs import save_results
from stormfit.errors import InputError, StormfitError

NEW = {"calibrated.inp": b"model", "result.json": b"result", "report.html": b"report"}


@pytest.fixture
def released(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("results-0.1.0.zip")) as archive:
        archive.extractall(tmp_path)
    return tmp_path


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("earlier", ["calibration", "training"])
def test_all_of_an_earlier_jobs_files_go_and_nothing_else(released, earlier):
    (released / earlier / "notes.txt").write_bytes(b"mine")
    save_results(released / earlier, "calibration", NEW)
    assert contents(released / earlier) == NEW | {"notes.txt": b"mine"}


def append(path):
    path.write_bytes(path.read_bytes() + b"; my note")


def add_entry(path):
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("notes.txt", "mine")


def link(path):
    path.symlink_to(path.rename(path.with_name("kept")))


def folder_in_place(path):
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize(
    ("kind", "name", "change"),
    [
        *(("calibration", name, append) for name in ("calibrated.inp", "result.json", "report.html")),
        ("calibration", "model.zip", add_entry),
        ("calibration", "model.zip", lambda path: path.write_bytes(b"mine")),
        ("calibration", "result.json", lambda path: path.write_text('{"kind": "calibration"}')),
        ("calibration", "calibrated.inp", link),
        ("calibration", "report.html", folder_in_place),
        ("training", "predictor.npz", lambda path: path.write_bytes(b"mine")),
    ],
)
def test_a_file_that_the_user_changed_is_not_replaced(released, kind, name, change):
    change(released / kind / name)
    before = contents(released / kind)
    with pytest.raises(InputError, match=name):
        save_results(released / kind, kind, NEW)
    assert contents(released / kind) == before


def test_a_users_file_that_is_not_in_the_way_stays(released):
    folder = released / "calibration"
    append(folder / "calibrated.inp")
    save_results(folder, "training", {"result.json": b"result"})
    assert contents(folder).keys() == {"calibrated.inp", "result.json"}


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_failure_at_any_step_leaves_the_earlier_results(released, monkeypatch, step):
    folder, real = released / "calibration", getattr(os, step)
    before = contents(folder)
    for failing in count():
        calls = count()

        def fail_once(*arguments, calls=calls, failing=failing):
            if next(calls) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*arguments)

        monkeypatch.setattr(os, step, fail_once)
        try:
            save_results(folder, "calibration", NEW)
            break
        except StormfitError as error:
            assert "No space left" in error.detail
            assert contents(folder) == before
    assert failing >= len(NEW) and contents(folder) == NEW
