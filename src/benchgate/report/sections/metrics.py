"""The results: all tasks together, each on its own, and how far their intervals can be relied on."""

from collections.abc import Iterator

from benchgate.report.context import Context, MetricFormat, interval, task_heading
from benchgate.report.document import (
    Block,
    Cell,
    Collapsible,
    Heading,
    Inline,
    Interval,
    Number,
    Paragraph,
    TableBlock,
    bullets,
    message,
    paragraph,
    status,
    strong,
)
from benchgate.report.figures.charts import forest_panels
from benchgate.report.figures.style import HOLLOW
from benchgate.report.numbers import MISSING, Printed, exact, fixed
from benchgate.report.sections.comparisons import (
    CORRECTIONS,
    MetricComparison,
    differences,
    explain_differences,
    has_hollow,
    panel_names,
)
from benchgate.report.sections.convergence import convergence
from benchgate.report.sections.remarks import remarks, shared_warnings, task_estimates
from benchgate.report.sections.task import compare_metrics, task_section
from benchgate.report.text import sentence, series

TASKS_NAMED = 3  # on the first screen

_MODELS_WITH_INTERVALS = 3
_MODELS_SHOWN = 8
_COLUMNS_SHOWN = 12
_FOLDED_FROM = 60  # tasks
_ABSENT = Interval(Printed(MISSING))


def metrics(context: Context) -> Iterator[Block]:
    yield from how_to_read(context)
    if len(context.tasks) > 1:
        yield Heading(3, "All tasks")
        table = _primary_metrics(context)
        is_long = len(context.tasks) >= _FOLDED_FROM
        yield Collapsible(f"The table of {len(context.tasks):,} tasks", [table], stays=True) if is_long else table
        yield from _ood_avg(context)
    if context.is_suite:
        yield Heading(3, "Each task")
        yield Paragraph("A task's name in the table leads to its own page, with every metric, difference and figure.")
        yield from _losses(context)
    else:
        said = shared_warnings(context)
        for task in context.tasks:
            yield from (task_heading(task.task), *task_section(context, task, said))
    if len(context.tasks) == 1:
        yield _primary_metrics(context).only_linked("The primary metric alone, for a paper:")
    yield from convergence(context)


def _losses(context: Context) -> Iterator[Block]:
    """Pick out of a long table the tasks that most need a look."""
    candidate, rival = context.candidate, context.rival or context.candidate
    verdicts = {task.task: compare_metrics(context, task, task)[0].verdict(candidate, rival) for task in context.tasks}
    if len(worse := [task for task, verdict in verdicts.items() if verdict == "worse"]) > TASKS_NAMED:
        yield Paragraph((f"The candidate is worse than {context.name(rival)} on ", context.links(worse, 40), "."))


def how_to_read(context: Context, coverage: str | None = None) -> Iterator[Block]:
    """Explain the intervals of the report, or those of one task's `coverage`."""
    named = context.mixed and not coverage
    mode = ", in the mode named with each metric," if named else f" ({coverage or context.coverage})"
    words = f"Intervals{mode} cover the sampling of the test set."
    yield Paragraph(words + " Models are in the plan's order." * (context.restricted and len(context.plan.models) > 1))
    if len(context.plan.models) > 1:
        words = (
            "Two models are told apart when their paired difference is significant after "
            f"{CORRECTIONS[context.plan.correction]} adjustment for the number of pairs on that task and metric, which "
            "can be so even where their intervals overlap."
        )
        words += " A rank comes with the places that the data cannot rule out." * (not context.restricted)
        yield Collapsible(
            "How to read the comparisons", [Paragraph(words), Paragraph(explain_differences(context))], stays=True
        )


def _primary_metrics(context: Context) -> TableBlock:
    """Tabulate tasks against models. The files have the longer list down the page."""
    models = context.ordered((model.id for model in context.plan.models), context.evaluation.gap.ranks)
    comparisons = {task.task: compare_metrics(context, task, task)[0] for task in context.tasks}
    tasks = [f"{task}: {comparison.measure.title()}" for task, comparison in comparisons.items()]
    names = [context.name(model) for model in models]
    grid = [[comparison.cells.get(model, _ABSENT) for model in models] for comparison in comparisons.values()]
    corner, down, across = "Task", tasks, names
    if len(models) > len(tasks):
        corner, down, across, grid = "Model", names, tasks, [list(cells) for cells in zip(*grid, strict=True)]
    rows: list[list[Cell]] = [[label, *cells] for label, cells in zip(down, grid, strict=True)]
    excerpt = _across_tasks(context, models, comparisons)
    return TableBlock([corner, *across], rows, "Each task's primary metric.", "results", excerpt)


