"""Draw the distribution of each model's errors."""

from collections.abc import Iterator

from pydantic import TypeAdapter

from benchgate.report.context import Context
from benchgate.report.document import Block, Panel
from benchgate.report.figures.charts import draw_cdf
from benchgate.report.numbers import Scale
from benchgate.scoring.results import TaskResult
from benchgate.tasks.common.errors import ErrorDistributions

_SHAPE = TypeAdapter(ErrorDistributions)  # stored results hold it as plain JSON
_BULK = 0.9
_LONG_TAIL = 10  # an axis this many times as long as the bulk of a model's errors hides their curve


def error_figure(context: Context, task: TaskResult) -> Iterator[Block]:
    if task.diagnostics is None:
        return
    errors, declared = _SHAPE.validate_python(task.diagnostics).errors, context.plan.task(task.task)
    looks = context.looks(errors)
    bulks = [sizes[int(_BULK * (len(sizes) - 1))] for sizes in errors.values()]
    scale = Scale.for_values(bulks, declared.target_unit)
    samples = [([scale.scaled(size) for size in errors[model]], looks[model]) for model in context.layered(looks)]
    panels = [Panel.of(draw_cdf, samples, scale.titled("Error"), level=50.0)]
    if 0 < _LONG_TAIL * min(bulks) < max(sizes[-1] for sizes in errors.values()):
        panels.append(Panel.of(draw_cdf, samples, scale.titled("Error") + ", log scale", level=50.0, log=True))
    explanation = "The share of items whose error is at most this large. A curve meets the dashed line at its median"
    if declared.error_definition:
        explanation = f"An error is {declared.error_definition}. {explanation}"
    yield context.task_figure(
        "errors",
        task,
        "distribution of errors",
        [[panel.sized(height=140) for panel in panels]],
        explanation + context.first_run_note(looks),
        context.legend_of(looks),
    )
