"""Runs that a job's worker offers to the others. They travel through the database, so workers share no disk."""

import io
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields

from sqlalchemy import Connection, delete, exists, select, update

from app.store import runs
from app.store import tables as t
from app.store.database import Clock, now, upsert
from stormfit.files import Blob
from stormfit.swmm.engine.run import Output, Probe, Run

FREE = t.offers.c.lease_until < Clock()


@dataclass(frozen=True)
class Offer:
    id: str
    job: str
    run: Run


def share(db: Connection, job: str, blobs: Iterable[Blob]) -> None:
    for blob in blobs:
        db.execute(upsert(db, t.parts).on_conflict_do_nothing(), {"job": job, "digest": blob.digest, "data": blob.data})


def add(db: Connection, offer: Offer, shared: Collection[str]) -> None:
    """Pieces whose digests are not in `shared` go with the offer, and are gone when it is."""
    run = offer.run
    own = {blob.digest: blob.data for blob in run.parts + tuple(run.files.values()) if blob.digest not in shared}
    description = {field.name: getattr(run, field.name) for field in fields(run)} | {
        "parts": [blob.digest for blob in run.parts],
        "files": {name: blob.digest for name, blob in run.files.items()},
        "own": [(digest, len(data)) for digest, data in own.items()],
    }
    row = {"id": offer.id, "job": offer.job, "lease_until": 0, "created_at": now()}
    db.execute(
        upsert(db, t.offers).on_conflict_do_nothing(), row | {"run": description, "data": b"".join(own.values())}
    )


def take(db: Connection, worker: str, lease_seconds: float, at_hand: Mapping[str, Blob]) -> Offer | None:
    """The oldest free offer. Pieces that are `at_hand`, by digest, are not fetched again."""
    oldest = select(t.offers.c.id).where(FREE).order_by(t.offers.c.created_at).limit(1)
    claim = update(t.offers).where(t.offers.c.id == oldest.with_for_update(skip_locked=True).scalar_subquery())
    row = db.execute(claim.values(worker=worker, lease_until=Clock() + lease_seconds).returning(t.offers)).first()
    if row is None:
        return None
    run, data = row.run, io.BytesIO(row.data)
    blobs = {**at_hand, **{digest: Blob(data.read(size)) for digest, size in run.pop("own")}}
    if missing := {*run["parts"], *run["files"].values()} - blobs.keys():
        parts = db.execute(select(t.parts).where(t.parts.c.job == row.job, t.parts.c.digest.in_(missing)))
        blobs |= {part.digest: Blob(part.data) for part in parts}
    run["parts"] = tuple(blobs[digest] for digest in run["parts"])
    run["files"] = {name: blobs[digest] for name, digest in run["files"].items()}
    run["probes"] = tuple(Probe(*probe) for probe in run["probes"])
    run["windows"] = tuple(map(tuple, run["windows"]))
    return Offer(row.id, row.job, Run(**run))


def renew(db: Connection, worker: str, ids: Collection[str], lease_seconds: float) -> set[str]:
    """Returns those that are still wanted, and still this worker's."""
    held = update(t.offers).where(t.offers.c.id.in_(ids), t.offers.c.worker == worker)
    return set(db.scalars(held.values(lease_until=Clock() + lease_seconds).returning(t.offers.c.id)))


def deliver(db: Connection, offer: Offer, output: Output) -> None:
    if db.execute(delete(t.offers).where(t.offers.c.id == offer.id)).rowcount:
        runs.add(db, offer.job, {offer.run.key: output})


def held(db: Connection, job: str) -> set[str]:
    """The offers that another worker is doing now."""
    return set(db.scalars(select(t.offers.c.id).where(t.offers.c.job == job, ~FREE)))


def take_back(db: Connection, offer: Offer) -> bool:
    """False if another worker has the run, or has done it."""
    if db.execute(delete(t.offers).where(t.offers.c.id == offer.id, FREE)).rowcount:
        return True
    done = exists().where(t.runs.c.job == offer.job, t.runs.c.key == offer.run.key)
    return not db.scalar(select(exists().where(t.offers.c.id == offer.id) | done))


def withdraw(db: Connection, ids: Collection[str]) -> None:
    db.execute(delete(t.offers).where(t.offers.c.id.in_(ids)))
