"""A model that is given its own output for readings. Calibration should then move nothing."""

import numpy as np

from stormfit.calibration.calibrate import calibrate
from stormfit.calibration.spec import CalibrationSpec
from stormfit.series.dataset import Column, Dataset
from stormfit.swmm.rain import read_rainfall

MODES = ("continuous", "per_event", "monitored rain")


def own_rain(model):
    """The rain that the engine lets fall, as a logger would record it: columns, and `rain` for a spec."""
    columns, rain, options = [], [], model.options
    for gauge in model.document.named("RAINGAGES").values():
        if (fallen := read_rainfall(model, gauge)) and len(fallen.times):
            first = (
                fallen.times[0]
                - (fallen.times[0] - options.start + fallen.interval - 1) // fallen.interval * fallen.interval
            )
            times = np.arange(first, options.end + fallen.interval, fallen.interval)
            depths = np.diff(fallen.total_by(np.append(times, times[-1] + fallen.interval)))
            name = f"rain at {gauge.tokens[0]}"
            columns.append(Column(name, times.astype("datetime64[s]"), depths.round(9), options.rain_unit))
            rain.append({"rain_gauge": gauge.tokens[0], "column": name, "form": "depth", "stamp": "start"})
    return columns, rain


def calibrate_on_own_output(model, gauge, times, values, mode, host, **fields):
    """`times` and `values` are what the model gives at the gauge. The parameters are the default ones."""
    columns, rain = own_rain(model) if mode == "monitored rain" else ([], [])
    dataset = Dataset((Column("own", times.astype("datetime64[s]"), values.astype(float)), *columns))
    period = "per_event" if mode == "per_event" else "continuous"
    spec = CalibrationSpec(gauges=[{"column": "own"} | gauge], rain=rain, **{"period": period} | fields)
    return calibrate(model, dataset, spec, host).result
