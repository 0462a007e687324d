"""What the jackknife knows of a statistic: its standard error, its skew, and how many units it really rests on."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Floats
from benchgate.stats.scheme import Scheme

_MOST_WAVES = 100


@dataclass(frozen=True, kw_only=True)
class Influence:
    """How one scheme's units bear on a statistic."""

    items: int
    groups: int  # the rows, clusters or blocks that hold those items
    effective: float  # how many groups of equal size would be as informative
    # The change in the value when each part of the scheme is left out: NaN for a part that holds none of the items,
    # and None if the jackknife does not apply.
    shifts: Floats | None = None


@dataclass(frozen=True, kw_only=True)
class Spread:
    se: float | None  # None if the jackknife does not apply
    dof: float
    acceleration: float = 0.0
    carriers: float = math.inf  # about how many units the variance comes from: a third of them, if they are normal
    persistence: float = 0.0  # the correlation of neighbouring blocks, less its standard error


def spread_of(influences: Mapping[Scheme, Influence]) -> Spread:
    """Schemes are independent, so their variances add, and their degrees of freedom pool by Satterthwaite's rule."""
    spreads = [_spread(scheme, influence) for scheme, influence in influences.items()]
    varying = [(spread.se, spread) for spread in spreads if spread.se]
    if any(spread.se is None for spread in spreads):
        return Spread(se=None, dof=min(spread.dof for spread in spreads))
    if len(varying) < 2:
        return varying[0][1] if varying else min(spreads, key=lambda spread: spread.dof)
    se = math.hypot(*(part for part, _ in varying))
    shares = [(part / se, spread) for part, spread in varying]
    return Spread(
        se=se,
        dof=1 / sum(share**4 / spread.dof for share, spread in shares),
        acceleration=sum(share**3 * spread.acceleration for share, spread in shares),
        carriers=1 / sum(share**4 / spread.carriers for share, spread in shares),
        persistence=max(spread.persistence for _, spread in shares),
    )


def _spread(scheme: Scheme, influence: Influence) -> Spread:
    dof = max(1.0, influence.effective - 1)
    if influence.shifts is None:
        return Spread(se=None, dof=dof)
    held = ~np.isnan(influence.shifts)
    centred = influence.shifts if held.all() else influence.shifts[held]
    count, size = len(centred), float(np.ptp(centred))
    if count < 2 or not size:
        return Spread(se=0.0 if count > 1 else None, dof=dof)
    centred = centred - centred.mean()
    centred /= size  # fourth powers of physical quantities could leave the range of a float
    variance, persistence = None, 0.0
    if scheme.block:
        step = max(1, round(len(held) * scheme.block / scheme.units))
        series, centred = centred, np.asarray(np.bincount(np.flatnonzero(held) // step, centred), np.float64)
        persistence = _persistence(centred)
        dof = min(_waves(influence.effective, persistence), count - 1)
        variance = (1 - 1 / count) ** 2 * _long_run_variance(series, dof)
    squares = centred * centred
    second = float(squares.sum())
    se = size * math.sqrt((1 - 1 / count) * second if variance is None else variance)
    if second < 1e-20:  # the rows vary, but every block has the same total
        return Spread(se=se, dof=dof)
    return Spread(
        se=se,
        dof=dof,
        acceleration=-float(np.einsum("i,i", squares, centred)) / (6 * second**1.5),
        carriers=second**2 / float(np.einsum("i,i", squares, squares)),
        persistence=persistence,
    )


def _persistence(blocks: Floats) -> float:
    correlation = float((blocks[1:] * blocks[:-1]).sum()) / max(float((blocks * blocks).sum()), 1e-20)
    return max(0.0, correlation - 1 / math.sqrt(len(blocks)))


def _waves(blocks: float, persistence: float) -> int:
    """How many of a series' slowest waves are slow enough to show its long-run variance.

    With fewer waves than blocks, dependence that outlasts a block still counts, at a small price in width.
    """
    waves = min(blocks - 1, 1.5 * blocks ** (2 / 3), _MOST_WAVES)
    if persistence:  # stay well below the frequency at which an AR(1) spectrum has fallen by half
        waves = min(waves, max(3, 0.2 * blocks * (1 - persistence) / math.sqrt(persistence)))
    return max(1, round(waves))


def _long_run_variance(series: Floats, waves: int) -> float:
    """The variance of a dependent series' sum, from cosine waves that each give it one degree of freedom."""
    orders = np.arange(1, waves + 1)
    spectrum = np.fft.rfft(series, 2 * len(series))[orders]
    amplitudes = (spectrum * np.exp(-0.5j * np.pi * orders / len(series))).real
    return 2 * float((amplitudes * amplitudes).mean())
