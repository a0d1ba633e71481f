"""Calibrated parameters as a table shows them: under their zone, and placed within their range."""

import math
from collections import Counter
from dataclasses import dataclass

from stormfit.calibration.result import CalibrationResult, ParameterResult
from stormfit.parameters.spec import Parameter
from stormfit.report import words
from stormfit.wording import listed

FEW_ELEMENTS = 3


@dataclass(frozen=True)
class ParameterView:
    parameter: ParameterResult
    zone: str | None
    acts_on: str

    def local(self, id: str) -> str:
        """An id without the zone whose heading it stands under."""
        return id.removesuffix(f"@{self.zone}") if self.zone else id

    @property
    def partners(self) -> list[str]:
        return [self.local(each) for each in self.parameter.confounded_with]

    def place(self, value: float) -> float:
        """In per cent of the range. Halving and doubling look equally far where the range is positive."""
        low, high = self.parameter.min, self.parameter.max
        if low >= high:
            return 50
        value = min(max(value, low), high)
        share = math.log(value / low) / math.log(high / low) if low > 0 else (value - low) / (high - low)
        return round(100 * share, 1)


def parameter_views(result: CalibrationResult) -> list[ParameterView]:
    specs = {each.id: each for each in result.spec.parameters or ()}
    zones = {
        frozenset(zone.subcatchments): zone.gauge for zone in result.zones if zone.subcatchments and result.zones[1:]
    }
    uses, views = Counter(each.name for each in result.parameters), []
    for each in result.parameters:
        zone = each.id.removeprefix(f"{each.name}@") if each.id.startswith(f"{each.name}@") else None
        zone = zone or zones.get(frozenset((each.id in specs and specs[each.id].elements) or ()))
        acts_on = "" if zone or each.id not in specs else _acts_on(specs[each.id], uses[each.name] > 1)
        views.append(ParameterView(each, zone, acts_on))
    return views


def _acts_on(parameter: Parameter, has_namesakes: bool) -> str:
    parts = [] if parameter.name in str(parameter.id) else [parameter.name]
    if parameter.elements and (has_namesakes or len(parameter.elements) <= FEW_ELEMENTS):
        parts.append(listed(parameter.elements, FEW_ELEMENTS))
    else:
        chosen_by = {"what is upstream of": parameter.upstream_of, "the tag": parameter.tag}
        parts += [f"{how} {name}" for how, name in chosen_by.items() if name]
    if parameter.months:
        parts.append(listed([words.MONTHS[month - 1] for month in parameter.months], 12))
    return "; ".join(parts)
