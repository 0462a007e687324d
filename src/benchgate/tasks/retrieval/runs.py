"""Read a retrieval run: rows of query, candidate and score."""

import numpy as np
import pyarrow as pa

from benchgate.arrays import Codes, Flags, Floats, Rows
from benchgate.core.errors import listed, quoted
from benchgate.datasets.columns import check_not_gold_file
from benchgate.datasets.join import EXCLUDED, OTHER_SPLITS, SPLIT_HINT, Join, read_latencies
from benchgate.tables import arrow, names
from benchgate.tables.cells import as_text
from benchgate.tables.ids import clean_ids, encode_ids, ids_in, locate
from benchgate.tables.lists import as_lists, holds_lists, owners
from benchgate.tables.numerals import plain_numbers
from benchgate.tables.placeholders import PADDING
from benchgate.tasks.retrieval.answers import Retrieved, RunAnswers, pair_keys
from benchgate.tasks.retrieval.judgements import GoldRanking, match_values, query_ids
from benchgate.tasks.retrieval.matches import matched
from benchgate.tasks.retrieval.spec import RetrievalTask

_SCORES = ("score", "similarity", "sim", names.PREDICTION)
_LOWER_IS_BETTER = ("rank", "distance")
_RANKED_LISTS = ("candidates", "ranking", "doc_ids", names.PREDICTION, names.VALUE)
_NO_SCORE = 1e38  # FAISS gives padding the largest float of single precision
_FORMS = (
    "Give rows of `query, candidate, score`, or the columns `query_embedding` and `candidate_embedding`, or a matrix "
    "of float scores."
)
_NO_HEADER = (
    "For a run like MS MARCO's, set `columns: [query, candidate, rank]`; for one like TREC's, `format: trec_run`."
)


def run_answers(join: Join, task: RetrievalTask, truths: dict[str, GoldRanking]) -> dict[str, Retrieved]:
    query_column = _query_column(join, truths)
    pairs = query_column and _pairs(join)
    if not query_column or not pairs:
        is_bare = not join.table.has_names and len(join.table.columns) > 2
        join.report_columns("It is neither a ranking nor embeddings", _NO_HEADER if is_bare else _FORMS)
        return {}
    candidate_column, rows, candidates, score_column = pairs
    for column, ids in (
        (query_column, arrow.take(ids_in(join.table, query_column), rows)),
        (candidate_column, candidates),
    ):
        join.report(
            "empty_values",
            f"{quoted(column)} is empty",
            "Give every row its ids.",
            column,
            np.unique(rows[~arrow.present(ids)]),
        )
    if score_column:
        check_not_gold_file(join, score_column, join.gold.dataset.table.find_any(task.target or names.RELEVANCE))
        _check_direction(join, query_column, score_column)
    candidate, candidate_ids = encode_ids(clean_ids(candidates))
    answers = {}
    for split, query_of_row in queries_by_split(join, task, query_column, truths).items():
        truth = truths[split]
        used = np.flatnonzero((query_of_row[rows] >= 0) & (candidate >= 0))
        is_padding = _padding(
            join, truth, candidate_ids, candidate[used], query_of_row[rows[used]], rows[used], score_column
        )
        padded, used = query_of_row[rows[used[is_padding]]], used[~is_padding]
        by_match = _names_matches(join, task, truth, arrow.take(candidate_ids, np.unique(candidate[used])))
        codes = _candidate_codes(
            join, task, truth, candidate_ids, candidate[used], candidate_column, rows[used], by_match=by_match
        )
        used, codes = used[codes >= 0], codes[codes >= 0]
        query = query_of_row[rows[used]]
        _report_repeats(join, query, codes, rows[used], query_column, candidate_column)
        lacking = np.flatnonzero(np.bincount(np.append(query, padded), minlength=len(truth.queries)) == 0)
        join.report_missing(
            "A query of gold is missing",
            (quoted(truth.queries[int(at)].as_py()) for at in lacking),
            len(lacking),
            join.gold.scored_rows(split)[lacking],
        )
        run = RunAnswers(
            judgements=truth.judgements,
            query=query,
            candidate=codes,
            score=-used.astype(np.float64) if score_column is None else _scores(join, score_column, rows[used]),
            paired=task.paired,
            latency=query_latency(join, query_of_row, len(truth.queries)),
        )
        gallery = len(truth.matches or ()) if by_match else len(truth.candidates)
        _check_backward(join, task, score_column, is_complete=(codes < gallery).sum() >= len(truth.queries) * gallery)
        answers[split] = matched(join, truth, run, "candidate" if by_match else None)
    return answers


