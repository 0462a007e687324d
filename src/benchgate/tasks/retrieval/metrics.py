"""Build the metrics of rankings. Each sums up one number for each query, and ties get their expected credit."""

from dataclasses import replace

import numpy as np

from benchgate.arrays import Codes, Floats, Rows
from benchgate.core.errors import InputError
from benchgate.metrics.means import Mean, Undefined, average, ratio, share
from benchgate.metrics.quantiles import Quantile
from benchgate.metrics.sums import Sums
from benchgate.stats.statistic import Statistic
from benchgate.tasks.retrieval.answers import Asked, Ranking, Standings, pair_keys
from benchgate.tasks.retrieval.spec import Direction

_NOTHING_ASKED = "no candidate is relevant to any of these queries"


def hit_rate(ranking: Ranking, units: Codes, *, cutoff: int, direction: Direction = "forward") -> Statistic:
    asked = ranking.asked(direction)
    return _mean(asked, _first_hit(asked.standings, cutoff, reciprocal=False), units, cutoff, is_share=True)


def mean_hit_rate(ranking: Ranking, units: Codes, *, cutoff: int) -> Statistic:
    if not ranking.source.paired:
        raise InputError(f"mean_r@{cutoff} averages both directions of a task with `paired: true`. Use r@{cutoff}.")
    ways = ranking.asked("forward"), ranking.asked("backward")
    if not len(ways[1].queries):
        return Undefined(units=units, undefined=_NOTHING_ASKED)
    forward, backward = (_first_hit(way.standings, cutoff, reciprocal=False)[way.queries] for way in ways)
    if all(way.items is None for way in ways):
        statistic = share((forward + backward) / 2, units)
    else:
        columns = [*_by_item(ways[0], forward, len(units)), *_by_item(ways[1], backward, len(units))]
        statistic = Sums(
            units=units, columns=columns, function=_mean_of_ratios, trials=min(len(forward), len(backward))
        )
    directions = {"query_to_candidate": float(forward.mean()), "candidate_to_query": float(backward.mean())}
    statistic.details["directions"] = directions
    return _noted(statistic, ways, cutoff)


def mrr(ranking: Ranking, units: Codes, *, cutoff: int | None = None, direction: Direction = "forward") -> Statistic:
    asked = ranking.asked(direction)
    return _mean(asked, _first_hit(asked.standings, cutoff, reciprocal=True), units, cutoff)


def recall(ranking: Ranking, units: Codes, *, cutoff: int, direction: Direction = "forward") -> Statistic:
    asked = ranking.asked(direction)
    return _mean(asked, _found(asked.standings, cutoff) / _relevant(asked.standings), units, cutoff, is_share=True)


def precision(ranking: Ranking, units: Codes, *, cutoff: int, direction: Direction = "forward") -> Statistic:
    asked = ranking.asked(direction)
    return _mean(asked, np.minimum(_found(asked.standings, cutoff) / cutoff, 1.0), units, cutoff, is_share=True)


def average_precision(
    ranking: Ranking, units: Codes, *, cutoff: int | None = None, direction: Direction = "forward"
) -> Statistic:
    asked = ranking.asked(direction)
    credit = _per_query(asked.standings, _precisions(asked.standings, cutoff)) / _relevant(asked.standings)
    return _mean(asked, np.minimum(credit, 1.0), units, cutoff)


def ndcg(
    ranking: Ranking, units: Codes, *, cutoff: int, gain: str = "linear", direction: Direction = "forward"
) -> Statistic:
    asked = ranking.asked(direction)
    standings, judged = asked.standings, asked.standings.judgements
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
    return _mean(asked, credit, units, cutoff)


def median_rank(ranking: Ranking, units: Codes, *, direction: Direction = "forward") -> Statistic:
    asked = ranking.asked(direction)
    ranks = _first_rank(asked.standings)[asked.queries]
    unfound = int(np.count_nonzero(np.isinf(ranks)))
    if 2 * unfound >= len(ranks):
        reason = "half of the queries or more retrieve nothing relevant, so the median lies past the end of the lists"
        return Undefined(units=units, undefined=reason if len(ranks) else _NOTHING_ASKED)
    if unfound:
        ranks[np.isinf(ranks)] = ranks[np.isfinite(ranks)].max() + 1
    statistic = Quantile(units=_units_of(asked, units), items=asked.items, values=ranks, q=0.5)
    if unfound:
        statistic.warnings.append(
            f"{unfound:,} of {len(ranks):,} queries retrieve nothing relevant, and rank after all others. "
            f"An upper bound of {ranks.max():g} stands for any later rank."
        )
    return _noted(statistic, (asked,), None)


