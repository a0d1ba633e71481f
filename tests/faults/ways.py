"""The two ways in, behind one call. The cases are made up."""

import json
from dataclasses import dataclass
from pathlib import Path

from typer.testing import CliRunner

from app.cli import cli

CASES = Path(__file__).parent / "cases"


class Refused(Exception):
    def __init__(self, problem):
        super().__init__(problem["detail"])
        self.code = problem["code"]


@dataclass
class Answer:
    result: dict
    model: bytes

    @property
    def values(self):
        return {each["id"]: each["value"] for each in self.result["parameters"]}

    @property
    def warnings(self):
        return {each["code"]: each["detail"] for each in self.result["warnings"]}

    @property
    def nse(self):
        return min(each["after"]["nse"] for each in self.result["scores"].values())


def files_of(case):
    """The model, the readings and the spec."""
    folder = case if isinstance(case, Path) else CASES / case
    spec = json.loads(path.read_text()) if (path := folder / "spec.json").exists() else {}
    return folder / "model.inp", next(each for each in folder.iterdir() if each.suffix in (".csv", ".dat")), spec


def stormfit(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


class Command:
    def __init__(self, folder):
        self.folder = folder

    def _answer(self, case, fields, *options):
        model, observed, spec = files_of(case)
        (self.folder / "asked.json").write_text(json.dumps(spec | fields))
        ran = stormfit("calibrate", model, observed, "--spec", self.folder / "asked.json", "--json", *options)
        if ran.exit_code:
            raise Refused(json.loads(ran.stdout))
        return json.loads(ran.stdout)

    def calibrate(self, case, **fields):
        result = self._answer(case, fields, "--out", self.folder / "out", "--processes", 1)
        return Answer(result, (self.folder / "out" / "calibrated.inp").read_bytes())

    def propose(self, case, **fields):
        return self._answer(case, fields, "--propose")


class Http:
    def __init__(self, api):
        self.api = api

    def request(self, case, **fields):
        model, observed, spec = files_of(case)
        dataset = self.api.add_dataset(observed.read_bytes(), observed.name)
        return (
            {"kind": "calibration", "model": self.api.add_model(model.read_bytes()), "dataset": dataset} | spec | fields
        )

    def post(self, path, request):
        if not (response := self.api.http.post(path, json=request)).is_success:
            assert response.status_code in (413, 422)
            raise Refused(response.json())
        return response.json()

    def run(self, request):
        self.job = self.api.end(self.post("/v1/jobs", request)["id"])["id"]
        path = f"/v1/jobs/{self.job}"
        return Answer(self.api.get(f"{path}/result"), self.api.call("GET", f"{path}/model.inp").content)

    def calibrate(self, case, **fields):
        return self.run(self.request(case, **fields))

    def propose(self, case, **fields):
        return self.post("/v1/proposals", self.request(case, **fields))["spec"]
