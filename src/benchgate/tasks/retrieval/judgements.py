"""Read gold for retrieval: which candidates are relevant to which query."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from benchgate.arrays import Codes, Floats, Rows
from benchgate.core.errors import InputError, Remarks, listed, quoted
from benchgate.datasets.dataset import Dataset
from benchgate.plan.task import Task
from benchgate.tables import arrow, names
from benchgate.tables.cells import as_text
from benchgate.tables.ids import clean_ids, encode_ids, ids_in
from benchgate.tables.lists import holds_printed_sets
from benchgate.tables.placeholders import PADDING
from benchgate.tables.table import Table
from benchgate.tasks.retrieval.answers import Judgements, pair_keys

_GRADE = r"(?i)^(?:-?\d(?:\.\d+)?|true|false|yes|no)$"


@dataclass(frozen=True)
class GoldRanking:
    """`judgements` holds positions in `queries` and `candidates`, which are ids in canonical order."""

    queries: pa.Array
    candidates: pa.Array  # all that are judged for these queries, relevant or not
    judgements: Judgements  # in a paired task, before any `match`
    match: Codes | None = None  # each item's place in `matches`
    matches: pa.Array | None = None


def query_ids(dataset: Dataset) -> pa.Array:
    return _ids(dataset.table, dataset.table.find_any(names.QUERY) or dataset.id_column, "query")


def candidate_ids(dataset: Dataset) -> pa.Array:
    return _ids(dataset.table, dataset.table.find_any(names.CANDIDATE), "candidate")


def match_values(dataset: Dataset, match: str) -> pa.Array:
    table = dataset.table
    column = table.require(match, "match")
    if arrow.is_list(table.raw(column).type) or _are_printed_lists(table.raw(column)):
        raise InputError(
            f"{table.name}: {quoted(column)} holds lists, and `match` takes one value for each row. For several, "
            "give gold as rows of `query, candidate`."
        )
    return clean_ids(table.text(column))


def paired_ranking(dataset: Dataset, match: str | None, rows: Rows, remarks: Remarks) -> GoldRanking:
    ids, own = arrow.take(dataset.ids, rows), np.arange(len(rows), dtype=np.int32)
    judgements = Judgements(len(ids), own, own, np.ones(len(ids)))
    if match is None:
        return GoldRanking(ids, ids, judgements)
    codes, matches = encode_ids(arrow.take(match_values(dataset, match), rows))
    empty, column = np.sort(rows[codes < 0]), dataset.table.require(match, "match")
    fix = "Give every row a value, of its own if it matches no other."
    remarks.problems.add(
        "empty_values",
        f"{quoted(column)} is empty",
        fix=fix,
        examples=dataset.table.cite(column, empty),
        count=len(empty),
    )
    if len(matches) == 1 < len(rows):
        remarks.warn(f"every row has the same {quoted(column)}, so any ranking is perfect.")
    return GoldRanking(ids, ids, judgements, codes, matches)


def judged_ranking(dataset: Dataset, task: Task, rows: Rows, remarks: Remarks) -> GoldRanking:
    """Build the relevance judgements from the kept rows of one split."""
    table = dataset.table
    query, queries = encode_ids(arrow.take(query_ids(dataset), rows))
    candidate, candidates = encode_ids(arrow.take(candidate_ids(dataset), rows))
    column = table.require(task.target[0], "target") if task.target else table.find_any(names.RELEVANCE)
    if column is not None and column == table.find_any(names.CANDIDATE):
        column = table.find_any(names.RELEVANCE)
    if column is None:
        _warn_of_grades(table, _groupings(table, task), remarks)
    _warn_of_divided_queries(table, _groupings(table, task), rows, query, remarks)
    relevance = np.ones(len(rows)) if column is None else _relevance(table, column, rows, remarks)
    _report_padding(table, rows, candidate, candidates, relevance, remarks)
    pairs = pair_keys(query, candidate)
    if (pairs[1:] <= pairs[:-1]).any():
        order = np.lexsort((relevance, pairs))
        pairs, rows = pairs[order], rows[order]
        query, candidate, relevance = query[order], candidate[order], relevance[order]
    again = np.append(False, pairs[1:] == pairs[:-1])
    disputed = np.flatnonzero(again)
    disputed = disputed[relevance[disputed] > relevance[disputed - 1]]
    remarks.problems.add(
        "repeated_ids",
        "A query and candidate are judged twice, differently",
        fix="Keep one judgement for each pair.",
        examples=(f"{table.place(rows[at - 1])} and {table.place(rows[at])}" for at in disputed),
        count=len(disputed),
    )
    if again.any():
        remarks.warn(f"judgements that repeat another ({again.sum():,}) were counted once.")
    relevant = (relevance > 0) & ~again
    if not relevant.any() and not remarks.problems.found:
        raise InputError(f"{table.name}: no judgement has a relevance above 0, so these may be placeholders.")
    if not relevant.all():
        query, candidate, relevance = query[relevant], candidate[relevant], relevance[relevant]
    return GoldRanking(queries, candidates, Judgements(len(queries), query, candidate, relevance))


def _report_padding(
    table: Table, rows: Rows, candidate: Codes, candidates: pa.Array, relevance: Floats, remarks: Remarks
) -> None:
    """Refuse a mark as a relevant candidate: a run's own padding would find it. Among negative ids it is an id."""
    candidates = as_text(candidates)
    marks = arrow.index_in(arrow.strings(PADDING[:2]), candidates)
    if (marks < 0).all() or arrow.matches(candidates, r"^-\d+$").sum() > (marks >= 0).sum():
        return
    marked = np.sort(rows[np.isin(candidate, marks) & (relevance > 0)])
    column = table.find_any(names.CANDIDATE) or ""
    fix = "Remove it. A query that has no relevant candidate is kept by any judgement of 0."
    what = f"{quoted(column)} holds a placeholder, not a candidate"
    remarks.problems.add("placeholders", what, fix=fix, examples=table.cite(column, marked), count=len(marked))


