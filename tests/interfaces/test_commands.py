import json
import os
import pty
import re
import signal
import subprocess
import sys
import tempfile
import zipfile
from contextlib import suppress

import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.cli.destination import deliver, destination
from app.cli.progress import describe
from stormfit.errors import InputError
from stormfit.learning.predictor import Predictor
from stormfit.work import Progress
from tests.interfaces import support
from tests.service import catchment
from tests.service.api import Api
from tests.service.programs import COMMAND, PATIENCE_SECONDS, environment
from tests.swmm.broken_engine import break_engine

FILES = ("model.inp", "observed.csv")
OUTPUTS = ["calibrated.inp", "model.zip", "report.html", "result.json"]


def stormfit(*arguments, key=None):
    """In this process, which spares each test the imports."""
    return CliRunner().invoke(cli, list(map(str, arguments)), env={"STORMFIT_KEY": key}, catch_exceptions=False)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_help_imports_nothing_heavy():
    traced = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "calibrate", "--help"], capture_output=True, text=True
    )
    assert "--server" in traced.stdout
    assert not re.findall(r"\| +(numpy|httpx|rich|fastapi|sqlalchemy)$", traced.stderr, re.MULTILINE)


def test_here_and_on_a_service_give_the_same_files(folder, service):
    model, rain = support.with_rain_file(r"C:\Survey\RAIN.dat")
    (folder / "model.inp").write_bytes(model)
    (folder / "rain.dat").write_bytes(rain)
    here = stormfit("calibrate", *FILES)
    there = stormfit("calibrate", *FILES, "--server", service.url, "--json", key=service.key)
    assert (here.exit_code, there.exit_code) == (0, 0)
    first, second = folder / "model-calibrated", folder / "model-calibrated-2"
    assert names_in(first) == names_in(second) == OUTPUTS
    for name in ("calibrated.inp", "model.zip", "result.json"):
        assert (first / name).read_bytes() == (second / name).read_bytes()
    assert "rain.dat" in zipfile.ZipFile(first / "model.zip").namelist()
    assert f"Side file: {folder / 'rain.dat'}" in there.stderr
    assert re.search(
        rf"validation, after +{json.loads(there.stdout)['scores']['validation']['after']['nse']:.3f}", here.stdout
    )


def test_the_proposed_spec_can_be_given_back(folder):
    (folder / "observed.csv").write_bytes(support.day_first("meter"))
    proposed = stormfit("calibrate", *FILES, "--day-first", "--gauge", "meter=link:C2", "--propose")
    assert names_in(folder) == sorted(FILES)
    (folder / "spec.json").write_text(proposed.stdout)
    done = stormfit(
        "calibrate", *FILES, "--day-first", "--spec", "spec.json", "--out", "a/b", "--quiet", "--require-pass"
    )
    assert (done.exit_code, done.stderr) == (0, "")
    assert catchment.calibration_nse((folder / "a/b/calibrated.inp").read_bytes()) > 0.98


