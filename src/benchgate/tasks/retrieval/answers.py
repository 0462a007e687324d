"""Hold a model's rankings, and find where each relevant candidate stands. Retrieval metrics need nothing else."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Codes, Floats, Rows
from benchgate.core.errors import InputError
from benchgate.datasets.answers import Answers
from benchgate.datasets.sketch import CODE_BITS, Part, Sketch, single_precision
from benchgate.plan import MetricSpec
from benchgate.tables.memory import objects
from benchgate.tasks.retrieval.spec import Direction

_TOP = 10  # of a query's ranking: what a near-duplicate keeps
_COPY_TOLERANCE = 0.02  # of the usual distance between two candidates; half precision stays below it
_BLOCK = 4096
_MANY_RELEVANT = 16  # for each query: past this, sorting its scores is quicker than comparing them with each


@dataclass(frozen=True)
class Judgements:
    """The relevant (query, candidate) pairs, sorted by query and then candidate. A query may have none."""

    queries: int
    query: Codes
    candidate: Codes
    relevance: Floats  # above zero

    def of_queries(self, queries: Rows) -> "Judgements":
        kept, query = _among(self.query, queries)
        return Judgements(len(queries), query, self.candidate[kept], self.relevance[kept])

    def transposed(self) -> "Judgements":
        order = np.lexsort((self.query, self.candidate))
        queries = int(self.candidate.max(initial=0)) + 1
        return Judgements(queries, self.candidate[order], self.query[order], self.relevance[order])


@dataclass(frozen=True)
class Standings:
    """Per relevant pair: how many candidates score higher, and how many the same, itself included.

    `tied` is 0 for a candidate that was not retrieved.
    """

    judgements: Judgements
    above: Rows
    tied: Rows


class Asked(NamedTuple):
    """The distinct queries that some items ask in one direction."""

    standings: Standings
    queries: Rows | Codes
    items: Rows | None  # the item that stands for each, in order. None if each item asks one of its own


@dataclass(frozen=True, kw_only=True)
class Ranking(Answers):
    """Hold some of a model's items. Its standings are found once, for all metrics and slices."""

    shared = ("source", "forward", "backward")

    source: "Retrieved"
    forward: Callable[[], Standings]
    backward: Callable[[], Standings]  # candidates as queries
    queries: Rows

    def canonical(self) -> Iterator[Part]:
        of_item = self.source.query_of
        return self.source.of_queries(self.queries if of_item is None else np.unique(of_item[self.queries])).canonical()

    def sort_keys(self, credits: Callable[[], np.ndarray | None]) -> Iterator[np.ndarray]:
        values = credits()
        yield values if values is not None and len(values) == len(self.queries) else self.queries

    def as_arrays(self, spec: MetricSpec) -> tuple[np.ndarray, np.ndarray]:
        """List each query's relevant candidates, best placed first: their relevances, and their ranks from 1."""
        standings, queries, items = self.asked("forward")
        if items is not None:
            raise InputError(
                f"{spec.name} gets one query for each row, and here the rows of a `match` repeat their query. "
                "Exchange the queries and the candidates, or use a built-in metric."
            )
        judged = standings.judgements
        ranks = np.where(standings.tied > 0, standings.above + (standings.tied + 1) / 2, np.inf)
        order = np.lexsort((judged.relevance, ranks, judged.query))
        starts = np.searchsorted(judged.query, np.arange(1, judged.queries))
        gold, placed = (objects(np.split(_read_only(side[order]), starts)) for side in (judged.relevance, ranks))
        return gold[queries], placed[queries]

    def asked(self, direction: Direction) -> Asked:
        """List the queries of these items. One that several share, as captions do their image, is asked once."""
        source, is_forward = self.source, direction == "forward"
        standings = self.forward() if is_forward else self.backward()
        of_item, items = source.query_of if is_forward else source.candidate_of, np.arange(len(self.queries))
        if of_item is not None:
            queries = of_item[self.queries]
        elif is_forward:
            return Asked(standings, self.queries, None)
        else:
            place = np.full(source.judgements.queries, -1)
            place[self.queries] = items
            owners = place[source.judgements.query]
            pairs = np.argsort(owners, kind="stable")[np.count_nonzero(owners < 0) :]
            items, queries = owners[pairs], source.judgements.candidate[pairs]
        firsts = np.sort(np.unique(queries, return_index=True)[1])
        is_one_each = np.array_equal(items[firsts], np.arange(len(self.queries)))
        return Asked(standings, queries[firsts], None if is_one_each else items[firsts])


