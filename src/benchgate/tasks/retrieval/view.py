"""Release queries and candidates apart, under keys of their own, and read predictions that use those keys."""

import re
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Rows
from benchgate.core.errors import InputError, listed
from benchgate.datasets.dataset import Dataset
from benchgate.plan import Task
from benchgate.plan.task import InputContract
from benchgate.tables import arrow, names
from benchgate.tables.cells import as_text
from benchgate.tables.table import Table
from benchgate.tasks.retrieval.embeddings import CANDIDATE_VECTORS, QUERY_VECTORS
from benchgate.tasks.retrieval.matrix import as_pairs
from benchgate.tasks.retrieval.read import RetrievalReader
from benchgate.tasks.retrieval.spec import RetrievalTask
from benchgate.views.contract import columns_of
from benchgate.views.keys import KEY_COLUMN, KEY_PATTERN
from benchgate.views.layout import ViewLayout
from benchgate.views.predictions import Restorer, scattered, without

_VECTORS = "embedding"


class RetrievalLayout(ViewLayout[RetrievalTask]):
    @property
    def sides(self) -> dict[str, str]:
        return {"query": ".queries", "candidate": ".candidates"}

    @property
    def ids_give_answers(self) -> bool:
        return self.task.paired

    def columns_by_side(self, dataset: Dataset, allowed: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
        query, _ = self._fields(dataset)
        if not query or set(allowed) <= query:
            raise InputError(
                "Retrieval needs fields for each side. Put those of queries and of candidates in different "
                "allowed groups, and name the queries' in `inputs.query`."
            )
        return {
            "query": tuple(column for column in allowed if column in query),
            "candidate": tuple(column for column in allowed if column not in query),
        }

    def ids(self, dataset: Dataset, side: str) -> pa.Array:
        reader = RetrievalReader(self.task)
        return reader.item_keys(dataset) if side == "query" else reader.row_keys(dataset)

    def spans_files(self, side: str) -> bool:
        return side == "candidate" and not self.task.paired

    def asks_the_same_as(self, other: Task) -> bool:
        return isinstance(other, RetrievalTask)

    def given_away_by(self, dataset: Dataset, other: Task, shown: set[str]) -> str | None:
        query, candidate = (shown & fields for fields in self._fields(dataset))
        if self.task.paired and query and candidate and not isinstance(other, RetrievalTask):
            return f"{listed(sorted(query))} and {listed(sorted(candidate))} in one row"
        return None

    def _fields(self, dataset: Dataset) -> tuple[set[str], set[str]]:
        """Return the columns of a query, and the other allowed ones, which make up a candidate."""
        contract = self.task.inputs or InputContract()
        query = columns_of(dataset, self.task, contract.query or contract.allowed[:1])
        return query, columns_of(dataset, self.task, contract.allowed) - query


class RetrievalRestorer(Restorer):
    def restore(self, keyed: list[str]) -> Table:
        if self.table.find_any((QUERY_VECTORS, CANDIDATE_VECTORS, _VECTORS)):
            return self._embeddings(keyed[0])
        if candidates := [name for name in self.table.columns if re.fullmatch(KEY_PATTERN, name)]:
            self.table = as_pairs(self.table, keyed[0], candidates, self.problems)
            keyed = [names.QUERY[0], names.CANDIDATE[0]]
        return self._ranking(keyed)

    def _ranking(self, keyed: list[str]) -> Table:
        query = self.table.find_any((*names.QUERY, KEY_COLUMN)) or keyed[0]
        others = [name for name in keyed if name != query]
        candidate = self.table.find_any(names.CANDIDATE) or next(iter(others), None)
        if candidate is None:
            # Ids beside keys must not get through: they could be paired without a model.
            self.problems.add(
                "wrong_columns", "No column holds candidates' keys", fix="Give `query, candidate, score`."
            )
        self.problems.raise_any()
        queries, (owners, cells) = self.rows_of("query", query), self._listed(candidate or "")
        candidates = arrow.take(self.keys.ids("candidate"), self.rows_of("candidate", candidate or "", owners, cells))
        self.problems.raise_any()
        if not np.array_equal(owners, np.arange(len(self.table))):
            candidates = arrow.lists(candidates, np.bincount(owners, minlength=len(self.table)))
        table = without(self.table, *keyed, query, candidate or "", *names.QUERY, *names.CANDIDATE)
        table = table.with_column("query", arrow.take(self.keys.ids("query"), queries))
        table = table.with_column("candidates" if arrow.is_list(candidates.type) else "candidate", candidates)
        return self.with_splits(table, queries)

    def _embeddings(self, key_column: str) -> Table:
        """Restore the ids of embeddings, where each row holds one side's vector under that side's key."""
        query_rows, queries, query_vectors = self._embedded("query", key_column, names.QUERY, QUERY_VECTORS)
        rows, candidates, vectors = self._embedded("candidate", key_column, names.CANDIDATE, CANDIDATE_VECTORS)
        if self.table.find(_VECTORS):
            strays = np.setdiff1d(np.arange(len(self.table)), np.concatenate([query_rows, rows]))
            self.report_unknown(
                "query or candidate", key_column, strays, arrow.take(self.table.text(key_column), strays)
            )
        self.problems.raise_any()
        table = without(self.table, key_column, _VECTORS, *names.QUERY, *names.CANDIDATE)
        if not cast(RetrievalTask, self.gold.task).paired:
            sides: dict[str, tuple[Rows, Rows]] = {"query": (query_rows, queries), "candidate": (rows, candidates)}
            for (side, (at, found)), name, cells in zip(
                sides.items(), (QUERY_VECTORS, CANDIDATE_VECTORS), (query_vectors, vectors), strict=True
            ):
                table = table.with_column(side, arrow.take(self.keys.ids(side), scattered(found, at, len(table))))
                table = table.with_column(name, arrow.take(cells, scattered(at, at, len(table))))
            return table
        self.refuse_repeats(key_column, rows, candidates)
        partners = scattered(rows, candidates, len(self.gold.dataset.table))[queries]
        table = table.with_column(QUERY_VECTORS, query_vectors).filtered(np.isin(np.arange(len(table)), query_rows))
        return self.for_rows(table.with_column(CANDIDATE_VECTORS, arrow.take(vectors, partners)), key_column, queries)

    def _embedded(self, side: str, key_column: str, own: tuple[str, ...], name: str) -> tuple[Rows, Rows, pa.Array]:
        """Return the file's rows with a vector of this side, the dataset's rows that they are for, and all vectors."""
        column, vectors = self.table.find_any(own) or key_column, self.table.find_any((_VECTORS, name))
        if vectors is None:
            fix = f"Put the vectors of both sides in one file: rows of `{KEY_COLUMN}, {_VECTORS}`."
            self.problems.add("wrong_columns", f"There is no `{name}`", fix=fix)
            self.problems.raise_any()
        cells, keys = self.table.raw(vectors or name), self.table.text(column)
        if vectors == self.table.find(_VECTORS):
            found = self.located(side, keys)
            return np.flatnonzero(found >= 0), found[found >= 0], cells
        rows = np.flatnonzero(arrow.present(as_text(cells) if arrow.is_text(cells.type) else cells))
        return rows, self.rows_of(side, column, rows, arrow.take(keys, rows)), cells

    def _listed(self, column: str) -> tuple[Rows, pa.Array]:
        """List the keys of a column whose cells may be ranked lists, each with its row."""
        rows, cells = np.arange(len(self.table)), self.table.raw(column)
        if arrow.is_list(cells.type):
            return np.repeat(rows, arrow.to_numpy(pc.list_value_length(cells))), as_text(cells.flatten())
        cells = as_text(cells)
        if not arrow.matches(cells, r"\S[\s,;|]+\S|^\[").any():
            return rows, cells
        lists = [re.findall(r"""[^\s,;|'"\[\]]+""", cell or "") for cell in cells.to_pylist()]
        return np.repeat(rows, [len(keys) for keys in lists]), arrow.strings([key for keys in lists for key in keys])
