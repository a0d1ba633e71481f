"""Operations along time that never look ahead."""

import numpy as np
from scipy.linalg.lapack import dtbtrs

from stormfit.arrays import Floats, Mask

TINY = 1e-30
"""Added to inflows, so that an emptying store never turns subnormal, which is slow."""


def recurrence(kept: Floats, added: Floats, start: float) -> Floats:
    """x[t] = kept[t] x[t - 1] + added[t]. That is a bidiagonal system, which LAPACK solves in one pass."""
    bands = np.zeros((2, len(added)), order="F")
    bands[1, :-1] = -kept[1:]
    right = added + TINY
    right[0] += kept[0] * start
    solved: Floats = dtbtrs(bands, right, uplo="L", diag="U", overwrite_b=True)[0]
    return solved


def running_mean(values: Floats, half_life: float, start: float) -> Floats:
    """Exponential: m[t] = k m[t - 1] + (1 - k) x[t], with k = 0.5^(1 / half-life in steps). Also a linear reservoir."""
    from scipy.signal import lfilter  # Slow to import, and checking a spec does not need it.

    kept = 0.5 ** (1 / half_life)
    means: Floats = lfilter([1 - kept], [1, -kept], values, zi=[kept * start])[0]
    return means


def running_mean_of_known(values: Floats, half_life: float) -> Floats:
    """The weighted mean of the readings that there are, so what came before a long gap is forgotten."""
    known = np.isfinite(values)
    return running_mean(np.where(known, values, TINY), half_life, 0) / running_mean(known + TINY, half_life, 0)


def delayed(values: Floats, steps: float) -> Floats:
    """The first value stands for those before it. Part of a step is interpolated."""
    whole = min(int(steps), len(values))
    later = np.concatenate([np.full(whole, values[0]), values[: len(values) - whole]])
    return later + (steps % 1) * (delayed(later, 1) - later) if steps % 1 else later


def filled(values: Floats, start: float) -> Floats:
    """Each gap holds the value before it."""
    latest = np.maximum.accumulate(np.where(np.isfinite(values), np.arange(len(values)), -1))
    return np.where(latest >= 0, values[latest], start)


def recently(flags: Mask, steps: int) -> Mask:
    """Whether a flag is set in the last `steps` rows, this one included."""
    counts = flags.astype(np.int64).cumsum()
    counts[steps:] -= counts[:-steps].copy()
    return counts > 0


def harmonics(turns: Floats, count: int) -> list[Floats]:
    return [wave(2 * np.pi * (k + 1) * turns) for k in range(count) for wave in (np.sin, np.cos)]
