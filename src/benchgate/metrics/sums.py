"""Compute a function of sums over items, such as edits over words, or of sums over classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from benchgate.arrays import Floats, Rows
from benchgate.metrics import kernels
from benchgate.metrics.means import sums_of_others, weighted_sum
from benchgate.metrics.outcomes import Counts, Outcomes
from benchgate.stats.lanes import counts_table
from benchgate.stats.statistic import LANES, Statistic, Weights

_CLASSES_AT_ONCE = 200  # so that the arrays of their terms stay in the cache


@dataclass(kw_only=True)
class Sums(Statistic):
    """`function` gets the weighted sum of each column, with an entry for each replicate."""

    columns: Sequence[np.ndarray]
    function: Callable[..., Floats]

    def __post_init__(self) -> None:
        self._columns = [np.array(column, np.float64) for column in self.columns]

    def evaluate(self, weights: Weights) -> Floats:
        return self.function(*(weighted_sum(weights, self.units, column)[1] for column in self._columns))

    def item_keys(self) -> list[np.ndarray]:
        return self._columns

    def merged(self, items: Rows) -> Statistic:
        columns = [column[items] for column in self._columns]
        return Sums(units=np.arange(len(items), dtype=np.int32), columns=columns, function=self.function)

    def leave_one_out(self) -> Floats:
        return self.function(*map(sums_of_others, self._columns))


@dataclass(kw_only=True)
class ClassSums(Statistic):
    """A function of sums over classes, each of a term that depends on that class's counts alone."""

    outcomes: Outcomes
    terms: Callable[[Counts], Sequence[Floats]]
    function: Callable[..., Floats]

    def __post_init__(self) -> None:
        self._outcome_units = self.units[self.outcomes.items]

    def evaluate(self, weights: Weights) -> Floats:
        table = counts_table(3 * self.outcomes.classes)
        kernels.tally(weights, self._outcome_units, self.outcomes.cells, table)
        return self.of_table(table)

    def of_table(self, table: np.ndarray) -> Floats:
        """Return the value in each lane of a table that has a row for each cell of the outcomes."""
        by_kind = table.reshape(3, -1, LANES)
        parts = (
            by_kind[:, first : first + _CLASSES_AT_ONCE] for first in range(0, by_kind.shape[1] or 1, _CLASSES_AT_ONCE)
        )
        sums = [[term.sum(axis=0) for term in self.terms(Counts.of(part))] for part in parts]
        return self.function(*(reduce(np.add, each) for each in zip(*sums, strict=True)))

    def leave_one_out(self) -> Floats:
        table = self.outcomes.by_kind()
        fewer = [self.terms(Counts.of(np.maximum(table - one[:, None], 0))) for one in np.eye(3, dtype=np.int64)]
        sums = []
        for whole, *without in zip(self.terms(Counts.of(table)), *fewer, strict=True):
            change = (np.array(without, np.float64) - whole).ravel()[self.outcomes.cells]
            sums.append(whole.sum() + np.bincount(self.outcomes.items, change, minlength=len(self.units)))
        return self.function(*sums)

    def item_keys(self) -> list[np.ndarray]:
        return [self.outcomes.fingerprints(len(self.units))]

    def merged(self, items: Rows) -> Statistic:
        return replace(self, units=np.arange(len(items), dtype=np.int32), outcomes=self.outcomes.of_items(items))
