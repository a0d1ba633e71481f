"""Dates and times as people write them. A whole column has one order of day and month, which is never guessed."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from stormfit.arrays import Ints, Mask
from stormfit.errors import InputError
from stormfit.series.dataset import Clock
from stormfit.series.parsing.cells import NINES, ByteRows, Cells, bytes_of, factorize, rows_by_code, shapes_of, text_of
from stormfit.series.parsing.months import month_number
from stormfit.series.parsing.source import Source
from stormfit.series.units import DAY

ZONES: dict[str, float] = {
    "Z": 0,
    "UTC": 0,
    "GMT": 0,
    "WET": 0,
    "BST": 1,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "MEZ": 1,
    "MESZ": 2,
    "EET": 2,
}
ZONES |= {"EEST": 3, "AST": -4, "ADT": -3, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
ZONES |= {"PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10, "AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
ZONES |= {"HDT": -9, "NST": -3.5, "NDT": -2.5, "CHST": 10, "ACST": 9.5, "ACDT": 10.5, "JST": 9, "KST": 9}
USGS_ZONES = {
    code: hours
    for hours, codes in {
        -12: "IDLW", -11: "SST ZP-11", -3.5: "NFT", -3: "ZP-3", -2: "ZP-2", -1: "WAT",
        1: "DNT DST FST MET MEWT NOR SET SWT WETDST", 2: "CETDST FWT IST MEST METDST", 3: "BT EETDST", 3.5: "IT",
        4: "ZP4", 4.5: "AFT", 5: "ZP5", 6: "ZP6", 7: "WAST", 7.5: "JT", 8: "CCT WADT WST", 8.5: "MT", 9: "AWSST WDT",
        9.5: "CAST SAT", 10: "EAST GST LIGT", 10.5: "ACSST CADT SADT", 11: "AESST EASST ZP11", 12: "IDLE NZT",
    }.items()
    for code in codes.split()
}  # fmt: skip
"""The other codes of the USGS's `tz_cd` column. Elsewhere many mean another zone: GST is Guam here, not the Gulf."""
YEARS = (1800, 2200)

# These match shapes, in which every digit is a 9.
NAME = r"(?P<name>[a-z\x80-\xff]{3,10})\.?"
YEAR = r"(?P<year>9999|99)"
DATES = (
    r"(?P<year>9999)[-/.](?P<month>99?)[-/.](?P<day>99?)",
    rf"(?P<first>99?)[-/.](?P<other>99?)[-/.]{YEAR}",
    rf"(?P<day>99?)(?:st|nd|rd|th)?[-/. ]{{0,2}}{NAME}[-/, ]{{0,2}}{YEAR}",
    rf"{NAME}[-/ ](?P<day>99?)(?:st|nd|rd|th)?[-/, ]{{1,2}}{YEAR}",
    rf"(?P<year>9999)[-/ ]{NAME}[-/ ](?P<day>99?)",
    r"(?P<year>9999)(?P<month>99)(?P<day>99)",
)
WHOLE_MONTHS = (r"(?P<year>9999)[-/](?P<month>99)", r"(?P<month>99?)/(?P<year>9999)", rf"{NAME}[-/ ](?P<year>9999)")
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? +)?"
FRACTION = r"(?:[.,](?P<tenths>9)9*)?"
HALF = r"(?: *(?P<half>[ap])\.? ?m\.?)?"
TIME = rf"(?P<hour>99?)[:.h](?P<minute>99)(?:[:.](?P<second>99){FRACTION})?{HALF}"
ZONE = rf"(?: *(?P<zone>{'|'.join(ZONES)}))?(?: *(?P<sign>[-+])(?P<hours>99?)(?::?(?P<minutes>99))?)?"
CLOCK_ZONE = rf"(?: *(?:{'|'.join(ZONES)})(?:[-+]9+(?::99)?)?| *\+99:?99| -9999)?"
"""After a time without a date, `-02:00` may be the end of an interval, so it is no offset there."""
FORMS = [
    re.compile(form.encode(), re.IGNORECASE)
    for form in (
        *(rf"{WEEKDAY}{date}(?:(?:[T_]|,? +){TIME}{ZONE})?" for date in DATES),
        rf"{DATES[-1]}[T ]?(?P<hour>99)(?:(?P<minute>99)(?P<second>99)?)?{ZONE}",
        *WHOLE_MONTHS,
        rf"(?P<hour>9{{1,5}}):(?P<minute>99)(?::(?P<second>99){FRACTION})?{HALF}{CLOCK_ZONE}",
    )
]
PARTS = ("year", "month", "day", "first", "other", "hour", "minute", "second", "tenths", "hours", "minutes")


