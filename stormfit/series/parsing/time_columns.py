"""A table's time, from the column or columns that hold it."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from stormfit.arrays import Floats, Ints, Mask
from stormfit.series.dataset import Clock
from stormfit.series.labels import day_first_in, names_time, utc_offset_in, words
from stormfit.series.parsing.cells import Cells, cells_of, factorize, shapes_of, text_of
from stormfit.series.parsing.grid import Grid
from stormfit.series.parsing.numbers import Numbers, is_number
from stormfit.series.parsing.stamps import USGS_ZONES, Stamps, are_stamps, stamp_kind
from stormfit.series.units import DAY

SECONDS = {"day": DAY, "hour": 3600, "minute": 60, "second": 1}
PART_NAMES = {
    "year": "year yr yyyy jahr",
    "month": "month mon mo monat",
    "day": "day dd tag",
    "hour": "hour hr hh stunde",
    "minute": "minute min mi",
    "second": "second sec ss",
}
PARTS = {name: part for part, names in PART_NAMES.items() for name in names.split()}
SPANS = {"day": "d|days?", "hour": "h|hrs?|hours?", "minute": "mins?|minutes?", "second": "s|secs?|seconds?"}
ZONE_NAMES = {"tz", "tz cd", "timezone", "time zone", "utc offset"}
CLOCK_NAMES = {"time", "time (hhmm)", "uhrzeit", "zeit", "heure", "hora"}
MIDNIGHT = re.compile(r"[T ](0?0:00(:00)?|12:00(:00)? ?AM)$")
LARGEST = {"hour": 24, "minute": 60, "second": 60}
EXCEL_DAYS_TO_1970 = 25_569


def counts_time(labels: list[str]) -> bool:
    """Whether a header promises times, should they be written as bare numbers."""
    return any(map(_counts, labels)) or {"year", "month"} <= {PARTS.get(words(label)) for label in labels}


@dataclass(frozen=True)
class TimeColumns:
    columns: dict[str, int]
    """By role: `stamp`, with any `clock`, `half` and `zone`; or `number`; or `year`, `month` and so on."""
    label: str = ""
    """The header's words, which may give the date pattern, the UTC offset or the unit of elapsed time."""
    day_first: bool | None = None

    @classmethod
    def find(cls, labels: list[str], rows: list[list[str]], columns: range) -> Self | None:
        """From the header and the first rows of data."""
        row = rows[0]
        kinds = {column: stamp_kind(row[column]) for column in columns}
        dates = [column for column in columns if kinds[column] in ("date", "both")]
        clocks = [column for column in columns if kinds[column] == "time" or _is_odd_clock(labels[column], row[column])]
        parts = {PARTS[words(labels[column])]: column for column in reversed(columns) if words(labels[column]) in PARTS}
        parts = {part: column for part, column in parts.items() if row[column].removesuffix(".0").isdigit()}
        after = {*dates, *(parts[part] for part in ("year", "month", "day") if part in parts)}
        for part in LARGEST:  # Out of its place, `min` is a minimum and `HR` a humidity.
            if part in parts and parts[part] - 1 not in after:
                del parts[part]
            after = {parts[part]} if part in parts else set()
        numbers = [column for column in columns if _counts(labels[column]) and is_number(row[column])]

        if dates:
            date = min(dates, key=lambda column: not names_time(labels[column]))
            found = {"stamp": date} | parts
        elif {"year", "month"} <= set(parts):
            found = {"year": parts["year"]} | parts
        elif numbers:
            found = {"number": numbers[0]}
        elif clocks:
            return cls({"stamp": clocks[0]}, labels[clocks[0]])
        else:
            return None
        lead = next(iter(found.values()))
        stamps = [each[lead] for each in rows if stamp_kind(each[lead]) == "both"]
        if kinds[lead] != "both" or all(map(MIDNIGHT.search, stamps)):
            beside = [column for column in clocks if _is_clock(labels[column], abs(column - lead) == 1)]
            if lead + 1 in numbers and words(labels[lead + 1]) in CLOCK_NAMES and any(row[lead + 2 :] + row[:lead]):
                beside.append(lead + 1)
            if beside:
                found["clock"] = beside[0]
        for column in columns:
            if row[column].upper() in ("AM", "PM") and column == found.get("clock", lead) + 1:
                found["half"] = column
            elif words(labels[column]) in ZONE_NAMES and "stamp" in found and "/" not in row[column]:
                found["zone"] = column
        return cls(found, " ".join(labels[column] for column in found.values()))

    def present(self, grid: Grid, rows: Ints) -> Mask:
        """Which rows have a time."""
        role, column = next(iter(self.columns.items()))
        cells = grid.column(column, rows)
        if role != "stamp":
            shapes, places = factorize(shapes_of(cells))
            return np.array([is_number(text_of(shape)) for shape in shapes], bool)[places]
        timed = are_stamps(cells)
        if "clock" in self.columns:
            timed |= (cells == b"") & are_stamps(grid.column(self.columns["clock"], rows))
        return timed

    def read(self, grid: Grid, rows: Ints) -> tuple[Ints, Clock]:
        cells = {role: grid.column(column, rows) for role, column in self.columns.items()}
        stamps = Stamps(grid.source, rows + 1, next(iter(cells.values())))
        if "stamp" in cells:
            seconds, clock = self._from_text(stamps, cells)
        elif "number" in cells:
            seconds, clock = self._from_number(stamps)
        else:
            seconds, clock = from_parts(stamps, cells), "model"
        if "clock" in cells and "stamp" not in cells:
            seconds = seconds + _time_of_day(Stamps(grid.source, rows + 1, cells["clock"]))
        offset = utc_offset_in(self.label)
        return (seconds - offset, "utc") if clock == "model" and offset is not None else (seconds, clock)

    def _from_text(self, stamps: Stamps, cells: dict[str, Cells]) -> tuple[Ints, Clock]:
        text, lines, source = stamps.cells, stamps.lines, stamps.source
        added: Ints | int = 0
        if "clock" in cells:
            # The date may be left out until it changes, or carry a time of midnight.
            text = text[np.maximum.accumulate(np.arange(len(text)) * (text != b""))]
            for midnight in (b" 00:00:00", b"T00:00:00", b" 0:00:00", b" 00:00", b" 0:00", b" 12:00:00 AM"):
                text = np.strings.replace(text, midnight, b"") if text[0].endswith(midnight) else text
            clock = Stamps(source, lines, cells["clock"])
            if b":" in clock.cells[0] or "half" in cells:
                wrong = clock.cells == b"" if "half" in cells else ~are_stamps(clock.cells)
                clock.refuse(wrong, "is no time of day. Give every row one, written like 14:05.")
                text = np.strings.add(np.strings.add(text, b" "), clock.cells)
            else:
                added = _time_of_day(clock)
        elif "hour" in cells and stamp_kind(text_of(text[0])) == "date" and (np.strings.find(text, b":") < 0).all():
            added = _hours_minutes_seconds(stamps, cells)
        if "zone" in cells and "tz cd" in words(self.label):
            cells["zone"] = _usgs_offsets(cells["zone"])
        for role in ("half", "zone"):
            if role in cells:
                text = np.strings.strip(np.strings.add(np.strings.add(text, b" "), cells[role]))
        stamps = Stamps(source, lines, text)
        seconds, kind = stamps.read(day_first_in(self.label) if self.day_first is None else self.day_first)
        if kind == "elapsed":
            stamps.refuse(np.diff(seconds, prepend=0) < -DAY / 2, "passes midnight, and has no date. Add the dates.")
            source.warn(None, "the times have no dates, so they count from the model's start.", "elapsed_times")
        return seconds + added, kind

    def _from_number(self, stamps: Stamps) -> tuple[Ints, Clock]:
        """By their size: Unix seconds or milliseconds, elapsed time, Excel's days, or digits such as 202405131400."""
        numbers = _numbers(stamps, stamps.cells)
        size = np.median(numbers)
        span = _span_in(self.label)
        if 1e8 < size < 5e9 and (size < 1.9e9 or not _are_compact_dates(stamps)):
            seconds, clock = numbers, "utc"
        elif 1e12 < size < 5e12:
            seconds, clock = numbers / 1000, "utc"
        elif span:
            stamps.refuse((numbers < 0) | (numbers * span > 4e9), "is not a time since the start. Correct it.")
            return np.rint(numbers * span).astype(np.int64), "elapsed"
        elif numbers.min() > 15_000 and size < 80_000:
            seconds, clock = (numbers - EXCEL_DAYS_TO_1970) * DAY, "model"
        elif _are_compact_dates(stamps):
            return stamps.read()
        else:
            raise stamps.error(
                0, "is a bare number. Write dates, or name the unit of elapsed time, as in `time (min)`."
            )
        stamps.refuse(np.abs(seconds - np.median(seconds)) > 4e9, "is far from the other times. Correct it.")
        stamps.refuse(np.abs(seconds) > 7e9, "is not a date. Correct it.")
        return np.rint(seconds).astype(np.int64), "utc" if clock == "utc" else "model"


