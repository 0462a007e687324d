"""Find the parts of a split that are scored on their own: folds and slices."""

import re
import unicodedata

import numpy as np

from benchgate.arrays import Codes, Rows
from benchgate.core.errors import InputError, quoted
from benchgate.core.limits import MAX_SLICES
from benchgate.datasets.gold import TaskGold
from benchgate.tables import arrow

EMPTY = "(empty)"


def folds_of(gold: TaskGold, split: str) -> Codes | None:
    if gold.task.fold is None:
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
    """List a column's distinct values in reading order (2 before 10), and each scored item's index among them."""
    table = gold.dataset.table
    codes, distinct = arrow.encode(arrow.take(table.text(table.require(column, setting)), gold.scored_rows(split)))
    written = [unicodedata.normalize("NFC", value).strip() for value in distinct.to_pylist()]
    if codes.min() < 0:
        written.append("")  # an empty cell has the code -1
    names = sorted(set(written), key=_reading_order)
    place = {name: index for index, name in enumerate(names)}
    return names, np.array([place[value] for value in written], np.int32)[codes]


def _reading_order(name: str) -> tuple[str, str]:
    return re.sub(r"[0-9]+", lambda digits: digits.group().zfill(20), name), name
