"""Rows as JSON or CSV, and the query parameters that choose them."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal

from fastapi import Depends, Query
from fastapi.responses import Response, StreamingResponse
from pydantic import BaseModel, BeforeValidator, WithJsonSchema

from stormfit.api.rows import ArrayBlock, RowTable
from stormfit.api.view import View

EPOCH = datetime(1970, 1, 1)
MEDIA_TYPES = {"json": "application/json", "csv": "text/csv", "columns": "application/x-ndjson"}
# However many requests read series at once, only this many series are in memory before they are thinned.
SERIES_LOADERS = ThreadPoolExecutor(2, "stormfit-series")


def _instant(text: str) -> datetime:
    """Milliseconds have no zone here: they count on the rows' own clock, as a chart of those rows does."""
    try:
        if re.fullmatch(r"-?\d+", text):
            return EPOCH + timedelta(milliseconds=int(text))
        day, *time = re.split("[Tt ]", text, maxsplit=1)
        # The plus of an offset arrives as a space unless it was escaped.
        clock = re.sub(r" +\+?", "+", time[0].strip()).replace("+-", "-") if time else "00:00"
        return datetime.fromisoformat(f"{date.fromisoformat(day)}T{clock}")
    except (ValueError, OverflowError):
        raise ValueError("give an ISO 8601 time, such as 2024-05-13T14:00:00, or milliseconds since 1970") from None


Instant = Annotated[datetime, BeforeValidator(_instant), WithJsonSchema({"type": "string"})]
From = Annotated[Instant | None, Query(alias="from", description="ISO 8601, or milliseconds since 1970. Included.")]
To = Annotated[Instant | None, Query(alias="to", description="ISO 8601, or milliseconds since 1970. Included.")]
MaxPoints = Annotated[
    int | None, Query(ge=2, lt=2**31, description="Thin each series to this many, keeping its peaks.")
]
Format = Annotated[Literal["json", "csv", "columns"], Query(description="`columns` is the quickest for a long series.")]


async def _view(start: From = None, end: To = None, max_points: MaxPoints = None) -> View:
    return View(start, end, max_points)


ViewDep = Annotated[View, Depends(_view)]


def rows_of(row: type[BaseModel]) -> dict[str, Any]:
    """What OpenAPI says of an endpoint that answers with rows."""
    others = {MEDIA_TYPES[name]: {"schema": {"type": "string"}} for name in ("csv", "columns")}
    return {"response_model": list[row], "responses": {200: {"content": others}}}  # type: ignore[valid-type]


def one_by_one(load: Callable[..., ArrayBlock], arguments: Iterable[tuple[Any, ...]]) -> Iterator[ArrayBlock]:
    """Each series is loaded only once the one before it has been sent."""
    return (SERIES_LOADERS.submit(load, *each).result() for each in arguments)


def answer(table: RowTable, format: str, stream: bool = True) -> Response:
    pieces = {"json": table.json, "csv": table.csv, "columns": table.by_column}[format]()
    if stream:
        return StreamingResponse(pieces, media_type=MEDIA_TYPES[format])
    return Response(b"".join(pieces), media_type=MEDIA_TYPES[format])
