"""A job's plan: its study, and the parameters that it varies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stormfit.checks.readings import check_readings
from stormfit.checks.structure import check_interface_files
from stormfit.errors import InputError
from stormfit.parameters.defaults import default_parameters
from stormfit.parameters.space import Space
from stormfit.parameters.spec import Parameter
from stormfit.parameters.splitting import with_split_hydrographs
from stormfit.planning.prepare import prepare_study
from stormfit.planning.purpose import Purpose
from stormfit.series.dataset import Dataset
from stormfit.study.review import Review
from stormfit.study.spec import StudySpec
from stormfit.study.study import Study
from stormfit.swmm.model import Model


class Plan(NamedTuple):
    study: Study
    """Its spec has every default filled in. Posted again, that spec gives the same plan."""
    space: Space


def plan(
    model: Model,
    dataset: Dataset | None,
    spec: StudySpec,
    purpose: Purpose,
    parameters: Sequence[Parameter] | None = (),
) -> Plan:
    """Makes every choice that the spec leaves open, and checks the inputs. It runs no engine.

    With None for `parameters` they are chosen from the model and its gauges. Raises `InputError` for a fault that the
    spec does not `accept`.
    """
    review = Review(spec.accept)
    study = prepare_study(model, dataset, spec, purpose, review)
    check_readings(study, review, may_stop=purpose.fits)
    review.stop_if_needed()
    if purpose.fits:
        _check_something_to_fit(study)
    if parameters is None:
        parameters, assumption = default_parameters(study)
        study = study.assuming(assumption)
    study, parameters = with_split_hydrographs(study, parameters)
    space = Space(study, parameters)
    check_interface_files(model, {axis.id: axis.entry.section for axis in space.axes}, bool(spec.rain), review)
    review.stop_if_needed()
    study = replace(study, warnings=(*study.warnings, *review.warnings))
    return Plan(study.with_spec(parameters=space.parameters) if parameters else study, space)


def _check_something_to_fit(study: Study) -> None:
    events = study.used_for("calibration")
    readings = [site.observed[site.readings(events)] for site in study.sites if site.gauge.weight]
    if not any(len(values) > 2 and np.ptp(values) > 0 for values in readings):
        raise InputError(
            "No gauge with a weight has readings that vary within a calibration event, so there is nothing to fit. "
            "Check the events' dates and `use`, and the gauges' columns.",
            "nothing_to_fit",
        )
