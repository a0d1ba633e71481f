"""Submits the bundled example, and says how it ended."""

import threading
import time

from app.api.context import Service
from app.api.intake import submit_calibration
from app.store import jobs, outcomes
from stormfit.api.resources import UNFINISHED
from stormfit.calibration.result import CalibrationResult
from stormfit.example import example
from stormfit.series.options import ReadOptions


def start_example(service: Service, address: str) -> None:
    model, observed, spec = example()
    service.offload.wait_until_warm()
    job = submit_calibration(service, [model], [observed], ReadOptions(), spec, None)
    print(f"The example is job {address}/v1/jobs/{job.id}", flush=True)
    threading.Thread(target=lambda: print(_ending(service, address, job.id), flush=True), daemon=True).start()


def _ending(service: Service, address: str, id: str) -> str:
    while True:
        with service.database.read() as db:
            job = jobs.get(db, id)
            if job.error:
                return f"The example has no result. {job.error.detail}"
            if job.status not in UNFINISHED:
                scores = CalibrationResult.model_validate_json(outcomes.result_json(db, id)).scores["calibration"]
                change = f"NSE went from {scores.before.nse:.2f} to {scores.after.nse:.2f}"
                return f"The example is calibrated: {change}. Its report: {address}/v1/jobs/{id}/report.html"
        time.sleep(0.2)
