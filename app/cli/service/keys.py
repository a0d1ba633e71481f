import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import Data
from stormfit.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import Connection

cli = typer.Typer(no_args_is_help=True, help="Make, list and revoke API keys.")


@cli.command()
def create(
    name: Annotated[str, typer.Option(help="Whose key it is, or what it is for.")] = "unnamed",
    read_only: Annotated[bool, typer.Option("--read-only/--read-write", help="A read-only key may only GET.")] = False,
    data: Data = None,
) -> None:
    """Print a new key. From the first key on, every request needs one."""
    from app.store import keys

    with _transaction(data, may_create=True) as db:
        id, key = keys.create(db, name, read_only)
    print(f"Key {id} is shown only this once:", file=sys.stderr)
    print(key)


@cli.command("list")
def list_keys(data: Data = None) -> None:
    """Show each key's id, access, date and name."""
    from app.store import keys

    with _transaction(data) as db:
        for key in keys.listed(db):
            access = "revoked" if key.revoked_at else "read-only" if key.read_only else "read-write"
            print(f"{key.id}  {access:10}  {key.created_at:%Y-%m-%d}  {key.name}")


@cli.command()
def revoke(id: Annotated[str, typer.Argument(help="As `stormfit keys list` shows it.")], data: Data = None) -> None:
    """Refuse a key from now on."""
    from app.store import keys

    with _transaction(data) as db:
        keys.revoke(db, id)


def _transaction(data: Path | None, may_create: bool = False) -> "AbstractContextManager[Connection]":
    """In the wrong folder, a new database would hold keys that the service never sees."""
    from app.settings import keep_files_private, load_settings
    from app.store.database import Database
    from app.store.migrate import migrate

    keep_files_private()
    settings = load_settings(data=data)
    if (file := settings.sqlite_file()) and not file.exists():
        remedy = "For a service that has run before, give its folder with --data, or its STORMFIT_DATABASE_URL."
        if not may_create:
            raise InputError(f"There is no database {file}. {remedy}", "no_database")
        print(f"Making a new database, {file}. {remedy}", file=sys.stderr)
    database = Database(settings)
    migrate(database)
    return database.write()
