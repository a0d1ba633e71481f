"""How a result gives the calibrated values: each parameter, and a log of every number that changed."""

from collections.abc import Iterator, Sequence

from stormfit.calibration.result import Change, ParameterResult
from stormfit.calibration.uncertainty.intervals import Diagnosis, pattern_verdict
from stormfit.parameters.space import Axis, Space, as_text
from stormfit.study.study import Study
from stormfit.swmm.catalogue.entries import PATTERN
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Row


def change_log(study: Study, space: Space, values: Values) -> list[Change]:
    delivered = {cell: float(text) for cell, text in as_text(values).items()}
    changes = [change for axis in space.axes for change in _axis_changes(study, axis, delivered)]
    patterns = space.dry_weather.pattern_rows.items()
    return changes + [change for name, rows in patterns for change in _pattern_changes(name, rows, delivered)]


def _axis_changes(study: Study, axis: Axis, values: Values) -> Iterator[Change]:
    unit, typical = axis.entry.unit(study.model), axis.entry.typical_in(study.model)
    ends = zip(axis.applied(axis.low).tolist(), axis.applied(axis.high).tolist(), strict=True)
    for cell, row, old, limits in zip(axis.cells, axis.rows, axis.own.tolist(), ends, strict=True):
        if cell in values:
            yield Change(
                parameter=axis.id,
                name=axis.entry.name,
                element=_element(axis, row),
                old=old,
                new=values[cell],
                unit=unit,
                min=min(limits),
                max=max(limits),
                typical=typical,
                line=row.line,
            )


def _pattern_changes(parameter: str, rows: Sequence[Row], values: Values) -> Iterator[Change]:
    hour = 0
    for row in rows:
        starts = row.has(1, "HOURLY", "WEEKEND")
        hour = 0 if starts else hour
        for column in range(1 + starts, len(row.tokens)):
            if (row.line, column) in values:
                yield Change(
                    parameter=parameter,
                    name=PATTERN,
                    element=f"{row.tokens[0]} {hour:02}:00",
                    old=row.number(column),
                    new=values[row.line, column],
                    unit=None,
                    min=0,
                    max=24,
                    typical=None,
                    line=row.line,
                )
            hour += 1


def parameter_results(
    study: Study, space: Space, chosen: dict[str, float], diagnosis: Diagnosis, changes: Sequence[Change]
) -> list[ParameterResult]:
    """In the spec's order."""
    results = {}
    for at, axis in enumerate(space.axes):
        finding = diagnosis.findings[at] if diagnosis.findings else None
        results[axis.id] = ParameterResult(
            id=axis.id,
            name=axis.entry.name,
            mode=axis.mode,
            unit=None if axis.mode == "scale" else axis.entry.unit(study.model),
            min=axis.low,
            max=axis.high,
            elements=len({row.key for row in axis.rows}),
            initial=axis.initial,
            value=chosen[axis.id],
            interval=finding and finding.interval,
            verdict=finding and finding.verdict,
            confounded_with=finding.confounded_with if finding else [],
            untypical=_untypical(study, axis, {each.line: each.new for each in changes if each.parameter == axis.id}),
        )
    for name, rows in space.dry_weather.pattern_rows.items():
        # The hourly factors are in the change log; the parameter's own value is their mean.
        verdict = pattern_verdict(space.dry_weather.interval_widths[name], diagnosis.is_credible)
        results[name] = ParameterResult(
            id=name, name=PATTERN, mode="set", unit=None, min=0, max=24, elements=len({row.key for row in rows}),
            initial=1, value=1, verdict=verdict,
        )  # fmt: skip
    return [results[str(parameter.id)] for parameter in space.parameters]


def _element(axis: Axis, row: Row) -> str:
    """With the month or surface, where an element has a row for each."""
    several = axis.entry.section in ("HYDROGRAPHS", "SNOWPACKS")
    return f"{row.tokens[0]} {row.tokens[1]}" if several and not row.has(1, "ALL") else row.tokens[0]


def _untypical(study: Study, axis: Axis, new: dict[int, float]) -> str | None:
    if not (typical := axis.entry.typical_in(study.model)):
        return None
    low, high = typical
    margin = 1e-3 * (high - low)
    values = [new.get(row.line, own) for row, own in zip(axis.rows, axis.own.tolist(), strict=True)]
    if not (outside := [value for value in values if not low - margin <= value <= high + margin]):
        return None
    unit = f" {unit}" if (unit := axis.entry.unit(study.model) or "") else ""
    found = f"{min(outside):.3g}" + (
        f" to {max(outside):.3g}" if f"{max(outside):.3g}" != f"{min(outside):.3g}" else ""
    )
    which = "The value" if len(values) == 1 else f"{len(outside)} of {len(values)} values"
    verb = "is" if len(outside) == 1 else "are"
    return f"{which} ({found}{unit}) {verb} outside the typical {low:.3g} to {high:.3g}{unit}."
