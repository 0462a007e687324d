"""Turn predictions that were made against a released view into ones that can be joined to gold."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Rows
from benchgate.core.errors import Problems, quoted
from benchgate.datasets.gold import TaskGold
from benchgate.plan import Plan
from benchgate.tables import arrow, names
from benchgate.tables.table import Table
from benchgate.tasks.base import load
from benchgate.views.keys import KEY_COLUMN, KEY_PATTERN, ViewKeys
from benchgate.views.layout import ITEM

_ROWS_SNIFFED = 20
_KEY = re.compile(rf"(?<!/){KEY_PATTERN}")  # not the name of a released file, which a prediction may carry along


def restore_ids(plan: Plan, gold: TaskGold, table: Table) -> Table:
    """Predictions that carry a view's keys get their ids back. Any other table passes through."""
    keyed = [name for name, cells in table.cells.items() if _holds_keys(cells)]
    if not keyed or _holds_keys(gold.dataset.ids):
        return table
    restorer: Restorer = load(gold.task.kind.restorer)(ViewKeys.of(plan, gold), table)
    return restorer.restore(keyed)


def _holds_keys(cells: pa.Array | pa.ChunkedArray) -> bool:
    kind = cells.type.value_type if arrow.is_list(cells.type) or pa.types.is_dictionary(cells.type) else cells.type
    # Not Arrow's kernel, whose cost for each call adds up in a table of many columns.
    return arrow.is_text(kind) and any(_KEY.search(str(cell)) for cell in cells[:_ROWS_SNIFFED].to_pylist())


class Restorer:
    """Give a row for each item its id back. A type whose view has several sides restores its own forms."""

    def __init__(self, keys: ViewKeys, table: Table) -> None:
        self.keys, self.table, self.gold = keys, table, keys.gold
        self.problems = Problems(table.name)
        self.splits = keys.gold.dataset.splits(keys.gold.task.split_column)

    def restore(self, keyed: list[str]) -> Table:
        column = KEY_COLUMN if KEY_COLUMN in keyed else keyed[0]
        rows = self.rows_of(ITEM, column)
        self.problems.raise_any()
        return self.for_rows(self.table, column, rows)

    def located(self, side: str, keys: pa.Array) -> Rows:
        known = self.keys.keys(side, np.arange(len(self.gold.dataset.table)))
        return arrow.index_in(pc.utf8_trim_whitespace(keys), known).astype(np.int64)

    def rows_of(self, side: str, column: str, owners: Rows | None = None, keys: pa.Array | None = None) -> Rows:
        """Find the dataset's row for each key.

        Only this side's keys count, or a query could name itself as its match.
        """
        keys = self.table.text(column) if keys is None else keys
        found = self.located(side, keys)
        lost = np.flatnonzero(found < 0)
        self.report_unknown(side, column, lost if owners is None else owners[lost], arrow.take(keys, lost))
        return found

    def report_unknown(self, side: str, column: str, rows: Rows, keys: pa.Array) -> None:
        fix = f"Copy each {side}'s key exactly as the view has it."
        if (arrow.matches(keys, KEY_PATTERN) & ~arrow.matches(keys, self.keys.prefix)).any():
            fix = (
                "The keys are from another task's view, or from one released before the gold table, `seed` or "
                "`view_secret` changed. Predict against the current view, or restore what changed."
            )
        what = f"{quoted(column)} is no {side}'s key in the view of {quoted(self.gold.task.id)}"
        self.problems.add("unknown_ids", what, fix=fix, examples=self.table.cite(column, rows), count=len(rows))

    def refuse_repeats(self, column: str, at: Rows, rows: Rows) -> None:
        twice = at[np.bincount(rows)[rows] > 1]
        examples = self.table.cite(column, twice)
        self.problems.add("repeated_ids", "A key is repeated", fix="Keep one.", examples=examples, count=len(twice))
        self.problems.raise_any()

    def for_rows(self, table: Table, key_column: str, rows: Rows) -> Table:
        dataset = self.gold.dataset
        table = without(table, key_column, *dataset.id_columns, dataset.id_column or names.ID, names.ID)
        if dataset.id_column:
            return self.with_splits(table.with_column(dataset.id_column, arrow.take(dataset.ids, rows)), rows)
        return self._in_gold_order(table, key_column, rows)

    def with_splits(self, table: Table, rows: Rows, *, always: bool = False) -> Table:
        """Add the split column where ids may start again in each file, since only the split says which row is meant."""
        if not always and len(self.gold.dataset.table.origins) == 1:
            return table
        stated = arrow.take(arrow.strings(self.splits.names), self.splits.codes[rows])
        return without(table, self.splits.column or names.SPLIT).with_column(names.SPLIT, stated)

    def _in_gold_order(self, table: Table, key_column: str, rows: Rows) -> Table:
        """Put the rows in gold's order.

        With no ids, rows are paired by position, so each scored item of a split that is answered needs its row.
        """
        self.refuse_repeats(key_column, np.arange(len(rows)), rows)
        answered = [code for code in np.unique(self.splits.codes[rows]) if self.splits.names[code] in self.gold.splits]
        wanted = np.union1d(rows, np.flatnonzero(np.isin(self.splits.codes, answered) & self.gold.kept))
        order = scattered(np.arange(len(rows)), rows, len(self.gold.dataset.table))[wanted]
        if self.gold.task.missing != "wrong":
            lacking = wanted[order < 0]
            examples = sorted(self.keys.keys(next(iter(self.keys.layout.sides)), lacking).to_pylist())
            fix = "Predict each row of the view."
            self.problems.add("missing_ids", "A key is missing", fix=fix, examples=examples, count=len(lacking))
            self.problems.raise_any()
        origin = replace(table.origins[0].only(np.maximum(order, 0)), blanks=np.empty(0, np.int64))
        cells = {name: arrow.take(table.raw(name), order) for name in table.columns if not names.is_row_key(name)}
        return self.with_splits(replace(table, cells=cells, origins=(origin,)), wanted, always=True)


def without(table: Table, *columns: str) -> Table:
    dropped = set(map(table.find, columns))
    return replace(table, cells={name: cells for name, cells in table.cells.items() if name not in dropped})


def scattered(values: Rows, places: Rows, size: int) -> Rows:
    spread = np.full(size, -1)
    spread[places] = values
    return spread
