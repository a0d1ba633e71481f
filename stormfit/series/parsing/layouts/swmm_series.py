"""SWMM's time series and calibration files.

A row is `date time value`, `days time value` from the model's start, or `time value` on the day of the row before. In a
calibration file, a line of one word names the element of the rows below it.
"""

import re
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from stormfit.arrays import Ints
from stormfit.series.labels import name_and_unit, stated_unit
from stormfit.series.parsing.cells import cells_of
from stormfit.series.parsing.layouts.swmm_text import split_lines
from stormfit.series.parsing.limits import MAX_COLUMNS, check_limit
from stormfit.series.parsing.numbers import Numbers
from stormfit.series.parsing.source import RawSeries, Source
from stormfit.series.parsing.stamps import Stamps
from stormfit.series.units import DAY

DATE = r"(?:0?\d|1[0-2]|[A-Za-z]{3})[-/]\d\d?[-/]\d{4}"
DECIMAL = r"(?:\d{1,6}(?:\.\d*)?|\.\d+)"
TIME = rf"(?:\d{{1,6}}:\d\d?(?::\d\d?)?|{DECIMAL})"
ROW = re.compile(rf"(?:(?:{DATE}|\d{{1,5}}(?:\.\d*)?) )?{TIME} [-+]?[\d.]+(?:[eE][-+]?\d+)?")
DAY_FIRST = re.compile(r"\n[ \t]*(?:1[3-9]|[23]\d)[-/]\d\d?[-/]\d{4}")
NUMERIC_DATE = re.compile(r"(\d+)[-/](\d+)")


@dataclass
class ElementRows:
    element: str | None
    lines: list[int] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    """A day, a time and a value for each line."""


def recognises(source: Source) -> bool:
    rows = [words for _, words in islice(split_lines(source.head), 20)]
    data = [words for words in rows if len(words) > 1]
    if not data or any(len(words) == 1 and "," in words[0] for words in rows):
        return False
    return all(ROW.fullmatch(" ".join(words)) for words in data[:3]) and not DAY_FIRST.search(source.text)


def read(source: Source) -> list[RawSeries]:
    blocks, day = [ElementRows(None)], "0"
    for line, words in split_lines(source.text.split("\n")):
        if len(words) == 1 and not re.fullmatch(rf"{DATE}|\d+:[\d:]+", words[0]):
            blocks.append(ElementRows(words[0][:200].strip('"')))
            check_limit(source.where(), len(blocks) - 1, MAX_COLUMNS, "elements")
            day = "0"
        elif len(words) in (2, 3):
            day = words[0] if len(words) == 3 else day
            blocks[-1].lines.append(line)
            blocks[-1].words += day, words[-2], words[-1]
        else:
            raise source.error(line, "a row of a SWMM data file is `date time value` or `time value`. Correct it.")
    return [_reading(source, block) for block in blocks if block.lines]


def _reading(source: Source, block: ElementRows) -> RawSeries:
    lines = np.array(block.lines)
    days, times, values = (block.words[place::3] for place in range(3))
    dated = not re.fullmatch(DECIMAL, days[0])
    if dated:
        midnights, _ = Stamps(source, lines, cells_of(days)).read(day_first=False)
        _warn_if_doubtful(source, days)
    else:
        midnights = _spans(source, lines, days, DAY)
    label = block.element or "value"
    name = name_and_unit(label)[0]
    if block.element and name != block.element:
        block.element = None  # A heading such as Flow(L/s), not an element.
    numbers = Numbers(source, lines, cells_of(values), name).read()
    seconds = midnights + _spans(source, lines, times, 3600)
    is_plain_name = block.element and not label.endswith((")", "]"))  # An element may be called `out_cfs`.
    unit = None if is_plain_name else stated_unit(label)
    return RawSeries(source, name, lines, seconds, numbers, unit, block.element, "model" if dated else "elapsed")


def _spans(source: Source, lines: Ints, words: list[str], seconds: int) -> Ints:
    """From `h:mm:ss`, or from a decimal count of so many seconds."""
    spans = dict.fromkeys(words, 0)
    for word in spans:
        if not re.fullmatch(TIME if seconds < DAY else r"\d{1,5}(\.\d*)?|\.\d+", word):
            detail = f"{word[:40]!r} is not a time, or not in the form of the first row. Correct it."
            raise source.error(int(lines[words.index(word)]), detail)
        spans[word] = round(sum(float(part) * seconds / 60**place for place, part in enumerate(word.split(":"))))
    return np.array([spans[word] for word in words], np.int64)


def _warn_if_doubtful(source: Source, days: list[str]) -> None:
    pairs = [(int(match[1]), int(match[2])) for day in set(days) if (match := NUMERIC_DATE.match(day))]
    if any(month != day for month, day in pairs) and all(day <= 12 for _, day in pairs):
        detail = (
            "the dates were read month first, as SWMM reads them. If they are day first, add a row of column names."
        )
        source.warn(None, detail, "month_first")
