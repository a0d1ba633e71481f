"""Scores a finished predictor. This is the first and only code to see the test period's flow."""

from dataclasses import dataclass

import numpy as np

from stormfit.arrays import Floats, Ints, Mask, moment
from stormfit.learning.hydrographs import storm_hydrograph
from stormfit.learning.methods import clustered_rbf
from stormfit.learning.predictor import Predictor
from stormfit.learning.records.filters import delayed
from stormfit.learning.records.record import RegularRecord, in_unit
from stormfit.learning.records.split import RecordSplit, rows_within
from stormfit.learning.result import Baselines, ClusterResult, ScoreSets, Span, StormResult, Use
from stormfit.learning.spec import NamedPeriod, TrainingSpec
from stormfit.series.metrics import Scores, score
from stormfit.series.storms import find_storms
from stormfit.series.units import DAY
from stormfit.work import Series

MOST_STORMS = 1000


@dataclass(frozen=True)
class Assessment:
    scores: ScoreSets
    baselines: Baselines | None
    periods: list[Span]
    storms: list[StormResult]
    clusters: list[ClusterResult]
    outside_share: float
    series: list[Series]
    is_whole: bool


def assess(
    predictor: Predictor,
    record: RegularRecord,
    split: RecordSplit,
    checked: Ints,
    validated: Floats,
    spec: TrainingSpec,
    most_rows: int,
) -> Assessment:
    """`validated` is the flow that validation predicted for the `checked` rows.

    Of more than `most_rows` rows, those nearest the first test flow are predicted.
    """
    layout, rows = record.layout, predictor.rows_of(record)
    is_whole, first_tested = len(rows) <= most_rows, int((split.test & np.isfinite(record.flow))[rows].argmax())
    rows = rows[max(min(first_tested - most_rows // 2, len(rows) - most_rows), 0) :][:most_rows]
    lines = {name: np.full(len(record), np.nan) for name in ("predicted", "validation")}
    lines["predicted"][rows], lines["validation"][checked] = predictor.flow(record, rows), validated
    if layout.lead:
        lines["persistence"] = np.where(np.isnan(lines["predicted"]), np.nan, delayed(record.flow, layout.lead))
    times, validating = record.times(), np.isfinite(lines["validation"])

    def scored(line: str, where: Mask) -> Scores:
        return score(times, record.flow, np.where(where, lines[line], np.nan))

    baselines = None
    if layout.lead:
        baselines = Baselines(
            persistence=scored("persistence", split.test),
            persistence_train=scored("persistence", split.training),
            persistence_validation=scored("persistence", validating),
        )
    clusters = [
        ClusterResult(
            cluster=index + 1,
            neurons=neurons,
            train=scored("predicted", members & split.training),
            test=scored("predicted", members & split.test),
        )
        for index, (neurons, members) in enumerate(_clusters(predictor, record, rows))
    ]
    unit = layout.units[layout.flow]
    series = [
        _series(record, layout.flow, name, unit, each) for name, each in {"observed": record.flow, **lines}.items()
    ]
    return Assessment(
        scores=ScoreSets(
            train=scored("predicted", split.training),
            validation=scored("validation", validating),
            test=scored("predicted", split.test),
        ),
        baselines=baselines,
        periods=_periods(record, split, checked[0]),
        storms=_storms(record, split, lines, spec),
        clusters=clusters,
        outside_share=float(predictor.outside_range(record, rows[split.test[rows]]).mean()),
        series=series + [_rain(record, name) for name in layout.rain],
        is_whole=is_whole,
    )


def _series(record: RegularRecord, gauge: str, name: str, unit: str | None, values: Floats) -> Series:
    """A gap keeps its first row, so that a chart breaks its line there."""
    known = np.isfinite(values)
    rows = np.flatnonzero(known | np.r_[False, known[:-1]])
    rows = rows if known[rows[-1]] else rows[:-1]
    return Series(gauge, name, unit, record.times(rows), values[rows])


def _rain(record: RegularRecord, name: str) -> Series:
    wet = np.flatnonzero(record.columns[name] > 0)
    return Series(name, "rain", record.layout.units[name], record.times(wet), record.columns[name][wet])


def _periods(record: RegularRecord, split: RecordSplit, first_checked: int) -> list[Span]:
    rows, observed = np.arange(len(record)), np.flatnonzero(np.isfinite(record.flow))
    gauged = (rows >= observed[0]) & (rows <= observed[-1])
    masks: dict[Use, Mask] = {
        "train": split.training,
        "validation": split.training & (rows >= first_checked),
        "test": split.test,
    }
    spans = []
    for use, mask in masks.items():
        edges = np.flatnonzero(np.diff(mask & gauged, prepend=False, append=False)).reshape(-1, 2)
        spans += [Span(use=use, start=start, end=end) for start, end in record.times(edges - np.array([0, 1])).tolist()]
    return spans


def _clusters(predictor: Predictor, record: RegularRecord, rows: Ints) -> list[tuple[int, Mask]]:
    """Each cluster's number of neurons, and its rows."""
    model = predictor.models[0]
    if len(predictor.models) > 1 or model.candidate.options.name != "clustered_rbf":
        return []
    weights, clusters = model.parts["method"], np.full(len(record), -1)
    clusters[rows] = clustered_rbf.clusters_of(weights, model.inputs(record, rows))
    count = len(weights["centroids"])
    return [(len(clustered_rbf.network(weights, each)["gains"]), clusters == each) for each in range(count)]


def _found_storms(record: RegularRecord) -> list[NamedPeriod]:
    layout, times = record.layout, record.times()
    if layout.steps.seconds > DAY:
        return []
    depths = in_unit(record.mean_rain(), layout.units[layout.rain[0]], "mm")
    storms = find_storms(times, depths, layout.steps.seconds, [(times, record.flow)])
    largest = sorted(sorted(storms, key=lambda each: -each.depth)[:MOST_STORMS], key=lambda each: each.start)
    return [NamedPeriod(start=moment(each.start), end=moment(each.end)) for each in largest]


def _storms(
    record: RegularRecord, split: RecordSplit, lines: dict[str, Floats], spec: TrainingSpec
) -> list[StormResult]:
    """A storm that straddles the start of the test belongs to neither side, and is left out."""
    times, rain, unit = record.times(), record.mean_rain(), record.layout.units[record.layout.flow]
    results = []
    for number, storm in enumerate(spec.events or _found_storms(record), 1):
        rows = rows_within(record, storm)
        predicted, tested = lines["predicted"][rows], split.test[rows]
        at, observed = times[rows], np.where(np.isnan(predicted), np.nan, record.flow[rows])
        if not spec.events and (tested.any() != tested.all() or not np.isfinite(observed).any()):
            continue
        results.append(
            StormResult(
                id=storm.id or f"storm-{number}",
                start=storm.start,
                end=storm.end,
                use="test" if tested.any() else "train",
                rain_depth=rain[rows].sum(),
                observed=storm_hydrograph(at, observed, unit, storm.start),
                predicted=storm_hydrograph(at, np.where(np.isnan(observed), np.nan, predicted), unit, storm.start),
                scores=score(at, observed, predicted),
                persistence=score(at, observed, lines["persistence"][rows]) if "persistence" in lines else None,
            )
        )
    return results
