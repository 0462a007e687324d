"""Measure how much each series changes over a season, up to each origin."""

import numpy as np

from benchgate.arrays import Floats, Rows, dense
from benchgate.metrics.means import ratio
from benchgate.stats.jit import kernel


def seasonal_scales(values: Floats, steps: Rows, starts: Rows, ends: Rows, season: int) -> tuple[Floats, Floats]:
    """Return the mean absolute and the mean squared change in each history, `values[start:end]`, or NaN.

    Values are paired by their time `steps`, so a gap loses pairs and shifts none. Empty `steps` stand for no gaps.
    NaN is a value that was not observed.
    """
    has_past = ends > starts
    distinct, codes = dense(np.where(has_past, ends, 0))
    firsts = np.zeros(len(distinct), np.int64)
    firsts[codes] = np.where(has_past, starts, 0)
    sums = np.empty((3, len(distinct)))
    _sum_changes(np.require(values, np.float64, ["C", "W"]), steps, firsts, distinct, season, sums)
    return ratio(sums[1], sums[0])[codes], ratio(sums[2], sums[0])[codes]


@kernel
def _sum_changes(values: Floats, steps: Rows, starts: Rows, ends: Rows, season: int, out: Floats) -> None:
    """Count and sum the changes. Histories come in order, so each goes on from the last of its series."""
    count = absolute = squared = 0.0
    now = then = 0
    for history in range(ends.size):
        start = starts[history]
        if history == 0 or start != starts[history - 1]:
            count = absolute = squared = 0.0
            now = then = start
        while now < ends[history]:
            if steps.size:
                while steps[then] < steps[now] - season:
                    then += 1
                is_pair = steps[then] == steps[now] - season
            else:
                then = now - season
                is_pair = then >= start
            if is_pair:
                change = values[now] - values[then]
                if not np.isnan(change):
                    count += 1
                    absolute += abs(change)
                    squared += change * change
            now += 1
        out[0, history], out[1, history], out[2, history] = count, absolute, squared
