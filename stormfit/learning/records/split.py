"""Which rows are trained on, validated on and tested on, and whether there is anything in them to learn."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stormfit.arrays import Ints, Mask
from stormfit.errors import InputError, LimitError
from stormfit.learning.methods.common import sample
from stormfit.learning.records.filters import recently
from stormfit.learning.records.record import RegularRecord
from stormfit.learning.spec import NamedPeriod, TrainingSpec
from stormfit.series.rain import looks_cumulative

TEST_SHARE = 0.25
LEAST_ROWS = 30
FOLD_STARTS = (0.4, 0.6, 0.8)
"""Of rolling-origin validation, as shares of the training rows. Each further fold costs every candidate a fit."""
FOLD_LEEWAY = 0.05
"""How far a fold's start may move to a low flow."""
MOST_ROWS_CHECKED = 10_000
"""In each fold. More ranks close candidates better, and is slower."""
LAGS = (1, 2, 3, 6, 12, 24)
MOST_LAGGED_INPUTS = 400
LEAST_ROWS_PER_LAG = 12
LEAST_SHARE_KEPT = 0.9
"""Longer lags are tried while gaps leave this share of the rows."""


@dataclass(frozen=True)
class Fold:
    fitted: Ints
    checked: Ints


@dataclass(frozen=True)
class TrainingData:
    """All that fitting and choosing may see. Its record holds no flow of the test period."""

    record: RegularRecord
    rows: Ints
    lags: list[int]
    """Those to try. Every candidate has the same rows, so that their scores compare."""
    cuts: list[int]
    seed: int

    def folds(self, whole: bool = False) -> list[Fold]:
        """Each is checked on the stretch after the rows that it is fitted to. Unless `whole`, long ones are sampled."""
        layout = self.record.layout
        passes = layout.lead if layout.strategy == "recursive" else 1
        most = len(self.rows) if whole else max(MOST_ROWS_CHECKED // passes, 1000)
        folds = []
        for start, stop in pairwise([*self.cuts, len(self.rows)]):
            known = np.searchsorted(self.rows, self.rows[start] - max(layout.lead, 1), "right")
            folds.append(Fold(self.rows[: max(known, start // 2)], sample(self.rows[start:stop], most)))
        return folds

    def checked(self, whole: bool = False) -> Ints:
        return np.concatenate([fold.checked for fold in self.folds(whole)])


@dataclass(frozen=True)
class RecordSplit:
    training: Mask
    test: Mask
    training_data: TrainingData


def split_record(record: RegularRecord, spec: TrainingSpec) -> RecordSplit:
    """Raises `InputError` where there is nothing to learn from, or to test on."""
    _check_overlap(record)
    training, test = _periods(record, spec)
    # A test forecast must not come from a model that was fitted to flows after its time of issue.
    training &= ~recently(test[::-1], max(record.layout.lead, 1))[::-1]
    seen = record.with_flow(np.where(test, np.nan, record.flow))
    lags, rows = _lags_and_rows(seen, training & np.isfinite(seen.flow), spec)
    _check_training(record, rows, lags[-1])
    if not (test & np.isfinite(record.flow) & record.predictable(lags[-1])).any():
        observed = record.times(np.flatnonzero(np.isfinite(record.flow)))
        raise InputError(
            f"The test period has no flow that can be predicted. Flow and rain run from {observed[0]} to "
            f"{observed[-1]}: move `test_from` or the test `events` inside that.",
            "no_test_data",
        )
    training_data = TrainingData(seen.part(0, rows[-1] + 1), rows, lags, _cuts(seen, rows), spec.seed)
    return RecordSplit(training, test, training_data)


def rows_within(record: RegularRecord, period: NamedPeriod) -> slice:
    ends = np.array([period.start, period.end], "datetime64[s]")
    rows = record.layout.steps.numbers(ends) - record.first
    times = record.times(rows)
    return slice(max(rows[0] + (times[0] < ends[0]), 0), max(rows[1] + (times[1] <= ends[1]), 0))


def _periods(record: RegularRecord, spec: TrainingSpec) -> tuple[Mask, Mask]:
    if not spec.events:
        observed = np.flatnonzero(np.isfinite(record.flow))
        times = record.times()
        start = spec.test_from or times[observed[int(len(observed) * (1 - TEST_SHARE))]]
        test = times >= np.datetime64(start, "s")
        return ~test, test
    masks = {use: np.zeros(len(record), bool) for use in ("training", "test")}
    for event in spec.events:
        if not np.isfinite(record.flow[rows := rows_within(record, event)]).any():
            raise InputError(
                f"events: there is no flow with rain from {event.start} to {event.end}. Correct or remove it."
            )
        masks[event.use][rows] = True
    return masks["training"] if masks["training"].any() else ~masks["test"], masks["test"]


def _lags_and_rows(record: RegularRecord, observed: Mask, spec: TrainingSpec) -> tuple[list[int], Ints]:
    """Longer lags are tried while the record is long enough for them, and its gaps cost few rows."""
    columns = len(record.layout.weather) + bool(record.layout.lead)
    if spec.lags and spec.lags * columns > MOST_LAGGED_INPUTS:
        raise LimitError(f"lags: {spec.lags} of {columns} columns are past the limit of {MOST_LAGGED_INPUTS} inputs.")
    lags = [spec.lags or LAGS[0]]
    rows = np.flatnonzero(observed & record.predictable(lags[0]))
    fewest = LEAST_SHARE_KEPT * len(rows)
    for count in () if spec.lags else LAGS[1:]:
        fewer = np.flatnonzero(observed & record.predictable(count))
        enough = max(fewest, LEAST_ROWS, LEAST_ROWS_PER_LAG * count * columns)
        if len(fewer) < enough or count * columns > MOST_LAGGED_INPUTS / 2:
            break
        lags, rows = [*lags, count], fewer
    return lags, rows


def _cuts(record: RegularRecord, rows: Ints) -> list[int]:
    """At the lowest flow near each fold's start, so that no storm is cut in two."""
    leeway, flow = int(FOLD_LEEWAY * len(rows)), record.flow[rows]
    starts = [int(share * len(rows)) - leeway for share in FOLD_STARTS]
    return [start + int(flow[start : start + 2 * leeway + 1].argmin()) for start in starts]


def _check_overlap(record: RegularRecord) -> None:
    if not np.isfinite(record.flow).any():
        start, end = record.times(np.array([0, len(record) - 1 - record.layout.lead]))
        raise InputError(
            f"Column {record.layout.flow!r} has no full step of flow while there is a rain record, from {start} to "
            f"{end}. The record is too short, or the two cover different periods.",
            "record_too_short",
        )


def _check_training(record: RegularRecord, rows: Ints, lags: int) -> None:
    layout = record.layout
    if len(rows) < LEAST_ROWS:
        raise InputError(
            f"The record is too short: the training period has {len(rows)} rows with flow and every input (at {lags} "
            f"lags), and at least {LEAST_ROWS} are needed. Use a longer record, a later `test_from`, or inputs with "
            "fewer gaps.",
            "record_too_short",
        )
    if np.ptp(record.flow[rows]) <= 1e-12 * abs(record.flow[rows[0]]):
        raise InputError(
            f"Column {layout.flow!r} is constant at {record.flow[rows[0]]:g} in the training period, so there is "
            "nothing to learn. Check the column and its sensor.",
            "constant_flow",
        )
    gauges = {name: record.columns[name][rows - layout.lead] for name in layout.rain}
    if not any((depths > 0).any() for depths in gauges.values()):
        raise InputError(
            f"There is no rain in the training period in {' or '.join(map(repr, gauges))}. Check the rain columns, or "
            "train on a period with storms.",
            "no_rain",
        )
    for name, depths in gauges.items():
        if looks_cumulative(depths):
            raise InputError(
                f"Column {name!r} hardly ever falls, so it looks like cumulative rain. Give the depth in each step.",
                "cumulative_rain",
            )
        if depths[0] > 0 and not np.ptp(depths):
            raise InputError(f"Column {name!r} is constant at {depths[0]:g}, so it tells nothing of rain.", "no_rain")
