"""An .inp file, read by the engine's rules and written back without loss."""

import codecs
import re
import string
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from stormfit.errors import InputError, LimitError
from stormfit.files import encoding_of

# The engine knows a header by how it starts, and takes the first match.
SECTIONS = {
    "TITLE": "TITLE", "OPTION": "OPTIONS", "FILE": "FILES", "RAINGAGE": "RAINGAGES", "TEMPERATURE": "TEMPERATURE",
    "EVAP": "EVAPORATION", "SUBCATCHMENT": "SUBCATCHMENTS", "SUBAREA": "SUBAREAS", "INFIL": "INFILTRATION",
    "AQUIFER": "AQUIFERS", "GROUNDWATER": "GROUNDWATER", "SNOWPACK": "SNOWPACKS", "JUNC": "JUNCTIONS",
    "OUTFALL": "OUTFALLS", "STORAGE": "STORAGE", "DIVIDER": "DIVIDERS", "CONDUIT": "CONDUITS", "PUMP": "PUMPS",
    "ORIFICE": "ORIFICES", "WEIR": "WEIRS", "OUTLET": "OUTLETS", "XSECT": "XSECTIONS", "TRANSECT": "TRANSECTS",
    "LOSS": "LOSSES", "CONTROL": "CONTROLS", "POLLUT": "POLLUTANTS", "LANDUSE": "LANDUSES", "BUILDUP": "BUILDUP",
    "WASHOFF": "WASHOFF", "COVERAGE": "COVERAGES", "INFLOW": "INFLOWS", "DWF": "DWF", "PATTERN": "PATTERNS",
    "RDII": "RDII", "HYDROGRAPH": "HYDROGRAPHS", "LOADING": "LOADINGS", "TREATMENT": "TREATMENT", "CURVE": "CURVES",
    "TIMESERIES": "TIMESERIES", "REPORT": "REPORT", "COORDINATE": "COORDINATES", "VERTICES": "VERTICES",
    "POLYGON": "POLYGONS", "LABEL": "LABELS", "SYMBOL": "SYMBOLS", "BACKDROP": "BACKDROP", "TAG": "TAGS",
    "PROFILE": "PROFILES", "MAP": "MAP", "LID_CONTROL": "LID_CONTROLS", "LID_USAGE": "LID_USAGE", "GWF": "GWF",
    "ADJUSTMENT": "ADJUSTMENTS", "EVENT": "EVENTS", "STREET": "STREETS", "INLET_USAGE": "INLET_USAGE",
    "INLET": "INLETS",
}  # fmt: skip
MOST_TOKENS = 40
MOST_HEADERS = 100_000
LARGEST_NUMBER = 1e40
HEADER = re.compile(r'\n[ \t\r\ufeff]*"?\[([^ \t\r\n;]*)')
TOKEN = re.compile(r'"([^"]*)"?|([^ \t\r]+)')
COMMENT = re.compile(r";.*")
PYTHON_ONLY_SPACES = "\x0b\x0c\x1c\x1d\x1e\x1f"
UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)

Cell = tuple[int, int]
"""A line number and the position of a token on that line."""
Edits = Mapping[Cell, str]


def fold(name: str) -> str:
    """A name as the engine compares it: case counts only outside a-z."""
    return name.upper() if name.isascii() else name.translate(UPPER)


def keyword(token: str, words: Iterable[str]) -> str | None:
    """The first of `words` that the token starts with, in any case. The engine skips spaces inside the quotes."""
    token = fold(token).lstrip(" ")
    for word in words:
        if token.startswith(word):
            return word
    return None


def join_tokens(tokens: Iterable[str]) -> str:
    return " ".join(f'"{token}"' if not token or " " in token or "\t" in token or "\r" in token else token
                    for token in tokens)  # fmt: skip


def split_tokens(code: str) -> list[str]:
    return [quoted or plain for quoted, plain in TOKEN.findall(code)]


