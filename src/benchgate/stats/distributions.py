"""Compute tails and critical values of the normal and t distributions, and those of a plan's coverage.

Student's t is written out because importing scipy.special would add a fifth to a scoring job's start-up.
"""

import math
import sys
from functools import lru_cache
from statistics import NormalDist

from benchgate.plan.statistics import Coverage

_NORMAL = NormalDist()
_AS_GOOD_AS_NORMAL = 1e7


def normal_tail(z: float) -> float:
    """Return P(Z > z), accurately however small it is."""
    return 0.5 * math.erfc(z / math.sqrt(2))


def normal_density(z: float) -> float:
    return _NORMAL.pdf(z)


def normal_critical(tail: float) -> float:
    """Return the z that is exceeded with this probability."""
    return -_NORMAL.inv_cdf(tail)


def t_tail(t: float, dof: float) -> float:
    """Return P(T > t) for t ≥ 0."""
    if dof > _AS_GOOD_AS_NORMAL or t < 1e-100 or t > 1e100:
        return normal_tail(t)
    a, x, rest = dof / 2, dof / (dof + t * t), t * t / (dof + t * t)
    front = t * _t_density(t, dof)
    if x < (a + 1) / (a + 2.5):
        return front * _beta_fraction(a, 0.5, x) / dof
    return 0.5 - front * _beta_fraction(0.5, a, rest)


@lru_cache(maxsize=1024)
def t_critical(tail: float, dof: float) -> float:
    """Return the t that is exceeded with this probability, which is at most a half."""
    t = normal_critical(tail)
    if dof > _AS_GOOD_AS_NORMAL:
        return t
    t += (t**3 + t) / (4 * dof)
    # The tail is convex and the start lies below the answer, so Newton's steps never overshoot.
    for _ in range(200):
        step = (t_tail(t, dof) - tail) / _t_density(t, dof)
        t += step
        if step <= 1e-8 * t:
            break
    return t


def _t_density(t: float, dof: float) -> float:
    scale = math.lgamma((dof + 1) / 2) - math.lgamma(dof / 2) - math.log(dof * math.pi) / 2
    return math.exp(scale - (dof + 1) / 2 * math.log1p(t * t / dof))


def _beta_fraction(a: float, b: float, x: float) -> float:
    """Evaluate the continued fraction of the incomplete beta function, by Lentz's method."""
    c, d = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    value = d
    for m in range(1, 10_000):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            c, d = 1 + term / c, 1 / (1 + term * d)
            value *= c * d
        if abs(c * d - 1) < 1e-15:
            break
    return value


def tails(coverage: Coverage) -> tuple[float, float]:
    """Return how often the truth may lie below the interval, and how often above it."""
    if coverage.mode == "quantile":
        return coverage.p[0], 1 - coverage.p[1]
    tail = coverage.alpha / 2 if coverage.mode == "alpha" else max(normal_tail(coverage.k), sys.float_info.min)
    return tail, tail


def criticals(coverage: Coverage) -> tuple[float, float]:
    """Return how many standard errors a normal interval reaches down and up."""
    below, above = tails(coverage)
    return normal_critical(below), normal_critical(above)


def is_auto(coverage: Coverage) -> bool:
    """Tell whether benchgate chooses the method. `delong` names one only for AUC."""
    return coverage.mode == "quantile" and coverage.interval in ("auto", "delong")
