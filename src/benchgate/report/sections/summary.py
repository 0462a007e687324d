"""The first screen: the decision and why, which model is better, what to do, and one figure of every task."""

from collections.abc import Iterator

from benchgate.report.context import Context
from benchgate.report.document import (
    RESTRICTED,
    Banner,
    Block,
    Bullets,
    Heading,
    Inline,
    Paragraph,
    message,
    strong,
    tone_of,
)
from benchgate.report.figures.overview import overview
from benchgate.report.numbers import exact
from benchgate.report.sections.advice import advice
from benchgate.report.sections.standings import OOD_AVG, standings
from benchgate.report.text import counted, series

GAP = "sim-to-real gap (the score lost from synthetic to real data)"

_REASONS_SHOWN = 5
_RESTRICTED = (
    f"{RESTRICTED} means that this evaluation cannot be trusted, for the reasons below. "
    "Its numbers are diagnostics only: do not quote them as results. No overall score (Q) or ranking is given."
)


def summary(context: Context) -> Iterator[Block]:
    card, title = context.evaluation.scorecard, context.plan.title or "Evaluation report"
    yield Heading(1, f"{RESTRICTED} {title}" if context.restricted else title)
    first, rest = reasons(context)
    listed = [*map(message, first), *[f"And {len(rest):,} more, under the figure."] * bool(rest)]
    rule = _RESTRICTED if context.restricted else _rule(context)
    blocks: list[Block] = [decision_heading(context), Paragraph((_subject(context), f" {rule}")), Bullets(listed)]
    yield Banner(tone_of(card.decision), blocks)
    if found := list(standings(context)):
        level = context.coverage.partition(", ")[0] + " unless marked" * context.mixed
        question = "Which model is better" if len(context.plan.models) > 1 else "Results"
        yield from (Paragraph((strong(question), f" (in brackets, intervals at {level})")), Bullets(found))
    if steps := advice(context):
        yield from (Paragraph(strong("What to do")), Bullets(steps))
    yield overview(context)


def decision_heading(context: Context) -> Heading:
    return Heading(2, f"Decision: {context.evaluation.scorecard.decision}")


def reasons(context: Context) -> tuple[list[str], list[str]]:
    """Part the decision's reasons into the first few and the rest. Of a leak's pairs of splits, the largest leads."""
    repeats: set[str] = set()
    for result in context.evaluation.leakage.values():
        leaks = sorted(result.leaks, key=lambda leak: (leak.rows, leak.splits[0] == "train"))
        largest = {(leak.kind, leak.columns, leak.split_column): leak for leak in leaks}
        repeats |= {leak.summary for leak in leaks} - {leak.summary for leak in largest.values()}
    every, endings = context.evaluation.scorecard.reasons, tuple(repeats)
    first = [reason for reason in every if not reason.endswith(endings)][:_REASONS_SHOWN]
    return first, [reason for reason in every if reason not in first]


def _subject(context: Context) -> Inline:
    plan = context.plan
    words: list[Inline] = ["The candidate is ", strong(context.name(context.candidate))]
    if plan.baseline:
        version = f" (version {plan.baseline.version})" if plan.baseline.version else ""
        words += [", and the baseline ", strong(context.name(plan.baseline.id)), version]
    size = f"{counted(len(plan.tasks), 'task')} and {counted(len(plan.models), 'model')}"
    return (*words, f". The plan{context.version}{',' * bool(context.version)} has {size}.")


def _rule(context: Context) -> str:
    """Say what it takes to pass, and spell out the terms that the reasons use."""
    card, plan = context.evaluation.scorecard, context.plan
    failed = {gate.metric.rpartition(".")[2] for gate in card.gates if gate.status != "passed"}
    needs = []
    if card.gates:
        limits = "limits that the plan sets" if len(card.gates) > 1 else "a limit that the plan sets"
        needs.append(f"meet {counted(len(card.gates), 'gate')} ({limits})")
    if plan.baseline and plan.min_gain is not None:
        size, verb = exact(abs(plan.min_gain)), "match"
        if plan.min_gain:
            verb = f"gain at least {size} over" if plan.min_gain > 0 else f"lose at most {size} to"
        needs.append(f"{verb} the baseline on Q, a weighted overall score from 0 to 1")
        failed.discard("Q")
    terms = {
        "Q": "Q is a weighted overall score from 0 to 1.",
        "ood_avg": f"ood_avg is the {OOD_AVG}.",
        "gap": f"gap is the {GAP}.",
    }
    words = [f"To pass, the candidate must {series(needs)}."] if needs else []
    return " ".join([*words, *(text for term, text in terms.items() if term in failed)])
