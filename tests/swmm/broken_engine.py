"""Installations in which the engine cannot load."""

import os

KILLED = "import os; os.kill(os.getpid(), 9)"
MISSING_LIBRARY = "raise ImportError('DLL load failed while importing _solver')"


def break_engine(monkeypatch, folder, code=KILLED):
    """For every process that starts from now on, `import swmm` runs `code`."""
    (folder / "swmm").mkdir()
    (folder / "swmm/__init__.py").write_text(code)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
