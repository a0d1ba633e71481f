"""SWMM models: uploaded, listed, inspected and deleted."""

from typing import Any

from fastapi import APIRouter, Request, Response

from app.api import intake
from app.api.caching import never_changes
from app.api.context import Limit, Offset, Service, ServiceDep
from app.api.forms import ModelFile, SideFiles, only, received
from app.api.upload_limiter import limited
from app.store import records, uploads
from app.store.tables import models
from stormfit.api.resources import Elements, Page, StoredModel
from stormfit.swmm.catalogue.available import AvailableParameter

router = APIRouter(prefix="/v1/models", tags=["models"])


@router.post("", status_code=201, response_model=StoredModel, dependencies=only("model", "files"))
@limited
def upload_model(service: ServiceDep, response: Response, model: ModelFile, files: SideFiles) -> Any:
    """The engine reads the model before it is accepted."""
    content = intake.read_model(service, received(model, *files))
    response.headers["Location"] = f"/v1/models/{content.id}"
    with service.database.write() as db:
        return uploads.add(db, models, content)


@router.get("", response_model=Page[StoredModel])
def list_models(service: ServiceDep, limit: Limit = 50, offset: Offset = 0) -> Any:
    with service.database.read() as db:
        return records.page(db, models, limit, offset)


@router.get("/{id}", response_model=StoredModel)
def read_model(service: ServiceDep, id: str) -> Any:
    with service.database.read() as db:
        return records.find(db, models, id)


@router.get("/{id}/parameters", response_model=list[AvailableParameter])
@limited
def list_parameters(service: ServiceDep, request: Request, id: str) -> Any:
    """What can be calibrated in this model, with current values, units and default ranges."""
    return _ask(service, request, id, "parameters")


@router.get("/{id}/elements", response_model=Elements)
@limited
def list_elements(service: ServiceDep, request: Request, id: str) -> Any:
    return _ask(service, request, id, "elements")


def _ask(service: Service, request: Request, id: str, task: str) -> Any:
    with service.database.read() as db:
        never_changes(request, records.find(db, models, id)["id"])
        files = uploads.load(db, models, id).files
    return service.offload(task, files)


@router.delete("/{id}", status_code=204)
def delete_model(service: ServiceDep, id: str) -> None:
    """Refused while a job has it as an input."""
    with service.database.deleting() as db:
        uploads.remove(db, models, id)