def without_comments(text: str) -> str:
    """A NUL ends a line for the engine, as a semicolon does."""
    text = text.replace("\0", ";")
    end = text.find("\n", text.rfind(";") + 1)  # Comments often only head a long table.
    return COMMENT.sub("", text) if end < 0 else COMMENT.sub("", text[:end]) + text[end:]


def is_plain(code: str) -> bool:
    """Whether `str.split` finds the same tokens as the engine, which is several times quicker than a pattern."""
    return code.isascii() and not any(map(code.__contains__, '"' + PYTHON_ONLY_SPACES))


def split_lines(code: str) -> Iterator[list[str]]:
    lines = code.split("\n")
    if is_plain(code):
        return map(str.split, lines)
    if any(map(code.__contains__, PYTHON_ONLY_SPACES)):
        return map(split_tokens, lines)
    return (line.split() if line.isascii() and '"' not in line else split_tokens(line) for line in lines)


class Row(NamedTuple):
    line: int
    tokens: Sequence[str]

    @property
    def key(self) -> str:
        return fold(self.tokens[0])

    def token(self, column: int, default: str = "") -> str:
        return self.tokens[column] if column < len(self.tokens) else default

    def has(self, column: int, *words: str) -> bool:
        return keyword(self.token(column), words) is not None

    def number(self, column: int, default: float | None = None) -> float:
        """`default` stands in for a token that is absent or `*`."""
        if default is not None and self.token(column, "*") == "*":
            return default
        try:
            if abs(number := float(self.token(column))) < LARGEST_NUMBER:
                return number
        except ValueError:
            pass
        detail = f"Line {self.line}: field {column + 1} should be a number, not {self.token(column)[:40]!r}."
        raise InputError(detail, "broken_model")

    def with_token(self, column: int, token: str) -> "Row":
        return Row(self.line, [*self.tokens[:column], token, *self.tokens[column + 1 :]])


@dataclass(frozen=True)
class Block:
    """A header line and all that follows it, up to the next header."""

    section: str
    first_line: int
    text: str

    @cached_property
    def last_line(self) -> int:
        return self.first_line + self.text.count("\n")

    @cached_property
    def code(self) -> str:
        """The text without its comments, and with an empty line for its header."""
        return without_comments(self.text[self.text.index("\n") :]) if "\n" in self.text else ""

    @cached_property
    def rows(self) -> list[Row]:
        lines = enumerate(split_lines(self.code), self.first_line)
        return [Row(number, tokens[:MOST_TOKENS]) for number, tokens in lines if tokens]

    def rows_with(self, word: str) -> list[Row]:
        """The rows that hold an upper-case word in any case, without the cost of parsing the others."""
        if not (word[0] in self.code or word[0].lower() in self.code) or word not in self.code.upper():
            return []
        lines = enumerate(self.code.split("\n"), self.first_line)
        return [Row(number, split_tokens(line)[:MOST_TOKENS]) for number, line in lines if word in line.upper()]


