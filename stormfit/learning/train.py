"""A training job: choose by validation, fit, and only then score on the test period."""

from hashlib import sha256

from stormfit import __version__
from stormfit.errors import Cancelled
from stormfit.learning import notes
from stormfit.learning.assessment import Assessment, assess
from stormfit.learning.hydrographs import storm_volume_unit
from stormfit.learning.predictor import Predictor
from stormfit.learning.records.layout import choose_layout
from stormfit.learning.records.record import RegularRecord, read_record
from stormfit.learning.records.split import RecordSplit, split_record
from stormfit.learning.result import LeaderboardEntry, LearningProvenance, TrainingResult
from stormfit.learning.selection.members import Members, choose_members, deliverable, fit_predictor, validated_flow
from stormfit.learning.selection.search import CandidateSearch, ValidatedCandidate
from stormfit.learning.selection.stages import StagedSelection
from stormfit.learning.spec import TrainingSpec
from stormfit.series.dataset import Dataset
from stormfit.series.metrics import Scores, metric_rows
from stormfit.work import Host, MetricRow, Outcome

SECONDS_TO_SCORE_CANCELLED = 0.5
"""More scores more of a long record, and makes a cancel slower."""
LEAST_ROWS_SCORED = 100


def check(dataset: Dataset, spec: TrainingSpec) -> None:
    """Raises the `InputError` that `train` would, without fitting anything."""
    _prepare(dataset, spec)


def train(dataset: Dataset, spec: TrainingSpec, host: Host) -> Outcome[TrainingResult]:
    """Chooses models by validation, fits them to the training period, and scores them on the test period.

    The outcome's files hold `predictor.npz`. Once cancelled, it delivers its best candidate so far, or raises
    `Cancelled` if there is none.
    """
    record, split = _prepare(dataset, spec)
    search = CandidateSearch(split.training_data, host)
    selection, cancelled = StagedSelection(search, spec), False
    try:
        selection.run()
        members = choose_members(search, spec, selection.useless)
        predictor, assessment = _fit_and_assess(search, members, record, split, spec)
    except Cancelled:
        cancelled, members = True, [(each, 1.0) for each in deliverable(search, spec)[:1]]
        if not members:
            raise
        predictor, assessment = _assess_as_validated(search, members[0][0], record, split, spec)

    layout, leader = record.layout, members[0][0].candidate
    result = TrainingResult(
        method=leader.options.name if len(members) == 1 else "average",
        settings=leader.settings,
        mode=spec.mode,
        lead_steps=layout.lead or None,
        step=layout.steps.name,
        flow=spec.flow,
        unit=layout.units[spec.flow],
        volume_unit=storm_volume_unit(layout.units[spec.flow]),
        rain_unit=layout.units[spec.rain[0]],
        scores=assessment.scores,
        baselines=assessment.baselines,
        periods=assessment.periods,
        storms=assessment.storms,
        leaderboard=_leaderboard(search, members),
        input_effects=selection.effects,
        clusters=assessment.clusters,
        outside_training_range=assessment.outside_share,
        stop_reason="cancelled" if cancelled else "finished",
        assumptions=notes.assumptions(dataset, predictor, assessment, spec),
        warnings=[*dataset.warnings, *notes.warnings(record, split, assessment, cancelled)],
        provenance=LearningProvenance(
            stormfit=__version__, seed=spec.seed, inputs={"dataset": sha256(dataset.to_bytes()).hexdigest()}
        ),
        spec=spec,
    )
    return Outcome(result, _metrics(result), assessment.series, {"predictor.npz": predictor.to_bytes()}, search.trials)


def _prepare(dataset: Dataset, spec: TrainingSpec) -> tuple[RegularRecord, RecordSplit]:
    record = read_record(dataset, choose_layout(dataset, spec))
    return record, split_record(record, spec)


def _fit_and_assess(
    search: CandidateSearch, members: Members, record: RegularRecord, split: RecordSplit, spec: TrainingSpec
) -> tuple[Predictor, Assessment]:
    search.begin("fitting the predictor", 0.96)
    predictor, validated = fit_predictor(search, members), validated_flow(search, members)
    search.begin("scoring", 1)
    checked = split.training_data.checked(whole=True)
    [assessment] = search.map(assess, [(predictor, record, split, checked, validated, spec, len(record))])
    return predictor, assessment


def _assess_as_validated(
    search: CandidateSearch, best: ValidatedCandidate, record: RegularRecord, split: RecordSplit, spec: TrainingSpec
) -> tuple[Predictor, Assessment]:
    """With no further fit, and in this process, since the cancel has ended the children."""
    assert best.last_fit
    predictor = Predictor.assemble([best.last_fit.model], [1.0], split.training_data)
    most_rows = max(int(SECONDS_TO_SCORE_CANCELLED / best.last_fit.seconds_per_row), LEAST_ROWS_SCORED)
    validated = search.observed + best.errors
    return predictor, assess(predictor, record, split, split.training_data.checked(), validated, spec, most_rows)


def _leaderboard(search: CandidateSearch, members: Members) -> list[LeaderboardEntry]:
    weights = {tried.number: weight for tried, weight in members}
    return [
        LeaderboardEntry(
            trial=each.number,
            method=each.candidate.options.name,
            settings=each.candidate.settings,
            validation_nse=each.nse,
            validation_rmse=each.mse**0.5,
            weight=weights.get(each.number, 0),
        )
        for each in search.ranked
    ]


def _metrics(result: TrainingResult) -> list[MetricRow]:
    """The stages are `predicted` and `persistence`, as the series are named."""
    sets: list[tuple[str | None, str, str, Scores | None]] = [
        (None, use, "predicted", each) for use, each in result.scores
    ]
    if baselines := result.baselines:
        sets += [
            (None, "train", "persistence", baselines.persistence_train),
            (None, "validation", "persistence", baselines.persistence_validation),
            (None, "test", "persistence", baselines.persistence),
        ]
    for storm in result.storms:
        sets += [
            (storm.id, storm.use, "predicted", storm.scores),
            (storm.id, storm.use, "persistence", storm.persistence),
        ]
    return [
        row
        for event, use, stage, scores in sets
        if scores
        for row in metric_rows(scores, gauge=result.flow, event=event, use=use, stage=stage, unit=result.unit)
    ]
