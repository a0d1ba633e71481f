"""Observations: uploaded, listed, read as rows and deleted."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from app.api import intake
from app.api.caching import never_changes
from app.api.context import Limit, Offset, ServiceDep
from app.api.forms import Observed, Options, json_field, only, received
from app.api.tabular import Format, ViewDep, answer, one_by_one, rows_of
from app.api.upload_limiter import limited
from app.store import records, uploads
from app.store.tables import datasets
from stormfit.api.resources import DatasetRow, Page, StoredDataset
from stormfit.api.rows import ArrayBlock, RowTable
from stormfit.series.dataset import Column, StoredColumns
from stormfit.series.options import ReadOptions

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])


@router.post("", status_code=201, response_model=StoredDataset, dependencies=only("observed", "options"))
@limited
def upload_dataset(service: ServiceDep, response: Response, observed: Observed, options: Options = None) -> Any:
    content = intake.read_dataset(service, received(*observed), json_field("options", ReadOptions, options))
    response.headers["Location"] = f"/v1/datasets/{content.id}"
    with service.database.write() as db:
        return uploads.add(db, datasets, content)


@router.get("", response_model=Page[StoredDataset])
def list_datasets(service: ServiceDep, limit: Limit = 50, offset: Offset = 0) -> Any:
    with service.database.read() as db:
        return records.page(db, datasets, limit, offset)


@router.get("/{id}", response_model=StoredDataset)
def read_dataset(service: ServiceDep, id: str) -> Any:
    with service.database.read() as db:
        return records.find(db, datasets, id)


@router.get("/{id}/series", **rows_of(DatasetRow))
def read_dataset_series(
    service: ServiceDep,
    request: Request,
    id: str,
    view: ViewDep,
    column: Annotated[str | None, Query(description="Only this column.")] = None,
    format: Format = "json",
) -> Response:
    """Column by column. A gap has the value null."""
    with service.database.read() as db:
        never_changes(request, records.find(db, datasets, id)["id"])
        outline = StoredColumns(records.file_reader(db, id)).outline
    columns = outline.columns if column is None else [outline.column(column)]
    periods = [view.period(0 if each.clock == "utc" else None) for each in columns]

    def block(column: Column, period: tuple[float, float]) -> ArrayBlock:
        with service.database.read() as db:
            part = StoredColumns(records.file_reader(db, id)).load(column, *period)
        at = view.within(part.times, part.values, *period)
        return ArrayBlock(part.times[at], (part.name, part.values[at], part.unit), utc=part.clock == "utc")

    blocks = one_by_one(block, zip(columns, periods, strict=True))
    return answer(RowTable.of_arrays(list(DatasetRow.model_fields), blocks), format)


@router.delete("/{id}", status_code=204)
def delete_dataset(service: ServiceDep, id: str) -> None:
    """Refused while a job has it as an input."""
    with service.database.deleting() as db:
        uploads.remove(db, datasets, id)
