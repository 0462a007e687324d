"""Compute Spearman's ρ. Each replicate's ranks follow from its weights and one sort made beforehand."""

import threading
from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Codes, Floats
from benchgate.metrics import kernels
from benchgate.metrics.moments import correlation_of
from benchgate.stats.lanes import counts_table
from benchgate.stats.statistic import LANES, Statistic, Weights


class _Workspace(threading.local):
    """A thread's table of ranks. At 256 bytes an item, it is too large to allocate per call or to keep per model."""

    _table = counts_table(0)

    def table(self, rows: int) -> NDArray[np.int32]:
        if len(self._table) < rows:
            self._table = counts_table(rows)
        return self._table[:rows]


_IN_USE: WeakValueDictionary[None, _Workspace] = WeakValueDictionary()  # freed with the last statistic


class _Ties:
    """Items in ascending order. Group g of equal values runs from edges[g] to edges[g + 1]."""

    def __init__(self, values: Floats, units: Codes) -> None:
        self.order = np.argsort(values)
        ordered = values[self.order]
        self.edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]])).astype(np.int32)
        self.groups = np.empty(len(values), np.int32)
        self.groups[self.order] = np.repeat(np.arange(len(self.edges) - 1), np.diff(self.edges))
        self.units = units[self.order]


@dataclass(kw_only=True)
class RankCorrelation(Statistic):
    x: Floats
    y: Floats

    def __post_init__(self) -> None:
        # The side with fewer distinct values needs the smaller table.
        first, second = sorted((_Ties(side, self.units) for side in (self.y, self.x)), key=lambda ties: len(ties.edges))
        self._first = first.units, first.edges
        self._second = second.units, second.edges, first.groups[second.order]
        self._workspace = _IN_USE.setdefault(None, _Workspace())

    def evaluate(self, weights: Weights) -> Floats:
        ranks, sums = self._workspace.table(len(self._first[1])), np.empty((3, LANES))
        kernels.midranks(weights, *self._first, ranks, sums)
        kernels.rank_products(weights, *self._second, ranks, sums)
        return correlation_of(*sums)
