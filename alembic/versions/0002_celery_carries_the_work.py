"""Batches of runs replace offers, and every kind of job has metrics of the stage `after`."""

import sqlalchemy as sa

from alembic import op

revision = "0002"
down_revision = "0001"

COPY_METRICS = """
INSERT INTO metrics (job, number, gauge, event, use, stage, metric, value, unit)
SELECT job, -1 - number, gauge, event, CASE kind WHEN 'comparison' THEN 'validation' ELSE use END,
    'after', metric, value, unit
FROM metrics JOIN jobs ON jobs.id = job
WHERE job = :job AND stage = :stage
"""


def upgrade() -> None:
    _replace_offers()
    _copy_metrics()


def _job(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["job"], ["jobs.id"], name=f"fk_{table}_job", ondelete="CASCADE")


def _replace_offers() -> None:
    """These tables held only work in passing. A job that was running is queued again, with its finished runs."""
    op.execute("UPDATE jobs SET status = 'queued', worker = NULL, lease_until = NULL WHERE status = 'running'")
    op.add_column("jobs", sa.Column("sent_at", sa.Double(), nullable=False, server_default="0"))
    for table in ("offers", "parts", "workers"):
        op.drop_table(table)
    op.create_table(
        "batches",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("worker", sa.Text()),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("runs", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_batches"),
        _job("batches"),
    )
    op.create_index("ix_batches_job", "batches", ["job"])
    op.create_table(
        "parts",
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("piece", sa.Integer(), nullable=False),
        sa.Column("batch", sa.Text()),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("job", "digest", "piece", name="pk_parts"),
        sa.ForeignKeyConstraint(["batch"], ["batches.id"], name="fk_parts_batch", ondelete="CASCADE"),
        _job("parts"),
    )
    op.create_index("ix_parts_batch", "parts", ["batch"])
    op.create_table(
        "workers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("processes", sa.Integer(), nullable=False),
        sa.Column("takes_jobs", sa.Boolean(), nullable=False),
        sa.Column("disk_full", sa.Boolean(), nullable=False),
        sa.Column("lease_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_workers"),
    )


def _copy_metrics() -> None:
    db, stages = op.get_bind(), dict[str, list[str]]()
    for job, stage in db.execute(sa.text("SELECT job, stage FROM metrics GROUP BY job, stage ORDER BY min(number)")):
        stages.setdefault(job, []).append(stage)
    for job, names in stages.items():
        if "after" not in names:
            db.execute(sa.text(COPY_METRICS), {"job": job, "stage": "best" if "best" in names else names[0]})
