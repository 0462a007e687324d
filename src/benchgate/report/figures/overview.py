"""One figure of every task's primary metric. Only tasks that are measured alike share an axis."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from benchgate.report.context import Context
from benchgate.report.document import FigureBlock, Panel
from benchgate.report.figures.charts import Forest, ForestPoint, draw_forest
from benchgate.report.figures.style import BASELINE, CANDIDATE, HOLLOW, LIMIT, OTHER, Style
from benchgate.scoring.results import TaskResult

_FEW_TASKS = 6
_MOST_NAMED = 100  # tasks; more do not fit on a page or two
_MOST_LANES = 5
_MOST_ROWS = 30  # of models on several tasks
_TALLEST = 620.0  # points, for tasks that are not named


def overview(context: Context) -> FigureBlock:
    """Draw each model's score on each task, and its paired difference from the baseline or else the candidate."""
    looks = context.looks(model.id for model in context.plan.models)
    reference, tasks = context.baseline or context.candidate, context.tasks
    explanation = "Dots are estimates, and lines their intervals"
    if len(tasks) == 1 or (len(looks) > _MOST_LANES and len(tasks) * len(looks) <= _MOST_ROWS):
        lines = [_models_in_rows(context, task, looks, reference) for task in tasks]
        legend = context.roles(looks)
    else:
        lines = [_tasks_in_rows(context, group, looks, reference) for group in _measured_alike(context)]
        roles = {BASELINE: " (baseline)", CANDIDATE: " (candidate)"}
        legend = [(name + roles.get(look, ""), look) for name, look in context.legend_of(looks)]
    forests = [forest for _, line, _ in lines for forest in line]
    if any(point.style.hollow and point.value is not None for forest in forests for point in forest.points):
        legend.append(HOLLOW)
    if any(forest.limits for forest in forests):
        legend.append(("gate's limit", LIMIT))
    if len(looks) > 1:
        explanation += ". Differences are paired" + ", and allow for all pairs of models on a task" * (len(looks) > 2)
    if len(tasks) > _MOST_NAMED:
        explanation += ". Tasks are too many to name, and are sorted by the candidate's score"
    panels = [
        [Panel.of(draw_forest, each, rows, label_rows=not i).sized(height=height) for i, each in enumerate(line)]
        for rows, line, height in lines
    ]
    title = f"The primary metrics of {len(tasks):,} tasks" if len(tasks) > 1 else f"{tasks[0].task}: primary metric"
    splits, coverages = (task.split for task in tasks), context.coverages.values()
    return context.figure("overview", title, panels, explanation, splits=splits, coverages=coverages, legend=legend)


_Line = tuple[list[str], list[Forest], float]  # the names of the rows, the panels and their height


def _measured_alike(context: Context) -> list[list[TaskResult]]:
    """Group tasks by metric, unit and direction, and if the metric has no bounds, by its order of magnitude too."""
    groups: dict[object, list[TaskResult]] = {}
    for task in context.tasks:
        measure, size = context.measures[task.task][0], 0
        if not all(map(math.isfinite, context.plan.task(task.task).metrics[0].info.bounds)):
            largest = max(abs(each[measure.key].value or 0.0) for each in task.models.values())
            size = math.floor(math.log10(measure.scale.scaled(largest) or 1.0))
        groups.setdefault((measure.title(), measure.direction, size), []).append(task)
    return list(groups.values())


def _models_in_rows(context: Context, task: TaskResult, looks: Mapping[str, Style], reference: str) -> _Line:
    models = context.ordered(task.models, task.ranks[context.measures[task.task][0].key])
    places = {model: (row, context.style(model), 0.0) for row, model in enumerate(models)}
    forests = _forests(context, [(task, places)], reference)
    if len(context.tasks) > 1:
        forests[0] = replace(forests[0], xlabel=f"{task.task}: {forests[0].xlabel}")
    return [context.name(model) for model in models], forests, (13.0 if len(looks) <= 20 else 9.5) * len(models) + 4


def _tasks_in_rows(context: Context, tasks: list[TaskResult], looks: Mapping[str, Style], reference: str) -> _Line:
    """Give each task a row, and in it each model a lane. Of many models, the grey ones share theirs."""
    styles = list(dict.fromkeys(looks.values()))
    lanes = dict(zip(styles, (np.arange(len(styles)) - (len(styles) - 1) / 2) * 4.2 / len(styles), strict=True))
    dot = 4.0 if len(context.tasks) <= _FEW_TASKS else 2.8
    pitch, names = max(10.0, 1.15 * dot * len(styles) + dot - 2.8), [task.task for task in tasks]
    if len(context.tasks) > _MOST_NAMED:
        tasks = sorted(tasks, key=lambda task: -_own_score(context, task))
        dot, pitch, names = 1.6, _TALLEST / len(context.tasks), [""] * len(tasks)
    layered = [model for model in context.layered(looks) if looks[model] == OTHER] + list(looks)
    rows = [
        (task, {model: (row, looks[model], lanes[looks[model]]) for model in layered if model in task.models})
        for row, task in enumerate(tasks)
    ]
    forests = [replace(forest, dot=dot) for forest in _forests(context, rows, reference)]
    return names, forests, max(18.0, pitch * (len(tasks) + 0.3))


def _own_score(context: Context, task: TaskResult) -> float:
    estimate = task.models.get(context.candidate, {}).get(context.measures[task.task][0].key)
    return -math.inf if estimate is None or estimate.value is None else estimate.value


def _forests(
    context: Context, rows: Sequence[tuple[TaskResult, Mapping[str, tuple[int, Style, float]]]], reference: str
) -> list[Forest]:
    """Make the panels of scores and of differences, from each model's row, style and lane on each task."""
    values, differences = [], []
    limits: dict[str | None, list[tuple[int, float]]] = {None: [], reference: []}
    for task, places in rows:
        measure = context.measures[task.task][0]
        pairs = {(pair.a, pair.b): pair for pair in task.comparisons if pair.metric == measure.key}
        for model, (row, style, lane) in places.items():
            values.append(ForestPoint.of(row, style, task.models[model][measure.key], measure.scale, lane))
            if pair := pairs.get((model, reference)) or pairs.get((reference, model)):
                differences.append(ForestPoint.of_pair(row, style, pair, reference, measure.scale, lane))
        for versus, limit in _limits(context, task) if context.candidate in places else ():
            limits.get(versus, []).append((places[context.candidate][0], measure.scale.scaled(limit)))
    forests = [Forest(f"{measure.title()}, {measure.direction}", values, limits=limits[None])]
    if len(context.plan.models) > 1:
        label = measure.title(f"Difference from {context.name(reference)}")
        # A gate on a difference tests one pair's own interval, which is not the one drawn if there are more pairs.
        forests.append(Forest(label, differences, 0.0, limits=limits[reference] * (len(context.plan.models) == 2)))
    return forests


def _limits(context: Context, task: TaskResult) -> list[tuple[str | None, float]]:
    """List the limits of the gates on the task's primary metric, each with the model that it is against, if any."""
    key = context.measures[task.task][0].key
    name, is_signed = f"{task.task}.{key}", task.metrics[key].signed
    return [
        (gate.versus, limit)
        for gate in context.evaluation.scorecard.gates
        if gate.metric == name and not (gate.slice or gate.split or gate.condition or gate.bound == "abs_plus_u")
        if not (is_signed and gate.margin is not None and not gate.equivalent)  # that is on the distance from the ideal
        for limit in (gate.min, gate.max)
        if limit is not None
    ]
