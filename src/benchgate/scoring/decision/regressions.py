"""Set each later model of one task against the first, for commands that have no gates."""

from collections.abc import Sequence
from typing import NamedTuple

from benchgate.plan import Gate, Plan
from benchgate.scoring.decision.contrasts import Contrast
from benchgate.scoring.decision.gates import check_gate
from benchgate.scoring.results import TaskResult
from benchgate.scoring.samples import Samples


class Verdict(NamedTuple):
    passed: bool
    finding: str


def against_first(plan: Plan, result: TaskResult, samples: Samples, margin: float | None) -> list[Verdict]:
    """Pass a model that is shown to be within the margin or, with none, that is not significantly worse."""
    first, *later = result.models
    return [
        _not_worse(result, metric, model, first)
        if margin is None
        else _within(plan, samples, model, Gate(metric=f"{result.task}.{metric}", versus=first, margin=margin))
        for metric in result.metrics
        for model in later
    ]


def on_slices(result: TaskResult, contrasts: Sequence[Contrast], margin: float | None) -> list[Verdict]:
    """Fail each slice that is shown to be worse by more than the margin. Slices are too small to show the opposite."""
    verdicts = []
    for contrast in contrasts:
        bounds, is_higher = contrast.adjusted, result.metrics[contrast.metric].higher_is_better
        best = bounds.upper if is_higher else None if bounds.lower is None else -bounds.lower
        if contrast.slice and contrast.significant and best is not None and best < -(margin or 0.0):
            how = f"more than {margin:g} worse" if margin else "significantly worse"
            verdicts.append(
                Verdict(False, f"{contrast.a} is {how} than {contrast.b} on {contrast.metric} for {contrast.place}.")
            )
    return verdicts


def _within(plan: Plan, samples: Samples, model: str, gate: Gate) -> Verdict:
    found = check_gate(plan, {plan.tasks[0].id: samples}, model, gate)
    finding = found.finding or f"Undecided whether, for {model}, {found.name}: {found.reason}."
    return Verdict(found.status == "passed", " ".join([finding, *found.warnings]))


def _not_worse(result: TaskResult, metric: str, model: str, first: str) -> Verdict:
    pair = next(pair for pair in result.comparisons if (pair.metric, pair.a, pair.b) == (metric, first, model))
    value, lower, upper = pair.difference.value, pair.difference.lower, pair.difference.upper
    if value is None or lower is None or upper is None:
        return Verdict(False, f"{model} cannot be compared with {first} on {metric}: {pair.difference.reason}.")
    # The ranks know the metric's direction, and judge signed errors by their size.
    own, other = result.ranks[metric][model], result.ranks[metric][first]
    if own.rank > other.rank and first not in own.tied_with:
        return Verdict(False, f"{model} is significantly worse than {first} on {metric}.")
    if first not in own.tied_with:
        return Verdict(True, f"{model} is significantly better than {first} on {metric}.")
    corrected = f", allowing for all {len(result.models)} models" if len(result.models) > 2 else ""
    return Verdict(
        True,
        f"{model} is not significantly worse than {first} on {metric}{corrected}, which does not show that it is as "
        "good: --margin asks that.",
    )
