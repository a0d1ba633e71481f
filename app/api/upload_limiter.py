"""Endpoints that upload, predict or render: few run at once, and each stops when its client has gone."""

import asyncio
import functools
import inspect
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request

from app.api.offload import ABANDONED

T = TypeVar("T")
# Threads of their own, so that a burst of uploads leaves the other requests theirs.
LIMITER = CapacityLimiter(4)


async def _abandoned(request: Request) -> AsyncIterator[threading.Event]:
    """Set when the client disconnects. FastAPI has read the body by now."""
    event = threading.Event()

    async def listen() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        event.set()

    listening = asyncio.create_task(listen())
    try:
        yield event
    finally:
        listening.cancel()


def limited(endpoint: Callable[..., T]) -> Callable[..., Awaitable[T]]:
    @functools.wraps(endpoint)
    async def wrapper(abandoned: threading.Event, **arguments: Any) -> T:
        ABANDONED.set(abandoned)
        return await to_thread.run_sync(functools.partial(endpoint, **arguments), limiter=LIMITER)

    # FastAPI passes what the signature names.
    signature, watched = inspect.signature(endpoint), Annotated[threading.Event, Depends(_abandoned, scope="function")]
    extra = inspect.Parameter("abandoned", inspect.Parameter.KEYWORD_ONLY, annotation=watched)
    wrapper.__signature__ = signature.replace(parameters=[*signature.parameters.values(), extra])  # type: ignore[attr-defined]
    return wrapper
