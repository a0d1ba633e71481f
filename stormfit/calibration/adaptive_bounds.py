"""A wider range for imperviousness, where the observed volumes cannot be met within the default one."""

import numpy as np

from stormfit.parameters.space import Axis, Space
from stormfit.planning.plan import Plan
from stormfit.scoring.criteria import BASE_FLOW_QUANTILE
from stormfit.scoring.readings import Readings
from stormfit.swmm.catalogue.entries import IMPERVIOUSNESS
from stormfit.swmm.catalogue.ranges import default_range
from stormfit.swmm.engine.run import Output
from stormfit.swmm.model import Model

# The range opens once the volume is out by this factor, to the ratio of the volumes times the margin, within limits.
TOLERATED, MARGIN, WIDEST = 1.1, 1.25, (0.1, 4.0)


def widened(planned: Plan, baseline: Output) -> Plan:
    """Only for parameters that have `may_widen` and their default range, so a range that was edited stands."""
    study, space = planned
    allowed = {parameter.id for parameter in space.parameters if parameter.may_widen}
    ratios = _volume_ratios(Readings(study, baseline.times), baseline) if allowed else {}
    gauge_of = {place: gauge for gauge, places in study.zones.items() for place in places}
    wider, assumptions = {}, []
    for axis in space.axes:
        gauge = gauge_of.get(("subcatchment", axis.rows[0].key), "")
        if axis.id in allowed and _has_default_range(study.model, axis) and (ratio := ratios.get(gauge)):
            most = min(ratio * MARGIN, WIDEST[1], 100 / axis.own[axis.own > 0].min())
            low = min(axis.low, max(ratio / MARGIN, WIDEST[0])) if ratio < 1 / TOLERATED else axis.low
            high = max(axis.high, most) if ratio > TOLERATED else axis.high
            if (low, high) != (axis.low, axis.high):
                wider[axis.id] = {"min": round(low, 2), "max": round(high, 2), "may_widen": False}
                assumptions.append(
                    f"The storms' volume at {gauge} is {ratio:.2f} times the uploaded model's, so {axis.id} may range "
                    f"from {low:.2f} to {high:.2f} times the mapped value, which is wider than usual."
                )
    if not wider:
        return planned
    parameters = [parameter.model_copy(update=wider.get(str(parameter.id))) for parameter in space.parameters]
    return Plan(study.assuming(*assumptions).with_spec(parameters=parameters), Space(study, parameters))


def _has_default_range(model: Model, axis: Axis) -> bool:
    is_factor = axis.entry.name == IMPERVIOUSNESS and axis.mode == "scale" and bool(axis.own.any())
    return is_factor and (axis.low, axis.high) == default_range(model, axis.entry, axis.mode, axis.own)


def _volume_ratios(readings: Readings, baseline: Output) -> dict[str, float]:
    """At each flow gauge: the storms' observed volume above base flow, over the uploaded model's."""
    ratios = {}
    for record in readings.records:
        storms = [inside for event, inside in record.events if event.weather == "wet"]
        observed, modelled = (
            sum(float(np.sum(flow[inside] - np.quantile(flow[inside], BASE_FLOW_QUANTILE))) for inside in storms)
            for flow in (record.observed, record.of(baseline))
        )
        if record.site.is_flow and observed > 0 and modelled > 0:
            ratios[record.site.id] = observed / modelled
    return ratios
