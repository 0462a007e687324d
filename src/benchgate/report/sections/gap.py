"""The sim-to-real gap. No status is ever shown without its interval."""

from collections.abc import Iterator

from benchgate.report.context import Context, explain_marks, interval
from benchgate.report.document import Block, Cell, Number, Paragraph, bullets, collapsed_if_long, status, table_of
from benchgate.report.figures.charts import Forest, ForestPoint, forest_panels
from benchgate.report.figures.style import FIRST, SECOND
from benchgate.report.numbers import MISSING, Scale, exact, fixed
from benchgate.report.paths import per_task
from benchgate.report.sections.remarks import remarks
from benchgate.report.text import sentence
from benchgate.scoring.results import GapVerdict, SplitResult, TaskGap, TaskResult
from benchgate.stats.estimate import Estimate

_MEAN = "mean of the tasks"


def gap(context: Context) -> Iterator[Block]:
    tasks = [(task, task.real) for task in context.tasks if task.real]
    if not tasks:
        return
    overall = context.evaluation.gap
    yield Paragraph(
        "The gap is 100 × (synthetic − real), with both scores scaled from 0 to 1 between the task's anchors. "
        f"It is stable when its interval's half-width is below the threshold of {exact(overall.threshold)} points. "
        "It exceeds that threshold when its whole interval lies above it, and is within it when it is stable and "
        "its whole interval lies below."
    )
    models = context.ordered(overall.models, overall.ranks)
    verdicts: list[tuple[str, str, GapVerdict]] = [
        (task.task, model, overall.models[model].tasks[task.task])
        for task, _ in tasks
        for model in models
        if model in task.models
    ]
    verdicts += [
        (f"{task} under {condition}", model, under)
        for task, model, _ in verdicts
        for condition, under in overall.models[model].tasks[task].conditions.items()
    ]
    if len(tasks) > 1:
        verdicts = [*((_MEAN, model, overall.models[model]) for model in models), *verdicts]
    points = Scale("points").fitted(verdict.gap for _, _, verdict in verdicts)
    records = [_record(context, *entry, points) for entry in verdicts]
    caption = "The sim-to-real gap, with the scaled scores that it comes from." + explain_marks(
        [list(record.values()) for record in records]
    )
    yield collapsed_if_long(table_of(records, caption, "gap"), "The gap of every model and task", most=30)
    reasons: dict[tuple[str, str], list[str]] = {}
    for task_id, model, verdict in verdicts:
        if verdict.reason and verdict.gap.lower is not None:
            reasons.setdefault((task_id, verdict.reason), []).append(model)
    unsettled = [
        sentence(f"{task}, for {context.names(who)}: inconclusive, as {why}") for (task, why), who in reasons.items()
    ]
    yield from bullets([*unsettled, *remarks(context, ((task, model, each.gap) for task, model, each in verdicts))], 4)
    for task, real in tasks:
        yield _figure(context, task, real, [model for model in models if model in task.models])


def _record(context: Context, task: str, model: str, verdict: GapVerdict, points: Scale) -> dict[str, Cell]:
    has_interval = verdict.gap.lower is not None
    return {
        "Task": task,
        "Model": context.name(model),
        "Synthetic": _score(verdict.synthetic) if isinstance(verdict, TaskGap) else "",
        "Real": _score(verdict.real) if isinstance(verdict, TaskGap) else "",
        "Gap (points)": interval(verdict.gap, points),
        "Stable": ("yes" if verdict.stable else "no") if has_interval else MISSING,
        "Status": status(verdict.status or "inconclusive"),
        "Coverage": (context.coverage if task == _MEAN else context.coverages[task]) if context.mixed else "",
    }


def _score(side: Estimate) -> Number:
    return Number(MISSING if side.value is None else fixed(side.value, 3))


def _figure(context: Context, task: TaskResult, real: SplitResult, models: list[str]) -> Block:
    overall, measure = context.evaluation.gap, context.measures[task.task][0]
    sides = [
        ForestPoint.of(row, look, split.models[model][measure.key], measure.scale, lane)
        for row, model in enumerate(models)
        for split, look, lane in ((task, FIRST, -1), (real, SECOND, 1))
    ]
    gaps = [
        ForestPoint.of(row, context.style(model), overall.models[model].tasks[task.task].gap, Scale())
        for row, model in enumerate(models)
    ]
    legend = [(f"synthetic (n = {task.n:,})", FIRST), (f"real (n = {real.n:,})", SECOND), *context.roles(models)]
    panels = [
        Forest(f"{measure.title()}, {measure.direction}", sides),
        Forest("Gap (percentage points)", gaps, reference=overall.threshold, include=[0.0]),
    ]
    return context.figure(
        per_task("gap", task.task),
        f"{task.task}: synthetic against real",
        [forest_panels([context.name(model) for model in models], panels)],
        "The primary metric on both splits, and the gap between them. The dashed line is the threshold",
        splits=[task.split, real.split],
        coverages=[context.coverages[task.task]],
        legend=legend,
    )
