"""Export the scorecard in the shape that readers of the model-card standard expect."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from benchgate.plan import Plan
from benchgate.scoring.results import Scorecard, Standing
from benchgate.stats.estimate import Estimate


def _mean_and_u(estimate: Estimate) -> dict[str, float | None]:
    return {"mean": estimate.value, "Uk2": None if estimate.se is None else 2 * estimate.se}


def _with_bounds(estimate: Estimate) -> dict[str, Any]:
    """Bounds are called 95% only if they are. By convention, k = 2 counts as such."""
    coverage = estimate.coverage
    if coverage.get("p") == [0.025, 0.975] or coverage.get("alpha") == 0.05 or coverage.get("k") == 2:
        return {"value": estimate.value, "lb95": estimate.lower, "ub95": estimate.upper}
    other = {"lower": estimate.lower, "upper": estimate.upper, "coverage": coverage}
    return {"value": estimate.value, "lb95": None, "ub95": None} | other


def _median_and_p95(estimate: Estimate) -> dict[str, float | None]:
    return {"median": estimate.details.get("median"), "p95": estimate.value}


def _number(estimate: Estimate) -> float | None:
    return estimate.value


_SHAPES: dict[str, Callable[[Estimate], Any]] = {
    "DeltaT_arr_s": _mean_and_u,
    "epsilon_flux": _median_and_p95,
    "p_dim": _number,
    "Q_res": _number,
}


def standard_scorecard(plan: Plan, card: Scorecard) -> dict[str, Any]:
    """Metrics go by their bare names, except where several tasks share one."""
    uses = Counter(spec.key for _, spec in plan.metrics.values())
    bare = {name: spec.key if uses[spec.key] == 1 else name for name, (_, spec) in plan.metrics.items()}

    def shaped(name: str, estimate: Estimate) -> Any:
        shape: Callable[[Estimate], Any] = _SHAPES.get(plan.metrics[name][1].name, _with_bounds)
        return shape(estimate)

    def standing(model: Standing | None) -> dict[str, Any] | None:
        # This shape has no room for a caveat, so a Q that cannot be trusted is left out.
        return None if model is None else {"id": model.id, "Q": None if card.decision == "restricted" else model.Q}

    return {
        "version": card.version,
        "baseline": standing(card.baseline),
        "method": standing(card.method),
        "weights": {bare[name]: weight for name, weight in card.weights.items()},
        "metrics": {bare[name]: shaped(name, estimate) for name, estimate in card.metrics.items()},
        "decision": card.decision,
        "see": card.see,
    }
