"""The range of the inputs that were trained on, and which rows leave it."""

from collections.abc import Iterator, Sequence

import numpy as np

from stormfit.arrays import Floats, Ints, Mask
from stormfit.learning.features.matrix import fit_memory, running_means
from stormfit.learning.methods.common import Weights
from stormfit.learning.records.filters import recently
from stormfit.learning.records.record import RegularRecord

ROUNDING = 1e-9


def fit_ranges(record: RegularRecord, rows: Ints, names: Sequence[str], lags: int) -> Weights:
    memory, bounds = fit_memory(record, rows), []
    for values, lead, reach, two_sided in _watched(record, names, lags, memory):
        flags = np.zeros(len(record), bool)
        flags[rows - lead] = True
        seen = values[recently(flags[::-1], reach)[::-1]]
        slack = ROUNDING * np.nanmax(abs(seen))
        bounds.append((np.nanmin(seen) - slack if two_sided else -np.inf, np.nanmax(seen) + slack))
    return memory | {"bounds": np.array(bounds)}


def outside(record: RegularRecord, rows: Ints, names: Sequence[str], lags: int, ranges: Weights) -> Mask:
    flagged = np.zeros(len(rows), bool)
    watched = _watched(record, names, lags, ranges)
    for (values, lead, reach, _), (least, most) in zip(watched, ranges["bounds"], strict=True):
        flagged |= recently((values < least) | (values > most), reach)[rows - lead]
    return flagged


def bounds_by_column(record: RegularRecord, names: Sequence[str], ranges: Weights) -> dict[str, Floats]:
    """Rows of least and most: for a column's values and then, if it is rain, for each of its running means."""
    counts = [1 + len(ranges["half_lives"]) * (name in record.layout.rain) for name in names]
    return dict(zip(names, np.split(ranges["bounds"], np.cumsum(counts)[:-1]), strict=True))


def _watched(
    record: RegularRecord, names: Sequence[str], lags: int, memory: Weights
) -> Iterator[tuple[Floats, int, int, bool]]:
    """Each series, how long before a row it is known, how many of its values count, and whether it can be too low."""
    layout = record.layout
    for name in names:
        lead = 0 if name in layout.known_ahead else layout.lead
        yield record.columns[name], lead, lags + layout.lead - lead, name not in layout.rain
        if name in layout.rain:
            # A storm can be new by its length alone.
            yield from ((mean, lead, 1, False) for mean in running_means(record, name, memory))
