from dataclasses import replace

import numpy as np
import pytest

from stormfit.files import Upload
from stormfit.swmm.model import read_model
from tests.calibration.support import RUNOFF, Watched, flow_gauges, run, search_of, small_twin
from tests.twins.networks import MadeUpNetwork
from tests.twins.twin import make_twin

MONTH = MadeUpNetwork(zones=3, pipes=2, days=30, storms=2, showers=6, routing="KINWAVE", routing_seconds=120)
SCORED = [
    {"start": str(start), "end": str(start.replace(hour=start.hour + 8)), "use": "calibration"}
    for start in MONTH.storm_starts()
]


def test_a_long_record_is_routed_only_around_its_storms_and_proved_whole(host):
    twin, watched = small_twin(host, MONTH, events=SCORED), Watched(host.runner)
    outcome = run(twin, replace(host, runner=watched))
    assert "routing only around the calibration events" in outcome.result.provenance.shortcuts
    cut = [b"[EVENTS]" in each.parts[-1].data for each in watched.full]
    assert cut == [False, *[True] * (len(cut) - 2), False]
    assert watched.full[-1].proof
    assert outcome.trials[-1].objective == pytest.approx(outcome.trials[-2].objective, abs=1e-4)
    assert outcome.result.objective_after == outcome.trials[-1].objective > 0.99


def test_what_feeds_no_gauge_is_left_out(host):
    twin = small_twin(host, MadeUpNetwork(zones=7, pipes=2, routing="KINWAVE"), flow_gauges("P6_0"), events=None)
    runs, point = search_of(twin, host).runs, np.array([0.3, 0.8])
    (short,) = runs.evaluate([point])
    (whole,) = search_of(twin, host).runs.evaluate([point], more_to_come=0)
    assert runs.shortcuts.used == {"only what feeds or drains the gauges"}
    assert short.simulated == pytest.approx(whole.simulated, abs=1e-3)


def test_a_shortcut_that_disagrees_is_dropped(host):
    """A pond that takes days to drain is still full of the unscored storm before."""
    network = replace(MONTH, zones=1, days=20, storms=4, showers=0)
    text = network.upload().data.replace(b"[OUTFALLS]\nOut 0 FREE", b"[STORAGE]\nOut -3 3 0 FUNCTIONAL 0 0 900")
    text += b"[OUTFALLS]\nSea -5 FREE\n[OUTLETS]\nLeak Out Sea 0 FUNCTIONAL/DEPTH 1 1\n"
    start = network.storm_starts()[-1]
    event = {"start": str(start), "end": str(start.replace(hour=start.hour + 8)), "use": "calibration"}
    gauges = [{"column": "pond", "node": "Out", "variable": "depth"}]
    twin = make_twin(read_model(Upload(text, "pond.inp")), gauges, host, 1, RUNOFF[:1], [event], scatter=0, noise=0)
    result = run(twin, host, method="complex", max_runs=60).result
    assert "routing only around the calibration events" not in result.provenance.shortcuts
    assert result.parameters[0].value == pytest.approx(twin.truth[RUNOFF[0]["name"]], rel=0.01)
