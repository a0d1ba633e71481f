"""Filters give the rows that were meant, or a refusal."""

import re
from datetime import timedelta

import pytest

from tests.service import catchment

MAIN_MODELS = {"calibration": "after", "simulation": "simulated", "sweep": "best", "training": "predicted"}


@pytest.mark.parametrize("kind", [*MAIN_MODELS, "comparison"])
def test_after_names_the_main_model_of_any_job(api, jobs, kind):
    job = f"/v1/jobs/{jobs[kind]}"
    name = MAIN_MODELS.get(kind) or api.get(f"{job}/result")["models"][0]["label"]
    for part, column in (("series", "series"), ("metrics", "stage")):
        own = [row for row in api.get(f"{job}/{part}") if row[column] == name]
        after = api.get(f"{job}/{part}", **{column: "after"})
        assert own and own == api.get(f"{job}/{part}", **{column: name})
        assert [(row[column], row["value"]) for row in after] == [("after", row["value"]) for row in own]


def test_every_route_refuses_an_unknown_query_parameter_and_names_its_own(api):
    for path, operations in api.get("/openapi.json")["paths"].items():
        for method, operation in operations.items():
            detail = api.refusal(method, re.sub(r"{\w+}", "x", path) + "?guage=outlet", 422)["detail"]
            names = [each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"]
            assert detail.startswith("guage: ") and all(name in detail for name in names or ["none"]), (method, path)


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("series?gauge=outlt", "'outlet'"),
        ("series?gauge=", "'outlet'"),
        ("series?series=afer", "'after'"),
        ("series?gauge=outlet&gauge=other", "only one"),
        ("series?from=2024-05-02&to=2024-05-01", "later"),
        ("series?from=2024-05-02%2B08:00", "ISO 8601"),
        ("metrics?metric=NSE", "'nse'"),
        ("metrics?use=validaton", "'validation'"),
        ("metrics?stage=calibrated", "'after'"),
        ("metrics?event=storm-99", "no event"),
    ],
)
def test_a_filter_that_can_match_nothing_is_refused(api, calibration, query, named):
    assert named in api.refusal("GET", f"/v1/jobs/{calibration}/{query}", 422)["detail"]


@pytest.mark.parametrize("query", ["series?series=before", "metrics?use=test", "series?series=rain&gauge=outlet"])
def test_a_value_that_other_jobs_have_gives_no_rows(api, jobs, query):
    assert api.call("GET", f"/v1/jobs/{jobs['simulation']}/{query}").json() == []


@pytest.mark.parametrize("path", ["models", "datasets", "calibrations"])
def test_an_unknown_form_field_is_refused(api, path):
    refusal = api.refusal("POST", f"/v1/{path}", 422, files={"modle": ("model.inp", catchment.model())})
    assert refusal["detail"].startswith("modle: There is no such field")


@pytest.fixture(scope="module")
def zoned(api):
    """Readings that are stamped at UTC+8, and the addresses that give them back."""
    dataset = api.add_dataset(re.sub(rb"(?<=:00),", b"+08:00,", catchment.observed_with_rain()))
    job = api.run(api.request(dataset=dataset, utc_offset=8, max_runs=2))
    api.call("PUT", "/v1/published/taipei", json={"job": job})
    training = {"kind": "training", "dataset": dataset, "flow": "outlet", "rain": ["rain_mm"], "stores": False}
    training |= {"method": "dynamic_regression", "test_from": "2024-05-02T12:00:00"}
    local, in_utc = api.run(training | {"utc_offset": 8}), api.run(training)
    comparison = api.run({"kind": "comparison", "jobs": [job, local]})
    owners = ["published/taipei", *(f"jobs/{id}" for id in (job, local, in_utc, comparison))]
    return [f"/v1/datasets/{dataset}/series?column=outlet", *(f"/v1/{at}/series?series=observed" for at in owners)]


@pytest.mark.parametrize(
    "period",
    [
        "from=2024-05-03T03:00:00%2B08:00&to=2024-05-03T03:10:00%2B08:00",
        "from=2024-05-03T03:00:00.000+08:00&to=2024-05-03T03:10+08",
        "from=2024-05-03 03:00 %2B0800&to=2024-05-03+03:10+0800",
        "from=2024-05-02T19:00:00Z&to=2024-05-02T14:10:00-05:00",
    ],
)
def test_a_zoned_time_is_the_same_instant_on_a_job_as_on_its_dataset(api, zoned, period):
    expected = [catchment.readings()[catchment.START + timedelta(hours=51, minutes=at)] for at in (0, 5, 10)]
    for address in zoned:
        assert [row["value"] for row in api.call("GET", f"{address}&{period}").json()] == expected, address


def test_plain_times_and_milliseconds_stay_on_the_clock_of_the_rows(api, zoned):
    for moment in ("2024-05-01T03:00:00", 1714532400000):
        for address in zoned[:3]:
            (row,) = api.call("GET", f"{address}&from={moment}&to={moment}").json()
            assert row["time"].startswith("2024-05-01T03:00:00")


@pytest.mark.parametrize("name", ["from", "to"])
def test_an_offset_is_refused_where_the_clock_s_own_is_unknown(api, calibration, name):
    for owner in (f"jobs/{calibration}", f"datasets/{api.add_dataset(catchment.observed())}"):
        refusal = api.refusal("GET", f"/v1/{owner}/series?{name}=2024-05-01T05:00:00+02:00", 422)
        assert (refusal["code"], refusal["detail"].split(":")[0]) == ("utc_offset_needed", name)
