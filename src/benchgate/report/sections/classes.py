"""Each class's precision, recall, F1 and support, and the confusion matrices."""

from collections.abc import Iterator, Sequence

from benchgate.report.context import Context, per_split
from benchgate.report.document import Block, Cell, Collapsible, Number, TableBlock, count
from benchgate.report.figures.charts import confusion_panels
from benchgate.report.numbers import MISSING, fixed
from benchgate.report.text import counted, series
from benchgate.scoring.results import SplitResult, TaskResult

_COLUMNS = ("Model", "Class", "Precision", "Recall", "F1", "Support")
_ROWS_SHOWN = 60
_MOST_ROWS = 200
_MOST_SIDE_BY_SIDE = 14  # classes


def classes(context: Context, task: TaskResult, split: SplitResult) -> Iterator[Block]:
    if not split.classes:
        return

    def rows(models: Sequence[str]) -> list[list[Cell]]:
        return [
            [context.name(model), each.label, *map(_share, (each.precision, each.recall, each.f1)), count(each.support)]
            for model in models
            for each in split.classes[model]
        ]

    every = rows(list(split.classes))
    caption = f"{task.task}: each class on the {split.split} split."
    if any(Number(MISSING) in row for row in every):
        caption += " Precision is undefined for a class that is never predicted, and recall for one with no support."
    if absent := dict.fromkeys(each.label for scores in split.classes.values() for each in scores if not each.support):
        caption += f" No support: {series(absent, 12)}."
    focus = rows(context.focus(split.classes))[:_MOST_ROWS]
    excerpt = TableBlock(_COLUMNS, focus, caption) if len(every) > max(_ROWS_SHOWN, len(focus)) else None
    total = counted(len({each.label for scores in split.classes.values() for each in scores}), "class", "classes")
    table = TableBlock(_COLUMNS, every, caption, per_split("classes", task, split), excerpt)
    yield Collapsible(f"The {total} of {task.task}", [table])


def _share(value: float | None) -> Number:
    return Number(MISSING if value is None else fixed(value, 3))


def confusion_figure(context: Context, task: TaskResult) -> Iterator[Block]:
    models = context.focus(task.confusion)
    if not models:
        return
    if any(len(task.confusion[model].labels) > _MOST_SIDE_BY_SIDE for model in models):
        models = models[:1]
    title = f"confusion {'matrices' if len(models) > 1 else 'matrix'}"
    panels = confusion_panels([(context.name(model), task.confusion[model]) for model in models])
    has_runs = any(model.runs for model in context.plan.models if model.id in models)
    explanation = (
        f"Counts of items{', as means over runs' if has_runs else ''}, shaded by their share of the gold class"
    )
    yield context.task_figure("confusion", task, title, [panels], explanation)
