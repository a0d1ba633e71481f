"""Moving a model's simulated period, without moving its inputs along."""

import math
from collections.abc import Mapping

from stormfit.errors import InputError
from stormfit.swmm.document import Cell, Document, Row
from stormfit.swmm.model import Model
from stormfit.swmm.options import DAY, date_and_time, duration, option_row, parse_date, parse_time
from stormfit.swmm.timeseries import series_text, series_uses


def with_options(document: Document, options: Mapping[str, str]) -> Document:
    rows = {name: option_row(document, name) for name in options}
    edited = document.edited({(row.line, 1): options[name] for name, row in rows.items() if row})
    return edited.extended("OPTIONS", [(name, options[name]) for name, row in rows.items() if not row])


def with_fixed_dates(model: Model) -> tuple[Model, list[str]]:
    """The same model, but what counted from its start has dates. Also the names of the series that were dated."""
    start = model.options.start
    edits = {(row.line, 2): "*" for row in climate_starts(model) if parse_date(row.tokens[2]) == start - start % DAY}
    drop, insert, names = set[int](), dict[int, list[list[str]]](), []
    for key in series_uses(model):
        text = series_text(model, key)
        if not (text and text.is_undated):
            continue
        own_rows, entries = model.series[key].rows, list(text.entries())
        names.append(name := model.series[key].name)
        # A side file stays as it is, so its entries move into the model. Of an inline series, only the undated do.
        changed = {entry.line for entry in entries if text.in_file or entry.day is None}
        drop |= {row.line for row in own_rows} if text.in_file else changed
        for line, day, time, value in entries:
            if line in changed:
                stamp = [date_and_time(start if day is None else day)[0], _later(time, start % DAY * (day is None))]
                insert.setdefault(own_rows[0].line if text.in_file else line, []).append([name, *stamp, value])
    return model.with_document(model.document.edited(edits, drop, insert)), names


def start_edits(model: Model, start: int) -> dict[Cell, str]:
    """For a run that starts at another time: edits that keep timed rules and climate records where they were."""
    moved = start - model.options.start
    edits = {(row.line, 4): _later(row.tokens[4], -moved, decimal=True) for row in timed_conditions(model)}
    for row in climate_starts(model):
        if (day := parse_date(row.tokens[2])) is not None:
            edits[row.line, 2] = date_and_time(day + (start // DAY - model.options.start // DAY) * DAY)[0]
    return edits if moved else {}


def start_beat(model: Model) -> int:
    """The seconds by multiples of which the start can move and change nothing that repeats from it.

    The engine reads a tidal curve by the time since the start, not by the clock. Its RDII depends on the rounding
    of the start's time of day, by some per cent. Reports and control rules fall at whole steps from the start.
    """
    document, beat = model.document, model.options.report_step
    if document.rows("RDII") or any(row.has(2, "TIDAL") for row in document.rows("OUTFALLS")):
        return math.lcm(beat, DAY)
    with_rules = math.lcm(beat, model.options.rule_step or 1) if document.rows("CONTROLS") else beat
    return with_rules if with_rules <= DAY else beat


def timed_conditions(model: Model) -> list[Row]:
    """Conditions of control rules that compare the time since the start with a number."""
    return [row for row in model.document.rows("CONTROLS") if row.has(1, "SIM") and row.has(2, "TIME") and row.token(4)]


def climate_starts(model: Model) -> list[Row]:
    """Rows that say from which day a climate file is read, whenever the run starts."""
    return [row for row in model.document.rows("TEMPERATURE") if row.has(0, "FILE") and row.token(2, "*") != "*"]


def routing_periods(model: Model) -> list[tuple[int, int]]:
    """From [EVENTS]: flows are routed only in these, if there are any."""

    def when(row: Row, column: int) -> int:
        try:
            if (day := parse_date(row.token(column))) is not None:
                return day + parse_time(row.token(column + 1))
        except ValueError:
            pass
        raise InputError(f"Line {row.line}: an event needs a date and a time for each end.", "broken_model")

    return sorted((when(row, 0), when(row, 2)) for row in model.document.rows("EVENTS"))


def _later(time: str, seconds: int, decimal: bool = False) -> str:
    """Decimal hours stay decimal: rounded to seconds, entries could come closer than a rain gauge's interval.

    Only decimal hours can be negative.
    """
    try:
        if not seconds:
            return time
        if ":" not in time:
            return f"{float(time) + seconds / 3600:.12g}"
        return f"{(parse_time(time) + seconds) / 3600:.12g}" if decimal else duration(parse_time(time) + seconds)
    except ValueError:
        return time
