"""Describe a point estimate, and warn where its interval may cover less often than it claims."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Rows
from benchgate.stats.intervals import ConfidenceInterval, Pair
from benchgate.stats.jackknife import Influence, Spread
from benchgate.stats.scheme import Scheme
from benchgate.stats.statistic import ClassMean, Form, Grain, Placements

FEW_GROUPS = 30
RARE_CLASS = 15
_FEW_ROWS = 30
_FEW_OF_A_CLASS = 30
_PLENTY_OF_A_CLASS = 100
_FEW_MISORDERED = 3
_FEW_CONTRIBUTORS = 10
_HIGH_AUTOCORRELATION = 0.2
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
    bias: float = 0.0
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
        return self.has_terms or any(scheme.grouped and each.effective < FEW_GROUPS for scheme, each in self.influences.items())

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
    if isinstance(point.form, Placements):
        count, side = _smaller_side(point.form)
        if count < 2:
            return f"only one item is {side}, and an interval needs at least two"
    scheme, influence = point.smallest_scheme
    if influence.groups < 2:
        return f"an interval needs at least two {scheme.noun}, and there is only one"
    if point.has_terms and point.spread.se is None:
        return "the value is undefined without one of the clusters, so its variance over them is unknown"
    return None


def interval_warnings(point: PointEstimate, interval: ConfidenceInterval) -> list[str]:
    found = list(_warnings(point, interval))
    if any(point.parts_approximate) and not found:
        return ["The interval is only approximate, as that of one of its parts is."]
    return found


def _warnings(point: PointEstimate, interval: ConfidenceInterval) -> Iterator[str]:
    scheme, influence = point.smallest_scheme
    few = influence.effective < (FEW_GROUPS if scheme.grouped else _FEW_ROWS) and interval.name != "wilson"
    if few:
        uneven = influence.effective < 0.8 * influence.groups
        worth = f", so uneven in size that they count as {influence.effective:.0f}" if uneven else ""
        yield f"Few {scheme.noun}: {influence.groups:,}{worth}. The interval is only approximate."
    supports = point.supports
    if len(supports) == 1 and supports[0] < _FEW_OF_A_CLASS:
        yield _few_of("positive", int(supports[0]))
    elif rare := int((supports < RARE_CLASS).sum()):
        yield (
            f"Rare classes: {rare:,} of {len(supports):,} have fewer than {RARE_CLASS} rows, and the smallest has "
            f"{supports.min()}. The value may be biased, and the interval is only approximate."
        )
    elif isinstance(point.form, ClassMean) and point.form.runs_high and supports.min() < _PLENTY_OF_A_CLASS:
        yield (
            f"The value runs high for classes with fewer than {_PLENTY_OF_A_CLASS} rows, and the smallest has "
            f"{supports.min()}. A mean over classes keeps that bias, so the interval is only approximate."
        )
    if isinstance(point.form, Placements):
        count, side = _smaller_side(point.form)
        misordered = count * min(point.value, 1 - point.value)
        if count < _FEW_OF_A_CLASS or (count < _PLENTY_OF_A_CLASS and misordered < _FEW_MISORDERED):
            yield _few_of(side, count)
    if point.spread.autocorrelation > _HIGH_AUTOCORRELATION:
        yield "Neighbouring blocks are still correlated, so the interval may be too narrow. Use a longer `block`."
    if interval.at_extreme:
        yield "A bound is the most extreme value in the data, so the interval may be too narrow. It needs more rows."
    if not interval.se and interval.name not in ("wilson", "wilson_jaccard", "tango", "widened_percentile"):
        if interval.lower == interval.upper:
            yield "The interval has zero width, as every resample gives the same value. Other data may not."
        else:
            yield "Every resample gives the same value. In place of zero width, the interval rests on counts alone."
    elif not few and _has_few_contributors(point):
        yield (
            f"A handful of {scheme.noun} (about {point.spread.contributors:.0f}) account for most of the uncertainty. "
            "The interval may be too narrow."
        )


def _few_of(side: str, count: int) -> str:
    return f"Few {side}s: {count}. The interval may miss hard cases that so small a sample does not show."


def _has_few_contributors(point: PointEstimate) -> bool:
    """Detect heavy tails, or two models that seldom disagree. Of normal values, one in three is a contributor."""
    if point.paired:
        return point.spread.contributors < min(_FEW_CONTRIBUTORS / 2, point.groups / 10)
    may_be_heavy = point.is_unbounded and not point.parts_approximate
    return may_be_heavy and point.spread.contributors < min(_FEW_CONTRIBUTORS, point.groups / 10)


def _smaller_side(placements: Placements) -> tuple[int, str]:
    return min((len(placements.positives), "positive"), (len(placements.negatives), "negative"), key=lambda s: s[0])
