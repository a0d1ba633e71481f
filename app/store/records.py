"""What models, datasets, jobs and predictors have in common: they are found, listed, and hold files."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, bindparam, delete, func, insert, select

from app.errors import NotFound
from app.store.tables import files
from stormfit.files import Upload

# The least that a read of part of a file fetches, against the number of rows.
PIECE_BYTES = 2**18


def find(db: Connection, table: Table, id: str, lock: bool = False) -> dict[str, Any]:
    query = select(table).where(table.c.id == id)
    row = db.execute(query.with_for_update() if lock else query).mappings().first()
    if row is None:
        noun = table.name.removesuffix("s")
        raise NotFound(f"There is no {noun} {id[:60]!r}. GET /v1/{table.name} lists those that there are.")
    return dict(row)


def page(db: Connection, table: Table, limit: int, offset: int, *filters: ColumnElement[bool]) -> dict[str, Any]:
    query = select(table).where(*filters).order_by(table.c.created_at.desc(), *table.primary_key)
    items = [dict(row) for row in db.execute(query.limit(limit).offset(offset)).mappings()]
    total = db.scalar(select(func.count()).select_from(table).where(*filters))
    return {"items": items, "total": total, "limit": limit, "offset": offset}


def remove(db: Connection, table: Table, id: str) -> None:
    db.execute(delete(table).where(table.c.id == id))
    db.execute(delete(files).where(files.c.owner == id))


def pieces(data: bytes) -> Iterator[dict[str, Any]]:
    for piece, start in enumerate(range(0, len(data) or 1, PIECE_BYTES)):
        yield {"piece": piece, "data": data[start : start + PIECE_BYTES]}


def put_files(db: Connection, owner: str, uploads: Iterable[Upload]) -> None:
    for number, upload in enumerate(uploads):
        for piece in pieces(upload.data):
            db.execute(insert(files), {"owner": owner, "number": number, "name": upload.name, **piece})


def file_reader(db: Connection, owner: str) -> Callable[[int, int], bytes]:
    """Gives a range of bytes from the owner's first file, and fetches only the pieces that hold it."""
    query = select(files.c.data).filter_by(owner=owner, number=0).where(files.c.piece == bindparam("at"))
    piece = lru_cache(4)(lambda at: db.execute(query, {"at": at}).scalar_one())
    size = len(piece(0))  # Release 0.1.0 made larger ones.

    def read(start: int, end: int) -> bytes:
        firsts = range(start - start % size, end, size)
        return b"".join(piece(first // size)[max(start - first, 0) : end - first] for first in firsts)

    return read


def get_files(db: Connection, owner: str, name: str | None = None) -> list[Upload]:
    query = select(files.c.number, files.c.name, files.c.data).where(files.c.owner == owner)
    if name:
        query = query.where(files.c.name == name)
    rows = db.execute(query.order_by(files.c.number, files.c.piece))
    return [
        Upload(b"".join(row.data for row in pieces), name)
        for (_, name), pieces in groupby(rows, lambda row: (row.number, row.name))
    ]
