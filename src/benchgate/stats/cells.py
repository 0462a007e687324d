"""Draw replicates over cells of identical rows, where those are few.

How often the bootstrap draws each cell is multinomial too, so this is exact. But the draws belong to one statistic's
cells, and pair with nothing else.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np

from benchgate.arrays import Floats, Rows
from benchgate.stats.engine import Engine
from benchgate.stats.scheme import Scheme
from benchgate.stats.statistic import LANES, Statistic, Weights

_FEWEST_ROWS = 10_000  # fewer are drawn in a few milliseconds
_ROWS_TO_A_CELL = 1_000  # a cell costs as much as 200 rows, but one draw of rows serves every model


@dataclass(frozen=True)
class Cells:
    statistic: Statistic  # of one row from each cell
    sizes: Rows
    scheme: Scheme

    def replicates(self, batches: range, engine: Engine) -> Floats:
        values = np.ravel(engine.map(lambda batch: self.statistic.evaluate(self._draw(batch)), batches))
        return np.where(np.isinf(values), np.nan, values)

    def _draw(self, batch: int) -> Weights:
        # Unlike Generator's, RandomState's draws are the same in every version of NumPy.
        random = np.random.RandomState(np.random.PCG64([self.scheme.key, batch]))
        counts = random.multinomial(self.scheme.units, self.sizes / self.scheme.units, LANES)
        return cast(Weights, np.ascontiguousarray(counts.T, np.int32))


def cells_of(statistic: Statistic, scheme: Scheme) -> Cells | None:
    """Merge each run of identical rows, if that pays. Rows that have no ids come sorted, so a run is a whole cell."""
    if scheme.grouped or scheme.units < _FEWEST_ROWS or len(statistic.units) != scheme.units:
        return None
    if not (keys := statistic.item_keys()):
        return None
    firsts = np.flatnonzero(np.r_[True, np.any([key[1:] != key[:-1] for key in keys], axis=0)])
    if len(firsts) * _ROWS_TO_A_CELL > scheme.units:
        return None
    return Cells(statistic.merged(firsts), np.diff(firsts, append=scheme.units), scheme)
