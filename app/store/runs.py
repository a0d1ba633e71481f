"""The finished runs of unfinished jobs: what a resumed job need not repeat, and how other workers hand runs back."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, delete, exists, select

from app.store import arrays
from app.store import tables as t
from app.store.database import upsert
from stormfit.swmm.engine.run import Output


def add(db: Connection, job: str, outputs: Mapping[str, Output]) -> None:
    rows = []
    for key, output in outputs.items():
        details = vars(output) | {"times": None, "values": output.values.shape}
        data = {"times": arrays.pack_times(output.times), "data": arrays.pack(output.values, "<f4")}
        rows.append({"job": job, "key": key, "details": details, **data})
    if rows:
        db.execute(upsert(db, t.runs).on_conflict_do_nothing(), rows)


def any_for(db: Connection, job: str) -> bool:
    return bool(db.scalar(select(exists().where(t.runs.c.job == job))))


def get(db: Connection, job: str, wanted: Collection[str]) -> dict[str, Output]:
    outputs = {}
    for row in db.execute(select(t.runs).where(t.runs.c.job == job, t.runs.c.key.in_(wanted))):
        details = row.details
        details["times"] = arrays.unpack_times(row.times)
        details["values"] = arrays.unpack(row.data, "<f4").reshape(details["values"])
        details["warnings"] = tuple(details["warnings"])
        # JSON has no NaN, which is what an unstable run's mass balance can be.
        details["continuity"] = {k: float("nan") if v is None else v for k, v in details["continuity"].items()}
        outputs[row.key] = Output(**details)
    return outputs


def drop(db: Connection, job: str) -> None:
    # Batches first: a worker stores a run only along with deleting its batch, so none can arrive after this.
    for table in (t.batches, t.runs, t.parts):
        db.execute(delete(table).where(table.c.job == job))
