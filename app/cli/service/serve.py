import contextlib
import gc
import signal
from typing import Annotated

import typer

from app.cli.options import Data, Processes


def serve(
    host: Annotated[str, typer.Option(metavar="H", help="Any address but loopback needs an API key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="P", min=0, max=65535, help="0 picks a free port.")] = 8000,
    data: Data = None,
    processes: Processes = None,
    demo: Annotated[bool, typer.Option("--demo", help="Calibrate the bundled example.")] = False,
    worker: Annotated[bool, typer.Option(help="With --no-worker, run the API alone.")] = True,
) -> None:
    """Run the API, the dashboard and a worker."""
    gc.disable()  # Until the server starts. Imports make no garbage, only much to search.
    from app.api.offload import Offload
    from app.logs import configure_logs
    from app.scratch import clear_abandoned, scratch_folder
    from app.settings import keep_files_private, load_settings
    from app.supervisor import Supervisor

    keep_files_private()
    settings = load_settings(data=data, processes=processes)
    configure_logs(settings)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        # The other processes start first, so that all of them do their imports at the same time.
        scratch = stack.enter_context(scratch_folder(settings.data_folder()))
        last = stack.enter_context(contextlib.ExitStack())
        supervisor = stack.enter_context(Supervisor(settings)) if worker else None
        offload = stack.enter_context(Offload(scratch))
        from app.server import Server

        server = Server(settings, offload, host, port)
        # After the worker has gone, so that SQLite moves its log into the database file.
        last.callback(server.service.database.engine.dispose)
        if supervisor:
            server.listen_to(supervisor)
        else:  # A worker does this itself, and ends the leases of those it finds dead.
            clear_abandoned(scratch)
        print(f"Stormfit is at {server.address} (API documentation: {server.address}/docs)", flush=True)
        if demo:
            from app.demo import start_example

            start_example(server.service, server.address)
        server.serve_until_stopped()
