"""How far a value may move when the spec does not say."""

from typing import Literal

import numpy as np

from stormfit.arrays import Floats
from stormfit.swmm.catalogue.entries import Entry, Range
from stormfit.swmm.model import Model

Mode = Literal["scale", "offset", "set"]
# No factor moves a zero, so any range will do.
SPAN_OF_ZERO = 0.5, 2.0


def default_range(model: Model, entry: Entry, mode: Mode, own: Floats) -> Range:
    """The entry's span, cut to typical values. It always holds the model's own value, typical or not."""
    typical, size = entry.typical_in(model), entry.units.si_per_us if model.options.is_us else 1
    middle = float(np.median(own[own != 0] if own.any() else own))
    if entry.mode == "offset":
        low, high = (middle + step / size for step in entry.span)
    elif middle:
        low, high = sorted(middle * factor for factor in entry.span)
    else:
        low, high = 0, typical[1] if typical else entry.from_zero / size
    if typical and typical[0] <= middle <= typical[1]:
        low, high = max(low, typical[0]), min(high, typical[1])
    elif typical:
        # An untypical value may move all the way back to what is typical, but no further out.
        low, high = (middle, typical[1]) if middle < typical[0] else (max(typical[0], min(low, typical[1])), middle)
    low, high = min(middle, max(low, entry.limits[0])), max(middle, min(high, entry.limits[1]))
    if mode == "scale":
        low, high = sorted((low / middle, high / middle)) if middle else SPAN_OF_ZERO
    elif mode == "offset":
        low, high = low - middle, high - middle
    start = {"scale": 1.0, "offset": 0.0}.get(mode, middle)
    return min(start, float(f"{low:.4g}")), max(start, float(f"{high:.4g}"))


def default_mode(entry: Entry, own: Floats) -> Mode:
    """A factor cannot move a zero."""
    return "offset" if (entry.typical or entry.from_zero) and not own.any() else entry.mode
