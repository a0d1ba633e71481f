"""What a job request refers to, fetched from the database."""

from sqlalchemy import Connection

from app.contents import Inputs
from app.store import jobs, outcomes, records, uploads
from app.store import tables as t
from stormfit.api.resources import JOB_RESULT, ComparisonRequest, JobRequest, SimulationRequest
from stormfit.errors import InputError
from stormfit.files import Upload
from stormfit.work import Outcome


def needed_jobs(request: JobRequest) -> list[str]:
    if isinstance(request, SimulationRequest) and request.calibration:
        return [request.calibration]
    return request.jobs if isinstance(request, ComparisonRequest) else []


def load(db: Connection, request: JobRequest) -> Inputs:
    needed = [jobs.with_result(db, id) for id in needed_jobs(request)]
    if isinstance(request, ComparisonRequest):
        return Inputs(outcomes={job.id: outcomes.load(db, job.id) for job in needed})
    dataset = uploads.load(db, t.datasets, request.dataset).files if request.dataset else ()
    if needed and needed[0].kind != "calibration":
        raise InputError(f"calibration: job {needed[0].id} is a {needed[0].kind}. Name a calibration job.")
    model_id = needed[0].model if needed else getattr(request, "model", None)
    model = list(uploads.load(db, t.models, model_id).files) if model_id else []
    if needed:
        model[0] = Upload(records.get_files(db, needed[0].id, "model.inp")[0].data, model[0].name)
    results = {job.id: Outcome(JOB_RESULT.validate_json(outcomes.result_json(db, job.id))) for job in needed}
    return Inputs(model_id, model, dataset, results)
