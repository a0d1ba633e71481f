"""Every request of the API as a typed method."""

import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import httpx
from pydantic import TypeAdapter

from stormfit.api.resources import (
    DatasetRow,
    Health,
    Job,
    JobResult,
    Kind,
    PredictionRow,
    Publication,
    Status,
    StoredDataset,
    StoredModel,
    StoredPredictor,
)
from stormfit.calibration.result import CalibrationResult
from stormfit.calibration.spec import CalibrationSpec
from stormfit.client.connection import Connection
from stormfit.client.forms import Fields, Observations, as_json, dataset_parts, fields_of, model_parts
from stormfit.client.job import Moment, RemoteJob, path_segment, read_rows
from stormfit.comparison.result import ComparisonResult
from stormfit.comparison.spec import ComparisonSpec
from stormfit.disk.inputs import File
from stormfit.learning.result import TrainingResult
from stormfit.learning.spec import TrainingSpec
from stormfit.schema import Spec
from stormfit.sensitivity.result import SweepResult
from stormfit.sensitivity.spec import SweepSpec
from stormfit.series.options import ReadOptions
from stormfit.simulation.result import SimulationResult
from stormfit.simulation.spec import SimulationSpec
from stormfit.swmm.catalogue.available import AvailableParameter

if TYPE_CHECKING:
    from pandas import DataFrame

    from stormfit.api.resources import Proposal

AnyModel = File | StoredModel
AnyDataset: TypeAlias = "Observations | StoredDataset"
JSON = {"Content-Type": "application/json"}


