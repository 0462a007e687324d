"""Compute confidence intervals, from replicates or in closed form."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from benchgate.arrays import Floats
from benchgate.stats.distributions import normal_critical, normal_density, normal_tail, t_critical
from benchgate.stats.statistic import OrderStatistics, Overlap, Placements, TwoClasses

Pair = tuple[float, float]

_WINDOW = 0.5  # a quantile's slope is read this far to either side of it, in normal scores
_DEEPEST_SHIFT = 1.5  # BCa moves a bound at most this far, in normal scores; beyond it there are no replicates
_RAMP = 0.85  # half the width of the ramp that smooths the bias correction, in standard deviations
ROUNDING = 1e-12  # relative differences below this are floating-point noise
FEW_ERRORS = 15
_AUC_SHAPE = 0.35  # an AUC's variance against a proportion's: about 0.25 if both classes spread alike, at most 1


@dataclass(frozen=True)
class ConfidenceInterval:
    name: str
    lower: float
    upper: float
    se: float
    errors: Pair = (0.0, 0.0)  # the Monte Carlo error of each bound
    steps: Pair = (0.0, 0.0)  # for a discrete statistic, the distance from each bound to the next possible value
    at_extreme: bool = False  # a quantile has no data left beyond a bound

    def clipped(self, bounds: Pair) -> Self:
        low, high = bounds
        errors = (self.errors[0] if self.lower > low else 0.0, self.errors[1] if self.upper < high else 0.0)
        lower, upper = (min(max(bound, low), high) for bound in (self.lower, self.upper))
        return replace(self, lower=lower, upper=upper, errors=errors)

    def holding(self, value: float) -> Self:
        return replace(self, lower=min(self.lower, value), upper=max(self.upper, value))

    def stretched(self, value: float, factors: Pair) -> Self:
        down, up = factors
        return replace(
            self,
            lower=self.lower - (down - 1) * max(0.0, value - self.lower),
            upper=self.upper + (up - 1) * max(0.0, self.upper - value),
            errors=(down * self.errors[0], up * self.errors[1]),
            steps=(down * self.steps[0], up * self.steps[1]),
        )

    def hull(self, other: Self, name: str) -> Self:
        """Return the interval that spans both. A bound well inside the other's adds no Monte Carlo error."""
        leads = (other.lower - self.lower, self.upper - other.upper)
        below, above = (
            max(mine - max(0.0, -lead) / 2, theirs - max(0.0, lead) / 2)
            for mine, theirs, lead in zip(self.errors, other.errors, leads, strict=True)
        )
        return replace(
            self,
            name=name,
            lower=min(self.lower, other.lower),
            upper=max(self.upper, other.upper),
            errors=(below, above),
            steps=(max(self.steps[0], other.steps[0]), max(self.steps[1], other.steps[1])),
        )


class Replicates:
    """Sort the defined replicates, and read quantiles and their Monte Carlo errors from them."""

    def __init__(self, values: Floats) -> None:
        ordered = np.sort(values)
        self.drawn = len(values)
        self.ordered = ordered[: np.searchsorted(ordered, np.nan)]
        self.undefined = self.drawn - len(self.ordered)
        self.sd = 0.0
        if len(self.ordered) > 1:
            low, high = float(self.ordered[0]), float(self.ordered[-1])
            if high - low > ROUNDING * max(-low, high):
                self._scaled = (self.ordered - self.ordered.mean()) / (high - low)
                self.sd = (high - low) * math.sqrt(float(np.square(self._scaled).sum()) / (len(self.ordered) - 1))

    def sd_error(self) -> float:
        """Return the relative Monte Carlo error of `sd`."""
        if not self.sd:
            return 0.0
        squares = np.square(self._scaled)
        kurtosis = float(np.square(squares).mean() / squares.mean() ** 2)
        return math.sqrt(max(0.0, kurtosis - 1) / (4 * len(squares)))

    def at(self, score: float) -> float:
        """Return the quantile at this normal score."""
        place = normal_tail(-score) * (len(self.ordered) - 1)
        below = min(int(place), len(self.ordered) - 2)
        low, high = self.ordered[below : below + 2].tolist()
        return float(low + (place - below) * (high - low))

    def error_at(self, score: float, score_variance: float = 0.0) -> float:
        tail = normal_tail(abs(score))
        slope = (self.at(score + _WINDOW) - self.at(score - _WINDOW)) / (2 * _WINDOW)
        if tail * len(self.ordered) < 1:  # nothing was drawn so far out, so the slope there says nothing
            return max(slope, self.sd)
        variance = tail * (1 - tail) / normal_density(score) ** 2 + score_variance
        return slope * math.sqrt(max(0.0, variance) / len(self.ordered))

    def step_at(self, score: float) -> float:
        """Return the gap to the next value if values repeat around this quantile, and else 0."""
        value, noise = self.ordered[round(normal_tail(-score) * (len(self.ordered) - 1))], 1e-9 * self.sd
        first, last = np.searchsorted(self.ordered, (value - noise, value + noise)).tolist()
        if last - first < 5:
            return 0.0
        return float(
            max(value - self.ordered[max(first - 1, 0)], self.ordered[min(last, len(self.ordered) - 1)] - value)
        )

    def share_below(self, value: float, ramp: float) -> float:
        """Return the share of replicates below a value, with partial credit for those within `ramp` of it."""
        first, last = np.searchsorted(self.ordered, (value - ramp, value + ramp)).tolist()
        partial = float((0.5 + (value - self.ordered[first:last]) / (2 * ramp)).sum())
        return float(first + partial) / len(self.ordered)


