"""Compute a quantile of one number per item."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Floats
from benchgate.metrics import kernels
from benchgate.metrics.means import Mean
from benchgate.stats.lanes import counts_table
from benchgate.stats.statistic import LANES, OrderStatistics, Statistic, Weights

_EACH_LANE = np.arange(LANES)
# Hyndman and Fan's α and β, for the methods that interpolate.
_PLOTTING_POSITIONS = {
    "interpolated_inverted_cdf": (0.0, 1.0),
    "hazen": (1 / 2, 1 / 2),
    "weibull": (0.0, 0.0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}


def position_of(q: float, count: Floats, method: str) -> Floats:
    """Return the place of a quantile among `count` sorted values, as the NumPy method of this name has it."""
    linear, rank = (count - 1) * q, count * q
    match method:
        case "linear":
            position = linear
        case "lower":
            position = np.floor(linear)
        case "higher":
            position = np.ceil(linear)
        case "midpoint":
            position = (np.floor(linear) + np.ceil(linear)) / 2
        case "nearest":
            position = np.rint(linear)
        case "inverted_cdf":
            position = np.ceil(rank) - 1
        case "averaged_inverted_cdf":
            position = (np.ceil(rank) - 1 + np.floor(rank)) / 2
        case "closest_observation":
            position = np.rint(rank) - 1
        case _:
            alpha, beta = _PLOTTING_POSITIONS[method]
            position = rank + alpha + q * (1 - alpha - beta) - 1
    return np.clip(position, 0, np.maximum(count - 1, 0))


def linearised(quantile: "Quantile", at: Callable[[float], float]) -> Floats:
    """Return numbers whose mean varies as the mean of the quantiles around this one does. `at` gives any quantile."""
    q, values = quantile.q, quantile.values
    reach = max(min(q, 1 - q) / 4, 2 * math.sqrt(q * (1 - q) / len(values)), 1 / len(values))
    low, high = max(0.0, q - reach), min(1.0, q + reach)
    slopes: Floats = np.clip(values, at(low), at(high)) / (high - low)
    centred: Floats = at(q) + (slopes - slopes.mean())
    return centred


@dataclass(kw_only=True)
class Quantile(Statistic):
    """What `numpy.quantile` gives when each item is repeated as often as its weight."""

    values: Floats
    q: float
    method: str = "linear"
    smooth: bool = False

    def __post_init__(self) -> None:
        order = np.argsort(self.values)
        self._sorted = self.values[order]
        self._sorted_units = self.units[order]
        self.form = OrderStatistics(self._sorted, self.q, self._sorted_units)
        # A search first finds the right stretch of sorted items from its total weight, and then looks inside it.
        self._stretch = math.isqrt(len(order)) // 4 + 1
        self._stretch_of = np.arange(len(order), dtype=np.int32) // self._stretch

    def evaluate(self, weights: Weights) -> Floats:
        totals = counts_table(int(self._stretch_of[-1]) + 2)
        kernels.tally(weights, self._sorted_units, self._stretch_of, totals[1:])
        before = np.cumsum(totals, axis=0)
        last = np.maximum(before[-1] - 1, 0)
        position = position_of(self.q, before[-1], self.method)
        place = np.floor(position)
        low = self._at(place, weights, before)
        high = self._at(np.minimum(place + 1, last), weights, before)
        return np.where(before[-1] > 0, low + (high - low) * (position - place), np.nan)

    def smoothed(self) -> Statistic:
        return Mean(units=self.units, values=linearised(self, lambda q: np.quantile(self._sorted, q)))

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
