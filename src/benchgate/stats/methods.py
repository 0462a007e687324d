"""Choose and apply the interval method for an estimate. docs/statistics.md has each method's measured coverage."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from benchgate.plan.statistics import Coverage
from benchgate.stats.diagnostics import PointEstimate
from benchgate.stats.distributions import criticals, is_auto, t_critical, tails
from benchgate.stats.intervals import (
    FEW_ERRORS,
    ConfidenceInterval,
    Pair,
    Replicates,
    auc_interval,
    auc_trials,
    bca,
    design_effect,
    effective_trials,
    extended_towards_half,
    order_statistic_interval,
    percentile,
    plus_minus,
    skewed_near_limit,
    t_interval,
    wilson,
)
from benchgate.stats.statistic import ClassMean, Form, Inflated, OrderStatistics, Placements, Proportion

# An interval in closed form, or the way to get one from replicates.
Method: TypeAlias = ConfidenceInterval | Callable[[Replicates], ConfidenceInterval]

_FEW_CONTRIBUTORS = 10
_FEWEST_DOF = 4


def closed_form_interval(form: Form | None, value: float, coverage: Coverage) -> ConfidenceInterval | None:
    """Return the interval of a proportion or an AUC on independent rows, which needs no replicates or jackknife."""
    if is_auto(coverage) and isinstance(form, Proportion):
        return wilson(value, form.trials, criticals(coverage))
    if is_auto(coverage) and isinstance(form, Placements):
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
    if point.has_few_groups and point.spread.se is not None:
        symmetric = _jackknife_t(point, coverage, point.spread.se)
        return _with_wilson_bound(point, coverage, skewed_near_limit(symmetric, point.value, point.bounds))
    return partial(_adjusted_bca, point, coverage)


def declared_interval(point: PointEstimate, coverage: Coverage, replicates: Replicates) -> ConfidenceInterval:
    """Compute the interval that a plan names, with no adjustment."""
    if coverage.mode == "quantile":
        if coverage.interval == "bca":
            return bca(replicates, point.value, point.spread.acceleration, criticals(coverage))
        return percentile(replicates, criticals(coverage))
    se = standard_error(point, replicates.sd)
    error = replicates.sd_error() if se == replicates.sd else 0.0
    if coverage.mode == "k":
        return plus_minus("k", point.value, se, (coverage.k, coverage.k), error)
    return t_interval(
        "t",
        point.value,
        se,
        point.spread.dof if point.has_terms else point.smallest_scheme[1].groups - 1,
        tails(coverage),
        error,
    )


def standard_error(point: PointEstimate, sd: float) -> float:
    """Return the replicates' standard deviation, or the jackknife's where few groups or blocks make that run low."""
    if point.spread.se is None or not (point.has_few_groups or point.in_blocks):
        return sd
    return point.spread.se if point.has_few_groups else max(sd, point.spread.se)


def adjusted_error(point: PointEstimate, sd: float) -> float:
    """Return the standard error that a difference is tested against.

    It adds two pseudo-units of typical influence, one for either side. For two accuracies that is Bonett and Price's
    adjustment, and follows McNemar's exact test. Over few groups Student's t already allows for as much.
    """
    se = standard_error(point, sd)
    extra = 2 / point.spread.contributors - (6 / (point.spread.dof + 1) if point.grouped else 0)
    return se * math.sqrt(1 + max(0.0, extra))


def paired_interval(point: PointEstimate, coverage: Coverage, replicates: Replicates) -> ConfidenceInterval:
    """Compute a difference's percentile interval, widened to agree with its t test."""
    plain = percentile(replicates, criticals(coverage))
    if not replicates.sd:
        return plain
    se, cautious = standard_error(point, replicates.sd), adjusted_error(point, replicates.sd)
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
    return _with_wilson_bound(point, coverage, interval)


def _quantile_interval(point: PointEstimate, coverage: Coverage, replicates: Replicates) -> ConfidenceInterval:
    """Use percentiles, since a quantile's jackknife and bias correction are mostly noise."""
    factors = _t_over_z(point.spread.dof, coverage, math.sqrt(1 + 1 / point.spread.dof))
    interval = percentile(replicates, criticals(coverage)).stretched(point.value, factors)
    if isinstance(point.form, OrderStatistics):
        ranks = _between_ranks(point, point.form, coverage)
        interval = replace(interval.hull(ranks, "percentile_rank_hull"), at_extreme=ranks.at_extreme)
    return _with_wilson_bound(point, coverage, interval)


def _between_ranks(point: PointEstimate, order: OrderStatistics, coverage: Coverage) -> ConfidenceInterval:
    if not point.grouped:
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


def _t_over_z(dof: float, coverage: Coverage, ratio: float) -> Pair:
    """Return how much further Student's t reaches than the bootstrap, which takes its standard error as known."""
    below, above = (
        ratio * t_critical(tail, dof) / z for tail, z in zip(tails(coverage), criticals(coverage), strict=True)
    )
    return below, above


def _with_wilson_bound(point: PointEstimate, coverage: Coverage, interval: ConfidenceInterval) -> ConfidenceInterval:
    """Clip an interval to the metric's range, and extend that of a share with few errors to Wilson's bound."""
    value = point.value
    if point.bounds != (0.0, 1.0) or not 0 <= value <= 1:
        return interval.clipped(point.bounds)
    assumed = _assumed_trials(point)
    if value in (0, 1):
        trials = min(assumed, point.smallest_scheme[1].effective)
    elif interval.se:
        trials = effective_trials(value, interval.se, assumed, min(assumed, point.items))
    else:
        return interval
    if isinstance(point.form, ClassMean) and point.form.binomial:  # a small class with no error moves no replicate
        trials = min(trials, assumed)
    if trials * value * (1 - value) < FEW_ERRORS:
        down, up = (t_critical(tail, point.spread.dof) for tail in tails(coverage))
        score = wilson(value, trials, criticals(coverage) if value in (0, 1) else (down, up))
        interval = extended_towards_half(interval, score, value, f"{interval.name.removesuffix('_hull')}_wilson_hull")
    return interval.clipped(point.bounds)


def _assumed_trials(point: PointEstimate) -> float:
    """Return a share's effective sample size, going by the counts alone."""
    if isinstance(point.form, Placements):
        return auc_trials(point.form)
    if len(supports := point.supports):
        return len(supports) ** 2 / float((1 / supports).sum())
    return point.items
