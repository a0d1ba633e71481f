import csv
import io
import json
import re
import zipfile

import httpx
import pytest

from tests.interfaces import support
from tests.interfaces.browsing import Visit, expect
from tests.service import catchment
from tests.service.api import Api
from tests.service.programs import command

MARKUP = "<img src=x onerror=alert(1)><a href='https://example.org'>b</a>"


def test_from_an_empty_service_to_the_downloaded_model(chromium, tmp_path):
    model = catchment.model().replace(b"C2", b"<script>")
    with Api(tmp_path, processes=2) as api, Visit(chromium, api.ready().url) as visit:
        page = visit.open("jobs")
        visit.sees("No jobs yet")
        visit.press("Calibrate a model")
        visit.give("Model", {"north.inp": model})
        visit.give("Observations", {"<b>.csv": catchment.observed("<script>")})
        expect(page.get_by_label("Element, row 1")).to_have_value("<script>")
        expect(visit.card("The data").locator(".legendtext").first).to_have_text("<script>")
        expect(visit.card("Storms").locator("tbody tr")).to_have_count(len(catchment.STORM_HOURS))
        visit.sees("<b>.csv")
        visit.assert_controls_are_named()
        visit.assert_fits_a_phone()
        page.get_by_label("Name", exact=True).fill(MARKUP)
        job = visit.calibrate()

        expect(visit.card("The fit at <script>").locator(".legendtext").last).to_have_text("after")
        expect(visit.card("The fit, run by run").locator(".point").first).to_be_visible()
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        visit.sees(f"{api.get(f'/v1/jobs/{job}/result')['scores']['validation']['after']['nse']:.3f}")
        visit.assert_fits_a_phone()
        name, calibrated = visit.download("Download the model")

        visit.press("Read the report")
        report = page.frame_locator("iframe")
        expect(report.get_by_role("heading", level=1)).to_have_text(MARKUP)
        report.get_by_role("link", name="Hydrographs").click()
        expect(report.locator(".main-svg").first).to_be_visible()
        assert page.frames[1].evaluate("origin") == "null"
        visit.press("Jobs")
        expect(page.locator("tbody a")).to_have_text(MARKUP)
        visit.assert_fits_a_phone()
        assert visit.console_errors == []
    assert name == "north-calibrated.inp"
    assert (
        catchment.calibration_nse(calibrated.replace(b"<script>", b"C2"))
        > 0.98
        > catchment.calibration_nse(catchment.model())
    )


def test_errors_are_mended_where_they_show(visit, service):
    page, (model, rain) = visit.open(), support.with_rain_file(r"C:\Survey\rain.dat")
    visit.give("Model", {"model.inp": model.replace(b"VOLUME 0:10", b"VOLUME 0:05")})
    expect(visit.card("Model").get_by_role("alert")).to_contain_text("needs rain.dat")
    visit.give("Model", {"rain.dat": rain})
    visit.give("Observations", {"flows.csv": support.day_first("meter")})
    visit.press("Day first (03/05 is 3 May)")

    expect(visit.card("Gauges").get_by_role("alert")).to_contain_text("No column is named")
    element = page.get_by_label("Element, row 1")
    assert element.evaluate("input => [...input.list.options].map(option => option.value)") == ["C1", "C2"]
    element.fill("C22")
    expect(visit.card("Gauges").get_by_role("alert")).to_contain_text("Did you mean C2")
    element.fill("C2")
    expect(visit.card("Checks").get_by_role("alert")).to_contain_text("has an interval of")
    visit.press("Overrule this check")
    visit.sees("Ready:")

    page.get_by_label("From, row 1").fill("1000")
    expect(visit.card("Parameters").get_by_role("alert")).to_contain_text("must be less than")
    visit.press("Remove parameter 1")
    visit.card("Storms").get_by_label("Use, row 1").select_option("validation")
    visit.sees("Ready:")
    page.reload()
    job = visit.calibrate()

    request = service.get(f"/v1/jobs/{job}/request")
    assert request["gauges"] == [{"column": "meter", "link": "C2"}]
    assert request["accept"] == ["rain_interval"]
    assert request["events"][0]["use"] == "validation"
    _, project = visit.download("Download the model")
    assert "rain.dat" in zipfile.ZipFile(io.BytesIO(project)).namelist()
    visit.press("Adjust and run again")
    expect(element).to_have_value("C2")
    assert json.loads(visit.download("Save the spec")[1])["accept"] == ["rain_interval"]


