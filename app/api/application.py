"""The FastAPI application: its routers, its middleware and its OpenAPI document."""

from functools import cache
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline

from app.api import problems
from app.api.caching import ETagMiddleware
from app.api.context import Service
from app.api.guard import LARGEST_JSON_MB, AccessMiddleware
from app.api.queries import check_names
from app.api.routes import datasets, jobs, models, monitoring, predictors, published
from app.api.routes.results import results_router
from app.dashboard.mount import mount_dashboard
from stormfit import __version__
from stormfit.api.resources import ProblemDetails

PROBLEM = {"content": {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}


async def _job_id(id: str) -> str:
    return id


def create_app(service: Service) -> FastAPI:
    app = FastAPIOffline(
        title="Stormfit",
        summary="Calibrates EPA SWMM models, and trains rainfall-runoff models.",
        version=__version__,
        dependencies=[Depends(check_names)],
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None},
        form_limits={"max_part_size": LARGEST_JSON_MB * 2**20},
        telemetry={"tracing": False, "metrics": False, "logs": False},
        responses={
            "4XX": {"description": "The request was refused. `detail` names the cause and the remedy.", **PROBLEM},
            503: {"description": "The service cannot answer just now.", **PROBLEM},
        },
    )
    app.state.service = service
    for module in (jobs, models, datasets, predictors, published, monitoring):
        app.include_router(module.router)
    app.include_router(results_router("/v1/jobs/{id}", "results", _job_id))
    app.include_router(results_router("/v1/published/{name}", "published", published.published_job))
    mount_dashboard(app)
    problems.handle_errors(app, service.settings.data)
    # A request meets the last of these first.
    app.add_middleware(ETagMiddleware)
    app.add_middleware(AccessMiddleware, service=service)
    if service.settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=service.settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["Authorization", "Content-Type", "Idempotency-Key", "If-None-Match"],
            expose_headers=["Content-Disposition", "ETag", "Location"],
        )
    app.add_middleware(monitoring.RequestLogMiddleware)
    generate = app.openapi
    app.openapi = cache(lambda: _completed(generate()))  # type: ignore[method-assign]
    return app


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    """Adds what FastAPI cannot see, such as what the middleware does."""
    document["components"]["schemas"]["Problem"] = ProblemDetails.model_json_schema(mode="serialization")
    schemes = ("bearer", "basic")
    document["components"]["securitySchemes"] = {name: {"type": "http", "scheme": name} for name in schemes}
    document["security"] = [*({name: []} for name in schemes), {}]
    for operations in document["paths"].values():
        if "get" in operations:
            operations["get"]["responses"]["304"] = {"description": "The ETag in `If-None-Match` still holds."}
    _mark_local_times(document["components"]["schemas"])
    return document


def _mark_local_times(schema: Any) -> None:
    """Only the service's own stamps, such as `created_at`, have the offset that `date-time` promises."""
    if isinstance(schema, dict):
        if schema.get("format") == "date-time":
            schema["format"] = "date-time-local"
        schema = [part for name, part in schema.items() if not name.endswith("_at")]
    for part in schema if isinstance(schema, list) else ():
        _mark_local_times(part)
