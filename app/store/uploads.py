"""Models and datasets, stored once for each content."""

from typing import Any

from sqlalchemy import Connection, Table, select, update

from app.contents import Content
from app.errors import Conflict
from app.store import records
from app.store.database import now, upsert
from app.store.tables import jobs


def add(db: Connection, table: Table, content: Content) -> dict[str, Any]:
    row = {"id": content.id, "created_at": now(), **content.fields}
    if db.scalar(upsert(db, table).on_conflict_do_nothing().returning(table.c.id), row):
        records.put_files(db, content.id, content.files)
    else:
        db.execute(update(table).where(table.c.id == content.id).values(row))
    return row


def load(db: Connection, table: Table, id: str) -> Content:
    return Content(id, records.find(db, table, id), records.get_files(db, id))


def remove(db: Connection, table: Table, id: str) -> None:
    records.find(db, table, id, lock=True)
    noun = table.name.removesuffix("s")
    if users := db.scalars(select(jobs.c.id).where(jobs.c[noun] == id).limit(5)).all():
        raise Conflict(
            f"The {noun} is an input of job {', '.join(users)}. Delete its jobs first: "
            f"GET /v1/jobs?{noun}={id} lists them all.",
            "in_use",
        )
    records.remove(db, table, id)
