"""A report's input at the size of a real survey."""

from dataclasses import replace

import numpy as np

from stormfit.calibration.result import CalibrationResult
from stormfit.work import Outcome, Series
from tests.twins.networks import START, MadeUpNetwork

STEP = np.timedelta64(300, "s")


def enlarged(
    small: Outcome[CalibrationResult], gauges: int, storms: int, days: int, changes: int
) -> Outcome[CalibrationResult]:
    """A calibration's outcome, copied to the size of a survey and given 5-minute series. Only its size is true."""
    result, random, network = small.result, np.random.default_rng(0), MadeUpNetwork(gauges, 40, days, storms)
    times = np.datetime64(START, "s") + STEP * np.arange(288 * days)
    rain = np.zeros(len(times))
    events = []
    for at, start in enumerate(network.storm_starts()):
        first = int(times.searchsorted(np.datetime64(start)))
        rain[first : first + 36] = random.gamma(1, 0.6, 36)
        own = {"id": f"storm-{at + 1}", "start": start, "end": times[min(first + 288, len(times) - 1)].item()}
        events.append(result.events[at % 3 == 2].model_copy(update=own))
    flow = 5 + np.convolve(rain, 4 * np.exp(-np.arange(200) / 30))[: len(times)]
    series = [Series("Rain", "rain", "mm", times[rain > 0], rain[rain > 0])]
    factors = {"observed": random.normal(1, 0.04, len(times)), "before": 1.3, "after": 1, "lower": 0.9, "upper": 1.1}
    for size, meter in enumerate(network.meters, 1):
        series += [Series(meter, name, "L/s", times, size * flow * factor) for name, factor in factors.items()]
    fields = {
        "events": events,
        "gauges": [
            result.gauges[0].model_copy(update={"id": meter, "name": meter, "element": "link", "variable": "flow"})
            for meter in network.meters
        ],
        "scorecard": [
            row.model_copy(update={"gauge": meter, "event": event.id})
            for row in result.scorecard
            for meter in network.meters
            for event in events
            if event.use == row.use
        ],
        "changes": [
            result.changes[0].model_copy(update={"parameter": f"p{at % 60}", "element": f"S{at}", "new": 6 + at / 1e3})
            for at in range(changes)
        ],
    }
    metrics = [row.model_copy(update={"gauge": meter}) for meter in network.meters for row in small.metrics]
    files = {"model.inp": network.upload().data}
    return replace(small, result=result.model_copy(update=fields), series=series, metrics=metrics, files=files)
