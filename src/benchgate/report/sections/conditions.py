"""A task's conditions: what each model scores under each, and what it loses against the primary one."""

from collections.abc import Iterator
from dataclasses import replace

from benchgate.report.context import Context, MetricFormat, interval, per_split
from benchgate.report.document import (
    Block,
    Cell,
    Collapsible,
    Number,
    TableBlock,
    bullets,
    collapsed_if_long,
    count,
    table_of,
)
from benchgate.report.figures.charts import Forest, ForestPoint, forest_panels
from benchgate.report.figures.style import HOLLOW
from benchgate.report.numbers import MISSING, p_text
from benchgate.report.sections.comparisons import CORRECTIONS, has_hollow
from benchgate.report.sections.remarks import remarks
from benchgate.report.text import series
from benchgate.scoring.results import SplitResult, TaskResult
from benchgate.stats.estimate import Comparison

_ROWS_DRAWN = 40


def conditions(context: Context, task: TaskResult, split: SplitResult) -> Iterator[Block]:
    if not split.ablations:
        return
    measures = context.measures[task.task]
    yield from bullets([_finding(context, split, model, measures[0]) for model in split.ablations])
    yield collapsed_if_long(_values(context, task, split), "The results under each condition", 30)
    said = [
        (f"{measure.label} under {condition}", model, estimates[measure.key])
        for measure in measures
        for condition, result in split.conditions.items()
        for model, estimates in result.models.items()
    ]
    known = [estimate for estimates in split.models.values() for estimate in estimates.values()]
    yield from bullets(remarks(context, said, known), most=3)
    if split is task:
        yield _figure(context, task)
    yield Collapsible(f"{task.task}: paired differences between conditions", list(_differences(context, task, split)))
    if split.slices:
        yield Collapsible(f"{task.task}: slices under each condition", [_slices(context, task, split)])


def _against_primary(split: SplitResult, model: str, measure: MetricFormat) -> list[Comparison]:
    wanted = (measure.key, next(iter(split.conditions)))
    return [pair for pair in split.ablations[model].comparisons if (pair.metric, pair.a) == wanted]


def _finding(context: Context, split: SplitResult, model: str, measure: MetricFormat) -> str:
    """Say what each condition changes, with simultaneous intervals."""
    pairs = _against_primary(split, model, measure)
    scale, words = measure.scale.fitted(pair.adjusted for pair in pairs), []
    for pair in pairs:
        size = measure.scale.with_unit(scale.estimate(pair.adjusted, signed=True))
        if pair.b in split.ablations[model].unchanged:
            words.append(f"under {pair.b} every prediction is the same")
        elif pair.difference.value is None:
            words.append(f"the difference from {pair.b} is undefined")
        else:
            words.append(f"{pair.a} − {pair.b} is {size}" + ("" if pair.significant else ", which is not significant"))
    return f"{context.name(model)}, on {measure.label}: {'; '.join(words)}."


def _values(context: Context, task: TaskResult, split: SplitResult) -> TableBlock:
    measures, results = context.measures[task.task], split.conditions
    scales = [
        each.scale.fitted(own[each.key] for result in results.values() for own in result.models.values())
        for each in measures
    ]
    records: list[dict[str, Cell]] = [
        {"Model": context.name(model), "Condition": condition}
        | {
            each.title(): interval(result.models[model][each.key], scale)
            for each, scale in zip(measures, scales, strict=True)
        }
        for model in split.models
        for condition, result in results.items()
        if model in result.models
    ]
    caption = f"{task.task}: the same items of the {split.split} split under each condition. "
    caption += f"Elsewhere, results are under {next(iter(results))}."
    if task.modalities:
        inputs = (f"{name} ({', '.join(columns)})" for name, columns in task.modalities.items())
        caption += f" The inputs are {series(inputs)}."
    return table_of(records, caption, per_split("conditions", task, split))


def _differences(context: Context, task: TaskResult, split: SplitResult) -> Iterator[Block]:
    records: list[dict[str, Cell]] = []
    said = []
    for measure in context.measures[task.task]:
        pairs = [(model, pair) for model, own in split.ablations.items() for pair in own.comparisons]
        pairs = [(model, pair) for model, pair in pairs if pair.metric == measure.key]
        scale = measure.scale.fitted(pair.difference for _, pair in pairs)
        said += [(f"{measure.label}, {pair.a} − {pair.b}", model, pair.difference) for model, pair in pairs]
        records += [
            {
                "Metric": measure.title(),
                "Model": context.name(model),
                "Condition": pair.a,
                "Minus": pair.b,
                "Difference": interval(pair.difference, scale, signed=True),
                f"p ({CORRECTIONS[context.plan.correction]})": Number(p_text(pair.p_adjusted)),
                "Significant": MISSING if pair.difference.value is None else "yes" if pair.significant else "no",
                "Detectable": Number(scale.number(pair.detectable, 2)),
                "Simultaneous": interval(pair.adjusted, scale, signed=True),
            }
            for model, pair in pairs
        ]
    caption = (
        f"Paired differences between conditions on {task.task}, {split.split} split, where the simultaneous interval, "
        "p and the verdict allow for all pairs of one model's conditions."
    )
    yield table_of(records, caption, per_split("condition_differences", task, split))
    known = (one for result in split.conditions.values() for own in result.models.values() for one in own.values())
    yield from bullets(remarks(context, said, known))


def _slices(context: Context, task: TaskResult, split: SplitResult) -> Block:
    records: list[dict[str, Cell]] = [
        {"Model": context.name(model), "Slice": f"{part.column} = {part.value}", "Condition": condition}
        | {"Items": count(part.n)}
        | {each.title(): interval(part.models[model][each.key], each.scale) for each in context.measures[task.task]}
        for model in split.ablations
        for place in range(len(split.slices))
        for condition, result in split.conditions.items()
        if model in (part := result.slices[place]).models
    ]
    caption = f"{task.task}: slices of the {split.split} split under each condition."
    return table_of(records, caption, per_split("condition_slices", task, split))


def _figure(context: Context, task: TaskResult) -> Block:
    measure, primary = context.measures[task.task][0], next(iter(task.conditions))
    is_crowded = len(task.ablations) * len(task.conditions) > _ROWS_DRAWN
    models = context.focus(task.ablations) if is_crowded else list(task.ablations)
    labels: list[str] = []
    values, differences = [], []
    for model in models:
        style, pairs = context.style(model), {pair.b: pair for pair in _against_primary(task, model, measure)}
        for condition in (primary, *pairs):
            estimate = task.conditions[condition].models[model][measure.key]
            values.append(ForestPoint.of(len(labels), style, estimate, measure.scale))
            if pair := pairs.get(condition):
                look = replace(style, hollow=not pair.significant)
                differences.append(ForestPoint.of(len(labels), look, pair.adjusted, measure.scale))
            labels.append(f"{context.name(model)}: {condition}")
    forests = [
        Forest(f"{measure.title()}, {measure.direction}", values),
        Forest(measure.title(f"{primary} minus the condition"), differences, reference=0.0),
    ]
    explanation = "Dots are estimates, and lines their intervals. Those of differences are paired and simultaneous"
    legend = [*context.roles(models), *[HOLLOW] * has_hollow(forests)]
    return context.task_figure("conditions", task, "conditions", [forest_panels(labels, forests)], explanation, legend)
