"""Turn one model's answers into the statistic of any metric on any slice."""

from collections.abc import Sequence

import numpy as np

from benchgate.arrays import Codes, Rows
from benchgate.datasets.answers import Answers
from benchgate.metrics.averages import over_folds, over_runs
from benchgate.metrics.custom import custom_statistic
from benchgate.metrics.means import Undefined
from benchgate.plan import MetricSpec
from benchgate.stats.statistic import Statistic
from benchgate.tasks.base import load


class Prepared:
    """Hold one model's answers on one split: a run or several."""

    def __init__(self, runs: Sequence[Answers], units: Codes, *, folds: Codes | None = None, threads: int = 1) -> None:
        self._runs = [run.prepare(threads) for run in runs]
        self._units = np.ascontiguousarray(units, np.int32)
        self._folds = folds

    def statistic(self, spec: MetricSpec, items: Rows | None = None) -> Statistic:
        """Build the metric on all items or on a slice of them, as its mean over folds and then over runs."""
        units = self._units if items is None else self._units[items]
        if not len(units):
            return Undefined(units=units, undefined="there are no items to score")
        runs = [self._over_folds(spec, run, items) for run in self._runs]
        statistic = runs[0] if len(runs) == 1 else over_runs(runs, units)
        statistic.bounds = spec.info.bounds
        return statistic

    def _over_folds(self, spec: MetricSpec, run: Answers, items: Rows | None) -> Statistic:
        if self._folds is None:
            return build(spec, run, self._units) if items is None else build(spec, run.take(items), self._units[items])
        chosen = np.arange(len(self._units)) if items is None else items
        order = np.argsort(self._folds[chosen], kind="stable")
        members = np.split(order, np.flatnonzero(np.diff(self._folds[chosen][order])) + 1)
        parts = [build(spec, run.take(chosen[fold]), self._units[chosen[fold]]) for fold in members]
        return parts[0] if len(parts) == 1 else over_folds(parts, members, self._units[chosen])


def build(spec: MetricSpec, answers: Answers, units: Codes) -> Statistic:
    info = spec.info
    if info.function:
        return custom_statistic(spec, *answers.as_arrays(spec), units)
    cutoff = {"cutoff": info.cutoff} if info.cutoff else {}
    statistic: Statistic = load(info.builder)(answers, units, **spec.options, **cutoff)
    statistic.bounds = info.bounds
    return statistic
