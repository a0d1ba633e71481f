from typing import Any

from fastapi import APIRouter, Request, Response

from app.api.caching import never_changes
from app.api.context import Limit, Offset, Service, ServiceDep
from app.api.tabular import Format, ViewDep, answer, rows_of
from app.api.upload_limiter import limited
from app.store import outcomes, records, uploads
from app.store import tables as t
from stormfit.api.resources import Page, PredictionRequest, PredictionRow, StoredPredictor
from stormfit.api.rows import ArrayBlock, RowTable
from stormfit.api.view import View

router = APIRouter(prefix="/v1/predictors", tags=["predictors"])


@router.get("", response_model=Page[StoredPredictor])
def list_predictors(service: ServiceDep, limit: Limit = 50, offset: Offset = 0) -> Any:
    with service.database.read() as db:
        return records.page(db, t.predictors, limit, offset)


@router.get("/{id}", response_model=StoredPredictor)
def read_predictor(service: ServiceDep, id: str) -> Any:
    with service.database.read() as db:
        return records.find(db, t.predictors, id)


@router.post("/{id}/predictions", **rows_of(PredictionRow))
@limited
def predict(service: ServiceDep, id: str, body: PredictionRequest, view: ViewDep, format: Format = "json") -> Response:
    """Apply the predictor to a dataset that has the columns it was trained on. Nothing is stored."""
    return answer(_predictions(service, id, body.dataset, view), format)


@router.get("/{id}/predictions", **rows_of(PredictionRow))
@limited
def read_predictions(
    service: ServiceDep, request: Request, id: str, dataset: str, view: ViewDep, format: Format = "json"
) -> Response:
    """The same as the POST, for dashboards and read-only keys."""
    with service.database.read() as db:
        never_changes(request, records.find(db, t.predictors, id)["id"] + records.find(db, t.datasets, dataset)["id"])
    return answer(_predictions(service, id, dataset, view), format)


def _predictions(service: Service, id: str, dataset: str, view: View) -> RowTable:
    with service.database.read() as db:
        stored = {file.name: file.data for file in uploads.load(db, t.predictors, id).files}
        (data,) = uploads.load(db, t.datasets, dataset).files
    made = service.offload("predict", stored[outcomes.PREDICTOR], data.data)
    at = view.indices(made.times, made.values, made.utc_offset)
    issued_at = None if made.issued_at is None else made.issued_at[at]
    flags = made.outside_training_range[at], made.warming_up[at]
    block = ArrayBlock(made.times[at], (issued_at, made.values[at], made.unit, *flags), made.in_utc)
    return RowTable.of_arrays(list(PredictionRow.model_fields), [block])


@router.delete("/{id}", status_code=204)
def delete_predictor(service: ServiceDep, id: str) -> None:
    """Its training job and that job's result stay."""
    with service.database.deleting() as db:
        records.remove(db, t.predictors, records.find(db, t.predictors, id)["id"])
