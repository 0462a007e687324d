"""Compute the mean of one number per item, and functions of other statistics."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchgate.arrays import Codes, Floats, Rows
from benchgate.metrics import kernels
from benchgate.stats.statistic import LANES, Proportion, Statistic, Weights

_FEWEST_TO_TOTAL = 10_000
_ITEMS_TO_A_TOTAL = 4


def weighted_sum(weights: Weights, units: Codes, values: Floats) -> tuple[Floats, Floats]:
    """Σw and Σw·value, for each replicate."""
    sums = np.empty((2, LANES))
    kernels.weighted_sum(weights, units, values, sums)
    return sums[0], sums[1]


def sums_of_others(values: Floats) -> Floats:
    """Compute the leave-one-out sums."""
    sums: Floats = values.sum() - values
    largest = np.abs(values).argmax()  # it may outweigh all the rest, which the subtraction would then lose
    sums[largest] = values[:largest].sum() + values[largest + 1 :].sum()
    return sums


def ratio(top: Any, bottom: Any) -> Floats:
    """Divide, giving NaN where the divisor is zero."""
    quotient: Floats = top / np.where(bottom, bottom, np.nan)
    return quotient


def binary_scale(values: np.ndarray) -> float:
    """Find a power of two near the largest value.

    Dividing by it is exact, and keeps squares from overflowing to 0 or ∞.
    """
    return math.ldexp(1.0, math.frexp(max(values.max(initial=0.0), -values.min(initial=0.0)))[1] - 1)


def point_value(statistic: Statistic) -> float:
    """Compute the point estimate, with every item counted once."""
    weights = np.ones((statistic.units.max(initial=0) + 1, LANES), np.uint8)
    return float(statistic.evaluate(weights)[0])


def _cluster_totals(units: Codes, values: Floats) -> tuple[Codes, Floats, Floats] | None:
    """Return the units with their sizes and totals, if they are so few that a replicate gains by it."""
    if len(units) < _FEWEST_TO_TOTAL or units.max() > len(units) // _ITEMS_TO_A_TOTAL:
        return None
    sizes = np.bincount(units)
    used = np.flatnonzero(sizes)
    # `reduceat` adds in pairs. A weighted `bincount` adds in turn, and drifts over a large cluster.
    totals = np.add.reduceat(values[np.argsort(units, kind="stable")], (np.cumsum(sizes) - sizes)[used])
    return used.astype(np.int32), sizes[used].astype(np.float64), totals


@dataclass(kw_only=True)
class Mean(Statistic):
    by_item = ("values",)

    values: Floats

    def __post_init__(self) -> None:
        # Summing from the value nearest zero keeps a constant exact, and never subtracts large numbers.
        self._origin = float(np.clip(0.0, self.values.min(), self.values.max()))
        self._offsets = np.subtract(self.values, self._origin, dtype=np.float64)
        self._clusters = _cluster_totals(self.units, self._offsets)

    def evaluate(self, weights: Weights) -> Floats:
        if self._clusters:
            units, *columns = self._clusters
            count, total = (weighted_sum(weights, units, column)[1] for column in columns)
        else:
            count, total = weighted_sum(weights, self.units, self._offsets)
        return self._origin + ratio(total, count)

    def leave_one_out(self) -> Floats:
        return self._origin + ratio(sums_of_others(self._offsets), len(self._offsets) - 1)

    def item_values(self) -> Floats:
        return self.values


@dataclass(kw_only=True)
class Undefined(Statistic):
    """A metric that has no value on these items, whatever their weights."""

    def evaluate(self, weights: Weights) -> Floats:
        return np.full(LANES, np.nan)

    def leave_one_out(self) -> Floats:
        return np.full(len(self.units), np.nan)


def share(credit: Floats, units: Codes, **facts: Any) -> Statistic:
    """Build the mean of credits between 0 and 1, which is a proportion if none is partial."""
    successes = int(np.count_nonzero(credit == 1))
    form = Proportion(successes, len(credit)) if successes == np.count_nonzero(credit) else None
    return Mean(units=units, values=credit, form=form, credits=True, **facts)


@dataclass(kw_only=True)
class Combined(Statistic):
    """A function of statistics of the same items. It gets one array for each part."""

    parts: Sequence[Statistic]
    function: Callable[..., Floats]

    def __post_init__(self) -> None:
        self.smooth = all(part.smooth for part in self.parts)
        self.exact = all(part.exact for part in self.parts)
        self.costly = any(part.costly for part in self.parts)

    def evaluate(self, weights: Weights) -> Floats:
        return self.function(*(part.evaluate(weights) for part in self.parts))

    def smoothed(self) -> Statistic:
        return self if self.smooth else replace(self, parts=[part.smoothed() for part in self.parts])

    def leave_one_out(self) -> Floats | None:
        values = [part.leave_one_out() for part in self.parts]
        return None if any(value is None for value in values) else self.function(*values)

    def item_keys(self) -> list[np.ndarray]:
        keys = [part.item_keys() if np.array_equal(part.units, self.units) else [] for part in self.parts]
        return [key for own in keys for key in own] if all(keys) else []

    def merged(self, items: Rows) -> Statistic:
        parts = [part.merged(items) for part in self.parts]
        return replace(self, units=parts[0].units, parts=parts)


def average(*values: Floats) -> Floats:
    return sum(values[1:], values[0]) / len(values)
