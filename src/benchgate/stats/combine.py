"""Propagate uncertainty to differences and aggregates of samples, from the replicates that they already have.

Replicates understate some uncertainty: over few clusters, with rare classes, or when a model made no error at all. Each
part's interval allows for that, so an aggregate's percentile interval is widened by what its parts had to add.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from benchgate.arrays import Floats
from benchgate.plan.statistics import Coverage
from benchgate.stats.convergence import FIRST_REPLICATES, Convergence, schedule
from benchgate.stats.diagnostics import PointEstimate
from benchgate.stats.distributions import criticals, is_auto, t_critical, tails
from benchgate.stats.estimate import Estimate
from benchgate.stats.intervals import ConfidenceInterval, Pair, Replicates, percentile
from benchgate.stats.jackknife import Influence, spread_of
from benchgate.stats.methods import declared_interval, paired_interval
from benchgate.stats.sample import Sample, exact_sample, finished_sample
from benchgate.stats.scheme import Scheme, Settings

_NOTABLE_EXCESS = 1.1
_NOTABLE_BIAS = 0.2  # in standard deviations
_UNBOUNDED = (-math.inf, math.inf)
_NO_VALUE = "a part is undefined: "
_NO_INTERVAL = "a part has no interval: "


@dataclass(frozen=True)
class Widening:
    excess: Pair  # added in quadrature to each side
    shift: float  # how far the value would move if the parts' biases were real. One bound allows for that

    def interval(self, point: PointEstimate, coverage: Coverage, replicates: Replicates) -> ConfidenceInterval:
        plain, value = percentile(replicates, criticals(coverage)), point.value
        if not any(self.excess) and not self.shift:
            return plain
        lower = min(value - math.hypot(max(0.0, value - plain.lower), self.excess[0]), plain.lower + self.shift)
        upper = max(value + math.hypot(max(0.0, plain.upper - value), self.excess[1]), plain.upper + self.shift)
        return replace(plain, name="widened_percentile", lower=lower, upper=upper).clipped(point.bounds)


class Aggregate:
    """Evaluate a function of samples that all have a value."""

    def __init__(self, parts: Sequence[Sample], function: Callable[..., Floats]) -> None:
        self.parts = parts
        self._function = function
        self.values = np.array([part.estimate.value for part in parts], np.float64)
        self.value = float(self.apply([None] * len(parts), 1)[0])

    def apply(self, columns: Sequence[Floats | None], length: int) -> Floats:
        """Apply the function to these columns, with a part's value in place of None."""
        arguments = [
            np.full(length, value) if column is None else column[:length]
            for value, column in zip(self.values, columns, strict=True)
        ]
        result = np.empty(length)
        with np.errstate(all="ignore"):
            result[:] = self._function(*arguments)
        result[np.isinf(result)] = np.nan
        return result

    def effects(self, targets: Floats) -> Floats:
        """Return the change in the result when one part alone moves to each of its targets, as (parts, targets)."""
        count, each = targets.shape
        columns = np.repeat(self.values[:, None], count * each, axis=1).reshape(count, count, each)
        columns[np.arange(count), np.arange(count)] = targets
        moved = self.apply(list(columns.reshape(count, -1)), count * each)
        return np.nan_to_num(moved - self.value).reshape(count, each)

    def slopes(self) -> Floats:
        """Return the result's slope in each part, across that part's interval."""
        ends = np.array([(part.estimate.lower, part.estimate.upper) for part in self.parts], np.float64)
        rise, run = np.diff(self.effects(ends))[:, 0], np.diff(ends)[:, 0]
        return np.divide(rise, run, out=np.zeros(len(run)), where=run > 0)

    def debiased(self, count: int, coverage: Coverage) -> tuple[Floats, Widening]:
        """Return the replicates without the parts' biases, which would add up, and how to widen their interval."""
        columns: list[Floats | None] = []
        corrected = []
        for part, value in zip(self.parts, self.values, strict=True):
            first = Replicates(part.replicates[:FIRST_REPLICATES])
            bias = float(first.ordered.mean()) - value if first.sd else 0.0
            if abs(bias) <= _NOTABLE_BIAS * first.sd:
                bias = 0.0
            replicates = np.clip(part.replicates - bias, *part.bounds) if bias else part.replicates
            columns.append(replicates if part.influences else None)
            corrected.append(np.clip([value - bias], *part.bounds) if bias else None)
        shift = float(np.nan_to_num(self.apply(corrected, 1)[0] - self.value))
        return self.apply(columns, count), Widening(self._excess(columns, coverage), shift)

    def _excess(self, columns: Sequence[Floats | None], coverage: Coverage) -> Pair:
        """Measure how far the parts' intervals reach beyond their replicates, on either side of the result."""
        targets = np.repeat(self.values[:, None], 4, axis=1)
        count = min(FIRST_REPLICATES, *(len(column) for column in columns if column is not None))
        scores = np.zeros((len(self.parts), count))
        for row, (part, column) in enumerate(zip(self.parts, columns, strict=True)):
            if column is not None and (first := Replicates(column[:count])).undefined < count - 1:
                targets[row] = _own_and_percentile_bounds(part, first, coverage)
                if first.sd:
                    scores[row] = np.nan_to_num((column[:count] - first.ordered.mean()) / first.sd)
        effects = self.effects(targets)
        own, raw = effects[:, :2], effects[:, 2:]
        signs = np.sign(own[:, 1] - own[:, 0])
        sides = []
        for side in (-1, 1):
            wanted, reached = (np.maximum(0, (side * each).max(axis=1)) for each in (own, raw))
            extra = signs * np.sqrt(np.maximum(0, wanted**2 - reached**2))
            # Excesses are as correlated as the replicates are, and independent where those do not vary.
            linked = np.square((extra[:, None] * scores).sum(axis=0)).mean()
            sides.append(math.sqrt(linked + np.square(extra[~scores.any(axis=1)]).sum()))
        return sides[0], sides[1]


