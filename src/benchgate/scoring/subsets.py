"""Find the parts of a split that are scored on their own: folds and slices."""

import numpy as np

from benchgate.arrays import Codes, Rows
from benchgate.core.errors import InputError, quoted
from benchgate.core.limits import MAX_SLICES
from benchgate.datasets.folds import has_own_folds
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.groups import groups_in

EMPTY = "(empty)"


def folds_of(gold: TaskGold, split: str) -> Codes | None:
    """Return gold's folds, or None if there are none or the predictions give them."""
    if gold.task.fold is None or has_own_folds(gold):
        return None
    names, codes = _values(gold, split, gold.task.fold, "fold")
    if "" in names:
        row = gold.scored_rows(split)[codes == names.index("")].min()
        place = gold.dataset.table.place(int(row))
        raise InputError(f"{place}: the fold in {quoted(gold.task.fold)} is empty. Give every scored row a fold.")
    return codes


def slices_of(gold: TaskGold, split: str) -> dict[tuple[str, str], Rows]:
    """Find the scored items of each (column, value)."""
    slices: dict[tuple[str, str], Rows] = {}
    for column in gold.task.slices:
        names, codes = _values(gold, split, column, "slices")
        if len(names) > MAX_SLICES:
            raise InputError(
                f"{gold.dataset.table.name}: {quoted(column)} has {len(names):,} values, past the limit of "
                f"{MAX_SLICES} slices for a column. Slice by a column that groups them."
            )
        slices |= {(column, name or EMPTY): np.flatnonzero(codes == code) for code, name in enumerate(names)}
    return slices


def _values(gold: TaskGold, split: str, column: str, setting: str) -> tuple[list[str], Codes]:
    table = gold.dataset.table
    return groups_in(table, table.require(column, setting), gold.scored_rows(split))
