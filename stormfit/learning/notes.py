"""What a training took for granted, and what its user should be wary of."""

import numpy as np

from stormfit.learning.assessment import Assessment
from stormfit.learning.predictor import Predictor
from stormfit.learning.records.record import RegularRecord
from stormfit.learning.records.split import RecordSplit
from stormfit.learning.records.steps import wet_steps_only, without_counter
from stormfit.learning.result import IN_UTC
from stormfit.learning.spec import TrainingSpec
from stormfit.schema import Notice
from stormfit.series.dataset import Dataset

POOR_NSE = 0.5
MANY_ROWS_LOST = 0.1
OFTEN_OUTSIDE = 0.05
"""These two are shares of the rows."""


def assumptions(dataset: Dataset, predictor: Predictor, assessment: Assessment, spec: TrainingSpec) -> list[str]:
    layout, notes = predictor.layout, []
    if not spec.test_from and not spec.events:
        start = next(each.start for each in assessment.periods if each.use == "test")
        notes.append(f"The last quarter of the record, from {start}, is the test period.")
    if not spec.step:
        notes.append(f"The step is {'a month' if layout.steps.name == 'month' else f'{layout.steps.seconds} s'}.")
    if layout.clock == "utc":
        notes.append(IN_UTC)
    if (name := layout.temperature) and any(each.candidate.features.stores for each in predictor.models):
        notes.append(
            f"Column {name!r} is the air temperature, in {'degF' if layout.units[name] == 'degF' else 'degC'}."
        )
    for name in layout.rain:
        if (column := without_counter(dataset.column(name))) is not dataset.column(name):
            notes.append(f"Column {name!r} is a running total of tips, so its rises are the rain.")
        if wet_steps_only(column) and len(np.unique(np.diff(column.times))) != 1:
            notes.append(f"Column {name!r} lists only wet steps, so the steps that it leaves out are dry.")
    if unused := [name for name in layout.weather if name not in predictor.columns]:
        notes.append(f"These columns did not help in validation, and are not used: {', '.join(unused)}.")
    return notes


def warnings(record: RegularRecord, split: RecordSplit, assessment: Assessment, cancelled: bool) -> list[Notice]:
    found, scores, baselines = {}, assessment.scores, assessment.baselines
    if cancelled:
        found["cancelled"] = (
            "The job was cancelled. This is the best model that it had found by then, fitted without the last fifth of "
            "the training period."
        )
    if not assessment.is_whole:
        found["partly_scored"] = (
            f"To stop at once, only {scores.test.count:,} test rows and {scores.train.count:,} training rows were "
            "scored: those nearest the start of the test."
        )
    if scores.test.nse is None:
        found["no_test_score"] = "The test period's flow does not vary, so it has no NSE. Test on a period with storms."
    if baselines and baselines.persistence.rmse and (scores.test.rmse or 0) >= baselines.persistence.rmse:
        found["worse_than_persistence"] = (
            f"In the test period the forecast's RMSE is {scores.test.rmse:.4g}, and repeating the latest flow gives "
            f"{baselines.persistence.rmse:.4g}."
        )
    for use, each in (("validation", scores.validation), ("test", scores.test)):
        if each.nse is not None and each.nse < POOR_NSE:
            found["poor_fit"] = f"The NSE in {use} is only {each.nse:.2f}. Check that rain and flow share a clock."
    trained, tested = record.flow[split.training_data.rows].max(), np.nanmax(record.flow[split.test])
    if tested > trained:
        found["larger_flow_in_test"] = (
            f"The test period's flow reaches {tested:.4g}, and training's only {trained:.4g}."
        )
    if assessment.outside_share > OFTEN_OUTSIDE:
        found["outside_training_range"] = (
            f"{assessment.outside_share:.0%} of the test rows have inputs outside the range trained on."
        )
    lost = 1 - len(split.training_data.rows) / np.count_nonzero(np.isfinite(record.flow[split.training]))
    if lost > MANY_ROWS_LOST:
        found["gaps"] = f"{lost:.0%} of the training period's flows could not be used, because their lags meet a gap."
    if dry := [
        name for name in record.layout.rain if not np.nanmax(record.columns[name][: len(split.training_data.record)])
    ]:
        found["dry_gauge"] = f"These gauges have no rain in the training period: {', '.join(dry)}."
    return [Notice(code=code, detail=detail) for code, detail in found.items()]
