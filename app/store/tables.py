"""The schema. A change here needs a migration in alembic/versions, and `REVISION` set to it."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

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


def _created() -> Column[Any]:
    return Column("created_at", Moment, nullable=False, index=True)


def _job(**options: Any) -> Column[Any]:
    return Column("job", ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, **options)


# The content of models, datasets, results and predictors, in pieces because both databases limit a value's size.
files = Table(
    "files",
    metadata,
    Column("owner", String, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("piece", Integer, primary_key=True),
    Column("name", String, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

models = Table(
    "models",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("files", JSON, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("warnings", JSON, nullable=False),
    _created(),
)

datasets = Table(
    "datasets",
    metadata,
    Column("id", String, primary_key=True),
    Column("files", JSON, nullable=False),
    Column("columns", JSON, nullable=False),
    Column("warnings", JSON, nullable=False),
    _created(),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", String, primary_key=True),
    Column("kind", String, nullable=False),
    Column("status", String, nullable=False),
    Column("name", String, index=True),
    Column("labels", JSON, nullable=False),
    Column("model", ForeignKey("models.id"), index=True),
    Column("dataset", ForeignKey("datasets.id"), index=True),
    Column("progress", JSON, nullable=False),
    Column("error", JSON(none_as_null=True)),
    Column("has_result", Boolean, nullable=False),
    Column("cancel_requested", Boolean, nullable=False),
    # Rises with each claim, so that a worker that was thought dead can write no more.
    Column("attempts", Integer, nullable=False),
    Column("workers_lost", Integer, nullable=False),
    Column("worker", String),
    Column("lease_until", Double),
    Column("idempotency_key", String, unique=True),
    _created(),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    Index(None, "status", "created_at"),
)

# Apart from the job, whose row is written twice a second.
requests = Table("requests", metadata, _job(primary_key=True), Column("body", JSON, nullable=False))

labels = Table(
    "labels",
    metadata,
    _job(primary_key=True),
    Column("name", String, primary_key=True),
    Column("value", String, nullable=False),
    Index(None, "name", "value"),
)

# The jobs whose results an unfinished job will read.
needs = Table(
    "needs", metadata, _job(primary_key=True), Column("needed", ForeignKey("jobs.id"), primary_key=True, index=True)
)

# `format` numbers the layout of the body and of the job's series; `version` is the release that wrote them.
results = Table(
    "results",
    metadata,
    _job(primary_key=True),
    Column("format", Integer, nullable=False),
    Column("version", String, nullable=False),
    Column("body", String, nullable=False),
)

# Rows with a negative number repeat those of the job's main model under the stage `after`.
metrics = Table(
    "metrics",
    metadata,
    _job(primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("gauge", String),
    Column("event", String),
    Column("use", String, nullable=False),
    Column("stage", String, nullable=False),
    Column("metric", String, nullable=False),
    Column("value", Double),
    Column("unit", String),
)

trials = Table(
    "trials",
    metadata,
    _job(primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("status", String, nullable=False),
    Column("objective", Double),
    Column("parameters", JSON, nullable=False),
    Column("measured", JSON, nullable=False),
    Column("error", String),
)

series = Table(
    "series",
    metadata,
    _job(primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("gauge", String, nullable=False),
    Column("name", String, nullable=False),
    Column("unit", String),
    Column("times", LargeBinary, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

predictors = Table(
    "predictors",
    metadata,
    Column("id", String, primary_key=True),
    Column("job", ForeignKey("jobs.id", ondelete="SET NULL"), index=True),
    Column("name", String),
    Column("spec", JSON, nullable=False),
    _created(),
)

published = Table(
    "published",
    metadata,
    Column("name", String, primary_key=True),
    Column("job", ForeignKey("jobs.id"), nullable=False, index=True),
    _created(),
)

# The finished runs of unfinished jobs.
runs = Table(
    "runs",
    metadata,
    _job(primary_key=True),
    Column("key", String, primary_key=True),
    Column("details", JSON, nullable=False),
    Column("times", LargeBinary, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

# Runs that any worker may take.
offers = Table(
    "offers",
    metadata,
    Column("id", String, primary_key=True),
    _job(index=True),
    Column("worker", String),
    Column("lease_until", Double, nullable=False),
    _created(),
    Column("run", JSON, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

# The pieces of run files that several offers share.
parts = Table(
    "parts",
    metadata,
    _job(primary_key=True),
    Column("digest", String, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("id", String, primary_key=True),
    Column("host", String, nullable=False),
    Column("processes", Integer, nullable=False),
    Column("lease_until", Double, nullable=False),
)

keys = Table(
    "keys",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("sha256", String, nullable=False, unique=True),
    Column("read_only", Boolean, nullable=False),
    _created(),
    Column("revoked_at", Moment),
)
