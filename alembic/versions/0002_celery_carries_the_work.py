"""Every kind of job has metrics of the stage `after`."""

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
    db, stages = op.get_bind(), dict[str, list[str]]()
    for job, stage in db.execute(sa.text("SELECT job, stage FROM metrics GROUP BY job, stage ORDER BY min(number)")):
        stages.setdefault(job, []).append(stage)
    for job, names in stages.items():
        if "after" not in names:
            db.execute(sa.text(COPY_METRICS), {"job": job, "stage": "best" if "best" in names else names[0]})
