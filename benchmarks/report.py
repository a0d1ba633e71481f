"""How long large reports take to render, open and print: python -m benchmarks.report. The surveys are made up.

Opening and printing need playwright and Chromium.
"""

import shutil
import tempfile
import time
from pathlib import Path

from stormfit.calibration.calibrate import calibrate
from stormfit.example import example
from stormfit.report.html import render_report
from stormfit.series.read import read_dataset
from stormfit.swmm.model import read_model
from stormfit.work import local_host
from tests.report.large import enlarged


def main() -> None:
    from playwright.sync_api import sync_playwright

    model, observed, spec = example()
    with local_host(1) as host:
        small = calibrate(read_model(model), read_dataset([observed]), spec, host)
    outcomes = {
        "the example": small,
        "a year of 5-minute data, 1 gauge, 60 storms": enlarged(small, 1, 60, 365, 500),
        "a year of 5-minute data, 15 gauges, 20 storms, 10,000 changes": enlarged(small, 15, 20, 365, 10_000),
    }
    render_report(small)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser, path = (
            playwright.chromium.launch(executable_path=shutil.which("chromium")),
            Path(folder, "report.html"),
        )
        for name, outcome in outcomes.items():
            page, started = browser.new_page(), time.process_time()
            path.write_text(render_report(outcome), "utf-8")
            rendering, started = time.process_time() - started, time.perf_counter()
            page.goto(path.as_uri())
            page.locator(".plot").first.scroll_into_view_if_needed()
            page.wait_for_selector(".plot svg")
            opening, started = time.perf_counter() - started, time.perf_counter()
            page.pdf()
            print(
                f"{name}: {path.stat().st_size / 1e6:.1f} MB, renders in {rendering:.2f} s of CPU, "
                f"first figure after {opening:.1f} s, prints in {time.perf_counter() - started:.0f} s"
            )
            page.close()


if __name__ == "__main__":
    main()
