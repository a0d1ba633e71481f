"""What every job on a model reports, and the result of a simulation."""

from typing import Literal

from stormfit.schema import Notice, Result
from stormfit.scoring.result import GaugeResult, Judgement, ScorecardRow
from stormfit.series.metrics import Scores
from stormfit.simulation.spec import SimulationSpec
from stormfit.study.result import EventResult, Zone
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
    """The SHA-256 of each model file and of the observations, by name."""
    delivered_sha256: str | None = None
    proof_run: bool = False
    """Whether the scores come from the delivered model, run whole. Only a cancelled job can lack this."""
    shortcuts: list[str] = []
    continuity: dict[str, float] = {}
    """The engine's mass balance errors, in per cent."""
    engine_warnings: list[str] = []


class StudyResult(Result):
    model_name: str
    gauges: list[GaugeResult]
    events: list[EventResult]
    zones: list[Zone]
    runs: Runs
    assumptions: list[str]
    warnings: list[Notice]
    provenance: Provenance


class SimulationResult(StudyResult):
    kind: Literal["simulation"] = "simulation"
    scores: dict[Use, Scores]
    acceptance: Judgement
    scorecard: list[ScorecardRow]
    spec: SimulationSpec
