"""Choose and apply the interval method for an estimate. docs/statistics.md has each method's measured coverage."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from benchgate.plan.statistics import Coverage
from benchgate.stats.diagnostics import FEW_GROUPS, PointEstimate, notable
from benchgate.stats.distributions import criticals, is_auto, t_critical, tails
from benchgate.stats.estimate import WITH_WILSON
from benchgate.stats.intervals import (
    FEW_ERRORS,
    ROUNDING,
    ConfidenceInterval,
    Pair,
    Replicates,
    auc_interval,
    auc_trials,
    bca,
    delong_interval,
    design_effect,
    effective_trials,
    extended_towards_half,
    f1_interval,
    order_statistic_interval,
    percentile,
    plus_minus,
    skewed_near_limit,
    t_interval,
    wilson,
)
from benchgate.stats.statistic import (
    ClassMean,
    Form,
    Inflated,
    OrderStatistics,
    Overlap,
    Placements,
    Proportion,
    TwoClasses,
)

# An interval in closed form, or the way to get one from replicates.
Method: TypeAlias = ConfidenceInterval | Callable[[Replicates], ConfidenceInterval]

_FEW_CONTRIBUTORS = 10
_FEWEST_DOF = 4
_FEW_CROSSED = 7  # groups on the coarser side. The allowance fades out at twice as many
_LONGEST_LOG_REACH = 2.0


def closed_form_interval(form: Form | None, value: float, coverage: Coverage) -> ConfidenceInterval | None:
    """Return the interval of a share, an F1 or an AUC on independent rows, which needs no replicates or jackknife."""
    if not is_auto(coverage):
        return None
    if isinstance(form, Proportion):
        return wilson(value, form.trials, criticals(coverage))
    if isinstance(form, Overlap):
        return f1_interval(form, criticals(coverage))
    if isinstance(form, Placements) and coverage.interval == "delong":
        return delong_interval(value, form, criticals(coverage))
    if isinstance(form, Placements):
        return auc_interval(value, form, tails(coverage))
    return None


def choose_method(point: PointEstimate, coverage: Coverage) -> Method:
    """Return the first method that applies, in the order of the manual's table for `auto`."""
    if not is_auto(coverage):
        return partial(declared_interval, point, coverage)
    if isinstance(point.form, Inflated):
        return partial(_inflated_interval, point, point.form, coverage)
    if not point.smooth and not point.has_terms:
        return partial(_quantile_interval, point, coverage)
    if (se := point.spread.se) is not None and (point.has_few_groups or notable(point.bias, se)):
        interval = skewed_near_limit(_jackknife_t(point, coverage, se), point.value, point.bounds)
        interval = _with_long_tail(point, coverage, interval)
        interval = with_bias(_with_wilson_bound(point, coverage, interval), notable(point.bias, se))
        return _with_unseen_cluster(point, coverage, interval).clipped(point.bounds)
    return partial(_adjusted_bca, point, coverage)


def declared_interval(point: PointEstimate, coverage: Coverage, replicates: Replicates) -> ConfidenceInterval:
    """Compute the interval that a plan names, with no adjustment."""
    if coverage.mode == "quantile":
        if point.has_terms:  # the replicates lack them, so no bootstrap interval would be the design's
            symmetric = _jackknife_t(point, coverage, standard_error(point, replicates.sd))
            return symmetric.hull(percentile(replicates, criticals(coverage)), symmetric.name).clipped(point.bounds)
        if coverage.interval == "bca":
            return bca(replicates, point.value, point.spread.acceleration, criticals(coverage))
        return percentile(replicates, criticals(coverage))
    se = standard_error(point, replicates.sd)
    error = replicates.sd_error() if se == replicates.sd else 0.0
    if coverage.mode == "k":
        return plus_minus("k", point.value, se, (coverage.k, coverage.k), error)
    return t_interval("t", point.value, se, point.spread.dof, tails(coverage), error)


def standard_error(point: PointEstimate, sd: float) -> float:
    """Return the replicates' standard deviation, or the jackknife's where few groups or blocks make that run low."""
    if point.spread.se is None or not (point.has_few_groups or point.in_blocks):
        return math.hypot(sd, point.spread.beyond_replicates)
    return point.spread.se if point.has_few_groups else max(sd, point.spread.se)


def with_bias(interval: ConfidenceInterval, bias: float) -> ConfidenceInterval:
    """Extend an interval to the one around the value less its bias.

    The bias is real if the classes' sizes fell by chance, and mostly absent if they were fixed. Both are covered.
    """
    moved = replace(interval, lower=interval.lower - bias, upper=interval.upper - bias)
    return interval.hull(moved, "bias_corrected_hull") if bias else interval


