"""What follows the first screen: the reasons that did not fit, and what a reader should bear in mind."""

from collections import defaultdict
from collections.abc import Iterator

from benchgate.report.context import Context
from benchgate.report.document import Block, Bullets, Collapsible, Inline, Link, Paragraph, bullets, message, strong
from benchgate.report.numbers import estimate_text
from benchgate.report.sections.gates import is_withheld
from benchgate.report.sections.remarks import shared_warnings
from benchgate.report.sections.summary import GAP, reasons
from benchgate.report.text import counted, sentence


def reservations(context: Context) -> Iterator[Block]:
    if rest := reasons(context)[1]:
        yield Collapsible(counted(len(rest), "more reason"), [Bullets([message(reason) for reason in rest])])
    if notes := [*_findings(context), *_scorecard_warnings(context), *_task_and_gate_warnings(context)]:
        yield Paragraph(strong("Bear in mind"))
        yield from bullets(notes, noun="warnings")


def _findings(context: Context) -> Iterator[Inline]:
    """List what does not affect the decision but should be seen."""
    evaluation = context.evaluation
    own = evaluation.gap.models[context.candidate]
    if own.status in ("exceeds", "inconclusive") and own.gap.lower is not None and not context.restricted:
        threshold = f"the threshold of {evaluation.gap.threshold:g}"
        verdict = f"exceeds {threshold}" if own.status == "exceeds" else f"is inconclusive against {threshold}"
        yield f"The {GAP} is {estimate_text(own.gap)} points, which {verdict}."
    checks = {name: result.checks for name, result in evaluation.leakage.items()}
    if waived := {(name, c.kind, c.columns) for name in checks for c in checks[name] if c.status == "waived"}:
        yield (f"The plan waives {counted(len(waived), 'leakage check')}: see ", Link("Leakage", "#leakage"), ".")
    for name, reason in evaluation.scorecard.stability.reviewed.items():
        yield sentence(f"{name} is worse than the baseline's. The plan records this review: {reason}")
    if others := [model for model in evaluation.validation.breaches if model != context.candidate]:
        yield f"Not ranked, for using inputs that the field contract forbids: {context.names(others)}."


def _scorecard_warnings(context: Context) -> Iterator[Inline]:
    """List the scorecard's own warnings, each once with the tasks that it is about."""
    card = context.evaluation.scorecard
    of_gates = {f"{gate.name}: {text}" for gate in card.gates for text in gate.warnings}
    tasks_with: dict[str, list[str]] = defaultdict(list)
    for text in card.warnings:
        if text in of_gates or "gain in Q includes 0" in text:  # the first screen has said the latter
            continue
        named = sorted((task.task for task in context.tasks if text.startswith(f"{task.task}: ")), key=len)[-1:]
        tasks_with[text.removeprefix(f"{named[0]}: ") if named else text] += named
    for text, tasks in tasks_with.items():
        yield (context.links(tasks), ": ", message(text)) if tasks else message(text)


def _task_and_gate_warnings(context: Context) -> Iterator[Inline]:
    """List the warnings that tasks and gates share, each once."""
    card, shared = context.evaluation.scorecard, shared_warnings(context)
    gates_of: dict[str, list[str]] = defaultdict(list)
    for gate in card.gates:
        for text in () if is_withheld(context, gate) else gate.warnings:
            gates_of[text].append(gate.name)
    for text, tasks in shared.items():
        gates = f", and {counted(len(gates_of[text]), 'gate')}" if text in gates_of else ""
        yield (context.links(tasks), f"{gates}: ", message(text))
    for text, (name, *others) in gates_of.items():
        if text not in shared:
            yield (name, f", and {counted(len(others), 'more gate')}" * bool(others), ": ", message(text))
