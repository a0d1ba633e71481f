"""The manual's examples run, and its tables match the code."""

import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from typing import get_args

import pytest

from app.settings import PREFIX, Settings
from stormfit.api.resources import Kind
from tests.service.api import Api
from tests.service.conftest import need
from tests.service.programs import until

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / "docs" / name).read_text()


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)


def test_the_curl_examples_run(api, tmp_path):
    for program in ("bash", "curl", "jq"):
        need(program)
    shutil.copytree(ROOT / "stormfit" / "example_files", tmp_path, dirs_exist_ok=True)
    script, variables = "\n".join(blocks("api.md", "bash")), os.environ | {"URL": api.url, "no_proxy": "*"}
    ran = subprocess.run(["bash", "-euxo", "pipefail", "-c", script], cwd=tmp_path, env=variables, capture_output=True)
    assert ran.returncode == 0, ran.stderr.decode()
    assert (tmp_path / "calibrated.inp").read_bytes() != (tmp_path / "model.inp").read_bytes()


def test_every_endpoint_is_in_the_manual(api):
    paths = api.get("/openapi.json")["paths"]
    served = {f"{method.upper()} {path}" for path in paths for method in paths[path] if "{name}/" not in path}
    assert set(re.findall(r"`((?:GET|POST|PUT|DELETE) /[^` ]*)`", page("api.md") + page("operations.md"))) == served


def test_every_setting_and_metric_is_in_the_manual(api):
    defaults = dict(re.findall(rf"^\| `{PREFIX}(\w+)` \| (.*?) \|", page("operations.md"), re.MULTILINE))
    assert [name.lower() for name in defaults] == list(Settings.model_fields)
    for name, field in Settings.model_fields.items():
        assert not field.default or defaults[name.upper()] == f"`{field.default}`"
    metrics = set(re.findall(r"^# TYPE (stormfit_\w+?)(?:_created)? ", api.call("GET", "/metrics").text, re.MULTILINE))
    assert set(re.findall(r"`(stormfit_\w+)`", page("operations.md"))) == metrics


@pytest.mark.parametrize("kind", get_args(Kind))
def test_the_dashboards_addresses_and_query_give_rows_for_every_kind_of_job(api, jobs, kind):
    api.call("PUT", "/v1/published/north-trunk", json={"job": jobs[kind]})
    addresses = re.findall(r"[`g](/v1/[^`\"]+)[`\"]", page("dashboards.md"))
    assert len(addresses) == 6
    for address in addresses:
        answer = api.call("GET", address.replace("${__from}", "0").replace("${__to}", str(2**42)))
        assert len(answer.text) > 40 or ("trials" in address and kind in ("simulation", "comparison")), address
    with closing(sqlite3.connect(api.data / "stormfit.db")) as db:
        assert [row[:2] for row in db.execute(*blocks("dashboards.md", "sql"))].count(("north-trunk", "outlet")) == 1


def test_the_demo_calibrates_the_example_and_says_where_its_report_is(tmp_path):
    with Api(tmp_path, "--demo") as demo:
        said = until(lambda: re.search(r"The example (is calibrated|has no).*", (tmp_path / "out").read_text()))[0]
        before, after = map(float, re.search(r"from (\S+) to (\S+)\. ", said).groups())
        assert before < after > 0.9
        assert "<html" in demo.ready().call("GET", said.split()[-1]).text
