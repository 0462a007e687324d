"""The sim-to-real gap. No status is ever shown without its interval."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from benchgate.report.context import Context, interval
from benchgate.report.document import (
    Block,
    Cell,
    Collapsible,
    Inline,
    Number,
    Paragraph,
    bullets,
    status,
    table_of,
)
from benchgate.report.figures.charts import Forest, ForestPoint, forest_panels
from benchgate.report.figures.style import FIRST, SECOND
from benchgate.report.numbers import MISSING, Scale, exact, fixed
from benchgate.report.paths import per_task
from benchgate.report.sections.remarks import gist, remarks, task_estimates
from benchgate.report.text import sentence
from benchgate.scoring.results import GapVerdict, TaskGap, TaskResult
from benchgate.stats.estimate import Estimate

_MEAN = "mean of the tasks"


def gap(context: Context) -> Iterator[Block]:
    tasks = [(task, task.real) for task in context.tasks if task.real]
    if not tasks:
        return
    overall = context.evaluation.gap
    yield Paragraph(
        "The gap is 100 × (synthetic − real), with both scores scaled from 0 to 1 between the task's worst and best. "
        f"Its threshold is {exact(overall.threshold)} points."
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
    own = [(task, verdict) for task, model, verdict in verdicts if model == context.candidate]
    yield from bullets([_finding(context, *entry, points) for entry in own], 4, "gaps")
    said = ((task, model, each.gap) for task, model, each in verdicts)
    yield from bullets(remarks(context, said, task_estimates(context)), 3, "warnings")
    rule = (
        "A gap is stable when its interval's half-width is below the threshold. "
        "It exceeds the threshold if its whole interval does, and is within it if it is stable and wholly below."
    )
    blocks: list[Block] = [Paragraph(rule), table_of(records, "The sim-to-real gap and its scaled scores.", "gap")]
    blocks += bullets(list(_unsettled(context, verdicts)))
    blocks += (figure for task, _ in tasks if not context.is_suite for figure in gap_figure(context, task))
    yield Collapsible("Every model's gap", blocks)


def _finding(context: Context, task: str, verdict: GapVerdict, points: Scale) -> Inline:
    subject = f"{task}: {context.name(context.candidate)}"
    if verdict.gap.lower is None:
        return f"{subject} has no gap with an interval."
    subject += " has"
    if isinstance(verdict, TaskGap):
        subject += f" {_score(verdict.synthetic).text} on synthetic data and {_score(verdict.real).text} on real,"
    mode = f" ({_coverage(context, task)})" if context.mixed else ""
    size = f"{subject} a gap of {points.with_unit(points.estimate(verdict.gap))}{mode}. Status: "
    return (
        size,
        status(verdict.status or "inconclusive"),
        sentence(f", as {verdict.reason}" if verdict.reason else ""),
    )


def _unsettled(context: Context, verdicts: Sequence[tuple[str, str, GapVerdict]]) -> Iterator[str]:
    """Say why the other models' gaps are inconclusive, once for those with a like reason that need as many captures."""
    alike: dict[tuple[str, str, int | None], dict[str, str]] = defaultdict(dict)
    for task, model, verdict in verdicts:
        if verdict.reason and verdict.gap.lower is not None:
            alike[task, gist(verdict.reason), verdict.captures_needed][model] = verdict.reason
    for (task, _, _), reasons in alike.items():
        first, *others = sorted(reasons, key=lambda model: model != context.candidate)
        if first != context.candidate:
            words = sentence(f"{task}, for {context.name(first)}: inconclusive, as {reasons[first]}")
            yield f"{words} The like holds for {context.names(others)}." if others else words
        elif others:
            yield f"{task}, for {context.names(others)}: inconclusive, for a reason like the candidate's."


def _coverage(context: Context, task: str) -> str:
    """Name the coverage of a row, which is the mean, a task, or a task under a condition."""
    return context.coverages.get(task) or context.coverages.get(task.rpartition(" under ")[0], context.coverage)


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
        "Coverage": _coverage(context, task) if context.mixed else "",
    }


def _score(side: Estimate) -> Number:
    return Number(MISSING if side.value is None else fixed(side.value, 3))


def gap_figure(context: Context, task: TaskResult) -> Iterator[Block]:
    overall, measure, real = context.evaluation.gap, context.measures[task.task][0], task.real
    if real is None:
        return
    models = [model for model in context.ordered(overall.models, overall.ranks) if model in task.models]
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
    yield context.figure(
        per_task("gap", task.task),
        f"{task.task}: synthetic against real",
        [forest_panels([context.name(model) for model in models], panels)],
        "The primary metric on both splits, and the gap between them. The dashed line is the threshold",
        splits=[task.split, real.split],
        coverages=[context.coverages[task.task]],
        legend=legend,
    )
