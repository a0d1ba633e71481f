"""What a job leaves behind: its result, metrics, trials, series and files."""

import math
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, func, insert, select

from app.errors import Conflict
from app.store import arrays, records
from app.store import tables as t
from app.store.database import new_id, now, upsert
from stormfit import __version__
from stormfit.api.resources import JOB_RESULT, JobRequest, spec_of
from stormfit.files import Upload
from stormfit.learning.result import TrainingResult
from stormfit.learning.spec import TrainingSpec
from stormfit.work import AFTER, MetricRow, Outcome, Series, Trial, main_model

# Raise this when a stored result no longer fits the result classes, and rewrite the old ones in a migration.
FORMAT = 1
PREDICTOR = "predictor.npz"
METRIC_COLUMNS = tuple(MetricRow.model_fields)


def save(db: Connection, job: str, request: JobRequest, outcome: Outcome[Any]) -> None:
    """Trials are not saved here, but as they come."""
    result, files = outcome.result, [Upload(data, name) for name, data in outcome.files.items()]
    if isinstance(result, TrainingResult):  # A predictor has a life of its own, and keeps the file.
        result = result.model_copy(update={"predictor": new_id()})
        spec = spec_of(request, TrainingSpec).model_dump(mode="json", exclude_unset=True)
        predictor = {"id": result.predictor, "job": job, "name": request.name, "spec": spec, "created_at": now()}
        db.execute(insert(t.predictors), predictor)
    records.put_files(db, getattr(result, "predictor", job), files)
    body = result.model_dump_json()
    db.execute(insert(t.results), {"job": job, "format": FORMAT, "version": __version__, "body": body})
    numbered = list(enumerate(outcome.metrics))
    if (main := main_model([row.stage for row in outcome.metrics])) != AFTER:
        after = {"stage": AFTER} | ({"use": "validation"} if request.kind == "comparison" else {})
        numbered += [(-1 - n, row.model_copy(update=after)) for n, row in numbered if row.stage == main]
    rows = [vars(row) | {"job": job, "number": n, "value": _finite(row.value)} for n, row in numbered]
    if rows:
        db.execute(insert(t.metrics), rows)
    for number, each in enumerate(outcome.series):
        row = {"job": job, "number": number, "gauge": each.gauge, "name": each.name, "unit": each.unit}
        row |= {"times": arrays.pack_times(each.times), "data": arrays.pack(each.values, "<f8")}
        db.execute(insert(t.series), row)


def add_trials(db: Connection, job: str, trials: Sequence[Trial]) -> None:
    rows = [
        {"job": job, "number": trial.number, "status": trial.status, "objective": _finite(trial.objective)}
        | {"parameters": trial.parameters, "measured": trial.values, "error": trial.error}
        for trial in trials
    ]
    if rows:
        db.execute(upsert(db, t.trials).on_conflict_do_nothing(), rows)


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def result_json(db: Connection, job: str) -> str:
    row = db.execute(select(t.results).where(t.results.c.job == job)).first()
    if row is None:
        raise Conflict(f"Job {job} has been deleted.", "no_result")
    if row.format > FORMAT:
        raise Conflict(f"This result was written by Stormfit {row.version}. Upgrade to read it.", "newer_result")
    return str(row.body)


def metrics(db: Connection, job: str, **equal: str) -> Sequence[Row[Any]]:
    query = select(*t.metrics.c[METRIC_COLUMNS]).filter_by(job=job, **equal).order_by(func.abs(t.metrics.c.number))
    return db.execute(query if "stage" in equal else query.where(t.metrics.c.number >= 0)).all()


def trials(db: Connection, job: str, after: int | None = None, limit: int | None = None) -> list[Trial]:
    query = select(t.trials, t.trials.c.measured.label("values")).where(t.trials.c.job == job)
    if after is not None:
        query = query.where(t.trials.c.number > after)
    return [Trial(**row) for row in db.execute(query.order_by(t.trials.c.number).limit(limit)).mappings()]


def list_series(db: Connection, job: str) -> Sequence[Row[Any]]:
    return db.execute(select(*t.series.c["number", "gauge", "name"]).filter_by(job=job).order_by("number")).all()


def series(db: Connection, job: str, number: int) -> Series:
    row = db.execute(select(t.series).filter_by(job=job, number=number)).one()
    times = arrays.unpack_times(row.times).view("M8[s]")
    return Series(row.gauge, row.name, row.unit, times, arrays.unpack(row.data, "<f8"))


def load(db: Connection, job: str) -> Outcome[Any]:
    return Outcome(
        JOB_RESULT.validate_json(result_json(db, job)),
        [MetricRow(**row._mapping) for row in metrics(db, job)],
        [series(db, job, each.number) for each in list_series(db, job)],
        {file.name: file.data for file in records.get_files(db, job)},
        trials(db, job),
    )