def _groupings(table: Table, task: Task) -> list[str]:
    """List the columns by which the task groups its queries."""
    return [
        column
        for name in (*task.cluster_columns, task.fold, task.weight, *task.slices)
        if name and (column := table.find(name))
    ]


def _warn_of_divided_queries(table: Table, groupings: list[str], rows: Rows, query: Codes, remarks: Remarks) -> None:
    for column in dict.fromkeys(groupings):
        group, _ = arrow.encode(arrow.take(table.text(column), rows))
        if divided := np.count_nonzero(np.bincount(np.unique(np.column_stack([query, group]), axis=0)[:, 0]) > 1):
            remarks.warn(
                f"{quoted(column)} differs between the rows of one query ({divided:,} queries). Each was grouped by "
                "the row of its first candidate. Give all rows of a query one value."
            )


def _warn_of_grades(table: Table, groupings: list[str], remarks: Remarks) -> None:
    known = {table.find_any(names.QUERY), table.find_any(names.CANDIDATE), *groupings}
    for column in table.columns:
        cells = as_text(table.raw(column).slice(0, 1000))
        if column not in known and not names.is_row_key(column) and arrow.matches(cells, _GRADE).all():
            remarks.warn(f"every pair was taken as relevant. If {quoted(column)} says which are, name it as `target`.")


def _relevance(table: Table, column: str, rows: Rows, remarks: Remarks) -> Floats:
    if table.raw(column).type == pa.float64():
        return table.numbers(column, rows, remarks.problems)
    text = arrow.take(table.text(column), rows)
    if (
        arrow.matches(text.slice(0, 1), "(?i)^(?:true|false)$").all()
        and arrow.matches(text, "(?i)^(?:true|false)$").all()
    ):
        return arrow.matches(text, "(?i)^t").astype(np.float64)
    return table.numbers(column, rows, remarks.problems)


def _are_printed_lists(cells: pa.Array) -> bool:
    """Tell lists from ids that are written as tuples, such as a document and a page."""
    return holds_printed_sets(cells) and bool(arrow.matches(cells, r"^\s*\[").any())


def _ids(table: Table, column: str | None, role: str) -> pa.Array:
    if column is None:
        raise InputError(
            f"{table.name} has no column `{role}`. Its columns are {listed(table.columns)}. Gold for retrieval is rows "
            "of `query, candidate` and perhaps `relevance`. If each row is its own match, set `paired: true`."
        )
    if arrow.is_list(table.raw(column).type) or (role == "candidate" and _are_printed_lists(table.raw(column))):
        raise InputError(
            f"{table.name}: {quoted(column)} holds lists. Give each query and candidate a row of their own."
        )
    ids = clean_ids(ids_in(table, column))
    if ids.null_count:
        raise InputError(f"{table.place(int(arrow.present(ids).argmin()))}: {quoted(column)} is empty. Give it an id.")
    return ids
