"""Read a similarity matrix: a row for each query, and a column for each candidate."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from benchgate.arrays import Rows
from benchgate.core.errors import Problems, listed, quoted
from benchgate.datasets.join import SPLIT_HINT, Join
from benchgate.tables import arrow, names
from benchgate.tables.ids import encode_ids, locate
from benchgate.tables.lists import holds_lists
from benchgate.tables.table import Table
from benchgate.tasks.retrieval.answers import MatrixAnswers, Retrieved
from benchgate.tasks.retrieval.judgements import GoldRanking, candidate_ids, match_values
from benchgate.tasks.retrieval.matches import matched
from benchgate.tasks.retrieval.runs import query_latency
from benchgate.tasks.retrieval.spec import RetrievalTask, Side

_ROWS_OF_SCORES = ("scores", "similarities", "similarity", "sims", "score")
_WIDEST_RUN = 6  # the fields of a TREC run
_NAME_THE_COLUMNS = "Give a table with a column `query`, and a column named after each candidate."


def _key(join: Join) -> str | None:
    return join.table.find_any((*names.QUERY, join.gold.dataset.id_column or names.ID, names.ID))


def with_named_columns_as_pairs(join: Join, task: RetrievalTask) -> Table:
    """Turn a matrix whose header names the candidates into a run. Any other table passes through."""
    table, dataset = join.table, join.gold.dataset
    if not table.has_names or table.find_any(names.CANDIDATE):
        return table
    key = _key(join) or next(filter(names.is_row_index, table.columns), None)
    beside = {key, *table.selectors, *map(table.find, (names.SPLIT, names.LATENCY))}
    columns = [name for name in table.columns if name not in beside and not names.is_row_index(name)]
    if key is None or len(columns) < 2:
        return table
    known = [dataset.ids if task.paired else candidate_ids(dataset)]
    known += [match_values(dataset, task.match).drop_null()] if task.match else []
    if not any((locate(arrow.strings(columns), ids) >= 0).any() for ids in known):
        return table
    return as_pairs(table, key, columns, join.remarks.problems)


def as_pairs(table: Table, key: str, columns: list[str], problems: Problems) -> Table:
    scores = np.column_stack([table.numbers(name, None, problems) for name in columns])
    problems.raise_any()
    kept = filter(None, (key, table.find(names.SPLIT), table.find(names.LATENCY)))
    queries = replace(table, cells={name: table.raw(name) for name in kept}).renamed({key: names.QUERY[0]})
    pairs = queries.at_rows(np.repeat(np.arange(len(table)), len(columns)))
    candidates = arrow.take(arrow.strings(columns), np.tile(np.arange(len(columns)), len(table)))
    return pairs.with_column("candidate", candidates).with_column("score", arrow.from_numpy(scores.ravel()))


def unnamed_columns(join: Join, task: RetrievalTask) -> list[str]:
    """Find a matrix that does not name its candidates: a column of lists of scores, or a grid with no header."""
    table = join.table
    if table.find_any(names.CANDIDATE):
        return []
    if not table.has_names and len(table.columns) > 1:
        is_square = task.paired and len(table) == len(table.columns)
        return list(table.columns) if is_square or len(table.columns) > _WIDEST_RUN else []
    if (column := table.find_any(_ROWS_OF_SCORES)) and holds_lists(table.raw(column)):
        return [column]
    column = table.find_any(filter(None, (task.prediction, names.PREDICTION, names.VALUE)))
    return [column] if column and holds_scores(table.raw(column), beside_ids=_key(join) is not None) else []


def holds_scores(cells: pa.Array, *, beside_ids: bool = False) -> bool:
    """Tell lists of scores from lists of candidates, whose ids may have gone through a float."""
    if not (arrow.is_list(cells.type) and pa.types.is_floating(cells.type.value_type)):
        return False
    return not beside_ids or bool((arrow.to_numpy(cells.slice(0, 100).flatten(), 0.0) % 1 > 0).any())


def positional_matrix(
    join: Join, task: RetrievalTask, columns: list[str], truths: dict[str, GoldRanking]
) -> dict[str, Retrieved]:
    """Read a matrix whose rows and columns are in the order of gold's file."""
    table, problems = join.table, join.remarks.problems
    if not task.paired:
        join.report_columns(
            "Gold's queries and candidates have no order that this matrix could follow", _NAME_THE_COLUMNS
        )
        return {}
    if len(truths) > 1:
        problems.add("shape", f"One matrix cannot serve the splits {listed(truths)}", fix=SPLIT_HINT)
        return {}
    ((split, truth),) = truths.items()
    if len(columns) == 1:
        scores = table.matrix(columns[0], np.arange(len(table)), problems)
    else:
        scores = np.column_stack([table.numbers(name, None, problems) for name in columns])
    if scores is None or problems.found:
        return {}
    (rows, query_by_match), (places, candidate_by_match) = (_places(join, task, split, size) for size in scores.shape)
    if rows is None or places is None or (query_by_match and candidate_by_match):
        _report_shape(join, task, truth, scores.shape)
        return {}
    _check_order(join, split, rows, by_match=query_by_match or candidate_by_match)
    answers = MatrixAnswers(judgements=truth.judgements, scores=scores[np.ix_(rows, places)], paired=True)
    if not query_by_match:
        query_of_row = np.full(len(table), -1, np.int32)
        query_of_row[rows] = np.arange(len(rows))
        answers = replace(answers, latency=query_latency(join, query_of_row, len(rows)))
    elif join.latency_column():
        problems.add("shape", "Latencies are for gold's rows", fix="Give the matrix a row for each.")
    side: Side | None = "query" if query_by_match else "candidate" if candidate_by_match else None
    return {split: matched(join, truth, answers, side)}


