"""What can be read of a job: the same below its id and below a name that it is published under."""

import contextlib
import json
from collections.abc import Callable
from pathlib import PurePath
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from sqlalchemy import Connection

from app.api.caching import never_changes
from app.api.context import Service, ServiceDep
from app.api.queries import check_values
from app.api.tabular import Format, ViewDep, answer, one_by_one, rows_of
from app.api.upload_limiter import limited
from app.dashboard.mount import REPORT_POLICY
from app.errors import NotFound
from app.store import jobs, outcomes, records
from app.store import tables as t
from stormfit.api.resources import Job, JobRequest, JobResult, SeriesRow, TrialRow
from stormfit.api.rows import ArrayBlock, RowTable, trial_table
from stormfit.work import AFTER, MetricRow, main_model

Only = Annotated[str | None, Query(description="Only the rows with this value.")]


def results_router(prefix: str, tag: str, job_id: Callable[..., Any]) -> APIRouter:
    router = APIRouter(prefix=prefix, tags=[tag])
    JobId = Annotated[str, Depends(job_id)]

    def finished(service: ServiceDep, request: Request, id: JobId) -> Job:
        with service.database.read() as db:
            job = jobs.with_result(db, id)
        never_changes(request, job.id)
        return job

    Finished = Annotated[Job, Depends(finished)]

    @router.get("/request", response_model=JobRequest)
    def read_request(service: ServiceDep, id: JobId) -> Response:
        """The job as it was submitted."""
        with service.database.read() as db:
            return JSONResponse(jobs.request(db, id))

    @router.get("/result", response_model=JobResult)
    def read_result(service: ServiceDep, job: Finished) -> Response:
        with service.database.read() as db:
            return Response(outcomes.result_json(db, job.id), media_type="application/json")

    @router.get("/metrics", **rows_of(MetricRow))
    def read_metrics(
        service: ServiceDep,
        job: Finished,
        gauge: Only = None,
        event: Only = None,
        use: Only = None,
        stage: Only = None,
        metric: Only = None,
        format: Format = "json",
    ) -> Response:
        filters = _given(gauge=gauge, event=event, use=use, stage=stage, metric=metric)
        with service.database.read() as db:
            if not (rows := outcomes.metrics(db, job.id, **filters)):
                check_values(filters, _present_values(db, job))
        return answer(RowTable.of_rows(outcomes.METRIC_COLUMNS, rows), format)

    @router.get("/series", **rows_of(SeriesRow))
    def read_series(
        service: ServiceDep,
        job: Finished,
        view: ViewDep,
        gauge: Only = None,
        series: Only = None,
        format: Format = "json",
    ) -> Response:
        with service.database.read() as db:
            stored = outcomes.list_series(db, job.id)
            name = main_model([each.name for each in stored]) if series == AFTER else series
            if not (chosen := [each for each in stored if gauge in (None, each.gauge) and name in (None, each.name)]):
                check_values(_given(gauge=gauge, series=series), _present_values(db, job))
            start, end = view.period(_utc_offset(db, job.id) if view.is_zoned else None)

        def block(number: int) -> ArrayBlock:
            with service.database.read() as db:
                each = outcomes.series(db, job.id, number)
            at = view.within(each.times, each.values.astype(float, copy=False), start, end)
            return ArrayBlock(each.times[at], (each.gauge, series or each.name, each.values[at], each.unit))

        return answer(
            RowTable.of_arrays(list(SeriesRow.model_fields), one_by_one(block, [(each.number,) for each in chosen])),
            format,
        )

    @router.get("/trials", **rows_of(TrialRow))
    def read_trials(
        service: ServiceDep,
        id: JobId,
        after: Annotated[int | None, Query(ge=-1, lt=2**31, description="Only trials with a higher number.")] = None,
        limit: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
        format: Format = "json",
    ) -> Response:
        """Also while the job runs."""
        with service.database.read() as db:
            trials = outcomes.trials(db, jobs.get(db, id).id, after, limit)
        return answer(trial_table(trials), format, stream=False)

    @router.get("/model.inp", **_file_of("application/octet-stream"))
    def download_model(service: ServiceDep, job: Finished) -> Response:
        """The calibrated model, in the upload's own encoding and layout."""
        return _download(service, job, "model.inp", "application/octet-stream")

    @router.get("/model.zip", **_file_of("application/zip"))
    def download_project(service: ServiceDep, job: Finished) -> Response:
        """The calibrated model with its side files."""
        return _download(service, job, "model.zip", "application/zip")

    @router.get("/report.html", response_class=HTMLResponse)
    @limited
    def read_report(service: ServiceDep, job: Finished) -> Response:
        with service.database.read() as db:
            outcome = outcomes.load(db, job.id)
        return HTMLResponse(service.offload("report", outcome), headers={"Content-Security-Policy": REPORT_POLICY})

    return router


def _given(**filters: str | None) -> dict[str, str]:
    return {name: value for name, value in filters.items() if value is not None}


def _present_values(db: Connection, job: Job) -> dict[str, set[str]]:
    rows, stored = outcomes.metrics(db, job.id), outcomes.list_series(db, job.id)
    present = {name: {row._mapping[name] for row in rows} - {None} for name in outcomes.METRIC_COLUMNS}
    present["gauge"] |= {each.gauge for each in stored}
    return present | {"series": {each.name for each in stored}}


def _utc_offset(db: Connection, id: str) -> float | None:
    """The hours by which the clock of a job's series is ahead of UTC, where that is known."""
    job, result = jobs.get(db, id), json.loads(outcomes.result_json(db, id))
    if job.kind == "comparison":  # Its times are those of the first job, which may have been deleted.
        with contextlib.suppress(NotFound):
            return _utc_offset(db, result["models"][0]["job"])
    offset: float | None = result["spec"].get("utc_offset")
    if offset is None and job.kind == "training" and job.dataset:  # A zoned record is learned in UTC.
        clocks = {each["name"]: each["clock"] for each in records.find(db, t.datasets, job.dataset)["columns"]}
        return 0 if clocks.get(result["flow"]) == "utc" or set(clocks.values()) == {"utc"} else None
    return offset


def _file_of(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def _download(service: Service, job: Job, name: str, media_type: str) -> Response:
    with service.database.read() as db:
        if not (job.model and (files := records.get_files(db, job.id, name))):
            raise NotFound(f"A {job.kind} job has no {name}.")
        stem = PurePath(records.find(db, t.models, job.model)["name"]).stem
    filename = quote(
        f"{stem}-{'calibrated' if job.kind == 'calibration' else job.kind}{PurePath(name).suffix}", safe=""
    )
    disposition = f"attachment; filename=\"{name}\"; filename*=UTF-8''{filename}"
    return Response(files[0].data, media_type=media_type, headers={"Content-Disposition": disposition})
