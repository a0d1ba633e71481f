"""A calibration's trials, and its progress as the host hears of it."""

import math

from stormfit.scoring.objectives import Objective
from stormfit.work import Host, Progress, Trial


class TrialLog:
    def __init__(self, host: Host, objective: Objective, max_runs: int, usual_runs: float) -> None:
        self.trials: list[Trial] = []
        self._host, self._objective, self._max_runs, self._usual_runs = host, objective, max_runs, usual_runs
        self._best: float | None = None

    def record(self, values: dict[str, float], misfit: float | None, error: str | None = None) -> None:
        """One full run. It counts against the budget."""
        trial = Trial(
            number=len(self.trials) + 1,
            status="failed" if error else "ok",
            objective=None if misfit is None else self._objective.value(misfit),
            parameters=dict(values),
            error=error,
        )
        self.trials.append(trial)
        self._host.on_trial(trial)
        self.report("searching")

    def note_best(self, misfit: float) -> None:
        self._best = self._objective.value(misfit) if math.isfinite(misfit) else None

    def report(self, stage: str) -> None:
        done = len(self.trials)
        fraction = min(max(done / self._max_runs, done / (done + self._usual_runs)), 0.99)
        self._host.on_progress(
            Progress(stage=stage, fraction=fraction, runs=done, objective=self._objective.name, best=self._best)
        )
