import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from stormfit.processes.pool import StartError
from stormfit.swmm.engine import runner
from stormfit.swmm.engine.run import Probe
from stormfit.swmm.engine.runner import LocalRunner, engine_pool
from tests.swmm.broken_engine import KILLED, MISSING_LIBRARY, break_engine
from tests.swmm.support import RAIN_FILE, SERIES_FILE, from_rain_file, inp, load, ours, run_of, stock

ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="the limits are set on Linux only")
ENDLESS = inp("END_DATE 01/01/2200\nREPORT_STEP 24:00\nROUTING_STEP 1")


def outputs(runs, scratch=None):
    with engine_pool(1, scratch) as pool:
        return list(LocalRunner(pool, threading.Event()).run(runs))


def test_the_pool_goes_on_after_a_crash_and_a_hang(tmp_path):
    good, crash, hang = (
        run_of(load(inp())),
        run_of(load(inp(TEMPERATURE="WINDSPEED"))),
        run_of(load(ENDLESS), timeout=0.3),
    )
    first, crashed, second, hung, third = outputs([good, crash, good, hang, good], tmp_path)
    assert "crashed" in crashed.error and "time limit of 0.3 s" in hung.error
    assert all(np.array_equal(each.values[:, 0], stock(inp())[1]) for each in (first, second, third))
    assert list(tmp_path.iterdir()) == []


@ON_LINUX
def test_a_run_past_the_limit_on_output_or_memory_fails_alone(monkeypatch):
    monkeypatch.setattr(runner, "OUTPUT_LIMIT_BYTES", 10**6)
    monkeypatch.setattr(runner, "MEMORY_LIMIT_BYTES", 10**9)
    wordy = inp("END_DATE 06/01/2021\nREPORT_STEP 0:01")
    # Three unit hydrographs, each with a minute's rain for 600,000 hours, want 0.9 GB.
    responses = "".join(f"\nU All {response} 0.1 5000 119" for response in ("Short", "Medium", "Long"))
    greedy = inp("WET_STEP 0:00:30", HYDROGRAPHS=f"U RG1{responses}", RDII="J1 U 1")
    too_long, too_large, fine = outputs([run_of(load(text), timeout=20) for text in (wordy, greedy, inp())])
    assert "File size limit" in too_long.error
    assert "memory" in too_large.error or "crashed" in too_large.error
    assert fine.error is None


@ON_LINUX
def test_1500_runs_of_a_rain_file_model_need_no_more_than_1024_descriptors():
    import resource

    text = from_rain_file(options="END_TIME 1:30", HYDROGRAPHS="U RG1\nU All Short 0.1 1 2", RDII="J1 U 1")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
    try:
        found = outputs([run_of(load(text, {"rain.dat": RAIN_FILE}))] * 1500)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert {(each.error, each.values.tobytes()) for each in found} == {(None, found[0].values.tobytes())}


def test_two_jobs_that_save_the_same_hot_start_do_not_collide(host):
    texts = [inp(FILES="SAVE HOTSTART warm.hsf").replace(" 200 ", f" {width} ") for width in (100, 400)]
    with ThreadPoolExecutor(2) as threads:
        jobs = list(threads.map(lambda text: list(host.runner.run([run_of(load(text))] * 20)), texts))
    for text, job in zip(texts, jobs, strict=True):
        expected = stock(text)[1]
        assert all(np.array_equal(each.values[:, 0], expected) for each in job)


@pytest.mark.parametrize("options", ["", "FLOW_ROUTING DYNWAVE\nVARIABLE_STEP 0.75\nROUTING_STEP 17"])
def test_the_proof_run_gives_the_stock_engines_series(host, options):
    proof, search = host.runner.run([run_of(load(inp(options)), proof=proof) for proof in (True, False)])
    times, flows = stock(inp(options))
    assert np.array_equal(proof.values[:, 0], flows) and np.array_equal(proof.times, times.astype(np.int64))
    assert proof.continuity == search.continuity and all(proof.continuity.values())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (inp().replace("C2  J2", "C2  J9"), "ERROR 209: undefined object J9"),
        (from_rain_file(), "ERROR 318"),
    ],
    ids=["on opening", "on starting"],
)
def test_a_failed_proof_run_is_explained_and_leaves_its_process_fit_for_the_next(text, message):
    backwards = {"rain.dat": "".join(reversed(RAIN_FILE.splitlines(keepends=True)))}
    failed, good = outputs([run_of(load(text, backwards), proof=True), run_of(load(inp()), proof=True)])
    assert message in failed.error
    assert np.array_equal(good.values[:, 0], stock(inp())[1])


@pytest.mark.parametrize(("code", "cause"), [(KILLED, "crashed"), (MISSING_LIBRARY, "DLL load failed")])
def test_an_engine_that_cannot_load_is_no_outcome_of_a_run(tmp_path, monkeypatch, code, cause):
    break_engine(monkeypatch, tmp_path, code)
    with pytest.raises(StartError, match=f"{cause}.*codesign --force --sign - .*pip install") as raised:
        outputs([run_of(load(inp()))])
    assert raised.value.code == "engine_unavailable"


@ON_LINUX
@pytest.mark.parametrize("name", ["x" * 200, "雨量 données " * 15], ids=["long", "not ASCII"])
def test_the_engine_never_sees_the_path_of_its_scratch_folder(tmp_path, name):
    (scratch := tmp_path / name / name).mkdir(parents=True)
    # Rain from a file and RDII each make the engine open a temporary file of its own.
    text = from_rain_file(
        TIMESERIES="Extra FILE inflow.dat",
        INFLOWS="J1 FLOW Extra",
        HYDROGRAPHS="U RG1\nU All Short 0.1 1 2",
        RDII="J1 U 1",
    )
    files = {"rain.dat": RAIN_FILE, "inflow.dat": SERIES_FILE}
    for output in outputs([run_of(load(text, files), proof=proof) for proof in (False, True)], scratch):
        assert output.error is None
        assert np.array_equal(output.values[:, 0], stock(text, files)[1])


def test_an_element_named_like_a_keyword_is_reported(host):
    assert np.array_equal(
        ours(host, load(inp().replace("C2", "None")), (Probe("link", "None", "flow"),))[:, 0], stock(inp())[1]
    )
