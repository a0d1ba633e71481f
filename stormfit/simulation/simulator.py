"""Full runs of a study's model: variants in, the gauges' series out."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from stormfit.errors import InputError
from stormfit.files import Blob
from stormfit.parameters.space import as_text
from stormfit.simulation.shortcuts import Shortcut
from stormfit.study.periods import RunPeriod
from stormfit.study.study import Study
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.engine.run import LONGEST_RUN_SECONDS, Output, Run, Runner
from stormfit.swmm.engine.runfile import RunFile, section_text, settings
from stormfit.swmm.options import DAY, date_and_time, period_options
from stormfit.swmm.period import start_edits

# A variant that takes this many times as long as the model itself has stalled. Generous, for a busy machine.
STALLED_AFTER, LEAST_TIMEOUT_SECONDS = 50, 120


class Simulator:
    """Turns sets of parameter values into run files, and the runs of each set's periods into one output."""

    def __init__(self, study: Study, runner: Runner) -> None:
        self.study = study
        self.runner = runner
        self.run_file = RunFile(study.model)
        self.timeout = LONGEST_RUN_SECONDS
        self._probes = tuple(site.probe for site in study.sites)
        self._signs = np.array([site.gauge.sign for site in study.sites], np.float32)

    def baseline(self) -> Output:
        """The model as it stands, run whole."""
        (output,) = self.run([{}], proof=True)
        if output.error:
            raise InputError(f"SWMM cannot run {self.study.model.source.name}. {output.error}", "broken_model")
        self.timeout = min(self.timeout, max(LEAST_TIMEOUT_SECONDS, STALLED_AFTER * output.seconds))
        return output

    def run(
        self, variants: Iterable[Values], shortcut: Shortcut | None = None, proof: bool = False
    ) -> Iterator[Output]:
        periods = shortcut.periods if shortcut else self.study.periods
        endings = [self._ending(period, shortcut) for period in periods]
        windows, leave_out = (tuple(shortcut.scored), shortcut.leave_out) if shortcut else ((), frozenset())
        moves = [start_edits(self.study.model, period.start) for period in periods]

        def runs_of(values: Values) -> Iterator[Run]:
            edits = as_text(values)
            shared = self.run_file.parts(edits, leave_out)
            for moved, ending in zip(moves, endings, strict=True):
                parts = self.run_file.parts(edits | moved, leave_out) if moved else shared
                yield Run((*parts, ending), self.run_file.files, self._probes, windows, proof, timeout=self.timeout)

        outputs = self.runner.run(run for values in variants for run in runs_of(values))
        while pieces := list(islice(outputs, len(periods))):
            yield self._joined(pieces, periods)

    def _ending(self, period: RunPeriod, shortcut: Shortcut | None) -> Blob:
        options = period_options(period.start, period.report_start, period.end + _lost_second(period))
        routed = (
            [
                [*date_and_time(max(start, period.start)), *date_and_time(end)]
                for start, end in shortcut.routed
                if end > period.start
            ]
            if shortcut
            else []
        )
        text = settings(options | ({"IGNORE_QUALITY": "YES"} if shortcut else {}), self._probes)
        return Blob((text + (section_text("EVENTS", routed) if routed else "")).encode())

    def _joined(self, pieces: Sequence[Output], periods: Sequence[RunPeriod]) -> Output:
        if error := next((piece.error for piece in pieces if piece.error), None):
            return Output(error=self.run_file.explain(error))
        # A period's warm-up may reach back into the event before it.
        ends = [-math.inf, *(period.end for period in periods)]
        kept = [
            slice(np.searchsorted(piece.times, end, "right"), None) for piece, end in zip(pieces, ends, strict=False)
        ]
        times = np.concatenate([piece.times[own] for piece, own in zip(pieces, kept, strict=True)])
        values = np.concatenate([piece.values[own] for piece, own in zip(pieces, kept, strict=True)])
        values *= self._signs
        if not len(times):
            return Output(error="The run reported nothing. Make REPORT_STEP shorter than the reported period.")
        if not np.isfinite(values).all():
            return Output(error="The run was unstable, and gave values that are not numbers.")
        return replace(
            pieces[0],
            times=times,
            values=values,
            warnings=tuple(dict.fromkeys(warning for piece in pieces for warning in piece.warnings)),
            continuity={
                name: max((piece.continuity[name] for piece in pieces), key=abs) for name in pieces[0].continuity
            },
            seconds=sum(piece.seconds for piece in pieces),
        )


def _lost_second(period: RunPeriod) -> int:
    """The engine rounds a duration down after working in days, which can lose a second and with it the last report."""
    (first_day, first_time), (last_day, last_time) = divmod(period.start, DAY), divmod(period.end, DAY)
    duration = (last_day - first_day) * DAY + (last_time / DAY - first_time / DAY) * DAY
    return int(math.floor(duration) < period.end - period.start)
