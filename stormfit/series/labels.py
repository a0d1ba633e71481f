"""What the words of a header say: a column's name and unit, or how its times are written."""

import re
from collections.abc import Iterator

from stormfit.series.units import canonical, kind_of

TIME_WORD = re.compile(
    r"(date|time|stamp|datetime|timestamp|datum|zeit|zeitpunkt|zeitstempel|uhrzeit|fecha|hora|heure|tijd|data|epoch"
    r"|unix|elapsed|t|ts|dt)(?![a-z0-9])|.*\b(date|time|datetime|timestamp)$"
)
DATE_PATTERN = re.compile(r"\b(?:(d)d?[-/.]m{1,3}|mm?[-/.]dd?)[-/.]yy|\byyyy[-/.]mm|\bhh?:mm", re.IGNORECASE)
UTC = re.compile(r"\b(?:utc|gmt)\b(?: ?([-+])(\d\d?)(?::?(\d\d))?)?")
BRACKETED = re.compile(r"[ /]*[(\[]([^()\[\]]*)[)\]]")
# These spell units, but at the end of a name they are more often something else: flow_in, MH_L, Flow meter.
AMBIGUOUS_ENDINGS = {"m", "in", "c", "f", "l", "ls", "ac", "ha", "cf", "mg", "ml", "mod", "gal", "m2", "m3"}
AMBIGUOUS_ENDINGS |= {"meter", "meters", "foot", "mad", "mnn", "mws", "mwc", "inad", "lt", "lit", "cum", "'", '"'}
NAME_BREAK = re.compile(r"(?:,| in|) |,|_")
RATIO = re.compile(r"(?![ud]/s$)[^\s/]+/(s|sec|min|h|hr|d|day|l|m2|m3|ha)", re.IGNORECASE)
"""Surely a unit, though not one that we know. U/S and D/S are upstream and downstream."""
QUANTITIES = {
    "length": re.compile(r"depth|level|stage|head|height|elev|rain|precip|evap|pet\b|snow"),
    "temperature": re.compile(r"temp|tmax|tmin|tmean"),
    "volume": re.compile(r"vol"),
}


def words(label: str) -> str:
    """`Date_Time` becomes `date time`."""
    return " ".join(label.casefold().replace("_", " ").split())


def names_time(label: str) -> bool:
    return bool(TIME_WORD.match(words(label).lstrip("#; ")))


def day_first_in(label: str) -> bool | None:
    """What a pattern such as dd/mm/yyyy says."""
    match = DATE_PATTERN.search(label)
    return None if match is None or not match[0].lower().endswith("yy") else bool(match[1])


def utc_offset_in(label: str) -> int | None:
    """In seconds, from a label such as `Date Time, GMT-05:00`."""
    match = UTC.search(words(label))
    if match is None:
        return None
    return (int(match[2] or 0) * 3600 + int(match[3] or 0) * 60) * (-1 if match[1] == "-" else 1)


def is_unit(cell: str) -> bool:
    """Whether a cell holds a unit of a known kind, and nothing else."""
    return kind_of(_unbracketed(cell)) != "unknown"


def name_and_unit(label: str) -> tuple[str, str | None]:
    """The name, and any unit that can be converted.

    `Flow (L/s)` and `Flow, L/s` are named `Flow`. A name in one word, such as `flow_lps`, stays whole.
    """
    label = " ".join(label.split())
    for match in reversed(list(BRACKETED.finditer(label))):
        if unit := canonical(match[1]):
            return (label[: match.start()] + label[match.end() :]).strip() or label, unit
    for name, mark, ending in _endings(label):
        unit = canonical(ending)
        if name and unit and (ending.lower() not in AMBIGUOUS_ENDINGS or "," in mark or _measures(name, unit)):
            return label if mark == "_" else name, unit
    return label, None


def stated_unit(label: str, cell: str = "") -> str | None:
    """A column's unit, from its label and from any cell that is meant for its unit.

    A unit that cannot be converted is kept as written. Were it dropped, the column would pass for one in the model's
    unit. So is any other text in brackets, as nothing tells `Flow (north)` from `Flow (furlongs)`.
    """
    written = _unbracketed(cell) if cell.strip("- ") else ""
    label = " ".join(label.split())
    bracketed = [text.strip() for text in reversed(BRACKETED.findall(label))]
    # `pump_1_h` is a name, so an ending with underscores counts only if it is a unit of a known kind.
    endings = [ending for _, _, ending in _endings(label) if label.endswith(ending) or is_unit(ending)]
    candidates = (
        canonical(written) or name_and_unit(cell)[1],
        written if is_unit(written) else None,
        name_and_unit(label)[1],
        *(canonical(text) or text for text in (*bracketed, label, *endings) if _is_surely_unit(text)),
        written,
        *(text for text in bracketed if re.search(r"[^\W\d]|[%‰°#]|^-$", text)),
    )
    return next(filter(None, candidates), None)


def _unbracketed(cell: str) -> str:
    match = BRACKETED.fullmatch(cell.strip())
    return (match[1] if match else cell).strip()


def _endings(label: str) -> Iterator[tuple[str, str, str]]:
    """Each way to split a label into a name, a mark and what might be a unit. `flow_l_s` ends in `l/s`."""
    for mark in NAME_BREAK.finditer(label):
        ending = label[mark.end() :].replace("_per_", "/").replace("_", "/")
        yield label[: mark.start()].rstrip(" -:/"), mark[0], ending


def _is_surely_unit(text: str) -> bool:
    return text.lower() not in AMBIGUOUS_ENDINGS and (kind_of(text) != "unknown" or bool(RATIO.fullmatch(text)))


def _measures(name: str, unit: str) -> bool:
    quantity = QUANTITIES.get(kind_of(unit))
    return bool(quantity and quantity.search(words(name)))
