"""Break results down by horizon and by series, and measure how often each central interval covers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from benchgate.arrays import Codes, Floats, dense
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.weights import scored_weights
from benchgate.metrics.means import Combined, Mean, point_value, ratio
from benchgate.plan import MetricSpec
from benchgate.scoring.prepared import Prepared, build
from benchgate.stats.statistic import Statistic
from benchgate.tables import arrow
from benchgate.tasks.time_series.answers import Forecasts
from benchgate.tasks.time_series.design import is_rolling
from benchgate.tasks.time_series.items import Schedule
from benchgate.tasks.time_series.levels import MEDIAN, as_level

_MOST_GROUPS_ONE_BY_ONE = 2_000


@dataclass(frozen=True, kw_only=True)
class Groups:
    """Hold columns with an entry for each horizon, or for each series."""

    names: list[str]
    n: list[int]
    models: dict[str, dict[str, list[float | None]]]  # by model, then by metric


@dataclass(frozen=True, kw_only=True)
class IntervalCoverage:
    nominal: list[float]  # of each central interval that the quantiles form
    real: list[float]
    crossed: float  # the share of forecasts whose quantiles are crossed


@dataclass(frozen=True, kw_only=True)
class Breakdown:
    """Define what metrics.json holds under `diagnostics`. Values are means over runs, with the folds pooled."""

    is_rolling: bool  # some series is forecast from several origins
    by_horizon: Groups
    by_series: Groups
    coverage: dict[str, IntervalCoverage]  # by model


def break_down(gold: TaskGold, runs: Mapping[str, Sequence[Forecasts]]) -> Breakdown:
    task = gold.task
    schedule, weights = cast(Schedule, gold.splits[task.split].truth), scored_weights(gold)
    (horizons, by_horizon), (series, by_series) = dense(schedule.horizons), dense(schedule.series)

    def groups(names: list[str], codes: Codes) -> Groups:
        models = {
            model: {spec.key: _by_group(spec, own, codes, weights) for spec in task.metrics}
            for model, own in runs.items()
        }
        return Groups(names=names, n=np.bincount(codes).tolist(), models=models)

    return Breakdown(
        is_rolling=is_rolling(schedule),
        by_horizon=groups([*map(str, horizons.tolist())], by_horizon),
        by_series=groups(arrow.take(schedule.panel.series.names, series).to_pylist(), by_series),
        coverage={model: _coverage(own, weights) for model, own in runs.items() if own[0].levels},
    )


def _by_group(spec: MetricSpec, runs: Sequence[Forecasts], codes: Codes, weights: Floats) -> list[float | None]:
    """Compute a metric in each group: all at once if it is made of means, and else one by one if they are few."""
    parts = [_from_means(build(spec, run, codes), weights) for run in runs]
    if all(part is not None for part in parts):
        values = np.mean(cast(list[Floats], parts), axis=0)
    elif codes.max() < _MOST_GROUPS_ONE_BY_ONE:
        prepared = Prepared(runs, np.zeros_like(codes), weights=weights if np.ptp(weights) else None)
        members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        values = np.array([point_value(prepared.statistic(spec, items)) for items in members])
    else:
        return []
    return cast(list[float | None], np.where(np.isfinite(values), values, np.array(None)).tolist())


def _from_means(statistic: Statistic, weights: Floats) -> Floats | None:
    """Evaluate a statistic on each of its units alone."""
    if isinstance(statistic, Mean):
        weighted = np.where(weights, statistic.values, 0) * weights
        return ratio(np.bincount(statistic.units, weighted), np.bincount(statistic.units, weights))
    if isinstance(statistic, Combined):
        parts = [_from_means(part, weights) for part in statistic.parts]
        return None if any(part is None for part in parts) else statistic.function(*parts)
    return None


def _coverage(runs: Sequence[Forecasts], weights: Floats) -> IntervalCoverage:
    levels = set.intersection(*(set(run.levels) for run in runs))
    lowers = sorted((level for level in levels if level < MEDIAN and as_level(1 - level) in levels), reverse=True)

    def inside(run: Forecasts, lower: float) -> float:
        return float(
            np.average((run.at(lower) <= run.gold) & (run.gold <= run.at(as_level(1 - lower))), weights=weights)
        )

    return IntervalCoverage(
        nominal=[as_level(1 - 2 * lower) for lower in lowers],
        real=[float(np.mean([inside(run, lower) for run in runs])) for lower in lowers],
        crossed=float(np.mean([len(run.crossed()) / len(run.gold) for run in runs])),
    )
