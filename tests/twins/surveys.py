"""Made-up flow surveys, and how often intervals hold a known truth."""

from collections import Counter
from dataclasses import replace

import numpy as np

from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.result import CalibrationResult
from stormfit.calibration.spec import CalibrationSpec
from stormfit.files import Upload
from stormfit.swmm.model import read_model
from stormfit.work import Host
from tests.twins.networks import WEEKDAY, MadeUpNetwork
from tests.twins.twin import Twin, make_twin

HIDDEN = {
    "subcatchment.imperviousness": (0.6, 1.6),
    "subcatchment.width": (0.3, 3),
    "dwf.baseline": (0.5, 2),
    **{f"rdii.{response}_r": (0.25, 5) for response in ("short", "medium", "long")},
    **{f"rdii.{response}_t": (0.6, 1.6) for response in ("short", "medium", "long")},
}


def survey(network: MadeUpNetwork, host: Host) -> Twin:
    """The true sewer has its own daily pattern, and in each zone its own runoff, sewage and leaks."""
    upload, meters = network.upload(), network.meters
    later = np.round(0.6 * np.roll(WEEKDAY, 1) + 0.4, 3)
    true = upload.data.replace(" ".join(map(str, WEEKDAY)).encode(), " ".join(map(str, later)).encode(), 1)
    parameters = []
    for zone, meter in enumerate(meters):
        for name, (low, high) in HIDDEN.items():
            own = {
                "elements": [f"{'J' if name == 'dwf.baseline' else 'S'}{zone}_{pipe}" for pipe in range(network.pipes)]
            }
            chosen = {"upstream_of": meter, "split_shared": True} if name.startswith("rdii") else own
            parameters.append({"name": name, "mode": "scale", "min": low, "max": high, **chosen})
    gauges = [{"column": meter, "link": meter, "variable": "flow"} for meter in meters]
    twin = make_twin(read_model(Upload(true, upload.name)), gauges, host, network.seed, parameters, noise=0.03)
    return replace(twin, model=read_model(upload), spec={"gauges": gauges})


def calibrated(twin: Twin, host: Host) -> CalibrationResult:
    return calibrate(twin.model, twin.dataset, CalibrationSpec.model_validate(twin.spec), host).result


def interval_coverage(seeds: range, host: Host) -> tuple[int, int, Counter[str | None]]:
    """How many parameters were called determined, how many of their intervals hold the truth, and all verdicts."""
    held, verdicts = 0, Counter[str | None]()
    for seed in seeds:
        network = MadeUpNetwork(zones=2, pipes=3, days=1.5, storms=3, routing_seconds=20, seed=seed)
        gauges = [{"column": meter, "link": meter, "variable": "flow"} for meter in network.meters]
        twin = make_twin(read_model(network.upload()), gauges, host, seed, scatter=0)
        for parameter in calibrated(twin, host).parameters:
            verdicts[parameter.verdict] += 1
            if parameter.verdict == "determined" and parameter.interval:
                held += parameter.interval[0] <= twin.truth[parameter.id] <= parameter.interval[1]
    return verdicts["determined"], held, verdicts
