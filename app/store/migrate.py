"""Brings a database up to this release's schema."""

from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from app.store.database import Database
from app.store.tables import REVISION
from stormfit.errors import StormfitError

if TYPE_CHECKING:
    from alembic.config import Config

PACKAGE = Path(__file__).parents[1]
POSTGRESQL_LOCK = 7_867_634


def is_current(db: Connection) -> bool:
    found = inspect(db).has_table("alembic_version") and db.scalar(text("SELECT version_num FROM alembic_version"))
    if found and found > REVISION:
        raise StormfitError(
            f"The database is from a later Stormfit (schema {found}; this one knows {REVISION}). Upgrade Stormfit.",
            "newer_database",
        )
    return found == REVISION


def migrate(database: Database) -> None:
    """Several processes may call this at once."""
    try:
        with database.read() as db:
            if is_current(db):
                return
    except DBAPIError as error:
        address = database.engine.url.set(query={}).render_as_string(hide_password=True)
        raise StormfitError(f"Cannot open the database {address}: {error.orig}", "no_database") from None
    if database.is_sqlite:
        with FileLock(f"{database.engine.url.database}.lock"), database.read() as db:
            db.connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
            # Off, or a migration that rebuilds a table would cascade into deleting what refers to it.
            db.connection.executescript("PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE")
            _upgrade(db)
        database.engine.dispose()
    else:
        with database.engine.connect() as db:
            db.execute(text(f"SELECT pg_advisory_xact_lock({POSTGRESQL_LOCK})"))
            _upgrade(db)


def alembic_config(db: Connection) -> "Config":
    from alembic.config import Config

    installed = PACKAGE / "_migrations"
    scripts = installed if installed.is_dir() else PACKAGE.parent / "alembic"
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    return config


def _upgrade(db: Connection) -> None:
    from alembic.command import upgrade

    upgrade(alembic_config(db), "head")
    db.commit()
