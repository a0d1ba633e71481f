"""What can be calibrated in a model."""

from math import isfinite

from stormfit.schema import Result
from stormfit.swmm.catalogue.entries import ENTRIES, PATTERN, Entry
from stormfit.swmm.catalogue.ranges import Mode, default_mode, default_range
from stormfit.swmm.document import Row, fold
from stormfit.swmm.model import Model
from stormfit.swmm.timeseries import read_patterns


class CurrentValue(Result):
    element: str
    part: str | None = None
    """The month of a unit hydrograph's row, the surface of a snow pack's, or a node's patterns."""
    value: float | None
    """Null for `dwf.pattern`, which is many numbers."""


class AvailableParameter(Result):
    name: str
    unit: str | None = None
    elements: list[str]
    values: list[CurrentValue]
    mode: Mode | None = None
    """The default mode. `min` and `max` are the default range in that mode, for all the elements together."""
    min: float | None = None
    max: float | None = None
    typical: tuple[float, float] | None = None
    """Usual values, in the model's units."""
    limits: tuple[float | None, float | None] = (0, None)
    """What the engine accepts. Null is no limit."""


def list_parameters(model: Model) -> list[AvailableParameter]:
    found = []
    for entry in ENTRIES:
        if rows := entry.rows(model):
            found.append(_describe(model, entry, rows))
            if entry.section == "DWF":
                found += _patterns(model, rows)
    return found


def _describe(model: Model, entry: Entry, rows: list[Row]) -> AvailableParameter:
    own = entry.values(rows)
    mode = default_mode(entry, own)
    low, high = default_range(model, entry, mode, own)
    has_parts = entry.section in ("HYDROGRAPHS", "SNOWPACKS")
    return AvailableParameter.model_validate(
        {
            "name": entry.name,
            "unit": entry.unit(model),
            "elements": list({row.key: row.tokens[0] for row in rows}.values()),
            "values": [
                {"element": row.tokens[0], "part": row.tokens[1] if has_parts else None, "value": value}
                for row, value in zip(rows, own.tolist(), strict=True)
            ],
            "mode": mode,
            "min": low,
            "max": high,
            "typical": entry.typical_in(model),
            "limits": [limit if isfinite(limit) else None for limit in entry.limits],
        }
    )


def _patterns(model: Model, inflows: list[Row]) -> list[AvailableParameter]:
    hourly = {key for key, (kind, _) in read_patterns(model.document).items() if kind in ("HOURLY", "WEEKEND")}
    values = [
        CurrentValue(element=row.tokens[0], part=" ".join(names), value=None)
        for row in inflows
        if (names := [token for token in row.tokens[3:] if fold(token) in hourly])
    ]
    return (
        [AvailableParameter(name=PATTERN, elements=[each.element for each in values], values=values)] if values else []
    )
