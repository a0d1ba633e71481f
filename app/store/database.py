"""Connections and transactions, alike on SQLite and PostgreSQL."""

import re
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_json
from sqlalchemy import URL, Connection, Double, Table, create_engine, event, exc, make_url
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from app.settings import Settings
from stormfit.errors import LimitError, StormfitError

# What a database that is down, restarting or overloaded raises.
OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)
SQLITE_SETUP = ("PRAGMA foreign_keys = ON", "PRAGMA secure_delete = OFF", "PRAGMA journal_size_limit = 33554432")
# A server that vanishes without a word is noticed within half a minute.
POSTGRESQL_OPTIONS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}


class Database:
    def __init__(self, settings: Settings, retries: bool = False) -> None:
        """For a caller that `retries` after an outage, connections are not tested before each use."""
        if settings.database_url:
            url = make_url(settings.database_url)
        else:
            url = URL.create("sqlite", database=str(settings.data_folder() / "stormfit.db"))
        self.is_sqlite = url.get_backend_name() == "sqlite"
        if self.is_sqlite and sqlite3.sqlite_version_info < (3, 35):  # For RETURNING.
            raise StormfitError("Stormfit needs SQLite 3.35 or later. Use a newer Python, or PostgreSQL.", "old_sqlite")
        self.engine = create_engine(
            url if self.is_sqlite else url.set(drivername="postgresql+psycopg"),
            connect_args={"timeout": 60, "isolation_level": None} if self.is_sqlite else POSTGRESQL_OPTIONS,
            json_serializer=lambda value: to_json(value, inf_nan_mode="null").decode(),
            hide_parameters=True,
            pool_size=5,
            max_overflow=10,
            pool_use_lifo=True,
            pool_pre_ping=not (self.is_sqlite or retries),
        )
        # A read needs no transaction, and on PostgreSQL ending one discards the prepared statements.
        self._reader = self.engine if self.is_sqlite else self.engine.execution_options(isolation_level="AUTOCOMMIT")
        # SQLite's writers wait by sleeping, so those of one process queue here instead.
        self._writer = threading.Lock() if self.is_sqlite else nullcontext()
        # A worker that freezes in a transaction must not keep its job locked against the others.
        patience = f"SET idle_in_transaction_session_timeout = '{max(10, round(settings.lease_seconds))}s'"
        self._setup = SQLITE_SETUP if self.is_sqlite else (patience,)
        event.listen(self.engine, "connect", self._set_up)
        event.listen(self.engine, "handle_error", _name_size_limits)

    def _set_up(self, connection: Any, _: object) -> None:
        for statement in self._setup:
            connection.execute(statement)
        connection.commit()

    def read(self) -> Connection:
        return self._reader.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._writer, self.engine.begin() as db:
            if self.is_sqlite:  # A plain BEGIN fails, without waiting, if another writer gets in first.
                db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def deleting(self) -> Iterator[Connection]:
        with self.write() as db:
            yield db
        self.reclaim_space()

    def reclaim_space(self) -> None:
        """SQLite gives its free pages back, unless the disk is full. PostgreSQL's autovacuum sees to its own."""
        if self.is_sqlite:
            with suppress(sqlite3.OperationalError), self._writer, self.engine.connect() as db:
                db.connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint")


def _name_size_limits(context: Any) -> None:
    """A value that is too large raises the same classes as an outage, but waiting will not help."""
    if re.search("invalid memory alloc request|string or blob too big", str(context.original_exception)):
        raise LimitError("A series is too large for the database. Use a shorter period or fewer gauges.")


class Clock(FunctionElement[float]):
    """Seconds since 1970 by the database's clock. Leases use it, since the workers' own clocks may differ."""

    type = Double()
    inherit_cache = True


@compiles(Clock, "sqlite")
def _sqlite_clock(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"


@compiles(Clock, "postgresql")
def _postgresql_clock(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


def upsert(db: Connection, table: Table) -> Any:
    """An insert that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if db.dialect.name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def new_id() -> str:
    return secrets.token_hex(10)


def now() -> datetime:
    return datetime.now(UTC)
