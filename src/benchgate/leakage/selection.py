"""Collect the rows of a batch that must be kept, and count those that may go."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from benchgate.arrays import Flags, Rows, dense
from benchgate.leakage.keys import Keys
from benchgate.tables import arrow
from benchgate.tables.lookup import text_order


class Selection:
    def __init__(self, size: int, ids: pa.Array | None) -> None:
        self._ids = ids
        self._kept = np.zeros(size, bool)
        self._kinds = np.zeros(size, np.int32)

    def keep(self, rows: Rows | Flags) -> None:
        self._kept[rows] = True

    def keep_one_for_each_key(self, keys: Keys) -> None:
        """Keep the row that a list of offending rows would name: that with the least id, or else the first."""
        order = np.argsort(keys.rows) if self._ids is None else text_order(arrow.take(self._ids, keys.rows))
        self.keep(keys.rows[order][np.unique(keys.codes[order], return_index=True)[1]])

    def keep_extremes(self, values: NDArray[Any], among: Flags) -> None:
        if len(rows := np.flatnonzero(among)):
            self.keep(rows[[values[rows].argmin(), values[rows].argmax()]])

    def tell_apart(self, kinds: NDArray[Any]) -> None:
        """Have some trait of the rows counted: a row that goes is counted under one that is alike in every trait."""
        distinct, codes = dense(kinds)
        if len(distinct) > 1:
            self._kinds = dense(self._kinds.astype(np.int64) * len(distinct) + codes)[1]

    def settled(self, counts: Rows) -> tuple[Rows, Rows]:
        """Return the rows to keep and how many each stands for, given how many each has stood for so far."""
        firsts = np.full(self._kinds.max() + 1, len(counts))
        np.minimum.at(firsts, self._kinds, np.arange(len(counts)))
        self.keep(firsts)
        totals = counts.copy()
        np.add.at(totals, firsts[self._kinds[~self._kept]], counts[~self._kept])
        return np.flatnonzero(self._kept), totals[self._kept]
