"""What a training reports."""

from datetime import datetime
from typing import Literal

from stormfit.learning.spec import Mode, TrainingSpec
from stormfit.schema import Notice, Result
from stormfit.series.hydrograph import Hydrograph
from stormfit.series.metrics import Scores

Use = Literal["train", "validation", "test"]
Setting = bool | int | float | str
IN_UTC = "All times are in UTC, since the record's have a time zone and no `utc_offset` was given."
"""An assumption. Stored results say so in these words and in no other way."""


class Span(Result):
    use: Use
    start: datetime
    end: datetime


class ScoreSets(Result):
    train: Scores
    """The delivered model on the rows that it was fitted to."""
    validation: Scores
    """Later parts of the training period, each predicted by a model fitted to what came before it."""
    test: Scores


class Baselines(Result):
    """Persistence forecasts the flow at the time of issue. It is scored on the same rows as the model."""

    persistence: Scores
    """On the test rows."""
    persistence_train: Scores
    persistence_validation: Scores


class LeaderboardEntry(Result):
    """A candidate on the leaderboard."""

    trial: int
    method: str
    settings: dict[str, Setting]
    validation_nse: float | None
    validation_rmse: float | None
    weight: float
    """Its share in the delivered predictor."""


class InputEffect(Result):
    input: str
    """A column of weather, or `calendar`."""
    effect: float
    """The change in validation's squared error when it is included, in per cent. Negative is better."""
    matters: bool


class ClusterResult(Result):
    cluster: int
    neurons: int
    train: Scores
    test: Scores


class StormHydrograph(Hydrograph):
    minutes_to_peak: float | None
    """From the start of the storm."""
    runoff_mm: float | None = None
    """Only in a comparison that was given the area."""


class StormResult(Result):
    id: str
    start: datetime
    end: datetime
    use: Literal["train", "test"]
    rain_depth: float | None
    observed: StormHydrograph
    predicted: StormHydrograph
    scores: Scores
    persistence: Scores | None


class LearningProvenance(Result):
    stormfit: str
    seed: int
    inputs: dict[str, str]
    """The SHA-256 of the `dataset` trained on. For a comparison, of each job's inputs and `series`, as `job/name`."""


class TrainingResult(Result):
    """Its series are `observed`, `predicted`, `validation`, `rain` and, for a forecast, `persistence`."""

    kind: Literal["training"] = "training"
    predictor: str | None = None
    """The id of the stored predictor."""
    method: str
    """The method delivered, or `average` where several models are."""
    settings: dict[str, Setting]
    """Those of the model with the greatest weight. The leaderboard has the others'."""
    mode: Mode
    lead_steps: int | None
    step: int | Literal["month"]
    flow: str
    unit: str | None
    volume_unit: str | None
    rain_unit: str | None
    scores: ScoreSets
    baselines: Baselines | None
    """Null for a simulation."""
    periods: list[Span]
    storms: list[StormResult]
    leaderboard: list[LeaderboardEntry]
    """Best first."""
    input_effects: list[InputEffect]
    """From the designed experiment that `auto` runs."""
    clusters: list[ClusterResult]
    """For `clustered_rbf`."""
    outside_training_range: float
    """The share of test rows with an input outside the range trained on."""
    stop_reason: Literal["finished", "cancelled"]
    assumptions: list[str]
    warnings: list[Notice]
    provenance: LearningProvenance
    spec: TrainingSpec