def _adjusted_error(point: PointEstimate, sd: float) -> float:
    """Add two pseudo-units of typical influence to a standard error. Over few groups Student's t allows for as much."""
    se = standard_error(point, sd)
    extra = 2 / point.spread.contributors - (6 / (point.spread.dof + 1) if point.grouped else 0)
    return se * math.sqrt(1 + max(0.0, extra))


def paired_interval(point: PointEstimate, coverage: Coverage, replicates: Replicates) -> ConfidenceInterval:
    """Compute the percentile interval of a paired quantity that has no usable standard error, as Q or a quantile."""
    plain = percentile(replicates, criticals(coverage))
    if not replicates.sd:
        return plain
    se, cautious = standard_error(point, replicates.sd), _adjusted_error(point, replicates.sd)
    if point.has_few_groups or point.spread.contributors < _FEW_CONTRIBUTORS:
        error = replicates.sd_error() if se == replicates.sd else 0.0
        symmetric = t_interval("", point.value, cautious, point.spread.dof, tails(coverage), error)
        name = "jackknife_t" if point.has_few_groups and point.spread.se is not None else "percentile_t_hull"
        return replace(symmetric.hull(plain, name), se=se).clipped(point.bounds)
    stretched = plain.stretched(point.value, _t_over_z(point.spread.dof, coverage, cautious / replicates.sd))
    return replace(stretched, se=se).clipped(point.bounds)


def _adjusted_bca(point: PointEstimate, coverage: Coverage, replicates: Replicates) -> ConfidenceInterval:
    value, spread = point.value, point.spread
    interval = bca(replicates, value, spread.acceleration, criticals(coverage))
    if replicates.sd:
        se = standard_error(point, replicates.sd)
        ratio = se / replicates.sd if point.in_blocks else math.sqrt(1 + 1 / spread.dof)
        # Where a few large values carry the variance, it is as uncertain as if there were only those few.
        dof = min(spread.dof, max(_FEWEST_DOF, 2 * spread.contributors)) if point.is_unbounded else spread.dof
        interval = replace(interval.stretched(value, _t_over_z(dof, coverage, ratio)), se=se)
    if point.may_lose_classes and spread.se is not None:
        interval = interval.hull(_jackknife_t(point, coverage, spread.se), "bca_jackknife_hull")
    return _with_unseen_cluster(point, coverage, _with_wilson_bound(point, coverage, interval))


def _quantile_interval(point: PointEstimate, coverage: Coverage, replicates: Replicates) -> ConfidenceInterval:
    """Use percentiles, since a quantile's jackknife and bias correction are mostly noise."""
    factors = _t_over_z(point.spread.dof, coverage, math.sqrt(1 + 1 / point.spread.dof))
    interval = percentile(replicates, criticals(coverage)).stretched(point.value, factors)
    if isinstance(point.form, OrderStatistics):
        ranks = _between_ranks(point, point.form, coverage)
        interval = replace(interval.hull(ranks, "percentile_rank_hull"), at_extreme=ranks.at_extreme)
    return _with_wilson_bound(point, coverage, interval)


def _between_ranks(point: PointEstimate, order: OrderStatistics, coverage: Coverage) -> ConfidenceInterval:
    if not point.grouped and len(order.ascending) == point.items:
        return order_statistic_interval(order, criticals(coverage))
    down, up = (t_critical(tail, point.spread.dof) for tail in tails(coverage))
    # A sample that lacks the bad clusters has a low quantile, and a low design effect there. The median's holds.
    effect = max(design_effect(order, q, point.smallest_scheme[0].block) for q in (order.q, 0.5))
    return order_statistic_interval(order, (down, up), effect)


def _inflated_interval(
    point: PointEstimate, form: Inflated, coverage: Coverage, replicates: Replicates
) -> ConfidenceInterval:
    """Reach down by the bias too. Replicates add as much bias again, so only their spread is used."""
    se, sd = point.spread.se or replicates.sd, standard_error(point, replicates.sd)
    down, up = (t_critical(tail, point.spread.dof) for tail in tails(coverage))
    lower = point.value - form.bias * max(1.0, se / (form.se or math.inf)) - down * sd
    errors = (down * replicates.sd * replicates.sd_error(), 0.0)
    interval = ConfidenceInterval("bias_bound", lower, point.value + up * max(se, sd), sd, errors)
    return interval.clipped(point.bounds) if sd else _with_wilson_bound(point, coverage, interval)


def _jackknife_t(point: PointEstimate, coverage: Coverage, se: float) -> ConfidenceInterval:
    return t_interval("jackknife_t", point.value, se, point.spread.dof, tails(coverage))


