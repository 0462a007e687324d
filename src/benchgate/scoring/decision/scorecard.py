"""Build one model's scorecard: Q, the gates, the stability check and the decision."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from benchgate.plan import Plan
from benchgate.scoring.aggregate.normalised import UnavailableError
from benchgate.scoring.aggregate.quality import Quality, baseline_quality, weights_of
from benchgate.scoring.decision.gates import check_gate
from benchgate.scoring.decision.outcome import at_least, format_beside
from benchgate.scoring.perfect import perfect_remarks
from benchgate.scoring.results import Decision, GateResult, MappedEstimate, Scorecard, Stability, Standing, Validation
from benchgate.scoring.samples import SampleKey, TaskSamples, absent
from benchgate.stats.estimate import Estimate

_SATURATED = 0.01
_NAMED = 6


def build_scorecard(plan: Plan, samples: TaskSamples, validation: Validation, model: str) -> Scorecard:
    quality = Quality(plan, samples, model)
    weights = weights_of(plan)
    metrics = {name: quality.mapped(name) for name in plan.metrics}
    weighted = {name: metrics[name] for name, weight in weights.items() if weight}
    try:
        overall = quality.overall().estimate
    except UnavailableError as error:
        overall = absent(plan, str(error))
    base = baseline_quality(plan)
    gain = _shifted(overall, -base) if plan.baseline else None
    gates = [check_gate(plan, samples, model, gate) for gate in plan.gates]
    if gates or (plan.baseline and plan.min_gain is not None):
        gates += _covariance_gate(validation)
    stability = _stability(plan, weighted, gain)
    violations = [*validation.violations, *validation.breaches.get(model, [])]
    decision, reasons = _decide(plan, violations, gates, overall, stability)
    return Scorecard(
        version=plan.version,
        decision=decision,
        reasons=reasons,
        warnings=[*_perfect_scores(plan, samples, model), *_warnings(plan, model, validation, weighted, gain, gates)],
        baseline=Standing(id=plan.baseline.id, Q=base, version=plan.baseline.version) if plan.baseline else None,
        method=Standing(id=model, Q=overall.value, estimate=overall),
        gain=gain,
        min_gain=plan.min_gain,
        sigmoid=plan.sigmoid.model_dump(),
        weights=weights,
        metrics=metrics,
        gates=gates,
        stability=stability,
        see=list(plan.see),
    )


def _covariance_gate(validation: Validation) -> list[GateResult]:
    """Gate every declared Σ, by the same test as the check G7."""
    return [
        GateResult(
            name="Σ is positive definite",
            metric="error_budget",
            bound="value",
            min=None,
            max=None,
            status="passed" if check.status == "passed" else "failed",
            observed=None,
            reason=None if check.status == "passed" else "see G7",
        )
        for check in validation.checks
        if check.id == "G7" and check.status != "not_applicable"
    ]


def _shifted(estimate: Estimate, offset: float) -> Estimate:
    value, lower, upper = (None if x is None else x + offset for x in (estimate.value, estimate.lower, estimate.upper))
    return replace(estimate, value=value, lower=lower, upper=upper)


def _stability(plan: Plan, weighted: Mapping[str, MappedEstimate], gain: Estimate | None) -> Stability:
    """Flag for review any real loss on a part of Q that a higher Q hides."""
    rises = gain is not None and gain.value is not None and gain.value > 0
    losses = {
        name: f"Q rises while {name} is worse than the baseline's by {-change.value:.3g} "
        f"[{-change.upper:.3g}, {-change.lower:.3g}]."
        for name, metric in weighted.items()
        if rises
        and (change := metric.gain)
        and change.value is not None
        and change.lower is not None
        and change.upper is not None
        and change.upper < 0
    }
    reviews = {plan.full_name(reference): reason for reference, reason in plan.reviewed.items()}
    return Stability(
        status="review" if losses else "consistent",
        reasons=list(losses.values()),
        open=[name for name in losses if name not in reviews],
        reviewed={name: reviews[name] for name in losses if name in reviews},
    )


def _decide(
    plan: Plan, violations: Sequence[str], gates: Sequence[GateResult], overall: Estimate, stability: Stability
) -> tuple[Decision, list[str]]:
    shortfalls = [_shortfall(gate) for gate in gates if gate.status != "passed"]
    if violations:
        return "restricted", [*violations, *shortfalls]
    if not gates and not plan.baseline:
        return "ungated", ["The plan has no gates and no baseline."]
    if not gates and plan.min_gain is None:
        return "ungated", ["The plan has no gates, and leaves Q out of the decision."]
    merits = [f"All {len(gates)} gates pass." if len(gates) > 1 else "The gate passes."] if gates else []
    if plan.min_gain is None:
        return ("fail", shortfalls) if shortfalls else ("pass", merits)
    if plan.baseline and overall.value is None:
        shortfalls.append(f"Q is undefined: {overall.reason}.")
    elif plan.baseline and overall.value is not None:
        base = baseline_quality(plan)
        needed = f"the baseline's {base:.3f}" + (
            f" plus the minimum gain of {plan.min_gain:g}" if plan.min_gain else ""
        )
        if at_least(overall.value, base + plan.min_gain):
            merits.append(f"Q = {overall.value:.3f} reaches {needed}.")
        else:
            shortfalls.append(f"Q = {format_beside(overall.value, base + plan.min_gain)} is below {needed}.")
    shortfalls += [
        f"Stability review open: Q rises while {name} is worse than the baseline's. "
        f"Record the review in the plan as `reviewed: {{{name}: REASON}}`."
        for name in stability.open
    ]
    return ("fail", shortfalls) if shortfalls else ("pass", merits)


def _shortfall(gate: GateResult) -> str:
    what = "it" if gate.margin is None else f"the difference's {gate.bound} bound"
    why = gate.reason if gate.observed is None else f"{what} is {format_beside(gate.observed, gate.min, gate.max)}"
    return f"Gate {gate.status.replace('_', ' ')}: {gate.name} ({why})."


def _perfect_scores(plan: Plan, samples: TaskSamples, model: str) -> Iterator[str]:
    for task in plan.tasks:
        found = ((spec, samples[task.id].get(SampleKey(task.split, model, spec.key))) for spec in task.metrics)
        values = [(spec.key, spec.info, sample.estimate.value) for spec, sample in found if sample]
        yield from (f"{task.id}: {remark}" for remark in perfect_remarks(values))


def _named(metrics: Sequence[str]) -> str:
    return ", ".join(metrics) if len(metrics) <= _NAMED else f"{len(metrics):,} metrics"


def _warnings(
    plan: Plan,
    model: str,
    validation: Validation,
    weighted: Mapping[str, MappedEstimate],
    gain: Estimate | None,
    gates: Sequence[GateResult],
) -> Iterator[str]:
    yield from (f"{gate.name}: {warning}" for gate in gates for warning in gate.warnings)
    if len({str(plan.coverage_of(task).declared()) for task in plan.tasks}) > 1:
        yield "The tasks use mixed coverage modes, so their intervals are not comparable. Each number is labelled."
    is_restricted = validation.violations or model in validation.breaches
    if plan.baseline is None or plan.baseline.id == model or is_restricted:
        return  # the rest are about Q
    if plan.min_gain is None and all(gate.metric != "Q" for gate in gates):
        return
    if gain and gain.lower is not None and gain.upper is not None and gain.lower <= 0 <= gain.upper:
        yield "The interval of the gain in Q includes 0: these data do not tell this model from the baseline."
    if plan.baseline.id in validation.breaches:
        yield "The baseline breaches the field contract, and Q is measured against it."
    by_error = {name: metric for name, metric in weighted.items() if metric.scale_source == "standard_error"}
    if flat := [name for name, metric in weighted.items() if metric.scale == 0]:
        whose = "its" if len(flat) == 1 else "each"
        yield f"σ_baseline of {_named(flat)} is 0, so {whose} z is 0 or infinite. Declare what matters in `scales`."
    saturated = [
        name
        for name, metric in by_error.items()
        if metric.scale and metric.q is not None and not _SATURATED < metric.q < 1 - _SATURATED
    ]
    if saturated:
        yield (
            f"Q saturates: it no longer reflects the size of the difference in {_named(saturated)}. "
            "Declare in `scales` what difference matters."
        )
    elif plan.min_gain and any(metric.scale for metric in by_error.values()):
        yield "`min_gain` is set while σ is a standard error, which shrinks as the test set grows. Declare `scales`."
