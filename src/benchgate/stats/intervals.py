"""Intervals from replicates, each with the Monte Carlo error of its bounds."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from benchgate.arrays import Floats
from benchgate.stats.student import normal_critical, normal_density, normal_tail

Pair = tuple[float, float]

_WINDOW = 0.5  # a quantile's slope is read this far to either side of it, in normal scores
_DEEPEST_SHIFT = 1.5  # BCa moves a bound at most this far, in normal scores; beyond it there are no replicates
_RAMP = 0.85  # half the width of the ramp that smooths the bias correction, in standard deviations
ROUNDING = 1e-12  # relative differences below this are floating-point noise


@dataclass(frozen=True)
class Interval:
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

    def stretched(self, value: float, factors: Pair) -> Self:
        down, up = factors
        return replace(
            self,
            lower=self.lower - (down - 1) * max(0.0, value - self.lower),
            upper=self.upper + (up - 1) * max(0.0, self.upper - value),
            errors=(down * self.errors[0], up * self.errors[1]),
            steps=(down * self.steps[0], up * self.steps[1]),
        )

    def joined(self, other: "Interval", name: str) -> Self:
        """The hull of the two. A bound that lies well inside the other's adds no Monte Carlo error."""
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
    """The defined replicates, in order of size."""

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
        """The Monte Carlo error of `sd`, as a share of it."""
        if not self.sd:
            return 0.0
        squares = np.square(self._scaled)
        kurtosis = float(np.square(squares).mean() / squares.mean() ** 2)
        return math.sqrt(max(0.0, kurtosis - 1) / (4 * len(squares)))

    def at(self, score: float) -> float:
        """The quantile that lies at this normal score."""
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
        """The gap to the next value, if values repeat around this quantile."""
        value, noise = self.ordered[round(normal_tail(-score) * (len(self.ordered) - 1))], 1e-9 * self.sd
        first, last = np.searchsorted(self.ordered, (value - noise, value + noise)).tolist()
        if last - first < 5:
            return 0.0
        return float(
            max(value - self.ordered[max(first - 1, 0)], self.ordered[min(last, len(self.ordered) - 1)] - value)
        )

    def share_below(self, value: float, ramp: float) -> float:
        """The share of replicates below a value, with partial credit for those within `ramp` of it."""
        first, last = np.searchsorted(self.ordered, (value - ramp, value + ramp)).tolist()
        partial = float((0.5 + (value - self.ordered[first:last]) / (2 * ramp)).sum())
        return float(first + partial) / len(self.ordered)


def around(name: str, value: float, se: float, multipliers: Pair, error: float = 0.0) -> Interval:
    """value ± multiplier·se, where `error` is the relative Monte Carlo error of se."""
    down, up = multipliers[0] * se, multipliers[1] * se
    return Interval(name, value - down, value + up, se, (down * error, up * error))


def percentile(replicates: Replicates, criticals: Pair) -> Interval:
    return _at_scores("percentile", replicates, (-criticals[0], criticals[1]), (0.0, 0.0))


def bca(replicates: Replicates, value: float, acceleration: float, criticals: Pair) -> Interval:
    """Efron's bias-corrected and accelerated interval.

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


def _at_scores(name: str, replicates: Replicates, scores: Pair, variances: Pair) -> Interval:
    low, high = scores
    if not replicates.sd:
        return Interval(name, replicates.at(0), replicates.at(0), 0.0)
    errors = (replicates.error_at(low, variances[0]), replicates.error_at(high, variances[1]))
    steps = (replicates.step_at(low), replicates.step_at(high))
    return Interval(name, replicates.at(low), replicates.at(high), replicates.sd, errors, steps)
