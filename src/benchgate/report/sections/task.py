"""One task's results."""

from collections.abc import Collection, Iterator, Sequence

from benchgate.report.context import Context, per_split
from benchgate.report.document import (
    Block,
    Cell,
    Collapsible,
    FigureBlock,
    TableBlock,
    bullets,
    collapsed_if_long,
    paragraph,
)
from benchgate.report.figures.charts import Forest, forest_panels
from benchgate.report.figures.style import HOLLOW
from benchgate.report.sections.classes import classes, confusion_figure
from benchgate.report.sections.comparisons import MetricComparison, differences, has_hollow, panel_names
from benchgate.report.sections.conditions import conditions
from benchgate.report.sections.design import resampled
from benchgate.report.sections.details import details, error_budget
from benchgate.report.sections.remarks import remarks
from benchgate.report.sections.slices import slices, slices_figure, worst_slice
from benchgate.report.text import counted, series
from benchgate.scoring.results import SplitResult, TaskResult
from benchgate.tasks.base import load

_ROWS_IN_A_FIGURE = 45
_MODELS_FOR_ALL_METRICS = 25  # past this, the primary metric alone fills a page
_PANELS_IN_A_LINE = 3
_TASKS_IN_FULL = 2
_FOLDED = (TableBlock, FigureBlock, Collapsible)


def task_section(context: Context, task: TaskResult, said: Collection[str] = ()) -> Iterator[Block]:
    """Report a task, without the warnings that its page has `said` elsewhere."""
    comparisons = compare_metrics(context, task, task)
    worst = list(worst_slice(context, task, task))
    section = context.plan.task(task.task).kind.report
    blocks = [
        *_results(context, task, task, comparisons, said),
        _figure(context, task, comparisons),
        *conditions(context, task, task),
        *details(context, task, task),
        *error_budget(context, task),
        *worst,
        *slices_figure(context, task),
        *confusion_figure(context, task),
        *(load(section)(context, task) if section else ()),
    ]
    blocks += _detail(context, task, task, comparisons)
    if task.real:
        blocks.append(_real_split(context, task, task.real, said))
    if len(context.tasks) <= _TASKS_IN_FULL or context.is_suite:
        yield from (*paragraph(comparisons[0].finding()), *blocks)
        return
    # The table of all tasks has the main numbers, so only the findings stay in the open.
    lead = comparisons[0].lead()
    yield from paragraph(lead, _own_values(context, comparisons[bool(lead) :], "also scores" if lead else "scores"))
    folded = [block for block in blocks if isinstance(block, _FOLDED) or block in worst]
    yield from (block for block in blocks if block not in folded)
    yield Collapsible(f"Tables and figures of {task.task}", [*paragraph(comparisons[0].precision()), *folded])


def _real_split(context: Context, task: TaskResult, real: SplitResult, said: Collection[str]) -> Block:
    comparisons = compare_metrics(context, task, real)
    blocks = [
        *paragraph(comparisons[0].finding()),
        *_results(context, task, real, comparisons, said),
        *conditions(context, task, real),
        *details(context, task, real),
        *worst_slice(context, task, real),
        *_detail(context, task, real, comparisons),
    ]
    return Collapsible(f"Results on the real captures ({real.n:,} items)", blocks)


def _own_values(context: Context, comparisons: Sequence[MetricComparison], verb: str) -> str:
    model = context.candidate
    values = [f"{each.measure.label} {each.value(model)}" for each in comparisons if model in each.estimates]
    return f"{context.name(model)} {verb} {series(values, 3)}." if values else ""


def compare_metrics(context: Context, task: TaskResult, split: SplitResult) -> list[MetricComparison]:
    return [
        MetricComparison(
            context,
            measure,
            {model: estimates[measure.key] for model, estimates in split.models.items()},
            [pair for pair in split.comparisons if pair.metric == measure.key],
            split.ranks[measure.key],
            split.best.get(measure.key),
        )
        for measure in context.measures[task.task]
    ]


