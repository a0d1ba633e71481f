"""How far a gauge's flow has fallen back after rain. Times are seconds since 1970."""

import numpy as np

from stormfit.arrays import Floats, Ints
from stormfit.series.units import DAY, HOUR

RECEDED = 0.02
"""The share of a storm's rise that may be left at its end."""
LEAST_DRY_WEATHER_DAYS = 5
"""With fewer whole days, a storm would pass for the daily pattern."""


class Recession:
    """A gauge's flow above its daily pattern, as hourly means: a spike or a pump's cycle must not end a storm."""

    def __init__(self, seconds: Ints, values: Floats) -> None:
        if not (valid := np.isfinite(values)).all():
            seconds, values = seconds[valid], values[valid]
        # About a hundred means, in whole minutes, so that a design storm's short record keeps its shape.
        step = int(np.clip((seconds[-1] - seconds[0]) // 6000 * 60, 60, HOUR))
        firsts = np.append(0, np.flatnonzero(np.diff(seconds // step)) + 1)
        counts = np.diff(firsts, append=len(seconds))
        self.times: Ints = seconds[firsts + counts - 1]
        self.flow: Floats = np.add.reduceat(values, firsts) / counts
        self.noise = 0.0
        if step == HOUR:
            self._remove_daily_pattern()
        self.least_rise = RECEDED * float(np.ptp(self.flow))

    def responds(self, start: int, end: int) -> bool | None:
        """Whether the flow rises by more than its noise. None if the gauge has no data then."""
        _, excess = self._excess(start, end)
        return bool(excess.max() > max(2 * self.noise, self.least_rise)) if len(excess) else None

    def share_left(self, start: int, time: int) -> float | None:
        """How much of the rise since `start` is still flowing before `time`. None if the gauge shows no rise."""
        _, excess = self._excess(start, time - 1)
        return float(excess[-1] / excess.max()) if len(excess) and excess.max() > 2 * self.noise else None

    def end(self, start: int, rain_end: int, latest: int) -> int | None:
        """When the flow is back near its level before the storm. None if the gauge has no data or shows no rise."""
        times, excess = self._excess(start, latest)
        if not len(times) or excess.max() <= self.noise:
            return None
        # A much later peak has another cause, such as snowmelt.
        step = (times[-1] - times[0]) // max(len(times) - 1, 1)
        peak = int(excess[: max(np.searchsorted(times, rain_end + max(DAY, 3 * step)), 1)].argmax())
        after = max(peak, int(np.searchsorted(times, rain_end)))
        high = excess[after:] > max(RECEDED * excess[peak], self.noise)
        # One low value may be a dropout, so it takes two.
        low = np.flatnonzero(~high[:-1] & ~high[1:])
        if len(low):
            return int(times[after + low[0] + 1])
        if after < len(times):  # It never gets back, as where groundwater has risen: end where it stops falling.
            tail = excess[after:]
            level = int(times[after + np.argmax(tail <= tail.min() + RECEDED * abs(excess[peak]))])
            return level if times[-1] - level > DAY / 2 else int(times[-1])
        return None

    def _excess(self, start: int, end: int) -> tuple[Ints, Floats]:
        before, first, stop = self.times.searchsorted((start - 3 * DAY, start, end + 1))
        flow = self.flow[first:stop]
        if not len(flow):
            return self.times[:0], flow
        # The lower quartile of the days before: the hour before may still be in the last storm's recession.
        earlier = np.sort(self.flow[before:first])
        base = earlier[len(earlier) // 4] if len(earlier) else flow.min()
        return self.times[first:stop], flow - base

    def _remove_daily_pattern(self) -> None:
        """Without this, a sanitary sewer's night-time low would end every storm."""
        hours = self.times // HOUR
        days, rows = np.unique(hours // 24, return_inverse=True)
        table = np.full((len(days), 24), np.nan)
        table[rows, hours % 24] = self.flow
        table = table[~np.isnan(table).any(axis=1)]
        if len(table) < LEAST_DRY_WEATHER_DAYS:
            return
        means = table.mean(axis=1)
        dry = (table - means[:, None])[means <= np.median(means)]
        pattern = np.median(dry, axis=0)
        self.flow = self.flow - pattern[hours % 24]
        self.noise = float(1.5 * np.median(np.abs(dry - pattern)))  # A standard deviation, from the MAD.
