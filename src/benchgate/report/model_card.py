"""The candidate's results as `model-index` metadata, for the header of a Hugging Face model card."""

from typing import Any

import yaml

from benchgate.report.context import Context, MetricFormat, splits_of
from benchgate.report.document import RESTRICTED
from benchgate.report.numbers import Scale
from benchgate.scoring.results import SplitResult, TaskResult
from benchgate.stats.estimate import Estimate

_USAGE = (
    "# Paste this between the --- lines at the top of the model's README.md.\n"
    "# Then replace each task.type with the hub's pipeline tag, and each dataset.type with the dataset's id there.\n"
)
_WITHHELD = f"# {RESTRICTED} This evaluation cannot be trusted, so it has no results to publish. See eval_report.md.\n"


def model_index(context: Context) -> str:
    results = [
        result
        for task in ([] if context.restricted else context.tasks)
        for split in splits_of(task)
        if context.candidate in split.models and (result := _result(context, task, split))["metrics"]
    ]
    document = {"model-index": [{"name": context.candidate, "results": results}]}
    text = yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=120)
    return (_WITHHELD if context.restricted else _USAGE) + text


def _result(context: Context, task: TaskResult, split: SplitResult) -> dict[str, Any]:
    title, estimates = context.plan.title, split.models[context.candidate]
    return {
        "task": {"type": task.type, "name": task.task},
        "dataset": {
            "type": task.dataset,
            "name": f"{title}: {task.dataset}" if title else task.dataset,
            "config": task.task,  # so that two tasks of one type on one dataset stay apart
            "split": split.split,
        },
        "metrics": [
            _metric(task, measure, estimates[measure.key], context.coverages[task.task])
            for measure in context.measures[task.task]
            if estimates[measure.key].value is not None
        ],
    }


def _metric(task: TaskResult, measure: MetricFormat, estimate: Estimate, coverage: str) -> dict[str, Any]:
    """Describe one estimate in the metric's own unit, with the digits that the report prints."""
    unit = task.metrics[measure.key].unit
    decimals = measure.scale.decimals_of(estimate) - measure.scale.power
    value, lower, upper = (
        None if number is None else round(float(number), decimals) + 0.0
        for number in (estimate.value, estimate.lower, estimate.upper)
    )
    metric = {"type": measure.key, "name": Scale(unit or "").titled(measure.label), "value": value}
    return (
        metric
        if lower is None or estimate.interval == "exact"
        else metric | {"args": {"lower": lower, "upper": upper, "coverage": coverage}}
    )
