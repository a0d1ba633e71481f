import contextlib
import importlib
import socket
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import Data, Processes
from app.errors import Unavailable

if TYPE_CHECKING:
    from app.settings import Settings


def worker(
    processes: Processes = None,
    data: Data = None,
    runs_only: Annotated[bool, typer.Option("--runs-only", help="Take no jobs, only other workers' runs.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Start none; fail unless one is alive on this host.")] = False,
) -> None:
    """Run a worker, for STORMFIT_DATABASE_URL and STORMFIT_BROKER_URL."""
    from app.settings import keep_files_private, load_settings

    keep_files_private()
    settings = load_settings(data=data, processes=processes)
    if check:
        _require_local_worker(settings)
    else:  # By name: `worker` imports `app`, never the other way.
        importlib.import_module("worker.main").run(settings, takes_jobs=not runs_only)


def _require_local_worker(settings: "Settings") -> None:
    from sqlalchemy.exc import DBAPIError

    from app.store import workers
    from app.store.database import Database

    with contextlib.suppress(DBAPIError), Database(settings).read() as db:
        if any(each.host == socket.gethostname() for each in workers.alive(db)):
            return
    raise Unavailable("No worker on this host has a heartbeat in the database.", "no_worker")
