"""A Celery broker in a SQLite file, for a service with nothing else installed.

Kombu's own SQL transport takes a write lock and builds ORM queries on every poll, and keeps delivered messages.
"""

# mypy: allow-untyped-calls

import contextlib
import sqlite3
import threading
from queue import Empty
from typing import Any

from filelock import FileLock
from kombu.transport import virtual
from kombu.utils import json

POLL_SECONDS = 0.05
# A message or an acknowledgement from this same process need not wait for the next poll.
CHANGE = threading.Event()


class SqliteChannel(virtual.Channel):
    do_restore = False  # A worker's sweeper sends again what was lost.

    def __init__(self, connection: Any, **options: Any) -> None:
        super().__init__(connection, **options)
        path = connection.client.transport_options["path"]
        self._file = sqlite3.connect(path, timeout=10, isolation_level=None, check_same_thread=False)
        with FileLock(f"{path}.lock"):  # SQLite does not wait for a rival that is changing the journal mode.
            self._file.execute("PRAGMA journal_mode = WAL")
        self._file.execute("PRAGMA synchronous = NORMAL")
        self._file.execute("CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, queue TEXT, body TEXT)")

    def _put(self, queue: str, message: Any, **_: Any) -> None:
        self._file.execute("INSERT INTO messages (queue, body) VALUES (?, ?)", (queue, json.dumps(message)))
        CHANGE.set()

    def basic_ack(self, delivery_tag: str, multiple: bool = False) -> None:
        super().basic_ack(delivery_tag, multiple)
        CHANGE.set()

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        oldest = "SELECT id, body FROM messages WHERE queue = ? ORDER BY id LIMIT 1"
        for number, body in self._file.execute(oldest, (queue,)).fetchall():
            with contextlib.suppress(sqlite3.OperationalError):  # On a full disk, the message waits.
                if self._file.execute("DELETE FROM messages WHERE id = ? AND body = ?", (number, body)).rowcount:
                    return json.loads(body)
        raise Empty

    def _size(self, queue: str) -> int:
        return int(self._file.execute("SELECT count(*) FROM messages WHERE queue = ?", (queue,)).fetchone()[0])

    def _purge(self, queue: str) -> int:
        return self._file.execute("DELETE FROM messages WHERE queue = ?", (queue,)).rowcount

    def close(self) -> None:
        super().close()
        self._file.close()


class SqliteTransport(virtual.Transport):
    Channel = SqliteChannel
    driver_type = driver_name = "sqlite"
    connection_errors = (*virtual.Transport.connection_errors, sqlite3.OperationalError)  # type: ignore[assignment]

    def drain_events(self, connection: Any, **_: Any) -> None:  # type: ignore[override]
        try:
            super().drain_events(connection, timeout=0)
        except TimeoutError:  # Celery's loop asks again.
            CHANGE.wait(POLL_SECONDS)
            CHANGE.clear()
            raise
