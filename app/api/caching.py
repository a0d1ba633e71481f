"""ETags, so that a dashboard that asks again gets 304 and no body."""

import hashlib

from fastapi import HTTPException, Request
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stormfit import __version__


def never_changes(request: Request, identity: str) -> None:
    """For an answer that follows from `identity` and the address alone: 304 is sent before any of it is made."""
    request.state.etag = _tag(
        repr((__version__, identity, request.scope["path"], request.scope["query_string"])).encode()
    )
    if _known(request.headers, request.state.etag):
        raise HTTPException(304)


class ETagMiddleware:
    """Tags every other answer to a GET by its content."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "GET":
            return await self.app(scope, receive, send)
        held: list[Message] = []

        async def tag(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] in (200, 304):
                return held.append(message)
            if held:
                start = held.pop()
                headers = MutableHeaders(scope=start)
                headers.setdefault("Cache-Control", "private, no-cache")
                if etag := scope.get("state", {}).get("etag"):
                    headers["ETag"] = etag
                elif "etag" not in headers and not message.get("more_body"):
                    headers["ETag"] = _tag(message.get("body", b""))
                    if _known(Headers(scope=scope), headers["ETag"]):
                        start["status"], message["body"] = 304, b""
                        del headers["Content-Length"]
                await send(start)
            return await send(message)

        return await self.app(scope, receive, tag)


def _tag(content: bytes) -> str:
    return f'"{hashlib.sha256(content).hexdigest()[:32]}"'


def _known(headers: Headers, etag: str) -> bool:
    return etag in headers.get("if-none-match", "")
