"""One run of a model, cut into legs that can go side by side.

Every leg runs the hydrology from the model's start, so soils, stores and snow keep their history. It routes only its
own storms, each with a lead-in. Routing takes most of a run, so the legs together cost little more than the run did.
"""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from stormfit.study.periods import RunPeriod
from stormfit.swmm.model import Model

Window = tuple[int, int]
# More legs shorten the wait, and each repeats some work. Together they may add this share to the run's cost.
ADDED_SHARE, MOST_LEGS = 0.12, 16
# Work is counted in steps of one link under dynamic wave, which take about half a microsecond.
# A run of less work than this is over before a second engine has started.
LEAST_WORK = 500_000
# Of starting a run; of reading a byte; of a link's step under the simpler routings; of passing an element at a report
# step between events; of a runoff step of a subcatchment, and of an LID unit or an aquifer.
START_WORK, BYTE_WORK, SIMPLE_LINK_WORK, IDLE_WORK, LAND_WORK, STORE_WORK = 10_000, 0.2, 0.4, 0.15, 0.3, 2


class Leg(NamedTuple):
    """One run of the engine."""

    period: RunPeriod
    routed: list[Window]
    """Empty for all of the time."""


class EngineWork:
    """Rough costs, from the model alone: no choice may depend on the machine."""

    def __init__(self, model: Model) -> None:
        options, links, land = model.options, len(model.network.links), len(model.network.subcatchments)
        size = len(model.document.text) + sum(len(blob.data) for blob in model.engine_files.values())
        runoff = LAND_WORK * land + STORE_WORK * model.document.count("LID_USAGE", "GROUNDWATER")
        self._start = START_WORK + BYTE_WORK * size
        self._history = IDLE_WORK * (links + land) / options.report_step + runoff / max(options.wet_step, 1)
        self._routing = links * (1 if options.routing == "DYNWAVE" else SIMPLE_LINK_WORK)
        self._routing /= max(options.routing_step, 0.1)

    def of(self, leg: Leg) -> float:
        seconds = leg.period.end - leg.period.start
        routed = sum(end - start for start, end in leg.routed) or seconds
        return self._start + self._history * seconds + self._routing * routed


def cut_into_legs(whole: Leg, storms: Sequence[Window], lead_in: int, work: EngineWork) -> list[Leg]:
    """As many legs as add little work, each with about as much time to route. `storms` are the times to report."""
    period, allowed = whole.period, (1 + ADDED_SHARE) * work.of(whole)
    if work.of(whole) < LEAST_WORK:
        return [whole]
    lengths = np.array([end - start + lead_in for start, end in storms])
    middles = (np.cumsum(lengths) - lengths / 2) / lengths.sum()
    for count in range(min(2 * len(storms), MOST_LEGS), 1, -1):
        numbers, legs = (middles * count).astype(int), []
        for number in np.unique(numbers):
            own = list(compress(storms, numbers == number))
            first, last = max(own[0][0], period.report_start), min(own[-1][1], period.end)
            routed = common(whole.routed or [(period.start, period.end)], [(a - lead_in, b) for a, b in own])
            legs += [Leg(period._replace(report_start=first, end=last), routed)] if routed and first < last else []
        if legs and sum(map(work.of, legs)) <= allowed:
            return legs
    return [whole]


def merged(windows: Iterable[Window]) -> list[Window]:
    found: list[Window] = []
    for start, end in sorted(windows):
        if found and start <= found[-1][1]:
            found[-1] = found[-1][0], max(end, found[-1][1])
        elif start < end:
            found.append((start, end))
    return found


def common(first: Sequence[Window], second: Sequence[Window]) -> list[Window]:
    return merged((max(a, c), min(b, d)) for a, b in first for c, d in second)
