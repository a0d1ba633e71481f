"""The schema. A change here needs a migration in alembic/versions, and `REVISION` set to it."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import Column, Dialect, ForeignKey, Index, MetaData, Table
from sqlalchemy.types import JSON, Boolean, DateTime, Double, Integer, LargeBinary, Text, TypeDecorator

REVISION = "0002"

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)


class String(TypeDecorator[str]):
    """Any text, even what PostgreSQL refuses (NUL) or UTF-8 cannot hold (half of a surrogate pair)."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode(errors="replace").decode().replace("\0", "?")


class Moment(TypeDecorator[datetime]):
    """In UTC. SQLite keeps no zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


_required: Callable[..., Column[Any]] = partial(Column, nullable=False)
_key: Callable[..., Column[Any]] = partial(Column, primary_key=True)


def _table(name: str, *parts: Any) -> Table:
    return Table(name, metadata, *parts)


def _created() -> Column[Any]:
    return _required("created_at", Moment, index=True)


def _job(**options: Any) -> Column[Any]:
    return _required("job", ForeignKey("jobs.id", ondelete="CASCADE"), **options)


# The content of models, datasets, results and predictors, in pieces because both databases limit a value's size.
files = _table(
    "files",
    _key("owner", String),
    _key("number", Integer),
    _key("piece", Integer),
    _required("name", String),
    _required("data", LargeBinary),
)

models = _table(
    "models",
    _key("id", String),
    _required("name", String),
    _required("files", JSON),
    _required("summary", JSON),
    _required("warnings", JSON),
    _created(),
)

datasets = _table(
    "datasets",
    _key("id", String),
    _required("files", JSON),
    _required("columns", JSON),
    _required("warnings", JSON),
    _created(),
)

jobs = _table(
    "jobs",
    _key("id", String),
    _required("kind", String),
    _required("status", String),
    Column("name", String, index=True),
    _required("labels", JSON),
    Column("model", ForeignKey("models.id"), index=True),
    Column("dataset", ForeignKey("datasets.id"), index=True),
    _required("progress", JSON),
    Column("error", JSON(none_as_null=True)),
    _required("has_result", Boolean, default=False),
    _required("cancel_requested", Boolean, default=False),
    # Rises with each claim, so that a worker that was thought dead can write no more.
    _required("attempts", Integer, default=0),
    _required("workers_lost", Integer, default=0),
    Column("worker", String),
    Column("lease_until", Double),
    _required("sent_at", Double, server_default="0"),
    Column("idempotency_key", String, unique=True),
    _created(),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    Index(None, "status", "created_at"),
)

# Apart from the job, whose row is written several times a second.
requests = _table("requests", _job(primary_key=True), _required("body", JSON))

labels = _table(
    "labels", _job(primary_key=True), _key("name", String), _required("value", String), Index(None, "name", "value")
)

# The jobs whose results an unfinished job will read.
needs = _table("needs", _job(primary_key=True), Column("needed", ForeignKey("jobs.id"), primary_key=True, index=True))

# `format` numbers the layout of the body and of the job's series; `version` is the release that wrote them.
results = _table(
    "results",
    _job(primary_key=True),
    _required("format", Integer),
    _required("version", String),
    _required("body", String),
)

# Rows with a negative number repeat those of the job's main model under the stage `after`.
metrics = _table(
    "metrics",
    _job(primary_key=True),
    _key("number", Integer),
    Column("gauge", String),
    Column("event", String),
    _required("use", String),
    _required("stage", String),
    _required("metric", String),
    Column("value", Double),
    Column("unit", String),
)

trials = _table(
    "trials",
    _job(primary_key=True),
    _key("number", Integer),
    _required("status", String),
    Column("objective", Double),
    _required("parameters", JSON),
    _required("measured", JSON),
    Column("error", String),
)

series = _table(
    "series",
    _job(primary_key=True),
    _key("number", Integer),
    _required("gauge", String),
    _required("name", String),
    Column("unit", String),
    _required("times", LargeBinary),
    _required("data", LargeBinary),
)

predictors = _table(
    "predictors",
    _key("id", String),
    Column("job", ForeignKey("jobs.id", ondelete="SET NULL"), index=True),
    Column("name", String),
    _required("spec", JSON),
    _created(),
)

published = _table("published", _key("name", String), _required("job", ForeignKey("jobs.id"), index=True), _created())

# The finished runs of unfinished jobs.
runs = _table(
    "runs",
    _job(primary_key=True),
    _key("key", String),
    _required("details", JSON),
    _required("times", LargeBinary),
    _required("data", LargeBinary),
)

# Runs that have been sent to the workers, and not yet delivered.
batches = _table(
    "batches",
    _key("id", String),
    _job(index=True),
    Column("worker", String),
    _required("size", Integer),
    _required("runs", String),
)

# The parts of their run files. One that has no `batch` is shared by all of its job's.
parts = _table(
    "parts",
    _job(primary_key=True),
    _key("digest", String),
    _key("piece", Integer),
    Column("batch", ForeignKey("batches.id", ondelete="CASCADE"), index=True),
    _required("data", LargeBinary),
)

workers = _table(
    "workers",
    _key("id", String),
    _required("host", String),
    _required("processes", Integer),
    _required("takes_jobs", Boolean),
    _required("disk_full", Boolean),
    _required("lease_until", Double),
)

keys = _table(
    "keys",
    _key("id", String),
    _required("name", String),
    _required("sha256", String, unique=True),
    _required("read_only", Boolean),
    _created(),
    Column("revoked_at", Moment),
)
