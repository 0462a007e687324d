"""Test a paired difference. Each test gives both its interval and its p-value, so that the two cannot disagree."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from benchgate.arrays import Floats
from benchgate.stats.distributions import normal_critical, normal_tail, t_critical, t_tail
from benchgate.stats.intervals import ConfidenceInterval, Pair
from benchgate.stats.roots import crossing
from benchgate.stats.statistic import Grain

_ENUMERATED = 14  # up to this many units every pattern of signs is tried, and beyond it as many random ones
_MOST_FLIPPED = 128  # more units than this are flipped in groups, which keeps the test exact
_EDGE = 1e-9  # the score is infinite at a difference of ±1
_FURTHEST_SCORE = 38.0  # the normal tail underflows beyond it


@dataclass(frozen=True, kw_only=True)
class PairedTest(ABC):
    name: str
    value: float
    se: float
    dof: float = math.inf
    grains: tuple[Grain, ...] = ()  # units on which the models happened to agree could have differed

    @abstractmethod
    def bound(self, tail: float, side: int) -> float:
        """Return the bound below (side −1) or above (+1) the value that the truth passes with this probability."""

    @abstractmethod
    def tail(self, null: float, side: int) -> float:
        """Return the one-sided p-value of a difference on that side of the value. It is the inverse of `bound`."""

    def interval(self, tails: Pair) -> ConfidenceInterval:
        return ConfidenceInterval(self.name, self.bound(tails[0], -1), self.bound(tails[1], 1), self.se)

    def _least_reach(self, tail: float, side: int) -> float:
        return max((_reach_by_counts(grain, -side * self.value, tail) for grain in self.grains), default=0.0)

    def _least_tail(self, null: float, side: int) -> float:
        distance = abs(null - self.value)
        return max((_tail_by_counts(grain, -side * self.value, distance) for grain in self.grains), default=0.0)


@dataclass(frozen=True, kw_only=True)
class StudentT(PairedTest):
    """Student's t, with allowances for what an observed standard error leaves out."""

    error: float = 0.0  # the relative Monte Carlo error of `se`
    skew: float = 0.0  # how fast the variance grows with the true difference. It only ever widens the interval
    skew_from: float = 0.0  # how far from the value it starts to
    continuity: float = 0.0  # added to both sides, for a difference that moves in steps
    bias: float = 0.0  # one bound also allows for the value less this

    def bound(self, tail: float, side: int) -> float:
        t = t_critical(tail, self.dof)
        lean = t * t * max(0.0, side * self.skew) / 2
        reach = t * self.se
        if lean and reach > self.skew_from:
            reach = lean + reach * math.sqrt((lean / reach) ** 2 + 1 - 2 * (lean / reach) * (self.skew_from / reach))
        return self.value + side * max(reach + self._offset(side), self._least_reach(tail, side))

    def tail(self, null: float, side: int) -> float:
        if (beyond := abs(null - self.value) - self._offset(side)) <= 0:
            return 0.5
        se = math.hypot(self.se, math.sqrt(max(0.0, side * self.skew)) * math.sqrt(max(0.0, beyond - self.skew_from)))
        return max(t_tail(beyond / se, self.dof) if se else 0.0, self._least_tail(null, side))

    def interval(self, tails: Pair) -> ConfidenceInterval:
        down, up = (self.error * self.se * t_critical(tail, self.dof) for tail in tails)
        return ConfidenceInterval(self.name, self.bound(tails[0], -1), self.bound(tails[1], 1), self.se, (down, up))

    def _offset(self, side: int) -> float:
        return self.continuity + max(0.0, -side * self.bias)


def _tail_by_counts(grain: Grain, lead: float, distance: float) -> float:
    """Return the least p-value that so few units can give to a null `distance` away. Zero lies `lead` that way.

    As far as zero it is the sign test's: each unit of the lead halves it. Further on, it is the chance that none of
    the units which differ the other way was drawn.
    """
    flipped = min(max(lead, 0.0), grain.span, distance)
    room = grain.span + min(lead, 0.0)
    if distance - flipped >= room:
        return 0.0
    return min(0.5, float((0.5 ** (flipped / grain.span) * (1 - (distance - flipped) / room)) ** grain.trials))


def _reach_by_counts(grain: Grain, lead: float, tail: float) -> float:
    """Invert `_tail_by_counts`."""
    halvings = -math.log2(tail) / grain.trials
    flipped = min(max(lead, 0.0), grain.span, halvings * grain.span)
    room = max(0.0, grain.span + min(lead, 0.0))
    return flipped + room * (1 - math.pow(0.5, halvings - flipped / grain.span))


@dataclass(frozen=True, kw_only=True)
class Shifted(PairedTest):
    """Another test, of a difference that a bias may have moved by up to `slack`: upwards, and downwards."""

    test: PairedTest
    slack: Pair

    def bound(self, tail: float, side: int) -> float:
        return self.test.bound(tail, side) + side * self.slack[side > 0]

    def tail(self, null: float, side: int) -> float:
        nearer = null - side * self.slack[side > 0]
        return self.test.tail(nearer, side) if side * (nearer - self.value) > 0 else 0.5

    def interval(self, tails: Pair) -> ConfidenceInterval:
        plain = self.test.interval(tails)
        return replace(plain, name=self.name, lower=plain.lower - self.slack[0], upper=plain.upper + self.slack[1])


