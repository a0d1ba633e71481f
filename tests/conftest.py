from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Other people's models and records, which the project may not ship."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "corpus").is_dir():
        pytest.skip("needs the reference models and records in ../shared")
    return folder


@pytest.fixture(scope="session")
def host():
    from stormfit.work import local_host

    with local_host(2) as host:
        yield host


@pytest.fixture(scope="session")
def twin(host):
    from tests.calibration.support import small_twin

    return small_twin(host)
