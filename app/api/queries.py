"""A misspelt query parameter or filter value is refused, where it would give every row or none."""

from collections.abc import Collection, Mapping
from typing import get_origin

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query

from stormfit.errors import InputError
from stormfit.series.metrics import Scores
from stormfit.wording import listed

# Valid for every job, even one with no such rows, so that a dashboard works whichever job is published.
STANDARD_VALUES = {
    "use": {"calibration", "validation", "fitted", "train", "test"},
    "stage": {"before", "after", "simulated", "best", "predicted", "persistence"},
    "series": {"observed", "rain", "lower", "upper", "before", "after", "simulated", "best", "predicted"},
    "metric": set(Scores.model_fields),
}


async def check_names(request: Request) -> None:
    """A dependency of every route. FastAPI would ignore an unknown name, and keep the last of two values."""
    if not request.query_params:
        return
    fields = get_flat_params(request.scope["route"].dependant)
    types = {field.alias: field.field_info.annotation for field in fields if isinstance(field.field_info, Query)}
    for name in request.query_params:
        if name not in types:
            takes = listed(types, len(types)) or "none"
            raise InputError(f"{name[:60]}: There is no such query parameter. This takes {takes}.", "invalid_request")
        if len(request.query_params.getlist(name)) > 1 and get_origin(types[name]) is not list:
            raise InputError(f"{name}: Give only one.", "invalid_request")


def check_values(filters: Mapping[str, str], present: Mapping[str, Collection[str]]) -> None:
    """`present` holds the values that the job's rows have in each column."""
    for name, value in filters.items():
        if value not in (known := {*present[name], *STANDARD_VALUES.get(name, ())}):
            choice = f"There are {listed(map(repr, sorted(known)), 30)}." if known else "It has none."
            raise InputError(f"{name}: This job has no {name} {value[:60]!r}. {choice}", "invalid_request")
