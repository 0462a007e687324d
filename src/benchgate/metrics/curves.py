"""Compute the areas under the ROC and precision-recall curves of one class against the rest."""

from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Codes, Flags, Floats
from benchgate.metrics import kernels
from benchgate.metrics.means import ratio
from benchgate.stats.lanes import counts_table
from benchgate.stats.statistic import LANES, Placements, Statistic, Weights

_FEW_RUNS = 8


@dataclass(kw_only=True)
class _Area(Statistic):
    """Negatives and positives are kept apart, each from the highest score down."""

    scores: Floats
    positive: Flags

    def _sort(self) -> Floats:
        """Sort by score and return the positives' keys.

        Count, for each, the negatives above it and those not below it.
        """
        keys = -self.scores
        # The Python API hands over a sorted run per class, and merging runs takes linear time.
        is_few_runs = np.count_nonzero(self.scores[1:] < self.scores[:-1]) < _FEW_RUNS
        order = np.argsort(self.scores, kind="stable" if is_few_runs else None)[::-1].astype(np.int32)
        hits = self.positive[order]
        self._negatives, self._positives = order.compress(~hits), order.compress(hits)
        self._sides = self.units.take(self._negatives), self.units.take(self._positives)
        negative, positive = keys.take(self._negatives), keys.take(self._positives)
        self._above = self._not_below = (np.flatnonzero(hits) - np.arange(len(positive))).astype(np.int32)
        padded = np.concatenate([[np.nan], negative, [np.nan]])
        if np.any((padded.take(self._above) == positive) | (padded.take(self._above + 1) == positive)):
            self._above = np.searchsorted(negative, positive, "left").astype(np.int32)
            self._not_below = np.searchsorted(negative, positive, "right").astype(np.int32)
        return positive

    def _per_item(self, of_negatives: Floats, of_positives: Floats) -> Floats:
        values = np.empty(len(self.units))
        values[self._negatives], values[self._positives] = of_negatives, of_positives
        return values


@dataclass(kw_only=True)
class RocArea(_Area):
    """The chance that a positive scores above a negative. A tie counts half."""

    def __post_init__(self) -> None:
        self._sort()
        places = np.arange(len(self._above)) + self._above
        bounds = np.append(np.arange(0, len(self.units), kernels.CHUNK), len(self.units))
        positives_before = np.searchsorted(places, bounds)
        self._chunks = _steps(bounds - positives_before, positives_before)
        tied = np.flatnonzero(self._not_below > self._above)
        _, first, sizes = np.unique(self._above[tied], return_index=True, return_counts=True)
        first = tied[first]
        self._ties = np.column_stack([self._above[first], self._not_below[first], first, first + sizes]).astype(
            np.int32
        )

    def evaluate(self, weights: Weights) -> Floats:
        sums = np.zeros((4, LANES))
        running = counts_table(kernels.CHUNK + 1, np.uint16)
        kernels.ordered_pairs(weights, *self._sides, self._chunks, self._above, running, sums)
        if len(self._ties):
            kernels.tied_pairs(weights, *self._sides, self._ties, sums[3:])
        pairs = sums[0] * sums[1]
        return ratio(pairs - sums[2] - sums[3] / 2, pairs)

    def placements(self) -> Placements:
        of_negatives, of_positives = self._wins()
        shares = ratio(of_positives, len(of_negatives)), ratio(of_negatives, len(of_positives))
        return Placements((len(of_positives), len(of_negatives)), *shares, items=(self._positives, self._negatives))

    def leave_one_out(self) -> Floats:
        of_negatives, of_positives = self._wins()
        total, negatives, positives = of_positives.sum(), len(of_negatives), len(of_positives)
        return self._per_item(
            ratio(total - of_negatives, (negatives - 1) * positives),
            ratio(total - of_positives, negatives * (positives - 1)),
        )

    def _wins(self) -> tuple[Floats, Floats]:
        """Count how many items of the other side each negative, and each positive, is rightly ordered against."""
        negatives = len(self._negatives)
        passed = np.bincount(np.concatenate([self._above, self._not_below]), minlength=negatives + 1)
        return np.cumsum(passed[:-1]) / 2, negatives - (self._above + self._not_below) / 2


@dataclass(kw_only=True)
class PrecisionArea(_Area):
    """The mean, over positives, of the precision among all items that score at least as high."""

    def __post_init__(self) -> None:
        # A step ends with the positives of one score. The last one holds only the negatives below them all.
        keys = self._sort()
        ends = np.flatnonzero(keys != np.append(keys[1:], np.nan))
        negatives = np.concatenate([[0], self._not_below[ends], [len(self._negatives)]])
        self._steps = _steps(negatives, np.concatenate([[0], ends + 1, [len(keys)]]))

    def evaluate(self, weights: Weights) -> Floats:
        sums = np.empty((2, LANES))
        kernels.precisions(weights, *self._sides, self._steps[:-1], sums)
        return ratio(sums[1], sums[0])

    def leave_one_out(self) -> Floats:
        steps = self._steps.astype(np.int64)
        negatives, positives = steps[:, 1] - steps[:, 0], steps[:, 3] - steps[:, 2]
        found, seen = steps[:, 3], steps[:, 1] + steps[:, 3]
        terms = positives * found / seen
        earlier = np.cumsum(terms) - terms
        # From the item's own step on, one item fewer has been seen.
        fewer = np.maximum(seen - 1, 1)
        without_negative = earlier + _from_here(positives * found / fewer)
        without_positive = earlier + _from_here(positives * (found - 1) / fewer) - (found - 1) / fewer
        return self._per_item(
            ratio(without_negative, found[-1]).repeat(negatives),
            ratio(without_positive, found[-1] - 1).repeat(positives),
        )


def _steps(negatives: np.ndarray, positives: np.ndarray) -> Codes:
    """Tabulate the curve's steps, one to a row: where its negatives start and stop, and where its positives do."""
    return np.column_stack([negatives[:-1], negatives[1:], positives[:-1], positives[1:]]).astype(np.int32)


def _from_here(terms: Floats) -> Floats:
    return np.cumsum(terms[::-1])[::-1]
