"""What keeps the code easy to find one's way in. import-linter holds the order of the folders."""

import ast
import re
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = [path for package in ("stormfit", "app", "worker") for path in (ROOT / package).rglob("*.py")]
RELEASED = {
    "client": "Client",
    "files": "Upload",
    "work": "local_host",
    "example": "example",
    "calibration.calibrate": "calibrate",
    "calibration.spec": "CalibrationSpec",
    "series.read": "read_dataset",
    "series.options": "ReadOptions",
    "swmm.model": "read_model",
    "report.html": "render_report",
    "learning.train": "train",
    "learning.spec": "TrainingSpec",
    "learning.predictor": "Predictor",
}


def test_no_folder_of_the_library_is_a_heap():
    sizes = Counter(path.parent for path in (ROOT / "stormfit").rglob("*.py") if path.name != "__init__.py")
    assert sizes[ROOT / "stormfit"] <= 8
    assert {folder: size for folder, size in sizes.items() if size > 18} == {}


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text("utf-8")) for path in SOURCES)
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, uses in names.items() if uses > 1] == []


def test_tests_need_no_benchmark():
    tests = (ROOT / "tests").rglob("*.py")
    assert [path for path in tests if re.search(r"^\s*(from|import) benchmarks", path.read_text("utf-8"), re.M)] == []


@pytest.mark.parametrize(("module", "name"), RELEASED.items())
def test_a_released_import_path_is_where_its_code_lives(module, name):
    assert getattr(import_module(f"stormfit.{module}"), name).__module__.startswith(f"stormfit.{module}")
