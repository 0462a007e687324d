"""The results: all tasks together, each on its own, and how far their intervals can be relied on."""

from collections.abc import Iterator

from benchgate.report.context import Context, explain_marks, interval
from benchgate.report.document import (
    Block,
    Cell,
    Collapsible,
    Heading,
    Interval,
    Number,
    Paragraph,
    TableBlock,
    bullets,
    collapsed_if_long,
    message,
)
from benchgate.report.figures.charts import forest_panels
from benchgate.report.numbers import MISSING, Printed, exact, fixed
from benchgate.report.sections.comparisons import (
    CORRECTIONS,
    HOLLOW,
    MetricComparison,
    differences,
    has_hollow,
    panel_names,
)
from benchgate.report.sections.convergence import convergence
from benchgate.report.sections.remarks import remarks
from benchgate.report.sections.task import compare_metrics, task_section
from benchgate.report.text import sentence, series

_COLUMNS_WITH_INTERVALS = 4
_COLUMNS_SHOWN = 12
_TASKS_OPEN = 12


def metrics(context: Context) -> Iterator[Block]:
    yield Paragraph(_how_to_read(context))
    if len(context.tasks) > 1:
        yield Heading(3, "All tasks")
        yield from _primary_metrics(context)
        yield from _ood_avg(context)
    if len(context.tasks) > _TASKS_OPEN:
        yield Heading(3, "Each task")
        yield from (Collapsible(task.task, list(task_section(context, task))) for task in context.tasks)
    else:
        for task in context.tasks:
            yield from (Heading(3, f"Task: {task.task}"), *task_section(context, task))
    if len(context.tasks) == 1:
        yield from _primary_metrics(context)
    yield from convergence(context)


def _how_to_read(context: Context) -> str:
    mode = "in mixed coverage modes, each named with its metric" if context.mixed else f"({context.coverage})"
    words = f"Brackets hold intervals {mode}. They cover the sampling of the test set."
    if context.restricted:
        return f"{words} All these numbers are diagnostics, and models are in the plan's order."
    if len(context.plan.models) == 1:
        return words
    return (
        f"{words} Two models are told apart when their paired difference is significant after "
        f"{CORRECTIONS[context.plan.correction]} adjustment, which can be so even where their intervals overlap. "
        "A rank comes with the places that the data cannot rule out."
    )


def _primary_metrics(context: Context) -> Iterator[Block]:
    """Tabulate tasks against models, with the longer list down the page."""
    models = context.ordered((model.id for model in context.plan.models), context.evaluation.gap.ranks)
    comparisons = {task.task: compare_metrics(context, task, task)[0] for task in context.tasks}
    tasks = [f"{task}: {comparison.measure.title()}" for task, comparison in comparisons.items()]
    names = [context.name(model) for model in models]
    absent = interval(None, next(iter(comparisons.values())).measure.scale)
    grid = [[comparison.cells.get(model, absent) for model in models] for comparison in comparisons.values()]
    corner, down, across = "Task", tasks, names
    if len(models) > len(tasks):
        corner, down, across, grid = "Model", names, tasks, [list(cells) for cells in zip(*grid, strict=True)]
    rows: list[list[Cell]] = [[label, *cells] for label, cells in zip(down, grid, strict=True)]
    caption = f"Each task's primary metric.{explain_marks(rows)}"
    excerpt = None
    if len(tasks) == 1:
        excerpt = TableBlock([], [], "The primary metric alone is in a table for a paper.")
    elif len(across) > _COLUMNS_SHOWN:
        excerpt = TableBlock([], [], "Each task's primary metric is in one table, too wide to show here.")
    elif len(across) > _COLUMNS_WITH_INTERVALS:
        values = [[_without_bounds(cell) for cell in row] for row in rows]
        excerpt = TableBlock([corner, *across], values, f"{caption} The files add the intervals.")
    table = TableBlock([corner, *across], rows, caption, "results", excerpt)
    yield table if len(tasks) == 1 else collapsed_if_long(table, "Each task's primary metric", 50)


def _without_bounds(cell: Cell) -> Cell:
    return Interval(Printed(cell.printed.value), cell.mark, cell.converged) if isinstance(cell, Interval) else cell


def _ood_avg(context: Context) -> Iterator[Block]:
    overall = context.evaluation.gap
    estimates = {model: result.ood_avg for model, result in overall.models.items()}
    if all(estimate.value is None for estimate in estimates.values()):
        reason = estimates[context.candidate].reason
        yield Paragraph(message(sentence(f"There is no OOD-avg, and so no overall rank: {reason}")))
        return
    if context.restricted:
        yield Paragraph("OOD-avg and the overall ranks are withheld, as this evaluation is restricted.")
        return
    measure = context.aggregate("OOD-avg", estimates.values())
    comparison = MetricComparison(context, measure, estimates, overall.comparisons, overall.ranks, overall.best)
    definition = "OOD-avg is the mean of the primary metrics, each scaled from 0 to 1 between its anchors."
    yield Paragraph(f"{definition} {comparison.finding()}")
    ranked = bool(comparison.ranks)
    rows: list[list[Cell]] = [
        [context.name(model), comparison.cells[model], *[comparison.rank_cell(model)] * ranked]
        for model in comparison.models
    ]
    columns = ["Model", measure.title(), *["Rank"] * ranked]
    yield collapsed_if_long(
        TableBlock(columns, rows, f"OOD-avg.{explain_marks(rows)}", "ood_avg"), "OOD-avg as a table"
    )
    yield from bullets(remarks(context, [("OOD-avg", model, each) for model, each in estimates.items()]), most=3)
    yield from bullets(
        [sentence(f"{context.name(model)}: {text}") for model, own in overall.models.items() for text in own.clipped], 3
    )
    if ranked:
        yield _overall_figure(context, comparison)
    yield from differences([comparison], "ood_avg_differences", "in OOD-avg")
    yield Collapsible("Anchors and scaled scores", [_scaled_scores(context, comparison.models)])


def _overall_figure(context: Context, comparison: MetricComparison) -> Block:
    panels = comparison.panels(comparison.models)
    return context.figure(
        "ranks",
        f"OOD-avg: {panel_names(panels)}",
        [forest_panels([context.name(model) for model in comparison.models], panels)],
        "Dots are estimates, and lines their intervals",
        splits=(task.split for task in context.plan.tasks if task.ood),
        coverages=[context.coverage],
        legend=[*context.roles(comparison.models), *[HOLLOW] * has_hollow(panels)],
    )


def _scaled_scores(context: Context, models: list[str]) -> TableBlock:
    overall = context.evaluation.gap
    shown = models if len(models) <= _COLUMNS_SHOWN else context.focus(models)
    rows: list[list[Cell]] = []
    for task in context.plan.tasks:
        if task.ood and (anchors := overall.anchors[task.id]):
            measure = context.measures[task.id][0]
            scores = [overall.models[model].normalised[task.id] for model in shown]
            ends = [Number(exact(measure.scale.scaled(anchor))) for anchor in anchors]
            cells = [Number(MISSING if score is None else fixed(score, 3)) for score in scores]
            rows.append([task.id, measure.title(), *ends, *cells])
    outside = [task.id for task in context.plan.tasks if not task.ood]
    caption = "The parts of OOD-avg: (value − worst) / (best − worst), clipped to the range from 0 to 1."
    caption += f" The plan leaves out {series(outside, 12)}." if outside else ""
    return TableBlock(["Task", "Metric", "Worst", "Best", *map(context.name, shown)], rows, caption)
