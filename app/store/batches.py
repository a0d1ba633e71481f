"""Batches of runs that any worker may do. Their files travel through the database, so workers share no disk."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from pydantic import TypeAdapter
from sqlalchemy import Connection, delete, select, update

from app.store import records, runs, workers
from app.store import tables as t
from app.store.database import upsert
from stormfit.files import Blob
from stormfit.swmm.engine.run import Output, Run

RUNS = TypeAdapter(list[Run])


def parts(run: Run) -> list[Blob]:
    return [*run.parts, *run.files.values()]


def add(db: Connection, job: str, new: Mapping[str, list[Run]], shared: set[str], to_share: Iterable[Blob]) -> None:
    """Parts whose digests are `shared` are stored once for the job; any other goes with its batch."""
    for blob in to_share:
        _put(db, job, None, blob)
    for id, batch in new.items():
        listed = RUNS.dump_json([_with_parts(run, lambda blob: Blob(blob.digest.encode())) for run in batch])
        row = {"id": id, "job": job, "size": len(batch), "runs": listed.decode()}
        db.execute(upsert(db, t.batches).on_conflict_do_nothing(), row)
        for blob in (blob for run in batch for blob in parts(run) if blob.digest not in shared):
            _put(db, job, id, blob)


def claim(db: Connection, id: str, worker: str, cache: dict[str, Blob]) -> list[Run]:
    """No runs if another worker has them, or they are no longer wanted. Parts that are fetched go into `cache`."""
    free = update(t.batches).where(t.batches.c.id == id, t.batches.c.worker.is_(None) | (t.batches.c.worker == worker))
    row = db.execute(free.values(worker=worker).returning(t.batches)).first()

    def fetched(stub: Blob) -> Blob:
        if row and (digest := stub.data.decode()) not in cache:
            pieces = select(t.parts.c.data).filter_by(job=row.job, digest=digest).order_by(t.parts.c.piece)
            cache[digest] = Blob(b"".join(db.scalars(pieces)))
        return cache[digest]

    return [_with_parts(run, fetched) for run in RUNS.validate_json(row.runs)] if row else []


def deliver(db: Connection, job: str, id: str, outputs: Mapping[str, Output]) -> None:
    if withdraw(db, [id]):
        runs.add(db, job, outputs)


def holders(db: Connection, ids: Collection[str]) -> dict[str, str | None]:
    """The worker that has each batch, or None. A batch that was delivered or withdrawn is left out."""
    return {
        row.id: row.worker for row in db.execute(select(*t.batches.c["id", "worker"]).where(t.batches.c.id.in_(ids)))
    }


def withdraw(db: Connection, ids: Collection[str], unclaimed_only: bool = False) -> list[str]:
    query = delete(t.batches).where(t.batches.c.id.in_(ids)).returning(t.batches.c.id)
    return list(db.scalars(query.filter_by(worker=None) if unclaimed_only else query))


def release(db: Connection, id: str) -> None:
    db.execute(update(t.batches).filter_by(id=id).values(worker=None))


def recover(db: Connection) -> Sequence[tuple[str, str]]:
    """Frees the batches of workers that cannot finish them. Returns the job and the id of each."""
    able = select(t.workers.c.id).where(workers.ALIVE, ~t.workers.c.disk_full)
    lost = update(t.batches).where(t.batches.c.worker.is_not(None), t.batches.c.worker.not_in(able))
    return [(row.job, row.id) for row in db.execute(lost.values(worker=None).returning(*t.batches.c["job", "id"]))]


def _put(db: Connection, job: str, batch: str | None, blob: Blob) -> None:
    put = upsert(db, t.parts).on_conflict_do_update(index_elements=t.parts.primary_key, set_={"batch": batch})
    for piece in records.pieces(blob.data):
        db.execute(put, {"job": job, "batch": batch, "digest": blob.digest, **piece})


def _with_parts(run: Run, change: Callable[[Blob], Blob]) -> Run:
    return replace(run, parts=tuple(map(change, run.parts)), files={k: change(v) for k, v in run.files.items()})
