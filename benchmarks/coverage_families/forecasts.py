"""Forecasts under a time series task's default design, beside the same forecasts resampled as independent rows.

Every series is a random walk with a size of its own. Half of the variance of each step is a shock that all series
share, and the model repeats the last value, so the errors of overlapping horizons are correlated too.
"""

from functools import cache

import numpy as np
import pyarrow as pa
from coverage_rates import Rate
from scipy.special import ndtri

from benchgate.datasets.dataset import Dataset
from benchgate.datasets.predictions import join_predictions
from benchgate.datasets.selection import load_gold
from benchgate.plan import plan_from
from benchgate.scoring.predictions import Predictions
from benchgate.scoring.task import score_task
from benchgate.tables.table import Table

PAST, SPREAD, LEVELS = 60, 0.4, (0.1, 0.5, 0.9)
HALF_NORMAL = np.sqrt(2 / np.pi)
MEAN_SIZE = np.exp(SPREAD**2 / 2)


def backtest(rng, series, origins, horizon, spacing, shared):
    """Return gold, and two models that differ only by noise of their own."""
    length, sizes = PAST + (origins - 1) * spacing + horizon, np.exp(SPREAD * rng.normal(size=series) * (series > 1))
    shocks = np.sqrt(shared) * rng.normal(size=length) + np.sqrt(1 - shared) * rng.normal(size=(series, length))
    values = 1000 + sizes[:, None] * shocks.cumsum(axis=1)
    names, times = np.indices(values.shape).reshape(2, -1)
    gold = {"unique_id": names, "ds": times, "y": values.ravel()}
    name, window, step = np.indices((series, origins, horizon)).reshape(3, -1)
    origin, spread = PAST - 1 + window * spacing, sizes[name] * np.sqrt(step + 1)
    last, keys = values[name, origin], {"unique_id": name, "ds": origin + step + 1, "cutoff": origin}
    exact = keys | {f"q{level}": last + ndtri(level) * spread for level in LEVELS}

    def biased():
        bias = rng.normal(size=series)[name] * (series > 1) + rng.normal(size=origins)[window] * (shared > 0)
        return keys | {"prediction": last + 0.5 * sizes[name] * bias}

    return gold, exact, biased(), biased()


@cache
def plan_for(metric, cluster):
    spec = {"name": metric} | ({"nominal": 0.8} if metric == "interval_coverage" else {})
    task = {"id": "task", "origin": "cutoff", "metrics": [spec]} | ({"cluster": cluster} if cluster else {})
    return plan_from({"datasets": {"data": {"file": "gold"}}, "tasks": [task], "bootstrap": {"replicates": 1000}})


def scored(plan, gold, *models):
    dataset = Dataset("data", plan.datasets["data"], Table.from_arrow(pa.table(gold), "gold"), None)
    truth = load_gold(dataset, plan.tasks[0])
    joined = (join_predictions(truth, Table.from_arrow(pa.table(model), "forecasts"), ["test"]) for model in models)
    runs = {str(at): Predictions({"test": [own.answers["test"]]}, {}, 0, [], truth) for at, own in enumerate(joined)}
    return score_task(plan, truth, runs)[0]


def truth_of(metric, series, horizon):
    growth, size = np.sqrt(np.arange(1, horizon + 1)).mean(), MEAN_SIZE if series > 1 else 1
    density = np.exp(-(ndtri(LEVELS) ** 2) / 2) / np.sqrt(2 * np.pi)  # a normal's pinball loss at its own quantile
    return {
        "mae": size * HALF_NORMAL * growth,
        "rmse": size**2 * np.sqrt((horizon + 1) / 2),
        "mase": growth * (1 + (np.pi / 2 - 1) / PAST),  # to first order in the error of the scale
        "wis": size * 2 * density.mean() * growth,
        "interval_coverage": 0.8,
    }[metric]


def design(metric, series, origins, horizon, spacing=1, *, shared=0.5, compared=False):
    def outcome(cluster, gold, exact, *rivals):
        if compared:
            return scored(plan_for(metric, cluster), gold, *rivals).comparisons[0].p < 0.05
        estimate = scored(plan_for(metric, cluster), gold, exact).models["0"][metric]
        return estimate.lower is not None and estimate.lower <= truth_of(metric, series, horizon) <= estimate.upper

    def trial(rng):
        drawn = backtest(rng, series, origins, horizon, spacing, shared)
        return outcome(None, *drawn), outcome("none", *drawn)

    name = f"{metric}, {series} series × {origins} origins × {horizon} steps"
    name += ", overlapping" * (origins > 1 and spacing < horizon)
    return Rate(f"Equal models: {name}" if compared else name, "rejects" if compared else "covers", "rows", trial)


DESIGNS = [
    design("mase", 50, 1, 18, shared=0),
    design("mae", 20, 15, 1),
    design("mae", 20, 15, 4, 4),
    design("mase", 20, 40, 4),
    design("rmse", 20, 40, 4),
    design("wis", 20, 40, 4),
    design("wis", 4, 12, 3),
    design("interval_coverage", 20, 40, 4),
    design("mae", 100, 10, 6, 6),
    design("mae", 100, 5, 6, 6),
    design("mae", 1, 100, 6),
    design("mae", 20, 40, 4, compared=True),
]
