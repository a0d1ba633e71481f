"""`python -m tests.calibration.test_docs` writes the tables of the spec's fields again."""

import json
import re
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.spec import CalibrationSpec
from stormfit.example import example
from stormfit.series.read import read_dataset
from stormfit.study.spec import StudySpec
from stormfit.swmm.model import read_model

MODULES = [import_module(f"stormfit.{name}.spec") for name in ("study", "parameters", "sensitivity", "calibration")]
SPECS = {name: each for module in MODULES for name, each in vars(module).items()}
ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "spec.md"
TABLE = re.compile(r"<!-- (\w+) -->\n(\|.*\n)*")


def choices(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [each for inner in get_args(annotation) for each in choices(inner)]


def table(match):
    model, lines = SPECS[match[1]], [f"<!-- {match[1]} -->", "| Field | Default | Meaning |", "|---|---|---|"]
    inherited = StudySpec.model_fields if StudySpec in model.__bases__ else {}
    for name, field in model.model_fields.items():
        if name not in inherited and not (name == "name" and choices(field.annotation)):
            plain = field.default not in (None, [], {}) and not isinstance(field.default, BaseModel)
            default = "Required" if field.is_required() else f"`{json.dumps(field.default)}`" if plain else ""
            words = ", ".join(f"`{each}`" for each in choices(field.annotation))
            lines.append(f"| `{name}` | {default} | {words and f'{words}. '}{' '.join(field.description.split())} |")
    return "\n".join(lines) + "\n"


def test_the_tables_are_the_code():
    text = PAGE.read_text("utf-8")
    assert TABLE.sub(table, text) == text, __doc__


def test_the_example_spec_runs(host):
    (model, observed, _), text = example(), re.search(r"```json\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1]
    spec = CalibrationSpec.model_validate_json(text)
    assert calibrate(read_model(model), read_dataset([observed]), spec, host).result.acceptance == "pass"


def test_the_library_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "architecture.md").read_text("utf-8"), re.DOTALL)[1], {})
    assert float(capsys.readouterr().out) > 0.99


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], page.name


if __name__ == "__main__":
    PAGE.write_text(TABLE.sub(table, PAGE.read_text("utf-8")), "utf-8")
