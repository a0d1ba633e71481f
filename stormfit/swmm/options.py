"""A model's clock, time steps and units."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import Self

from stormfit.arrays import moment
from stormfit.errors import InputError
from stormfit.swmm.document import Document, Row, keyword

DAY = 86400
MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
FLOW_UNITS = {"CFS": "cfs", "GPM": "gpm", "MGD": "MGD", "CMS": "m3/s", "LPS": "L/s", "MLD": "ML/d"}
INFILTRATION_METHODS = ("HORTON", "MODIFIED_HORTON", "GREEN_AMPT", "MODIFIED_GREEN_AMPT", "CURVE_NUMBER")
ROUTING = {"NONE": "NONE", "STEADY": "STEADY", "NF": "STEADY", "KINWAVE": "KINWAVE", "KW": "KINWAVE",
           "XKINWAVE": "KINWAVE", "EKW": "KINWAVE", "DYNWAVE": "DYNWAVE", "DW": "DYNWAVE"}  # fmt: skip
DATE = re.compile(r"(\d{1,2}|[A-Za-z]{3})[-/](\d{1,2})[-/](\d{1,4})")
EPOCH = date(1970, 1, 1)
MOST_HOURS = 1e7
# A little inside what a datetime can hold, so that there is room for a warm-up.
EARLIEST, LATEST = ((date(year, 1, 1) - EPOCH).days * DAY for year in (3, 9990))


@lru_cache(maxsize=2**15)
def parse_date(token: str) -> int | None:
    """Seconds since 1970 for month/day/year, or None if the token is no date."""
    if not (match := DATE.match(token)):
        return None
    month, day, year = match.groups()
    try:
        number = int(month) if month.isdigit() else MONTHS.index(month.upper()) + 1
        return (date(int(year), number, int(day)) - EPOCH).days * DAY
    except ValueError:
        return None


@lru_cache(maxsize=2**15)
def parse_time(token: str) -> int:
    """Seconds in h:m[:s] or decimal hours. Raises ValueError."""
    parts = [float(part or 0) for part in token.split(":")[:3]]
    if not all(abs(part) < MOST_HOURS for part in parts):
        raise ValueError(token)
    if len(parts) == 1:
        return round(parts[0] * 3600)
    return sum(int(part) * size for part, size in zip(parts, (3600, 60, 1), strict=False))


def date_and_time(second: int) -> tuple[str, str]:
    when: datetime = moment(second)
    return f"{when.month:02}/{when.day:02}/{when.year:04}", f"{when:%H:%M:%S}"


def duration(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def period_options(start: int, report_start: int, end: int) -> dict[str, str]:
    moments = {"START": start, "REPORT_START": report_start, "END": end}
    return {
        f"{name}_{part}": text
        for name, second in moments.items()
        for part, text in zip(("DATE", "TIME"), date_and_time(second), strict=True)
    }


@dataclass(frozen=True)
class Options:
    """Moments are seconds since 1970 and steps are seconds. What a model leaves out has the engine's default."""

    start: int
    report_start: int
    end: int
    report_step: int
    wet_step: int
    dry_step: int
    rule_step: int
    routing_step: float
    flow_unit: str
    routing: str
    infiltration: str

    @property
    def is_us(self) -> bool:
        return self.flow_unit in ("cfs", "gpm", "MGD")

    @property
    def length_unit(self) -> str:
        return "ft" if self.is_us else "m"

    @property
    def rain_unit(self) -> str:
        return "in" if self.is_us else "mm"

    @classmethod
    def of(cls, document: Document) -> Self:
        def day(name: str, default: int) -> int:
            if not (row := option_row(document, name)):
                return default
            if (found := parse_date(row.tokens[1])) is None:
                raise _unreadable(row, "a date as month/day/year")
            return found

        def time(name: str, default: int) -> int:
            if not (row := option_row(document, name)):
                return default
            try:
                return parse_time(row.tokens[1])
            except ValueError:
                raise _unreadable(row, "a time as hours:minutes:seconds") from None

        def step(name: str, default: int) -> int:
            if (seconds := time(name, default)) <= 0 and (row := option_row(document, name)):
                raise _unreadable(row, "a second or more")
            return seconds

        def word(name: str, words: tuple[str, ...], default: str) -> str:
            if not (row := option_row(document, name)):
                return default
            if not (found := keyword(row.tokens[1], words)):
                raise _unreadable(row, "one of " + ", ".join(words))
            return found

        first_day = day("START_DATE", (date(2004, 1, 1) - EPOCH).days * DAY)
        start = first_day + time("START_TIME", 0)
        routing = option_row(document, "ROUTING_STEP")
        unrouted = word("IGNORE_ROUTING", ("NO", "YES"), "NO") == "YES"
        return cls(
            start=start,
            report_start=max(start, day("REPORT_START_DATE", -(2**40)) + time("REPORT_START_TIME", 0)),
            end=day("END_DATE", (date(2004, 1, 1) - EPOCH).days * DAY) + time("END_TIME", 0),
            report_step=step("REPORT_STEP", 900),
            wet_step=step("WET_STEP", 300),
            dry_step=step("DRY_STEP", 3600),
            rule_step=time("RULE_STEP", 0),
            routing_step=routing.number(1) if routing and ":" not in routing.tokens[1] else time("ROUTING_STEP", 20),
            flow_unit=FLOW_UNITS[word("FLOW_UNITS", tuple(FLOW_UNITS), "CFS")],
            routing="NONE" if unrouted else ROUTING[word("FLOW_ROUTING", tuple(ROUTING), "DYNWAVE")],
            infiltration=word("INFILTRATION", INFILTRATION_METHODS, "HORTON"),
        )


def option_row(document: Document, name: str) -> Row | None:
    for row in reversed(document.rows("OPTIONS")):
        if name in row.tokens[0].upper() and row.has(0, name) and len(row.tokens) > 1:
            return row
    return None


def option_is_on(document: Document, name: str) -> bool:
    row = option_row(document, name)
    return row is not None and row.has(1, "YES")


def _unreadable(row: Row, expected: str) -> InputError:
    return InputError(f"Line {row.line}: {row.tokens[0]} should be {expected}, not {row.tokens[1]!r}.", "broken_model")
