"""The live workers. A worker has no port to ask, so its health is its heartbeat in the database."""

import socket
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, select, update

from app.store.database import Clock, upsert
from app.store.tables import jobs, workers

ALIVE = workers.c.lease_until > Clock()


def alive(db: Connection) -> Sequence[Row[Any]]:
    return db.execute(select(workers).where(ALIVE)).all()


def heartbeat(db: Connection, /, id: str, seconds: float, **state: int) -> None:
    row = {"id": id, "host": socket.gethostname(), "lease_until": Clock() + seconds, **state}
    if not db.execute(update(workers).filter_by(id=id).values(row)).rowcount:
        db.execute(delete(workers).where(workers.c.lease_until < Clock() - 3600))
        db.execute(upsert(db, workers).values(row).on_conflict_do_nothing())


def retire(db: Connection, ids: Collection[str]) -> None:
    """Ends the leases of workers that are known to be gone, so that nobody waits for them."""
    db.execute(delete(workers).where(workers.c.id.in_(ids)))
    db.execute(update(jobs).where(jobs.c.status == "running", jobs.c.worker.in_(ids)).values(lease_until=0))
