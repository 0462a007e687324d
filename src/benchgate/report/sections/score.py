"""How metrics map to q, what they weigh, and the Q that comes of it."""

from collections.abc import Iterator

import numpy as np

from benchgate.report.context import Context, interval
from benchgate.report.document import (
    Block,
    Cell,
    Collapsible,
    Number,
    Paragraph,
    Verbatim,
    bullets,
    collapsed_if_long,
    message,
    strong,
    table_of,
)
from benchgate.report.figures.charts import Forest, ForestPoint, forest_panels
from benchgate.report.figures.style import CANDIDATE, INK, VERMILION, Style
from benchgate.report.numbers import MISSING, Scale, exact, fixed, significant
from benchgate.report.text import sentence
from benchgate.scoring.aggregate.quality import baseline_quality, q_of
from benchgate.scoring.results import MappedEstimate

_PARTS_DRAWN = 40
_PARTS_BESIDE_TOTAL = 12  # more parts are each too small to see on the scale of their sum


def score(context: Context) -> Iterator[Block]:
    card, plan = context.evaluation.scorecard, context.plan
    if plan.baseline is None:
        return
    yield Paragraph(
        f"Each metric m is set against that of {context.name(plan.baseline.id)}: z is its loss in units of a scale σ, "
        "q maps z to a score from 0 to 1, and Q is their mean with weights w. "
        + "The plan gives no weights, so tasks count equally. " * (not plan.weights)
        + "Signed errors enter by absolute value." * any(plan.metrics[name][1].info.signed for name in card.weights)
    )
    yield Verbatim(
        [
            "z = (m − m_baseline) / σ_baseline, with the sign flipped where higher is better",
            f"q = 1 / (1 + exp(a·z + b)), with a = {exact(plan.sigmoid.a)} and b = {exact(plan.sigmoid.b)}",
            "Q = Σ w·q / Σ w",
        ]
    )
    records = [_record(context, name, weight) for name, weight in card.weights.items()]
    caption = f"The score mapping of {context.name(context.candidate)}. A gain above zero is an improvement"
    caption += ", and its interval is for this pair alone." if len(plan.models) > 2 else "."
    yield collapsed_if_long(table_of(records, caption, "score"), "Each metric's weight and q")
    if context.restricted:
        return
    overall = card.method.estimate
    if overall is None or overall.value is None:
        yield Paragraph(message(sentence(f"Q is undefined: {overall.reason if overall else 'no result'}")))
        return
    printed = Scale().fitted([overall]).estimate(overall)
    yield Paragraph((strong(f"Q = {printed}"), f" ({context.coverage})" * context.mixed, f". {_rule(context)}"))
    yield from _stability(context)
    yield Collapsible("The parts of Q", [_figure(context)])


def _rule(context: Context) -> str:
    plan = context.plan
    if plan.min_gain is None:
        return "The plan leaves it out of the decision, which rests on the gates."
    base, gain = baseline_quality(plan), plan.min_gain
    because = f"the baseline's {fixed(base, 3)} plus the minimum gain of {exact(gain)}" if gain else "the baseline's"
    return f"It must reach {fixed(base + gain, 3)}, {because}."


def _record(context: Context, name: str, weight: float) -> dict[str, Cell]:
    metric, measure = context.evaluation.scorecard.metrics[name], context.measure(name)
    gain = metric.gain
    return {
        "Metric": f"{context.plan.metrics[name][0].id}: {measure.title()}",
        "Weight": Number(exact(float(f"{weight:.4g}"))),
        "Gain on the baseline": interval(gain, measure.scale.fitted([gain] if gain else []), signed=True),
        "σ_baseline": Number(_sigma(metric, measure.scale)),
        "σ is from": {"plan": "the plan", "standard_error": "the standard error", None: MISSING}[metric.scale_source],
        "z": Number(_z(metric)),
        "q": Number(MISSING if metric.q is None else fixed(metric.q, 3)),
    }


