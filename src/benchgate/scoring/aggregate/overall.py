"""Assemble gap.json: every model's OOD-avg and gap, and the overall ranks."""

from contextlib import suppress

from benchgate.plan import Plan, Task
from benchgate.scoring.aggregate.gap import Gap
from benchgate.scoring.aggregate.normalised import UnavailableError, anchors_of, ood_avg, side_of
from benchgate.scoring.results import GapResult, GapStatus, GapVerdict, ModelGap, TaskGap
from benchgate.scoring.samples import TaskSamples, absent, settings_of, under
from benchgate.stats.best import best_of
from benchgate.stats.compare import compare
from benchgate.stats.estimate import Estimate
from benchgate.stats.sample import Sample


def measure_overall(plan: Plan, samples: TaskSamples, models: list[str] | None = None) -> GapResult:
    """Measure OOD-avg, the gap and the ranks. `models` are the plan's unless given."""
    averages: dict[str, Sample] = {}
    results = {}
    for model in [model.id for model in plan.models] if models is None else models:
        try:
            averages[model] = ood_avg(plan, samples, model)
            average = averages[model].estimate
        except UnavailableError as error:
            average = absent(plan, str(error))
        results[model] = _model_gap(plan, samples, model, average)
    comparisons, ranks = compare("ood_avg", averages, settings_of(plan), merit=lambda value: value)
    return GapResult(
        threshold=plan.gap_threshold,
        anchors={task.id: anchors_of(task) for task in plan.tasks},
        models=results,
        comparisons=comparisons,
        ranks=ranks,
        best=best_of(averages, settings_of(plan), merit=lambda value: value),
    )


def _model_gap(plan: Plan, samples: TaskSamples, model: str, average: Estimate) -> ModelGap:
    tasks = {task.id: _task_gap(plan, samples, model, task) for task in plan.tasks if task.real_split}
    try:
        verdict = Gap.of(plan, samples, model, plan.tasks).verdict()
    except UnavailableError as error:
        status: GapStatus | None = "inconclusive" if tasks else None
        verdict = GapVerdict(gap=absent(plan, str(error)), status=status, stable=False, reason=str(error))
    sides = {}
    for task in plan.tasks:
        for split in task.scored_splits if task.ood or task.real_split else ():
            with suppress(UnavailableError):
                sides[task.id, split] = side_of(samples, task, model, split)
    return ModelGap(
        **vars(verdict),
        ood_avg=average,
        normalised={
            task.id: side.score if (side := sides.get((task.id, task.split))) else None
            for task in plan.tasks
            if task.ood
        },
        clipped=[side.clipping for side in sides.values() if side.clipping],
        tasks=tasks,
    )


def _task_gap(plan: Plan, samples: TaskSamples, model: str, task: Task) -> TaskGap:
    try:
        gap = Gap.of(plan, samples, model, [task])
    except UnavailableError as error:
        none = absent(plan, str(error), task)
        return TaskGap(gap=none, status="inconclusive", stable=False, reason=str(error), synthetic=none, real=none)
    synthetic, real = gap.sides
    conditions = {}
    for condition in task.conditions[1:]:
        with suppress(UnavailableError):  # its value is undefined there, or it was not run under it
            conditions[condition] = Gap.of(plan, under(plan, samples, condition), model, [task]).verdict()
    return TaskGap(**vars(gap.verdict()), synthetic=synthetic, real=real, conditions=conditions)
