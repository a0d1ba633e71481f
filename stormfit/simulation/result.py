"""What every job on a model reports, and the result of a simulation."""

from datetime import datetime
from typing import Literal

from stormfit.schema import Notice, Result
from stormfit.scoring.result import GaugeResult, Judgement, ScorecardRow
from stormfit.series.metrics import Scores
from stormfit.simulation.spec import SimulationSpec
from stormfit.study.result import EventResult, OptionChange, Zone
from stormfit.study.spec import Use


class Runs(Result):
    full: int
    """Runs with routing, failed ones included."""
    cheap: int
    """Runs of the hydrology alone."""
    failed: int


class Provenance(Result):
    stormfit: str
    engine: str
    seed: int
    inputs: dict[str, str]
    """The SHA-256 of each model file, of the observations and of the monitored rain, by name."""
    column_units: dict[str, str | None] = {}
    """The unit that the observations' file gave for each column in use."""
    clock_start: datetime | None = None
    """The uploaded model's start, from which elapsed times in the observations count."""
    delivered_sha256: str | None = None
    proof_run: bool = False
    """Whether the scores come from the delivered model, run whole. Only a cancelled job can lack this."""
    shortcuts: list[str] = []
    continuity: dict[str, float] = {}
    """The engine's mass balance errors, in per cent."""
    engine_warnings: list[str] = []


class StudyResult(Result):
    """What the results of calibrations, sweeps and simulations have in common."""

    model_name: str
    gauges: list[GaugeResult]
    events: list[EventResult]
    zones: list[Zone]
    runs: Runs
    option_changes: list[OptionChange] = []
    """Settings that differ between the uploaded model and the one that was run and delivered."""
    assumptions: list[str]
    warnings: list[Notice]
    provenance: Provenance


class SimulationResult(StudyResult):
    kind: Literal["simulation"] = "simulation"
    scores: dict[Use, Scores]
    acceptance: Judgement
    scorecard: list[ScorecardRow]
    spec: SimulationSpec