def from_parts(stamps: Stamps, cells: dict[str, Cells]) -> Ints:
    """From columns of year and month, with any of day, hour, minute and second."""
    text = cells["year"]
    for part in list(PART_NAMES)[1:]:
        text = np.strings.add(np.strings.add(text, b" "), cells[part]) if part in cells else text
    stamps = Stamps(stamps.source, stamps.lines, text)
    year, month, day = (_whole(stamps, cells.get(part), 1, 9999) for part in ("year", "month", "day"))
    return stamps.days(year, month, day) * DAY + _hours_minutes_seconds(stamps, cells)


def _usgs_offsets(cells: Cells) -> Cells:
    def written(code: str) -> str:
        if (hours := USGS_ZONES.get(code.upper())) is None:
            return code
        return f"{int(hours):+03}:{round(abs(hours) % 1 * 60):02}"

    codes, places = factorize(cells)
    return cells_of([written(text_of(code)) for code in codes])[places]


def _hours_minutes_seconds(stamps: Stamps, cells: dict[str, Cells]) -> Ints:
    if "clock" in cells:  # The column of clock times holds the same, and the caller adds it.
        return np.zeros(len(stamps.cells), np.int64)
    hour, minute, second = (_whole(stamps, cells.get(part), 0, most) for part, most in LARGEST.items())
    return hour * 3600 + minute * 60 + second


