"""Evaluate one task. The pipeline, `benchgate score` and the board all come through here."""

from collections.abc import Mapping
from typing import Any

from benchgate.arrays import Rows
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.items import Runs
from benchgate.datasets.reader import reader_of
from benchgate.datasets.units import unit_of
from benchgate.plan import MetricSpec, Plan, Task
from benchgate.scoring.compliance.checks import inspect_task
from benchgate.scoring.conditions import condition_warnings, score_conditions
from benchgate.scoring.perfect import perfect_remarks
from benchgate.scoring.predictions import Predictions, unnested
from benchgate.scoring.results import ExcludedRows, MetricFacts, TaskResult
from benchgate.scoring.samples import Samples
from benchgate.scoring.split import Progress, SplitScorer
from benchgate.tasks.base import load


def score_task(
    plan: Plan,
    gold: TaskGold,
    predictions: Mapping[str, Predictions],
    *,
    leaked: Rows | None = None,
    only: Mapping[str, Rows] | None = None,
    threads: int = 1,
    progress: Progress | None = None,
) -> tuple[TaskResult, Samples]:
    """Score every split. Each metric is also given without `leaked`, the dataset's rows that leak.

    With `only`, every estimate is of those of each split's scored items. Tables of counts still cover all items.
    """
    task, whole = gold.task, gold
    models, predictions = predictions, unnested(predictions)
    gold = next((found.gold for found in predictions.values() if found.lost), gold)
    items = reader_of(task).settle_items(gold, {model: found.runs for model, found in predictions.items()})
    gold, observations = items.gold, inspect_task(plan, whole, items.counts)
    scorer = SplitScorer(plan, gold, items.leaked(leaked), threads, progress, only)
    scored = {split: score_conditions(scorer, split, models, items.runs) for split in task.scored_splits}
    warnings = [*gold.warnings, *(f"Leak: {leak}" for leak in items.leaks)]
    warnings += [warning for found in predictions.values() for warning in found.warnings]
    warnings += [
        f"{model}, on {split}: {remark}"
        for split, (found, _) in scored.items()
        for model, estimates in found.models.items()
        for remark in perfect_remarks((spec.key, spec.info, estimates[spec.key].value) for spec in task.metrics)
    ]
    warnings += condition_warnings(scored[task.split][0], models)
    result = TaskResult(
        **vars(scored[task.split][0]),
        task=task.id,
        type=task.type,
        dataset=task.dataset,
        seed=plan.seed,
        modalities={name: list(columns) for name, columns in task.modalities.items()},
        metrics={spec.key: _facts(task, spec) for spec in task.metrics},
        sizes=dict(gold.sizes),
        excluded=[ExcludedRows(reason=entry.reason, rows=dict(entry.rows)) for entry in gold.excluded],
        ignored={model: found.ignored for model, found in predictions.items()},
        unanswered={model: found.unanswered for model, found in predictions.items()},
        lost={model: found.lost for model, found in predictions.items() if found.lost} | items.lost,
        leaks=list(items.leaks),
        real=scored[task.real_split][0] if task.real_split else None,
        observations=observations,
        **_diagnostics(gold, {model: items.runs[model] for model in models}),
        warnings=list(dict.fromkeys(warnings)),
    )
    return result, {key: sample for _, samples in scored.values() for key, sample in samples.items()}


def _facts(task: Task, spec: MetricSpec) -> MetricFacts:
    info = spec.info
    return MetricFacts(
        name=info.name,
        label=spec.alias or info.label,
        higher_is_better=info.higher_is_better,
        signed=info.signed,
        ideal=info.ideal,
        unit=unit_of(task, spec),
    )


def _diagnostics(gold: TaskGold, runs: Mapping[str, Runs]) -> dict[str, Any]:
    kind = gold.task.kind
    if kind.diagnostics is None:
        return {}
    own = {model: by_split[gold.task.split] for model, by_split in runs.items()}
    answers = own if kind.diagnoses_all_runs else {model: each[0] for model, each in own.items()}
    return {kind.diagnostics_field: load(kind.diagnostics)(gold, answers)}
