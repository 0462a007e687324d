"""Read the folds of a cross-validation: from gold or, where each run has its own, from the predictions."""

import numpy as np

from benchgate.arrays import Codes, Rows, dense
from benchgate.core.errors import quoted
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.groups import groups_in
from benchgate.datasets.join import Join


def has_own_folds(gold: TaskGold) -> bool:
    """Tell whether the task's folds come with each file of predictions."""
    return gold.task.fold is not None and gold.dataset.table.find(gold.task.fold) is None


def partition(folds: np.ndarray) -> Codes:
    """Number folds by their first items, so that equal partitions are equal whatever their folds are called."""
    codes = dense(folds)[1]
    firsts = np.unique(codes, return_index=True)[1]
    return np.argsort(np.argsort(firsts)).astype(np.int32)[codes]


def stated_folds(join: Join, split: str, rows: Rows) -> Codes | None:
    """Read a file's fold for each item, if gold has none. `rows` are the file's, with -1 for an item that it lacks."""
    gold, table, name = join.gold, join.table, join.gold.task.fold
    if name is None:
        return None
    column, answered = table.find(name), rows >= 0
    if not has_own_folds(gold):
        if column and answered.any():
            _compare_with_gold(join, groups_in(table, column, rows[answered])[1], gold.scored_rows(split)[answered])
    elif column is None:
        join.report_columns(
            f"Neither gold nor this file has the `fold` column {quoted(name)}",
            "Add it to gold or, if each run has its own folds, to every file of predictions.",
        )
    elif not answered.all():
        if gold.task.missing == "wrong":
            join.report_columns("An item with no prediction has no fold", "Predict every item, or give gold the folds.")
    else:
        names, codes = groups_in(table, column, rows)
        empty = np.sort(rows[codes == names.index("")]) if "" in names else rows[:0]
        join.report("empty_values", f"{quoted(column)} is empty", "Give every scored row a fold.", column, empty)
        return codes
    return None


def _compare_with_gold(join: Join, stated: Codes, rows: Rows) -> None:
    table, name = join.gold.dataset.table, join.gold.task.fold or ""
    if not np.array_equal(partition(stated), partition(groups_in(table, table.require(name, "fold"), rows)[1])):
        join.remarks.warnings.append(
            f"{join.table.name}: {quoted(name)} divides the items otherwise than gold does, and gold's folds were "
            "used. To use each file's own, remove the column from gold."
        )