def _places(join: Join, task: RetrievalTask, split: str, size: int) -> tuple[Rows | None, bool]:
    """Find each item's place along an axis of this size, or each match's. Say too whether it is the latter."""
    scored = join.gold.scored_rows(split)
    listings = (np.sort(join.gold.splits[split].rows), np.sort(scored))  # with the excluded rows, and without
    for rows in listings:
        if len(rows) == size:
            return np.searchsorted(rows, scored), False
    for rows in listings if task.match else ():
        values = arrow.take(match_values(join.gold.dataset, task.match or ""), rows)
        codes, distinct = encode_ids(values)
        if len(distinct) == size and codes.min() >= 0:
            in_order = arrow.take(values, np.sort(np.unique(codes, return_index=True)[1]))
            return locate(join.gold.splits[split].truth.matches, in_order).astype(np.int64), True
    return None, False


def _report_shape(join: Join, task: RetrievalTask, truth: GoldRanking, shape: tuple[int, ...]) -> None:
    fix = f"Give it a row and a column for each of gold's {len(truth.queries):,} rows."
    if truth.matches is not None:
        fix += f" One of the two may instead be for each of the {len(truth.matches):,} values of {quoted(task.match)}."
    else:
        fix += " If several rows share a candidate, name the column that says which with `match`."
    join.remarks.problems.add("shape", f"The matrix has {shape[0]:,} rows and {shape[1]:,} columns", fix=fix)


def _check_order(join: Join, split: str, rows: Rows, *, by_match: bool) -> None:
    dataset, key = join.gold.dataset, _key(join) if join.table.has_names else None
    if key and dataset.id_column:
        scored = join.gold.scored_rows(split)
        found = locate(arrow.take(join.table.text(key), rows), arrow.take(dataset.ids, scored))
        if not np.array_equal(found, np.arange(len(scored))):
            what = "Its rows are not gold's in gold's order, so the order of its columns is in doubt"
            join.remarks.problems.add("shape", what, fix=_NAME_THE_COLUMNS)
    if dataset.id_column or by_match:
        matches = ", with each match where it first occurs" if by_match else ""
        join.remarks.warn(
            f"the matrix does not name its candidates, and was read in the order of gold's file{matches}."
        )