def _results(
    context: Context,
    task: TaskResult,
    split: SplitResult,
    comparisons: Sequence[MetricComparison],
    said: Collection[str],
) -> Iterator[Block]:
    primary = comparisons[0]
    ranked = bool(primary.ranks)
    rows: list[list[Cell]] = [
        [
            context.name(model),
            *(comparison.cells[model] for comparison in comparisons),
            *[primary.rank_cell(model)] * ranked,
        ]
        for model in primary.models
    ]
    rank_title = f"Rank on {primary.measure.label}" if len(comparisons) > 1 else "Rank"
    columns = ["Model", *(comparison.measure.title() for comparison in comparisons), *[rank_title] * ranked]
    kind = context.plan.task(task.task).kind
    items = counted(split.n, kind.item, kind.items)
    caption = f"{task.task}: {items} of the {split.split} split; intervals resample {resampled(split, kind)}."
    name, note = per_split("metrics", task, split), f"Coverage: {context.coverages[task.task]}."
    table = TableBlock(columns, rows, caption + _definitions(context, task), name, note=note)
    yield collapsed_if_long(table, f"{task.task}: the table of results", 50)
    estimates = [(each.measure.label, model, one) for each in comparisons for model, one in each.estimates.items()]
    yield from bullets(remarks(context, estimates, said=said), 3, "warnings")


def _definitions(context: Context, task: TaskResult) -> str:
    """State the metrics' directions, options and folds, for a caption."""
    declared, measures = context.plan.task(task.task), context.measures[task.task]
    words = ""
    for direction in dict.fromkeys(measure.direction for measure in measures if measure.better != "higher"):
        words += f" For {series(each.label for each in measures if each.direction == direction)}, {direction}."
    for spec, measure in zip(declared.metrics, measures, strict=True):
        settings = [
            f"{option} = {', '.join(map(str, value)) if isinstance(value, tuple | list) else value}"
            for option, value in spec.options.items()
        ]
        if settings or spec.alias:
            subject = f"{spec.alias} is {spec.info.label}" if spec.alias else f"{measure.label} is computed"
            words += f" {subject} with {series(settings)}." if settings else f" {subject}."
    if declared.weight:
        words += f" Values are weighted by {declared.weight}; counts and plots of single items are not."
    if declared.fold:
        words += f" Values are means over the folds in {declared.fold}."
    if declared.claim == "recipe":
        words += f" Intervals cover the variation between {'folds' if declared.fold else 'training runs'}."
    return words


def _figure(context: Context, task: TaskResult, comparisons: Sequence[MetricComparison]) -> Block:
    """Draw a row of panels for each metric while there is room, and then only values, side by side."""
    models = comparisons[0].models
    drawn = [
        each for each in comparisons if any(one.interval != "exact" for one in each.estimates.values())
    ] or comparisons
    in_full = max(1, _ROWS_IN_A_FIGURE // (len(models) + 4)) if len(models) > 1 else 0
    in_full = len(drawn) if len(drawn) <= in_full else min(in_full, 1)
    lines: list[Sequence[Forest]] = [comparison.panels(models) for comparison in drawn[:in_full]]
    rest = [comparison.value_panel(models) for comparison in drawn[in_full:] if len(models) <= _MODELS_FOR_ALL_METRICS]
    lines += [rest[start : start + _PANELS_IN_A_LINE] for start in range(0, len(rest), _PANELS_IN_A_LINE)]
    title = panel_names(max(lines[:in_full], key=len, default=rest[:1]))
    legend = [*context.roles(models), *[HOLLOW] * any(map(has_hollow, lines))]
    rows = [forest_panels([context.name(model) for model in models], forests) for forests in lines]
    return context.task_figure("intervals", task, title, rows, "Dots are estimates, and lines their intervals", legend)


def _detail(
    context: Context, task: TaskResult, split: SplitResult, comparisons: Sequence[MetricComparison]
) -> Iterator[Block]:
    yield from differences(comparisons, per_split("differences", task, split), f"on {task.task}, {split.split} split")
    yield from slices(context, task, split)
    yield from classes(context, task, split)
