"""From validated candidates to the predictor: which are kept, and their fit to the whole training period."""

from collections.abc import Collection

import numpy as np

from stormfit.arrays import Floats
from stormfit.errors import InputError
from stormfit.learning import model
from stormfit.learning.conceptual import stores
from stormfit.learning.methods.registry import METHODS
from stormfit.learning.predictor import Predictor
from stormfit.learning.records.steps import YEAR_DAYS
from stormfit.learning.selection.averaging import trimmed, weigh
from stormfit.learning.selection.search import CandidateSearch, ValidatedCandidate, validate
from stormfit.learning.spec import AutoLearner, TrainingSpec

MICROSECONDS_FOR_A_YEAR = 1_400_000
"""What the models that `auto` delivers may take, by their methods' costs, to predict a year."""
MICROSECONDS_FOR_INPUTS = 1.5
"""What each of them takes to set up one row."""
Members = list[tuple[ValidatedCandidate, float]]


def deliverable(search: CandidateSearch, spec: TrainingSpec) -> list[ValidatedCandidate]:
    """Best first. The experiment on the inputs also runs candidates with no rain, or without the stores asked for."""
    return [
        each
        for each in search.ranked
        if not set(search.training_data.record.layout.rain) <= set(each.candidate.features.left_out)
        and (each.candidate.features.stores or not spec.stores)
    ]


def choose_members(search: CandidateSearch, spec: TrainingSpec, useless: Collection[str]) -> Members:
    """The candidates to deliver, and their weights, the greatest first."""
    layout, eligible = search.training_data.record.layout, deliverable(search, spec)
    if not eligible:
        raise InputError(
            "No fit gave finite numbers. Leave the method's options out, so that they are chosen.", "no_fit"
        )
    if not isinstance(spec.method, AutoLearner):
        return [(eligible[0], 1.0)]
    budget = MICROSECONDS_FOR_A_YEAR * layout.steps.days / YEAR_DAYS
    leaders: dict[object, ValidatedCandidate] = {}
    for each in eligible:
        if _cost(each) <= budget and set(useless) <= set(each.candidate.features.left_out):
            leaders.setdefault(each.candidate.family, each)
    members = list(leaders.values())[: None if spec.method.combine else 1] or [min(eligible, key=_cost)]
    # Past flow keeps a forecast near the truth. Only a simulation can run away in a storm larger than any seen.
    fallback = np.array([each.candidate.is_simple and not layout.lead for each in members])
    [weights] = search.map(weigh, [(np.array([each.errors for each in members]), fallback)])
    weights = trimmed(weights, np.array([_cost(each) for each in members]), budget)
    return [(members[index], float(weights[index])) for index in np.argsort(-weights, kind="stable") if weights[index]]


def _cost(tried: ValidatedCandidate) -> float:
    return METHODS[tried.candidate.options.name].cost + MICROSECONDS_FOR_INPUTS


def fit_predictor(search: CandidateSearch, members: Members) -> Predictor:
    training_data = search.training_data
    candidates = [tried.candidate for tried, _ in members]
    keys = list(dict.fromkeys(each.features.stores_key for each in candidates if each.features.stores))
    fitted = dict(
        zip(
            keys,
            list(search.map(stores.fit, ((training_data.record, training_data.rows, *key) for key in keys))),
            strict=True,
        )
    )
    calls = (
        (each, training_data.record, training_data.rows, fitted.get(each.features.stores_key), training_data.seed)
        for each in candidates
    )
    models, shares = list(search.map(model.fit, calls)), [share for _, share in members]
    # In a child, which has already paid for importing the filters.
    [predictor] = search.map(Predictor.assemble, [(models, shares, training_data)])
    return predictor


def validated_flow(search: CandidateSearch, members: Members) -> Floats:
    """The average's prediction for every validation row. A long record's search saw only a sample of them."""
    training_data, each_flow = search.training_data, [search.observed + tried.errors for tried, _ in members]
    if len(training_data.checked(whole=True)) > len(search.observed):
        folds = training_data.folds(whole=True)
        calls = (
            (tried.candidate, training_data, folds, search.stores_of(tried.candidate.features)) for tried, _ in members
        )
        each_flow = [flow for flow, _ in search.map(validate, calls)]
    return sum((share * flow for (_, share), flow in zip(members, each_flow, strict=True)), np.zeros(len(each_flow[0])))
