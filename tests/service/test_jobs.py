"""Each kind of job, and how jobs are repeated, listed, cancelled and deleted."""

import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta, timezone

import pytest

from tests.service import catchment


@pytest.fixture(scope="module")
def training(api):
    dataset = api.add_dataset(catchment.record())
    request = {"kind": "training", "dataset": dataset, "flow": "flow_m3s", "rain": ["rain_mm"], "mode": "forecast"}
    return request | {"method": "dynamic_regression", "future_inputs": ["rain_mm"], "stores": False}


def test_a_sweep_needs_no_observations(api):
    trials = api.get(f"/v1/jobs/{api.run(api.sweep(4, dataset=None))}/trials")
    assert len({row["subcatchment.width"] for row in trials}) == 4
    row = trials[0]
    imperviousness, width = 40 * row["subcatchment.imperviousness"], 200 * row["subcatchment.width"]
    same = catchment.model(imperviousness=f"{imperviousness:.7g}", width=f"{width:.7g}")
    assert row["outlet.peak"] == pytest.approx(max(catchment.outflow(same).values()), rel=1e-3)


def test_a_simulation_runs_a_calibration_s_model(api, calibration):
    request = api.request(kind="simulation", model=None, calibration=calibration, parameters=None, objective=None)
    simulation = api.run(request)
    expected = api.get(f"/v1/jobs/{calibration}/result")["scores"]["validation"]["after"]["nse"]
    assert api.get(f"/v1/jobs/{simulation}/result")["scores"]["validation"]["nse"] == pytest.approx(expected)
    assert api.get(f"/v1/jobs/{simulation}/request") == request
    assert "simulation" in api.refusal("POST", "/v1/jobs", 422, json=request | {"calibration": simulation})["detail"]


def test_a_predictor_outlives_its_job(api, training):
    job = api.run(training)
    predictor = "/v1/predictors/" + api.get(f"/v1/jobs/{job}/result")["predictor"]
    api.refusal("GET", f"/v1/jobs/{job}/model.inp", 404)
    api.call("DELETE", f"/v1/jobs/{job}", 204)
    assert (api.get(predictor)["job"], api.get(predictor)["spec"]["flow"]) == (None, "flow_m3s")

    other = api.add_dataset(catchment.record(seed=1))
    rows = api.call("POST", f"{predictor}/predictions", json={"dataset": other}).json()
    flows = {row["time"]: row["value"] for row in api.get(f"/v1/datasets/{other}/series", column="flow_m3s")}
    assert list(rows[-2]) == ["time", "issued_at", "value", "unit", "outside_training_range", "warming_up"]
    assert rows[-2]["issued_at"] == rows[-3]["time"]
    assert rows[-2]["value"] == pytest.approx(flows[rows[-2]["time"]], abs=0.02)
    assert api.get(f"{predictor}/predictions", dataset=other) == rows
    wrong = {"dataset": api.add_dataset(catchment.observed())}
    assert "no column" in api.refusal("POST", f"{predictor}/predictions", 422, json=wrong)["detail"]
    api.call("DELETE", predictor, 204)
    api.refusal("GET", predictor, 404)


def test_a_predictor_of_zoned_times_keeps_the_zone_and_asks_about_plain_ones(api, training):
    zoned = api.add_dataset(re.sub(rb"(?m)^(\d{4}-\d\d-\d\d)[^,]*", rb"\1T00:00+08:00", catchment.record()))
    job = api.run(training | {"dataset": zoned})
    path = f"/v1/predictors/{api.get(f'/v1/jobs/{job}/result')['predictor']}/predictions"
    rows = api.get(path, dataset=zoned)
    assert rows[0]["time"][-9:] == rows[0]["issued_at"][-9:] == "16:00:00Z"
    local = datetime.fromisoformat(rows[5]["time"]).astimezone(timezone(timedelta(hours=8)))
    assert api.get(path, dataset=zoned, **{"from": local.isoformat()}) == rows[5:]
    lines = api.call("GET", path, params={"dataset": zoned, "format": "csv"}).text.splitlines()
    assert [line.split(",")[-1] for line in lines] == ["warming_up", *(str(row["warming_up"]).lower() for row in rows)]
    assert api.refusal("POST", path, 422, json={"dataset": training["dataset"]})["code"] == "utc_offset_needed"


def test_a_training_is_checked_at_submission(api, training):
    assert "level" in api.refusal("POST", "/v1/jobs", 422, json=training | {"flow": "level"})["detail"]


def test_a_comparison_draws_no_line_between_the_runs_of_a_calibration_by_event(api, jobs):
    first, _, last = catchment.EVENTS
    later = {"start": "2024-05-03T08:00:00", "end": "2024-05-03T11:00:00", "use": "validation"}
    by_event = api.run(api.request(events=[first, later], period="per_event", warm_up_hours=1, max_runs=2))
    storm = {"start": last["start"], "end": last["end"]}
    request = {"kind": "comparison", "jobs": [by_event, jobs["training"]], "events": [storm]}
    assert "no run covers all of this storm" in api.refusal("POST", "/v1/jobs", 422, json=request)["detail"]


