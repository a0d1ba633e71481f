"""Real processes for tests and benchmarks: Stormfit's own, Redis and PostgreSQL, each on a free loopback port."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import psycopg
import redis

COMMAND = [sys.executable, "-m", "app.cli"]
PATIENCE_SECONDS = 120


def until(condition, what="the condition"):
    """Returns the first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment(**settings):
    ours = {f"STORMFIT_{name.upper()}": str(value) for name, value in settings.items()}
    return {name: value for name, value in os.environ.items() if not name.startswith("STORMFIT_")} | ours


def command(*arguments, **settings):
    line = [*COMMAND, *map(str, arguments)]
    return subprocess.run(line, env=environment(**settings), capture_output=True, text=True, timeout=PATIENCE_SECONDS)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Program:
    """A `stormfit` command in the background, with a data folder of its own."""

    def __init__(self, folder, *arguments, **settings):
        self.folder, self.arguments = Path(folder), [str(each) for each in arguments]
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data = self.folder / "data"
        self.settings = {"data": self.data, "log_level": "debug", **settings}
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with (self.folder / "log").open("ab") as log, (self.folder / "out").open("wb") as out:
            line, env = [*COMMAND, *self.arguments], environment(**self.settings)
            self.process = psutil.Popen(line, env=env, stdout=out, stderr=log, cwd=self.folder, start_new_session=True)

    def family(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def kill(self):
        """All of its processes at once, as a power cut would."""
        family = self.family()
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        until(lambda: not any(map(is_alive, family)), "the processes to end")

    def stop(self, how=signal.SIGTERM):
        """Returns the exit code. Ctrl-C goes to the whole group, as it does from a terminal."""
        (os.killpg if how == signal.SIGINT else os.kill)(self.process.pid, how)
        return self.process.wait(PATIENCE_SECONDS)

    def log(self, message=None, **fields):
        """Fails unless every line is JSON."""
        lines = [json.loads(line) for line in (self.folder / "log").read_text().split("\n")[:-1]]
        wanted = fields | ({"message": message} if message else {})
        return [line for line in lines if wanted.items() <= line.items()]

    def assert_alive(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()


def find_program(name):
    return shutil.which(name) or max(map(str, Path("/usr/lib/postgresql").glob(f"*/bin/{name}")), default=None)


class Redis:
    def __init__(self, *options):
        self.port, self.options = free_port(), options
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        """Always empty: nothing is saved."""
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--dbfilename", "none.rdb"]
        options += self.options
        self.process = subprocess.Popen([find_program("redis-server"), *options], stdout=subprocess.DEVNULL)
        until(self._answers, "Redis")

    def _answers(self):
        with contextlib.suppress(redis.ConnectionError), redis.Redis.from_url(self.url) as client:
            return client.ping()

    def close(self):
        self.process.kill()
        self.process.wait()


class PostgreSQL:
    def __init__(self, fsync=True):
        """Without `fsync` it is quicker, and still loses nothing unless the machine itself stops."""
        self.fsync = fsync
        self.port, self.folder, self.databases = free_port(), Path(tempfile.mkdtemp(prefix="postgresql-")), 0
        # It refuses to run as root.
        self.options = {"cwd": self.folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:
            self.options["user"] = "nobody"
            shutil.chown(self.folder, "nobody")
        initdb = [find_program("initdb"), "-D", "data", "-U", "stormfit", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([*initdb, "--no-locale"], check=True, **self.options)
        self.start()

    def url(self, database):
        return f"postgresql://stormfit@127.0.0.1:{self.port}/{database}"

    def start(self):
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-c", f"fsync={self.fsync}"]
        self.process = subprocess.Popen([find_program("postgres"), *options], **self.options)
        until(self._answers, "PostgreSQL")

    def _answers(self):
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
            return True

    def new_database(self):
        self.databases += 1
        with psycopg.connect(self.url("postgres"), autocommit=True) as db:
            db.execute(f"CREATE DATABASE stormfit{self.databases}")
        return self.url(f"stormfit{self.databases}")

    def stop(self):
        """At once, with no checkpoint, so that the next start is a crash recovery."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)
