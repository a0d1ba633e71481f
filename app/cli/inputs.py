"""A command's arguments as specs and files."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from stormfit.disk.inputs import read_fields, read_file
from stormfit.errors import InputError
from stormfit.files import Upload
from stormfit.schema import Spec
from stormfit.series.options import ReadOptions
from stormfit.study.quantities import QUANTITIES

SpecT = TypeVar("SpecT", bound=Spec)
GAUGE = re.compile(rf"(.+)=(link|node|subcatchment):(.+?)(?::({'|'.join(QUANTITIES)}))?")


class Observations(NamedTuple):
    files: list[Upload]
    options: ReadOptions


def observations(
    paths: Sequence[Path], day_first: bool | None, decimal_comma: bool | None, sheet: str | None, time_zone: str | None
) -> Observations:
    options = {"day_first": day_first, "decimal_comma": decimal_comma, "sheet": sheet, "time_zone": time_zone}
    return Observations([read_file(path) for path in paths], _validated(ReadOptions, options, "options"))


def spec_of(kind: type[SpecT], path: Path | None, **options: Any) -> SpecT:
    fields = read_fields(path) if path else {}
    # So that the body of an HTTP job serves as a spec too. The command says what these would.
    fields = {name: value for name, value in fields.items() if name not in ("kind", "model", "dataset")}
    return _validated(kind, fields | {name: value for name, value in options.items() if value}, "spec")


def gauge_of(text: str) -> dict[str, str]:
    if not (match := GAUGE.fullmatch(text)):
        detail = f"--gauge {text}: Write COLUMN=link:NAME, COLUMN=node:NAME or COLUMN=subcatchment:NAME."
        detail += " Add what it measures after another colon, as in J2=node:J2:depth."
        raise InputError(detail, "invalid_request")
    return {"column": match[1], match[2]: match[3]} | ({"variable": match[4]} if match[4] else {})


def _validated(kind: type[SpecT], fields: Mapping[str, Any], name: str) -> SpecT:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        from app.api.problems import describe  # It brings FastAPI, which a good spec has no need of.

        raise InputError(describe(error.errors(), name), "invalid_request") from None