def _names_matches(join: Join, task: RetrievalTask, truth: GoldRanking, candidates: pa.Array) -> bool:
    """Tell whether candidates go by their value of `match`, such as an image's id, and not by their rows' ids."""
    if task.match is None or len(truth.matches or ()) == len(truth.queries):
        return False
    dataset = join.gold.dataset
    as_matches, as_rows = (
        np.count_nonzero(locate(candidates, known.drop_null()) >= 0)
        for known in (match_values(dataset, task.match), dataset.ids)
    )
    return bool(as_matches > as_rows or (as_matches == as_rows > 0 and task.shared in ("auto", "candidate")))


def _check_backward(join: Join, task: RetrievalTask, score_column: str | None, *, is_complete: bool) -> None:
    """A candidate's ranking of the queries compares scores from different queries' lists."""
    if not task.asks_backward and not any(spec.name.startswith("mean_r@") for spec in task.metrics):
        return
    is_ranks = score_column is None or names.folded(score_column) == "rank"
    if is_ranks and task.asks_backward:
        what = "It has ranks within each query, which do not rank the queries for a candidate"
        join.report_columns(what, "For `direction: backward`, give a `score` for each pair.")
    elif is_ranks:
        join.remarks.warn("it has no scores, so each candidate ranks the queries by its own place in their lists.")
    elif not is_complete:
        join.remarks.warn("some pairs have no score. Backward they count as not retrieved, and are no rivals either.")


def queries_by_split(
    join: Join, task: RetrievalTask, column: str, truths: dict[str, GoldRanking], rows: Rows | None = None
) -> dict[str, Codes]:
    """Find, per split, the query that each row of the file is about, or -1. Rows for other queries are counted."""
    gold = join.gold
    codes, ids = arrow.encode(ids_in(join.table, column))
    if rows is not None:
        codes = np.where(np.isin(np.arange(len(codes)), rows), codes, -1)
    splits = gold.dataset.splits(gold.task.split_column)
    stated = join.stated_splits()
    found = {}
    for split, truth in truths.items():
        found[split] = np.append(locate(ids, truth.queries), -1).astype(np.int32)[codes]
        if stated is not None:
            found[split][stated != splits.names.index(split)] = -1
    claims = sum((query >= 0).astype(np.int8) for query in found.values())
    if np.max(claims, initial=0) > 1:
        join.report_columns(
            f"The splits {listed(truths)} share queries, so a row does not say which it is for", SPLIT_HINT
        )
    rest = np.flatnonzero((claims == 0) & (codes >= 0))
    if len(rest):
        known = locate(ids, gold.dataset.ids if task.paired else query_ids(gold.dataset))[codes[rest]]
        excluded = (known >= 0) & ~gold.kept[known]
        join.ignored[EXCLUDED] += len(np.unique(codes[rest[excluded]]))
        join.ignored[OTHER_SPLITS] += len(np.unique(codes[rest[(known >= 0) & ~excluded]]))
        if task.paired:
            join.report_unknown(column, rest[known < 0])
        else:
            join.ignored["unjudged_queries"] += len(np.unique(codes[rest[known < 0]]))
    if not np.any(claims):
        theirs = listed(next(iter(truths.values())).queries[:3].to_pylist())
        fix = f"Write ids as gold does: it has {theirs}, and this file has {listed(ids[:3].to_pylist()) or 'none'}."
        join.remarks.problems.add("unknown_ids", "No query is one that gold judges", fix=fix)
    return found


def query_latency(join: Join, query_of_row: Codes, queries: int) -> Floats | None:
    """Read each query's latency, which its rows may all repeat, or just one may give."""
    column = join.latency_column()
    if column is None:
        return None
    rows = np.flatnonzero((query_of_row >= 0) & arrow.present(join.table.text(column)))
    values = read_latencies(join.table, column, rows, join.remarks.problems)
    latency = np.full(queries, np.nan)
    latency[query_of_row[rows]] = values
    differing = rows[(latency[query_of_row[rows]] != values) & np.isfinite(values)]
    fix = "Give each query one latency, in all of its rows or in one."
    join.report("shape", f"{quoted(column)} differs between the rows of one query", fix, column, differing)
    untimed = np.setdiff1d(query_of_row[query_of_row >= 0], query_of_row[rows])
    join.report(
        "empty_values", f"{quoted(column)} is empty", fix, column, np.flatnonzero(np.isin(query_of_row, untimed))
    )
    return latency


def _query_column(join: Join, truths: dict[str, GoldRanking]) -> str | None:
    """Find the column that names gold's queries, since a run may give each query's text beside its id."""
    table = join.table
    columns = list(dict.fromkeys(filter(None, map(table.find, names.QUERY))))
    if len(columns) > 1:
        for column in columns:
            ids = table.text(column).unique()
            if any((locate(ids, truth.queries) >= 0).any() for truth in truths.values()):
                return column
    return table.find_any((*names.QUERY, join.gold.dataset.id_column or names.ID, names.ID))


