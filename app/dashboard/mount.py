"""Serves the dashboard: static files, which call the same API as any other client."""

from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

# The report holds users' text. Whatever that does, it runs in an origin of its own and can reach nothing.
REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data: blob:; font-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'self'"
)
# Plotly sets styles inline. No script is inline, and nothing comes from another host.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# On Windows, `mimetypes` reads the registry, which often calls a script plain text. Browsers then refuse it.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}


class Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Content-Security-Policy"] = REPORT_POLICY if path == "frame.html" else POLICY
        if media_type := MEDIA_TYPES.get(Path(path).suffix):
            response.headers["Content-Type"] = f"{media_type}; charset=utf-8"
        return response


def mount_dashboard(app: FastAPI) -> None:
    pages = Files(directory=Path(__file__).with_name("static"))
    plotly = Files(directory=_folder_of("plotly") / "package_data")

    @app.get("/", include_in_schema=False)
    async def index(request: Request) -> Response:
        return await pages.get_response("index.html", request.scope)

    @app.get("/dashboard/plotly.js", include_in_schema=False)
    async def plotly_js(request: Request) -> Response:
        return await plotly.get_response("plotly.min.js", request.scope)

    app.mount("/dashboard/example", Files(directory=_folder_of("stormfit") / "example_files"))
    app.mount("/dashboard", pages)


def _folder_of(package: str) -> Path:
    """Without importing it."""
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent
