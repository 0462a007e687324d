"""Turning predictions that were made against a released view into ones that can be joined to gold."""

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
from benchgate.tables.cells import as_text
from benchgate.tables.embeddings import CANDIDATE_VECTORS, QUERY_VECTORS
from benchgate.tables.table import Table
from benchgate.views.keys import KEY_COLUMN, KEY_PATTERN, Side, ViewKeys

_VECTORS = "embedding"
_ROWS_SNIFFED = 20
_KEY = rf"(?:^|[^/]){KEY_PATTERN}"  # not the name of a released file, which a prediction may carry along


def restore_ids(plan: Plan, gold: TaskGold, table: Table) -> Table:
    """Predictions that carry a view's keys get their ids back. Any other table passes through."""
    keyed = [name for name, cells in table.cells.items() if _holds_keys(cells)]
    if not keyed or _holds_keys(gold.dataset.ids):
        return table
    restorer = _Restorer(ViewKeys.of(plan, gold), table)
    if gold.task.type != "retrieval":
        return restorer.items(KEY_COLUMN if KEY_COLUMN in keyed else keyed[0])
    if table.find_any((QUERY_VECTORS, CANDIDATE_VECTORS, _VECTORS)):
        return restorer.embeddings(keyed[0])
    return restorer.ranking(keyed)


def _holds_keys(cells: pa.Array | pa.ChunkedArray) -> bool:
    kind = cells.type.value_type if arrow.is_list(cells.type) or pa.types.is_dictionary(cells.type) else cells.type
    return arrow.is_text(kind) and bool(arrow.matches(as_text(cells[:_ROWS_SNIFFED]), _KEY).any())