def _own_and_percentile_bounds(part: Sample, replicates: Replicates, coverage: Coverage) -> list[float]:
    """Return the bounds of the part's own interval at this coverage, and then those of its replicates."""
    estimate = part.before_budget or part.estimate
    value, lower, upper = np.array([estimate.value, estimate.lower, estimate.upper], np.float64).tolist()
    wanted, declared = criticals(coverage), criticals(Coverage(**estimate.coverage))
    raw = percentile(replicates, wanted)
    down, up = (value - lower) * wanted[0] / declared[0], (upper - value) * wanted[1] / declared[1]
    if down <= _NOTABLE_EXCESS * (value - raw.lower) and up <= _NOTABLE_EXCESS * (raw.upper - value):
        return [raw.lower, raw.upper] * 2
    return [max(value - down, part.bounds[0]), min(value + up, part.bounds[1]), raw.lower, raw.upper]


def combine(
    parts: Sequence[Sample],
    function: Callable[..., Floats],
    settings: Settings,
    *,
    bounds: Pair = _UNBOUNDED,
    paired: bool | None = None,
) -> Sample:
    """Return the sample of `function`, which gets one array for each part and works element by element.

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
        point = PointEstimate(value=aggregate.value, bounds=bounds, influences=influences, spread=spread, paired=paired)
        sample = _resampled(start, point, aggregate, settings)
    else:
        sample = exact_sample(start, bounds)
    budgets = np.array([part.estimate.details.get("budget_se", 0.0) for part in parts])
    if paired or not budgets.any():
        return sample
    return add_budget(sample, float(np.square(aggregate.slopes() * budgets).sum()), settings)


def _counts(parts: Sequence[Sample]) -> dict[Scheme, tuple[int, int]]:
    """Count each scheme's items and groups once, however many parts share them."""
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
    """Jackknife the result over one scheme, while the other schemes stay whole."""
    found = {place: part.influences[scheme] for place, part in enumerate(aggregate.parts) if scheme in part.influences}
    terms = {
        term: _propagated({place: own.terms[term] for place, own in found.items() if term in own.terms}, aggregate)
        for term in dict.fromkeys(term for own in found.values() for term in own.terms)
    }
    return replace(_propagated(found, aggregate), terms=terms)


