"""An installer keeps any old version that the bounds allow, so each dependency needs a lower one."""

import tomllib
from itertools import chain
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]


def test_every_dependency_has_a_lower_bound():
    required = map(Requirement, chain(PROJECT["dependencies"], *EXTRAS.values()))
    assert [each.name for each in required if not any(bound.operator == ">=" for bound in each.specifier)] == []


def test_all_that_ci_installs_is_pinned_within_its_bounds():
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    required = map(Requirement, chain(PROJECT["dependencies"], EXTRAS["test"], EXTRAS["lint"]))
    assert [str(each) for each in required if pins.get(canonicalize_name(each.name), "0") not in each.specifier] == []
