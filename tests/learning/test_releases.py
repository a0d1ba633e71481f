"""A predictor that an earlier release stored opens, and gives the flows that it gave then.

To add a release, run this file as a module with that release installed.
"""

from pathlib import Path

import numpy as np
import pytest

from stormfit import __version__
from stormfit.errors import InputError
from stormfit.learning.predictor import Predictor
from stormfit.learning.train import train
from stormfit.work import local_host
from tests.learning.made_up import LINEAR, changed, cut, edited, seasonal_basin, spec, zoned

RELEASES = Path(__file__).with_name("releases")
DATA = zoned(seasonal_basin(3))
SHORT = cut(DATA, slice(900, 1000))
RAIN = SHORT.column("rain")
LISTED = (RAIN.values > 0) & (np.arange(100) > 25)
CASES = {
    "whole": DATA,
    "short": SHORT,
    "long gap": edited(cut(DATA, slice(500, None)), "rain", slice(200, 350), np.nan),
    "wet days only": changed(SHORT, "rain", times=RAIN.times[LISTED], values=RAIN.values[LISTED]),
}


@pytest.fixture(params=sorted(path.name.removesuffix(".predictor.npz") for path in RELEASES.glob("*.predictor.npz")))
def version(request):
    return request.param


@pytest.fixture
def stored(version):
    return Predictor.from_bytes((RELEASES / f"{version}.predictor.npz").read_bytes())


@pytest.mark.parametrize("case", CASES)
def test_it_gives_the_same_flows_and_marks_the_first(version, stored, case):
    found = stored.predict(CASES[case])
    with np.load(RELEASES / f"{version}.flows.npz") as flows:
        assert found.values == pytest.approx(flows[case], rel=1e-9)
    assert found.warming_up[0]
    assert np.array_equal(Predictor.from_bytes(stored.to_bytes()).predict(CASES[case]).values, found.values)


def test_it_keeps_its_zone_and_asks_about_plain_times(stored):
    found = stored.predict(DATA)
    assert (found.in_utc, found.warming_up[-1]) == (True, False)
    with pytest.raises(InputError, match="have no time zone"):
        stored.predict(seasonal_basin(1))


if __name__ == "__main__":
    asked = spec(inputs=["temp"], stores=True, **LINEAR | {"method": {"name": "kernel_ridge", "centres": 20}})
    with local_host() as host:
        data = train(DATA, asked, host).files["predictor.npz"]
    (RELEASES / f"{__version__}.predictor.npz").write_bytes(data)
    made = {name: Predictor.from_bytes(data).predict(each).values for name, each in CASES.items()}
    np.savez(RELEASES / f"{__version__}.flows.npz", **made)
