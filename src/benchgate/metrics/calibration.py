"""Measure how well probabilities match outcomes: the calibration error and the calibration slope."""

import math
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Codes, Flags, Floats, dense
from benchgate.metrics import kernels
from benchgate.metrics.means import ratio, weighted_sum
from benchgate.stats.distributions import normal_density, normal_tail
from benchgate.stats.statistic import LANES, Inflated, Statistic, Weights

_SURE = 2.0  # standard errors of a bin's gap that may be noise


def bins_of(probabilities: Floats, bins: int) -> Codes:
    """Number the equal-width bins. Each holds its upper edge, and the first also holds 0."""
    return np.searchsorted(np.arange(1, bins) / bins, probabilities).astype(np.int32)


@dataclass(kw_only=True)
class CalibrationError(Statistic):
    """The mean over items of the gap, in the item's bin, between the mean outcome and the mean probability."""

    probabilities: Floats
    outcomes: Flags
    bins: int

    def __post_init__(self) -> None:
        self._residuals = self.outcomes - self.probabilities
        self._bin = dense(bins_of(self.probabilities, self.bins))[1]
        self._totals = np.bincount(self._bin, self._residuals)
        members = np.split(np.argsort(self._bin, kind="stable"), np.cumsum(np.bincount(self._bin))[:-1])
        self._by_bin = [(self.units[items], self._residuals[items]) for items in members]
        self.form = self._inflation()
        self.details = {"bias": self.form.bias, "debiased_rms": self._debiased_root()}

    def evaluate(self, weights: Weights) -> Floats:
        count, gaps = np.zeros((2, LANES))
        for units, residuals in self._by_bin:
            size, total = weighted_sum(weights, units, residuals)
            count, gaps = count + size, gaps + np.abs(total)
        return ratio(gaps, count)

    def leave_one_out(self) -> Floats:
        own = self._totals[self._bin]
        return ratio(np.abs(self._totals).sum() - np.abs(own) + np.abs(own - self._residuals), len(own) - 1)

    def _inflation(self) -> Inflated:
        """Bound what noise adds to the gaps' sizes, by taking each gap to be as small as the data allow."""
        bias = variance = 0.0
        # A bin's few items may all miss or all hit, and show no spread. Their probabilities say how much is due.
        claimed = np.bincount(self._bin, self.probabilities * (1 - self.probabilities)).tolist()
        for (units, residuals), total, due in zip(self._by_bin, self._totals.tolist(), claimed, strict=True):
            by_unit = np.bincount(dense(units)[1], residuals - total / len(residuals))
            if spread := math.sqrt(max(np.square(by_unit).sum(), due)):
                z = max(0.0, abs(total) / spread - _SURE)
                bias += 2 * spread * (normal_density(z) - z * normal_tail(z))  # E|z + Z| − z
                variance += spread**2
        return Inflated(bias / len(self.units), math.sqrt(variance) / len(self.units))

    def _debiased_root(self) -> float:
        """Estimate the root mean square gap in bins of equal mass, less its noise (Kumar, Liang and Ma 2019)."""
        edges = np.quantile(self.probabilities, np.arange(1, self.bins) / self.bins)
        place = np.searchsorted(edges, self.probabilities)
        sizes, totals, squares = (np.bincount(place, self._residuals**power) for power in range(3))
        return math.sqrt(max(0.0, ((totals**2 - squares) / np.maximum(sizes - 1, 1)).sum() / len(place)))


@dataclass(kw_only=True)
class LogisticSlope(Statistic):
    """The slope of a logistic regression, with an intercept, of the outcomes on x."""

    x: Floats
    outcomes: Flags

    def __post_init__(self) -> None:
        self._centred = self.x - self.x.mean()
        self._whole = np.zeros(2)
        kernels.logistic_fit(np.ones(len(self.x), np.uint8), self._centred, self.outcomes, self._whole)

    def evaluate(self, weights: Weights) -> Floats:
        fits = np.tile(np.nan_to_num(self._whole), (LANES, 1))
        for counts, fit in zip(np.ascontiguousarray(weights[self.units].T), fits, strict=True):
            kernels.logistic_fit(counts, self._centred, self.outcomes, fit)
        return fits[:, 1]
