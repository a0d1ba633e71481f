"""`python -m tests.swmm.test_docs` writes the table of parameters again."""

import re
from math import isinf
from pathlib import Path

from stormfit.study.review import CODES
from stormfit.swmm.catalogue.entries import ENTRIES, FLOW

DOCS = Path(__file__).parents[2] / "docs"
TABLE = re.compile(r"^\| Name \| Section.*?\n(?!\|)", re.MULTILINE | re.DOTALL)


def table():
    lines = ["| Name | Section, field | Unit, SI | Unit, US | Span | Typical, SI | Limits |", "|---" * 7 + "|"]
    for entry in ENTRIES:
        units = ["flow unit"] * 2 if entry.units is FLOW else [unit or "" for unit in entry.units[:2]]
        span = ("{:+g} to {:+g}" if entry.mode == "offset" else "×{:g} to ×{:g}").format(*entry.span)
        span += f"; from 0, to {entry.from_zero:g}" * bool(entry.from_zero)
        low, high = entry.limits
        least = "above 0" if 0 < low < 0.01 else f"{low:g}"
        limits = "" if isinf(low) else f"{least} to {high:g}" if not isinf(high) else least if low else "0 or more"
        typical = "{:g} to {:g}".format(*entry.typical) if entry.typical else ""
        cells = [f"`{entry.name}`", f"{entry.section}, {entry.column + 1}", *units, span, typical, limits]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def test_the_table_of_parameters_is_the_catalogue():
    assert TABLE.search((DOCS / "parameters.md").read_text("utf-8"))[0] == table(), __doc__


def test_every_check_is_documented():
    text = (DOCS / "models.md").read_text("utf-8")
    assert sorted(re.findall(r"^\| `(\w+)` \|", text[text.index("## Checks") :], re.MULTILINE)) == sorted(CODES)


if __name__ == "__main__":
    page = DOCS / "parameters.md"
    page.write_text(TABLE.sub(lambda _: table(), page.read_text("utf-8")), "utf-8")
