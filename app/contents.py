"""Uploads and job inputs, as they pass between the database and the processes that read them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from stormfit import __version__
from stormfit.files import Upload
from stormfit.jobs.dispatch import JobInputs
from stormfit.series.dataset import Dataset
from stormfit.swmm.model import Model, read_model
from stormfit.work import Outcome


def content_id(uploads: Sequence[Upload], options: str) -> str:
    """A later release may read the same bytes better, so its version counts too."""
    identity = __version__, options, [(upload.name, upload.digest) for upload in uploads]
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Content:
    """A model or a dataset that has been read and found good."""

    id: str
    fields: dict[str, Any]
    files: Sequence[Upload]


@dataclass(frozen=True)
class Inputs:
    model_id: str | None = None
    model_files: Sequence[Upload] = ()
    """The .inp, then its side files."""
    dataset_files: Sequence[Upload] = ()
    outcomes: dict[str, Outcome[Any]] = field(default_factory=dict)

    def read(self, model: Model | None = None) -> JobInputs:
        """`model` is what its files give, where that is already known."""
        if self.model_files and not model:
            model = read_model(self.model_files[0], self.model_files[1:])
        return JobInputs(
            model, Dataset.from_bytes(self.dataset_files[0].data) if self.dataset_files else None, self.outcomes
        )
