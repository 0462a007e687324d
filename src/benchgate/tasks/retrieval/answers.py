"""Hold a model's rankings, and find where each relevant candidate stands. Retrieval metrics need nothing else."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Codes, Floats, Rows
from benchgate.core.errors import InputError
from benchgate.datasets.answers import Answers
from benchgate.datasets.sketch import CODE_BITS, Part, Sketch, single_precision

_TOP = 10  # of a query's ranking: what a near-duplicate keeps


@dataclass(frozen=True)
class Judgements:
    """The relevant (query, candidate) pairs, sorted by query and then candidate. A query may have none."""

    queries: int
    query: Codes
    candidate: Codes
    relevance: Floats  # above zero


@dataclass(frozen=True)
class Standings:
    """Per relevant pair: how many candidates score higher, and how many the same, itself included.

    `tied` is 0 for a candidate that was not retrieved.
    """

    judgements: Judgements
    above: Rows
    tied: Rows


@dataclass(frozen=True, kw_only=True)
class Ranking(Answers):
    """Hold some of a model's queries. Its standings are found once, for all metrics and slices."""

    shared = ("source", "forward", "backward")

    source: "Retrieved"
    forward: Callable[[], Standings]
    backward: Callable[[], Standings]  # candidates as queries
    queries: Rows

    def canonical(self) -> Iterator[Part]:
        return self.source.canonical()

    def sort_keys(self, credits: Callable[[], np.ndarray | None]) -> Iterator[np.ndarray]:
        yield self.queries if (values := credits()) is None else values


@dataclass(frozen=True, kw_only=True)
class Retrieved(Answers):
    """Hold predictions in one of the forms that rank candidates."""

    judgements: Judgements
    paired: bool = False  # each query has a candidate of its own, so the task can be read in both directions

    @abstractmethod
    def rank(self, *, backward: bool, threads: int) -> Standings: ...

    def prepare(self, threads: int) -> Ranking:
        forward, backward = (cache(partial(self.rank, backward=way, threads=threads)) for way in (False, True))
        queries = np.arange(self.judgements.queries)
        return Ranking(source=self, forward=forward, backward=backward, queries=queries, latency=self.latency)


@dataclass(frozen=True, kw_only=True)
class RunAnswers(Retrieved):
    """Scored (query, candidate) pairs in any order. A pair that is absent was not retrieved."""

    query: Codes
    candidate: Codes
    score: Floats

    def rank(self, *, backward: bool, threads: int) -> Standings:
        # In a paired task the judgements read the same both ways.
        return _rank_run(replace(self, query=self.candidate, candidate=self.query) if backward else self)

    def canonical(self) -> Iterator[Part]:
        order = np.lexsort((self.candidate, -self.score, self.query))
        query, candidate = self.query[order].astype(np.int64), self.candidate[order].astype(np.int64)
        place = np.arange(len(query)) - np.searchsorted(query, query)
        top, judged = place < _TOP, self.judgements
        if not self.paired:  # the codes of unjudged candidates also count those in rows that are not scored
            last = judged.candidate.max(initial=-1)
            candidate[candidate > last] = last + 1 + np.unique(candidate[candidate > last], return_inverse=True)[1]
        mixed = (candidate[top] + 1) * (2 * place[top] + 1) * 2_654_435_761 % 2**CODE_BITS
        rankings = np.bincount(query[top], mixed, judged.queries).astype(np.float64)
        hits = np.isin(pair_keys(query, candidate)[place == 0], pair_keys(judged.query, judged.candidate))
        sketch = Sketch.exact(rankings, judged.queries - int(np.count_nonzero(hits)))
        yield Part("ranking", [query, candidate, single_precision(self.score[order])], sketch)


@dataclass(frozen=True, kw_only=True)
class EmbeddingAnswers(Retrieved):
    """A vector for each query and for each candidate of the gallery."""

    query: NDArray[np.floating[Any]]
    candidate: NDArray[np.floating[Any]]
    similarity: str = "cosine"  # or "dot"

    def rank(self, *, backward: bool, threads: int) -> Standings:
        from benchgate.tasks.retrieval.similarity import count_rivals  # loads its kernels

        sides, judged = (self.candidate, self.query) if backward else (self.query, self.candidate), self.judgements
        return Standings(judged, *count_rivals(*sides, judged.query, judged.candidate, self.similarity, threads))

    def canonical(self) -> Iterator[Part]:
        for name, vectors in (("queries", self.query), ("candidates", self.candidate)):
            yield Part(name, [single_precision(vectors)], Sketch.numeric(vectors, len(vectors)))


@dataclass(frozen=True, kw_only=True)
class MatrixAnswers(Retrieved):
    """A score for every query (a row) and every candidate (a column)."""

    scores: NDArray[np.floating[Any]]

    def rank(self, *, backward: bool, threads: int) -> Standings:
        scores, judged = self.scores, self.judgements
        if backward:
            own = np.arange(judged.queries)
            sides = judged.query, judged.candidate
            if scores.shape[1] != len(own) or not all(np.array_equal(np.sort(side), own) for side in sides):
                raise InputError(
                    "mean_r@K needs a square matrix, and gold that pairs each row with a column of its own."
                )
            scores, judged = scores.T[judged.candidate], replace(judged, candidate=judged.query)
        above, tied = np.zeros((2, len(judged.query)), np.int64)
        size = max(1, 2**20 // scores.shape[1])
        for start in range(0, len(above), size):
            pairs = slice(start, start + size)
            rivals = scores.take(judged.query[pairs], axis=0)
            mark = np.take_along_axis(rivals, judged.candidate[pairs, None], axis=1)
            for counts, flags in ((above, rivals > mark), (tied, rivals == mark)):
                counts[pairs] = np.einsum("ij->i", flags, dtype=np.int32)  # quicker than sum on short rows
        return Standings(judged, above, tied)

    def canonical(self) -> Iterator[Part]:
        yield Part("scores", [single_precision(self.scores)])


def _rank_run(answers: RunAnswers) -> Standings:
    judged = answers.judgements
    above, tied = np.zeros((2, len(judged.query)), np.int64)
    if not len(judged.query) or not len(answers.query):
        return Standings(judged, above, tied)
    wanted, retrieved = pair_keys(judged.query, judged.candidate), pair_keys(answers.query, answers.candidate)
    judgement = np.minimum(np.searchsorted(wanted, retrieved), len(wanted) - 1)
    relevant = np.flatnonzero(wanted[judgement] == retrieved)

    # Only the scores of relevant candidates divide a ranking, so one integer key can stand for query and score.
    marks = np.unique(answers.score[relevant])
    level = np.searchsorted(marks, answers.score, "left") + np.searchsorted(marks, answers.score, "right")
    keys = pair_keys(answers.query, level)
    own = keys[relevant]
    keys.sort()
    past = np.searchsorted(keys, own, "right")
    above[judgement[relevant]] = np.searchsorted(keys, pair_keys(answers.query[relevant] + 1, 0)) - past
    tied[judgement[relevant]] = past - np.searchsorted(keys, own, "left")
    return Standings(judged, above, tied)


def pair_keys(query: Codes | Rows, within: Codes | Rows | int) -> Rows:
    """Pack two codes into one integer that sorts as the pair does."""
    return (query.astype(np.int64) << 32) + within
