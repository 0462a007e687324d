"""Compute every model's estimates on one split of a task, from one pass over the replicates."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from benchgate.arrays import Rows
from benchgate.core.errors import InputError, quoted
from benchgate.datasets.answers import Answers
from benchgate.datasets.gold import TaskGold
from benchgate.metrics.classes import class_scores, confusion
from benchgate.plan import MetricSpec, Plan
from benchgate.scoring.budget import budget_variance
from benchgate.scoring.design import design_of
from benchgate.scoring.estimation import Estimand, estimate
from benchgate.scoring.prepared import Prepared
from benchgate.scoring.results import Estimates, Slice, SplitResult, WithoutLeaks
from benchgate.scoring.samples import SampleKey, Samples, settings_of
from benchgate.scoring.subsets import folds_of, slices_of
from benchgate.stats.best import best_of
from benchgate.stats.combine import add_budget
from benchgate.stats.compare import compare

Progress: TypeAlias = Callable[[int, int], None]
_Part: TypeAlias = tuple[str, ...]  # a slice's column and value, or one of these two:
_WHOLE: _Part = ()
_UNLEAKED: _Part = ("without leaks",)


@dataclass(frozen=True)
class SplitScorer:
    plan: Plan
    gold: TaskGold
    leaked: Rows | None = None  # rows of the dataset
    threads: int = 1
    progress: Progress | None = None
    only: Mapping[str, Rows] | None = None  # by split: the items that stand for the whole

    def score(self, split: str, answers: Mapping[str, Sequence[Answers]]) -> tuple[SplitResult, Samples]:
        """Score one split. `answers` holds each model's runs."""
        task = self.gold.task
        settings = settings_of(self.plan, task)
        design = design_of(self.gold, split, self.plan.seed)
        slices = slices_of(self.gold, split)
        unleaked = self._unleaked(split)
        parts: dict[_Part, Rows | None] = {_WHOLE: None}
        parts.update(slices.items())
        if unleaked is not None and len(unleaked):
            parts[_UNLEAKED] = unleaked

        if self.only:
            kept = self.only[split]
            parts = {part: kept if items is None else np.intersect1d(items, kept) for part, items in parts.items()}

        folds = folds_of(self.gold, split)
        prepared = {
            model: Prepared(runs, design.units, folds=folds, weights=design.weights, threads=self.threads)
            for model, runs in answers.items()
        }
        estimands = {
            SampleKey(split, model, spec.key, part): self._estimand(prepared[model], model, spec, items)
            for part, items in parts.items()
            for model in answers
            for spec in task.metrics
        }
        drawn = estimate(
            list(estimands.values()), design, settings, threads=self.threads, shared=True, progress=self.progress
        )
        budgets = {spec.key: budget_variance(task, spec) for spec in task.metrics}
        samples = {
            key: add_budget(sample, budgets[key.metric], settings) if budgets[key.metric] else sample
            for key, sample in zip(estimands, drawn, strict=True)
        }

        def estimates(part: _Part) -> Estimates:
            return {
                model: {spec.key: samples[SampleKey(split, model, spec.key, part)].estimate for spec in task.metrics}
                for model in (answers if part in parts else ())
            }

        compared = {
            spec.key: compare(
                spec.key,
                {model: samples[SampleKey(split, model, spec.key)] for model in answers},
                settings,
                merit=spec.info.merit,
                ideal=spec.info.ideal,
            )
            for spec in task.metrics
        }
        best = {
            spec.key: best_of(
                {model: samples[SampleKey(split, model, spec.key)] for model in answers},
                settings,
                merit=spec.info.merit,
            )
            for spec in task.metrics
        }
        sliced = [
            Slice(column=column, value=value, n=len(items), models=estimates((column, value)))
            for (column, value), items in slices.items()
        ]
        n = len(design.units)
        # Scores by class count items, so they would not add up to weighted values.
        unweighted = answers if design.weights is None else {}
        counts = {model: [run.class_counts() for run in runs] for model, runs in unweighted.items()}
        pairs = {model: [*filter(None, (run.label_pairs() for run in runs))] for model, runs in answers.items()}
        result = SplitResult(
            split=split,
            n=n,
            resampling=design.resampling,
            models=estimates(_WHOLE),
            comparisons=[comparison for comparisons, _ in compared.values() for comparison in comparisons],
            ranks={metric: ranks for metric, (_, ranks) in compared.items()},
            best={metric: top for metric, top in best.items() if top},
            slices=sliced,
            worst_slices={model: _worst_slices(sliced, model, task.metrics) for model in answers if sliced},
            without_leaks=None
            if unleaked is None
            else WithoutLeaks(leaked=n - len(unleaked), n=len(unleaked), models=estimates(_UNLEAKED)),
            classes={model: table for model, runs in counts.items() if (table := class_scores(runs))},
            confusion={model: matrix for model, runs in pairs.items() if (matrix := confusion(runs))},
            traces={
                model: {spec.key: samples[SampleKey(split, model, spec.key)].trace for spec in task.metrics}
                for model in answers
            },
        )
        return result, {key: sample for key, sample in samples.items() if key.part != _UNLEAKED}

    def _estimand(self, prepared: Prepared, model: str, spec: MetricSpec, items: Rows | None) -> Estimand:
        try:
            return Estimand(model, prepared, prepared.statistic(spec, items))
        except InputError as error:
            raise InputError(f"Task {quoted(self.gold.task.id)}, model {quoted(model)}: {error}") from None

    def _unleaked(self, split: str) -> Rows | None:
        """Find the items that do not leak from an earlier split, or None if none does."""
        if self.leaked is None:
            return None
        leaks = np.isin(self.gold.scored_rows(split), self.leaked)
        return np.flatnonzero(~leaks) if leaks.any() else None


def _worst_slices(slices: Sequence[Slice], model: str, metrics: Sequence[MetricSpec]) -> dict[str, dict[str, str]]:
    worst = {}
    for spec in metrics:
        merits = [
            (spec.info.merit(value), index)
            for index, part in enumerate(slices)
            if (value := part.models[model][spec.key].value) is not None
        ]
        if merits:
            part = slices[min(merits)[1]]
            worst[spec.key] = {part.column: part.value}
    return worst
