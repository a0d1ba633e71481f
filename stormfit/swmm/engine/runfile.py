"""Run files. The engine never sees uploaded bytes: only rows that we parsed, with no path of the upload's own."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from stormfit.errors import InputError
from stormfit.files import Blob
from stormfit.swmm.document import Block, Edits, Row, join_tokens, split_lines, split_tokens
from stormfit.swmm.engine.run import Probe
from stormfit.swmm.model import Model
from stormfit.swmm.rain import idle_rain_lines

NOT_SIMULATED = {
    "TITLE", "MAP", "COORDINATES", "VERTICES", "POLYGONS", "SYMBOLS", "LABELS", "BACKDROP", "TAGS", "PROFILES"
}  # fmt: skip
# The engine reads a longer line in pieces, and would take the second piece for a row that we never saw.
LONGEST_LINE_BYTES = 1000
LID_REPORT_COLUMN = 8
NAMES_FILES = {"OPTIONS", "FILES", "REPORT", "RAINGAGES", "TEMPERATURE", "TIMESERIES", "LID_USAGE"}
OWN_PATH = re.compile(r"(?:\S*[/\\])?(side\d+\.dat)")
AT_LINE = re.compile(r"at line (\d+) of [^:\n]*:")


def section_text(section: str, rows: Iterable[Iterable[str]]) -> str:
    return f"[{section}]\n" + "".join(join_tokens(row) + "\n" for row in rows)


def settings(options: Mapping[str, str], probes: Sequence[Probe]) -> str:
    """The end of a run file: a later option wins over the model's own."""
    reported = dict.fromkeys((f"{probe.element.upper()}S", probe.name) for probe in probes)
    # The engine takes an element named ALL or NONE for the keyword.
    rows = [(kind, "ALL" if name.upper().startswith(("ALL", "NONE")) else name) for kind, name in reported]
    return section_text("OPTIONS", {**options, "THREADS": "1"}.items()) + section_text("REPORT", rows)


class RunFile:
    """Renders a model once, then only the sections that an edit touches. Each row keeps its line number."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._own_names = {path: f"side{number}.dat" for number, path in enumerate(model.engine_files, 1)}
        self._references = {reference.row.line: reference for reference in model.references}
        self.files = {self._own_names[path]: blob for path, blob in model.engine_files.items()}
        self._blocks = model.document.blocks
        self._first_lines = [block.first_line for block in self._blocks]
        self._idle = idle_rain_lines(model)
        self._lines = [self._render(block) for block in self._blocks]
        self._parts = [self._part(block, lines) for block, lines in zip(self._blocks, self._lines, strict=True)]

    def parts(self, edits: Edits, leave_out: Iterable[int] = ()) -> list[Blob]:
        """`leave_out` holds line numbers."""
        changed: dict[int, dict[int, dict[int, str] | None]] = defaultdict(dict)
        for (line, column), token in edits.items():
            cells = changed[bisect_right(self._first_lines, line) - 1].setdefault(line, {})
            cells[column] = token  # type: ignore[index]
        for line in leave_out:
            changed[bisect_right(self._first_lines, line) - 1][line] = None
        parts = list(self._parts)
        for index, rows in changed.items():
            block, lines = self._blocks[index], list(self._lines[index])
            for line, cells in rows.items():
                lines[line - block.first_line] = _edited(lines[line - block.first_line], cells) if cells else ""
            parts[index] = self._part(block, lines)
        return parts

    def sections(self, names: Collection[str], edits: Edits) -> list[Blob]:
        return [part for block, part in zip(self._blocks, self.parts(edits), strict=True) if block.section in names]

    def series(self, keys: Iterable[str]) -> Blob:
        """A [TIMESERIES] section with only these series, by their folded names."""
        lines = ["[TIMESERIES]"]
        for key in keys:
            for first, text in self._model.series[key].pieces:
                index = bisect_right(self._first_lines, first) - 1
                at = first - self._first_lines[index]
                lines += filter(None, self._lines[index][at : at + text.count("\n") + 1])
        return Blob("\n".join([*lines, ""]).encode())

    def safe_tokens(self, section: str, row: Row) -> Sequence[str]:
        """A row as the engine may see it: empty where it only asks for a file to be written."""
        if reference := self._references.get(row.line):
            return row.with_token(reference.column, self._own_names[reference.path]).tokens
        if section == "FILES" or (section == "OPTIONS" and row.has(0, "TEMPDIR")):
            return ()
        if section == "REPORT" and not row.has(0, "AVERAGES"):
            return ()
        if section == "LID_USAGE" and len(row.tokens) > LID_REPORT_COLUMN:
            return row.with_token(LID_REPORT_COLUMN, "*").tokens
        return row.tokens

    def explain(self, message: str) -> str:
        """An engine message with the user's names for the files, and the user's text for each line that it names."""

        def own_name(match: re.Match[str]) -> str:
            path = next((path for path, name in self._own_names.items() if name == match[1]), None)
            return match[0] if path is None else self._model.side_files[path].name

        def with_line(match: re.Match[str]) -> str:
            return f"{match[0]} {' '.join(self._model.document.line(int(match[1])).split())[:200]}"

        return AT_LINE.sub(with_line, OWN_PATH.sub(own_name, message))

    def _render(self, block: Block) -> list[str]:
        if block.section in NOT_SIMULATED:
            return [""] * (block.last_line - block.first_line + 1)
        code = block.code
        if len(idle := self._idle[(self._idle > block.first_line) & (self._idle <= block.last_line)]):
            texts = code.split("\n")
            lines, is_kept = [""] * len(texts), np.ones(len(texts), bool)
            is_kept[idle - block.first_line] = False
            kept = np.flatnonzero(is_kept).tolist()
            for at, line in zip(kept, _tidied("\n".join([texts[at] for at in kept])), strict=True):
                lines[at] = line
        else:
            lines = _tidied(code)
        lines[0] = f"[{block.section}]"
        if block.section in NAMES_FILES:
            for row in block.rows_with("FILE") if block.section == "TIMESERIES" else block.rows:
                lines[row.line - block.first_line] = join_tokens(self.safe_tokens(block.section, row))
        return lines

    def _part(self, block: Block, lines: list[str]) -> Blob:
        if max(map(len, lines)) > LONGEST_LINE_BYTES // 4:
            for number, line in enumerate(lines, block.first_line):
                if len(line.encode()) > LONGEST_LINE_BYTES:
                    detail = f"Line {number} is longer than the {LONGEST_LINE_BYTES} bytes that SWMM reads. Split it."
                    raise InputError(detail, "broken_model")
        return Blob("\n".join([*lines[block.first_line == 0 :], ""]).encode())


def _edited(line: str, cells: Mapping[int, str]) -> str:
    tokens = split_tokens(line) if '"' in line else line.split(" ")
    return join_tokens([cells.get(column, token) for column, token in enumerate(tokens)]) if line else ""


def _tidied(code: str) -> list[str]:
    """Each line's tokens, one space apart."""
    lines = list(map(" ".join, split_lines(code)))
    for at, text in enumerate(code.split("\n") if '"' in code else ()):
        if '"' in text:
            lines[at] = join_tokens(split_tokens(text))
    return lines
