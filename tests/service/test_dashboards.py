"""What Grafana, Power BI and Prometheus read."""

import csv
import io
from datetime import UTC, datetime

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.service import catchment

GRAFANA = "https://grafana.example.org"


@pytest.mark.parametrize(
    ("part", "columns"),
    [
        ("series", ["time", "gauge", "series", "value", "unit"]),
        ("metrics", ["gauge", "event", "use", "stage", "metric", "value", "unit"]),
        ("trials", ["number", "status", "objective", "error", "subcatchment.imperviousness", "subcatchment.width"]),
    ],
)
def test_json_and_csv_hold_the_same_flat_rows(api, calibration, part, columns):
    rows = api.get(f"/v1/jobs/{calibration}/{part}")
    answer = api.call("GET", f"/v1/jobs/{calibration}/{part}?format=csv")
    assert answer.headers["content-type"] == "text/csv; charset=utf-8"
    assert list(rows[0])[: len(columns)] == columns
    as_text = [{name: "" if value is None else str(value) for name, value in row.items()} for row in rows]
    assert list(csv.DictReader(io.StringIO(answer.text))) == as_text


def test_the_observed_series_is_the_upload(api, calibration):
    rows = api.get(f"/v1/jobs/{calibration}/series", gauge="outlet", series="observed")
    assert len(rows) > 200
    assert all(row["value"] == catchment.readings()[datetime.fromisoformat(row["time"])] for row in rows)
    assert {row["unit"] for row in rows} == {"L/s"}


def test_from_and_to_take_iso_or_epoch_milliseconds(api, calibration):
    def times(start, end):
        rows = api.call("GET", f"/v1/jobs/{calibration}/series?series=after&from={start}&to={end}").json()
        return [row["time"][11:16] for row in rows]

    epoch = int(datetime(2024, 5, 1, 3, tzinfo=UTC).timestamp() * 1000)
    assert times("2024-05-01T03:00:00", "2024-05-01T03:10:00.000Z") == ["03:00", "03:05", "03:10"]
    assert times(epoch, epoch + 600_000) == ["03:00", "03:05", "03:10"]
    assert times("2024-05-01 03:00", "2024-05-01T0305") == ["03:00", "03:05"]
    assert "from" in api.refusal("GET", f"/v1/jobs/{calibration}/series?from=yesterday", 422)["detail"]


def test_thinning_keeps_the_peak(api, calibration):
    whole = api.get(f"/v1/jobs/{calibration}/series", series="after")
    thinned = api.get(f"/v1/jobs/{calibration}/series", series="after", max_points=20)
    assert len(thinned) <= 20 < len(whole)
    assert max(whole, key=lambda row: row["value"]) in thinned


def test_a_dataset_s_gaps_are_null_and_its_zone_is_shown(api):
    dataset = api.add_dataset(
        b"time,flow (L/s)\n2024-05-01T02:00+02:00,1.5\n2024-05-01T02:05+02:00,\n2024-05-01T02:10+02:00,-2\n"
    )
    assert api.get(f"/v1/datasets/{dataset}/series") == [
        {"time": f"2024-05-01T00:{minute}:00Z", "column": "flow", "value": value, "unit": "L/s"}
        for minute, value in (("00", 1.5), ("05", None), ("10", -2))
    ]


def test_a_spreadsheet_will_not_run_a_gauge_s_name(api):
    job = api.run(api.sweep(2, gauges=[catchment.GAUGES[0] | {"id": "=1+1"}]))
    header = next(csv.reader(io.StringIO(api.call("GET", f"/v1/jobs/{job}/trials?format=csv").text)))
    assert "'=1+1.peak" in header
    assert "=1+1.peak" in api.get(f"/v1/jobs/{job}/trials")[0]


@pytest.mark.parametrize("part", ["", "/result", "/series?max_points=50", "/metrics", "/trials", "/model.inp"])
def test_an_unchanged_answer_is_not_sent_again(api, calibration, part):
    path = f"/v1/jobs/{calibration}{part}"
    etag = api.call("GET", path).headers["etag"]
    again = api.call("GET", path, 304, headers={"If-None-Match": f'"other", W/{etag}'})
    assert (again.content, again.headers["etag"]) == (b"", etag)
    api.call("GET", path, 200, headers={"If-None-Match": '"other"'})


def test_a_published_name_changes_only_when_it_is_published_again(api, calibration):
    api.call("PUT", "/v1/published/north-trunk", json={"job": calibration})
    etag = {"If-None-Match": api.call("GET", "/v1/published/north-trunk/series").headers["etag"]}
    experiment = api.run(api.request(name="north", max_runs=3))
    assert api.get("/v1/published/north-trunk")["id"] == calibration
    assert api.get("/v1/published/north-trunk/metrics") == api.get(f"/v1/jobs/{calibration}/metrics")
    api.call("GET", "/v1/published/north-trunk/series", 304, headers=etag)

    api.call("PUT", "/v1/published/north-trunk", json={"job": experiment})
    api.call("GET", "/v1/published/north-trunk/series", 200, headers=etag)
    assert api.get("/v1/published")["items"][0]["job"] == experiment
    api.refusal("GET", "/v1/published/south-trunk/series", 404)


def test_only_the_sites_in_the_setting_may_call_from_a_browser(api):
    asking = {"Access-Control-Request-Method": "GET", "Access-Control-Request-Headers": "authorization"}
    for method, headers in (("OPTIONS", asking), ("GET", {})):
        allowed = api.call(method, "/v1/jobs", headers=headers | {"Origin": GRAFANA})
        assert allowed.headers["access-control-allow-origin"] == GRAFANA
        refused = api.http.request(method, "/v1/jobs", headers=headers | {"Origin": "https://other.example.org"})
        assert refused.is_client_error and "access-control-allow-origin" not in refused.headers


def test_prometheus_counts_jobs_workers_and_requests(api, calibration):
    families = text_string_to_metric_families(api.call("GET", "/metrics").text)
    values = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}
    succeeded = api.get("/v1/jobs", kind="calibration", status="succeeded")["total"]
    assert values["stormfit_jobs", "calibration", "succeeded"] == succeeded > 0
    assert (values["stormfit_workers",], values["stormfit_worker_processes",]) == (1, 2)
    assert values["stormfit_request_seconds_count", "202", "POST", "submit_job"] >= 1


def test_the_log_follows_a_job_through_both_processes(api, calibration):
    lines = api.log(job=calibration, level="info")
    assert {"job accepted", "job started"} <= {line["message"] for line in lines}
    assert len({line["pid"] for line in lines}) == 2