@dataclass(frozen=True, kw_only=True)
class Tango(PairedTest):
    """Tango's (1998) score test of two shares. At zero it is McNemar's test."""

    wins: int
    losses: int
    trials: int

    def bound(self, tail: float, side: int) -> float:
        return tango(self.wins, self.losses, self.trials, side * normal_critical(tail))

    def tail(self, null: float, side: int) -> float:
        return normal_tail(abs(tango_score(self.wins, self.losses, self.trials, null))) if abs(null) < 1 else 0.0


def tango(wins: float, losses: float, trials: float, z: float) -> float:
    """Return Tango's bound on (wins − losses) / trials: the lower one for a negative z."""
    value, side, size = (wins - losses) / trials, math.copysign(1, z), abs(z)

    def excess(reach: float) -> float:
        return abs(tango_score(wins, losses, trials, value + side * reach)) - size if reach else -size

    room = 1 - side * value - _EDGE
    reach = crossing(excess, size * (math.sqrt(wins + losses) + size) / trials, room) if room > 0 else None
    return side if reach is None else value + side * reach


def likeliest_loss_rate(wins: float, losses: float, trials: float, null: float) -> float:
    """Estimate the rate of losses by maximum likelihood, given that wins outnumber them by the share `null`."""
    b = (2 * trials - wins + losses) * null - wins - losses
    return (math.sqrt(max(0.0, b * b + 8 * trials * losses * null * (1 - null))) - b) / (4 * trials)


def tango_score(wins: float, losses: float, trials: float, null: float) -> float:
    lost = likeliest_loss_rate(wins, losses, trials, null)
    excess, variance = wins - losses - trials * null, trials * (2 * lost + null * (1 - null))
    return excess / math.sqrt(variance) if variance > 0 else math.inf if excess else 0.0


@dataclass(frozen=True, kw_only=True)
class SignFlip(PairedTest):
    """The sign-flip test of a mean, which is exact if each unit's difference is symmetric about the truth.

    Flipping a subset of the units takes the total past the observed one just when that subset's mean lies beyond the
    null. So the bounds are order statistics of the subsets' means (Hartigan 1969). Differences that are mostly zero
    are symmetric about nothing else, so away from zero it is the grains that keep a margin honest.
    """

    totals: Floats  # by unit
    sizes: Floats
    seed: int
    noise: float  # differences below this are rounding errors

    @cached_property
    def _means(self) -> Floats:
        group = np.arange(len(self.sizes)) % _MOST_FLIPPED
        subsets = _subsets(int(group.max()) + 1, self.seed)
        totals, sizes = (np.einsum("ij,j", subsets, np.bincount(group, each)) for each in (self.totals, self.sizes))
        means: Floats = np.sort(totals / sizes)
        return np.where(np.abs(means) <= self.noise, 0.0, means)

    def bound(self, tail: float, side: int) -> float:
        rank = math.ceil(tail * (len(self._means) + 1)) - 1
        flipped = float(self._means[rank - 1 if side < 0 else -rank]) if rank else side * math.inf
        return (min if side < 0 else max)(flipped, self.value + side * self._least_reach(tail, side))

    def tail(self, null: float, side: int) -> float:
        beyond = int(np.count_nonzero(side * self._means >= side * null))
        return max((1 + beyond) / (len(self._means) + 1), self._least_tail(null, side))


@lru_cache(maxsize=2)
def _subsets(units: int, seed: int) -> Floats:
    """Return a row of zeros and ones for each subset, the empty one aside."""
    if units <= _ENUMERATED:
        return (np.arange(1, 2**units)[:, None] >> np.arange(units) & 1).astype(np.float64)
    words = np.random.PCG64(seed).random_raw((2**_ENUMERATED - 1, _MOST_FLIPPED // 64)).astype("<u8")
    chosen = np.unpackbits(words.view(np.uint8), axis=1, count=units)
    return np.asarray(chosen[chosen.any(axis=1)], np.float64)


@dataclass(frozen=True, kw_only=True)
class Inverted(PairedTest):
    """The test that a bootstrap interval implies. Where replicates run out, the bound goes on as Student's t would."""

    method: Callable[[Pair], ConfidenceInterval]
    least: float  # the smallest tail that the replicates resolve

    def interval(self, tails: Pair) -> ConfidenceInterval:
        return self.method(tails) if min(tails) >= self.least else super().interval(tails)

    def bound(self, tail: float, side: int) -> float:
        resolved = max(tail, self.least)
        interval = self.method((resolved, resolved))
        bound = min(interval.lower, self.value) if side < 0 else max(interval.upper, self.value)
        if tail == resolved:
            return bound
        reached = t_critical(resolved, self.dof)
        return bound + side * max(abs(bound - self.value) / reached, self.se) * (t_critical(tail, self.dof) - reached)

    def tail(self, null: float, side: int) -> float:
        excluded, held = 0.0, 1.0  # normal scores
        while side * (self.bound(normal_tail(held), side) - null) < 0:
            if held > _FURTHEST_SCORE / 2:
                return normal_tail(held)
            excluded, held = held, 2 * held
        for _ in range(20):
            middle = (excluded + held) / 2
            if side * (self.bound(normal_tail(middle), side) - null) < 0:
                excluded = middle
            else:
                held = middle
        return normal_tail(excluded)
