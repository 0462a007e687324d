"""What was evaluated: datasets, tasks, splits, models and seeds, and every row that was left out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from benchgate.report.context import Context, splits_of
from benchgate.report.document import (
    Block,
    Cell,
    Collapsible,
    Inline,
    Paragraph,
    bullets,
    code,
    collapsed_if_long,
    count,
    joined,
    message,
    strong,
    table_of,
)
from benchgate.report.text import counted, sentence, series
from benchgate.scoring.results import SplitResult, TaskResult
from benchgate.tasks.base import TaskType


def design(context: Context) -> Iterator[Block]:
    plan = context.plan
    datasets_of: dict[str, list[str]] = defaultdict(list)
    for name, spec in plan.datasets.items():
        if spec.description:
            datasets_of[spec.description].append(name)
    described = [(strong(series(names, 3)), f": {sentence(text)}") for text, names in datasets_of.items()]
    yield from bullets(described, noun="datasets")
    seed = f"All resampling follows from the seed {plan.seed}."
    yield Paragraph(f"{_extent(context)} {seed}" if context.is_suite else seed)
    tasks = [task_row(context, task) for task in context.tasks]
    caption = "The tasks. Sizes are after exclusions, and scored splits are bold."
    yield collapsed_if_long(table_of(tasks, caption, "tasks"), "Each task's splits")
    yield from left_out(context, context.tasks)
    models = table_of([_model_row(context, model.id) for model in plan.models])
    if set(models.columns) - {"Model", "Role"}:  # which every table of results has, and the decision
        yield collapsed_if_long(models, f"The {len(models.rows)} models")
    yield from unscored_predictions(context, context.tasks)
    if reasons := list(_default_clusters(context)):
        yield Collapsible("Why groups are resampled", reasons)


def _extent(context: Context) -> str:
    tasks = context.tasks
    types, splits = (series(dict.fromkeys(each), 4) for each in zip(*((t.type, t.split) for t in tasks), strict=True))
    sizes = [task.n for task in tasks]
    each = f"{min(sizes):,}" if min(sizes) == max(sizes) else f"{min(sizes):,} to {max(sizes):,}"
    return (
        f"The {len(tasks):,} tasks ({types}) are scored on {splits}, with {each} items each and {sum(sizes):,} in all."
    )


def resampled(split: SplitResult, kind: TaskType) -> str:
    """Name the units that a split's intervals resample."""
    how = split.resampling
    if how.unit == "block":
        return f"blocks of {how.blocks}"
    if how.unit == "crossed":
        return how.crossing
    if how.unit == "cluster":
        groups = max((each.groups for metrics in split.models.values() for each in metrics.values()), default=0)
        return f"{counted(groups, 'cluster')} by {how.column}"
    return kind.resampled


def task_row(context: Context, task: TaskResult) -> dict[str, Cell]:
    declared = context.plan.task(task.task)
    sizes = [
        strong(f"{split} {size:,}") if split in declared.scored_splits else f"{split} {size:,}"
        for split, size in task.sizes.items()
    ]
    own_column = f" (by {declared.split_column})" if declared.split_column else ""
    return {
        "Task": task.task,
        "Dataset": task.dataset if len(context.plan.datasets) > 1 else "",
        "Type": task.type,
        "Metrics": ", ".join(measure.label for measure in context.measures[task.task]),
        "Splits": (joined(sizes, ", "), own_column),
        "Resampled": resampled(task, declared.kind),
        "Coverage": context.coverages[task.task] if context.mixed else "",
    }


def _default_clusters(context: Context) -> Iterator[Block]:
    by_column: dict[str, list[str]] = defaultdict(list)
    for task in context.tasks:
        for split in splits_of(task):
            if split.resampling.is_default and not split.resampling.by_type:
                by_column[split.resampling.column or ""].append(task.task)
    if by_column:
        where = "; ".join(f"by {column} in {series(dict.fromkeys(tasks), 6)}" for column, tasks in by_column.items())
        words = "Rows that share a declared entity or lexical unit are not independent, so by default whole clusters"
        yield Paragraph((f"{words} are resampled: {where}. A task's ", code("cluster"), " overrides this."))
    if by_type := [task.task for task in context.tasks if task.resampling.by_type]:
        words = f"The items of {series(by_type, 6)} depend on each other. By default they are resampled in the groups"
        yield Paragraph((f"{words} that the table names. A task's ", code("cluster"), " overrides this."))


def left_out(context: Context, tasks: Sequence[TaskResult]) -> Iterator[Block]:
    tasks_of: dict[str, list[str]] = defaultdict(list)
    for task in tasks:
        if window := context.plan.task(task.task).window:
            ends = f"{window.start or 'the start'} up to {window.end or 'the end'}"
            tasks_of[f"the evaluation window runs from {ends}."].append(task.task)
        for entry in task.excluded:
            if where := ", ".join(f"{split} {rows:,}" for split, rows in entry.rows.items() if rows):
                total = counted(sum(entry.rows.values()), "row")
                tasks_of[f"{total} excluded and not scored ({where}). Reason: {sentence(entry.reason)}"].append(
                    task.task
                )
    yield from bullets([f"{series(names, 6)}: {words}" for words, names in tasks_of.items()])


def _model_row(context: Context, model_id: str) -> dict[str, Cell]:
    model = next(model for model in context.plan.models if model.id == model_id)
    roles = {"candidate": context.candidate, "baseline": context.baseline}
    lacks = [task.id for task in context.plan.tasks if not model.answers(task.id)]
    return {
        "Model": context.name(model.id),
        "Role": ", ".join(role for role, holder in roles.items() if holder == model.id),
        "Description": model.description or "",
        "Training runs": ", ".join(model.runs),
        "Training seeds": ", ".join(model.seeds),
        "No predictions for": series(lacks, 6),
    }


def unscored_predictions(context: Context, tasks: Sequence[TaskResult]) -> Iterator[Block]:
    notes: list[Inline] = []
    records: list[dict[str, Cell]] = []
    total = 0
    for task in tasks:
        if unanswered := [f"{rows:,} by {context.name(model)}" for model, rows in task.unanswered.items() if rows]:
            notes.append(f"{task.task}: items with no prediction count as wrong: {series(unanswered, 6)}.")
        models_of: dict[tuple[str, int], list[str]] = defaultdict(list)
        for model, reasons in task.ignored.items():
            for reason, rows in reasons.items():
                models_of[reason, rows].append(model)
                total += rows
        records += [
            {
                "Task": task.task,
                "Models": "each" if len(models) == len(task.models) > 1 else context.names(models),
                "Ignored": count(rows),
                "Reason": reason.replace("_", " "),
            }
            for (reason, rows), models in models_of.items()
            if rows
        ]
    yield from bullets(notes)
    if records:
        yield Collapsible(f"Predictions that were ignored: {total:,}", [table_of(records)])
    if warnings := list(dict.fromkeys(warning for task in tasks for warning in task.warnings)):
        yield Paragraph("Noticed while reading the files:")
        yield from bullets([message(_with_mark(context, warning)) for warning in warnings], most=3)


def _with_mark(context: Context, warning: str) -> str:
    """Mark a restricted model that a warning opens with. Tasks are scored before breaches are known."""
    model, comma, rest = warning.partition(", ")
    return context.name(model) + comma + rest
