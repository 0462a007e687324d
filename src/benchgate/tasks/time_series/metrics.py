"""Build the metrics of point and quantile forecasts. Each is a mean over forecasts, or a function of such means."""

from dataclasses import dataclass, replace

import numpy as np

from benchgate.arrays import Codes, Flags, Floats, dense
from benchgate.core.errors import InputError, listed
from benchgate.metrics.means import Combined, Mean, ratio, share, sums_of_others
from benchgate.stats.statistic import Statistic, Weights
from benchgate.tables import arrow
from benchgate.tasks.common.errors import mae
from benchgate.tasks.time_series.answers import Forecasts
from benchgate.tasks.time_series.levels import interval_ends

_ALL_ZERO = "every observed value is zero"


def bias(answers: Forecasts, units: Codes) -> Statistic:
    """Mean of f − y."""
    return Mean(units=units, values=answers.errors)


def mase(answers: Forecasts, units: Codes) -> Statistic:
    """Mean of |e| over the history's mean absolute change at the seasonal lag (Hyndman and Koehler 2006)."""
    scaled, why = _scaled(answers, np.abs(answers.errors), answers.absolute_scale)
    return Mean(units=units, values=scaled, undefined=why)


def rmsse(answers: Forecasts, units: Codes, *, average: str = "pooled") -> Statistic:
    """Root of the mean of e² over the history's mean squared change. `series` takes a root for each, as M5 does."""
    scaled, why = _scaled(answers, np.square(answers.errors), answers.squared_scale)
    if average == "pooled":
        return Combined(units=units, parts=[Mean(units=units, values=scaled)], function=np.sqrt, undefined=why)
    origins = np.zeros(len(units), np.int32) if answers.origin is None else dense(answers.origin)[1]
    cells = dense(answers.series.astype(np.int64) * (int(origins.max()) + 1) + origins)[1]
    return _MeanRoot(units=units, squares=scaled, cells=cells, undefined=why)


def smape(answers: Forecasts, units: Codes) -> Statistic:
    """Mean of 200·|e| / (|y| + |f|), with 0/0 as 0, as in M4."""
    sizes = np.abs(answers.gold) + np.abs(answers.points)
    return Mean(units=units, values=200 * (np.abs(answers.errors) / np.where(sizes, sizes, 1)))


def mape(answers: Forecasts, units: Codes) -> Statistic:
    """Mean of 100·|e| / |y|."""
    why = f"an observed value is zero in {_series_of(answers, answers.gold == 0)}. Use `wape` or `smape`"
    return Mean(units=units, values=100 * np.abs(ratio(answers.errors, answers.gold)), undefined=why)


def wape(answers: Forecasts, units: Codes) -> Statistic:
    """Σ|e| / Σ|y|."""
    return _over_size(mae(answers, units), answers)


def pinball(answers: Forecasts, units: Codes) -> Statistic:
    """Mean over the levels τ of max(τ·(y − q), (τ − 1)·(y − q))."""
    return Mean(units=units, values=_pinball_losses(answers))


def wis(answers: Forecasts, units: Codes) -> Statistic:
    """Twice the pinball loss, which is the weighted interval score of Bracher et al. (2021)."""
    return Mean(units=units, values=2 * _pinball_losses(answers))


def wql(answers: Forecasts, units: Codes) -> Statistic:
    """Σ WIS / Σ|y|."""
    return _over_size(wis(answers, units), answers)


def interval_coverage(answers: Forecasts, units: Codes, *, nominal: float) -> Statistic:
    """Share of observations inside the central interval, ends included."""
    lower, upper = map(answers.at, interval_ends(nominal))
    return share(((lower <= answers.gold) & (answers.gold <= upper)).astype(np.float64), units)


def _pinball_losses(answers: Forecasts) -> Floats:
    if not answers.levels:
        raise InputError("There are no quantiles to score. Add them to the predictions.")
    total = np.zeros(len(answers.gold))
    for level in answers.levels:
        excess = answers.gold - answers.at(level)
        total += np.maximum(level * excess, (level - 1) * excess)
    return total / len(answers.levels)


def _over_size(loss: Statistic, answers: Forecasts) -> Statistic:
    size = Mean(units=loss.units, values=np.abs(answers.gold))
    return Combined(units=loss.units, parts=[loss, size], function=ratio, undefined=_ALL_ZERO)


def _scaled(answers: Forecasts, losses: Floats, scale: Floats | None) -> tuple[Floats, str]:
    """Divide losses by their scale. Also say why the result is undefined, if it is."""
    if scale is None:
        raise InputError("Scaled errors need each series' past. Pass it as `history`.")
    faults = {"is flat": scale == 0, "is too short, with no two values a `season` apart,": np.isnan(scale)}
    found = [f"the history {what} in {_series_of(answers, rows)}" for what, rows in faults.items() if rows.any()]
    why = f"{', and '.join(found)}, so errors have no scale. Give more history, or leave out with `exclude`"
    return ratio(losses, scale), why if found else Statistic.undefined


def _series_of(answers: Forecasts, items: Flags) -> str:
    return "the series " + listed(arrow.take(answers.names, np.unique(answers.series[items])).to_pylist(), most=5)


@dataclass(kw_only=True)
class _MeanRoot(Statistic):
    """The mean over cells of each one's root mean square, where a cell counts as often as it has items."""

    squares: Floats
    cells: Codes

    def __post_init__(self) -> None:
        from scipy.sparse import csr_array

        shape = (self.cells.max() + 1, self.units.max() + 1)
        masses = np.ones(len(self.cells)) if self.weights is None else self.weights
        self._counts, self._totals = (
            csr_array((values, (self.cells, self.units)), shape) for values in (masses, masses * self.squares)
        )

    def weighted(self, weights: Floats) -> Statistic:
        return replace(self, weights=weights)

    def evaluate(self, weights: Weights) -> Floats:
        drawn = weights[: self._counts.shape[1]].astype(np.float64)
        counts = self._counts @ drawn
        return ratio(np.sqrt(counts * (self._totals @ drawn)).sum(axis=0), counts.sum(axis=0))

    def leave_one_out(self) -> Floats | None:
        if self.weights is not None:
            return None
        counts, totals = np.bincount(self.cells), np.bincount(self.cells, self.squares)
        without = np.sqrt((counts[self.cells] - 1) * np.maximum(totals[self.cells] - self.squares, 0))
        return ratio(sums_of_others(np.sqrt(counts * totals))[self.cells] + without, len(self.cells) - 1)
