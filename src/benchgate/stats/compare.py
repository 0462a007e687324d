"""Test every pair of models on one metric, adjust the p-values, and rank the models."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from benchgate.arrays import Floats
from benchgate.stats.combine import combine
from benchgate.stats.diagnostics import PointEstimate
from benchgate.stats.distributions import t_critical, t_tail, tails
from benchgate.stats.estimate import Comparison, Estimate, Rank
from benchgate.stats.intervals import ROUNDING
from benchgate.stats.jackknife import spread_of
from benchgate.stats.methods import adjusted_error
from benchgate.stats.sample import Sample
from benchgate.stats.scheme import Settings

_POWER = 0.8
_UNEVEN = 1.1
_RESOLVED = 10  # replicates past zero, from which their share is a usable p-value


@dataclass(frozen=True)
class _PairedTest:
    estimate: Estimate
    p: float | None = None
    detectable: float | None = None


def compare(
    metric: str, samples: Mapping[str, Sample], settings: Settings, *, merit: Callable[[Any], Any], ideal: float = 0.0
) -> tuple[list[Comparison], dict[str, Rank]]:
    """Compare every pair in the order given, and rank the models that have a value. A higher `merit` is better."""
    pairs = list(combinations(samples, 2))
    tests = [_test(samples[a], samples[b], np.subtract, settings) for a, b in pairs]
    p_adjusted = adjust_p_values([test.p for test in tests], settings.correction)
    comparisons = [
        Comparison(
            metric=metric,
            a=a,
            b=b,
            difference=test.estimate,
            p=test.p,
            p_adjusted=p,
            significant=_is_significant(p, test.estimate, settings),
            detectable=test.detectable,
        )
        for (a, b), test, p in zip(pairs, tests, p_adjusted, strict=True)
    ]
    if np.isclose(merit(ideal + 1), merit(ideal - 1)):
        # |a| and |b| differ only if a − b and a + b are both not zero. A test of |a| − |b| itself fails near zero.
        sums = [_test(samples[a], samples[b], lambda x, y: x + y - 2 * ideal, settings) for a, b in pairs]
        both = [None if x.p is None or y.p is None else max(x.p, y.p) for x, y in zip(tests, sums, strict=True)]
        p_adjusted = adjust_p_values(both, settings.correction)
    apart = {
        frozenset(pair)
        for pair, test, p in zip(pairs, tests, p_adjusted, strict=True)
        if _is_significant(p, test.estimate, settings)
    }
    merits = {
        name: merit(sample.estimate.value) for name, sample in samples.items() if sample.estimate.value is not None
    }
    return comparisons, {name: _rank(name, merits, apart) for name in merits}


def _test(a: Sample, b: Sample, function: Callable[..., Any], settings: Settings) -> _PairedTest:
    """Test, two-sided, whether the function of the two samples is zero."""
    low, high = a.bounds[0] - b.bounds[1], a.bounds[1] - b.bounds[0]
    bounds = (low, high) if function is np.subtract else (-np.inf, np.inf)
    sample = combine([a, b], function, settings, bounds=bounds, paired=True)
    estimate = sample.estimate
    if estimate.value is None or estimate.se is None or not sample.influences:
        return _PairedTest(estimate)
    noise = ROUNDING * max(abs(a.estimate.value or 0.0), abs(b.estimate.value or 0.0))
    if estimate.se <= noise:  # every unit gives the same difference, so only the sign test applies
        p = 1.0 if abs(estimate.value) <= noise else 0.5 ** (estimate.groups - 1)
        return _PairedTest(estimate, max(p, sys.float_info.min))
    spread = spread_of(sample.influences)
    point = PointEstimate(value=estimate.value, bounds=bounds, influences=sample.influences, spread=spread, paired=True)
    se = adjusted_error(point, estimate.se)
    dof = spread.dof
    if spread.se and spread.se > _UNEVEN * estimate.se:
        # The jackknife and the replicates disagree when a few rows, as of rare classes, move the value in jumps.
        dof = min(dof, 2 * spread.contributors)
    p = 2 * t_tail(abs(estimate.value) / se, dof)
    # Student's t gives p-values of any size. Where enough replicates give one too, the larger counts.
    values = sample.replicates[: estimate.replicates]
    beyond = int(min(np.count_nonzero(values <= noise), np.count_nonzero(values >= -noise)))
    if beyond >= _RESOLVED:
        p = max(p, 2 * beyond / int(np.count_nonzero(~np.isnan(values))))
    reach = t_critical(sum(tails(settings.coverage)) / 2, dof) + t_critical(1 - _POWER, dof)
    return _PairedTest(estimate, min(max(p, sys.float_info.min), 1.0), reach * se)


def _is_significant(p: float | None, difference: Estimate, settings: Settings) -> bool:
    if difference.interval == "exact":
        return difference.value != 0
    return p is not None and p < sum(tails(settings.coverage))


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