class _Restorer:
    def __init__(self, keys: ViewKeys, table: Table) -> None:
        self.keys, self.table, self.gold = keys, table, keys.gold
        self.problems = Problems(table.name)
        self.splits = keys.gold.dataset.splits(keys.gold.task.split_column)

    def items(self, column: str) -> Table:
        rows = self._rows("item", column)
        self.problems.raise_any()
        return self._for_rows(self.table, column, rows)

    def ranking(self, keyed: list[str]) -> Table:
        query = self.table.find_any((*names.QUERY, KEY_COLUMN)) or keyed[0]
        others = [name for name in keyed if name != query]
        candidate = self.table.find_any(names.CANDIDATE) or next(iter(others), None)
        if candidate is None:
            # Ids beside keys must not get through: they could be paired without a model.
            self.problems.add(
                "wrong_columns", "No column holds candidates' keys", fix="Give `query, candidate, score`."
            )
        self.problems.raise_any()
        queries, (owners, cells) = self._rows("query", query), self._listed(candidate or "")
        candidates = arrow.take(self.keys.ids("candidate"), self._rows("candidate", candidate or "", owners, cells))
        self.problems.raise_any()
        if not np.array_equal(owners, np.arange(len(self.table))):
            candidates = arrow.lists(candidates, np.bincount(owners, minlength=len(self.table)))
        table = _without(self.table, *keyed, query, candidate or "", *names.QUERY, *names.CANDIDATE)
        table = table.with_column("query", arrow.take(self.keys.ids("query"), queries))
        table = table.with_column("candidates" if arrow.is_list(candidates.type) else "candidate", candidates)
        return self._with_splits(table, queries)

    def embeddings(self, key_column: str) -> Table:
        """Each row holds one side's vector under that side's key."""
        query_rows, queries, query_vectors = self._embedded("query", key_column, names.QUERY, QUERY_VECTORS)
        rows, candidates, vectors = self._embedded("candidate", key_column, names.CANDIDATE, CANDIDATE_VECTORS)
        if self.table.find(_VECTORS):
            strays = np.setdiff1d(np.arange(len(self.table)), np.concatenate([query_rows, rows]))
            self._report_unknown(
                "query or candidate", key_column, strays, arrow.take(self.table.text(key_column), strays)
            )
        self.problems.raise_any()
        table = _without(self.table, key_column, _VECTORS, *names.QUERY, *names.CANDIDATE)
        if not self.gold.task.paired:
            sides: dict[Side, tuple[Rows, Rows]] = {"query": (query_rows, queries), "candidate": (rows, candidates)}
            for (side, (at, found)), name, cells in zip(
                sides.items(), (QUERY_VECTORS, CANDIDATE_VECTORS), (query_vectors, vectors), strict=True
            ):
                table = table.with_column(side, arrow.take(self.keys.ids(side), _scattered(found, at, len(table))))
                table = table.with_column(name, arrow.take(cells, _scattered(at, at, len(table))))
            return table
        self._refuse_repeats(key_column, rows, candidates)
        partners = _scattered(rows, candidates, len(self.gold.dataset.table))[queries]
        table = table.with_column(QUERY_VECTORS, query_vectors).filtered(np.isin(np.arange(len(table)), query_rows))
        return self._for_rows(table.with_column(CANDIDATE_VECTORS, arrow.take(vectors, partners)), key_column, queries)

    def _embedded(self, side: Side, key_column: str, own: tuple[str, ...], name: str) -> tuple[Rows, Rows, pa.Array]:
        """The file's rows that hold a vector of this side, the dataset's rows that they are for, and all vectors."""
        column, vectors = self.table.find_any(own) or key_column, self.table.find_any((_VECTORS, name))
        if vectors is None:
            fix = f"Put the vectors of both sides in one file: rows of `{KEY_COLUMN}, {_VECTORS}`."
            self.problems.add("wrong_columns", f"There is no `{name}`", fix=fix)
            self.problems.raise_any()
        cells, keys = self.table.raw(vectors or name), self.table.text(column)
        if vectors == self.table.find(_VECTORS):
            found = self._located(side, keys)
            return np.flatnonzero(found >= 0), found[found >= 0], cells
        rows = np.flatnonzero(arrow.present(as_text(cells) if arrow.is_text(cells.type) else cells))
        return rows, self._rows(side, column, rows, arrow.take(keys, rows)), cells

    def _listed(self, column: str) -> tuple[Rows, pa.Array]:
        """The keys of a column whose cells may be ranked lists, each with its row."""
        rows, cells = np.arange(len(self.table)), self.table.raw(column)
        if arrow.is_list(cells.type):
            return np.repeat(rows, arrow.to_numpy(pc.list_value_length(cells))), as_text(cells.flatten())
        cells = as_text(cells)
        if not arrow.matches(cells, r"\S[\s,;|]+\S|^\[").any():
            return rows, cells
        lists = [re.findall(r"""[^\s,;|'"\[\]]+""", cell or "") for cell in cells.to_pylist()]
        return np.repeat(rows, [len(keys) for keys in lists]), arrow.strings([key for keys in lists for key in keys])

    def _located(self, side: Side, keys: pa.Array) -> Rows:
        known = self.keys.keys(side, np.arange(len(self.gold.dataset.table)))
        return arrow.index_in(pc.utf8_trim_whitespace(keys), known).astype(np.int64)

    def _rows(self, side: Side, column: str, owners: Rows | None = None, keys: pa.Array | None = None) -> Rows:
        """The dataset's row for each key. Only this side's keys count, or a query could name itself as its match."""
        keys = self.table.text(column) if keys is None else keys
        found = self._located(side, keys)
        lost = np.flatnonzero(found < 0)
        self._report_unknown(side, column, lost if owners is None else owners[lost], arrow.take(keys, lost))
        return found

    def _report_unknown(self, side: str, column: str, rows: Rows, keys: pa.Array) -> None:
        fix = f"Copy each {side}'s key exactly as the view has it."
        if (arrow.matches(keys, KEY_PATTERN) & ~arrow.matches(keys, self.keys.prefix)).any():
            fix = (
                "The keys are from another task's view, or from one released before the gold table, `seed` or "
                "`view_secret` changed. Predict against the current view, or restore what changed."
            )
        what = f"{quoted(column)} is no {side}'s key in the view of {quoted(self.gold.task.id)}"
        self.problems.add("unknown_ids", what, fix=fix, examples=self.table.cite(column, rows), count=len(rows))

    def _refuse_repeats(self, column: str, at: Rows, rows: Rows) -> None:
        twice = at[np.bincount(rows)[rows] > 1]
        examples = self.table.cite(column, twice)
        self.problems.add("repeated_ids", "A key is repeated", fix="Keep one.", examples=examples, count=len(twice))
        self.problems.raise_any()

    def _for_rows(self, table: Table, key_column: str, rows: Rows) -> Table:
        dataset = self.gold.dataset
        table = _without(table, key_column, dataset.id_column or names.ID, names.ID)
        if dataset.id_column:
            return self._with_splits(table.with_column(dataset.id_column, arrow.take(dataset.ids, rows)), rows)
        return self._in_gold_order(table, key_column, rows)

    def _with_splits(self, table: Table, rows: Rows, *, always: bool = False) -> Table:
        """Where ids may start again in each file, only the split says which row is meant."""
        if not always and len(self.gold.dataset.table.origins) == 1:
            return table
        stated = arrow.take(arrow.strings(self.splits.names), self.splits.codes[rows])
        return _without(table, self.splits.column or names.SPLIT).with_column(names.SPLIT, stated)

    def _in_gold_order(self, table: Table, key_column: str, rows: Rows) -> Table:
        """With no ids, rows are paired by position, so each scored item of a split that is answered needs its row."""
        self._refuse_repeats(key_column, np.arange(len(rows)), rows)
        answered = [code for code in np.unique(self.splits.codes[rows]) if self.splits.names[code] in self.gold.splits]
        wanted = np.union1d(rows, np.flatnonzero(np.isin(self.splits.codes, answered) & self.gold.kept))
        order = _scattered(np.arange(len(rows)), rows, len(self.gold.dataset.table))[wanted]
        if self.gold.task.missing != "wrong":
            lacking = wanted[order < 0]
            examples = sorted(self.keys.keys("query" if self.gold.task.paired else "item", lacking).to_pylist())
            fix = "Predict each row of the view."
            self.problems.add("missing_ids", "A key is missing", fix=fix, examples=examples, count=len(lacking))
            self.problems.raise_any()
        origin = replace(table.origins[0].only(np.maximum(order, 0)), blanks=np.empty(0, np.int64))
        cells = {name: arrow.take(table.raw(name), order) for name in table.columns if not names.is_row_key(name)}
        return self._with_splits(replace(table, cells=cells, origins=(origin,)), wanted, always=True)


def _without(table: Table, *columns: str) -> Table:
    dropped = set(map(table.find, columns))
    return replace(table, cells={name: cells for name, cells in table.cells.items() if name not in dropped})


def _scattered(values: Rows, places: Rows, size: int) -> Rows:
    spread = np.full(size, -1)
    spread[places] = values
    return spread