def test_a_comparison_scores_swmm_beside_a_learned_model(api, jobs):
    calibration, training, comparison = map(jobs.get, ("calibration", "training", "comparison"))
    assert [model["job"] for model in api.get(f"/v1/jobs/{comparison}/result")["models"]] == [calibration, training]
    assert len({row["stage"] for row in api.get(f"/v1/jobs/{comparison}/metrics", metric="nse")}) >= 2


def test_an_idempotency_key_makes_one_job_however_often_it_is_sent(api):
    request, headers = api.sweep(2, name="once"), {"Idempotency-Key": "night of 13 May"}
    with ThreadPoolExecutor(6) as threads:
        answers = threads.map(lambda _: api.call("POST", "/v1/jobs", 202, json=request, headers=headers), range(6))
        (job,) = {answer.json()["id"] for answer in answers}
    assert [each["id"] for each in api.get("/v1/jobs", name="once")["items"]] == [job]
    assert job in api.refusal("POST", "/v1/jobs", 422, json=request | {"seed": 1}, headers=headers)["detail"]
    api.end(job)


def test_job_lists_are_filtered_and_paged_newest_first(api, calibration):
    zones = ("east", "west", "east")
    first, second, third = (api.run(api.sweep(2, labels={"list": "a=b", "zone": zone})) for zone in zones)

    def ids(label="list=a=b", **filters):
        return [job["id"] for job in api.get("/v1/jobs", label=label, **filters)["items"]]

    assert ids() == ids("list") == ids(kind="sweep", status=["succeeded", "failed"]) == [third, second, first]
    assert ids(["list", "zone=east"]) == [third, first]
    assert ids(limit=1, offset=1) == [second]
    assert ids(status="running") == ids(kind="calibration") == ids(model="other") == []
    submitted = api.get(f"/v1/jobs/{second}")["created_at"]
    assert (ids(**{"from": submitted}), ids(to=submitted)) == ([third, second], [second, first])
    assert api.get("/v1/jobs", label="list", limit=1)["total"] == 3


def test_a_cancelled_calibration_keeps_its_best_model_scored_honestly(api):
    job = api.under_way(api.submit(api.request(**catchment.ENDLESS)), trials=6)
    assert api.get(f"/v1/jobs/{job}", wait=0.05)["progress"]["runs"] > 0
    assert api.refusal("GET", f"/v1/jobs/{job}/result", 409)["code"] == "not_finished"
    api.refusal("DELETE", f"/v1/jobs/{job}", 409)
    assert api.call("POST", f"/v1/jobs/{job}/cancel").json()["cancel_requested"]
    assert api.end(job, "cancelled")["has_result"]

    result, delivered = api.get(f"/v1/jobs/{job}/result"), api.call("GET", f"/v1/jobs/{job}/model.inp").content
    scores = result["scores"]["calibration"]
    assert result["stop_reason"] == "cancelled"
    assert (
        scores["before"]["nse"]
        < scores["after"]["nse"]
        == pytest.approx(catchment.calibration_nse(delivered), abs=1e-3)
    )


def test_cancelling_a_finished_job_changes_nothing(api, calibration):
    before = api.get(f"/v1/jobs/{calibration}")
    assert api.call("POST", f"/v1/jobs/{calibration}/cancel").json() == before


def test_long_jobs_on_every_process_do_not_hold_up_a_short_one(api):
    long_jobs = [api.submit(api.request(**catchment.ENDLESS)) for _ in range(2)]
    api.run(api.sweep(2))
    for job in long_jobs:
        assert api.call("POST", f"/v1/jobs/{job}/cancel").json()["status"] == "running"
        api.end(job, "cancelled")


def test_deleting_frees_the_data_but_never_what_a_job_needs(api):
    def size():
        with closing(sqlite3.connect(api.data / "stormfit.db")) as db:
            return db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]

    request, before = api.request(max_runs=3), size()
    model = api.add_model(catchment.model(title="\n".join(["Made-up notes " * 50] * 3000)))
    job = api.run(request | {"model": model})
    assert size() > before + 4_000_000
    api.call("PUT", "/v1/published/kept", json={"job": job})
    assert job in api.refusal("DELETE", f"/v1/models/{model}", 409)["detail"]
    api.refusal("DELETE", f"/v1/datasets/{request['dataset']}", 409)
    assert "kept" in api.refusal("DELETE", f"/v1/jobs/{job}", 409)["detail"]

    for path in ("published/kept", f"jobs/{job}", f"models/{model}"):
        api.call("DELETE", f"/v1/{path}", 204)
        api.refusal("GET", f"/v1/{path}", 404)
    assert size() < before + 100_000
