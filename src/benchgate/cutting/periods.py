"""Cutting rows into periods of time."""

from collections.abc import Sequence

import numpy as np

from benchgate.arrays import Codes, Floats
from benchgate.leakage.times import Moments


def periods_of(starts: Moments, groups: Codes | None, shares: Sequence[float]) -> Codes | None:
    """Each row's period, cut as near to the shares as can be without parting equal times or, if given, groups.

    None if there are too few places to cut.
    """
    moments, steps, counts = np.unique(starts, return_inverse=True, return_counts=True)
    can_open = np.arange(len(moments)) > 0
    if groups is not None:
        first, last = np.full(groups.max() + 1, len(moments) - 1), np.zeros(groups.max() + 1, np.int64)
        np.minimum.at(first, groups, steps)
        np.maximum.at(last, groups, steps)
        reach = np.zeros(len(moments), np.int64)
        np.maximum.at(reach, first, last)
        can_open[1:] = np.maximum.accumulate(reach)[:-1] < np.arange(1, len(moments))
    places = np.flatnonzero(can_open)
    if len(places) < len(shares) - 1:
        return None

    before = np.cumsum(counts)[places - 1] / len(starts)
    cuts, lowest = [], 0
    for index, wanted in enumerate(np.cumsum(shares)[:-1]):
        highest = len(places) - (len(shares) - 2 - index)  # leaves a place for each later cut
        lowest += int(np.abs(before[lowest:highest] - wanted).argmin()) + 1
        cuts.append(places[lowest - 1])
    return np.searchsorted(cuts, steps, side="right").astype(np.int32)


def home_periods(periods: Codes, groups: Codes, shares: Sequence[float], luck: Floats) -> Codes:
    """For each group, the one period in which it keeps its rows: that which is furthest below its share."""
    rows = np.zeros((len(luck), len(shares)), np.int64)
    np.add.at(rows, (groups, periods), 1)
    homes: Codes = rows.argmax(axis=1).astype(np.int32)
    torn = np.count_nonzero(rows, axis=1) > 1
    held = rows[~torn].sum(axis=0)
    for group in np.flatnonzero(torn)[np.argsort(luck[torn], kind="stable")]:
        homes[group] = np.where(rows[group] > 0, held / shares, np.inf).argmin()
        held[homes[group]] += rows[group, homes[group]]
    return homes
