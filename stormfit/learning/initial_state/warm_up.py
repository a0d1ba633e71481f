"""Which predictions still depend on weather that is not known, before the data begins or in its gaps.

The model is run twice more, with that weather dry and warm, and wet and cold. Rows are warming up until these runs
agree with the prediction for good.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stormfit.arrays import Floats, Ints, Mask
from stormfit.learning.features.ranges import bounds_by_column
from stormfit.learning.initial_state.spin_up import long_gaps, spin_up_steps
from stormfit.learning.methods.common import Weights
from stormfit.learning.records.record import RegularRecord

SEVERITY = 0.3
"""How far the two runs go from the usual weather towards the extremes trained on. More marks more rows."""
TOLERANCE = 0.15
"""The runs agree when they span no more than this share of the flow."""
LEAST_FLOW_SHARE = 0.2
"""A flow counts as at least this share of the mean, or a drain that runs dry would never finish warming up."""
CHECKS_PER_DOUBLING = 50
"""Of the time since weather was last missing. Checking every row would treble the cost of a long prediction."""
HORIZON = 3
"""In lengths of the spin-up. Rows so long after any missing weather are not checked, which saves time."""


def warming_up(
    record: RegularRecord,
    missing: Mask,
    rows: Ints,
    flow: Floats,
    predict: Callable[[RegularRecord, Ints], Floats],
    names: list[str],
    ranges: Weights,
) -> Mask:
    """For each of the `rows`, whose predicted `flow` is given. The record's rain was `missing` before any spin-up."""
    last_missing = np.maximum.accumulate(np.where(missing, np.arange(len(record)), 0))[rows - record.layout.lead]
    octave = np.floor(CHECKS_PER_DOUBLING * np.log2(np.maximum(rows - last_missing, 1)))
    is_checked = (np.diff(octave, prepend=-1) != 0) | (np.diff(last_missing, prepend=-1) != 0)
    is_recent = rows - record.layout.lead - last_missing <= HORIZON * spin_up_steps(record, ranges["half_lives"])
    is_recent[0] = True
    checked = np.flatnonzero(is_checked := is_checked & is_recent)
    extremes = (_with_extreme(record, missing, names, ranges, wet) for wet in (False, True))
    others = [predict(each.part(0, rows[checked[-1]] + 1), rows[checked]) for each in extremes]
    scale = np.maximum(abs(flow[checked]), LEAST_FLOW_SHARE * abs(flow).mean())
    differs = np.ptp([flow[checked], *others], axis=0) > TOLERANCE * scale

    # A row shares the verdict of the check before it, and is marked if any later one before the next gap differs.
    differing = np.flatnonzero(differs[np.cumsum(is_checked) - 1] & is_recent)
    following = np.searchsorted(differing, np.arange(len(rows)))
    marked: Mask = np.append(last_missing[differing], -1)[following] == last_missing
    return marked


def _with_extreme(record: RegularRecord, missing: Mask, names: list[str], ranges: Weights, wet: bool) -> RegularRecord:
    layout, columns = record.layout, dict(record.columns)
    steps_left = np.zeros(len(record))
    for start, stop in long_gaps(missing):
        steps_left[start:stop] = np.arange(stop - start, 0, -1)
    for name, bounds in bounds_by_column(record, names, ranges).items():
        if name in layout.rain:
            usual, most = ranges["usual_rain"][layout.rain.index(name)], bounds[:, 1]
            # The shorter the time, the harder it can rain. A short gap is taken to hold no storm, only a wet spell.
            wettest = np.interp(np.log(steps_left.clip(1)), np.log([1, *ranges["half_lives"]]), most)
            extreme = np.where(steps_left > 0, wettest, most[-1]) * wet
            columns[name] = np.where(missing, usual + SEVERITY * (extreme - usual), columns[name])
        elif name in layout.inputs:
            middle, extreme = bounds[0].mean(), bounds[0, 0 if wet else 1]
            unknown = (steps_left > 0) & np.isnan(columns[name])
            columns[name] = np.where(unknown, middle + SEVERITY * (extreme - middle), columns[name])
    return replace(record, columns=columns)