@lru_cache(1024)
def _match(shape: bytes) -> re.Match[bytes] | None:
    matches = filter(None, (form.fullmatch(shape) for form in FORMS))
    return next((each for each in matches if "name" not in each.groupdict() or _month(each)), None)


def _month(match: re.Match[bytes]) -> int:
    return month_number(match["name"].decode(errors="replace")) or 0


def stamp_kind(text: str) -> Literal["date", "time", "both"] | None:
    """Bare digits do not count: only a header can tell 20240513 from a value."""
    match = 4 <= len(text) < 60 and not text.isdigit() and _match(text.encode().translate(NINES))
    if not match:
        return None
    parts = match.groupdict()
    return "time" if "year" not in parts else "both" if parts.get("hour") else "date"


def are_stamps(cells: Cells) -> Mask:
    shapes, places = factorize(shapes_of(cells))
    return np.array([_match(shape) is not None for shape in shapes], bool)[places]


@dataclass(frozen=True)
class Stamps:
    """A column of stamps, and the line on which each stands."""

    source: Source
    lines: Ints
    cells: Cells

    def error(self, row: int, detail: str, code: str | None = None) -> InputError:
        return self.source.error(int(self.lines[row]), f"{text_of(self.cells[row])!r} {detail}", code)

    def refuse(self, wrong: Mask, detail: str) -> None:
        if wrong.any():
            raise self.error(int(wrong.argmax()), detail)

    def read(self, day_first: bool | None = None) -> tuple[Ints, Clock]:
        """Seconds since 1970 or, for times without dates, since the start. `day_first` is what the layout says."""
        part, dated, zoned, either_order = self._parts()
        self.refuse(dated != dated[0], "differs from the first row in having a date or not. Give every row a date.")
        self.refuse(zoned != zoned[0], "differs from the first row in having a UTC offset or not. Give every row one.")
        self.refuse(either_order != either_order[0], "is not in the first row's format. Use one for the whole column.")
        hour, minute, second = part["hour"], part["minute"], part["second"]
        clock = hour * 3600 + minute * 60 + second + (part["tenths"] >= 5)
        wrong = (minute > 59) | (second > 60) | ((clock > DAY) & dated) | (np.abs(part["offset"]) > 14 * 3600)
        self.refuse(wrong, "is not a time of day. Correct it.")
        if not dated[0]:
            return clock, "elapsed"
        if either_order[0]:
            day_first = self._day_first(part["first"], part["other"], day_first)
            part["day"], part["month"] = (part["first"], part["other"])[:: 1 if day_first else -1]
        days = self.days(part["year"], part["month"], part["day"])
        if either_order[0] and part["short_year"].all():
            self._check_year_is_last(part, days)
        return days * DAY + clock - part["offset"], "utc" if zoned[0] else "model"

    def days(self, year: Ints, month: Ints, day: Ints) -> Ints:
        """Days since 1970."""
        wrong = (year < YEARS[0]) | (year > YEARS[1]) | (month < 1) | (month > 12) | (day < 1)
        detail = f"is not a date between the years {YEARS[0]} and {YEARS[1]}. Correct it."
        self.refuse(wrong, detail)
        months = (year - 1970) * 12 + month - 1
        least = months.min()
        firsts = np.arange(least, months.max() + 2).astype("M8[M]").astype("M8[D]").astype(np.int64)
        days: Ints = firsts[months - least] + day - 1
        self.refuse(days >= firsts[months - least + 1], detail)
        return days

    def _parts(self) -> tuple[dict[str, Ints], Mask, Mask, Mask]:
        part = {name: np.zeros(len(self.cells), np.int64) for name in (*PARTS, "offset", "short_year")}
        shapes, places = factorize(shapes_of(self.cells))
        letters = bytes_of(self.cells)
        traits = []
        for shape, group in zip(shapes, rows_by_code(places), strict=True):
            match = _match(shape)
            if match is None:
                raise self.error(group[0], "is not a date and time. Write it like 2024-05-13 14:00.")
            rows = group if len(shapes) > 1 else slice(None)
            for name, values in self._read_shape(match, letters[rows], group).items():
                part[name][rows] = values
            found = match.groupdict()
            traits.append(("year" in found, bool(found.get("zone") or found.get("sign")), "first" in found))
        dated, zoned, either_order = (np.array(trait)[places] for trait in zip(*traits, strict=True))
        return part, dated, zoned, either_order

    def _read_shape(self, match: re.Match[bytes], letters: ByteRows, rows: Ints) -> dict[str, Ints | int]:
        found = {name: text.decode().lower() for name, text in match.groupdict().items() if text}
        numbers = {name: _number(letters[:, slice(*match.span(name))]) for name in PARTS if name in found}
        part: dict[str, Ints | int] = {"day": 1, **numbers}
        if "name" in found:
            part["month"] = _month(match)
        if found.get("year") == "99":
            part["year"] = numbers["year"] + np.where(numbers["year"] < 69, 2000, 1900)
            part["short_year"] = 1
        if "half" in found:
            hour = numbers["hour"]
            if found["half"] == "a" and hour.max() > 12:
                raise self.error(rows[hour.argmax()], "is not a time of the morning. Correct it.")
            part["hour"] = np.where(hour > 12, hour, hour % 12 + 12 * (found["half"] == "p"))
        if "zone" in found or "sign" in found:
            ahead = (part.get("hours", 0) * 60 + part.get("minutes", 0)) * (-60 if found.get("sign") == "-" else 60)
            part["offset"] = ahead + round(3600 * ZONES[found.get("zone", "z").upper()])
        return part

    def _day_first(self, first: Ints, other: Ints, stated: bool | None) -> bool:
        stated = self.source.options.day_first if stated is None else stated
        decisive = np.flatnonzero((first > 12) | (other > 12))
        if stated is not None:
            day_first, reason = stated, "`day_first` or the file's layout says"
        elif len(decisive):
            day_first, reason = bool(first[decisive[0]] > 12), f"line {self.lines[decisive[0]]} does"
        elif (first == other).all():
            return True
        else:
            raise self.error(
                int((first != other).argmax()),
                "could be day first or month first, and no date in the column tells which. "
                "Set the option `day_first` to true or false.",
                "ambiguous_dates",
            )
        order = "day" if day_first else "month"
        self.refuse(
            (other if day_first else first) > 12, f"does not put the {order} first, as {reason}. Correct either."
        )
        return day_first

    def _check_year_is_last(self, part: dict[str, Ints], days: Ints) -> None:
        """Read as day, month and year, a record of 24-05-13 and 24-05-14 would leap a year each day."""
        last = part["year"] % 100
        possible = part["other"].max() <= 12 and last.min() >= 1 and last.max() <= 31 and np.ptp(last)
        if possible and np.ptp(part["first"] * 365 + part["other"] * 30 + last) < np.ptp(days) / 2:
            raise self.error(0, "may begin or end with its year. Write years with four digits.", "ambiguous_dates")


def _number(digits: ByteRows) -> Ints:
    number = digits[:, 0].astype(np.int64) - ord("0")
    for place in range(1, digits.shape[1]):
        number *= 10
        number += digits[:, place] - ord("0")
    return number
