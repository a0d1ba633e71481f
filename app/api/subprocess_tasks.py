"""What `Offload` runs: reading uploads, checking requests, predicting and rendering."""

import gc
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from app.contents import Content, Inputs
from stormfit.api.resources import Elements, JobRequest, Proposal
from stormfit.files import Upload
from stormfit.jobs import dispatch
from stormfit.jobs.dispatch import JobInputs
from stormfit.processes.pool import ProcessPool
from stormfit.series.dataset import Dataset
from stormfit.series.options import ReadOptions
from stormfit.series.read import read_dataset
from stormfit.swmm.catalogue.available import AvailableParameter, list_parameters
from stormfit.swmm.engine.runner import engine_pool
from stormfit.swmm.engine.verify import verify_model
from stormfit.swmm.model import Model, read_model
from stormfit.work import Outcome

if TYPE_CHECKING:
    from stormfit.learning.predictor import Predictions

LARGEST_KEPT_BYTES = 64 * 2**20
_last_model: Model | None = None


@cache
def _engine() -> ProcessPool:
    return engine_pool(1)


def warm_up() -> None:
    _engine().warm_up()
    import_module("stormfit.jobs.calibration")
    gc.freeze()


def _model(files: Sequence[Upload]) -> Model:
    """An upload is mostly followed by a job for it, so the last model is kept."""
    global _last_model
    model = _last_model
    if model is None or [model.source, *model.files] != list(files):
        model = read_model(files[0], files[1:])
    _last_model = model if len(model.source.data) <= LARGEST_KEPT_BYTES else None
    return model


def take_model(id: str, files: Sequence[Upload]) -> Content:
    global _last_model
    _last_model = None  # Its warnings may be about files that were sent with it and not kept.
    model = _model(files)
    verify_model(model, _engine())
    fields = {"name": model.source.name, "files": [file.name for file in model.files]}
    fields |= {"summary": model.summary(), "warnings": model.warnings}  # type: ignore[dict-item]
    return Content(id, fields, [model.source, *model.files])


def take_dataset(id: str, files: Sequence[Upload], options: ReadOptions) -> Content:
    dataset = read_dataset(files, options)
    fields = {"files": [file.name for file in files], "columns": dataset.describe(), "warnings": dataset.warnings}
    return Content(id, fields, [Upload(dataset.to_bytes(), "dataset")])


def parameters(files: Sequence[Upload]) -> list[AvailableParameter]:
    return list_parameters(_model(files))


def elements(files: Sequence[Upload]) -> Elements:
    network = _model(files).network
    kinds = {"link": network.links, "node": network.nodes, "subcatchment": network.subcatchments}
    return Elements(**{kind: [row.tokens[0] for row in rows.values()] for kind, rows in kinds.items()})


def proposal(request: JobRequest, inputs: Inputs) -> Proposal:
    return dispatch.propose(request, _read(inputs))


def check(request: JobRequest, inputs: Inputs) -> None:
    dispatch.check(request, _read(inputs))


def _read(inputs: Inputs) -> JobInputs:
    return inputs.read(_model(inputs.model_files) if inputs.model_files else None)


def predict(predictor: bytes, dataset: bytes) -> "Predictions":
    from stormfit.learning.predictor import Predictor

    return Predictor.from_bytes(predictor).predict(Dataset.from_bytes(dataset))


def report(outcome: Outcome[Any]) -> bytes:
    from stormfit.report.html import render_report

    return render_report(outcome).encode()
