"""Build the metrics of rankings. Each is a mean over queries, and tied candidates get their expected credit."""

from dataclasses import replace

import numpy as np

from benchgate.arrays import Codes, Floats
from benchgate.core.errors import InputError
from benchgate.metrics.means import Mean, ratio, share
from benchgate.stats.statistic import Statistic
from benchgate.tasks.retrieval.answers import Ranking, Standings


def hit_rate(ranking: Ranking, units: Codes, *, cutoff: int) -> Statistic:
    credit = _first_hit(ranking.forward(), cutoff, reciprocal=False)
    return _noted(share(credit[ranking.queries], units), ranking, cutoff)


def mean_hit_rate(ranking: Ranking, units: Codes, *, cutoff: int) -> Statistic:
    if not ranking.source.paired:
        raise InputError(f"mean_r@{cutoff} averages both directions of a task with `paired: true`. Use r@{cutoff}.")
    forward, backward = (
        _first_hit(standings, cutoff, reciprocal=False)[ranking.queries]
        for standings in (ranking.forward(), ranking.backward())
    )
    directions = {"query_to_candidate": float(forward.mean()), "candidate_to_query": float(backward.mean())}
    statistic = share((forward + backward) / 2, units, details={"directions": directions})
    return _noted(statistic, ranking, cutoff, both_ways=True)


def mrr(ranking: Ranking, units: Codes, *, cutoff: int | None = None) -> Statistic:
    credit = _first_hit(ranking.forward(), cutoff, reciprocal=True)
    return _noted(Mean(units=units, values=credit[ranking.queries]), ranking, cutoff)


def recall(ranking: Ranking, units: Codes, *, cutoff: int) -> Statistic:
    standings = ranking.forward()
    inside = np.clip(cutoff - standings.above, 0, standings.tied) / np.maximum(standings.tied, 1)
    credit = _per_query(standings, inside) / np.maximum(_per_query(standings, np.ones(len(inside))), 1)
    return _noted(share(credit[ranking.queries], units), ranking, cutoff)


def ndcg(ranking: Ranking, units: Codes, *, cutoff: int, gain: str = "linear") -> Statistic:
    standings, judged = ranking.forward(), ranking.forward().judgements
    if gain == "exponential" and judged.relevance.max(initial=0) > 1000:
        raise InputError("`gain: exponential` overflows for a relevance above 1,000. Use `gain: linear`.")
    gains = judged.relevance if gain == "linear" else np.exp2(judged.relevance) - 1
    ideal_place = np.empty(len(gains), np.int64)
    ideal_place[np.lexsort((-gains, judged.query))] = np.arange(len(gains)) - np.searchsorted(
        judged.query, judged.query
    )
    ideal = replace(standings, above=ideal_place, tied=np.ones_like(ideal_place))
    found, best = (_per_query(each, gains * _discounts(each, cutoff)) for each in (standings, ideal))
    credit = np.minimum(np.nan_to_num(ratio(found, best)), 1.0)
    return _noted(Mean(units=units, values=credit[ranking.queries]), ranking, cutoff)


def _discounts(standings: Standings, cutoff: int) -> Floats:
    """Compute the mean discount of the places that each candidate may take."""
    start, stop = np.minimum(standings.above, cutoff), np.minimum(standings.above + standings.tied, cutoff)
    cumulative = np.cumsum(np.append(0.0, 1 / np.log2(np.arange(stop.max(initial=0)) + 2)))
    total = np.where(stop - start == 1, 1 / np.log2(start + 2), cumulative[stop] - cumulative[np.minimum(start, stop)])
    return np.asarray(total / np.maximum(standings.tied, 1))


def _first_hit(standings: Standings, cutoff: int | None, *, reciprocal: bool) -> Floats:
    """Per query, the expected credit of its first relevant candidate: 1 or 1/rank inside the cutoff, and else 0."""
    queries, retrieved = standings.judgements.queries, standings.tied > 0
    query, above, tied = standings.judgements.query[retrieved], standings.above[retrieved], standings.tied[retrieved]
    best = np.full(queries, np.iinfo(np.int64).max)
    np.minimum.at(best, query, above)
    leads = (above == best[query]) & (above < (cutoff or np.inf))
    query, above, tied = query[leads], above[leads], tied[leads]
    credit = np.zeros(queries)
    credit[query] = 1 / (above + 1) if reciprocal else 1.0
    if (shared := tied > 1).any():
        query = query[shared]
        cases = np.column_stack([above[shared], tied[shared], np.bincount(query)[query]])
        cases, case_of = np.unique(cases, axis=0, return_inverse=True)
        credit[query] = np.array([_tied_credit(case, cutoff, reciprocal) for case in cases.tolist()])[case_of.ravel()]
    return credit


def _tied_credit(case: list[int], cutoff: int | None, reciprocal: bool) -> float:
    """Compute the expected credit when `tied` candidates, `relevant` of them right, follow `above` others at random."""
    above, tied, relevant = case
    possible = tied - relevant + 1
    places = np.arange(min(possible, cutoff - above) if cutoff else possible)
    if not reciprocal and len(places) == possible:
        return 1.0
    here = relevant / (tied - places)
    first_here = here * np.cumprod(np.append(1.0, 1 - here[:-1]))
    return float((first_here / (above + places + 1) if reciprocal else first_here).sum())


def _per_query(standings: Standings, values: np.ndarray) -> Floats:
    totals = np.bincount(standings.judgements.query, values, minlength=standings.judgements.queries)
    return totals.astype(np.float64, copy=False)


def _noted(statistic: Statistic, ranking: Ranking, cutoff: int | None, *, both_ways: bool = False) -> Statistic:
    """Count the queries in which a relevant candidate ties with another inside the cutoff."""
    tied = np.zeros(ranking.forward().judgements.queries, np.bool_)
    for standings in (ranking.forward(), ranking.backward()) if both_ways else (ranking.forward(),):
        tied[standings.judgements.query[(standings.tied > 1) & (standings.above < (cutoff or np.inf))]] = True
    if ties := int(np.count_nonzero(tied[ranking.queries])):
        statistic.details["ties"] = ties
        statistic.warnings.append(
            f"A relevant candidate's score is tied in {ties:,} of {len(ranking.queries):,} queries. "
            "Ties get the credit that a random order would get on average."
        )
    return statistic