def _sigma(metric: MappedEstimate, scale: Scale) -> str:
    if metric.scale is not None and metric.scale_source == "plan":
        return exact(scale.scaled(metric.scale))
    return scale.number(metric.scale)


def _z(metric: MappedEstimate) -> str:
    if metric.z is not None:
        return fixed(metric.z, 2) if abs(metric.z) < 100 else significant(metric.z)
    if metric.q is None:
        return MISSING
    return "−∞" if metric.q else "∞"  # the limit at σ = 0


def _q_bounds(context: Context, metric: MappedEstimate) -> list[float]:
    """Map the gain's interval to an interval of q, which rises with the gain."""
    gain = metric.gain
    if gain is None or gain.lower is None or gain.upper is None or not metric.scale:
        return []
    return [float(q) for q in q_of(context.plan, -np.array([gain.lower, gain.upper]) / metric.scale)]


def parts_of_gain(context: Context) -> dict[str, float]:
    """Split the gain in Q among the weighted metrics."""
    card, base = context.evaluation.scorecard, baseline_quality(context.plan)
    total = sum(card.weights.values())
    return {
        name: weight / total * ((card.metrics[name].q or 0.0) - base) for name, weight in card.weights.items() if weight
    }


def _figure(context: Context) -> Block:
    card, base = context.evaluation.scorecard, baseline_quality(context.plan)
    parts = parts_of_gain(context)
    largest = set(sorted(parts, key=lambda name: -abs(parts[name]))[:_PARTS_DRAWN])
    names = [name for name in parts if name in largest]
    labels, values, bars = [], [], []
    for row, name in enumerate(names):
        task, metric = context.plan.metrics[name][0].id, card.metrics[name]
        labels.append(f"{task}: {context.measure(name).label}")
        lower, upper = _q_bounds(context, metric) or (None, None)
        values.append(ForestPoint(row, CANDIDATE, metric.q, lower, upper))
        bars.append(ForestPoint(row, CANDIDATE if parts[name] >= 0 else Style(VERMILION), parts[name], bar=True))
    if card.method.estimate and card.gain:
        labels.append("Q, the weighted mean")
        values.append(ForestPoint.of(len(names), Style(INK, "D"), card.method.estimate, Scale()))
        if len(names) <= _PARTS_BESIDE_TOTAL:
            bars.append(ForestPoint.of(len(names), Style(INK, "D"), card.gain, Scale()))
    title = f"The parts of Q for {context.name(context.candidate)}"
    panels = [
        Forest("q (0 to 1), higher is better", values, reference=base, include=(0.0, 1.0)),
        Forest("Contribution to the gain in Q", bars, reference=0.0),
    ]
    explanation = "Each metric's q, and its weighted part of the gain in Q. The dashed lines are the baseline"
    explanation += f". These are the {len(names)} largest parts of {len(parts)}" if len(names) < len(parts) else ""
    tasks = [context.plan.metrics[name][0] for name in names]
    modes = [*(context.coverages[task.id] for task in tasks), context.coverage]
    rows, splits = [forest_panels(labels, panels)], (task.split for task in tasks)
    return context.figure("q_parts", title, rows, explanation, splits=splits, coverages=modes)


def _stability(context: Context) -> Iterator[Block]:
    stability = context.evaluation.scorecard.stability
    if stability.status == "consistent":
        yield Paragraph("Stability check: consistent. No rise in Q hides a clear loss on a weighted metric.")
        return
    state = "The candidate cannot pass until the plan records it." if stability.open else "The plan records it."
    if stability.open and context.plan.min_gain is None:
        state = "The decision does not wait for it, as Q has no part in that."
    yield Paragraph(
        (strong("Stability check: review."), f" A rise in Q hides a loss, which needs a bias review. {state}")
    )
    yield from bullets([message(reason) for reason in stability.reasons], noun="losses")
