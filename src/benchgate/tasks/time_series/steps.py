"""Count time in steps. Each series has its own, which may vary a little, as months do."""

from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Codes, Floats, Rows

_DAY = 86_400 * 10**9
_MONDAY = 4  # the first one after 1 January 1970
_LONGEST_STEP = 1.5  # times the shortest; a longer one is a gap
_SLACK = 0.1  # of a step, by which months differ


@dataclass(frozen=True)
class Clock:
    """Measure times from the first one. If daily data skip every weekend, a weekend takes no time."""

    zero: int | float
    skips_weekends: bool

    @classmethod
    def of(cls, moments: np.ndarray, *, is_calendar: bool) -> "Clock":
        """Choose the clock for distinct times in ascending order."""
        if not is_calendar or len(moments) < 2:
            return cls(moments[0], skips_weekends=False)
        is_daily = round(np.diff(moments).min() / _DAY) == 1
        return cls(moments[0], is_daily and bool(((moments // _DAY - _MONDAY) % 7 < 5).all()))

    def read(self, times: np.ndarray) -> Floats:
        if not self.skips_weekends:
            return np.asarray(times - self.zero, np.float64)
        weeks, days = np.divmod(times // _DAY - _MONDAY, 7)
        working: Floats = weeks * 5.0 + np.minimum(days, 4)
        return working


def count_steps(readings: Floats, starts: Rows) -> tuple[Rows, Floats]:
    """Return each observation's step, counted on through all the series, and each series' mean length of a step.

    `readings` ascend within each series, and `starts` has each one's first place, and then their number.
    """
    sizes = np.diff(starts)
    filled = np.flatnonzero(sizes)
    firsts, lasts = starts[filled], starts[filled + 1] - 1
    lengths = np.diff(readings, prepend=np.nan)
    lengths[firsts] = np.nan
    is_uneven = np.fmax.reduceat(lengths, firsts) > _LONGEST_STEP * np.fmin.reduceat(lengths, firsts)
    jumps = np.ones(len(readings), np.int64)
    if is_uneven.any():
        places = np.flatnonzero(is_uneven.repeat(sizes[filled]) & ~np.isnan(lengths))
        owners = np.repeat(np.arange(is_uneven.sum(), dtype=np.int32), sizes[filled][is_uneven] - 1)
        jumps[places] = np.clip(np.rint(lengths[places] / _usual(lengths[places], owners)), 1, 2**31)
    steps = np.cumsum(jumps, out=jumps)
    usual = np.full(len(sizes), np.nan)
    with np.errstate(invalid="ignore"):
        usual[filled] = (readings[lasts] - readings[firsts]) / (steps[lasts] - steps[firsts])
    known = usual[usual > 0]
    return steps, np.where(usual > 0, usual, np.median(known) if len(known) else np.inf)


def whole_steps(elapsed: Floats, length: Floats) -> Rows:
    """Count the steps that have ended after some time, which is negative if it runs backwards."""
    return np.floor(elapsed / length + _SLACK).astype(np.int64)


def _usual(lengths: Floats, owners: Codes) -> Floats:
    """Give each length its series' usual step: the mean of those near the lowest decile, so no stray time sets it."""
    sizes = np.bincount(owners)
    decile = lengths[np.lexsort((lengths, owners))][np.cumsum(sizes) - sizes + sizes // 10][owners]
    is_usual = (lengths >= decile) & (lengths <= _LONGEST_STEP * decile)
    usual: Floats = (np.bincount(owners, lengths * is_usual) / np.bincount(owners, is_usual))[owners]
    return usual
