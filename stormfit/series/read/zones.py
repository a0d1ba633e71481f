"""Plain stamps from a clock that follows daylight saving."""

from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np

from stormfit.arrays import Ints, Mask, moment
from stormfit.series.parsing.source import RawSeries
from stormfit.series.units import DAY, HOUR


def in_utc(reading: RawSeries, zone: ZoneInfo) -> RawSeries:
    """The hour that repeats in autumn is told apart by the order of the rows."""
    local = reading.seconds
    before, after = _offsets(local, zone)
    if (skipped := before < after).any():
        row = int(skipped.argmax())
        raise reading.source.error(
            int(reading.lines[row]),
            f"{moment(int(local[row]))} does not exist in {zone.key}, where the clocks went forward. "
            "If the logger keeps one time all year, leave out `time_zone`.",
            "clock_change",
        )
    twice = np.flatnonzero(before > after)
    if local[0] > local[-1]:  # Newest first.
        twice = twice[::-1]
    nights = (local[twice] + DAY // 2) // DAY
    for night in np.unique(nights):
        rows = twice[nights == night]
        later = _second_pass(local[rows])
        if not later.any():
            detail = (
                f"{moment(int(local[rows[0]]))} came twice in {zone.key}, and was taken as the first, in summer time."
            )
            reading.source.warn(int(reading.lines[rows[0]]), detail, "clock_change")
        before[rows[later]] = after[rows[later]]
    return replace(reading, seconds=local - before, clock="utc")


def clocks_may_go_back(local: Ints) -> Mask:
    """The small hours of a weekend in either hemisphere's autumn."""
    weekday = (local // DAY + 3) % 7  # 1970 began on a Thursday.
    month = local.astype("M8[s]").astype("M8[M]").astype(np.int64) % 12 + 1
    return (weekday >= 5) & np.isin(local % DAY // HOUR, (23, 0, 1, 2, 3)) & np.isin(month, (2, 3, 4, 9, 10, 11))


def _offsets(local: Ints, zone: ZoneInfo) -> tuple[Ints, Ints]:
    """Each stamp's UTC offset as if before and after a change. They differ only within a change."""

    def offsets(seconds: Ints, fold: int) -> Ints:
        stamps = (stamp.replace(fold=fold) for stamp in seconds.astype("M8[s]").tolist())
        return np.array([zone.utcoffset(stamp) for stamp in stamps], "m8[s]").astype(np.int64)

    # Asking is slow, so it is done once a day, and stamp by stamp only on the days of a change.
    days, places = np.unique(local // DAY, return_inverse=True)
    daily = offsets(days * DAY, 0)
    changing = (daily != offsets((days + 1) * DAY - 1, 1))[places]
    before, after = daily[places], daily[places]
    before[changing], after[changing] = offsets(local[changing], 0), offsets(local[changing], 1)
    return before, after


def _second_pass(local: Ints) -> Mask:
    """Which of the repeated hour's rows were written after the clocks went back."""
    back = np.flatnonzero(np.diff(local) < 0)
    if len(back) == 1:
        return np.arange(len(local)) > int(back[0])
    later = np.ones(len(local), bool)  # The rows are hourly or have been sorted: a stamp's repeat is the later one.
    later[np.unique(local, return_index=True)[1]] = False
    return later