def test_rain_is_taken_from_a_column(visit, service):
    _, rain = support.with_rain_file("")
    depths = {
        f"{day[6:]}-{day[:2]}-{day[3:5]} {time}:00": depth
        for day, time, depth in map(str.split, rain.decode().splitlines())
    }
    steps = [str(time) for time in catchment.readings() if time.minute % 10 == 0]
    logged = "time,rain (mm)\n" + "".join(f"{time},{depths.get(time, 0)}\n" for time in steps)
    page = visit.open()
    visit.give("Model", {"model.inp": catchment.model()})
    visit.give("Observations", {"flow.csv": catchment.observed("C2"), "rain.csv": logged.encode()})
    visit.press("Add a rain column")
    expect(visit.card("Rain").get_by_role("alert")).to_contain_text("stamp")
    page.get_by_label("A time marks, row 1").select_option("the step's start")
    job = service.end(visit.calibrate())["id"]
    assert service.get(f"/v1/jobs/{job}/request")["rain"] == [{"rain_gauge": "RG1", "column": "rain", "stamp": "start"}]


def test_a_running_job_is_watched_stopped_and_deleted(visit, service):
    job = service.submit(service.request(catchment.SLOW, name="endless", **support.ENDLESS))
    page = visit.open(f"jobs/{job}")
    expect(visit.card("Under way")).to_contain_text(re.compile(r"\d+ runs · best NSE .* left"))
    expect(visit.card("The fit, run by run").locator(".point").nth(2)).to_be_visible()
    visit.press("Stop and keep the best")
    visit.sees("It was stopped early")
    assert service.end(job, "cancelled")["has_result"]
    visit.press("Delete this job")
    page.wait_for_url("**/#/jobs")
    service.refusal("GET", f"/v1/jobs/{job}", 404)


def test_the_list_cancels_a_job_of_another_kind(visit, service):
    job = service.under_way(service.submit(service.sweep(50_000, catchment.SLOW, name="long sweep")))
    row = visit.open("jobs").get_by_role("row").filter(has_text="long sweep")
    row.get_by_role("button", name="Cancel").click()
    expect(row).to_contain_text("Cancelled")
    visit.press("long sweep")
    expect(visit.card("The best run")).to_contain_text("subcatchment.width")
    assert service.get(f"/v1/jobs/{job}")["status"] == "cancelled"


def test_a_model_is_trained_and_predicts(visit, service):
    page = visit.open("train")
    visit.give("Record", {"record.csv": catchment.record()})
    page.get_by_label("Method").select_option("Dynamic regression")
    page.get_by_label("Purpose").select_option("Forecast with past flow")
    visit.assert_controls_are_named()
    visit.assert_fits_a_phone()
    page.get_by_role("button", name="Train").click()
    visit.press("Predict with it")
    visit.give("Weather", {"wrong.csv": catchment.observed()})
    expect(visit.card("Prediction").get_by_role("alert")).to_contain_text("has no column")
    visit.give("Weather", {"new.csv": catchment.record(60, seed=1)})
    expect(visit.card("Prediction").locator(".legendtext").nth(1)).to_have_text("predicted")
    expect(visit.card("Prediction")).to_contain_text("warming up: they depend on weather before the data begins")
    *_, last = csv.DictReader(io.StringIO(visit.download("Download as CSV")[1].decode()))
    assert last["time"] == "2024-06-30T00:00:00"  # The day after the record's last.
    visit.assert_fits_a_phone()


def test_a_key_is_asked_for(chromium, service):
    reader = command("keys", "create", "--read-only", data=service.data).stdout.strip()
    with Visit(chromium, service.url) as visit:
        page = visit.open("jobs")
        for key in ("wrong", reader):
            page.get_by_label("API key").fill(key)
            visit.press("Use this key")
            if key == "wrong":
                visit.sees("That key is wrong")
        expect(page.get_by_text("Loading…")).to_be_hidden()
        visit.press("Calibrate")
        visit.press("Try the example")
        expect(visit.card("Model").get_by_role("alert")).to_contain_text("may only read")
        visit.press("Key")
        page.get_by_label("API key").fill(service.key)
        visit.press("Use this key")
        visit.press("Try the example")
        visit.calibrate()
        visit.press("Read the report")
        expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_contain_text("Example")
        assert page.evaluate("localStorage.length") == 0


@pytest.mark.parametrize(
    ("path", "status"),
    [("/", 200), ("/dashboard/js/main.js", 200), ("/dashboard/%2e%2e/mount.py", 404), ("/dashboards", 401)],
)
def test_only_the_dashboards_own_files_need_no_key(service, path, status):
    assert httpx.get(service.url + path, trust_env=False).status_code == status
