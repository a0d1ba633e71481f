"""The data folder, the database and the broker, as an operator first meets them."""

import sqlite3
import subprocess
from contextlib import closing

import pytest
from kombu.exceptions import OperationalError

from app.broker import make_celery
from app.settings import Settings
from app.store.database import Database
from stormfit.errors import StormfitError
from tests.service.conftest import need
from tests.service.programs import Redis, command, free_port


def test_the_data_folder_and_all_in_it_are_for_the_owner_only(api, calibration):
    paths = [api.data, *api.data.glob("*"), *api.data.glob("scratch/*"), *api.data.glob("scratch/*/*")]
    assert {"stormfit.db", "stormfit.db-wal", "broker.db", "scratch"} <= {path.name for path in paths}
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


def test_keys_commands_say_when_they_find_no_database(tmp_path):
    data = tmp_path / "elsewhere"
    refused = command("keys", "list", data=data)
    assert refused.returncode == 1 and str(data) in refused.stderr and not data.exists()
    assert f"new database, {data}" in command("keys", "create", data=data).stderr
    assert (data / "stormfit.db").stat().st_mode & 0o777 == 0o600
    assert "new database" not in command("keys", "create", data=data).stderr


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(StormfitError, match=r"SQLite 3\.35"):
        Database(Settings(data=tmp_path))


def test_rediss_checks_the_certificate_and_its_host_name(tmp_path):
    need("openssl")
    need("redis-server")
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)

    def connect(host, query=""):
        with make_celery(Settings(broker_url=f"rediss://{host}:{port}/0{query}")).connection() as connection:
            connection.ensure_connection(max_retries=0)

    tls = "--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"
    with closing(Redis(*tls)):
        connect("localhost", f"?ssl_ca_certs={certificate}")
        connect("127.0.0.1", "?ssl_cert_reqs=none")
        with pytest.raises(OperationalError, match=r"self.signed"):
            connect("localhost")
        with pytest.raises(OperationalError, match="mismatch"):
            connect("127.0.0.1", f"?ssl_ca_certs={certificate}")
