"""Compute the sensitivity at a given specificity, with the threshold found anew in each replicate."""

import math
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Codes, Flags, Floats
from benchgate.metrics.means import ratio, weighted_sum
from benchgate.metrics.quantiles import Quantile
from benchgate.metrics.sums import Sums
from benchgate.stats.statistic import Statistic, Weights

_ROUNDING = 1e-12  # 55 of 100 reach 0.55, though 100 × 0.55 is above 55 in binary


def threshold_at(specificity: float, negatives: Floats, units: Codes) -> Statistic:
    """Build the lowest score that this share of the negatives do not exceed."""
    return Quantile(units=units, values=negatives, q=specificity * (1 - _ROUNDING), method="inverted_cdf")


@dataclass(kw_only=True)
class Sensitivity(Statistic):
    """The share of positives above a threshold, which is itself a statistic of the negatives."""

    scores: Floats
    positive: Flags
    masses: Floats  # the items' sampling weights, or ones
    specificity: float
    threshold: Statistic
    smooth: bool = False

    def __post_init__(self) -> None:
        order = np.flatnonzero(self.positive)[np.argsort(self.scores[self.positive])]
        self._ascending, self._units, self._masses = self.scores[order], self.units[order], self.masses[order]

    def evaluate(self, weights: Weights) -> Floats:
        thresholds = self.threshold.evaluate(weights)
        missed = np.searchsorted(self._ascending, thresholds, "right")
        # Only the positives between the replicates' thresholds are found in some and missed in others.
        first, last = missed.min(), missed.max()
        doubtful = weights[self._units[first:last]] * (np.arange(first, last)[:, None] >= missed)
        found = (doubtful * self._masses[first:last, None]).sum(axis=0)
        found += weighted_sum(weights, self._units[last:], self._masses[last:])[1]
        shares = ratio(found, weighted_sum(weights, self._units, self._masses)[1])
        return np.where(np.isnan(thresholds), np.nan, np.minimum(shares, 1.0))

    def smoothed(self) -> Statistic:
        """Fix the threshold, and follow the ROC curve's slope as far as the specificity strays."""
        s, (positives, negatives) = self.specificity, (self.masses * self.positive, self.masses * ~self.positive)
        count = np.count_nonzero(negatives)
        reach = max(2 * math.sqrt(s * (1 - s) / count), 2 / count)
        levels = max(0.0, s - reach), s, min(1.0, s + reach)
        low, own, high = np.quantile(self.scores, levels, weights=negatives, method="inverted_cdf")
        slope = positives @ ((low < self.scores) & (self.scores <= high)) / positives.sum() / (levels[2] - levels[0])
        above = self.scores > own
        passed = negatives @ above / negatives.sum()
        return Sums(
            units=self.units,
            columns=(positives * above, positives, negatives * above, negatives),
            function=lambda hits, ones, alarms, zeros: ratio(hits, ones) - slope * (ratio(alarms, zeros) - passed),
        )
