"""Differences and aggregates of samples, by arithmetic on the replicates that they already have."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from benchgate.arrays import Floats
from benchgate.stats.aggregate import Aggregate
from benchgate.stats.basis import Basis
from benchgate.stats.budget import widen
from benchgate.stats.conclusion import concluded, exact
from benchgate.stats.convergence import Convergence, schedule
from benchgate.stats.estimate import Estimate
from benchgate.stats.influence import Influence, spread_of
from benchgate.stats.intervals import Pair
from benchgate.stats.level import is_auto
from benchgate.stats.rules import as_declared, paired_interval
from benchgate.stats.sample import Sample
from benchgate.stats.scheme import Scheme, Settings

_UNBOUNDED = (-math.inf, math.inf)
_NO_VALUE = "a part is undefined: "
_NO_INTERVAL = "a part has no interval: "


def combine(
    parts: Sequence[Sample],
    function: Callable[..., Floats],
    settings: Settings,
    *,
    bounds: Pair = _UNBOUNDED,
    paired: bool | None = None,
) -> Sample:
    """The sample of `function`, which gets one array for each part and works on them element by element.

    `paired` says that like quantities on the same units are set against each other, so that their biases and error
    budgets cancel. It is found from the function's slopes unless it is given.
    """
    start = _start(parts, settings)
    if undefined := next((part for part in parts if part.estimate.value is None), None):
        return Sample(estimate=replace(start, reason=_NO_VALUE + _reason(undefined)), bounds=bounds)
    aggregate = Aggregate(parts, function)
    if math.isnan(aggregate.value):
        return Sample(estimate=replace(start, reason="it is undefined for the values of its parts"), bounds=bounds)
    start = replace(start, value=aggregate.value)
    influences = {scheme: _influence(scheme, aggregate) for scheme in _counts(parts)}
    if lacking := next((part for part in parts if part.estimate.lower is None), None):
        reason = _NO_INTERVAL + _reason(lacking)
        return Sample(estimate=replace(start, reason=reason), bounds=bounds, influences=influences)
    paired = _is_paired(aggregate) if paired is None else paired
    if influences:
        spread = spread_of(influences)
        basis = Basis(value=aggregate.value, bounds=bounds, influences=influences, spread=spread, paired=paired)
        sample = _resampled(start, basis, aggregate, settings)
    else:
        sample = exact(start, bounds)
    budgets = np.array([part.estimate.details.get("budget_se", 0.0) for part in parts])
    if paired or not budgets.any():
        return sample
    return widen(sample, float(np.square(aggregate.slopes() * budgets).sum()), settings)


def _counts(parts: Sequence[Sample]) -> dict[Scheme, tuple[int, int]]:
    """The items and groups of each scheme, counted once however many parts share them."""
    counts: dict[Scheme, tuple[int, int]] = {}
    for part in parts:
        for scheme, influence in part.influences.items():
            counts[scheme] = max(counts.get(scheme, (0, 0)), (influence.items, influence.groups))
    return counts


def _start(parts: Sequence[Sample], settings: Settings) -> Estimate:
    counts = _counts(parts)
    sizes = list(counts.values()) or [max(((part.estimate.n, part.estimate.groups) for part in parts), default=(0, 0))]
    items, groups = map(sum, zip(*sizes, strict=True))
    warnings = []
    if len({scheme.stream for scheme in counts}) < len(counts):
        warnings.append("Its parts resample the same rows in different ways, so they are treated as independent.")
    return Estimate(value=None, n=items, groups=groups, coverage=settings.coverage.declared(), warnings=warnings)


def _reason(part: Sample) -> str:
    return (part.estimate.reason or "").removeprefix(_NO_VALUE).removeprefix(_NO_INTERVAL)


def _influence(scheme: Scheme, aggregate: Aggregate) -> Influence:
    """The result's jackknife over one scheme, while the other schemes stay whole."""
    found = {place: part.influences[scheme] for place, part in enumerate(aggregate.parts) if scheme in part.influences}
    census = Influence(
        items=max(influence.items for influence in found.values()),
        groups=max(influence.groups for influence in found.values()),
        effective=min(influence.effective for influence in found.values()),
    )
    known = {place: influence.shifts for place, influence in found.items() if influence.shifts is not None}
    if len(known) < len(found):
        return census
    empty = np.isnan(list(known.values()))
    columns: list[Floats | None] = [None] * len(aggregate.parts)
    for (place, shifts), missing in zip(known.items(), empty, strict=True):
        columns[place] = aggregate.values[place] + np.where(missing, 0.0, shifts)
    shifts = aggregate.apply(columns, empty.shape[1]) - aggregate.value
    return census if np.isnan(shifts).any() else replace(census, shifts=np.where(empty.all(axis=0), np.nan, shifts))


def _is_paired(aggregate: Aggregate) -> bool:
    """Whether two parts of one kind, on the same units, pull the result in opposite directions."""
    directions: dict[object, set[float]] = {}
    for part, slope in zip(aggregate.parts, aggregate.slopes(), strict=True):
        if slope:
            kind = (frozenset(part.influences), part.bounds, part.estimate.n)
            directions.setdefault(kind, set()).add(math.copysign(1, slope))
    return any(len(signs) == 2 for signs in directions.values())


def _resampled(start: Estimate, basis: Basis, aggregate: Aggregate, settings: Settings) -> Sample:
    parts, coverage = aggregate.parts, settings.coverage
    shared = min(len(part.replicates) for part in parts if part.influences)
    if not shared:
        raise ValueError("Only samples that were drawn with shared=True can be combined.")
    kept = values = aggregate.apply([part.replicates if part.influences else None for part in parts], shared)
    if not is_auto(coverage):
        rule = partial(as_declared, basis, coverage)
    elif basis.paired:
        rule = partial(paired_interval, basis, coverage)
    else:
        values, widening = aggregate.adjusted(shared, coverage)
        rule = partial(widening.interval, basis, coverage)
    convergence = Convergence(rule, settings.bootstrap.tolerance, basis.bounds)
    for count in schedule(settings.bootstrap, shared):
        if not convergence.finished:
            convergence.look(values[:count])
    inherited = () if basis.paired else tuple(part.approximate for part in parts)
    return concluded(start, replace(basis, parts_approximate=inherited), convergence, kept)
