"""Details of some estimates: the spread over runs and folds, each direction, the median and the error budget."""

import math
from collections.abc import Iterator
from typing import Any

from benchgate.report.context import Context, MetricFormat, per_split
from benchgate.report.document import Block, Cell, Collapsible, Number, Paragraph, collapsed_if_long, table_of
from benchgate.report.numbers import MISSING, fixed, significant
from benchgate.report.paths import per_task
from benchgate.report.text import series
from benchgate.scoring.results import SplitResult, TaskResult
from benchgate.stats.estimate import Estimate

_VALUES_LISTED = 10


def details(context: Context, task: TaskResult, split: SplitResult) -> Iterator[Block]:
    shown = {key: title for spec in context.plan.task(task.task).metrics for key, title in spec.info.shown.items()}
    estimates: list[tuple[dict[str, Cell], MetricFormat, Estimate]] = [
        ({"Metric": measure.title(), "Model": context.name(model)}, measure, metrics[measure.key])
        for measure in context.measures[task.task]
        for model, metrics in split.models.items()
    ]
    if runs := [
        row | _spread(measure, each, "run", split) for row, measure, each in estimates if "runs" in each.details
    ]:
        covers = "that spread too" if split.resampling.claim == "recipe" else "test sampling only"
        caption = (
            f"{task.task}: the spread between training runs, apart from test sampling. "
            f"A model's value is the mean over its runs, and its interval covers {covers}."
        )
        yield collapsed_if_long(table_of(runs, caption, per_split("runs", task, split)), "Spread between training runs")
    if parts := [row | found for row, measure, each in estimates if (found := _parts(measure, each, shown))]:
        table = table_of(parts, f"{task.task}: what lies behind the values.", per_split("parts", task, split))
        yield collapsed_if_long(table, "What lies behind the values")
    if folds := [
        row | _spread(measure, each, "fold", split) for row, measure, each in estimates if "folds" in each.details
    ]:
        table = table_of(folds, f"{task.task}: the spread between folds.", per_split("folds", task, split))
        yield Collapsible("Spread between folds", [table])


def error_budget(context: Context, task: TaskResult) -> Iterator[Block]:
    declared = context.plan.task(task.task)
    budget = declared.error_budget
    if budget is None:
        return
    names = series(component.name for component in budget.components) or "a covariance Σ"
    yield Paragraph(f"An error budget ({names}) adds to the uncertainty from sampling: u_c² = u_sampling² + cᵀ Σ c.")
    records: list[dict[str, Cell]] = [
        {
            "Metric": measure.title(),
            "Model": context.name(model),
            "u_sampling": Number(measure.scale.number(math.sqrt(max(estimate.se**2 - added**2, 0.0)), 2)),
            "u_budget": Number(measure.scale.number(added, 2)),
            "u_c": Number(measure.scale.number(estimate.se, 2)),
        }
        for measure in context.measures[task.task]
        for model, estimates in task.models.items()
        if (added := (estimate := estimates[measure.key]).details.get("budget_se")) and estimate.se is not None
    ]
    if records:
        table = table_of(records, f"{task.task}: standard uncertainties.", per_task("budget", task.task))
        yield collapsed_if_long(table, "Standard uncertainties")


def _formatted_like(measure: MetricFormat, estimate: Estimate, value: float | None) -> str:
    """Format a value with the digits of the estimate that it belongs to."""
    return MISSING if value is None else fixed(measure.scale.scaled(value), measure.scale.decimals_of(estimate))


def _spread(measure: MetricFormat, estimate: Estimate, noun: str, split: SplitResult) -> dict[str, Cell]:
    spread: dict[str, Any] = estimate.details[f"{noun}s"]
    values = [_formatted_like(measure, estimate, value) for value in spread["values"]]
    more = f" and {len(values) - _VALUES_LISTED:,} more" if len(values) > _VALUES_LISTED else ""
    return {
        "Mean": Number(_formatted_like(measure, estimate, estimate.value)),
        f"SD between {noun}s": Number(measure.scale.number(spread["sd"], 2)),
        "SE of the recipe" if split.resampling.claim == "recipe" else "SE from test sampling": Number(
            measure.scale.number(estimate.se, 2)
        ),
        f"Each {noun}": ", ".join(values[:_VALUES_LISTED]) + more,
    }


def _parts(measure: MetricFormat, estimate: Estimate, shown: dict[str, str]) -> dict[str, Cell]:
    found = estimate.details
    parts: dict[str, Cell] = {
        direction.replace("_to_", " → ").capitalize(): Number(_formatted_like(measure, estimate, value))
        for direction, value in found.get("directions", {}).items()
    }
    if "median" in found:
        parts["Median"] = Number(_formatted_like(measure, estimate, found["median"]))
    return parts | {title: _detail(found[key]) for key, title in shown.items() if key in found}


def _detail(value: str | float) -> Cell:
    if isinstance(value, str):
        return value
    return Number(f"{value:,.0f}" if value >= 1 and value % 1 == 0 else significant(value, 2))
