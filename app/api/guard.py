"""Who may ask what. It stands before every route, so that none can be left open, and before any body is read."""

import base64
import ipaddress
import re

from starlette.concurrency import run_in_threadpool
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.context import Service
from app.api.problems import for_error, problem
from app.store import keys
from app.store.database import OUTAGES

READS = ("GET", "HEAD")
LARGEST_JSON_MB = 16
LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
# The dashboard's own files hold no data, and its page has to load before it can ask for a key.
NEEDS_NO_KEY = re.compile(r"/health|/|/dashboard/.*")
CHALLENGE = {"WWW-Authenticate": 'Basic realm="Stormfit", Bearer'}


class AccessMiddleware:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self.app, self.service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope)
        is_upload = request.headers.get("content-type", "").startswith("multipart/")
        most_mb = self.service.settings.max_upload_mb if is_upload else LARGEST_JSON_MB
        refusal = await self._refusal(request) or _too_large(request, most_mb)
        return await (refusal or RequestBodyLimitMiddleware(self.app, most_mb * 2**20))(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        try:
            access = await run_in_threadpool(self._access, _key(request))
        except OUTAGES as error:
            return for_error(error, self.service.settings.data)
        if access == "open" and not _is_local(request):
            detail = "Without an API key the service answers only at localhost. Make one with `stormfit keys create`."
            return problem(403, "foreign_host", detail)
        # A browser adds a Basic password by itself, even to a request that another site made.
        if not self._origin_is_ours(request):
            detail = "Requests from another site's pages are refused. To allow a site, add it to STORMFIT_CORS_ORIGINS."
            return problem(403, "foreign_origin", detail)
        if access == "refused" and not NEEDS_NO_KEY.fullmatch(request.scope["path"]):
            detail = "Send a valid API key, as a bearer token or as the password of Basic authentication."
            return problem(401, "key_needed", detail, CHALLENGE)
        if access == "read" and request.method not in READS:
            return problem(403, "read_only_key", "This key may only read. Use a read-write key.")
        return None

    def _access(self, key: str) -> keys.Access:
        with self.service.database.read() as db:
            return keys.access(db, key)

    def _origin_is_ours(self, request: Request) -> bool:
        origin, host = request.headers.get("origin"), request.headers.get("host")
        return origin in (None, f"http://{host}", f"https://{host}", *self.service.settings.cors_origins)


def _key(request: Request) -> str:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return credentials.strip() if scheme.lower() == "bearer" else ""
    try:
        return base64.b64decode(credentials).decode().partition(":")[2]
    except ValueError:
        return ""


def _is_local(request: Request) -> bool:
    """The Host header counts too: any site can point a name of its own at 127.0.0.1."""
    try:
        from_here = ipaddress.ip_address(request.client.host if request.client else "").is_loopback
    except ValueError:
        return False
    return from_here and bool(LOOPBACK_HOST.fullmatch(request.headers.get("host", "")))


def _too_large(request: Request, most_mb: int) -> Response | None:
    size_mb = int(request.headers.get("content-length", 0)) / 2**20
    if size_mb <= most_mb:
        return None
    detail = f"The request holds {size_mb:.0f} MiB, and the limit is {most_mb} MiB. Zip a model, or shorten a record."
    return problem(413, "too_large", detail)
