"""Apply an error budget: uncertainty that no resampling of the records can see, such as a clock's."""

import numpy as np

from benchgate.arrays import Floats
from benchgate.core.errors import InputError, listed, quoted
from benchgate.datasets.units import step_size, unit_of
from benchgate.plan import MetricSpec, Task
from benchgate.plan.physics import ErrorBudget

_ROUNDING = 1e-12


def budgeted_metric(task: Task) -> MetricSpec | None:
    """Find the metric that the task's budget applies to."""
    if task.error_budget is None:
        return None
    key = task.error_budget.metric or task.primary.key
    if (spec := task.metric_called(key)) is None:
        raise InputError(
            f"The `error_budget` of the task {quoted(task.id)} is for {quoted(key)}, which is not one of its metrics. "
            f"Use one of {listed(each.key for each in task.metrics)}."
        )
    return spec


def budget_variance(task: Task, spec: MetricSpec) -> float:
    """cᵀ Σ c, in the square of the metric's unit; 0 for a metric with no budget."""
    budget, budgeted = task.error_budget, budgeted_metric(task)
    if budget is None or budgeted is None or budgeted.key != spec.key:
        return 0.0
    unit = unit_of(task, spec) or "1"
    if (step := step_size(budget.unit, unit, task)) is None:
        raise InputError(
            f"The `error_budget` of the task {quoted(task.id)} is in {quoted(budget.unit)}, which cannot be converted "
            f"to the unit of {spec.key}, {quoted(unit)}. Change `error_budget.unit`, or declare the task's `units`."
        )
    sigma, sensitivities = covariance(budget), np.array(budget.sensitivities)
    if covariance_fault(sigma):
        # G7 fails. The diagnostics get the most that any correlation could give, since cᵀ Σ c might be negative.
        variance = (np.abs(sensitivities) @ np.sqrt(np.abs(np.diag(sigma)))) ** 2
    else:
        variance = sensitivities @ sigma @ sensitivities
    return float(variance) * step**2


def covariance(budget: ErrorBudget) -> Floats:
    if budget.covariance is None:
        return np.diag(np.array([component.u for component in budget.components], dtype=np.float64) ** 2)
    return np.array(budget.covariance, dtype=np.float64)


def covariance_fault(sigma: Floats) -> str | None:
    """Why Σ is no covariance matrix. It is judged as correlations, so the verdict is the same in s² and in ps²."""
    variances = np.diag(sigma)
    if (variances <= 0).any():
        return f"is not positive definite: the variance in row {np.argmax(variances <= 0) + 1} is not above 0"
    correlations = sigma / np.sqrt(variances) / np.sqrt(variances)[:, None]
    if len(uneven := np.argwhere(np.abs(correlations - correlations.T) > _ROUNDING)):
        row, column = uneven[0] + 1
        return f"is not symmetric: row {row}, column {column} differs from row {column}, column {row}"
    smallest = np.linalg.eigvalsh(correlations)[0]
    if not smallest > _ROUNDING:
        return f"is not positive definite: the smallest eigenvalue of its correlations is {round(smallest, 12):.3g}"
    return None
