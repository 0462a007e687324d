"""Read and check sampling weights."""

import numpy as np

from benchgate.arrays import Floats, Rows
from benchgate.core.errors import InputError, Problems, quoted
from benchgate.datasets.gold import TaskGold
from benchgate.tables.table import Table

_WIDEST_RATIO = 1e30  # products of four totals must stay finite


def scored_weights(gold: TaskGold) -> Floats:
    """Return the weight of each item of the task's own split, which is 1 if it declares none."""
    task, rows = gold.task, gold.scored_rows(gold.task.split)
    weights = read_weights(gold.dataset.table, task.weight, rows) if task.weight else None
    return np.ones(len(rows)) if weights is None else weights


def read_weights(table: Table, name: str, rows: Rows) -> Floats | None:
    """Return the rows' weights as shares of the largest, or None if they are all equal."""
    column, problems = table.require(name, "weight"), Problems(table.name)
    weights = table.numbers(column, rows, problems)
    negative, fix = np.sort(rows[weights < 0]), "A weight says how much an item counts: give 0 or more."
    what = f"{quoted(column)} is negative"
    problems.add("not_a_number", what, fix=fix, examples=table.cite(column, negative), count=len(negative))
    problems.raise_any()
    where = table.name if table.from_python else f"{table.name}: {quoted(column)}"
    if not weights.any():
        raise InputError(f"{where} is 0 for every scored item, so none would count. Give some a weight above 0.")
    weights = weights / weights.max()
    if weights[weights > 0].min() < 1 / _WIDEST_RATIO:
        raise InputError(f"{where} has weights over {_WIDEST_RATIO:g} times apart. Set the negligible ones to 0.")
    return None if weights.min() == 1 else weights
