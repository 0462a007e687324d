"""Turn one model's answers into the statistic of any metric on any slice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Codes, Floats, Rows
from benchgate.core.errors import InputError
from benchgate.datasets.answers import Answers
from benchgate.datasets.sketch import Part
from benchgate.metrics.averages import over_folds, over_runs
from benchgate.metrics.custom import count_items, custom_statistic, summed_statistic
from benchgate.metrics.means import Undefined
from benchgate.plan import MetricSpec
from benchgate.stats.statistic import Statistic
from benchgate.tasks.base import load


@dataclass(frozen=True, kw_only=True)
class _Counted(Answers):
    counts: Floats  # a row for each item

    def canonical(self) -> Iterator[Part]:
        return iter(())


def counted(spec: MetricSpec, answers: Answers) -> Answers:
    """Reduce answers to a custom metric's counts, if it is a function of their totals."""
    if not spec.info.counts or isinstance(answers, _Counted):
        return answers
    return _Counted(counts=count_items(spec, *answers.as_arrays(spec)))


class Prepared:
    """Hold one model's answers on one split: a run or several."""

    def __init__(
        self,
        runs: Sequence[Answers],
        units: Codes,
        *,
        folds: Codes | None = None,
        weights: Floats | None = None,
        threads: int = 1,
    ) -> None:
        """`folds` serve the runs that bring none of their own."""
        self._runs = [run.prepare(threads) for run in runs]
        self._units = np.ascontiguousarray(units, np.int32)
        self._weights = weights
        self._counted: dict[tuple[str, int], Answers] = {}  # by metric and run, for all slices and folds
        found = (folds if run.folds is None else run.folds for run in runs)
        self.folds = [each for each in found if each is not None]  # by run, or empty

    def statistic(self, spec: MetricSpec, items: Rows | None = None) -> Statistic:
        """Build the metric on all items or on a slice of them, as its mean over folds and then over runs."""
        if self._weights is not None and not self._weights.all():
            items = np.flatnonzero(self._weights) if items is None else items[self._weights[items] > 0]
        units = self._units if items is None else self._units[items]
        if not len(units):
            reason = "there are no items to score" if self._weights is None else "no item has a weight above 0"
            return Undefined(units=units, undefined=reason)
        runs = [self._over_folds(spec, run, items) for run in range(len(self._runs))]
        ranges = [run.bounds_of(spec) for run in self._runs]
        bounds = (min(low for low, _ in ranges), max(high for _, high in ranges))
        statistic = runs[0] if len(runs) == 1 else over_runs(runs, runs[0].units)
        statistic.bounds = bounds
        if self._weights is not None:
            statistic.weights = _covered(self._weights if items is None else self._weights[items], runs[0])
            statistic.details["effective_n"] = float(statistic.weights.sum() ** 2 / np.square(statistic.weights).sum())
        return statistic

    def _over_folds(self, spec: MetricSpec, run: int, items: Rows | None) -> Statistic:
        if not self.folds:
            return self._on(spec, run, items)
        chosen = np.arange(len(self._units)) if items is None else items
        folds = self.folds[run][chosen]
        order = np.argsort(folds, kind="stable")
        members = np.split(order, np.flatnonzero(np.diff(folds[order])) + 1)
        parts = [self._on(spec, run, chosen[fold]) for fold in members]
        if len(parts) == 1:
            return parts[0]
        members = list(map(_covered, members, parts))
        covered = np.sort(np.concatenate(members))
        members = [np.searchsorted(covered, fold) for fold in members]
        mean = over_folds(parts, members, self._units[chosen][covered], np.unique(folds))
        mean.items = covered
        return mean

    def _on(self, spec: MetricSpec, run: int, items: Rows | None) -> Statistic:
        chosen = slice(None) if items is None else items
        answers = self._runs[run]
        if spec.info.counts:
            if (spec.key, run) not in self._counted:
                self._counted[spec.key, run] = counted(spec, answers)
            answers = self._counted[spec.key, run]
        statistic = build(spec, answers if items is None else answers.take(items), self._units[chosen])
        if self._weights is None:
            return statistic
        result = _weighted(spec, statistic, _covered(self._weights[chosen], statistic))
        result.items = statistic.items
        return result


def _covered(values: np.ndarray, statistic: Statistic) -> np.ndarray:
    return values if statistic.items is None else values[statistic.items]


def build(spec: MetricSpec, answers: Answers, units: Codes) -> Statistic:
    info, answers = spec.info, counted(spec, answers)
    if isinstance(answers, _Counted):
        return summed_statistic(spec, answers.counts, units)
    if info.function:
        return custom_statistic(spec, *answers.as_arrays(spec), units)
    cutoff = {"cutoff": info.cutoff} if info.cutoff else {}
    statistic: Statistic = load(info.builder)(answers, units, **spec.options, **cutoff)
    statistic.bounds = answers.bounds_of(spec)
    return statistic


def _weighted(spec: MetricSpec, statistic: Statistic, weights: Floats) -> Statistic:
    from benchgate.metrics.weighted import UnweightableError, weighted  # it loads every kind of statistic

    try:
        return weighted(statistic, weights)
    except UnweightableError as error:
        reason = "its function has no parameter `weights`" if spec.info.function else error
        raise InputError(
            f"{spec.name} cannot take sampling weights, as {reason}. Score it without them, in a task of its own."
        ) from None
