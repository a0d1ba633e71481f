"""When the flows have receded after rain for which there are no readings, such as a design storm."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stormfit.arrays import Floats, moment, seconds
from stormfit.series.units import DAY, HOUR
from stormfit.simulation.simulator import Simulator
from stormfit.study.sites import reading_period, span
from stormfit.study.study import Study
from stormfit.swmm.catalogue.entries import CATALOGUE
from stormfit.swmm.catalogue.limits import RESPONSES
from stormfit.swmm.engine.run import Output, Runner
from stormfit.swmm.model import Model
from stormfit.swmm.period import with_options

LONGEST_RECESSION = 100 * DAY
# A gauge has receded once it is within either of these of its dry weather: a share of its rise, or of that flow itself.
SHARE_OF_RISE, SHARE_OF_DRY_FLOW = 0.001, 0.02


def first_guess(model: Model) -> int:
    """The seconds to run on after rain: a day, and half again as long as the longest unit hydrograph, T (1 + K)."""
    hours = [0.0]
    for response in RESPONSES:
        peak, ratio = (CATALOGUE[f"rdii.{response}_{letter}"] for letter in "tk")
        hours += (peak.values(rows := peak.rows(model)) * (1 + ratio.values(rows))).tolist()
    return min(DAY + round(1.5 * max(hours)) * HOUR, LONGEST_RECESSION)


def unobserved_rain_end(study: Study) -> int | None:
    """The start of the last wet interval of monitored rain, if it comes after every reading."""
    last = max((int(each.record.times[-1]) for each in study.monitored if len(each.record.times)), default=None)
    read = reading_period(study.sites)
    return last if last is not None and (read is None or last > read[1]) else None


@dataclass(frozen=True)
class StormResponse:
    """A run beside the same run without rain, which has its daily cycles, tides and base flow."""

    study: Study
    wet: Output
    dry: Output | None
    """None where all falls back to zero, and no second run is needed."""

    @cached_property
    def _excess(self) -> Floats:
        return (self.wet.values - (self.dry.values if self.dry else 0))[:, self._columns].astype(float)

    @cached_property
    def _columns(self) -> list[int]:
        """Flows, if there are any: a pond may stay full for good."""
        sites = self.study.sites
        return [at for at, site in enumerate(sites) if site.is_flow] or list(range(len(sites)))

    @cached_property
    def _tolerance(self) -> Floats:
        of_rise = SHARE_OF_RISE * np.abs(self._excess).max(axis=0)
        if not (self.dry and self.study.sites[self._columns[0]].is_flow):
            return of_rise
        return np.maximum(of_rise, SHARE_OF_DRY_FLOW * self.dry.values[:, self._columns].mean(axis=0))

    def has_receded(self, rain_end: int) -> bool:
        """On average over the last quarter of the time after the rain, so that a pump's cycles do not count."""
        times = self.wet.times
        late = times >= times[-1] - (times[-1] - rain_end) / 4
        return bool(np.all(np.abs(self._excess[late].mean(axis=0)) <= self._tolerance))

    def ending_at_recession(self) -> Study:
        """Each storm with no readings then ends as it has receded, so that base flow does not swell its volume."""
        times, read = self.wet.times, reading_period(self.study.sites)
        flowing = times[np.any(np.abs(self._excess) > self._tolerance, axis=1)]
        events = list(self.study.events)
        for at, event in enumerate(events):
            if (read is None or seconds(event.start) > read[1]) and len(own := flowing[span(flowing, event)]):
                end = moment(own[-1] + self.study.model.options.report_step)
                events[at] = event.model_copy(update={"end": min(end, event.end)})
        return replace(self.study, events=tuple(events)).with_spec(events=events)


def storm_response(study: Study, wet: Output, rain_end: int, runner: Runner) -> StormResponse:
    if (alone := StormResponse(study, wet, None)).has_receded(rain_end):
        return alone
    model = study.model.with_document(with_options(study.model.document, {"IGNORE_RAINFALL": "YES"}))
    return StormResponse(study, wet, Simulator(replace(study, model=model), runner).baseline())