def _across_tasks(context: Context, models: list[str], comparisons: dict[str, MetricComparison]) -> TableBlock:
    """Give each task a row, with the models' values and the candidate's difference from its rival."""
    candidate, rival = context.candidate, None if context.restricted else context.rival
    shown = (
        models if len(models) <= _MODELS_SHOWN else [model for model in models if model in (candidate, context.rival)]
    )
    bounded = shown if len(shown) <= _MODELS_WITH_INTERVALS else [candidate]
    titles = {_with_direction(each.measure) for each in comparisons.values()}
    names_best = len(shown) < len(models) and not context.restricted
    lines: list[tuple[Inline, MetricComparison]] = [
        ((context.row_title(task), f": {_with_direction(each.measure)}" * (len(titles) > 1)), each)
        for task, each in comparisons.items()
    ]
    overall = overall_comparison(context)
    if not context.restricted and any(each.value is not None for each in overall.estimates.values()):
        lines.insert(0, (strong(overall.measure.title()), overall))
    rows: list[list[Cell]] = []
    for label, each in lines:
        cells = [each.cells.get(model, _ABSENT) for model in shown]
        row: list[Cell] = [label]
        row += [cell if model in bounded else _without_bounds(cell) for model, cell in zip(shown, cells, strict=True)]
        row += [context.names((model for model, rank in each.ranks.items() if rank.rank == 1), 1)] * names_best
        if rival:
            pair = each.pair(candidate, rival)
            scale = each.measure.scale.fitted([pair.adjusted] if pair else [])
            row += [
                interval(pair.adjusted if pair else None, scale, signed=True),
                status(each.verdict(candidate, rival)),
            ]
        rows.append(row)
    columns = ["Task", *map(context.name, shown), *["Best"] * names_best]
    columns += [f"{context.name(candidate)} − {context.name(rival)}", "The candidate is"] if rival else []
    caption = "Each task's primary metric." if len(titles) > 1 else f"The metric is {titles.pop()}."
    if rival and context.is_suite:
        caption += " Each task is tested on its own, so among this many a few may differ by chance."
    if bounded != models:
        caption += " The files have every model's interval."
    return TableBlock(columns, rows, caption)


def _with_direction(measure: MetricFormat) -> str:
    return measure.title() + ("" if measure.better == "higher" else f", {measure.direction}")


def _without_bounds(cell: Cell) -> Cell:
    return Interval(Printed(cell.printed.value), cell.mark, cell.converged) if isinstance(cell, Interval) else cell


def overall_comparison(context: Context) -> MetricComparison:
    overall = context.evaluation.gap
    estimates = {model: result.ood_avg for model, result in overall.models.items()}
    measure = context.aggregate("OOD-avg", estimates.values())
    return MetricComparison(context, measure, estimates, overall.comparisons, overall.ranks, overall.best)


def _ood_avg(context: Context) -> Iterator[Block]:
    if context.restricted:
        return
    comparison = overall_comparison(context)
    estimates = comparison.estimates
    if all(estimate.value is None for estimate in estimates.values()):
        reason = estimates[context.candidate].reason
        words = f"There is no OOD-avg (out-of-distribution average), and so no overall rank: {reason}"
        yield Paragraph(message(sentence(words)))
        return
    ranked = bool(comparison.ranks)
    rows: list[list[Cell]] = [
        [context.name(model), comparison.cells[model], *[comparison.rank_cell(model)] * ranked]
        for model in comparison.models
    ]
    columns = ["Model", comparison.measure.title(), *["Rank"] * ranked]
    table = TableBlock(columns, rows, "Each model's OOD-avg.", "ood_avg")
    said = [("OOD-avg", model, each) for model, each in estimates.items()]
    clipped = [
        sentence(f"{context.name(model)}: {text}")
        for model, own in context.evaluation.gap.models.items()
        for text in own.clipped
    ]
    yield from bullets([*remarks(context, said, task_estimates(context)), *clipped], 3, "warnings")
    figures = [_overall_figure(context, comparison)] if ranked else []
    blocks = [*paragraph(comparison.finding()), table, *figures, _scaled_scores(context, comparison.models)]
    blocks += differences([comparison], "ood_avg_differences", "in OOD-avg")
    yield Collapsible("Overall ranks, by OOD-avg", blocks)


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
