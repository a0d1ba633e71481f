"""The even time steps on which the surrogate works."""

import numpy as np

from stormfit.arrays import Floats, Ints
from stormfit.simulation.shortcuts import calibration_periods, calibration_windows, network_memory
from stormfit.study.study import Study

# The engine reports at every step of the whole period, so a long period gets the model's own, longer, report step.
MOST_FINE_STEPS = 50_000
LEAST_STEP_SECONDS, LEAST_MEMORY_STEPS = 60, 3


class TimeGrid:
    """The calibration events, each with a lead-in as long as the network's memory, laid end to end.

    With `until`, the grid stops there, and is fine however long it is. With `most_steps`, the step is lengthened where
    the events would otherwise take more steps than that.
    """

    def __init__(self, study: Study, until: int | None = None, most_steps: int | None = None) -> None:
        options, self.periods = study.model.options, calibration_periods(study)
        if until is not None:
            self.periods = [each._replace(end=min(each.end, until)) for each in self.periods if each.start < until]
        self.runoff_step = max(1, min([options.wet_step, *(rain.interval for rain in study.rainfall)]))
        """The engine shortens its wet step to the rain's interval."""
        fine = min(options.report_step, max(self.runoff_step, LEAST_STEP_SECONDS))
        self.seconds = length = sum(period.end - period.start for period in self.periods)
        self.step = fine if until is not None or length / fine <= MOST_FINE_STEPS else options.report_step
        memory = network_memory(study)
        if most_steps:
            covered = min(length, sum(end - start for start, end in calibration_windows(study, memory)))
            self.step *= covered // (self.step * most_steps) + 1
        averaging = max(site.averaging_seconds for site in study.sites)
        self.memory = max(LEAST_MEMORY_STEPS, min(memory + averaging, length) // self.step)
        """In steps."""
        lead_in = self.memory * self.step
        windows = calibration_windows(study, lead_in)
        self.pieces: list[tuple[int, Ints]] = []
        """The number of a period, and an unbroken stretch of its times."""
        for number, period in enumerate(self.periods):
            for start, end in [(period.start - lead_in, period.end)] if period.event else windows:
                start, end = max(start, period.start - lead_in), min(end, period.end)
                times = np.arange(start - (start - period.start) % self.step, end + self.step, self.step)
                self.pieces += [(number, times)] if start < end else []
        self.times = np.concatenate([times for _, times in self.pieces])
        self.running = np.concatenate([times >= self.periods[number].start for number, times in self.pieces])
        """False before the engine has started, when nothing flows."""

    def span_of(self, period: int) -> slice:
        """Where the pieces of a period lie on the grid."""
        before = sum(len(times) for number, times in self.pieces if number < period)
        return slice(before, before + sum(len(times) for number, times in self.pieces if number == period))

    def positions(self, times: Ints) -> Floats:
        """Where times lie on the grid, counted in steps."""
        starts, ends, sizes = np.array([(each[0], each[-1], len(each)) for _, each in self.pieces]).T
        piece = np.minimum(np.searchsorted(ends, times), len(ends) - 1)
        positions: Floats = (np.cumsum(sizes) - sizes)[piece] + (times - starts[piece]) / self.step
        return positions