def plus_minus(name: str, value: float, se: float, multipliers: Pair, error: float = 0.0) -> ConfidenceInterval:
    """Return value ± multiplier·se, where `error` is the relative Monte Carlo error of se."""
    down, up = multipliers[0] * se, multipliers[1] * se
    return ConfidenceInterval(name, value - down, value + up, se, (down * error, up * error))


def percentile(replicates: Replicates, criticals: Pair) -> ConfidenceInterval:
    return _at_scores("percentile", replicates, (-criticals[0], criticals[1]), (0.0, 0.0))


def bca(replicates: Replicates, value: float, acceleration: float, criticals: Pair) -> ConfidenceInterval:
    """Compute Efron's bias-corrected and accelerated interval.

    Counting the replicates below the value would add half as much Monte Carlo variance again. A ramp in place of the
    count adds less, and treats ties evenly. It blurs the replicates, and `blur` takes that back out.
    """
    if not replicates.sd:
        return replace(percentile(replicates, criticals), name="bca")
    blur = math.sqrt(1 + _RAMP**2 / 3)
    least = 0.5 / len(replicates.ordered)
    share = replicates.share_below(value, _RAMP * (replicates.at(1) - replicates.at(-1)) / 2 or _RAMP * replicates.sd)
    bias = -blur * normal_critical(min(max(share, least), 1 - least))
    scores, variances = [], []
    for nominal in (-criticals[0], criticals[1]):
        damping = max(1 - acceleration * (bias + nominal), 0.1)
        wanted = bias + (bias + nominal) / damping
        score = min(max(wanted, nominal - _DEEPEST_SHIFT), nominal + _DEEPEST_SHIFT)
        # The delta method: the bias's own variance, less its covariance with the quantile.
        gain = (1 + damping**-2) * blur / normal_density(bias / blur) if score == wanted else 0.0
        mills = normal_tail(abs(score)) / max(normal_density(score), 1e-300)
        beyond = share if score > 0 else 1 - share
        scores.append(score)
        variances.append(0.6 * gain**2 * share * (1 - share) - 2 * gain * mills * beyond)
    return _at_scores("bca", replicates, (scores[0], scores[1]), (variances[0], variances[1]))


def _at_scores(name: str, replicates: Replicates, scores: Pair, variances: Pair) -> ConfidenceInterval:
    low, high = scores
    if not replicates.sd:
        return ConfidenceInterval(name, replicates.at(0), replicates.at(0), 0.0)
    errors = (replicates.error_at(low, variances[0]), replicates.error_at(high, variances[1]))
    steps = (replicates.step_at(low), replicates.step_at(high))
    return ConfidenceInterval(name, replicates.at(low), replicates.at(high), replicates.sd, errors, steps)


def wilson(share: float, trials: float, criticals: Pair) -> ConfidenceInterval:
    def bound(z: float) -> float:
        root = z * math.sqrt(share * (1 - share) / trials + (z / (2 * trials)) ** 2)
        return (share + z * z / (2 * trials) + root) / (1 + z * z / trials)

    lower = bound(-criticals[0]) if share > 0 else 0.0
    upper = bound(criticals[1]) if share < 1 else 1.0
    return ConfidenceInterval("wilson", lower, upper, math.sqrt(share * (1 - share) / trials))


def f1_interval(overlap: Overlap, criticals: Pair) -> ConfidenceInterval:
    """Compute Wilson's interval of the Jaccard index J, which is a proportion, and map it to F1 = 2J / (1 + J)."""
    share = overlap.hits / overlap.union
    jaccard = wilson(share, overlap.union, criticals)
    lower, upper = (2 * bound / (1 + bound) for bound in (jaccard.lower, jaccard.upper))
    return ConfidenceInterval("wilson_jaccard", lower, upper, 2 * jaccard.se / (1 + share) ** 2)


def t_interval(name: str, value: float, se: float, dof: float, tails: Pair, error: float = 0.0) -> ConfidenceInterval:
    return plus_minus(name, value, se, (t_critical(tails[0], dof), t_critical(tails[1], dof)), error)


