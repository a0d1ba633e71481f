"""The schema and the rules of leases, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from alembic.command import check, upgrade
from alembic.script import ScriptDirectory
from sqlalchemy import text

from app.contents import Content
from app.errors import Conflict
from app.settings import Settings, load_settings
from app.store import batches, jobs, leases, outcomes, records, runs, tables, uploads, workers
from app.store.database import Database
from app.store.migrate import alembic_config, migrate
from stormfit.api.resources import ComparisonRequest
from stormfit.errors import InputError, LimitError, StormfitError
from stormfit.files import Blob, Upload
from stormfit.series.dataset import Column, Dataset, StoredColumns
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


def test_the_first_schema_migrates_on_postgresql_with_a_running_job(postgresql):
    database = Database(Settings(database_url=postgresql.new_database()))
    with database.write() as db:
        upgrade(alembic_config(db), "0001")
        for statement in (
            "INSERT INTO jobs (id, kind, status, labels, progress, has_result, cancel_requested, attempts, "
            "workers_lost, created_at) VALUES ('j', 'sweep', 'running', '{}', '{}', false, false, 1, 0, now())",
            "INSERT INTO offers VALUES ('o', 'j', NULL, 0, now(), '{}', '')",
            "INSERT INTO metrics VALUES ('j', 0, 'outlet', NULL, 'validation', 'simulated', 'nse', 0.5, NULL)",
        ):
            db.execute(text(statement))
    migrate(database)
    with database.write() as db:
        assert leases.overdue(db, LONG) == ["j"]
        assert [row.value for row in outcomes.metrics(db, "j", stage="after")] == [0.5]
    database.engine.dispose()


def test_a_database_from_a_later_release_is_left_alone(database):
    with database.write() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StormfitError, match="later Stormfit"):
        migrate(database)


def test_a_message_that_comes_many_times_starts_its_job_once(database):
    with database.write() as db:
        queued = [queue(db) for _ in range(10)]

    def claim(job):
        with database.write() as db:
            return leases.claim(db, job, "worker", LONG)

    with ThreadPoolExecutor(8) as threads:
        assert sorted(lease.job for lease in threads.map(claim, sorted(queued * 4)) if lease) == sorted(queued)


def test_a_lapsed_lease_passes_to_the_next_worker_with_the_stored_runs(db):
    job, live = queue(db), queue(db)
    first, _ = leases.claim(db, job, "first", LAPSED), leases.claim(db, live, "third", LONG)
    runs.add(db, job, {"done": Output(error="crashed")})
    assert leases.recover(db, max_attempts=2) == leases.overdue(db, LONG) == [job]
    assert (leases.claim(db, job, "second", LAPSED).attempt, list(runs.get(db, job, ["done"]))) == (2, ["done"])
    with pytest.raises(leases.LeaseLost):
        leases.renew(db, first)

    leases.recover(db, max_attempts=2)
    assert (jobs.get(db, job).error.code, runs.any_for(db, job)) == ("too_many_attempts", False)
    assert jobs.get(db, live).status == "running"


def test_queued_jobs_are_sent_again_oldest_first_and_only_when_overdue(db):
    queued = [queue(db) for _ in range(5)]
    assert (leases.overdue(db, LONG), leases.overdue(db, LAPSED)) == ([], queued)


def test_a_job_is_kept_while_an_unfinished_one_needs_it(db):
    needed = queue(db)
    jobs.end(db, needed, "succeeded")
    user = queue(db, [needed])
    with pytest.raises(Conflict, match=user):
        jobs.remove(db, needed)
    jobs.cancel(db, user)
    jobs.remove(db, needed)
    assert records.page(db, tables.jobs, 10, 0)["total"] == 1


def test_a_batch_arrives_whole_and_its_output_comes_back(db):
    job, common, own = queue(db), Blob(b"[OPTIONS]\0\xff"), Blob(bytes(range(256)) * 3000)
    run = Run((own, common, common), {"f0": Blob(b"")}, (Probe("link", "é", "flow"),), ((1, 2),), True)
    batches.add(db, job, {"batch": [run]}, {common.digest}, [common])
    assert batches.claim(db, "batch", "lost", {}) == [run]
    assert not batches.claim(db, "batch", "other", {}) and not batches.withdraw(db, ["batch"], unclaimed_only=True)
    workers.heartbeat(db, "other", LONG, processes=1, takes_jobs=False, disk_full=False)
    assert batches.recover(db) == [(job, "batch")]
    assert batches.claim(db, "batch", "other", {}) == [run] and not batches.recover(db)
    assert db.scalar(text("SELECT max(length(data)) FROM parts")) == records.PIECE_BYTES < len(own.data)

    values = np.array([[0.1, np.nan], [3, 4]], np.float32)
    output = Output(np.array([-60, 300]), values, None, ("WARNING 04",), {"routing": 0.1}, 1.5)
    batches.deliver(db, job, "batch", {run.key: output})
    np.testing.assert_equal(vars(runs.get(db, job, [run.key])[run.key]), vars(output))
    assert db.scalars(text("SELECT digest FROM parts")).all() == [common.digest]


def test_a_part_that_comes_to_be_shared_outlives_its_first_batch(db):
    job, run = queue(db), Run((Blob(b"part"),), {}, ())
    batches.add(db, job, {"first": [run]}, set(), [])
    batches.add(db, job, {"second": [run]}, {run.parts[0].digest}, run.parts)
    batches.withdraw(db, ["first"])
    assert batches.claim(db, "second", "worker", {}) == [run]


def test_a_batch_that_is_delivered_after_its_job_ended_is_not_kept(db):
    job = queue(db)
    batches.add(db, job, {"batch": [Run((Blob(b"run"),), {}, ())]}, set(), [])
    jobs.cancel(db, job)
    batches.deliver(db, job, "batch", {"key": Output()})
    assert not runs.any_for(db, job)


def test_a_value_that_is_too_large_is_not_taken_for_an_outage(db):
    # PostgreSQL's own message and class of error, without the gigabyte that brings them about.
    refusal = "DO $$ BEGIN RAISE 'invalid memory alloc request size 1080000003' USING ERRCODE = 'XX000'; END $$"
    with pytest.raises(LimitError, match="too large for the database"):
        db.execute(text("SELECT zeroblob(2000000000)" if db.dialect.name == "sqlite" else refusal))


@pytest.mark.parametrize("piece_bytes", [64, 2**23], ids=["small pieces", "as 0.1.0 stored it"])
def test_a_period_of_a_stored_column_is_read_alone(db, monkeypatch, piece_bytes):
    monkeypatch.setattr(records, "PIECE_BYTES", piece_bytes)
    random = np.random.default_rng(0)
    times = [np.cumsum(random.integers(1, 9, rows)) - 500 for rows in (0, 1, 2000)]
    columns = [Column(str(len(each)), each.astype("M8[s]"), random.random(len(each))) for each in times]
    records.put_files(db, "id", [Upload(Dataset(tuple(columns)).to_bytes(), "dataset")])
    read, sizes = records.file_reader(db, "id"), []
    stored = StoredColumns(lambda start, end: sizes.append(end - start) or read(start, end))
    for column, at in zip(columns, times, strict=True):
        for start, end in np.sort(random.integers(-600, 11_000, (20, 2))):
            sizes.clear()
            part, inside = stored.load(column, start, end), (at >= start) & (at <= end)
            np.testing.assert_equal((part.times, part.values), (column.times[inside], column.values[inside]))
            assert sum(sizes) <= 16 * inside.sum() + 200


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
