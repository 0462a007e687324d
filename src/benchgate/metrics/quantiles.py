"""Compute a quantile of one number per item."""

import math
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Floats
from benchgate.metrics import kernels
from benchgate.metrics.lanes import counts_table
from benchgate.stats.statistic import LANES, OrderStatistics, Statistic, Weights

_EACH_LANE = np.arange(LANES)


@dataclass(kw_only=True)
class Quantile(Statistic):
    """What `numpy.quantile` gives, by linear interpolation, when each item is repeated as often as its weight."""

    values: Floats
    q: float
    smooth: bool = False

    def __post_init__(self) -> None:
        order = np.argsort(self.values)
        self._sorted = self.values[order]
        self.form = OrderStatistics(self._sorted, self.q)
        self._sorted_units = self.units[order]
        # A search first finds the right stretch of sorted items from its total weight, and then looks inside it.
        self._stretch = math.isqrt(len(order)) // 4 + 1
        self._stretch_of = np.arange(len(order), dtype=np.int32) // self._stretch

    def evaluate(self, weights: Weights) -> Floats:
        totals = counts_table(int(self._stretch_of[-1]) + 2)
        kernels.tally(weights, self._sorted_units, self._stretch_of, totals[1:])
        before = np.cumsum(totals, axis=0)
        last = np.maximum(before[-1] - 1, 0)
        position = last * self.q
        place = np.floor(position)
        low = self._at(place, weights, before)
        high = self._at(np.minimum(place + 1, last), weights, before)
        return np.where(before[-1] > 0, low + (high - low) * (position - place), np.nan)

    def _at(self, place: Floats, weights: Weights, before: np.ndarray) -> Floats:
        """Find the value at one place of each replicate's sorted sample."""
        last_item = len(self._sorted) - 1
        stretch = (before[1:-1] <= place).sum(axis=0)
        first = stretch * self._stretch
        items = np.minimum(first + np.arange(self._stretch)[:, None], last_item)
        drawn = np.cumsum(weights[self._sorted_units[items], _EACH_LANE], axis=0, dtype=np.int64)
        passed = (before[stretch, _EACH_LANE] + drawn <= place).sum(axis=0)
        found: Floats = self._sorted[np.minimum(first + passed, last_item)]
        return found
