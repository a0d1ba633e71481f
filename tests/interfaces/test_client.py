import io
import json
import zipfile
from datetime import datetime

import httpx
import numpy as np
import pandas as pd
import pytest

from stormfit.calibration.methods.options import GrnnMethod
from stormfit.calibration.spec import CalibrationSpec
from stormfit.client import ApiError, Client, JobFailed, Unreachable, connection
from stormfit.errors import InputError
from stormfit.files import Upload
from tests.interfaces import support
from tests.service import catchment

MODEL, OBSERVED = Upload(catchment.model(), "model.inp"), Upload(catchment.observed(), "observed.csv")


@pytest.fixture(scope="module")
def calibration(client):
    return client.calibrate(MODEL, OBSERVED, catchment.SPEC | {"labels": {"by": "client"}})


@pytest.fixture(scope="module")
def training(client):
    return client.train(Upload(catchment.record(), "record.csv"), support.TRAINING)


class Flaky(httpx.HTTPTransport):
    """Passes each request on, and then loses the first answer to it and turns the second into a proxy's error."""

    def __init__(self):
        super().__init__()
        self.tries = 0

    def handle_request(self, request):
        response = super().handle_request(request)
        response.read()
        self.tries += 1
        if self.tries % 3 == 1:
            raise httpx.ReadError("connection reset")
        return httpx.Response(502, text="<html>") if self.tries % 3 == 2 else response


def answering(handler, **options):
    return Client("http://stormfit.test", transport=httpx.MockTransport(handler), **options)


def test_the_saved_model_has_the_score_that_the_result_gives(calibration, tmp_path):
    written = calibration.save(tmp_path / "out")
    assert [path.name for path in written] == ["calibrated.inp", "result.json", "report.html"]
    nse = calibration.result().scores["calibration"].after.nse
    assert nse == pytest.approx(catchment.calibration_nse(written[0].read_bytes()), abs=1e-4)
    assert json.loads(written[1].read_text())["scores"]["calibration"]["after"]["nse"] == nse


def test_saving_replaces_an_earlier_job_but_not_the_users_edits(calibration, training, tmp_path):
    calibration.save(tmp_path)
    assert set(training.save(tmp_path)) == set(tmp_path.iterdir())
    model, *_ = calibration.save(tmp_path)
    model.write_bytes(edited := model.read_bytes() + b"; checked")
    with pytest.raises(InputError, match=r"overwrite .*calibrated\.inp"):
        calibration.save(tmp_path)
    assert model.read_bytes() == edited


def test_rows_are_typed_frames(calibration):
    start, end = datetime(2024, 5, 1, 2), datetime(2024, 5, 1, 4)
    observed = calibration.series("outlet", "observed", start=start, end=end).set_index("time")["value"]
    expected = {time: flow for time, flow in catchment.readings().items() if start <= time <= end}
    assert observed.to_dict() == pytest.approx(expected)
    metrics = calibration.metrics(metric="nse", use="validation", stage="after")
    assert metrics[metrics.event.isna()].value.iloc[0] == calibration.result().scores["validation"].after.nse
    assert len(calibration.trials()) == calibration.result().runs.full
    assert list(calibration.series(start="2100-01-01").columns) == ["time", "gauge", "series", "value", "unit"]


def test_a_frame_comes_back_as_it_was_sent(client):
    frame = pd.DataFrame(
        {"007": [1.5, np.nan, 3], "=A1": [4.0, 5, 6]}, pd.date_range("2024-05-13", periods=3, freq="h")
    )
    for sent in (frame, frame.tz_localize("UTC")):
        back = client.observations(sent).pivot(index="time", columns="column", values="value")
        assert list(back.index) == list(sent.index)
        np.testing.assert_array_equal(back[sent.columns], sent)


def test_a_pydantic_spec_keeps_its_method(client):
    spec = CalibrationSpec.model_validate(catchment.SPEC)
    spec.method = GrnnMethod(levels=3)
    assert client.propose(MODEL, OBSERVED, spec).spec.method == spec.method


def test_sweep_and_simulation(client, calibration):
    sweep = client.sweep(
        MODEL, None, {"gauges": catchment.GAUGES, "parameters": catchment.PARAMETERS, "samples": np.int64(4)}
    )
    assert len(sweep.wait().trials()) == sweep.result().runs.full >= 4
    simulation = client.simulate(calibration, OBSERVED, {"gauges": catchment.GAUGES, "events": catchment.EVENTS})
    assert simulation.result().scores["validation"].nse == pytest.approx(
        calibration.result().scores["validation"].after.nse
    )


