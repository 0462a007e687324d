"""A task's slices, with each model's worst."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from benchgate.report.context import Context, MetricFormat, interval, per_split
from benchgate.report.document import Block, Cell, Collapsible, Paragraph, TableBlock, bullets, count
from benchgate.report.figures.charts import Forest, ForestPoint, forest_panels
from benchgate.report.numbers import Scale
from benchgate.report.sections.remarks import remarks
from benchgate.report.text import counted, series
from benchgate.scoring.results import Slice, SplitResult, TaskResult

_SLICES_DRAWN = 24
_ROWS_SHOWN = 60


def slices(context: Context, task: TaskResult, split: SplitResult) -> Iterator[Block]:
    if not split.slices:
        return
    if len(split.slices) == 1 and split.slices[0].n == split.n:  # its table would repeat the split's
        yield _table(context, task, split).only_linked(f"Every item of {split.split} has {_name(split.slices[0])}.")
        return
    measures = context.measures[task.task]
    said = [
        (f"{measure.label} where {_name(part)}", model, estimates[measure.key])
        for measure in measures
        for part in split.slices
        for model, estimates in part.models.items()
    ]
    known = (estimate for estimates in split.models.values() for estimate in estimates.values())
    blocks = [_table(context, task, split), *bullets(remarks(context, said, known))]
    yield Collapsible(f"The {counted(len(split.slices), 'slice')} of {task.task}", blocks)


def _name(part: Slice) -> str:
    return f"{part.column} = {part.value}"


def _scale(split: SplitResult, measure: MetricFormat) -> Scale:
    return measure.scale.fitted(estimates[measure.key] for part in split.slices for estimates in part.models.values())


def _is_worst(split: SplitResult, part: Slice, model: str, measure: MetricFormat) -> bool:
    return split.worst_slices.get(model, {}).get(measure.key) == {part.column: part.value}


def worst_slice(context: Context, task: TaskResult, split: SplitResult) -> Iterator[Block]:
    measure = context.measures[task.task][0]
    findings: dict[str, list[str]] = defaultdict(list)
    for model in context.focus(split.models):
        for part in split.slices:
            if _is_worst(split, part, model, measure):
                estimate = part.models[model][measure.key]
                value = measure.scale.with_unit(_scale(split, measure).estimate(estimate))
                findings[f"{_name(part)} ({counted(part.n, 'item')})"].append(f"{value} for {context.name(model)}")
    found = "; ".join(f"{part}, at {series(values)}" for part, values in findings.items())
    if found and len(split.slices) > 1:
        yield Paragraph(f"The worst slice by {measure.label} is {found}.")


def _table(context: Context, task: TaskResult, split: SplitResult) -> TableBlock:
    measures = context.measures[task.task]
    scales = [_scale(split, measure) for measure in measures]

    def rows(models: Sequence[str]) -> list[list[Cell]]:
        return [
            [
                context.name(model),
                _name(part),
                count(part.n),
                *(interval(part.models[model][each.key], scale) for each, scale in zip(measures, scales, strict=True)),
                series(each.label for each in measures if _is_worst(split, part, model, each)),
            ]
            for model in models
            for part in split.slices
        ]

    columns = ["Model", "Slice", "Items", *(measure.title() for measure in measures), "Worst slice for"]
    every = rows(list(split.models))
    caption = f"{task.task}: slices of the {split.split} split."
    excerpt = TableBlock(columns, rows(context.focus(split.models)), caption) if len(every) > _ROWS_SHOWN else None
    return TableBlock(columns, every, caption, per_split("slices", task, split), excerpt)


def slices_figure(context: Context, task: TaskResult) -> Iterator[Block]:
    if len(task.slices) < 2:
        return
    models, measure = context.focus(task.models), context.measures[task.task][0]
    parts, explanation = task.slices, f"The dashed line is the value of {context.name(models[0])} on the whole split"
    if len(parts) > _SLICES_DRAWN:
        merit = context.plan.task(task.task).primary.info.merit

        def worst_first(part: Slice) -> tuple[bool, float]:
            value = part.models[models[0]][measure.key].value
            return value is None, merit(value or 0.0)

        parts = sorted(parts, key=worst_first)[:_SLICES_DRAWN]
        explanation += f". These are its {_SLICES_DRAWN} worst slices of {len(task.slices):,}"
    marks = [
        ForestPoint.of(row, context.style(model), part.models[model][measure.key], measure.scale, lane)
        for row, part in enumerate(parts)
        for model, lane in zip(models, (-1, 1) if len(models) > 1 else (0,), strict=True)
    ]
    whole = task.models[models[0]][measure.key].value
    reference = None if whole is None else measure.scale.scaled(whole)
    labels = [f"{_name(part)} (n = {part.n:,})" for part in parts]
    panels = forest_panels(labels, [Forest(f"{measure.title()}, {measure.direction}", marks, reference)])
    yield context.task_figure("slices", task, "slices", [panels], explanation, context.legend(models))
