"""A job on the service: waiting for it, and reading what it left."""

import math
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast
from urllib.parse import quote

from stormfit.api.resources import (
    JOB_REQUEST,
    JOB_RESULT,
    UNFINISHED,
    Job,
    JobRequest,
    JobResult,
    Publication,
    SeriesRow,
    TrialRow,
)
from stormfit.client.connection import Connection
from stormfit.disk.outputs import output_files, replaceable, save_results
from stormfit.errors import StormfitError
from stormfit.schema import Result
from stormfit.work import MetricRow, Progress

if TYPE_CHECKING:
    from pandas import DataFrame

ResultT_co = TypeVar("ResultT_co", bound=JobResult, covariant=True)
Moment = datetime | str | None
# Long polling: the service answers as soon as the job ends. A proxy would cut off a much longer wait.
LONG_POLL_SECONDS, PROGRESS_SECONDS = 20, 0.5


class JobFailed(StormfitError):
    """The job ended without a result: it failed, or was cancelled before it had one."""


def path_segment(name: str) -> str:
    """A name or id as one part of a path, whatever it holds."""
    return quote(name, safe="") if name.strip(".") else "%2E" * max(len(name), 1)


def read_rows(connection: Connection, row: type[Result], path: str, **query: Any) -> "DataFrame":
    from stormfit.client.frames import as_frame

    query["from"], query["to"] = query.pop("start", None), query.pop("end", None)
    return as_frame(connection.send("GET", path, query | {"format": "columns"}).content, row.model_fields)


class RemoteJob(Generic[ResultT_co]):
    """A job on the service. Each method that needs its result waits for the job to end."""

    def __init__(self, connection: Connection, state: Job) -> None:
        self.id = state.id
        self.state = state
        """As the service last told it."""
        self._connection, self._path = connection, f"/v1/jobs/{state.id}"

    def __repr__(self) -> str:
        return f"<{self.state.kind} {self.id}: {self.state.status}>"

    @property
    def url(self) -> str:
        """Its page in the dashboard."""
        return f"{self._connection.url}/#/jobs/{self.id}"

    def refresh(self, wait: float = 0) -> Job:
        self.state = self._connection.read(Job, "GET", self._path, query={"wait": wait})
        return self.state

    def wait(self, timeout: float = math.inf, on_progress: Callable[[Progress], None] | None = None) -> Self:
        """Raises `JobFailed` if there is no result, and `TimeoutError` after `timeout` seconds. The job goes on."""
        deadline = time.monotonic() + timeout
        while self.state.status in UNFINISHED:
            longest = PROGRESS_SECONDS if on_progress else LONG_POLL_SECONDS
            self.refresh(max(0, min(longest, deadline - time.monotonic())))
            if on_progress:
                on_progress(self.state.progress)
            if self.state.status in UNFINISHED and time.monotonic() >= deadline:
                raise TimeoutError(f"Job {self.id} is still {self.state.status} after {timeout:g} s.")
        if error := self.state.error:
            raise JobFailed(error.detail, error.code)
        return self

    def cancel(self) -> Self:
        """Stops the job. Its result is then the best so far."""
        self.state = self._connection.read(Job, "POST", f"{self._path}/cancel")
        return self

    def request(self) -> JobRequest:
        return JOB_REQUEST.validate_json(self._connection.send("GET", f"{self._path}/request").content)

    def result(self) -> ResultT_co:
        return cast(ResultT_co, JOB_RESULT.validate_json(self.download("result")))

    def series(
        self,
        gauge: str | None = None,
        series: str | None = None,
        *,
        start: Moment = None,
        end: Moment = None,
        max_points: int | None = None,
    ) -> "DataFrame":
        """Columns `time`, `gauge`, `series`, `value` and `unit`."""
        query = {"gauge": gauge, "series": series, "start": start, "end": end, "max_points": max_points}
        return read_rows(self.wait()._connection, SeriesRow, f"{self._path}/series", **query)

    def metrics(
        self,
        *,
        gauge: str | None = None,
        event: str | None = None,
        use: str | None = None,
        stage: str | None = None,
        metric: str | None = None,
    ) -> "DataFrame":
        """Columns `gauge`, `event`, `use`, `stage`, `metric`, `value` and `unit`."""
        query = {"gauge": gauge, "event": event, "use": use, "stage": stage, "metric": metric}
        return read_rows(self.wait()._connection, MetricRow, f"{self._path}/metrics", **query)

    def trials(self) -> "DataFrame":
        """One row for each run so far. It does not wait."""
        return read_rows(self._connection, TrialRow, f"{self._path}/trials")

    def download(self, name: str) -> bytes:
        """`model.inp`, `model.zip` or `report.html`."""
        return self.wait()._connection.send("GET", f"{self._path}/{path_segment(name)}").content

    def save(self, folder: str | Path) -> list[Path]:
        """Writes the files that the command line does, in place of an earlier job's, whole or not at all.

        Raises `InputError`, without waiting for the job, if a file of the user's own is in the way.
        """
        replaceable(Path(folder), self.state.kind)
        return save_results(Path(folder), self.state.kind, dict(output_files(self.result(), self.download)))

    def publish(self, name: str) -> Publication:
        path = f"/v1/published/{path_segment(name)}"
        return self._connection.read(Publication, "PUT", path, json={"job": self.wait().id})

    def delete(self) -> None:
        self._connection.send("DELETE", self._path)
