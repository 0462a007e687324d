"""Apply sampling weights to a statistic: each item counts as its weight times how often it is drawn."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchgate.arrays import Codes, Floats, dense
from benchgate.metrics import weighted_kernels
from benchgate.metrics.agreement import WeightedKappa
from benchgate.metrics.calibration import CalibrationError, LogisticSlope
from benchgate.metrics.curves import PrecisionArea, RocArea
from benchgate.metrics.means import Combined, Mean, Undefined, binary_scale, ratio
from benchgate.metrics.moments import Correlation, Deviation, correlation_of
from benchgate.metrics.quantiles import Quantile, linearised
from benchgate.metrics.sensitivity import Sensitivity
from benchgate.metrics.sums import ClassSums, Sums
from benchgate.stats.statistic import LANES, ClassMean, Inflated, Statistic, TwoClasses, Weights

_ROUNDING = 1e-13
_QUANTILE_METHOD = "averaged_inverted_cdf"


class UnweightableError(Exception):
    """A statistic has no weighted form. The message says why."""


def weighted(statistic: Statistic, weights: Floats) -> Statistic:
    """Return the statistic under positive weights, of which only the ratios matter."""
    if statistic.exact or isinstance(statistic, Undefined):
        return statistic
    weights = weights / weights.mean()
    # By exact class, since a subclass may compute something else.
    convert = _CONVERSIONS.get(type(statistic), type(statistic).weighted)
    if (result := convert(statistic, weights)) is None:
        raise UnweightableError("it has no agreed weighted form")
    efficiency = 1 / float(np.square(weights).mean())  # Kish's effective size, as a share of the items
    form, trials = statistic.form, statistic.count_trials()
    own = result.details if isinstance(result, CalibrationError) else {}
    if isinstance(form, Inflated | TwoClasses):
        result.form = result.form or form
    else:
        result.form = replace(form, supports=_fewer(form.supports, efficiency)) if isinstance(form, ClassMean) else None
    result.trials, result.credits = trials and trials * efficiency, statistic.credits
    result.weights, result.bounds, result.undefined = weights, statistic.bounds, statistic.undefined
    result.warnings = statistic.warnings
    # Counts and names still hold. Other figures were worked out without the weights.
    result.details = {
        key: value for key, value in statistic.details.items() if isinstance(value, int | list | str)
    } | own
    return result


def _fewer(supports: np.ndarray, efficiency: float) -> np.ndarray:
    return np.asarray(np.ceil(supports * efficiency), np.int64)


def _of_means(units: Codes, weights: Floats, columns: list[Floats], function: Callable[..., Floats]) -> Statistic:
    return Sums(
        units=units,
        columns=[weights, *(weights * column for column in columns)],
        function=lambda total, *sums: function(*(ratio(each, total) for each in sums)),
    )


@dataclass(kw_only=True)
class _WeightedMean(Sums):
    values: Floats

    def item_values(self) -> Floats:
        return self.values


def _mean(mean: Mean, weights: Floats) -> Statistic:
    low, high = float(mean.values.min()), float(mean.values.max())
    origin = min(max(0.0, low), high)  # as in Mean, which keeps a constant exact
    return _WeightedMean(
        units=mean.units,
        values=mean.values,
        columns=[weights * (mean.values - origin), weights],
        function=lambda offset, total: np.clip(origin + ratio(offset, total), low, high),
    )


def _sums(sums: Sums, weights: Floats) -> Statistic:
    return replace(sums, columns=[weights * column for column in sums.columns])


def _combined(combined: Combined, weights: Floats) -> Statistic:
    return replace(combined, parts=[weighted(part, weights) for part in combined.parts])


def _centred(values: Floats) -> Floats:
    centred: Floats = (values - np.median(values)) / binary_scale(values)
    return centred


def _variance(mean: Floats, square: Floats) -> Floats:
    variance = square - mean**2
    return np.where(variance < _ROUNDING * square, 0.0, variance)


def _deviation(deviation: Deviation, weights: Floats) -> Statistic:
    x, scale = _centred(deviation.values), binary_scale(deviation.values)
    return _of_means(deviation.units, weights, [x, x * x], lambda x, xx: scale * np.sqrt(_variance(x, xx)))


def _correlation(correlation: Correlation, weights: Floats) -> Statistic:
    def function(x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
        return correlation_of(_variance(x, xx), _variance(y, yy), xy - x * y)

    x, y = _centred(correlation.x), _centred(correlation.y)
    return _of_means(correlation.units, weights, [x, y, x * x, y * y, x * y], function)


@dataclass(kw_only=True)
class _Tallies(Statistic):
    """A function of a table of total weights. Each entry adds its item's weight to one cell."""

    items: np.ndarray
    cells: np.ndarray
    size: int
    masses: Floats  # of the items
    function: Callable[[Floats], Floats]

    def __post_init__(self) -> None:
        self._entries = self.units[self.items], self.cells.astype(np.int32), self.masses[self.items]

    def evaluate(self, weights: Weights) -> Floats:
        table = np.zeros((self.size, LANES))
        weighted_kernels.tally(weights, *self._entries, table)
        return self.function(table)


