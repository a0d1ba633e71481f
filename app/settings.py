"""Settings, read from environment variables that start with STORMFIT_."""

import json
import os
import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from stormfit.errors import InputError

PREFIX = "STORMFIT_"
Origin = Annotated[str, Field(pattern=r"^https?://[^/*\s]+$")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, use_attribute_docstrings=True)

    data: Path = Path("stormfit-data")
    """The folder for the SQLite database, the embedded broker and scratch files."""
    database_url: str | None = Field(None, pattern=r"^(postgres(ql)?(\+psycopg)?://|sqlite:///.)")
    """A `postgresql://` or `sqlite:///` address. Left out: SQLite, in the data folder."""
    broker_url: str | None = Field(None, pattern=r"^(rediss?|redis\+socket)://")
    """A `redis://` address. Left out: the embedded broker, in the data folder."""
    processes: int | None = Field(None, ge=1)
    """How many runs a worker does at once. Left out: one for each core."""
    max_jobs: int = Field(8, ge=1)
    """How many jobs a worker does at once."""
    job_memory_mb: int | None = Field(None, ge=256)
    """The most memory for each process of a job's own computing, in MiB. Left out: half of the machine's."""
    lease_seconds: float = Field(15, ge=1)
    """How long a worker may be silent before its work goes to another."""
    max_attempts: int = Field(5, ge=1)
    """A job fails once it has lost its worker this often."""
    max_upload_mb: int = Field(512, ge=1)
    """The largest upload, in MiB."""
    cors_origins: Annotated[list[Origin], NoDecode] = []
    """Other sites whose pages may call the API, with commas between them, such as `https://grafana.example.org`."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """At `debug`, reads are logged too."""
    log_format: Literal["auto", "json", "text"] = "auto"
    """`auto` is text on a terminal, and otherwise JSON."""

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    def data_folder(self) -> Path:
        """Made if it is not there."""
        try:
            self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.data).close()
        except OSError as error:
            detail = f"Cannot write in the data folder {self.data}: {error.strerror}. Choose another with --data."
            raise InputError(detail, "invalid_setting") from None
        return self.data.resolve()

    def sqlite_file(self) -> Path | None:
        """None for PostgreSQL."""
        if self.database_url is None:
            return self.data.resolve() / "stormfit.db"
        scheme, _, path = self.database_url.partition(":///")
        return Path(path.partition("?")[0]).resolve() if scheme == "sqlite" else None

    def environment(self) -> dict[str, str]:
        """The variables that give another process these settings."""
        return {
            PREFIX + name.upper(): ",".join(value) if isinstance(value, list) else str(value)
            for name, value in json.loads(self.model_dump_json(exclude_none=True)).items()
        }


def keep_files_private() -> None:
    """What this process and its children write from now on can be read by its user only."""
    os.umask(0o077)


def load_settings(**options: Any) -> Settings:
    """Command-line options, where given, win over the environment."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        faults = (f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors())
        raise InputError(" ".join(faults), "invalid_setting") from None
