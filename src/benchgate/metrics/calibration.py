"""Measure how well probabilities match outcomes: the calibration error and the calibration slope."""

import math
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Codes, Flags, Floats, dense
from benchgate.metrics import kernels
from benchgate.metrics.means import ratio, sums_of_others, weighted_sum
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
    masses: Floats  # the items' sampling weights, or ones

    def __post_init__(self) -> None:
        self._residuals = self.masses * (self.outcomes - self.probabilities)
        self._bin = dense(bins_of(self.probabilities, self.bins))[1]
        self._totals = np.bincount(self._bin, self._residuals)
        members = np.split(np.argsort(self._bin, kind="stable"), np.cumsum(np.bincount(self._bin))[:-1])
        self._by_bin = [(self.units[items], self._residuals[items], self.masses[items]) for items in members]
        self.form = self._inflation()
        self.details = {"noise_bias": self.form.bias, "debiased_rms": self._debiased_root()}

    def evaluate(self, weights: Weights) -> Floats:
        gaps = sum(np.abs(weighted_sum(weights, units, residuals)[1]) for units, residuals, _ in self._by_bin)
        return ratio(gaps, weighted_sum(weights, self.units, self.masses)[1])

    def leave_one_out(self) -> Floats:
        own = self._totals[self._bin]
        gaps = np.abs(self._totals).sum() - np.abs(own) + np.abs(own - self._residuals)
        return ratio(gaps, sums_of_others(self.masses))

    def _inflation(self) -> Inflated:
        """Bound what noise adds to the gaps' sizes, by taking each gap to be as small as the data allow."""
        bias = variance = 0.0
        # A bin's few items may all miss or all hit, and show no spread. Their probabilities say how much is due.
        claimed = np.bincount(self._bin, self.masses**2 * self.probabilities * (1 - self.probabilities)).tolist()
        for (units, residuals, masses), total, due in zip(self._by_bin, self._totals.tolist(), claimed, strict=True):
            by_unit = np.bincount(dense(units)[1], residuals - total * masses / masses.sum())
            if spread := math.sqrt(max(np.square(by_unit).sum(), due)):
                z = max(0.0, abs(total) / spread - _SURE)
                bias += 2 * spread * (normal_density(z) - z * normal_tail(z))  # E|z + Z| − z
                variance += spread**2
        mass = float(self.masses.sum())
        return Inflated(bias / mass, math.sqrt(variance) / mass)

    def _debiased_root(self) -> float:
        """Estimate the root mean square gap in bins of equal mass, less its noise (Kumar, Liang and Ma 2019)."""
        edges = np.quantile(self.probabilities, np.arange(1, self.bins) / self.bins)
        place = np.searchsorted(edges, self.probabilities)
        products, pairs = (
            np.bincount(place, each) ** 2 - np.bincount(place, each**2) for each in (self._residuals, self.masses)
        )
        squares = np.nan_to_num(ratio(products, pairs))  # the mean product of two different items' residuals
        return math.sqrt(max(0.0, np.average(squares, weights=np.bincount(place, self.masses))))


@dataclass(kw_only=True)
class LogisticSlope(Statistic):
    """The slope of a logistic regression, with an intercept, of the outcomes on x."""

    x: Floats
    outcomes: Flags
    masses: Floats  # the items' sampling weights, or ones

    def __post_init__(self) -> None:
        order = np.argsort(self.outcomes, kind="stable")  # so that the kernel's branches can be foreseen
        self._units, self._masses = self.units[order], self.masses[order]
        self._x, self._outcomes = (self.x - self.x.mean())[order], self.outcomes[order]
        self._whole = np.zeros(2)
        kernels.logistic_fit(self._masses, self._x, self._outcomes, self._whole)

    def evaluate(self, weights: Weights) -> Floats:
        fits = np.tile(np.nan_to_num(self._whole), (LANES, 1))
        for counts, fit in zip(np.ascontiguousarray(weights[self._units].T), fits, strict=True):
            drawn = np.flatnonzero(counts > 0)
            kernels.logistic_fit(counts[drawn] * self._masses[drawn], self._x[drawn], self._outcomes[drawn], fit)
        return fits[:, 1]
