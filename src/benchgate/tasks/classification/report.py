"""Draw the ROC, precision-recall and calibration curves."""

from collections.abc import Iterator

import numpy as np
from pydantic import TypeAdapter

from benchgate.core.errors import quoted
from benchgate.report.context import Context
from benchgate.report.document import Block, Panel
from benchgate.report.figures.charts import Series, draw_counts, draw_curves
from benchgate.scoring.results import TaskResult
from benchgate.tasks.classification.diagnostics import Curves

_SHAPE = TypeAdapter(Curves)  # stored results hold it as plain JSON
_HEIGHT = 165.0


def curve_figures(context: Context, task: TaskResult) -> Iterator[Block]:
    if task.diagnostics is None:
        return
    curves = _SHAPE.validate_python(task.diagnostics)
    if curves.thresholds or curves.over_classes:
        yield _threshold_figure(context, task, curves)
    if curves.reliability:
        yield _calibration_figure(context, task, curves)


def _threshold_figure(context: Context, task: TaskResult, curves: Curves) -> Block:
    looks = context.looks(curves.thresholds or curves.over_classes)
    if curves.thresholds:
        drawn = [(curves.thresholds[model], looks[model]) for model in context.layered(looks)]
        roc = [Series([0, *each.false_positive_rate], [0, *each.recall], look) for each, look in drawn]
        precision = [Series([0, *each.recall], [each.precision[0], *each.precision], look) for each, look in drawn]
        chance, explanation = drawn[0][0].precision[-1], f"The class {quoted(curves.positive)} at every threshold. "
    else:
        means = [(curves.over_classes[model], looks[model]) for model in context.layered(looks)]
        rates = np.linspace(0, 1, len(means[0][0].recall)).tolist()
        roc = [Series([0, *rates], [0, *each.recall], look) for each, look in means]
        precision = [Series(rates, each.precision, look) for each, look in means]
        chance, explanation = means[0][0].prevalence, "Each class against the rest, averaged over the classes. "
    panels = [
        Panel.of(draw_curves, roc, "1 − specificity", "Sensitivity (recall)", reference=(0, 1)),
        Panel.of(draw_curves, precision, "Recall", "Precision", reference=(chance, chance), steps=True),
    ]
    explanation += "Dashed lines show chance, and markers only tell the curves apart"
    return context.task_figure(
        "curves",
        task,
        "ROC and precision-recall curves",
        [[panel.sized(height=_HEIGHT) for panel in panels]],
        explanation + context.first_run_note(looks),
        context.legend_of(looks),
    )


def _calibration_figure(context: Context, task: TaskResult, curves: Curves) -> Block:
    looks = context.looks(curves.reliability)
    drawn = [(curves.reliability[model], looks[model]) for model in context.layered(looks)]
    observed = [Series(each.probability, each.observed, look) for each, look in drawn]
    counts = [Series(each.probability, each.items, look) for each, look in drawn]
    is_top = curves.calibrated is None
    across, up = ("Confidence", "Share right") if is_top else ("Predicted probability", "Observed share")
    panels = [
        Panel.of(draw_curves, observed, across, up, reference=(0, 1), marks=True),
        Panel.of(draw_counts, counts, across, "Items in the bin"),
    ]
    subject = "each item's likeliest class" if is_top else f"the class {quoted(curves.calibrated)}"
    explanation = (
        f"The probability of {subject}, in bins of equal width. A calibrated model follows the dashed line, "
        "though a bin with few items can stray far by chance"
    )
    return context.task_figure(
        "calibration",
        task,
        "calibration",
        [[panel.sized(height=_HEIGHT) for panel in panels]],
        explanation + context.first_run_note(looks),
        context.legend_of(looks),
    )