def _propagated(found: Mapping[int, Influence], aggregate: Aggregate) -> Influence:
    """Turn the shifts of the parts at these places into those of the result."""
    counts = Influence(
        items=max(influence.items for influence in found.values()),
        groups=max(influence.groups for influence in found.values()),
        effective=min(influence.effective for influence in found.values()),
    )
    known = {place: influence.shifts for place, influence in found.items() if influence.shifts is not None}
    if len(known) < len(found):
        return counts
    empty = np.isnan(list(known.values()))
    columns: list[Floats | None] = [None] * len(aggregate.parts)
    for (place, shifts), missing in zip(known.items(), empty, strict=True):
        columns[place] = aggregate.values[place] + np.where(missing, 0.0, shifts)
    shifts = aggregate.apply(columns, empty.shape[1]) - aggregate.value
    return counts if np.isnan(shifts).any() else replace(counts, shifts=np.where(empty.all(axis=0), np.nan, shifts))


def _is_paired(aggregate: Aggregate) -> bool:
    """Tell whether two parts of one kind, on the same units, move the result in opposite directions."""
    directions: dict[object, set[float]] = {}
    for part, slope in zip(aggregate.parts, aggregate.slopes(), strict=True):
        if slope:
            kind = (frozenset(part.influences), part.bounds, part.estimate.n)
            directions.setdefault(kind, set()).add(math.copysign(1, slope))
    return any(len(signs) == 2 for signs in directions.values())


def _resampled(start: Estimate, point: PointEstimate, aggregate: Aggregate, settings: Settings) -> Sample:
    parts, coverage = aggregate.parts, settings.coverage
    shared = min(len(part.replicates) for part in parts if part.influences)
    if not shared:
        raise ValueError("Only samples that were drawn with shared=True can be combined.")
    kept = values = aggregate.apply([part.replicates if part.influences else None for part in parts], shared)
    if not is_auto(coverage):
        method = partial(declared_interval, point, coverage)
    elif point.paired:
        method = partial(paired_interval, point, coverage)
    else:
        values, widening = aggregate.debiased(shared, coverage)
        method = partial(widening.interval, point, coverage)
    convergence = Convergence(method, settings.bootstrap.tolerance, point.bounds)
    for count in schedule(settings.bootstrap, shared):
        if not convergence.finished:
            convergence.update(values[:count])
    inherited = () if point.paired else tuple(part.approximate for part in parts)
    return finished_sample(start, replace(point, parts_approximate=inherited), convergence, kept)


def add_budget(sample: Sample, variance: float, settings: Settings) -> Sample:
    """Add a variance to u_c, and in quadrature to each side of the interval. The replicates stay as they are."""
    estimate, coverage = sample.estimate, settings.coverage
    value, lower, upper, se = estimate.value, estimate.lower, estimate.upper, estimate.se
    if variance <= 0 or value is None or lower is None or upper is None or se is None:
        return sample
    u = math.sqrt(variance)
    down, up = criticals(coverage)
    if coverage.mode == "k":
        down = up = coverage.k
    elif coverage.mode == "alpha" and sample.influences:
        down = up = t_critical(tails(coverage)[0], min(each.groups for each in sample.influences.values()) - 1)
    low, high = sample.bounds if coverage.mode == "quantile" else (-math.inf, math.inf)

    def widened(lower: float, upper: float) -> dict[str, float]:
        return {
            "lower": max(low, value - math.hypot(max(0.0, value - lower), down * u)),
            "upper": min(high, value + math.hypot(max(0.0, upper - value), up * u)),
        }

    bounds = widened(lower, upper)
    details = estimate.details | {"budget_se": math.hypot(u, estimate.details.get("budget_se", 0.0))}
    name = estimate.interval if sample.influences else "budget"
    return replace(
        sample,
        estimate=replace(
            estimate, lower=bounds["lower"], upper=bounds["upper"], se=math.hypot(se, u), interval=name, details=details
        ),
        trace=[replace(point, **widened(point.lower, point.upper)) for point in sample.trace],  # type: ignore[arg-type]
        before_budget=sample.before_budget or estimate,
    )
