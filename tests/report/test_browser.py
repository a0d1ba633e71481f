"""One report in Chromium, sent as the service sends it. Opening a page is the dear part, so the tests share it."""

import shutil

import pytest

from app.dashboard.mount import REPORT_POLICY
from stormfit.report.html import render_report
from tests.report.support import BOLD

ADDRESS = "http://localhost/report.html"
DRAWN = "[...document.querySelectorAll('.plot')].map(plot => plot.querySelectorAll('.trace').length > 0)"


@pytest.fixture(scope="module")
def page(marked_up):
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 390, "height": 800}, timezone_id="Pacific/Auckland")
        asked, complaints = [], []
        headers = {"Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": REPORT_POLICY}
        page.route("**/*", lambda route: route.fulfill(body=render_report(marked_up), headers=headers))
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.goto(ADDRESS)
        yield page
        browser.close()
    assert asked == [ADDRESS] and not complaints


def shown(page, selector):
    plot = page.locator(selector).first
    plot.scroll_into_view_if_needed()
    plot.locator(".trace").first.wait_for(state="attached")
    return plot


def test_it_fits_a_phone_and_draws_only_what_is_near(page):
    shown(page, ".plot")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert not page.evaluate(DRAWN)[-1]


def test_times_are_the_models_in_any_time_zone(page):
    plot = shown(page, ".panels .plot")
    first = plot.evaluate("plot => plot.calcdata.find(points => points[0].trace.name == 'Observed')[0].x")
    assert first == 1532437200_000  # 2018-07-24 13:00, read as UTC


def test_names_stay_text_in_labels(page):
    plot = shown(page, "#map .plot")
    assert f"To {BOLD}" in plot.locator(".legendtext").all_text_contents()
    assert plot.locator(".textpoint text").all_text_contents() == [BOLD]
    plot = shown(page, "#scatter .plot")
    plot.evaluate("plot => Plotly.Fx.hover(plot, [{curveNumber: plot.data.length - 1, pointNumber: 0}])")
    assert f"{BOLD}, <!--<script>" in plot.locator(".hovertext").text_content()
    assert page.evaluate("window.ran") is None


def test_the_change_log_downloads(page):
    with page.expect_download() as download:
        page.get_by_text("changes.csv").click()
    assert "<script>" in download.value.path().read_text("utf-8-sig")


def test_every_figure_is_drawn_for_printing_even_in_a_closed_section(page):
    page.locator("#gauge-1 summary").click()
    page.evaluate(f"() => addEventListener('beforeprint', () => {{ window.printed = {DRAWN}; }})")
    assert page.pdf().startswith(b"%PDF")
    assert page.evaluate("window.printed") == [True] * page.locator(".plot").count()
    assert not page.evaluate("document.getElementById('gauge-1').open")
