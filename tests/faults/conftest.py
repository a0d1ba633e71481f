import sys

import pytest

from tests.faults.ways import Command, Http
from tests.service.api import Api

collect_ignore_glob = ["*"] if sys.platform == "win32" else []


@pytest.fixture(scope="package")
def http(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("faults"), processes=1) as api:
        yield Http(api.ready())
        assert not api.log(level="error")


@pytest.fixture(params=["command", "http"])
def way(request, tmp_path, monkeypatch):
    monkeypatch.delenv("STORMFIT_URL", raising=False)
    return Command(tmp_path) if request.param == "command" else request.getfixturevalue("http")