def _whole(stamps: Stamps, cells: Cells | None, least: int, most: int) -> Ints:
    if cells is None:
        return np.full(len(stamps.cells), least)
    numbers = _numbers(stamps, cells)
    stamps.refuse((numbers < least) | (numbers > most) | (numbers % 1 != 0), "is not a date and time. Correct it.")
    return numbers.astype(np.int64)


def _numbers(stamps: Stamps, cells: Cells) -> Floats:
    numbers = Numbers(stamps.source, stamps.lines, cells, "time").read()
    stamps.refuse(np.isnan(numbers), "is not a whole date and time. Correct it.")
    return numbers


def _time_of_day(stamps: Stamps) -> Ints:
    """From 14:05, from 1405, or from the fraction of a day that a spreadsheet holds."""
    if stamp_kind(text_of(stamps.cells[0])):
        seconds, clock = stamps.read()
        stamps.refuse((seconds > DAY) | (clock != "elapsed"), "is not a time of day. Correct it.")
        return seconds
    numbers = _numbers(stamps, stamps.cells)
    wrong = "is not a time of day. Write it like 14:05."
    stamps.refuse(numbers < 0, wrong)
    if numbers.max() <= 1 and not np.strings.isdigit(stamps.cells).all() and np.strings.str_len(stamps.cells).max() > 5:
        return np.rint(numbers * DAY).astype(np.int64)
    hhmm = numbers.max() >= 100 or (np.strings.str_len(stamps.cells) == 4).all()
    stamps.refuse((numbers > 2400) | (numbers % 100 > 59) | (numbers % 1 != 0) | (not hhmm), wrong)
    return (numbers // 100 * 3600 + numbers % 100 * 60).astype(np.int64)


def _are_compact_dates(stamps: Stamps) -> bool:
    first = stamps.cells[0]
    return first[:2] in (b"19", b"20") and b"01" <= first[4:6] <= b"12" and bool(are_stamps(stamps.cells).all())


def _span_in(label: str) -> int | None:
    """The seconds in the unit of a label such as `Elapsed time (min)`."""
    return next(
        (SECONDS[span] for span, names in SPANS.items() if re.search(rf"(^|[ (\[])({names})($|[ )\]])", words(label))),
        None,
    )


def _is_clock(label: str, beside_date: bool) -> bool:
    """A column of clock times may as well hold a duration, or the time of the day's peak."""
    if re.search(r"duration|peak|max|min\b", words(label).replace(":min", "")):
        return False
    return beside_date or names_time(label)


def _is_odd_clock(label: str, cell: str) -> bool:
    """Such as `00:05 XYZ`. It is refused as a time; left out, it would make every row of a day midnight's."""
    return words(label) in CLOCK_NAMES and bool(re.match(r"\d\d?:\d\d", cell))


def _counts(label: str) -> bool:
    return names_time(label) or words(label) in ("days", "hours", "minutes", "seconds")