def _pairs(join: Join) -> tuple[str, Rows, pa.Array, str | None] | None:
    """Find the candidates' column, each pair's row and candidate, and the scores' column. With none, order is rank."""
    table, task = join.table, join.gold.task
    column = table.find_any(names.CANDIDATE)
    if column is None or _is_ranking(join, column):
        column = column or table.find_any(filter(None, (task.prediction, *_RANKED_LISTS)))
        if column is None or not holds_lists(table.raw(column)):
            return None
        ranked = as_lists(table.raw(column))
        return column, owners(ranked), as_text(ranked.flatten()), None
    scores = table.find(task.prediction) if task.prediction else table.find_any((*_SCORES, *_LOWER_IS_BETTER))
    return (column, np.arange(len(table)), ids_in(table, column), scores) if scores else None


def _is_ranking(join: Join, column: str) -> bool:
    """Tell lists of candidates from ids that are written in brackets, which come with a score."""
    cells = join.table.raw(column)
    return arrow.is_list(cells.type) or (holds_lists(cells) and not join.table.find_any((*_SCORES, *_LOWER_IS_BETTER)))


def _padding(
    join: Join, truth: GoldRanking, ids: pa.Array, candidate: Codes, query: Codes, rows: Rows, scores: str | None
) -> Flags:
    """Flag the marks that fill a short result: no candidate of gold, and ranked below all of their query's others."""
    marks = arrow.strings(PADDING)
    codes = arrow.index_in(marks, as_text(ids))
    if (codes < 0).all():
        return np.zeros(len(candidate), bool)
    marked = np.isin(candidate, codes[arrow.index_in(marks, as_text(truth.candidates)) < 0])
    merit = -np.arange(len(rows), dtype=np.float64) if scores is None else join.table.numbers_or_nan(scores)[rows]
    merit = -merit if scores and names.folded(scores) in _LOWER_IS_BETTER else merit
    lowest = np.full(len(truth.queries), np.inf)
    np.fmin.at(lowest, query[~marked], merit[~marked])
    return marked & ~((merit > lowest[query]) & (np.abs(merit) < _NO_SCORE))


def _check_direction(join: Join, query_column: str, score_column: str) -> None:
    """Vector indexes often write a distance as `score`. The ranks beside it give that away."""
    table, rank_column = join.table, join.table.find("rank")
    if rank_column is None or names.folded(score_column) in _LOWER_IS_BETTER:
        return
    query, rank, score = (as_text(table.raw(name).slice(0, 1000)) for name in (query_column, rank_column, score_column))
    rises = np.diff(plain_numbers(rank)) * np.diff(plain_numbers(score))
    rises = rises[np.diff(arrow.encode(query)[0]) == 0]
    if (rises > 0).sum() > (rises < 0).sum():
        join.remarks.warn(
            f"{quoted(score_column)} rises with {quoted(rank_column)}, yet higher scores were ranked first. "
            f"If lower is better, set `prediction: {rank_column}`."
        )


def _scores(join: Join, column: str, rows: Rows) -> Floats:
    values = join.table.numbers(column, rows, join.remarks.problems)
    return -values if names.folded(column) in _LOWER_IS_BETTER else values


def _candidate_codes(
    join: Join,
    task: RetrievalTask,
    truth: GoldRanking,
    ids: pa.Array,
    candidate: Codes,
    column: str,
    rows: Rows,
    *,
    by_match: bool,
) -> Codes:
    """Encode candidates as gold does. An unjudged one gets a new code, or -1 if the gallery is the split itself."""
    known = locate(ids, truth.matches if by_match else truth.candidates)
    if task.paired:
        outside = known[candidate] < 0
        if outside.any():
            dataset = join.gold.dataset
            every = match_values(dataset, task.match).drop_null() if by_match and task.match else dataset.ids
            elsewhere = locate(ids, every)[candidate] >= 0
            join.ignored["candidates_outside_the_split"] += int((outside & elsewhere).sum())
            join.report_unknown(column, np.unique(rows[outside & ~elsewhere]))
        return known[candidate]
    if len(candidate) and (known[candidate] < 0).all():
        join.remarks.warn(
            f"no candidate is one that gold judges. Check that ids are written alike: gold has "
            f"{listed(truth.candidates[:3].to_pylist())}, and this file has {listed(ids[:3].to_pylist())}."
        )
    return np.where(known >= 0, known, len(truth.candidates) + np.cumsum(known < 0) - 1).astype(np.int32)[candidate]


def _report_repeats(join: Join, query: Codes, candidate: Codes, rows: Rows, *columns: str) -> None:
    pairs = pair_keys(query, candidate)
    ordered = np.sort(pairs)
    twice = np.unique(rows[np.isin(pairs, ordered[1:][ordered[1:] == ordered[:-1]])])
    table = join.table
    join.remarks.problems.add(
        "repeated_ids",
        "A candidate is given twice for one query",
        fix="Keep one score for each query and candidate.",
        examples=(
            f"{table.place(row)}: {listed(table.raw(column)[int(row)].as_py() for column in columns)}" for row in twice
        ),
        count=len(twice),
    )