def _class_sums(sums: ClassSums, weights: Floats) -> Statistic:
    outcomes = sums.outcomes
    return _Tallies(
        units=sums.units,
        items=outcomes.items,
        cells=outcomes.cells,
        size=3 * outcomes.classes,
        masses=weights / weights.min(),  # the terms take a count below 1 for none
        function=sums.of_table,
    )


def _kappa(kappa: WeightedKappa, weights: Floats) -> Statistic:
    grades = len(kappa.costs)

    def function(table: Floats) -> Floats:
        pairs = table.reshape(grades, grades, LANES)
        expected = np.einsum("gl,gp,pl->l", pairs.sum(axis=1), kappa.costs, pairs.sum(axis=0))
        return 1 - ratio(table.sum(axis=0) * np.einsum("gp,gpl->l", kappa.costs, pairs), expected)

    cells, items = kappa.gold * grades + kappa.predicted, np.arange(len(weights))
    return _Tallies(units=kappa.units, items=items, cells=cells, size=grades**2, masses=weights, function=function)


@dataclass(kw_only=True)
class _WeightedArea(Statistic):
    area: RocArea | PrecisionArea
    masses: Floats

    def __post_init__(self) -> None:
        steps = dense(-self.area.scores)[1]
        order = np.argsort(steps, kind="stable")
        edges = np.concatenate([[0], np.cumsum(np.bincount(steps))]).astype(np.int32)
        hits = self.area.positive[order]
        self._curve = self.units[order], edges, self.masses[order] * hits, self.masses[order] * ~hits

    def evaluate(self, weights: Weights) -> Floats:
        sums = np.empty((4, LANES))
        weighted_kernels.areas(weights, *self._curve, sums)
        positives, negatives, pairs, precisions = sums
        is_roc = isinstance(self.area, RocArea)
        return np.minimum(ratio(pairs, positives * negatives) if is_roc else ratio(precisions, positives), 1.0)


def _area(area: RocArea | PrecisionArea, weights: Floats) -> Statistic:
    positives, negatives = (_worth(weights[side]) for side in (area.positive, ~area.positive))
    return _WeightedArea(units=area.units, area=area, masses=weights, form=TwoClasses((positives, negatives)))


def _worth(weights: Floats) -> int:
    """Return Kish's effective number of items, rounded up."""
    return math.ceil((1 - _ROUNDING) * weights.sum() ** 2 / (weights @ weights)) if len(weights) else 0


@dataclass(kw_only=True)
class _WeightedQuantile(Statistic):
    """The first value at which the running weight reaches the share q; the midpoint to the next, if it is exactly q."""

    quantile: Quantile
    masses: Floats
    smooth: bool = False

    def __post_init__(self) -> None:
        order = np.argsort(self.quantile.values, kind="stable")
        self._sorted, self._entries = self.quantile.values[order], (self.units[order], self.masses[order])

    def evaluate(self, weights: Weights) -> Floats:
        totals, places = np.zeros((2, LANES)), np.zeros((2, LANES), np.int64)
        weighted_kernels.quantile_places(weights, *self._entries, self.quantile.q, totals, places)
        low, high = self._sorted[np.minimum(places, len(self._sorted) - 1)]
        return np.where(totals[0] > 0, low if self.quantile.method == "inverted_cdf" else (low + high) / 2, np.nan)

    def smoothed(self) -> Statistic:
        shares = np.cumsum(self._entries[1]) / self.masses.sum()
        values = linearised(self.quantile, lambda q: float(self._sorted[np.searchsorted(shares[:-1], q)]))
        return weighted(Mean(units=self.units, values=values), self.masses)


def _quantile(quantile: Quantile, weights: Floats) -> Statistic:
    if quantile.method not in ("linear", "inverted_cdf", _QUANTILE_METHOD):
        raise UnweightableError(
            f"the quantile method {quantile.method} has no weighted form, as {_QUANTILE_METHOD} has"
        )
    return _WeightedQuantile(units=quantile.units, quantile=quantile, masses=weights)


def _sensitivity(sensitivity: Sensitivity, weights: Floats) -> Statistic:
    threshold = weighted(sensitivity.threshold, weights[~sensitivity.positive])
    return replace(sensitivity, masses=weights, threshold=threshold)


def _with_masses(statistic: CalibrationError | LogisticSlope, weights: Floats) -> Statistic:
    return replace(statistic, masses=weights)


_CONVERSIONS: dict[type[Statistic], Callable[[Any, Floats], Statistic | None]] = {
    Mean: _mean,
    Sums: _sums,
    Combined: _combined,
    Deviation: _deviation,
    Correlation: _correlation,
    ClassSums: _class_sums,
    WeightedKappa: _kappa,
    RocArea: _area,
    PrecisionArea: _area,
    Quantile: _quantile,
    Sensitivity: _sensitivity,
    CalibrationError: _with_masses,
    LogisticSlope: _with_masses,
}