def test_an_overruled_check_and_a_model_that_does_not_pass(folder):
    (folder / "model.inp").write_bytes(support.with_wrong_rain_interval())
    (folder / "spec.json").write_text(
        json.dumps({"parameters": [{"name": "subcatchment.n_pervious"}], "criteria": {"general": {"nse": 0.9999}}})
    )
    stopped = stormfit("calibrate", *FILES)
    assert stopped.exit_code == 2
    assert "--accept" in stopped.stderr
    done = stormfit("calibrate", *FILES, "--spec", "spec.json", "--accept", "rain_interval", "--require-pass")
    assert done.exit_code == 3
    assert "Acceptance: fail" in done.stdout
    assert (folder / "model-calibrated/calibrated.inp").exists()


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, ["absent.csv"], "Cannot read absent.csv"),
        ({"observed.csv": catchment.observed("meter")}, [], "--gauge COLUMN=link:NAME"),
        ({"observed.csv": support.day_first()}, [], "--day-first or --month-first"),
        ({"model.inp": support.with_rain_file("../rain.dat")[0]}, [], "--file"),
        ({"spec.json": b'{"max_run": 5}'}, ["--spec", "spec.json"], "spec.max_run: There is no such field"),
        ({}, ["--gauge", "C2"], "Write COLUMN=link:NAME"),
        ({}, ["--time-zone", "Mars"], "not a time zone"),
        ({}, ["--out", "model.inp"], "Cannot write to model.inp"),
        ({"result.json": b"{}"}, ["--spec", "result.json", "--out", "."], "would be overwritten"),
        *(({name: b"mine"}, ["--out", "."], f"overwrite {name}") for name in OUTPUTS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_explained_and_leaves_nothing(folder, files, arguments, message):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    refused = stormfit("calibrate", *FILES, *arguments, "--json")
    assert refused.exit_code == 2
    assert message in refused.stderr
    assert json.loads(refused.stdout)["detail"] in refused.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_folder_holds_one_jobs_files(folder):
    (folder / "record.csv").write_bytes(catchment.record())
    (folder / "training.json").write_text(json.dumps(support.TRAINING))
    (folder / "per_event.json").write_text(json.dumps({"period": "per_event", "parameters": catchment.PARAMETERS}))
    for command, names in [
        (["calibrate", *FILES, "--spec", "per_event.json"], ["calibrated.inp", "model.zip"]),
        (["calibrate", *FILES], ["calibrated.inp"]),
        (["train", "record.csv", "--spec", "training.json"], ["predictor.npz"]),
        (["calibrate", *FILES], ["calibrated.inp"]),
    ]:
        assert stormfit(*command, "--out", "out", "--processes", 1).exit_code == 0
        assert names_in(folder / "out") == [*names, "report.html", "result.json"]


def test_a_file_that_comes_in_the_way_during_the_job_loses_nothing(folder, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with destination(folder / "out", "unused", "calibration", []) as out:
        (out / "calibrated.inp").write_bytes(b"mine")
        with pytest.raises(InputError, match="would overwrite"):
            deliver(out, "calibration", [("calibrated.inp", b"the job's")])
    assert {path.read_bytes() for path in folder.glob("*/calibrated.inp")} == {b"mine", b"the job's"}


def test_a_model_is_not_overwritten_through_a_link(folder):
    (folder / "out").mkdir()
    (folder / "out/calibrated.inp").symlink_to(folder / "model.inp")
    assert stormfit("calibrate", *FILES, "--out", "out").exit_code == 2
    assert (folder / "model.inp").read_bytes() == catchment.model()


def test_users_text_cannot_steer_the_terminal(folder):
    refused = stormfit("calibrate", "model.inp", "\x1b[2J[bold].csv")
    assert "Cannot read  [2J[bold].csv" in refused.stderr


def test_a_services_refusals_have_their_exit_codes(folder, service):
    keyless = stormfit("calibrate", *FILES, "--server", service.url)
    assert keyless.exit_code == 4
    assert "STORMFIT_KEY" in keyless.stderr
    assert (
        stormfit("calibrate", *FILES, "--server", service.url, "--gauge", "C2=node:x", key=service.key).exit_code == 2
    )


def test_an_engine_that_cannot_start_is_not_blamed_on_the_model(folder, monkeypatch, tmp_path_factory):
    with Api(tmp_path_factory.mktemp("service"), processes=1) as api:
        request = api.ready().request()
        api.kill()
        break_engine(monkeypatch, tmp_path_factory.mktemp("broken"))
        api.start()
        here = stormfit("calibrate", *FILES, "--json")
        api.ready()
        (folder / "model.inp").write_bytes(catchment.model() + b"; not yet uploaded\n")
        there = stormfit("calibrate", *FILES, "--json", "--server", api.url)
        job = api.end(api.submit(request), "failed")
        assert api.get(f"/v1/jobs/{job['id']}/trials") == []
    assert (here.exit_code, there.exit_code) == (1, 4)
    for error in (json.loads(here.stdout), json.loads(there.stdout), job["error"]):
        assert error["code"] == "engine_unavailable"
        assert "codesign" in error["detail"]


def test_training_here_and_on_a_service(folder, service):
    (folder / "record.csv").write_bytes(catchment.record())
    (folder / "spec.json").write_text(json.dumps(support.TRAINING))
    here = stormfit("train", "record.csv", "--spec", "spec.json", "--processes", 1)
    there = stormfit("train", "record.csv", "--spec", "spec.json", "--server", service.url, "--json", key=service.key)
    assert re.search(rf"\ntest +{json.loads(there.stdout)['scores']['test']['nse']:.3f}", here.stdout)
    assert "rain_mm" in Predictor.from_bytes((folder / "record-trained/predictor.npz").read_bytes()).columns
    assert names_in(folder / "record-trained-2") == ["report.html", "result.json"]
    assert "--flow and --rain" in stormfit("train", "record.csv").stderr


def test_the_example_spares_files_of_the_same_name(folder):
    assert stormfit("example", ".").exit_code == 2
    assert names_in(folder) == sorted(FILES)
    assert [stormfit("example").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("remote", [False, True], ids=["here", "on a service"])
def test_ctrl_c_at_a_terminal_keeps_the_best_so_far(folder, service, remote):
    (folder / "model.inp").write_bytes(catchment.model(catchment.SLOW))
    (folder / "spec.json").write_text(json.dumps(support.ENDLESS))
    line = [*COMMAND, "calibrate", *FILES, "--spec", "spec.json", "--json", *(["--server", service.url] * remote)]
    screen, terminal = pty.openpty()
    env = environment(key=service.key) | {"TERM": "xterm", "COLUMNS": "120"}
    with (
        (folder / "printed").open("wb") as printed,
        subprocess.Popen(line, stdout=printed, stderr=terminal, env=env, start_new_session=True) as process,
    ):
        os.close(terminal)
        try:
            shown = b""
            while not re.search(rb"\d\d runs, best balanced [\d.]+", shown):
                shown += os.read(screen, 4096)
            os.killpg(process.pid, signal.SIGINT)
            with suppress(OSError):  # How a terminal says that its last writer has ended.
                while more := os.read(screen, 4096):
                    shown += more
            assert process.wait(PATIENCE_SECONDS) == 130
        finally:
            process.kill()
            os.close(screen)
    assert b"Traceback" not in shown
    result = json.loads((folder / "printed").read_text())
    assert result["stop_reason"] == "cancelled"
    assert result["objective_after"] > result["objective_before"]
    assert catchment.calibration_nse(
        (folder / "model-calibrated/calibrated.inp").read_bytes()
    ) > catchment.calibration_nse(catchment.model())


def test_the_time_left_follows_the_pace_so_far():
    progress = Progress(stage="searching", fraction=0.25, runs=50, objective="nse", best=0.91234)
    assert describe(progress, took=100, since=60) == "searching, 50 runs, best nse 0.9123, about 4 min left"
    assert describe(Progress(), took=100) == "queued"
