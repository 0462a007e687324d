"""Where each relevant candidate stands in its query's ranking. Retrieval metrics need nothing else."""

from dataclasses import dataclass, replace

import numpy as np

from benchgate.answers import EmbeddingAnswers, Judgements, RunAnswers
from benchgate.arrays import Codes, Rows


@dataclass(frozen=True)
class Standings:
    """Per relevant pair: how many candidates score higher, and how many the same, itself included.

    `tied` is 0 for a candidate that was not retrieved.
    """

    judgements: Judgements
    above: Rows
    tied: Rows


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """One model's standings, and which of the queries are being scored."""

    forward: Standings
    backward: Standings | None  # candidates as queries
    queries: Rows


def rank(answers: RunAnswers | EmbeddingAnswers, *, backward: bool, threads: int) -> Standings:
    if backward:
        # In a paired task the judgements read the same both ways.
        answers = replace(answers, query=answers.candidate, candidate=answers.query)  # type: ignore[arg-type]
    if isinstance(answers, RunAnswers):
        return _rank_run(answers)
    from benchgate.metrics.embeddings import count_rivals

    return Standings(answers.judgements, *count_rivals(answers, threads))


def rank_matrix(scores: np.ndarray, judged: Judgements) -> Standings:
    """From a score for every query (a row) and every candidate (a column)."""
    above, tied = np.zeros((2, len(judged.query)), np.int64)
    size = max(1, 2**20 // scores.shape[1])
    for start in range(0, len(above), size):
        pairs = slice(start, start + size)
        rivals, own = scores[judged.query[pairs]], scores[judged.query[pairs], judged.candidate[pairs], None]
        above[pairs], tied[pairs] = (rivals > own).sum(axis=1), (rivals == own).sum(axis=1)
    return Standings(judged, above, tied)


def _rank_run(answers: RunAnswers) -> Standings:
    judged = answers.judgements
    above, tied = np.zeros((2, len(judged.query)), np.int64)
    if not len(judged.query) or not len(answers.query):
        return Standings(judged, above, tied)
    wanted, retrieved = _keys(judged.query, judged.candidate), _keys(answers.query, answers.candidate)
    judgement = np.minimum(np.searchsorted(wanted, retrieved), len(wanted) - 1)
    relevant = np.flatnonzero(wanted[judgement] == retrieved)

    # Only the scores of relevant candidates divide a ranking, so one integer key can stand for query and score.
    marks = np.unique(answers.score[relevant])
    level = np.searchsorted(marks, answers.score, "left") + np.searchsorted(marks, answers.score, "right")
    keys = _keys(answers.query, level)
    own = keys[relevant]
    keys.sort()
    past = np.searchsorted(keys, own, "right")
    above[judgement[relevant]] = np.searchsorted(keys, _keys(answers.query[relevant] + 1, 0)) - past
    tied[judgement[relevant]] = past - np.searchsorted(keys, own, "left")
    return Standings(judged, above, tied)


def _keys(query: Codes, within: Codes | Rows | int) -> Rows:
    return (query.astype(np.int64) << 32) + within
