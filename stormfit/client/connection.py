"""Requests that are sent again until they are answered, and refusals as exceptions."""

import time
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import count
from typing import Any, TypeVar

import httpx
from pydantic import ValidationError

from stormfit import __version__
from stormfit.api.resources import Page, ProblemDetails
from stormfit.errors import InputError, StormfitError
from stormfit.schema import Result

ResultT = TypeVar("ResultT", bound=Result)
TRANSIENT_STATUSES = (502, 503, 504)
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.1, 2.0
PAGE_SIZE = 100


class ApiError(StormfitError):
    """The service refused a request. `code` and `detail` are those of its problem document."""

    def __init__(self, detail: str, code: str | None = None, status: int = 500) -> None:
        super().__init__(detail, code)
        self.status = status


class Unreachable(StormfitError):
    code = "unreachable"


class Connection:
    """HTTP requests to one service, retried with exponential backoff."""

    def __init__(
        self, url: str, key: str | None, timeout: float, retry_seconds: float, transport: httpx.BaseTransport | None
    ) -> None:
        address = _address(url)
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._retry_seconds, self._was_answered = retry_seconds, False
        headers = {"User-Agent": f"stormfit/{__version__}"}
        if key := (key or "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError("The API key holds characters that no key has. Copy it again.", "key_needed")
            headers["Authorization"] = f"Bearer {key}"
        self._http = httpx.Client(
            base_url=address,
            headers=headers,
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            transport=transport,
            # An office's proxy cannot reach this machine's own service.
            trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),
        )

    def close(self) -> None:
        self._http.close()

    def send(self, method: str, path: str, query: Mapping[str, Any] | None = None, **content: Any) -> httpx.Response:
        """Every request is safe to repeat: uploads are stored by content, and jobs carry an Idempotency-Key."""
        params = {
            name: value.isoformat() if isinstance(value, date) else value
            for name, value in (query or {}).items()
            if value is not None
        }
        deadline = None
        for attempt in count():
            failure: StormfitError
            try:
                response = self._http.request(method, path, params=params, **content)
            except httpx.TransportError as error:
                cause = str(error) or type(error).__name__
                failure = Unreachable(f"No answer from {self.url} ({cause}). Is `stormfit serve` running there?")
                # Most likely a wrong address, which waiting would not mend.
                if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not (self._was_answered or attempt):
                    break
            else:
                self._was_answered = True
                already_deleted = method == "DELETE" and attempt and response.status_code == 404
                if response.is_success or already_deleted:
                    return response
                failure = _refusal(response)
                lasting = path == "/health" or failure.code == "engine_unavailable"
                if lasting or response.status_code not in TRANSIENT_STATUSES:
                    break
            deadline = deadline or time.monotonic() + self._retry_seconds
            if (left := deadline - time.monotonic()) <= 0:
                break
            time.sleep(min(FIRST_PAUSE_SECONDS * 2 ** min(attempt, 10), LONGEST_PAUSE_SECONDS, left))
        raise failure

    def read(self, kind: type[ResultT], method: str, path: str, **request: Any) -> ResultT:
        response = self.send(method, path, **request)
        if "json" not in response.headers.get("content-type", ""):
            raise _refusal(response)
        return kind.model_validate_json(response.content)

    def pages(self, kind: type[ResultT], path: str, /, **query: Any) -> Iterator[ResultT]:
        for offset in count(0, PAGE_SIZE):
            paging = {"limit": PAGE_SIZE, "offset": offset}
            page = self.read(Page[kind], "GET", path, query=query | paging)  # type: ignore[valid-type]
            yield from page.items
            if offset + PAGE_SIZE >= page.total:
                return


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host:
            return address
    except httpx.InvalidURL:
        pass
    raise InputError(f"{url!r} is not a service's address. Write it like http://127.0.0.1:8000.", "invalid_address")


def _refusal(response: httpx.Response) -> ApiError:
    """From the service's problem document (RFC 9457), or else from what answered in its place."""
    try:
        problem = ProblemDetails.model_validate_json(response.content)
    except ValidationError:
        moved = f" It points to {response.headers['location']}." if response.has_redirect_location else ""
        detail = (
            f"{response.url.copy_with(userinfo=b'')} answered {response.status_code} {response.reason_phrase}, but "
            f"not as Stormfit does.{moved} Check the address, and any proxy before the service."
        )
        return ApiError(detail, "unexpected_answer", response.status_code)
    return ApiError(problem.detail, problem.code, response.status_code)
