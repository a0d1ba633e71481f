"""Full runs of a study's model: variants in, the gauges' series out."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from stormfit.errors import InputError
from stormfit.files import Blob
from stormfit.parameters.space import as_text
from stormfit.simulation.legs import Leg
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
    """Turns sets of parameter values into run files, and the runs of each set's legs into one output."""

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
        return self._as_baseline(output)

    def baseline_beside(self, shortcut: Shortcut) -> tuple[Output, Output]:
        """The baseline and, at the same time, the model as it stands by a shortcut."""
        outputs = self.runner.run(chain(self._runs([{}], None, True), self._runs([{}], shortcut, False)))
        baseline = self._as_baseline(next(self._by_variant(outputs, None)))
        (short,) = self._by_variant(outputs, shortcut)
        return baseline, short

    def run(
        self, variants: Iterable[Values], shortcut: Shortcut | None = None, proof: bool = False
    ) -> Iterator[Output]:
        return self._by_variant(self.runner.run(self._runs(variants, shortcut, proof)), shortcut)

    def _as_baseline(self, output: Output) -> Output:
        if output.error:
            raise InputError(f"SWMM cannot run {self.study.model.source.name}. {output.error}", "broken_model")
        self.timeout = min(self.timeout, max(LEAST_TIMEOUT_SECONDS, STALLED_AFTER * output.seconds))
        return output

    def _legs(self, shortcut: Shortcut | None) -> list[Leg]:
        return shortcut.legs if shortcut else [Leg(period, []) for period in self.study.periods]

    def _runs(self, variants: Iterable[Values], shortcut: Shortcut | None, proof: bool) -> Iterator[Run]:
        legs = self._legs(shortcut)
        endings = [self._ending(leg, skips_quality=bool(shortcut)) for leg in legs]
        windows, leave_out = (tuple(shortcut.scored), shortcut.leave_out) if shortcut else ((), frozenset())
        moves = [start_edits(self.study.model, leg.period.start) for leg in legs]
        for edits in map(as_text, variants):
            shared = self.run_file.parts(edits, leave_out)
            for moved, ending in zip(moves, endings, strict=True):
                parts = self.run_file.parts(edits | moved, leave_out) if moved else shared
                yield Run((*parts, ending), self.run_file.files, self._probes, windows, proof, timeout=self.timeout)

    def _by_variant(self, outputs: Iterator[Output], shortcut: Shortcut | None) -> Iterator[Output]:
        periods = [leg.period for leg in self._legs(shortcut)]
        for first in outputs:
            yield self._joined([first, *islice(outputs, len(periods) - 1)], periods)

    def _ending(self, leg: Leg, skips_quality: bool) -> Blob:
        period, routed = leg.period, [[*date_and_time(start), *date_and_time(end)] for start, end in leg.routed]
        options = period_options(period.start, period.report_start, period.end + _lost_second(period))
        text = settings(options | ({"IGNORE_QUALITY": "YES"} if skips_quality else {}), self._probes)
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
        # Each gauge's values lie together, so that they can be used and sent without a copy.
        values = np.empty((len(times), len(self._probes)), np.float32, order="F")
        np.concatenate([piece.values[own] for piece, own in zip(pieces, kept, strict=True)], out=values)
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