@dataclass(frozen=True, kw_only=True)
class Retrieved(Answers):
    """Hold predictions in one of the forms that rank candidates."""

    judgements: Judgements
    paired: bool = False  # each query has a candidate of its own, so the task can be read in both directions
    # Under `match`, each item's own query and candidate. Where items repeat one, they have the same code.
    query_of: Codes | None = None
    candidate_of: Codes | None = None

    def rank(self, *, backward: bool, threads: int) -> Standings:
        if not backward:
            return self.standings(threads)
        return replace(self.swapped(), judgements=self.judgements.transposed()).standings(threads)

    @abstractmethod
    def standings(self, threads: int) -> Standings: ...

    @abstractmethod
    def swapped(self) -> Self:
        """Exchange the predictions' two sides. The judgements stay."""

    @abstractmethod
    def repeats_candidates(self, groups: Codes) -> bool:
        """Tell whether the candidates of each group are one and the same, and differ from other groups'."""

    @abstractmethod
    def with_one_candidate_each(self, groups: Codes) -> Self:
        """Make each group one candidate. The judgements stay."""

    @abstractmethod
    def of_queries(self, queries: Rows) -> "Retrieved":
        """Keep some queries, given in rising order, and all candidates. The result cannot be ranked backward."""

    def prepare(self, threads: int) -> Ranking:
        forward, backward = (cache(partial(self.rank, backward=way, threads=threads)) for way in (False, True))
        queries = np.arange(self.judgements.queries if self.query_of is None else len(self.query_of))
        return Ranking(source=self, forward=forward, backward=backward, queries=queries, latency=self.latency)


@dataclass(frozen=True, kw_only=True)
class RunAnswers(Retrieved):
    """Scored (query, candidate) pairs in any order. A pair that is absent was not retrieved."""

    query: Codes
    candidate: Codes
    score: Floats

    def standings(self, threads: int) -> Standings:
        return _rank_run(self)

    def swapped(self) -> Self:
        return replace(self, query=self.candidate, candidate=self.query)

    def repeats_candidates(self, groups: Codes) -> bool:
        group = groups[self.candidate]
        _, first, cell, counts = np.unique(
            pair_keys(self.query, group), return_index=True, return_inverse=True, return_counts=True
        )
        sizes = np.bincount(groups)[group[first]]
        is_whole = counts == sizes  # the end of a short list may cut through one group for each query
        is_cut_once = np.bincount(self.query[first][~is_whole]).max(initial=0) <= 1
        has_repeats = (is_whole & (sizes > 1)).any()
        return bool(is_cut_once and has_repeats) and _are_copies(self.score[:, None], first[cell])

    def with_one_candidate_each(self, groups: Codes) -> Self:
        group, best_first = groups[self.candidate], np.argsort(-self.score, kind="stable")
        kept = best_first[np.unique(pair_keys(self.query, group)[best_first], return_index=True)[1]]
        return replace(self, query=self.query[kept], candidate=group[kept], score=self.score[kept])

    def of_queries(self, queries: Rows) -> Retrieved:
        kept, query = _among(self.query, queries)
        judgements = self.judgements.of_queries(queries)
        return replace(self, judgements=judgements, query=query, candidate=self.candidate[kept], score=self.score[kept])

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

    def swapped(self) -> Self:
        return replace(self, query=self.candidate, candidate=self.query)

    def repeats_candidates(self, groups: Codes) -> bool:
        return _are_copies(self.candidate, _firsts(groups)[groups])

    def with_one_candidate_each(self, groups: Codes) -> Self:
        return replace(self, candidate=self.candidate[_firsts(groups)])

    def standings(self, threads: int) -> Standings:
        from benchgate.tasks.retrieval.similarity import count_rivals  # loads its kernels

        sides, judged = (self.query, self.candidate), self.judgements
        return Standings(judged, *count_rivals(*sides, judged.query, judged.candidate, self.similarity, threads))

    def of_queries(self, queries: Rows) -> Retrieved:
        return replace(self, judgements=self.judgements.of_queries(queries), query=self.query[queries])

    def canonical(self) -> Iterator[Part]:
        for name, vectors in (("queries", self.query), ("candidates", self.candidate)):
            yield Part(name, [single_precision(vectors)], Sketch.numeric(vectors, len(vectors)))


