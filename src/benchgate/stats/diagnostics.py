"""Describe a point estimate, and warn where its interval may cover less often than it claims."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Rows
from benchgate.stats.estimate import WITH_WILSON
from benchgate.stats.intervals import ConfidenceInterval, Pair
from benchgate.stats.jackknife import Influence, Spread
from benchgate.stats.scheme import Scheme
from benchgate.stats.statistic import ClassMean, Form, Grain, TwoClasses

FEW_GROUPS = 30
RARE_CLASS = 15
_VERY_FEW = 10  # units, or items of a class. From here up `auto` holds its coverage, and a named method from FEW_GROUPS
_HANDFUL = 5
_WARNED_BIAS = 0.5  # in standard errors. `auto` allows for a bias, and warns only of twice as much
_FEW_CONTRIBUTORS = 10
_FEW_IN_A_MEAN = 4  # a mean's skewed interval holds with fewer than that of squares, as in RMSE
_HIGH_AUTOCORRELATION = 0.2
_FROM_COUNTS = ("wilson", "wilson_jaccard", "tango")
_NOTABLE_BIAS = 0.3  # in standard errors. Ignoring this much costs a point of coverage


@dataclass(frozen=True, kw_only=True)
class PointEstimate:
    """Hold what is known before any replicate is drawn, which decides the interval method."""

    value: float
    bounds: Pair
    influences: Mapping[Scheme, Influence]
    spread: Spread
    form: Form | None = None
    trials: float | None = None  # of a score of counts: see Statistic
    grain: Grain | None = None
    credits: bool = False
    is_mean: bool = False
    bias: float = 0.0
    declared: bool = False  # the plan names the method, so `auto`'s allowances for small samples are not made
    smooth: bool = True
    paired: bool = False  # a difference between like quantities on the same units
    parts_approximate: tuple[bool, ...] = ()  # for an aggregate, whether each part warned of its own interval

    @property
    def items(self) -> int:
        return sum(influence.items for influence in self.influences.values())

    @property
    def groups(self) -> int:
        return sum(influence.groups for influence in self.influences.values())

    @property
    def grouped(self) -> bool:
        return any(scheme.grouped for scheme in self.influences)

    @property
    def is_unbounded(self) -> bool:
        return math.isinf(self.bounds[1] - self.bounds[0])

    @property
    def in_blocks(self) -> bool:
        return any(scheme.block for scheme in self.influences)

    @property
    def smallest_scheme(self) -> tuple[Scheme, Influence]:
        return min(self.influences.items(), key=lambda entry: entry[1].effective)

    @property
    def has_terms(self) -> bool:
        """Tell whether the design has variance that the replicates lack, and that only `spread` holds."""
        return any(influence.terms for influence in self.influences.values())

    @property
    def has_few_groups(self) -> bool:
        return self.has_terms or any(
            scheme.grouped and each.effective < FEW_GROUPS for scheme, each in self.influences.items()
        )

    @property
    def may_miss_failing_clusters(self) -> bool:
        """Tell whether the value is a score of counts, over so few clusters that none may be of a kind that fails."""
        scheme, influence = self.smallest_scheme
        return scheme.clustered and influence.groups < 2 * FEW_GROUPS and bool(self.credits or self.grain)

    @property
    def jackknife_is_exact(self) -> bool:
        """Tell whether every unit was left out on its own, so that the standard error depends on no seed."""
        return all(
            not scheme.block and each.shifts is not None and len(each.shifts) == scheme.units
            for scheme, each in self.influences.items()
        )

    @property
    def supports(self) -> Rows:
        """Return the size of each class, if the value is a mean over classes."""
        return self.form.supports[self.form.supports > 0] if isinstance(self.form, ClassMean) else np.empty(0, np.int64)

    @property
    def may_lose_classes(self) -> bool:
        """Tell whether a resample may miss a class. The rows of one cluster may share a class, so they count as one."""
        rows_per_draw = self.items / self.groups if self.smallest_scheme[0].clustered else 1
        return bool((self.supports < RARE_CLASS * rows_per_draw).any())


def notable(bias: float, se: float) -> float:
    """Return the bias if it is large enough to cost coverage, and else 0."""
    return bias if se and abs(bias) > _NOTABLE_BIAS * se else 0.0


def why_no_interval(point: PointEstimate) -> str | None:
    """Return the reason why no interval can be given, or None."""
    if isinstance(point.form, TwoClasses):
        count, side = _smaller_side(point.form)
        if count < 2:
            return f"only one item is {side}, and an interval needs at least two"
    scheme, influence = point.smallest_scheme
    if influence.groups < 2:
        return f"an interval needs at least two {scheme.noun}, and there is only one"
    if point.has_terms and point.spread.se is None:
        terms = (entry for influence in point.influences.values() for entry in influence.terms.items())
        if lone := [term.role for term, influence in terms if influence.groups < 2]:
            return f"a claim about the recipe needs at least two {lone[0]}, and these items have only one"
        return "the value is undefined without one of the rows or clusters, so its variance is unknown"
    return None


def unseen_tail(point: PointEstimate) -> str | None:
    """State what no interval of an unbounded mean can cover (Bahadur and Savage 1956), by the rule of three."""
    if not point.is_unbounded or not point.smooth or point.trials:
        return None
    noun, rarity = point.smallest_scheme[0].noun, max(2, round(point.groups / 3))
    return f"Values that fewer than about 1 in {rarity:,} {noun} have may be unseen. If extreme, they move the truth."


def interval_warnings(point: PointEstimate, interval: ConfidenceInterval) -> list[str]:
    found = list(_warnings(point, interval))
    pooled = point.has_few_groups and len(point.influences) > 1 and not point.declared
    if any(point.parts_approximate) and not found and not pooled:
        return ["The interval is only approximate, as that of one of its parts is."]
    return found


def _warnings(point: PointEstimate, interval: ConfidenceInterval) -> Iterator[str]:
    scheme, influence = point.smallest_scheme
    few = _has_few_units(point, interval)
    if few:
        uneven = influence.effective < 0.8 * influence.groups
        worth = f", so uneven in size that they count as {influence.effective:.0f}" if uneven else ""
        yield f"Few {scheme.noun}: {influence.groups:,}{worth}. The interval is only approximate."
        if point.may_miss_failing_clusters and interval.name.endswith(WITH_WILSON):
            yield f"The interval allows for unseen {scheme.noun} that differ."
    yield from _class_warnings(point, interval)
    if point.spread.autocorrelation > _HIGH_AUTOCORRELATION:
        yield "Neighbouring blocks are still correlated, so the interval may be too narrow. Use a longer `block`."
    if interval.at_extreme:
        yield "A bound is the most extreme value in the data, so the interval may be too narrow. It needs more rows."
    if not interval.se and interval.name not in (*_FROM_COUNTS, "widened_percentile"):
        if interval.lower == interval.upper:
            yield "The interval has zero width, as every resample gives the same value. Other data may not."
        else:
            yield "Every resample gives the same value. In place of zero width, the interval rests on counts alone."
    elif not few and _has_few_contributors(point):
        yield (
            f"A handful of {scheme.noun} (about {point.spread.contributors:.0f}) account for most of the uncertainty. "
            "The interval may be too narrow."
        )


def _has_few_units(point: PointEstimate, interval: ConfidenceInterval) -> bool:
    influence = point.smallest_scheme[1]
    if interval.name in (*_FROM_COUNTS, "sign_flip"):
        return False
    if point.declared or (point.grouped and point.spread.se is None):
        return influence.effective < FEW_GROUPS
    if len(point.influences) > 1:  # their degrees of freedom pool
        return influence.effective < _VERY_FEW and point.spread.dof < _VERY_FEW - 1
    return influence.groups < _VERY_FEW or influence.effective < _HANDFUL


def _class_warnings(point: PointEstimate, interval: ConfidenceInterval) -> Iterator[str]:
    supports, plain = point.supports, point.declared or interval.name == "delong"
    if isinstance(point.form, TwoClasses) or len(supports) == 1:
        count, side = _smaller_side(point.form) if isinstance(point.form, TwoClasses) else (supports[0], "positive")
        if count < FEW_GROUPS if plain else count <= _VERY_FEW:
            yield f"Few {side}s: {count}. The interval may miss hard cases that so small a sample does not show."
    elif len(supports):
        rare = int((supports < RARE_CLASS).sum())
        biased = abs(point.bias) > (1 if plain else 2) * _WARNED_BIAS * interval.se > 0
        sizes = (
            f"Rare classes: {rare:,} of {len(supports):,} have fewer than {RARE_CLASS} rows" if rare else "Many classes"
        )
        if biased:
            yield (
                f"{sizes}, and the smallest has {supports.min()}{'' if rare else ' rows'}. The value may run "
                f"{'high' if point.bias > 0 else 'low'} by about {abs(point.bias):.2g}, which "
                f"{'only `auto`' if plain else 'the interval'} allows for."
            )
        elif rare and plain:
            yield f"{sizes}, and the smallest has {supports.min()}. The interval is only approximate."


def _has_few_contributors(point: PointEstimate) -> bool:
    """Detect heavy tails, or two models that seldom disagree. Of normal values, one in three is a contributor."""
    if point.paired:
        in_doubt = point.declared or point.is_unbounded
        return in_doubt and point.spread.contributors < min(_HANDFUL, point.groups / 10)
    may_be_heavy = point.is_unbounded and not point.parts_approximate and not point.trials
    few = _FEW_IN_A_MEAN if point.is_mean and not point.declared else _FEW_CONTRIBUTORS
    return may_be_heavy and point.spread.contributors < min(few, point.groups / 10)


def _smaller_side(classes: TwoClasses) -> tuple[int, str]:
    return min(zip(classes.sizes, ("positive", "negative"), strict=True), key=lambda side: side[0])
