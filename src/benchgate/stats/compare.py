"""Test every pair of models on one metric, adjust the p-values, and rank the models."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from benchgate.arrays import Floats
from benchgate.stats.difference import Difference, contrast, difference
from benchgate.stats.distributions import tails
from benchgate.stats.estimate import Bounds, Comparison, Estimate, Rank
from benchgate.stats.intervals import ROUNDING
from benchgate.stats.power import detectable
from benchgate.stats.sample import Sample
from benchgate.stats.scheme import Settings

_MONTE_CARLO_ERRORS = 2


def compare(
    metric: str, samples: Mapping[str, Sample], settings: Settings, *, merit: Callable[[Any], Any], ideal: float = 0.0
) -> tuple[list[Comparison], dict[str, Rank]]:
    """Compare every pair in the order given, and rank the models that have a value. A higher `merit` is better."""
    pairs = list(combinations(samples, 2))
    differences = [difference(samples[a], samples[b], settings) for a, b in pairs]
    comparisons = as_one_family(metric, pairs, differences, settings)
    p_values, alpha = [each.p for each in comparisons], sum(tails(settings.coverage))
    if np.isclose(merit(ideal + 1), merit(ideal - 1)):
        # |a| and |b| differ only if a − b and a + b are both not zero. A test of |a| − |b| itself fails near zero.
        sums = [contrast(samples[a], samples[b], lambda x, y: x + y - 2 * ideal, settings).p() for a, b in pairs]
        p_values = [None if x is None or y is None else max(x, y) for x, y in zip(p_values, sums, strict=True)]
    # A rank interval rests on all of a model's pairs at once, so one false claim among them spoils it.
    sure = _verdicts(differences, adjust_p_values(p_values, "holm"), alpha)
    apart = {frozenset(pair) for pair, is_sure in zip(pairs, sure, strict=True) if is_sure}
    merits = {
        name: merit(sample.estimate.value) for name, sample in samples.items() if sample.estimate.value is not None
    }
    return comparisons, {name: _rank(name, merits, apart) for name in merits}


def as_one_family(
    metric: str, pairs: Sequence[tuple[str, str]], differences: Sequence[Difference], settings: Settings
) -> list[Comparison]:
    """Test the differences of these pairs of models, allowing for their number."""
    p_values = [each.p() for each in differences]
    adjusted = adjust_p_values(p_values, settings.correction)
    significant = _verdicts(differences, adjusted, sum(tails(settings.coverage)))
    intervals = _simultaneous(differences, p_values, significant, settings.correction)
    return [
        Comparison(
            metric=metric,
            a=a,
            b=b,
            difference=_with_seed_warning(differences[place].estimate),
            p=p_values[place],
            p_adjusted=adjusted[place],
            significant=significant[place],
            detectable=detectable(differences[place].estimate, differences[place].grain),
            simultaneous=intervals[place],
        )
        for place, (a, b) in enumerate(pairs)
    ]


def _verdicts(differences: Sequence[Difference], adjusted: Sequence[float | None], alpha: float) -> list[bool]:
    return [
        each.estimate.value != 0 if each.estimate.interval == "exact" else p is not None and p < alpha
        for each, p in zip(differences, adjusted, strict=True)
    ]


def _simultaneous(
    differences: Sequence[Difference], p_values: Sequence[float | None], significant: Sequence[bool], correction: str
) -> list[Bounds | None]:
    """Return intervals that allow for the number of pairs, and exclude zero just where the pair is significant.

    Under Holm they are Bonferroni's, and a pair that only a later step rejects takes its inner bound from that step.
    Under Benjamini-Hochberg they control the false coverage rate (Benjamini and Yekutieli 2005).
    """
    tested = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    steps = {place: len(tested) - rank for rank, (_, place) in enumerate(tested)}
    found = sum(significant[place] for place in steps)
    divisor = max(1, len(tested)) / (1 if correction == "holm" else max(1, found))

    def interval(place: int, each: Difference) -> Bounds | None:
        if each.estimate.lower is None:
            return None
        below, above = each.tails
        lower, upper = each.at((below / divisor, above / divisor))
        if place in steps and significant[place] and lower <= 0 <= upper:
            inner = each.at((below / steps[place], above / steps[place]))
            lower, upper = (inner[0], upper) if inner[0] > 0 else (lower, inner[1])
        return Bounds(lower if math.isfinite(lower) else None, upper if math.isfinite(upper) else None)

    return [interval(place, each) for place, each in enumerate(differences)]


def _with_seed_warning(estimate: Estimate) -> Estimate:
    bounds = (estimate.lower, estimate.upper)
    if not any(bound and abs(bound) < _MONTE_CARLO_ERRORS * (estimate.mc_error or 0.0) for bound in bounds):
        return estimate
    warning = "Another seed could change whether this interval excludes 0. Raise `bootstrap.replicates`."
    return replace(estimate, warnings=[*estimate.warnings, warning])


def _rank(name: str, merits: Mapping[str, float], apart: set[frozenset[str]]) -> Rank:
    mine = merits[name]
    gaps = {other: merit - mine for other, merit in merits.items() if other != name}
    gaps = {other: gap if abs(gap) > ROUNDING * abs(mine) else 0.0 for other, gap in gaps.items()}
    sure = {other: gap for other, gap in gaps.items() if gap and frozenset((name, other)) in apart}
    return Rank(
        rank=1 + sum(gap > 0 for gap in gaps.values()),
        lower=1 + sum(gap > 0 for gap in sure.values()),
        upper=len(merits) - sum(gap < 0 for gap in sure.values()),
        tied_with=[other for other in gaps if other not in sure],
    )


def holm(ascending: Floats) -> Floats:
    """Control the family-wise error rate, however the tests depend on each other."""
    return np.maximum.accumulate(ascending * np.arange(len(ascending), 0, -1))


def benjamini_hochberg(ascending: Floats) -> Floats:
    """Control the false discovery rate."""
    scaled = ascending * len(ascending) / np.arange(1, len(ascending) + 1)
    return np.minimum.accumulate(scaled[::-1])[::-1]


_CORRECTIONS: dict[str, Callable[[Floats], Floats]] = {"holm": holm, "benjamini_hochberg": benjamini_hochberg}


def adjust_p_values(p_values: list[float | None], correction: str) -> list[float | None]:
    """Adjust p-values for multiple tests. A None stays None, and does not count as a test."""
    made = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    corrected = _CORRECTIONS[correction](np.array([p for p, _ in made]))
    by_place = {place: min(1.0, float(p)) for (_, place), p in zip(made, corrected, strict=True)}
    return [by_place.get(place) for place in range(len(p_values))]
