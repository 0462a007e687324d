"""Read a vector for each query and each candidate."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Codes, Flags, Rows
from benchgate.core.errors import quoted
from benchgate.datasets.join import Join
from benchgate.tables import arrow, names
from benchgate.tables.ids import clean_ids, locate
from benchgate.tasks.retrieval.answers import EmbeddingAnswers, Judgements
from benchgate.tasks.retrieval.judgements import GoldRanking
from benchgate.tasks.retrieval.runs import queries_by_split, query_latency
from benchgate.tasks.retrieval.spec import RetrievalTask

Vectors: TypeAlias = NDArray[np.floating[Any]]
QUERY_VECTORS, CANDIDATE_VECTORS = "query_embedding", "candidate_embedding"


def has_embeddings(join: Join) -> bool:
    return all(join.table.find(name) for name in (QUERY_VECTORS, CANDIDATE_VECTORS))


def paired_embeddings(join: Join, task: RetrievalTask, rows: Rows, truth: GoldRanking) -> EmbeddingAnswers | None:
    """Read embeddings from rows that each hold both sides of one item."""
    if task.missing == "wrong" and (rows < 0).any():
        fix = "Embed every row. `missing: wrong` does not apply: a smaller gallery would flatter the other queries."
        join.remarks.problems.add(
            "missing_ids", "A row of gold has no embeddings", fix=fix, count=int((rows < 0).sum())
        )
    rows = rows[rows >= 0]
    return _answers(
        join,
        task,
        truth.judgements,
        _vectors(join, task, QUERY_VECTORS, rows),
        _vectors(join, task, CANDIDATE_VECTORS, rows),
    )


def judged_embeddings(join: Join, task: RetrievalTask, truths: dict[str, GoldRanking]) -> dict[str, EmbeddingAnswers]:
    """Read rows that hold a query's vector, a candidate's, or both. The gallery is every candidate that has one."""
    table = join.table
    query_column, candidate_column = (
        table.find_any((*choices, names.ID)) for choices in (names.QUERY, names.CANDIDATE)
    )
    if query_column is None or candidate_column is None:
        join.report_columns(
            "It is not said whose embeddings these are", "Add `query` and `candidate`, or `id`.", "no_id_column"
        )
        return {}
    query_rows, candidate_rows = (
        np.flatnonzero(arrow.present(table.raw(name))) for name in (QUERY_VECTORS, CANDIDATE_VECTORS)
    )
    for column, rows in ((query_column, query_rows), (candidate_column, candidate_rows)):
        nameless = rows[~arrow.present(table.text(column))[rows]]
        join.report("empty_values", f"{quoted(column)} is empty", "Give every embedding its id.", column, nameless)
    codes, gallery_ids = arrow.encode_sorted(clean_ids(arrow.take(table.text(candidate_column), candidate_rows)))
    gallery = _vector_per_code(
        join, task, CANDIDATE_VECTORS, candidate_column, candidate_rows[codes >= 0], codes[codes >= 0]
    )
    answers = {}
    for split, query_of_row in queries_by_split(join, task, query_column, truths, query_rows).items():
        truth = truths[split]
        rows = np.flatnonzero(query_of_row >= 0)
        answered = np.bincount(query_of_row[rows], minlength=len(truth.queries)) > 0
        lacking = np.flatnonzero(~answered)
        join.report_missing(
            "A query of gold is missing",
            (quoted(truth.queries[int(at)].as_py()) for at in lacking),
            len(lacking),
            join.gold.scored_rows(split)[lacking],
        )
        queries = _vector_per_code(join, task, QUERY_VECTORS, query_column, rows, query_of_row[rows])
        if queries is not None and len(queries) and len(lacking):
            queries = queries[np.cumsum(answered) - 1]  # any vector serves a query that has lost its judgements
        if found := _answers(
            join, task, _in_gallery(join, truth, locate(truth.candidates, gallery_ids), answered), queries, gallery
        ):
            answers[split] = replace(found, latency=query_latency(join, query_of_row, len(truth.queries)))
    return answers


def _in_gallery(join: Join, truth: GoldRanking, place: Codes, answered: Flags) -> Judgements:
    """Renumber the judged candidates as rows of the gallery. An unanswered query keeps none, and so counts 0."""
    judged = truth.judgements
    candidate = place[judged.candidate]
    absent = np.unique(judged.candidate[candidate < 0])
    join.remarks.problems.add(
        "missing_ids",
        "A relevant candidate has no embedding",
        fix="Embed the whole gallery.",
        examples=(quoted(truth.candidates[int(at)].as_py()) for at in absent),
        count=len(absent),
    )
    order = np.lexsort((candidate, judged.query))
    order = order[answered[judged.query[order]]]
    return Judgements(judged.queries, judged.query[order], candidate[order], judged.relevance[order])


def _vector_per_code(
    join: Join, task: RetrievalTask, name: str, id_column: str, rows: Rows, codes: Codes
) -> Vectors | None:
    """Read one vector per code, in order. A file with a row for each pair repeats them, which is fine if they agree."""
    vectors = _vectors(join, task, name, rows)
    if vectors is None:
        return None
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    again = np.flatnonzero(first[inverse] != np.arange(len(rows)))
    differing = again[(vectors[again] != vectors[first[inverse[again]]]).any(axis=1)]
    join.report("repeated_ids", "An id has two different embeddings", "Keep one.", id_column, rows[differing])
    return vectors[first]


def _vectors(join: Join, task: RetrievalTask, name: str, rows: Rows) -> Vectors | None:
    vectors = join.table.matrix(name, rows, join.remarks.problems)
    if vectors is not None and task.similarity == "cosine":
        fix = "A vector of zeros has no direction. Mend it, or set `similarity: dot`."
        join.report("non_finite", f"{quoted(name)} is all zeros", fix, name, np.sort(rows[~vectors.any(axis=1)]))
    return vectors


def _answers(
    join: Join, task: RetrievalTask, judgements: Judgements, queries: Vectors | None, gallery: Vectors | None
) -> EmbeddingAnswers | None:
    if queries is None or gallery is None:
        return None
    if queries.shape[1] != gallery.shape[1] and len(queries) and len(gallery):
        what = f"Queries have {queries.shape[1]:,} dimensions, and candidates {gallery.shape[1]:,}"
        join.remarks.problems.add("shape", what, fix="Embed both in the same space.")
    return EmbeddingAnswers(
        judgements=judgements, query=queries, candidate=gallery, similarity=task.similarity, paired=task.paired
    )
