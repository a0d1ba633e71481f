"""Every error as an RFC 9457 problem document."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic_core import to_json
from sqlalchemy.exc import IntegrityError
from starlette.exceptions import HTTPException

from app.disk import caused_by_full_disk, is_full
from app.errors import Conflict, DiskFull, NotFound, Unavailable
from app.store.database import OUTAGES
from stormfit.api.resources import ProblemDetails
from stormfit.errors import LimitError, StormfitError
from stormfit.processes.pool import StartError

MEDIA_TYPE = "application/problem+json"
STATUSES: dict[type[StormfitError], int] = {
    NotFound: 404,
    Conflict: 409,
    LimitError: 413,
    Unavailable: 503,
    StartError: 503,
}
ANSWERS = (StormfitError, RequestValidationError, HTTPException)
FAULTS_SHOWN = 10
log = logging.getLogger(__name__)


def problem(status: int, code: str, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    detail = detail.encode(errors="replace").decode()
    document = ProblemDetails(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)
    headers = {"Retry-After": "2"} if status == 503 else headers
    return Response(to_json(document), status, headers, MEDIA_TYPE)


def describe(faults: Sequence[Any], *within: str) -> str:
    """Pydantic's errors in one line, such as `gauges[0].weight: Input should be a valid number.`"""

    more = f" ({len(faults) - FAULTS_SHOWN} more.)" if len(faults) > FAULTS_SHOWN else ""
    return " ".join(f"{_place(fault, within)}: {_message(fault)}." for fault in faults[:FAULTS_SHOWN]) + more


def _place(fault: Any, within: tuple[str, ...]) -> str:
    parts = (*within, *fault["loc"])[: 1 if fault["type"] == "json_invalid" else None]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts)
    return path.removeprefix(".").removeprefix("body.")[:200]


def _message(fault: Any) -> str:
    if fault["type"] == "json_invalid":
        where = "".join(f" at character {position}" for position in fault["loc"][1:])
        return f"This is not valid JSON: {fault['ctx']['error']}{where}"
    if fault["type"] == "extra_forbidden":
        return "There is no such field; check its spelling"
    if isinstance(fault.get("input"), bytes):
        return "Send JSON with the header Content-Type: application/json"
    if "Expected UploadFile" in fault["msg"]:
        return "Send a file here, with its name; for curl, put @ before the path"
    return str(fault["msg"]).removeprefix("Value error, ")[:500]


def for_error(error: Exception, data: Path) -> Response:
    """`data` is the data folder. A full disk there makes all kinds of things fail, and few of them say why."""
    if caused_by_full_disk(error) or (not isinstance(error, ANSWERS) and is_full(data)):
        error = DiskFull()
    if isinstance(error, StormfitError):
        status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 422)
        return problem(status, error.code, error.detail)
    if isinstance(error, RequestValidationError):
        return problem(422, "invalid_request", describe(error.errors()))
    if isinstance(error, HTTPException) and error.status_code == 304:
        return Response(status_code=304)
    if isinstance(error, HTTPException):
        code = "too_large" if error.status_code == 413 else HTTPStatus(error.status_code).name.lower()
        return problem(
            error.status_code, code, f"{error.detail.rstrip('.')}. /docs describes every request.", error.headers
        )
    if isinstance(error, IntegrityError):
        return problem(409, "conflict", "Something that this request refers to has just changed. Try again.")
    if isinstance(error, OUTAGES):
        log.warning("database unreachable", extra={"error": str(getattr(error, "orig", error))})
        return problem(503, "no_database", "The database does not answer. Try again shortly.")
    if isinstance(error, OSError):  # The server logs any other itself.
        log.error("request broke", exc_info=error)
    detail = "A fault in Stormfit ended the request. The service's log has the details."
    return problem(500, "internal_error", detail, {"Connection": "close"})  # As the server is about to do.


def handle_errors(app: FastAPI, data: Path) -> None:
    async def answer(_: Request, error: Exception) -> Response:
        return for_error(error, data)

    for kind in (*ANSWERS, IntegrityError, *OUTAGES, OSError, Exception):
        app.add_exception_handler(kind, answer)
