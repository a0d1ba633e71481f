"""Schemathesis sends what the OpenAPI document allows and what it does not."""

import os
from datetime import datetime

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 8))

schemathesis.openapi.format("date-time-local", st.datetimes().map(datetime.isoformat))


@pytest.fixture(scope="module")
def stored(api, jobs):
    """With made-up ids alone, nearly every answer would be 404."""
    job = api.get(f"/v1/jobs/{jobs['calibration']}")
    api.call("PUT", "/v1/published/fuzzed", json={"job": job["id"]})
    predictor = api.get(f"/v1/jobs/{jobs['training']}/result")["predictor"]
    return {
        "jobs": job["id"],
        "models": job["model"],
        "datasets": job["dataset"],
        "predictors": predictor,
        "published": "fuzzed",
    }


@pytest.fixture(scope="module")
def document(api):
    return schemathesis.openapi.from_dict(api.get("/openapi.json"))


def test_no_answer_is_a_500_or_outside_the_schema(api, document, stored):
    operations = [each.ok() for each in document.get_all_operations()]
    assert len(operations) > 40
    for operation in operations:

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode))
        def send(case):
            case.call_and_validate(api.url, checks=CHECKS)
            if case.path_parameters and case.method != "DELETE":
                case.path_parameters = dict.fromkeys(case.path_parameters, stored[case.path.split("/")[2]])
                for values in (case.query, case.body):
                    if isinstance(values, dict) and "dataset" in values:
                        values["dataset"] = stored["datasets"]
                case.call_and_validate(api.url, checks=CHECKS)

        send()


def test_the_answers_for_every_kind_of_job_fit_the_schema(api, document, jobs):
    for job in jobs.values():
        for part in ("", "/request", "/result", "/metrics", "/trials", "/series"):
            document["/v1/jobs/{id}" + part]["GET"].validate_response(api.call("GET", f"/v1/jobs/{job}{part}"))
