"""The schema and the rules of leases, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from alembic.command import check
from alembic.script import ScriptDirectory
from sqlalchemy import text

from app.contents import Content
from app.errors import Conflict
from app.settings import Settings, load_settings
from app.store import jobs, leases, offers, records, runs, tables, uploads
from app.store.database import Database
from app.store.migrate import alembic_config, migrate
from stormfit.api.resources import ComparisonRequest
from stormfit.errors import InputError, StormfitError
from stormfit.files import Blob, Upload
from stormfit.swmm.engine.run import Output, Probe, Run

REQUEST = ComparisonRequest(kind="comparison", jobs=["any"])
LAPSED, LONG = -1, 600


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    url = request.getfixturevalue("postgresql").new_database() if request.param == "postgresql" else None
    database = Database(Settings(data=tmp_path, database_url=url))
    migrate(database)
    yield database
    database.engine.dispose()


@pytest.fixture
def db(database):
    with database.write() as db:
        yield db


def queue(db, needs=()):
    return jobs.add(db, REQUEST, None, needs, None).id


def test_the_migrations_give_the_schema(db):
    check(alembic_config(db))
    assert ScriptDirectory.from_config(alembic_config(db)).get_heads() == [tables.REVISION]


def test_a_database_from_a_later_release_is_left_alone(database):
    with database.write() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StormfitError, match="later Stormfit"):
        migrate(database)


def test_rivals_never_claim_the_same_job(database):
    with database.write() as db:
        queued = [queue(db) for _ in range(40)]

    def claim(worker):
        with database.write() as db:
            return leases.claim(db, str(worker), LONG)

    with ThreadPoolExecutor(8) as threads:
        assert sorted(lease.job for lease in threads.map(claim, range(48)) if lease) == sorted(queued)


def test_a_lapsed_lease_passes_to_the_next_worker_with_the_stored_runs(db):
    job, live = queue(db), queue(db)
    first, _ = leases.claim(db, "first", LAPSED), leases.claim(db, "third", LONG)
    runs.add(db, job, {"done": Output(error="crashed")})
    assert leases.recover(db, max_attempts=2) == [job]
    second = leases.claim(db, "second", LAPSED)
    assert (second.job, second.attempt, second.stored_runs) == (job, 2, {"done"})
    with pytest.raises(leases.LeaseLost):
        leases.renew(db, first)

    leases.recover(db, max_attempts=2)
    assert (jobs.get(db, job).error.code, runs.keys(db, job)) == ("too_many_attempts", set())
    assert jobs.get(db, live).status == "running"


def test_a_job_is_kept_while_an_unfinished_one_needs_it(db):
    needed = queue(db)
    jobs.end(db, needed, "succeeded")
    user = queue(db, [needed])
    with pytest.raises(Conflict, match=user):
        jobs.remove(db, needed)
    jobs.cancel(db, user)
    jobs.remove(db, needed)
    assert records.page(db, tables.jobs, 10, 0)["total"] == 1


def test_an_offered_run_arrives_whole_and_its_output_comes_back(db):
    job, common = queue(db), Blob(b"[OPTIONS]\0\xff")
    run = Run((Blob(b"own"), common, common), {"f0": Blob(b"")}, (Probe("link", "é", "flow"),), ((1, 2),), True)
    offer = offers.Offer("offer", job, run)
    offers.share(db, job, [common])
    offers.add(db, offer, {common.digest})
    assert offers.take(db, "lost", LAPSED, {}) == offers.take(db, "other", LONG, {}) == offer
    assert offers.take(db, "third", LONG, {}) is None
    assert not offers.renew(db, "lost", [offer.id], LONG) and not offers.take_back(db, offer)

    values = np.array([[0.1, np.nan], [3, 4]], np.float32)
    output = Output(np.array([-60, 300]), values, None, ("WARNING 04",), {"routing": 0.1}, 1.5)
    offers.deliver(db, offer, output)
    np.testing.assert_equal(vars(runs.get(db, job, [run.key])[run.key]), vars(output))
    assert not offers.take_back(db, offer)


def test_a_run_that_is_delivered_after_its_job_ended_is_not_kept(db):
    offer = offers.Offer("offer", queue(db), Run((Blob(b"run"),), {}, ()))
    offers.add(db, offer, ())
    jobs.cancel(db, offer.job)
    offers.deliver(db, offer, Output())
    assert not runs.keys(db, offer.job)


def test_files_of_any_size_and_name_are_kept_in_order(db):
    files = [Upload(b"ab" * records.PIECE_BYTES + b"c", "z.inp"), Upload(b"", "a.dat"), Upload(b"\0", "a.dat")]
    content = Content("id", {"name": "nul\0", "files": ["nul\0"], "summary": {}, "warnings": []}, files)
    uploads.add(db, tables.models, content)
    uploads.add(db, tables.models, replace(content, files=files[:1]))
    assert uploads.load(db, tables.models, "id").files == files


def test_a_data_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="--data"):
        Database(Settings(data=tmp_path / "file" / "data"))


@pytest.mark.parametrize("name", ["database_url", "broker_url", "cors_origins", "lease_seconds"])
def test_a_bad_setting_is_named_but_not_shown(monkeypatch, name):
    monkeypatch.setenv(f"STORMFIT_{name.upper()}", "mysql://me:secret@host/*")
    with pytest.raises(InputError, match=name.upper()) as refusal:
        load_settings()
    assert "secret" not in refusal.value.detail