class Client:
    """A connection to a Stormfit service.

    `url` defaults to STORMFIT_URL, else to a local `stormfit serve`, and `key` to STORMFIT_KEY.

    A request that gets no answer in `timeout` seconds, or a 502, 503 or 504, is sent again for `retry_seconds`.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 600,
        retry_seconds: float = 60,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        url = url or os.environ.get("STORMFIT_URL") or "http://127.0.0.1:8000"
        self._api = Connection(url, key or os.environ.get("STORMFIT_KEY"), timeout, retry_seconds, transport)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._api.close()

    def health(self) -> Health:
        return self._api.read(Health, "GET", "/health")

    def add_model(self, model: File, files: Sequence[File] = ()) -> StoredModel:
        """An .inp or a zip. Side files in the model's folder, or below it, need not be listed in `files`."""
        return self._api.read(StoredModel, "POST", "/v1/models", files=model_parts(model, files))

    def add_dataset(self, observed: Observations, options: ReadOptions | Fields = None) -> StoredDataset:
        """One file, several, or a DataFrame."""
        form = {"options": as_json(fields_of(options)).decode()}
        return self._api.read(StoredDataset, "POST", "/v1/datasets", files=dataset_parts(observed), data=form)

    def propose(self, model: AnyModel, observed: AnyDataset, spec: CalibrationSpec | Fields = None) -> "Proposal":
        """The gauges, events and parameters that `calibrate` would use. Nothing is run."""
        from stormfit.api.resources import Proposal

        body = as_json(self._request("calibration", spec, model, observed))
        return self._api.read(Proposal, "POST", "/v1/proposals", content=body, headers=JSON)

    def calibrate(
        self, model: AnyModel, observed: AnyDataset, spec: CalibrationSpec | Fields = None
    ) -> RemoteJob[CalibrationResult]:
        """Starts a calibration, and returns at once. So do the other methods that start a job."""
        return self.submit(self._request("calibration", spec, model, observed))

    def sweep(self, model: AnyModel, observed: "AnyDataset | None", spec: SweepSpec | Fields) -> RemoteJob[SweepResult]:
        """Runs the model over a design of parameter values, and scores each run if there are observations."""
        return self.submit(self._request("sweep", spec, model, observed))

    def simulate(
        self,
        model: AnyModel | RemoteJob[JobResult],
        observed: "AnyDataset | None" = None,
        spec: SimulationSpec | Fields = None,
    ) -> RemoteJob[SimulationResult]:
        """Runs a model once. `model` may be a calibration job, whose calibrated model is then run."""
        if isinstance(model, RemoteJob):
            return self.submit(self._request("simulation", spec, None, observed) | {"calibration": model.wait().id})
        return self.submit(self._request("simulation", spec, model, observed))

    def train(self, observed: AnyDataset, spec: TrainingSpec | Fields) -> RemoteJob[TrainingResult]:
        """Learns flow from rain, with no SWMM model. The service keeps the predictor."""
        return self.submit(self._request("training", spec, None, observed))

    def compare(
        self, jobs: Sequence[RemoteJob[JobResult]], spec: ComparisonSpec | Fields = None
    ) -> RemoteJob[ComparisonResult]:
        """Scores the models of several jobs on the readings that they share. It waits for those jobs first."""
        return self.submit(fields_of(spec) | {"kind": "comparison", "jobs": [job.wait().id for job in jobs]})

    def submit(self, request: Spec | Fields, idempotency_key: str | None = None) -> RemoteJob[Any]:
        """Any body of `POST /v1/jobs`. With a key of your own, a script that is run twice still makes one job."""
        headers = JSON | {"Idempotency-Key": idempotency_key or str(uuid.uuid4())}
        state = self._api.read(Job, "POST", "/v1/jobs", content=as_json(fields_of(request)), headers=headers)
        return RemoteJob(self._api, state)

    def predict(
        self,
        predictor: str | StoredPredictor | RemoteJob[TrainingResult],
        observed: AnyDataset,
        *,
        start: Moment = None,
        end: Moment = None,
    ) -> "DataFrame":
        """Columns `time`, `issued_at`, `value`, `unit`, `outside_training_range` and `warming_up`."""
        if isinstance(predictor, RemoteJob):
            predictor = str(predictor.result().predictor)
        path = f"/v1/predictors/{path_segment(predictor if isinstance(predictor, str) else predictor.id)}/predictions"
        return read_rows(self._api, PredictionRow, path, dataset=self._dataset_id(observed), start=start, end=end)

    def parameters(self, model: AnyModel) -> list[AvailableParameter]:
        answer = self._api.send("GET", f"/v1/models/{self._model_id(model)}/parameters")
        return TypeAdapter(list[AvailableParameter]).validate_json(answer.content)

    def observations(
        self,
        observed: AnyDataset,
        column: str | None = None,
        *,
        start: Moment = None,
        end: Moment = None,
        max_points: int | None = None,
    ) -> "DataFrame":
        """A dataset as the service read it: columns `time`, `column`, `value` and `unit`."""
        path = f"/v1/datasets/{self._dataset_id(observed)}/series"
        return read_rows(self._api, DatasetRow, path, column=column, start=start, end=end, max_points=max_points)

    def job(self, id: str) -> RemoteJob[Any]:
        return RemoteJob(self._api, self._api.read(Job, "GET", f"/v1/jobs/{path_segment(id)}"))

    def published(self, name: str) -> RemoteJob[Any]:
        return RemoteJob(self._api, self._api.read(Job, "GET", f"/v1/published/{path_segment(name)}"))

    def model(self, id: str) -> StoredModel:
        return self._api.read(StoredModel, "GET", f"/v1/models/{path_segment(id)}")

    def dataset(self, id: str) -> StoredDataset:
        return self._api.read(StoredDataset, "GET", f"/v1/datasets/{path_segment(id)}")

    def predictor(self, id: str) -> StoredPredictor:
        return self._api.read(StoredPredictor, "GET", f"/v1/predictors/{path_segment(id)}")

    def jobs(
        self,
        *,
        kind: Kind | None = None,
        status: Status | None = None,
        name: str | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> Iterator[RemoteJob[Any]]:
        """Newest first, as are the other lists. Pages are fetched as they are needed."""
        label = [f"{key}={value}" for key, value in (labels or {}).items()]
        states = self._api.pages(Job, "/v1/jobs", kind=kind, status=status, name=name, label=label)
        return (RemoteJob(self._api, state) for state in states)

    def models(self) -> Iterator[StoredModel]:
        return self._api.pages(StoredModel, "/v1/models")

    def datasets(self) -> Iterator[StoredDataset]:
        return self._api.pages(StoredDataset, "/v1/datasets")

    def predictors(self) -> Iterator[StoredPredictor]:
        return self._api.pages(StoredPredictor, "/v1/predictors")

    def publications(self) -> Iterator[Publication]:
        return self._api.pages(Publication, "/v1/published")

    def delete(self, item: StoredModel | StoredDataset | StoredPredictor | Publication) -> None:
        if isinstance(item, Publication):
            self._api.send("DELETE", f"/v1/published/{path_segment(item.name)}")
        else:
            lists = {StoredModel: "models", StoredDataset: "datasets", StoredPredictor: "predictors"}
            self._api.send("DELETE", f"/v1/{lists[type(item)]}/{item.id}")

    def _request(
        self, kind: Kind, spec: Spec | Fields, model: AnyModel | None, observed: "AnyDataset | None"
    ) -> dict[str, Any]:
        request = fields_of(spec) | {"kind": kind}
        if model is not None:
            request["model"] = self._model_id(model)
        if observed is not None:
            request["dataset"] = self._dataset_id(observed)
        return request

    def _model_id(self, model: AnyModel) -> str:
        return (model if isinstance(model, StoredModel) else self.add_model(model)).id

    def _dataset_id(self, observed: AnyDataset) -> str:
        return (observed if isinstance(observed, StoredDataset) else self.add_dataset(observed)).id
