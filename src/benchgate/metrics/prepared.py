"""One model's answers, ready to be scored by any metric on any slice."""

from collections.abc import Sequence

import numpy as np

from benchgate.answers import Answers, EmbeddingAnswers, RunAnswers
from benchgate.arrays import Codes, Rows
from benchgate.catalog import MetricInfo
from benchgate.metrics.averages import over_folds, over_runs
from benchgate.metrics.families import Subject, build, taken
from benchgate.metrics.means import Undefined
from benchgate.metrics.ranking import Ranking, Standings, rank
from benchgate.plan.metric import MetricSpec
from benchgate.stats.statistic import Statistic


class Prepared:
    """One model's answers on one split: a run or several. Rankings are worked out once, for all metrics and slices."""

    def __init__(self, runs: Sequence[Answers], units: Codes, *, folds: Codes | None = None, threads: int = 1) -> None:
        self._runs = runs
        self._units = np.ascontiguousarray(units, np.int32)
        self._folds = folds
        self._threads = threads
        self._standings: dict[tuple[int, bool], Standings] = {}

    def statistic(self, spec: MetricSpec, items: Rows | None = None) -> Statistic:
        """The metric on all items or on a slice of them, as its mean over folds and then over runs."""
        units = self._units if items is None else self._units[items]
        if not len(units):
            return Undefined(units=units, undefined="there are no items to score")
        runs = [self._over_folds(spec, run, items) for run in range(len(self._runs))]
        statistic = runs[0] if len(runs) == 1 else over_runs(runs, units)
        statistic.bounds = spec.info.bounds
        return statistic

    def _over_folds(self, spec: MetricSpec, run: int, items: Rows | None) -> Statistic:
        if self._folds is None:
            return self._build(spec, run, items)
        chosen = np.arange(len(self._units)) if items is None else items
        order = np.argsort(self._folds[chosen], kind="stable")
        members = np.split(order, np.flatnonzero(np.diff(self._folds[chosen][order])) + 1)
        parts = [self._build(spec, run, chosen[fold]) for fold in members]
        return parts[0] if len(parts) == 1 else over_folds(parts, members, self._units[chosen])

    def _build(self, spec: MetricSpec, run: int, items: Rows | None) -> Statistic:
        subject = self._subject(spec.info, run)
        if items is None:
            return build(spec, subject, self._units)
        return build(spec, taken(subject, items), self._units[items])

    def _subject(self, info: MetricInfo, run: int) -> Subject:
        answers = self._runs[run]
        if info.needs != "ranking" or not isinstance(answers, RunAnswers | EmbeddingAnswers):
            return answers
        both_ways = info.both_ways and answers.paired
        for backward in {False, both_ways}:
            if (run, backward) not in self._standings:
                self._standings[run, backward] = rank(answers, backward=backward, threads=self._threads)
        return Ranking(
            forward=self._standings[run, False],
            backward=self._standings[run, True] if both_ways else None,
            queries=np.arange(len(self._units)),
        )
