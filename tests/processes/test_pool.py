import subprocess
import sys
import time

import psutil
import pytest

from stormfit.processes import pool as pools
from stormfit.processes.pool import Call, Lost, ProcessPool, StartError
from tests.service.programs import is_alive, until

# `sum` over a range holds the GIL to its end, as the engine does.
PARENT = """
import os, sys
from stormfit.processes import pool as pools
pools.NEEDS_WATCHDOG = sys.argv[1] == "True"
pool = pools.ProcessPool(1, scratch=sys.argv[2])
print(*pool.map(os.getpid, [()]), flush=True)
list(pool.map(sum, [(range(10**14),)]))
"""


@pytest.mark.parametrize("watchdog", {pools.NEEDS_WATCHDOG, True}, ids=lambda on: "watchdog" if on else "kernel")
def test_a_busy_child_ends_with_its_killed_parent(tmp_path, watchdog):
    with psutil.Popen([sys.executable, "-c", PARENT, str(watchdog), tmp_path], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        family, idle = parent.children(recursive=True), child.cpu_times().user
        try:
            until(lambda: child.cpu_times().user > idle + 0.05, "the child to be busy")
            parent.kill()
            until(lambda: not any(map(is_alive, family)), "the orphans to end")
        finally:
            for process in filter(is_alive, [parent, *family]):
                process.kill()


def test_a_watchdog_ends_with_its_child(monkeypatch):
    monkeypatch.setattr(pools, "NEEDS_WATCHDOG", True)
    others = set(psutil.Process().children())
    with ProcessPool(1, calls_per_process=1) as pool:
        assert list(pool.map(abs, [(-1,), (-2,)])) == [1, 2]
        assert set(psutil.Process().children()) <= others


def test_imports_have_a_time_limit_of_their_own(tmp_path, monkeypatch):
    (tmp_path / "slow_import.py").write_text("import time; time.sleep(1)")
    monkeypatch.syspath_prepend(tmp_path)
    with ProcessPool(1, preload=("slow_import",)) as pool:
        assert list(pool.run([Call(abs, (-1,), 0.7), Call(time.sleep, (60,), 0.1)])) == [
            1,
            Lost("was stopped at its time limit of 0.1 s"),
        ]
        monkeypatch.setattr(pools, "START_SECONDS", 0.2)
        with pytest.raises(StartError, match=r"time limit of 0\.2 s as it started"):
            list(pool.run([Call(abs, (-1,))]))
