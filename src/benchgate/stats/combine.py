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
from benchgate.stats.diagnostics import PointEstimate, notable
from benchgate.stats.distributions import criticals, is_auto, t_critical, tails
from benchgate.stats.estimate import Estimate
from benchgate.stats.intervals import ConfidenceInterval, Pair, Replicates, percentile, t_interval
from benchgate.stats.jackknife import Influence, spread_of
from benchgate.stats.methods import declared_interval, paired_interval, with_bias
from benchgate.stats.sample import Sample, exact_sample, finished_sample
from benchgate.stats.scheme import Scheme, Settings
from benchgate.stats.statistic import Grain

_NOTABLE_EXCESS = 1.1
_RECENTRED_BIAS = 0.2  # of replicates, in standard deviations of the result
_UNBOUNDED = (-math.inf, math.inf)
_NO_VALUE = "a part is undefined: "
_NO_INTERVAL = "a part has no interval: "


@dataclass(frozen=True)
class Additive:
    """A function that is a constant plus a term for each `width` neighbouring parts.

    Each dataset's jackknife moves only its own tasks' terms, so a suite of many need not evaluate them all each time.
    """

    whole: Callable[..., Floats]
    term: Callable[..., Floats]  # of its index and its parts
    width: int = 1

    def __call__(self, *values: Floats) -> Floats:
        return self.whole(*values)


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

    def shifts(self, columns: Mapping[int, Floats], length: int) -> Floats:
        """Return the change in the result when the parts at these places move to these columns."""
        function = self._function
        if not isinstance(function, Additive) or len(columns) == len(self.parts):
            return self.apply([columns.get(place) for place in range(len(self.parts))], length) - self.value
        changes = []
        for index in {place // function.width for place in columns}:
            places = range(index * function.width, (index + 1) * function.width)
            still = {place: np.full(length, self.values[place]) for place in places}
            with np.errstate(all="ignore"):
                moved = function.term(index, *(columns.get(place, still[place]) for place in places))
                changes.append(moved - function.term(index, *still.values()))
        # Rounded as the whole would be, and in no order of the parts'.
        result: Floats = self.value + np.sort(changes, axis=0).sum(axis=0)
        return np.where(np.isinf(result), np.nan, result) - self.value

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

    def bias(self) -> float:
        """Return how far the parts' biases move the result. They add up, where their noise averages out."""
        corrected = [
            np.clip([value - part.bias], *part.bounds) for part, value in zip(self.parts, self.values, strict=True)
        ]
        return float(np.nan_to_num(self.value - self.apply(corrected, 1)[0]))

    def grain(self) -> Grain | None:
        """Return the coarsest of the parts' grains, on the scale of the result."""
        if not any(part.grain for part in self.parts):
            return None
        grains = [
            Grain(abs(float(slope)) * part.grain.span, part.grain.trials)
            for part, slope in zip(self.parts, self.slopes(), strict=True)
            if part.grain and slope
        ]
        return max(grains, key=Grain.reach, default=None)

    def replicates(self, columns: Sequence[Floats | None] | None = None) -> Floats:
        """Apply the function to as many replicates as all parts have."""
        count = min(len(part.replicates) for part in self.parts if part.influences)
        if not count:
            raise ValueError("Only samples that were drawn with shared=True can be combined.")
        return self.apply(columns or [part.replicates if part.influences else None for part in self.parts], count)

    def recentred(self) -> list[Floats | None]:
        """Return each part's replicates, centred on its value if they stray enough to matter once they add up."""
        columns: list[Floats | None] = []
        for part, value in zip(self.parts, self.values, strict=True):
            first = Replicates(part.replicates[:FIRST_REPLICATES])
            bias = float(first.ordered.mean()) - value if first.sd else 0.0
            strays = abs(bias) * math.sqrt(len(self.parts)) > _RECENTRED_BIAS * first.sd
            replicates = np.clip(part.replicates - bias, *part.bounds) if strays else part.replicates
            columns.append(replicates if part.influences else None)
        return columns

    def excess_over_t(self, dof: float, coverage: Coverage) -> Pair:
        """Measure the furthest that any one part's interval reaches beyond Student's t, on either side of the result.

        The parts' allowances for few groups are not added up, since their degrees of freedom pool into `dof`.
        """
        targets, scales = np.repeat(self.values[:, None], 4, axis=1), np.ones(len(self.parts))
        tail = min(tails(coverage))
        for row, part in enumerate(self.parts):
            if part.influences:
                own = spread_of(part.influences)
                plain = t_interval("", self.values[row], own.se or 0.0, own.dof, tails(coverage))
                targets[row] = (*_own_bounds(part, coverage), plain.lower, plain.upper)
                if own.se:  # skew moves a bound by the square of the critical value
                    scales[row] = min(1.0, t_critical(tail, dof) / t_critical(tail, own.dof)) ** 1.5
        effects = self.effects(targets)
        below, above = (float((scales * _beyond(effects, side)).max()) for side in (-1, 1))
        noise = 1e-6 * float(np.abs(effects).max())
        return below if below > noise else 0.0, above if above > noise else 0.0

    def excess_over_replicates(self, columns: Sequence[Floats | None], coverage: Coverage) -> Pair:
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
        signs = np.sign(effects[:, 1] - effects[:, 0])
        sides = []
        for side in (-1, 1):
            extra = signs * _beyond(effects, side)
            # Excesses are as correlated as the replicates are, and independent where those do not vary.
            linked = np.square((extra[:, None] * scores).sum(axis=0)).mean()
            sides.append(math.sqrt(linked + np.square(extra[~scores.any(axis=1)]).sum()))
        return sides[0], sides[1]


def _beyond(effects: Floats, side: int) -> Floats:
    """Return what each part's own bounds (the first two columns) add in quadrature to its plain ones (the others)."""
    wanted, reached = (np.maximum(0, (side * each).max(axis=1)) for each in (effects[:, :2], effects[:, 2:]))
    beyond: Floats = np.sqrt(np.maximum(0, wanted**2 - reached**2))
    return beyond


def _own_bounds(part: Sample, coverage: Coverage) -> Pair:
    """Return the part's own interval at this coverage, less any allowance for bias, which the aggregate makes anew."""
    estimate = part.before_budget or part.estimate
    value, lower, upper = np.array([estimate.value, estimate.lower, estimate.upper], np.float64).tolist()
    bias = part.bias if (estimate.interval or "").startswith("bias_corrected") else 0.0
    wanted, declared = criticals(coverage), criticals(Coverage(**estimate.coverage))
    down = max(0.0, value - lower - max(0.0, bias)) * wanted[0] / declared[0]
    up = max(0.0, upper - value + min(0.0, bias)) * wanted[1] / declared[1]
    return max(value - down, part.bounds[0]), min(value + up, part.bounds[1])


def _own_and_percentile_bounds(part: Sample, replicates: Replicates, coverage: Coverage) -> list[float]:
    value, raw = part.estimate.value or 0.0, percentile(replicates, criticals(coverage))
    lower, upper = _own_bounds(part, coverage)
    if value - lower <= _NOTABLE_EXCESS * (value - raw.lower) and upper - value <= _NOTABLE_EXCESS * (
        raw.upper - value
    ):
        return [raw.lower, raw.upper] * 2
    return [lower, upper, raw.lower, raw.upper]


@dataclass(frozen=True)
class Joint:
    """Hold a function of samples that has a value and sampling error, and awaits its interval."""

    start: Estimate
    point: PointEstimate
    aggregate: Aggregate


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
    budgets cancel. It is found from the function's slopes unless it is given. A plain difference between two models
    belongs to `difference`, which also tests it.
    """
    joint = joint_of(parts, function, settings, bounds=bounds, paired=paired)
    sample = _resampled(joint, settings) if isinstance(joint, Joint) else joint
    budgets = np.array([part.estimate.details.get("budget_se", 0.0) for part in parts])
    if sample.estimate.lower is None or not budgets.any():
        return sample
    aggregate = Aggregate(parts, function)
    if _is_paired(aggregate) if paired is None else paired:
        return sample
    return add_budget(sample, float(np.square(aggregate.slopes() * budgets).sum()), settings)


def joint_of(
    parts: Sequence[Sample], function: Callable[..., Floats], settings: Settings, *, bounds: Pair, paired: bool | None
) -> Joint | Sample:
    """Evaluate and jackknife the function. Return a finished sample if it is exact or can have no interval."""
    start = _start(parts, settings)
    if undefined := next((part for part in parts if part.estimate.value is None), None):
        return Sample(estimate=replace(start, reason=_NO_VALUE + _reason(undefined)), bounds=bounds)
    aggregate = Aggregate(parts, function)
    if math.isnan(aggregate.value):
        return Sample(estimate=replace(start, reason="it is undefined for the values of its parts"), bounds=bounds)
    start = replace(start, value=aggregate.value)
    influences = {scheme: _influence(found, aggregate) for scheme, found in _by_scheme(parts).items()}
    if lacking := next((part for part in parts if part.estimate.lower is None), None):
        reason = _NO_INTERVAL + _reason(lacking)
        return Sample(estimate=replace(start, reason=reason), bounds=bounds, influences=influences)
    if not influences:
        return exact_sample(start, bounds)
    point = PointEstimate(
        value=aggregate.value,
        bounds=bounds,
        influences=influences,
        spread=spread_of(influences),
        grain=aggregate.grain(),
        bias=aggregate.bias(),
        declared=not is_auto(settings.coverage),
        paired=_is_paired(aggregate) if paired is None else paired,
    )
    return Joint(start, point, aggregate)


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


def _by_scheme(parts: Sequence[Sample]) -> dict[Scheme, dict[int, Influence]]:
    found: dict[Scheme, dict[int, Influence]] = {}
    for place, part in enumerate(parts):
        for scheme, influence in part.influences.items():
            found.setdefault(scheme, {})[place] = influence
    return found


def _influence(found: Mapping[int, Influence], aggregate: Aggregate) -> Influence:
    """Jackknife the result over one scheme, that of the parts at these places, while the other schemes stay whole."""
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
    columns = {
        place: aggregate.values[place] + np.where(missing, 0.0, own)
        for (place, own), missing in zip(known.items(), empty, strict=True)
    }
    shifts = aggregate.shifts(columns, empty.shape[1])
    return counts if np.isnan(shifts).any() else replace(counts, shifts=np.where(empty.all(axis=0), np.nan, shifts))


def _is_paired(aggregate: Aggregate) -> bool:
    """Tell whether two parts of one kind, on the same units, move the result in opposite directions."""
    directions: dict[object, set[float]] = {}
    for part, slope in zip(aggregate.parts, aggregate.slopes(), strict=True):
        if slope:
            kind = (frozenset(part.influences), part.bounds, part.estimate.n)
            directions.setdefault(kind, set()).add(math.copysign(1, slope))
    return any(len(signs) == 2 for signs in directions.values())


def _resampled(joint: Joint, settings: Settings) -> Sample:
    point, aggregate, coverage = joint.point, joint.aggregate, settings.coverage
    kept = values = aggregate.replicates()
    if not is_auto(coverage):
        method = partial(declared_interval, point, coverage)
    elif point.paired:
        method = partial(paired_interval, point, coverage)
    else:
        columns = aggregate.recentred()
        if point.has_few_groups and point.spread.se is not None:
            excess = aggregate.excess_over_t(point.spread.dof, coverage)
        else:
            excess = aggregate.excess_over_replicates(columns, coverage)
        values, method = aggregate.replicates(columns), partial(_widened, point, coverage, excess)
    convergence = Convergence(method, settings.bootstrap.tolerance, point.bounds)
    convergence.run(values, schedule(settings.bootstrap, len(values)))
    inherited = () if point.paired else tuple(part.approximate for part in aggregate.parts)
    sample = finished_sample(joint.start, replace(point, parts_approximate=inherited), convergence, kept)
    curved = point.paired or any(part.curved for part in aggregate.parts)
    return replace(sample, curved=curved, is_mean=all(part.is_mean for part in aggregate.parts))


def _widened(point: PointEstimate, coverage: Coverage, excess: Pair, replicates: Replicates) -> ConfidenceInterval:
    """Add the parts' excess in quadrature to each side of an aggregate's interval, and allow for their biases."""
    value, interval = point.value, percentile(replicates, criticals(coverage))
    if point.has_few_groups and point.spread.se is not None:
        # The jackknife is blind to a part that is clipped at its anchor, and the replicates are not.
        interval = t_interval(
            "jackknife_t", value, max(point.spread.se, replicates.sd), point.spread.dof, tails(coverage)
        )
    if any(excess):
        lower = value - math.hypot(max(0.0, value - interval.lower), excess[0])
        upper = value + math.hypot(max(0.0, interval.upper - value), excess[1])
        interval = replace(interval, name=f"widened_{interval.name}", lower=lower, upper=upper)
    return with_bias(interval, notable(point.bias, interval.se)).clipped(point.bounds)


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
        down = up = t_critical(tails(coverage)[0], spread_of(sample.influences).dof)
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
