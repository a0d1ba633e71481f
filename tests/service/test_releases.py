"""The database of every earlier release opens, and gives the answers it gave then."""

import json
import lzma

import pytest

from tests.service import catchment
from tests.service.api import Api
from tests.service.make_release_database import RELEASES


def unpack(name, folder):
    (folder / "data").mkdir()
    (folder / "data" / "stormfit.db").write_bytes(lzma.decompress((RELEASES / f"{name}.db.xz").read_bytes()))


def assert_still_holds(then, now, place):
    """A later release may add fields, and may round differently in the last digits."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_still_holds(value, now[name], f"{place} {name}")
    elif isinstance(then, list):
        for old, new in zip(then, now, strict=True):
            assert_still_holds(old, new, place)
    else:
        assert now == (pytest.approx(then, abs=1e-6) if isinstance(then, float) else then), place


@pytest.mark.parametrize("version", sorted(path.name.removesuffix(".json.xz") for path in RELEASES.glob("*.json.xz")))
def test_a_release_s_database_still_opens(tmp_path, version):
    unpack(version, tmp_path)
    answers = json.loads(lzma.decompress((RELEASES / f"{version}.json.xz").read_bytes()))
    with Api(tmp_path) as api:
        api.ready()
        for path, then in answers.items():
            assert_still_holds(then, api.call("GET", path).json(), path)
        for job in api.get("/v1/jobs", status="succeeded")["items"]:
            assert api.get(f"/v1/jobs/{job['id']}/metrics", stage="after", use="validation", metric="nse"), job["kind"]
        (unfinished,) = api.get("/v1/jobs", name="unfinished")["items"]
        assert len(api.get(f"/v1/jobs/{api.end(unfinished['id'])['id']}/trials")) == 24
        # A report reads the stored result into today's classes.
        for job in api.get("/v1/jobs")["items"]:
            assert "<html" in api.call("GET", f"/v1/jobs/{job['id']}/report.html").text


def test_a_job_that_was_running_when_a_release_was_killed_is_finished(tmp_path):
    """The database holds a sweep of 24 runs in mid-job, with 5 of them stored and a lease that never runs out."""
    unpack("0.1.0-killed", tmp_path)
    with Api(tmp_path) as api:
        (job,) = api.ready().get("/v1/jobs")["items"]
        assert api.end(job["id"])["attempts"] == 2
        assert api.outcome(job["id"]) == api.outcome(api.run(api.sweep(24, catchment.SLOW, name="unfinished")))