def _mean(asked: Asked, credit: Floats, units: Codes, cutoff: int | None, *, is_share: bool = False) -> Statistic:
    """Average the credit of the queries that are asked."""
    values = credit[asked.queries]
    if not len(values):
        return Undefined(units=units, undefined=_NOTHING_ASKED)
    if asked.items is not None and (np.diff(asked.items) == 0).any():  # an item's several queries are drawn together
        statistic: Statistic = Sums(
            units=units, columns=_by_item(asked, values, len(units)), function=ratio, trials=len(values)
        )
    else:
        own = _units_of(asked, units)
        statistic = share(values, own) if is_share else Mean(units=own, values=values)
        statistic.items = asked.items
    return _noted(statistic, (asked,), cutoff)


def _units_of(asked: Asked, units: Codes) -> Codes:
    return units if asked.items is None else units[asked.items]


def _by_item(asked: Asked, values: Floats, count: int) -> list[np.ndarray]:
    """Return each item's total credit, and its number of queries."""
    items = np.arange(count) if asked.items is None else asked.items
    return [np.bincount(items, values, count), np.bincount(items, minlength=count)]


def _mean_of_ratios(*sums: Floats) -> Floats:
    return average(ratio(*sums[:2]), ratio(*sums[2:]))


def _relevant(standings: Standings) -> Floats:
    return np.maximum(_per_query(standings, np.ones(len(standings.above))), 1)


def _found(standings: Standings, cutoff: int) -> Floats:
    """Per query, the expected number of relevant candidates inside the cutoff."""
    return _per_query(standings, np.clip(cutoff - standings.above, 0, standings.tied) / np.maximum(standings.tied, 1))


def _relevant_rivals(standings: Standings) -> tuple[Rows, Rows]:
    """Count, for each relevant candidate, the relevant ones above it, and those tied with it, itself included."""
    query = standings.judgements.query
    keys = pair_keys(query, np.where(standings.tied > 0, standings.above, np.iinfo(np.int32).max))
    ordered = np.sort(keys)
    first = np.searchsorted(ordered, keys, "left")
    return first - np.searchsorted(query, query), np.searchsorted(ordered, keys, "right") - first


def _precisions(standings: Standings, cutoff: int | None) -> Floats:
    """Compute the expected precision at each relevant candidate, as 0 past the cutoff (McSherry and Najork 2008).

    At place j of its tie, it follows (j − 1)(r − 1) / (t − 1) of the tie's other r − 1 relevant ones on average.
    """
    above, tied = standings.above, standings.tied
    earlier, alike = _relevant_rivals(standings)
    places = tied if cutoff is None else np.clip(cutoff - above, 0, tied)
    harmonic = np.cumsum(np.append(0.0, 1 / np.arange(1, (above + places).max(initial=0) + 1)))
    reciprocals = np.where(places == 1, 1 / (above + 1), harmonic[above + places] - harmonic[above])
    from_the_tie = (alike - 1) / np.maximum(tied - 1, 1) * (places - (above + 1) * reciprocals)
    return np.asarray(((earlier + 1) * reciprocals + from_the_tie) / np.maximum(tied, 1))


def _first_rank(standings: Standings) -> Floats:
    """Per query, the expected rank of its first relevant candidate, or infinity if none is retrieved."""
    earlier, alike = _relevant_rivals(standings)
    leads = (earlier == 0) & (standings.tied > 0)
    ranks = np.full(standings.judgements.queries, np.inf)
    ranks[standings.judgements.query[leads]] = (standings.above + (standings.tied + 1) / (alike + 1))[leads]
    return ranks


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


def _noted(statistic: Statistic, ways: tuple[Asked, ...], cutoff: int | None) -> Statistic:
    """Count the queries in which a relevant candidate ties with another inside the cutoff."""
    flags = []
    for standings, queries, _ in ways:
        tied = np.zeros(standings.judgements.queries, np.bool_)
        tied[standings.judgements.query[(standings.tied > 1) & (standings.above < (cutoff or np.inf))]] = True
        flags.append(tied[queries])
    tied = np.logical_or.reduce(flags) if all(way.items is None for way in ways) else np.concatenate(flags)
    if ties := int(np.count_nonzero(tied)):
        statistic.details["ties"] = ties
        statistic.warnings.append(
            f"A relevant candidate's score is tied in {ties:,} of {len(tied):,} queries. "
            "Ties get the credit that a random order would get on average."
        )
    return statistic
