"""Taking in uploads and jobs. Nothing is stored until all of a request has been found good."""

import contextlib
import logging
from collections.abc import Sequence

from sqlalchemy import Table

from app.api.context import Service
from app.broker import JOB_TASK
from app.contents import Content, Inputs, content_id
from app.errors import NotFound
from app.store import inputs, jobs, leases, uploads
from app.store import tables as t
from app.store.database import OUTAGES
from stormfit.api.resources import CalibrationRequest, Job, JobRequest
from stormfit.calibration.spec import CalibrationSpec
from stormfit.errors import InputError
from stormfit.files import Upload
from stormfit.schema import Spec
from stormfit.series.options import ReadOptions

log = logging.getLogger(__name__)


def read_model(service: Service, files: Sequence[Upload]) -> Content:
    return _read(service, t.models, "take_model", files)


def read_dataset(service: Service, files: Sequence[Upload], options: ReadOptions) -> Content:
    return _read(service, t.datasets, "take_dataset", files, options)


def _read(service: Service, table: Table, task: str, files: Sequence[Upload], *options: Spec) -> Content:
    if not files:
        raise InputError(f"No file was sent for the {table.name.removesuffix('s')}. Choose one.", "empty_file")
    id = content_id(files, repr(options))
    with contextlib.suppress(NotFound), service.database.read() as db:
        return uploads.load(db, table, id)
    content: Content = service.offload(task, id, files, *options)
    return content


def load_inputs(service: Service, request: JobRequest) -> Inputs:
    try:
        with service.database.read() as db:
            return inputs.load(db, request)
    except NotFound as error:  # The address is right; it is the body that is wrong.
        raise InputError(error.detail, "unknown_id") from None


def submit(service: Service, request: JobRequest, idempotency_key: str | None) -> Job:
    return _earlier(service, request, idempotency_key) or _add(
        service, request, load_inputs(service, request), idempotency_key, {}
    )


def submit_calibration(
    service: Service,
    model_files: Sequence[Upload],
    observed: Sequence[Upload],
    options: ReadOptions,
    spec: CalibrationSpec,
    idempotency_key: str | None,
) -> Job:
    model, dataset = read_model(service, model_files), read_dataset(service, observed, options)
    fields = spec.model_dump(exclude_unset=True)
    request = CalibrationRequest(kind="calibration", model=model.id, dataset=dataset.id, **fields)
    given, new = Inputs(model.id, model.files, dataset.files), {t.models: model, t.datasets: dataset}
    return _earlier(service, request, idempotency_key) or _add(service, request, given, idempotency_key, new)


def _earlier(service: Service, request: JobRequest, idempotency_key: str | None) -> Job | None:
    with service.database.read() as db:
        return jobs.repeated(db, request, idempotency_key)


def _add(service: Service, request: JobRequest, given: Inputs, key: str | None, new: dict[Table, Content]) -> Job:
    service.offload("check", request, given)
    with service.database.write() as db:
        for table, content in new.items():
            uploads.add(db, table, content)
        job = jobs.add(db, request, given.model_id, inputs.needed_jobs(request), key)
    if not service.broker.send(JOB_TASK, job=job.id):
        with contextlib.suppress(*OUTAGES), service.database.write() as db:  # The job is accepted all the same.
            leases.mark_unsent(db, job.id)
    log.info("job accepted", extra={"job": job.id, "kind": job.kind})
    return job
