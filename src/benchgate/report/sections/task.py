"""One task's results."""

from collections.abc import Iterator, Sequence

from benchgate.report.context import Context, explain_marks, per_split, splits_of
from benchgate.report.document import Block, Cell, Collapsible, Paragraph, TableBlock, bullets, collapsed_if_long
from benchgate.report.figures.charts import Forest, forest_panels
from benchgate.report.sections.classes import classes, confusion_figure
from benchgate.report.sections.comparisons import HOLLOW, MetricComparison, differences, has_hollow, panel_names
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


def task_section(context: Context, task: TaskResult) -> Iterator[Block]:
    comparisons = compare_metrics(context, task, task)
    yield from _results(context, task, task, comparisons)
    yield _figure(context, task, comparisons)
    yield from conditions(context, task, task)
    yield from details(context, task, task)
    yield from error_budget(context, task)
    yield from worst_slice(context, task, task)
    yield from slices_figure(context, task)
    yield from confusion_figure(context, task)
    if section := context.plan.task(task.task).kind.report:
        yield from load(section)(context, task)
    yield from _detail(context, task, task, comparisons)
    for real in splits_of(task)[1:]:
        comparisons = compare_metrics(context, task, real)
        blocks = [
            *_results(context, task, real, comparisons),
            *conditions(context, task, real),
            *details(context, task, real),
            *worst_slice(context, task, real),
        ]
        yield Collapsible(
            f"Results on the real captures ({real.n:,} items)", [*blocks, *_detail(context, task, real, comparisons)]
        )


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
    context: Context, task: TaskResult, split: SplitResult, comparisons: Sequence[MetricComparison]
) -> Iterator[Block]:
    primary = comparisons[0]
    if finding := primary.finding():
        yield Paragraph(finding)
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
    caption = f"{task.task}: {items} of the {split.split} split. Intervals ({context.coverages[task.task]}) resample "
    caption += f"{resampled(split, kind)}.{_definitions(context, task)}{explain_marks(rows)}"
    yield collapsed_if_long(
        TableBlock(columns, rows, caption, per_split("metrics", task, split)), "The table of results", 50
    )
    said = [(each.measure.label, model, one) for each in comparisons for model, one in each.estimates.items()]
    yield from bullets(remarks(context, said), most=3)


def _definitions(context: Context, task: TaskResult) -> str:
    """State the metrics' directions, options and folds, for a caption."""
    declared, measures = context.plan.task(task.task), context.measures[task.task]
    words = ""
    for direction in dict.fromkeys(measure.direction for measure in measures):
        if not direction.startswith("higher"):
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
