"""A wider default range for imperviousness, where the observed volumes cannot be met within the usual one."""

import numpy as np

from stormfit.parameters.space import Space
from stormfit.scoring.readings import Readings
from stormfit.study.study import Study
from stormfit.swmm.engine.run import Output

MARGIN, WIDEST = 1.25, (0.1, 4.0)
BASE_FLOW_QUANTILE = 0.1


def widened(study: Study, space: Space, readings: Readings, baseline: Output) -> Space:
    simulated, ratios = readings.of(baseline), {}
    for record in readings.records:
        storms = [inside for event, inside in record.events if event.weather == "wet"]
        observed, modelled = (
            sum(float(np.sum(flow[inside] - np.quantile(flow[inside], BASE_FLOW_QUANTILE))) for inside in storms)
            for flow in (record.observed, simulated[record.span])
        )
        if record.site.is_flow and observed > 0 and modelled > 0:
            ratios[record.site.id] = observed / modelled
    gauge_of = {place: gauge for gauge, places in study.zones.items() for place in places}
    wider = {}
    for axis in space.axes:
        gauge = gauge_of.get(("subcatchment", axis.rows[0].key), "")
        if axis.entry.name == "subcatchment.imperviousness" and (ratio := ratios.get(gauge)):
            low = min(axis.low, max(ratio / MARGIN, WIDEST[0])) if ratio < 1 / 1.1 else axis.low
            high = max(axis.high, min(ratio * MARGIN, WIDEST[1], 100 / axis.own.min())) if ratio > 1.1 else axis.high
            if (low, high) != (axis.low, axis.high):
                wider[axis.id] = {"min": round(low, 2), "max": round(high, 2)}
                study.assumptions.append(
                    f"The storms' volume at {gauge} is {ratio:.2f} times the uploaded model's, so {axis.id} may range "
                    f"from {low:.2f} to {high:.2f} times the mapped value, which is wider than usual."
                )
    parameters = [parameter.model_copy(update=wider.get(str(parameter.id))) for parameter in space.parameters]
    return Space(study, parameters) if wider else space
