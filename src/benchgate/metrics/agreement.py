"""Compute Cohen's kappa for graded labels."""

from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Codes, Floats
from benchgate.metrics import kernels
from benchgate.metrics.means import ratio, weighted_sum
from benchgate.stats.lanes import counts_table
from benchgate.stats.statistic import Statistic, Weights


@dataclass(kw_only=True)
class WeightedKappa(Statistic):
    """1 − the observed disagreement over that of two raters who pair their grades at random."""

    by_item = ("gold", "predicted")

    gold: Codes
    predicted: Codes
    costs: Floats  # of each pair of grades. Whole numbers, so that their sums are exact in any order

    def __post_init__(self) -> None:
        self._observed = self.costs[self.gold, self.predicted]

    def evaluate(self, weights: Weights) -> Floats:
        gold, predicted = counts_table(len(self.costs)), counts_table(len(self.costs))
        kernels.tally(weights, self.units, self.gold, gold)
        kernels.tally(weights, self.units, self.predicted, predicted)
        count, observed = weighted_sum(weights, self.units, self._observed)
        return 1 - ratio(count * observed, (gold * (self.costs @ predicted)).sum(axis=0))

    def leave_one_out(self) -> Floats:
        gold, predicted = (np.bincount(side, minlength=len(self.costs)) for side in (self.gold, self.predicted))
        by_gold, by_predicted = self.costs @ predicted, gold @ self.costs
        expected = gold @ by_gold - by_gold[self.gold] - by_predicted[self.predicted] + self._observed
        return 1 - ratio((len(self.units) - 1) * (self._observed.sum() - self._observed), expected)
