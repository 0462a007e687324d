"""The candidate's gates, and the decision that every model would get."""

from collections.abc import Iterator
from dataclasses import replace

from benchgate.report.context import Context, interval
from benchgate.report.document import (
    Block,
    Bullets,
    Cell,
    Collapsible,
    Number,
    Paragraph,
    collapsed_if_long,
    message,
    status,
    table_of,
)
from benchgate.report.numbers import MISSING, Scale, beside_limits, coverage_tag, exact
from benchgate.report.sections.advice import quoted_gates
from benchgate.scoring.results import GateResult, Scorecard

_GATES_OPEN = 12


def gates(context: Context) -> Iterator[Block]:
    card, plan = context.evaluation.scorecard, context.plan
    if not card.gates and plan.baseline is None:
        return
    if card.gates:
        records = [_record(context, gate) for gate in card.gates]
        caption = f"The gates of {context.name(context.candidate)}. Observed is the number that the gate tests."
        table = table_of(records, caption, "gates")
        if len(records) > _GATES_OPEN:
            yield Paragraph(f"{sum(gate.status == 'passed' for gate in card.gates):,} of {len(records):,} gates pass.")
        yield collapsed_if_long(table, "Every gate", _GATES_OPEN)
        quoted = quoted_gates(context)
        rest = [gate for gate in card.gates if gate not in quoted and not is_withheld(context, gate)]
        if findings := [gate.finding for gate in sorted(rest, key=lambda g: g.status == "passed") if gate.finding]:
            yield Collapsible(f"What the {'other ' * bool(quoted)}gates show", [Bullets(findings)])
    else:
        yield Paragraph("The plan declares no gates.")
    if len(plan.models) > 1 and not context.restricted:
        yield _decisions(context)


def is_withheld(context: Context, gate: GateResult) -> bool:
    return context.restricted and gate.metric in ("Q", "ood_avg")


def _record(context: Context, gate: GateResult) -> dict[str, Cell]:
    estimates = [gate.estimate] if gate.estimate else []
    is_gap = gate.metric == "gap" or gate.metric.endswith(".gap")
    own = context.measure(gate.metric).scale if gate.metric in context.plan.metrics else Scale("points" * is_gap)
    scale = own.fitted(estimates)
    low, high = (None if limit is None else scale.scaled(limit) for limit in (gate.min, gate.max))
    observed = MISSING
    if gate.observed is not None and gate.estimate:
        observed = beside_limits(scale.scaled(gate.observed), scale.decimals_of(gate.estimate), (low, high))
    withheld = is_withheld(context, gate)
    return {
        "Gate": gate.name,
        "Status": status(gate.status),
        "Observed": Number(MISSING if withheld else observed),
        "Limit": _limits(low, high),
        "Estimate": interval(None if withheld else gate.estimate, scale, signed=bool(gate.versus)),
        "Unit": scale.unit,
        "Coverage": coverage_tag(gate.estimate.coverage) if context.mixed and gate.estimate else "",
        "Outcome": status(gate.outcome) if gate.outcome else "",
        "Items needed": Number(f"{gate.items_needed:,}") if gate.items_needed else "",
    }


def _limits(low: float | None, high: float | None) -> str:
    if low is not None and high is not None:
        return exact(low) if low == high else f"{exact(low)} to {exact(high)}"
    return f"≥ {exact(low)}" if low is not None else f"≤ {exact(high)}" if high is not None else ""


def _decisions(context: Context) -> Block:
    cards = context.evaluation.scorecards
    scale = Scale().fitted(card.method.estimate for card in cards.values() if card.method.estimate)
    title = context.aggregate("Q", []).title()
    records: list[dict[str, Cell]] = [
        {
            "Model": context.name(model),
            "Decision": status(card.decision),
            title: _quality(context, card, scale) if card.baseline else "",
            "Gates passed": f"{sum(g.status == 'passed' for g in card.gates)} of {len(card.gates)}"
            if card.gates
            else "",
            "Why not": _first_reason(card) if card.decision != "pass" else "",
        }
        for model, card in cards.items()
    ]
    caption = "The decision that each model would get as the candidate. Only the candidate's counts."
    shown = [
        record | {"Why not": "See the decision"} if model == context.candidate and record["Why not"] else record
        for model, record in zip(cards, records, strict=True)
    ]
    return Collapsible("Every model's decision", [table_of(records, caption, "decisions", table_of(shown, caption))])


def _quality(context: Context, card: Scorecard, scale: Scale) -> Cell:
    estimate = card.method.estimate if context.may_rank(card.method.id) else None
    is_baseline = card.method.id == context.baseline  # whose Q is a definition
    return interval(replace(estimate, interval="exact") if estimate and is_baseline else estimate, scale)


def _first_reason(card: Scorecard) -> Cell:
    first, *others = card.reasons or [""]
    return (message(first), f" (+{len(others)} more)" if others else "")
