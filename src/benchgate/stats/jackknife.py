"""Estimate a statistic's standard error, skew and degrees of freedom by leaving units out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Codes, Floats, Rows
from benchgate.stats.intervals import ROUNDING
from benchgate.stats.scheme import Scheme, Term
from benchgate.stats.statistic import LANES, Statistic, Weights
from benchgate.stats.terms import Error, design_error

_MOST_TERMS = 100
_ONE_BY_ONE = 1024  # the most units that are each a part of their own
_PARTS = 256  # beyond that: an eighth of the cost of 2,000 replicates, and the standard error to 4%


@dataclass(frozen=True, kw_only=True)
class Influence:
    """Record how one scheme's units affect a statistic."""

    items: int
    groups: int  # the rows, clusters or blocks that hold those items
    effective: float  # how many groups of equal size would be as informative
    # The change in the value when each part of the scheme is left out: NaN for a part that holds none of the items,
    # and None if the jackknife does not apply.
    shifts: Floats | None = None
    terms: Mapping[Term, "Influence"] = field(default_factory=dict)  # further jackknives that the design needs


@dataclass(frozen=True, kw_only=True)
class Spread:
    """Summarise a jackknife."""

    se: float | None  # None if the jackknife does not apply
    dof: float
    beyond_replicates: float = 0.0  # where there is no `se`, what the design's terms add to theirs in quadrature
    acceleration: float = 0.0
    bias: float = 0.0  # how far the value runs above the truth, on samples of this size
    contributors: float = math.inf  # about how many units the variance comes from: a third of them, if they are normal
    autocorrelation: float = 0.0  # the correlation of neighbouring blocks, less its standard error
    design: Mapping[str, float] = field(default_factory=dict)  # what planning a larger test set must know of its terms


def spread_of(influences: Mapping[Scheme, Influence]) -> Spread:
    """Pool independent schemes: add their variances, and combine degrees of freedom by Satterthwaite's rule."""
    if any(influence.terms for influence in influences.values()):
        return _with_terms(influences)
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
        contributors=1 / sum(share**4 / spread.contributors for share, spread in shares),
        autocorrelation=max(spread.autocorrelation for _, spread in shares),
    )