@dataclass(frozen=True, kw_only=True)
class MatrixAnswers(Retrieved):
    """A score for every query (a row) and every candidate (a column)."""

    scores: NDArray[np.floating[Any]]

    def swapped(self) -> Self:
        return replace(self, scores=self.scores.T)

    def repeats_candidates(self, groups: Codes) -> bool:
        return _are_copies(self.scores.T, _firsts(groups)[groups])

    def with_one_candidate_each(self, groups: Codes) -> Self:
        return replace(self, scores=self.scores[:, _firsts(groups)])

    def standings(self, threads: int) -> Standings:
        scores, judged = np.ascontiguousarray(self.scores), self.judgements
        above, tied = np.zeros((2, len(judged.query)), np.int64)
        if len(above) > _MANY_RELEVANT * judged.queries:
            ends = np.searchsorted(judged.query, np.arange(judged.queries + 1))
            for row, pairs in zip(scores, map(slice, ends[:-1], ends[1:]), strict=False):
                ascending, marks = np.sort(row), row[judged.candidate[pairs]]
                below, up_to = np.searchsorted(ascending, marks, "left"), np.searchsorted(ascending, marks, "right")
                above[pairs], tied[pairs] = len(row) - up_to, up_to - below
            return Standings(judged, above, tied)
        size = max(1, 2**20 // scores.shape[1])
        for start in range(0, len(above), size):
            pairs = slice(start, start + size)
            rivals = scores.take(judged.query[pairs], axis=0)
            mark = np.take_along_axis(rivals, judged.candidate[pairs, None], axis=1)
            for counts, flags in ((above, rivals > mark), (tied, rivals == mark)):
                counts[pairs] = np.einsum("ij->i", flags, dtype=np.int32)  # quicker than sum on short rows
        return Standings(judged, above, tied)

    def of_queries(self, queries: Rows) -> Retrieved:
        return replace(self, judgements=self.judgements.of_queries(queries), scores=self.scores[queries])

    def canonical(self) -> Iterator[Part]:
        yield Part("scores", [single_precision(self.scores)])


def _read_only(values: Floats) -> Floats:
    values.flags.writeable = False  # every replicate hands a custom metric the same inner arrays
    return values


def _firsts(groups: Codes) -> Rows:
    return np.unique(groups, return_index=True)[1]


def _are_copies(rows: np.ndarray, originals: Rows) -> bool:
    """Tell whether each row is its original, but for the rounding by which one input differs between batches."""
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(rows), _BLOCK)]
    spread = sum(np.abs(rows[block] - rows[0]).sum(dtype=np.float64) for block in blocks) / len(rows)
    return bool(spread > 0) and all(
        np.abs(rows[block] - rows[originals[block]]).sum(axis=1).max() <= _COPY_TOLERANCE * spread for block in blocks
    )


def _among(query: Codes, queries: Rows) -> tuple[Rows, Codes]:
    """Find the pairs of these queries, and number their queries anew."""
    kept = np.flatnonzero(np.isin(query, queries))
    return kept, np.searchsorted(queries, query[kept]).astype(np.int32)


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