@dataclass(frozen=True)
class Document:
    text: str
    """With LF, or CR LF, at the end of each line."""
    codec: str = "utf-8"
    cr_only: bool = False
    _rows: dict[tuple[str, ...], list[Row]] = field(default_factory=dict, init=False, repr=False, compare=False)
    _named: dict[tuple[str, ...], dict[str, Row]] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def parse(cls, data: bytes) -> Self:
        codec = encoding_of(data) or "latin-1"  # The engine reads bytes, and latin-1 keeps any.
        if codec == "utf_16":
            codec = "utf-16-be" if data.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
        text = data.decode(codec)
        cr_only = "\n" not in text and "\r" in text
        return cls(text.replace("\r", "\n") if cr_only else text, codec, cr_only)

    def to_bytes(self) -> bytes:
        return (self.text.replace("\n", "\r") if self.cr_only else self.text).encode(self.codec)

    def to_readable_bytes(self) -> bytes:
        """The user's bytes, unless the stock engine would misread them: a BOM, UTF-16, or CR alone at line ends."""
        return self.text.removeprefix("\ufeff").encode("utf-8" if "16" in self.codec else self.codec)

    @cached_property
    def blocks(self) -> list[Block]:
        """What stands before the first header is title, with a line 0 for its header."""
        text = "\n" + self.text
        blocks, section, start, line = [], "TITLE", 0, 0
        for header in HEADER.finditer(text):
            blocks.append(Block(section, line, text[start : header.start()]))
            if len(blocks) > MOST_HEADERS:
                raise LimitError(f"The model has over {MOST_HEADERS:,} section headers. Join the sections of one name.")
            start, line = header.start() + 1, blocks[-1].last_line + 1
            if not (known := keyword(header[1], SECTIONS)):
                detail = f"Line {line}: SWMM has no section [{header[1][:40]}. Correct its name or remove the section."
                raise InputError(detail, "broken_model")
            section = SECTIONS[known]
        return [*blocks, Block(section, line, text[start:])]

    def blocks_of(self, *sections: str) -> list[Block]:
        return [block for block in self.blocks if block.section in sections]

    def rows(self, *sections: str) -> list[Row]:
        """Kept for the next caller, as `named` is, so do not change the answer."""
        if sections not in self._rows:
            self._rows[sections] = [row for block in self.blocks_of(*sections) for row in block.rows]
        return self._rows[sections]

    def named(self, *sections: str) -> dict[str, Row]:
        """Rows by their folded first token. As in the engine, a repeated row wins over the earlier one."""
        if sections not in self._named:
            self._named[sections] = {row.key: row for row in self.rows(*sections)}
        return self._named[sections]

    def count(self, *sections: str) -> int:
        """Of rows, without the cost of keeping them."""
        return sum(sum(map(bool, map(str.strip, block.code.split("\n")))) for block in self.blocks_of(*sections))

    def line(self, number: int) -> str:
        block = next((block for block in self.blocks if number <= block.last_line), None)
        return block.text.split("\n")[number - block.first_line].rstrip("\r") if block else ""

    def grouped(self, section: str) -> dict[str, list[Row]]:
        """For sections in which an element has several rows."""
        groups = defaultdict(list)
        for row in self.rows(section):
            groups[row.tokens[0]].append(row)
        folded: dict[str, list[Row]] = {}
        for name, rows in groups.items():
            folded[fold(name)] = sorted(folded[fold(name)] + rows) if fold(name) in folded else rows
        return folded

    def edited(
        self, edits: Edits, drop: Collection[int] = (), insert: Mapping[int, Iterable[Iterable[str]]] | None = None
    ) -> Self:
        """With tokens replaced, lines dropped and rows inserted after given lines. Every other byte stays."""
        if not (edits or drop or insert):
            return self
        lines: list[str | None] = [None, *self.text.split("\n")]
        for (line, column), token in edits.items():
            text = lines[line] or ""
            span = list(TOKEN.finditer(without_comments(text)))[column]
            lines[line] = text[: span.start()] + join_tokens([token]) + text[span.end() :]
        for line in drop:
            lines[line] = None
        end = "\r" if "\r\n" in self.text[:4096] else ""
        for line, rows in (insert or {}).items():
            kept = [] if (own := lines[line]) is None else [own.removesuffix(end) + end]
            if added := [join_tokens(row) + end for row in rows]:
                lines[line] = "\n".join(kept + added) + "\n" * (line == len(lines) - 1)
        return replace(self, text="\n".join(text for text in lines if text is not None))

    def extended(self, section: str, rows: Sequence[Iterable[str]]) -> Self:
        """With rows added at the end of a section, which is itself added if the model has none."""
        if not rows:
            return self
        if blocks := self.blocks_of(section):
            last = blocks[-1].first_line + blocks[-1].text.rstrip().count("\n")
            return self.edited({}, insert={last: rows})
        return self.edited({}, insert={self.blocks[-1].last_line: [[f"[{section}]"], *rows]})
