"""Estimate the difference between two models on the same units, and choose the test that it gets."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from benchgate.arrays import Floats
from benchgate.stats.combine import Joint, joint_of
from benchgate.stats.convergence import Convergence, schedule
from benchgate.stats.diagnostics import PointEstimate, notable
from benchgate.stats.distributions import is_auto, tails
from benchgate.stats.estimate import Estimate
from benchgate.stats.intervals import ROUNDING, Pair, Replicates
from benchgate.stats.methods import declared_interval, paired_interval, standard_error
from benchgate.stats.paired import Inverted, PairedTest, Shifted, StudentT
from benchgate.stats.pairing import delong_test, discordant, sign_flip_test, tango_test
from benchgate.stats.row_shifts import with_exact_spread
from benchgate.stats.sample import Sample, finished_sample, withheld_sample
from benchgate.stats.scheme import Settings
from benchgate.stats.statistic import Grain

_RESOLVED = 5  # replicates beyond a bound, below which its place says little
_CHANCE_SKEW = 2 * math.sqrt(6)  # two standard errors of a normal sample's skewness, times √n
_ALIKE = 0.02  # of a typical difference: units that are this close count as not differing


@dataclass(frozen=True)
class Difference:
    """Hold a − b with the test behind its interval. A difference that is exact or has no interval has no test."""

    estimate: Estimate
    tails: Pair
    bounds: Pair
    test: PairedTest | None = None

    @property
    def grain(self) -> Grain | None:
        return next(iter(self.test.grains), None) if self.test else None

    def at(self, tails: Pair) -> Pair:
        """Return the interval, by the same method, that misses below and above with these probabilities."""
        value = self.estimate.value
        if self.test is None or value is None:
            return (value, value) if value is not None and self.estimate.interval == "exact" else self.bounds
        interval = self.test.interval(tails).clipped(self.bounds).holding(value)
        return interval.lower, interval.upper

    def p(self, null: float = 0.0) -> float | None:
        """Return the error rate at which the interval would just touch `null`."""
        if self.test is None:
            return None
        if null == self.test.value:
            return 1.0
        side = 1 if null > self.test.value else -1
        p = self.test.tail(null, side) * sum(self.tails) / self.tails[side > 0]
        return min(max(p, sys.float_info.min), 1.0)


def difference(a: Sample, b: Sample, settings: Settings) -> Difference:
    """Estimate a − b. What the two share, such as an error budget, cancels."""
    return contrast(a, b, np.subtract, settings, (a.bounds[0] - b.bounds[1], a.bounds[1] - b.bounds[0]))


def contrast(
    a: Sample, b: Sample, function: Callable[..., Floats], settings: Settings, bounds: Pair = (-math.inf, math.inf)
) -> Difference:
    """Estimate and test a linear function of two samples, as their difference is."""
    limits = tails(settings.coverage)
    joint = joint_of([a, b], function, settings, bounds=bounds, paired=True)
    if isinstance(joint, Sample):
        return Difference(joint.estimate, limits, bounds)
    if _by_row(a, b):
        joint = replace(joint, point=with_exact_spread(joint.point, function(a.pairing["shifts"], b.pairing["shifts"])))
    point, start = joint.point, joint.start
    chooser = _Chooser(a, b, joint, settings, plain=function is np.subtract and a.estimate.n == b.estimate.n)
    if chooser.counts:
        start = replace(start, details=start.details | dict(zip(("wins", "losses"), chooser.counts, strict=True)))
    if test := chooser.closed_form():
        interval = test.interval(limits).clipped(bounds)
        if math.isinf(interval.upper - interval.lower):
            reason = f"{point.groups} {point.smallest_scheme[0].noun} are too few for a sign-flip test at this level"
            return Difference(withheld_sample(start, point, reason).estimate, limits, bounds)
        estimate = finished_sample(start, point, interval, np.empty(0)).estimate
        return Difference(estimate, limits, bounds, test)
    values = joint.aggregate.replicates()
    convergence = Convergence(
        lambda replicates: chooser.resampled(replicates).interval(limits).clipped(bounds),
        settings.bootstrap.tolerance,
        bounds,
    )
    convergence.run(values, schedule(settings.bootstrap, len(values)))
    estimate = finished_sample(start, point, convergence, values).estimate
    drawn = convergence.replicates if convergence.interval else None
    return Difference(estimate, limits, bounds, chooser.resampled(drawn) if drawn else None)


def difference_in_distance(a: Sample, b: Sample, ideal: float, settings: Settings) -> Estimate:
    """Bound |a − ideal| − |b − ideal| by the intervals of a − b and a + b, as its own replicates mislead near zero."""

    def further_by(gap: Any, total: Any) -> Any:
        return abs((total + gap) / 2 - ideal) - abs((total - gap) / 2 - ideal)

    gap, total = difference(a, b, settings), contrast(a, b, np.add, settings)
    if gap.estimate.value is None or total.estimate.value is None:
        return gap.estimate
    # On opposite sides of the ideal, the result varies as the sum does.
    like = (gap if abs(gap.estimate.value) <= abs(total.estimate.value - 2 * ideal) else total).estimate
    details = {key: each for key, each in like.details.items() if key not in ("wins", "losses")}  # they are of a − b
    start = replace(like, value=further_by(gap.estimate.value, total.estimate.value), details=details)
    if like.interval == "exact":
        return replace(start, lower=start.value, upper=start.value)
    if lacking := next((part.estimate for part in (gap, total) if part.estimate.lower is None), None):
        return replace(start, lower=None, upper=None, reason=lacking.reason)
    # Where a sign is in doubt, either interval could miss, so they share the error rate.
    ends = np.array([(one.estimate.lower, one.estimate.upper) for one in (a, b)], np.float64)
    ways = 2 if ((ends[:, 0] <= ideal) & (ideal <= ends[:, 1])).any() else 1
    gaps, totals = (np.array(part.at((gap.tails[0] / ways, gap.tails[1] / ways))) for part in (gap, total))
    if not np.isfinite([gaps, totals]).all():
        return replace(start, lower=None, upper=None, reason="there are too few units for this test")
    corners = further_by(gaps[:, None], totals)
    lower, upper = float(corners.min(initial=start.value)), float(corners.max(initial=start.value))
    return replace(start, lower=lower, upper=upper, interval="projected")


def _by_row(a: Sample, b: Sample) -> bool:
    return "shifts" in a.pairing and "shifts" in b.pairing


class _Chooser:
    """Choose a difference's test, in the order of the manual's table."""

    def __init__(self, a: Sample, b: Sample, joint: Joint, settings: Settings, *, plain: bool) -> None:
        self._point, self._coverage = joint.point, settings.coverage
        self._noise = ROUNDING * float(np.abs(joint.aggregate.values).max())
        self._value = joint.point.value if abs(joint.point.value) > self._noise else 0.0
        self._may_be_sparse = (a.is_mean and b.is_mean) or joint.point.grain is not None
        self._curved = a.curved or b.curved
        self._is_exact = joint.point.jackknife_is_exact or _by_row(a, b)
        self._pairings = (a.pairing, b.pairing) if plain else ({}, {})
        self.counts = discordant(*self._pairings)
        # Noise raises two calibration errors by different amounts, so that does not cancel.
        self._slack = (a.estimate.details.get("noise_bias", 0.0), b.estimate.details.get("noise_bias", 0.0))

    def closed_form(self) -> PairedTest | None:
        point, (a, b) = self._point, self._pairings
        if "totals" in a and "totals" in b:
            like = self._student(point.spread.se or 0.0)
            return sign_flip_test(a, b, like, point.smallest_scheme[0].key, self._noise)
        if not is_auto(self._coverage):
            return None
        if "positives" in a and "positives" in b:
            return delong_test(a, b, self._value)
        if self.counts:
            return tango_test(*self.counts, point.items, self._value)
        if point.spread.se is not None and not self._curved and (point.has_few_groups or self._is_exact):
            return self._student(point.spread.se)
        return None

    def resampled(self, replicates: Replicates) -> PairedTest:
        point, coverage = self._point, self._coverage
        se = standard_error(point, replicates.sd)
        error = replicates.sd_error() if se == replicates.sd else 0.0
        if se <= self._noise:
            return self._student(0.0)
        if coverage.mode != "quantile":
            name, dof = ("k", math.inf) if coverage.mode == "k" else ("t", point.spread.dof)
            return StudentT(name=name, value=self._value, se=se, dof=dof, error=error)
        if is_auto(coverage) and point.spread.se is not None and not self._curved:
            return self._student(se * math.sqrt(1 + 1 / point.spread.dof) if error else se, error)
        method = partial(paired_interval if is_auto(coverage) else declared_interval, point)
        return Inverted(
            name=method(coverage, replicates).name,
            value=self._value,
            se=se,
            dof=point.spread.dof,
            method=lambda tails: method(coverage.model_copy(update={"p": (tails[0], 1 - tails[1])}), replicates),
            least=min(_RESOLVED / len(replicates.ordered), *tails(coverage)),
        )

    def _student(self, se: float, error: float = 0.0) -> PairedTest:
        test = self._unshifted(se, error)
        if not any(self._slack):
            return test
        return Shifted(name="bias_bound", value=test.value, se=test.se, dof=test.dof, test=test, slack=self._slack)

    def _unshifted(self, se: float, error: float) -> PairedTest:
        point, spread = self._point, self._point.spread
        test = StudentT(name="paired_t", value=self._value, se=se, dof=spread.dof, error=error)
        if se <= self._noise:
            return replace(test, se=0.0, grains=tuple(filter(None, [self._grain_without_variance()])))
        skew = max(0.0, 6 * abs(spread.acceleration) - _CHANCE_SKEW / point.smallest_scheme[1].effective)
        measured = _measured_grain(point, se) if self._may_be_sparse else None
        return replace(
            test,
            skew=math.copysign(skew * se, spread.acceleration),
            # The test of a measured difference against zero stays the classical one.
            skew_from=abs(self._value) if self._value * spread.acceleration < 0 and not point.grain else 0.0,
            continuity=_step(point, se) / 2,
            bias=notable(point.bias, se),
            grains=tuple(filter(None, (point.grain, measured))),
        )

    def _grain_without_variance(self) -> Grain | None:
        """Every unit gave the same difference, so nothing shows that the rows of a cluster are independent."""
        grain, units = self._point.grain, self._point.smallest_scheme[1].effective
        if grain:
            return Grain(grain.span, min(grain.trials, units))
        return Grain(abs(self._value), units) if self._value else None


def _step(point: PointEstimate, se: float) -> float:
    """Return how far one row typically moves a difference of counts. Within larger groups the steps blur."""
    if point.grain is None:
        return 0.0
    return (
        min(point.grain.span / point.grain.trials, se / math.sqrt(point.spread.contributors))
        * point.groups
        / point.items
    )


def _measured_grain(point: PointEstimate, se: float) -> Grain | None:
    """Where most units do not differ, let unseen ones differ by as much. At zero this is a sign test on those few."""
    shifts, step = point.smallest_scheme[1].shifts, se / math.sqrt(point.spread.contributors)
    if shifts is None or len(point.influences) > 1:
        return None
    held = shifts[~np.isnan(shifts)]
    if np.median(np.abs(held - np.median(held))) >= _ALIKE * step:
        return None
    return Grain(point.groups * step, point.groups)
