"""One text file or worksheet, and the series that a reader finds in it."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property

from stormfit.arrays import Floats, Ints
from stormfit.errors import InputError
from stormfit.files import Upload, encoding_of
from stormfit.schema import Notice
from stormfit.series.dataset import Clock, Stamp
from stormfit.series.options import ReadOptions
from stormfit.series.parsing.limits import MAX_ROWS, check_limit

HEAD_LINES = 1000
"""The data must begin within this many lines."""
LOOKALIKES = {"\r\n": "\n", "\r": "\n", "\ufeff": "", "\x1a": "", "\u2212": "-"} | dict.fromkeys(
    "\0\xa0\u202f\u2009", " "
)
FULL_WIDTH = re.compile("[\uff08\uff09\uff0d-\uff1a\uff21-\uff5a]+")
"""Brackets, digits and letters as East Asian keyboards type them."""


@dataclass
class Source:
    name: str
    text: str
    options: ReadOptions
    sheet: str | None = None
    warnings: list[Notice] = field(default_factory=list)

    def __post_init__(self) -> None:
        for odd, plain in LOOKALIKES.items():
            if odd[0] in self.text:
                self.text = self.text.replace(odd, plain)
        check_limit(self.where(), self.text.count("\n"), MAX_ROWS, "lines")
        if not self.text.isascii():
            text = FULL_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), self.text)
            self.text = unicodedata.normalize("NFC", text)

    @classmethod
    def decode(cls, file: Upload, options: ReadOptions) -> "Source":
        encoding = encoding_of(file.data)
        text = file.data.decode(encoding, "replace") if encoding else None
        if text is None or "\0" in text[:2]:  # Binary, or UTF-16 without its mark.
            raise InputError(f"{file.name} is neither text nor a workbook. Save it as CSV in UTF-8, or as .xlsx.")
        return cls(file.name, text, options)

    @cached_property
    def head(self) -> list[str]:
        """The first lines, which tell the layout."""
        return self.text[:1_000_000].split("\n", HEAD_LINES)[:HEAD_LINES]

    def where(self, line: int | None = None) -> str:
        if self.sheet is None:
            return self.name + (f", line {line}" if line else "")
        return f"{self.name}, sheet {self.sheet!r}" + (f", row {line}" if line else "")

    def error(self, line: int | None, detail: str, code: str | None = None) -> InputError:
        return InputError(f"{self.where(line)}: {detail}", code)

    def warn(self, line: int | None, detail: str, code: str) -> None:
        self.warnings.append(Notice(code=code, detail=f"{self.where(line)}: {detail}"))


@dataclass(frozen=True)
class RawSeries:
    """A series as it stands in its file: unsorted, and with any repeats."""

    source: Source
    name: str
    lines: Ints
    seconds: Ints
    values: Floats
    unit: str | None = None
    site: str | None = None
    clock: Clock = "model"
    stamp: Stamp | None = None