def test_training_prediction_and_comparison(client, training):
    predicted = client.predict(training, Upload(catchment.record(), "record.csv")).set_index("time")
    in_the_job = training.series(series="predicted").dropna().set_index("time").value
    np.testing.assert_allclose(predicted.value[in_the_job.index], in_the_job)
    assert predicted.warming_up.dtype == bool
    assert not predicted.warming_up.iloc[-1]
    assert (predicted.issued_at <= predicted.index).all()
    assert client.predictor(training.result().predictor).job == training.id
    rival = client.train(client.dataset(training.state.dataset), support.TRAINING | {"lead_steps": 2, "lags": 2})
    assert [model.job for model in client.compare([training, rival]).result().models] == [training.id, rival.id]


def test_lists_publications_and_deletion(client, calibration, monkeypatch):
    monkeypatch.setattr(connection, "PAGE_SIZE", 2)
    added = [client.add_dataset(Upload(catchment.observed(f"gauge{number}"), "x.csv")) for number in range(3)]
    assert list(client.datasets())[:3] == added[::-1]
    client.delete(added[0])
    assert added[0] not in client.datasets()
    assert [job.id for job in client.jobs(kind="calibration", labels={"by": "client"})] == [calibration.id]
    publication = calibration.publish("north.trunk")
    assert client.published("north.trunk").request().labels == {"by": "client"}
    client.delete(publication)
    assert not list(client.publications())
    assert "subcatchment.width" in [each.name for each in client.parameters(client.model(calibration.state.model))]


def test_side_files_that_share_a_name_keep_their_folders(client, tmp_path):
    model, rain = support.with_rain_file(r"north\rain.dat")
    (tmp_path / "model.inp").write_bytes(model.replace(b"[TIMESERIES]", b"[TIMESERIES]\nother FILE south/rain.dat"))
    for name, data in (("north", rain), ("south", rain[: rain.index(b"\n")])):
        (tmp_path / name).mkdir()
        (tmp_path / name / "rain.dat").write_bytes(data)
    assert sorted(client.add_model(tmp_path / "model.inp").files) == ["north/rain.dat", "south/rain.dat"]


def test_waiting_can_time_out_and_cancelling_keeps_the_best(client, service):
    job = client.calibrate(
        Upload(catchment.model(catchment.SLOW), "slow.inp"), OBSERVED, catchment.SPEC | support.ENDLESS
    )
    with pytest.raises(TimeoutError):
        job.wait(0.05)
    job.wait(on_progress=lambda progress: progress.runs >= 3 and job.cancel())
    assert (job.state.status, job.result().stop_reason) == ("cancelled", "cancelled")
    assert "model.inp" in zipfile.ZipFile(io.BytesIO(job.download("model.zip"))).namelist()


def test_lost_answers_make_one_job(client, service):
    with Client(service.url, service.key, transport=Flaky()) as flaky:
        job = flaky.simulate(MODEL, None, {"gauges": catchment.GAUGES, "name": "only once"})
        assert [each.id for each in client.jobs(name="only once")] == [job.id]
        client.job(job.id).wait()
        job.delete()
    assert not list(client.jobs(name="only once"))


def test_refusals_are_exceptions(client, service):
    with pytest.raises(ApiError, match="Did you mean C2") as refusal:
        client.calibrate(MODEL, OBSERVED, {"gauges": [{"column": "outlet", "link": "C22"}]})
    assert (refusal.value.status, refusal.value.code) == (422, "unknown_element")
    for id in ("", "..", "../models", "a?wait=1"):
        with pytest.raises(ApiError) as refusal:
            client.job(id)
        assert refusal.value.status == 404
    with Client(service.url) as keyless, pytest.raises(ApiError) as refusal:
        list(keyless.jobs())
    assert refusal.value.code == "key_needed"


def test_a_failed_job_raises_its_error(calibration):
    failed = calibration.state.model_dump(mode="json") | {"status": "failed", "error": {"code": "x", "detail": "Why."}}
    with pytest.raises(JobFailed, match="Why"):
        answering(lambda _: httpx.Response(200, json=failed)).job("id").result()


def test_a_wrong_address_fails_at_once_and_an_outage_in_the_end():
    requests = []

    def refuse(request):
        requests.append(request)
        raise httpx.ConnectError("refused")

    with pytest.raises(Unreachable, match="No answer from http://stormfit"):
        answering(refuse).job("id")
    assert len(requests) == 1
    with pytest.raises(ApiError, match="503"):
        answering(lambda _: httpx.Response(503), retry_seconds=0.15).job("id")
    with pytest.raises(ApiError, match="not as Stormfit does"):
        answering(lambda _: httpx.Response(200, html="<p>Sign in")).job("id")
    with pytest.raises(InputError, match="Write it like"):
        Client("localhost:8000")