def _with_terms(influences: Mapping[Scheme, Influence]) -> Spread:
    """Take the standard error and the degrees of freedom from all the terms of the design."""
    plain = spread_of({scheme: replace(influence, terms={}) for scheme, influence in influences.items()})
    runs: dict[Term, Influence] = {}  # one model's runs serve all its tasks and splits, so their shifts add up
    measured: list[Spread] = []

    def error(scheme: Scheme, influence: Influence) -> Error:
        measured.append(spread := _spread(scheme, influence))
        return Error(spread.se or 0.0, spread.dof)

    schemes = []
    for scheme, influence in influences.items():
        terms = {term: error(term.scheme, part) for term, part in influence.terms.items()}
        schemes.append((error(scheme, influence), terms))
        for term, part in influence.terms.items():
            if term.role == "runs" and part.shifts is not None:
                earlier = runs[term].shifts if term in runs else None
                runs[term] = part if earlier is None else replace(part, shifts=earlier + part.shifts)
    is_partial = any(spread.se is None for spread in measured)  # as where a quantile joins an aggregate
    between = [error(term.scheme, part) for term, part in runs.items()]
    se, dof = design_error(schemes, between)
    if is_partial:
        beyond = math.sqrt(max(0.0, se**2 - sum(own.se**2 for own, _ in schemes)))
        return Spread(se=None, dof=min(plain.dof, dof), beyond_replicates=beyond)
    roles = {term.role for _, terms in schemes for term in terms}
    cells = [own.se for own, terms in schemes if any(term.role == "margin" for term in terms)]
    design: dict[str, float] = {"crossed": True, "cells_se": math.hypot(*cells)} if cells else {}
    if roles & {"runs", "folds"}:
        design["runs_se"] = math.hypot(*(each.se for each in between))
    return Spread(
        se=se,
        dof=dof,
        bias=plain.bias,
        contributors=plain.contributors * (se / plain.se) ** 2 if se and plain.se else math.inf,
        autocorrelation=max(spread.autocorrelation for spread in measured),
        design=design,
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
    bias = 0.0 if scheme.block else (count - 1) * float(centred.mean())
    centred = centred - centred.mean()
    centred /= size  # fourth powers of physical quantities could leave the range of a float
    variance, autocorrelation = None, 0.0
    if scheme.block:
        step = max(1, round(len(held) * scheme.block / scheme.units))
        series, centred = centred, np.asarray(np.bincount(np.flatnonzero(held) // step, centred), np.float64)
        autocorrelation = _autocorrelation(centred)
        dof = min(_cosine_terms(influence.effective, autocorrelation), count - 1)
        variance = (1 - 1 / count) ** 2 * _long_run_variance(series, dof)
    squares = centred * centred
    second = float(squares.sum())
    se = size * math.sqrt((1 - 1 / count) * second if variance is None else variance)
    if second < 1e-20:  # the rows vary, but every block has the same total
        return Spread(se=se, dof=dof)
    return Spread(
        se=se,
        dof=dof,
        bias=bias,
        acceleration=-float(np.einsum("i,i", squares, centred)) / (6 * second**1.5),
        contributors=second**2 / float(np.einsum("i,i", squares, squares)),
        autocorrelation=autocorrelation,
    )


def _autocorrelation(blocks: Floats) -> float:
    correlation = float((blocks[1:] * blocks[:-1]).sum()) / max(float((blocks * blocks).sum()), 1e-20)
    return max(0.0, correlation - 1 / math.sqrt(len(blocks)))


def _cosine_terms(blocks: float, autocorrelation: float) -> int:
    """Choose how many low-frequency cosine terms estimate a series' long-run variance.

    With fewer terms than blocks, dependence that outlasts a block still counts, at a small price in width.
    """
    terms = min(blocks - 1, 1.5 * blocks ** (2 / 3), _MOST_TERMS)
    if autocorrelation:  # stay well below the frequency at which an AR(1) spectrum has fallen by half
        terms = min(terms, max(3, 0.2 * blocks * (1 - autocorrelation) / math.sqrt(autocorrelation)))
    return max(1, round(terms))


def _long_run_variance(series: Floats, terms: int) -> float:
    """Estimate the variance of a dependent series' sum from cosine terms, each worth one degree of freedom."""
    orders = np.arange(1, terms + 1)
    spectrum = np.fft.rfft(series, 2 * len(series))[orders]
    amplitudes = (spectrum * np.exp(-0.5j * np.pi * orders / len(series))).real
    return 2 * float((amplitudes * amplitudes).mean())


class Jackknife:
    """Divide a scheme's units into parts to leave out. All statistics share them, so their shifts can be combined."""

    def __init__(self, scheme: Scheme) -> None:
        self._scheme = scheme
        self._count = scheme.units if scheme.units <= _ONE_BY_ONE else _PARTS
        if scheme.block:  # runs of rows, short enough to follow the dependence between blocks
            self._count = min(scheme.units, 2 * _PARTS, 8 * math.ceil(scheme.units / scheme.block))
        self.batches = math.ceil(self._count / LANES)

    @cached_property
    def _part_of(self) -> Rows:
        units = np.arange(self._scheme.units)
        if self._scheme.block or self._count == self._scheme.units:
            return units * self._count // self._scheme.units
        # Scrambled, because a regular pattern could line up with the data and hide its variance.
        bits = units.astype(np.uint64) + np.uint64(self._scheme.key)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            bits = (bits ^ (bits >> 31)) * np.uint64(multiplier)
        return (bits >> 40).astype(np.int64) % self._count

    def fill(self, batch: int, out: Weights) -> None:
        """Fill `out` with ones, except that each lane leaves out one part."""
        out.fill(1)
        units = np.flatnonzero(self._part_of // LANES == batch)
        out[units, self._part_of[units] % LANES] = 0

    def count_units(self, units: Codes, weights: Floats | None = None) -> Influence:
        """Count what a statistic touches, which under a slice or an exclusion is not the whole scheme."""
        if not self._scheme.grouped and weights is None:
            touched = np.zeros(self._scheme.units, np.bool_)
            touched[units] = True
            groups = int(np.count_nonzero(touched))
            return Influence(items=len(units), groups=groups, effective=groups)
        sizes = np.bincount(units // (self._scheme.block or 1), weights)
        effective = float(sizes.sum()) ** 2 / (float((sizes * sizes).sum()) or 1.0)  # Kish's
        return Influence(items=len(units), groups=int(np.count_nonzero(sizes)), effective=effective)

    def by_shortcut(self, statistic: Statistic, value: float, counts: Influence) -> tuple[Influence, Spread] | None:
        """Use the statistic's own leave-one-out formula, if it has one and items are the units."""
        if self._scheme.clustered or (not self._scheme.block and counts.groups < counts.items):
            return None
        if (left_out := statistic.leave_one_out()) is None:
            return None
        return self.by_items(statistic.units, counts, left_out - value)

    def by_items(self, units: Codes, counts: Influence, shifts: Floats) -> tuple[Influence, Spread]:
        """Use the change in the value when each item is left out."""
        parts = self._part_of[units]
        influence = self._influence(counts, parts, np.bincount(parts, shifts, self._count))
        finest = influence if self._scheme.block or influence.shifts is None else replace(counts, shifts=shifts)
        return influence, spread_of({self._scheme: finest})

    def by_parts(self, units: Codes, value: float, counts: Influence, left_out: Floats) -> tuple[Influence, Spread]:
        """Use the statistic's values under all batches of `fill`."""
        shifts = left_out[: self._count] - value
        if (np.abs(shifts) <= ROUNDING * abs(value)).all():  # as when weights are summed in another order
            shifts = np.zeros(self._count)
        influence = self._influence(counts, self._part_of[units], shifts)
        return influence, spread_of({self._scheme: influence})

    def _influence(self, counts: Influence, parts: Rows, shifts: NDArray[Any]) -> Influence:
        held = np.zeros(self._count, np.bool_)
        held[parts] = True
        return replace(counts, shifts=np.where(held, shifts, np.nan)) if np.isfinite(shifts[held]).all() else counts