def design_effect(order: OrderStatistics, q: float, block: int | None) -> float:
    """Return how many times clusters or blocks multiply the variance of the share of values below the q-quantile."""
    count, below = len(order.ascending), round(q * len(order.ascending))
    if not 0 < below < count:
        return 1.0
    groups = order.units // (block or 1)
    sizes = np.bincount(groups)
    shifts = (np.bincount(groups[:below], minlength=len(sizes)) - sizes * below / count) / np.maximum(count - sizes, 1)
    return max(1.0, float(np.square(shifts).sum()) * count**3 / (below * (count - below)))


def order_statistic_interval(order: OrderStatistics, criticals: Pair, effect: float = 1.0) -> ConfidenceInterval:
    """Compute a quantile's distribution-free interval. The number of values below the true quantile is binomial.

    With a design `effect`, that many values count as one, which gives Woodruff's interval.
    """
    count, q = len(order.ascending), order.q
    sd = math.sqrt(effect * count * q * (1 - q))
    skew = effect * (1 - 2 * q) / 6
    places = [count * q - 0.5 + z * sd + skew * (z * z - 1) for z in (-criticals[0], criticals[1])]
    lower, upper = np.interp(places, np.arange(count), order.ascending).tolist()
    return ConfidenceInterval("ranks", lower, upper, 0.0, at_extreme=places[0] < 0 or places[1] > count - 1)


def skewed_near_limit(interval: ConfidenceInterval, value: float, bounds: Pair) -> ConfidenceInterval:
    """Move a symmetric interval to the log or logit scale, and keep whichever bound is the further out.

    A quantity that is squeezed against the end of its range has a long tail on the other side.
    """
    low, high = bounds
    if not low < value < high or (math.isinf(low) and math.isinf(high)):
        return interval
    slope = 1 / (value - low) + 1 / (high - value)
    bend = 1 / (high - value) / slope  # 0 on the log scale from below, 1 on that from above

    def reach(distance: float, bend: float) -> float:
        growth = math.expm1(min(distance * slope, 50.0))
        curved = growth / (slope * (1 + bend * growth))
        # A slight bend is ignored, and a steep one is capped: over two or three clusters it would reach absurdly far.
        return min(curved, 3 * distance) if curved > 1.05 * distance else distance

    down, up = reach(value - interval.lower, 1 - bend), reach(interval.upper - value, bend)
    return replace(interval, lower=value - down, upper=value + up)


def effective_trials(share: float, se: float, assumed: float, items: float) -> float:
    """Return a share's effective sample size: what its variance implies, but nearer `assumed` if errors are few.

    A sample that happens to lack the hard cases has both too good a value and too small a variance.
    """
    variance = share * (1 - share)
    return (1 + items * variance) / (1 / assumed + items * se**2)


def auc_trials(classes: TwoClasses) -> float:
    return min(classes.sizes) / _AUC_SHAPE


def delong_interval(auc: float, placements: Placements, criticals: Pair) -> ConfidenceInterval:
    return plus_minus("delong", auc, math.sqrt(sum(_delong_variances(placements))), criticals).clipped((0.0, 1.0))


def _delong_variances(placements: Placements) -> list[float]:
    return [float(side.var(ddof=1)) / len(side) for side in (placements.positives, placements.negatives)]


def auc_interval(auc: float, placements: Placements, tails: Pair) -> ConfidenceInterval:
    """Compute DeLong's interval on the logit scale, with Welch's t towards 0.5 and a score bound for few errors."""
    sizes, variances = placements.sizes, _delong_variances(placements)
    se = math.sqrt(sum(variances))
    zs = (normal_critical(tails[0]), normal_critical(tails[1]))
    interval = ConfidenceInterval("logit_delong", auc, auc, se)
    if se > 0 and 0 < auc < 1:
        dof = se**4 / sum(variance**2 / (size - 1) for variance, size in zip(variances, sizes, strict=True))
        down, up = (t_critical(tails[0], dof), zs[1]) if auc >= 0.5 else (zs[0], t_critical(tails[1], dof))
        logit = plus_minus("", math.log(auc / (1 - auc)), se / (auc * (1 - auc)), (down, up))
        interval = ConfidenceInterval("logit_delong", _expit(logit.lower), _expit(logit.upper), se)
    if se and min(sizes) * auc * (1 - auc) >= FEW_ERRORS:
        return interval
    score = wilson(auc, effective_trials(auc, se, auc_trials(placements), min(sizes)), zs)
    return extended_towards_half(interval, score, auc, "delong_score_hull")


def extended_towards_half(
    interval: ConfidenceInterval, score: ConfidenceInterval, share: float, name: str, half: float = 0.5
) -> ConfidenceInterval:
    """Take the score interval's bound on the side of one half, if that reaches further."""
    lower, upper = score.lower if share >= half else share, score.upper if share <= half else share
    if lower < min(interval.lower, share) or upper > max(interval.upper, share):
        return interval.hull(replace(score, lower=lower, upper=upper), name)
    return interval


def _expit(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)
