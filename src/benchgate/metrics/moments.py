"""Compute statistics of the variances and the covariance of one or two numbers per item."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Floats
from benchgate.metrics.means import binary_scale, ratio, sums_of_others, weighted_sum
from benchgate.stats.statistic import Statistic, Weights

# A variance below this share of the raw sum of squares has lost digits to cancellation.
_CANCELLED = 1e-2


@dataclass(kw_only=True)
class Moments(Statistic):
    """One pass of raw sums serves almost every replicate. Those that it would serve badly are done again in two."""

    def _prepare(self, *sides: Floats) -> None:
        self._sides = sides
        self._scales = np.array([[binary_scale(side)] for side in sides])
        # Each side with itself comes first, and then the two together.
        self._pairs = [(0, 0)] if len(sides) == 1 else [(0, 0), (1, 1), (0, 1)]
        # The median lies amid the values of nearly every replicate, even where outliers pull the mean away.
        centred = np.array([side - np.median(side) for side in sides]) / self._scales
        self._terms = [*centred, *(centred[a] * centred[b] for a, b in self._pairs)]

    @abstractmethod
    def _value(self, *covariances: Floats) -> Floats: ...

    def evaluate(self, weights: Weights) -> Floats:
        counts, sums = zip(*(weighted_sum(weights, self.units, term) for term in self._terms), strict=True)
        return self._from_means(np.array(sums) / np.maximum(counts[0], 1), lambda lane: weights[self.units, lane])

    def leave_one_out(self) -> Floats:
        items = np.arange(len(self.units))
        sums = np.array([sums_of_others(term) for term in self._terms])
        return self._from_means(sums / max(len(items) - 1, 1), lambda item: items != item)

    def _from_means(self, means: Floats, weight_of: Callable[[int], np.ndarray]) -> Floats:
        sides = len(self._sides)
        raw = means[sides:]
        covariances = raw - np.array([means[a] * means[b] for a, b in self._pairs])
        for replicate in np.flatnonzero((covariances[:sides] < _CANCELLED * raw[:sides]).any(axis=0)):
            covariances[:, replicate] = self._two_pass(weight_of(int(replicate)))
        return self._value(*covariances)

    def _two_pass(self, weight: np.ndarray) -> Floats:
        drawn = np.flatnonzero(weight)
        weight = weight[drawn].astype(np.float64)
        # Measured from one of its own values, a constant is exactly zero.
        values = np.array([side[drawn] - side[drawn[0]] for side in self._sides]) / self._scales
        values -= np.average(values, axis=1, weights=weight, keepdims=True)
        return np.array([np.average(values[a] * values[b], weights=weight) for a, b in self._pairs])


def correlation_of(xx: Floats, yy: Floats, xy: Floats) -> Floats:
    return np.clip(ratio(xy, np.sqrt(xx * yy)), -1.0, 1.0)


@dataclass(kw_only=True)
class Correlation(Moments):
    """Pearson's r. It is undefined where either side is constant."""

    by_item = ("x", "y")

    x: Floats
    y: Floats

    def __post_init__(self) -> None:
        self._prepare(self.x, self.y)

    def _value(self, *covariances: Floats) -> Floats:
        return correlation_of(*covariances)


@dataclass(kw_only=True)
class Deviation(Moments):
    """The standard deviation, with no correction for the sample's size."""

    by_item = ("values",)

    values: Floats

    def __post_init__(self) -> None:
        self._prepare(self.values)

    def _value(self, *covariances: Floats) -> Floats:
        return np.sqrt(covariances[0]) * float(self._scales[0, 0])