def _with_long_tail(point: PointEstimate, coverage: Coverage, interval: ConfidenceInterval) -> ConfidenceInterval:
    """Raise a loss's upper bound: a sample that lacks the bad clusters or periods has a low standard error too.

    It gains the Cornish-Fisher term for t's skew (Hall 1992). A design's skew is unknown, so it gets the log scale.
    """
    if point.bounds != (0.0, math.inf) or not point.value:
        return interval
    if not point.has_terms:
        skew = max(0.0, point.spread.acceleration) * (2 * t_critical(tails(coverage)[1], point.spread.dof) ** 2 + 1)
        return replace(interval, upper=interval.upper + skew * interval.se)
    reach = min((interval.upper / point.value - 1) * _skew_allowance(point, coverage), _LONGEST_LOG_REACH)
    return replace(interval, upper=max(interval.upper, point.value * math.exp(reach)))


def _skew_allowance(point: PointEstimate, coverage: Coverage) -> float:
    """Lengthen the reach over few crossed groups by the Cornish-Fisher term, as if their losses were exponential."""
    if not any(term.role == "margin" for influence in point.influences.values() for term in influence.terms):
        return 1.0
    z, weight = criticals(coverage)[1], min(1.0, max(0.0, 2 - point.groups / _FEW_CROSSED))
    return 1 + weight * (2 * z * z + 1) / (3 * max(z, 1.0) * math.sqrt(point.spread.dof))


def _t_over_z(dof: float, coverage: Coverage, ratio: float) -> Pair:
    """Return how much further Student's t reaches than the bootstrap, which takes its standard error as known."""
    below, above = (
        ratio * t_critical(tail, dof) / z for tail, z in zip(tails(coverage), criticals(coverage), strict=True)
    )
    return below, above


def _with_wilson_bound(point: PointEstimate, coverage: Coverage, interval: ConfidenceInterval) -> ConfidenceInterval:
    """Clip an interval to the metric's range, and extend that of a score with few errors to Wilson's bound."""
    low, high = _range_of(point)
    if not low <= point.value <= high or (point.trials is None and point.bounds != (0.0, 1.0)):
        return interval.clipped(point.bounds)
    share = (point.value - low) / (high - low)
    if min(share, 1 - share) < ROUNDING:  # a perfect score under weights may fall a last digit short
        share = round(share)
    assumed = auc_trials(point.form) if isinstance(point.form, TwoClasses) else point.trials or point.items
    if share in (0, 1):
        trials = min(assumed, point.smallest_scheme[1].effective)
    elif interval.se:
        trials = effective_trials(share, interval.se / (high - low), assumed, min(assumed, point.items))
    else:
        trials = point.trials or math.inf
    if isinstance(point.form, ClassMean) and point.form.binomial:  # a small class with no error moves no replicate
        trials = min(trials, assumed)
    if trials * share * (1 - share) < FEW_ERRORS:
        down, up = (t_critical(tail, point.spread.dof) for tail in tails(coverage))
        score = wilson(share, trials, criticals(coverage) if share in (0, 1) else (down, up))
        interval = _extended(point, interval, score.lower, score.upper)
    return interval.clipped(point.bounds)


def unseen_share(clusters: float, z: float) -> float:
    """Return the share of all clusters that may be of a kind that so few did not show."""
    weight = min(1.0, max(0.0, 2 - clusters / FEW_GROUPS))  # fades out, so that one more cluster makes no jump
    return weight * z * z / (clusters + z * z)


def _with_unseen_cluster(point: PointEstimate, coverage: Coverage, interval: ConfidenceInterval) -> ConfidenceInterval:
    """Allow for clusters that fail outright. Few clusters often hold none of them, and then look all alike."""
    if not point.may_miss_failing_clusters:
        return interval
    (_, influence), (low, high) = point.smallest_scheme, _range_of(point)
    down, up = (unseen_share(influence.groups, z) for z in criticals(coverage))
    share = (point.value - low) / (high - low)
    return _extended(point, interval, share * (1 - down), share + (1 - share) * up) if 0 < share < 1 else interval


def _range_of(point: PointEstimate) -> Pair:
    """Return the range of a score of counts, which is taken for a share if it declares none."""
    return (0.0, 1.0) if point.is_unbounded else point.bounds


def _extended(point: PointEstimate, interval: ConfidenceInterval, lower: float, upper: float) -> ConfidenceInterval:
    """Extend an interval, towards the middle of the range, to a bound that is given as a share of the range."""
    low, high = _range_of(point)
    score = ConfidenceInterval("", low + lower * (high - low), low + upper * (high - low), interval.se)
    name = interval.name.removesuffix("_hull").removesuffix("_wilson") + WITH_WILSON
    return extended_towards_half(interval, score, point.value, name, (low + high) / 2)
