"""When a calibrated model's stored hydrograph is a true simulation, and why it is none at other times."""

from dataclasses import dataclass

import numpy as np

from stormfit.arrays import seconds
from stormfit.calibration.result import CalibrationResult
from stormfit.files import Upload
from stormfit.schema import Period
from stormfit.scoring.result import GaugeResult
from stormfit.swmm.document import Document
from stormfit.swmm.model import Model
from stormfit.swmm.period import routing_periods
from stormfit.work import Series


@dataclass(frozen=True)
class SimulatedExtent:
    """Periods, in seconds since 1970, outside which a model's series does not count."""

    periods: list[tuple[int, int]]
    reason: str
    """Ends a sentence whose subject is the model, and gives the remedy."""

    def holds(self, storm: Period) -> bool:
        """Only whole: the part that is missing could hold the peak."""
        reached = seconds(storm.start)
        for start, end in self.periods:
            if start <= reached:
                reached = max(reached, end)
        return reached >= seconds(storm.end)

    def later(self, shift: int) -> "SimulatedExtent":
        return SimulatedExtent([(start + shift, end + shift) for start, end in self.periods], self.reason)


def calibration_extents(
    result: CalibrationResult, gauge: GaugeResult, simulated: Series, inp: bytes
) -> list[SimulatedExtent]:
    """`inp` is the delivered model."""
    if not result.provenance.proof_run:
        reason = "was not run on held-out storms, since its calibration was cancelled. Run that calibration to its end."
        return [SimulatedExtent([], reason)]
    if result.spec.period == "per_event":
        reason = (
            "was run event by event, and no run covers all of this storm. Calibrate with it as a `validation` event, "
            "or with `period` set to `continuous`."
        )
    else:
        reason = "was not run for all of this storm. Calibrate over a period that holds it."
    extents = [SimulatedExtent(_runs(simulated), reason)]
    # Runoff is worked out throughout, whatever the [EVENTS].
    if gauge.element != "subcatchment" and (routed := routing_periods(Model(Upload(inp, ""), (), Document.parse(inp)))):
        reason = "has [EVENTS] that leave out some of this storm, and SWMM freezes the flows there. Extend [EVENTS]."
        extents.append(SimulatedExtent(routed, reason))
    return extents


def _runs(simulated: Series) -> list[tuple[int, int]]:
    """Stretches of reports at the usual step. A run begins a step before its first report, and may end within one."""
    times = simulated.times[np.isfinite(simulated.values)].astype(np.int64)
    if len(times) < 2:
        return []
    step = int(np.median(np.diff(times)))
    runs = np.split(times, np.flatnonzero(np.diff(times) > step) + 1)
    return [(int(run[0]) - step, int(run[-1]) + step - 1) for run in runs]
