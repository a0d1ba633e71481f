import os
import sys
from contextlib import closing

import pytest

from tests.service.api import Api, run_every_kind
from tests.service.programs import PostgreSQL, Redis, find_program

collect_ignore_glob = ["*"] if sys.platform == "win32" else []


def need(program):
    if not find_program(program):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs the program {program}")


@pytest.fixture(scope="session")
def redis_server():
    need("redis-server")
    with closing(Redis()) as server:
        yield server


@pytest.fixture(scope="session")
def postgresql():
    need("initdb")
    with closing(PostgreSQL(fsync=False)) as server:
        yield server


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    """One embedded service for all the tests that do it no harm."""
    with Api(tmp_path_factory.mktemp("api"), processes=2, cors_origins="https://grafana.example.org") as api:
        yield api.ready()
        assert not api.log(level="error")


@pytest.fixture(scope="session")
def jobs(api):
    return run_every_kind(api)


@pytest.fixture(scope="session")
def calibration(api):
    return api.run(api.request(name="north", labels={"survey": "2024"}))
