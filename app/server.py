"""Runs the API on a socket."""

import gc
import ipaddress
import socket
import threading
from types import FrameType

import uvicorn

from app.api.application import create_app
from app.api.context import Service
from app.api.offload import Offload
from app.api.waiting import LongPoller
from app.broker import Broker
from app.settings import Settings
from app.store import keys
from app.store.database import Database
from app.store.migrate import migrate
from app.supervisor import Supervisor
from stormfit.errors import StormfitError

GRACE_SECONDS = 3


class Server(uvicorn.Server):
    def __init__(self, settings: Settings, offload: Offload, host: str, port: int) -> None:
        database = Database(settings)
        migrate(database)
        self.socket = _listen(database, host, port)
        self.service = Service(settings, database, Broker(settings), offload, LongPoller(database))
        app = create_app(self.service)
        # Longer than clients keep an idle connection, so that none is closed as it is used again.
        options = {"timeout_keep_alive": 75, "timeout_graceful_shutdown": GRACE_SECONDS}
        super().__init__(uvicorn.Config(app, log_config=None, access_log=False, ws="none", **options))  # type: ignore[arg-type]

    @property
    def address(self) -> str:
        host, port = self.socket.getsockname()[:2]
        host = "localhost" if ipaddress.ip_address(host).is_unspecified else host
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def listen_to(self, supervisor: Supervisor) -> None:
        """Its worker tells when a job ends. Unless there can be others, the database need seldom be asked."""
        supervisor.on_job_end = self.service.long_poller.notify
        if not self.service.settings.broker_url:
            self.service.long_poller.poll_seconds = 2

    def serve_until_stopped(self) -> None:
        self.service.offload.wait_until_warm()
        gc.freeze()  # What the imports made is never garbage, and searching it would pause every request.
        gc.enable()
        self.run([self.socket])

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.service.long_poller.close()
        # A second before the server gives up on its requests, since it cannot end their threads.
        closing = threading.Timer(GRACE_SECONDS - 1, self.service.offload.close)
        closing.daemon = True
        closing.start()
        super().handle_exit(sig, frame)


def _listen(database: Database, host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        with database.read() as db:
            if not (ipaddress.ip_address(address[0]).is_loopback or keys.any_active(db)):
                raise StormfitError(
                    f"Without an API key the service listens on loopback only, not on {host}. "
                    "Make one with `stormfit keys create`, using the same data folder or database.",
                    "key_needed",
                )
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        raise StormfitError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
    # Connections inherit this. Without it, an answer that is sent in two parts waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
