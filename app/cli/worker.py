import importlib
from typing import Annotated

import typer

from app.cli.options import Data, Processes


def worker(
    processes: Processes = None,
    data: Data = None,
    check: Annotated[bool, typer.Option("--check", help="Start none; fail unless one is alive on this host.")] = False,
) -> None:
    """Run a worker, for STORMFIT_DATABASE_URL and STORMFIT_BROKER_URL."""
    from app.settings import keep_files_private, load_settings

    keep_files_private()
    settings = load_settings(data=data, processes=processes)
    if check:
        from app.store.database import Database
        from app.store.health import require_local_worker

        require_local_worker(Database(settings))
    else:  # By name: `worker` imports `app`, never the other way.
        importlib.import_module("worker.main").run(settings)
