"""The top of the report: the decision, its reasons, and the candidate's main numbers."""

from collections.abc import Iterator

from benchgate.report.context import Context, explain_marks, interval
from benchgate.report.document import (
    RESTRICTED,
    Banner,
    Block,
    Bullets,
    Cell,
    Collapsible,
    Heading,
    Inline,
    Paragraph,
    TableBlock,
    bullets,
    collapsed_if_long,
    message,
    status,
    strong,
    tone_of,
)
from benchgate.report.numbers import estimate_text, fixed
from benchgate.report.text import counted, sentence
from benchgate.scoring.results import TaskResult

_REASONS_SHOWN = 12
_RESTRICTED = (
    f"{RESTRICTED} This evaluation cannot be trusted, for the reasons below. "
    "Its numbers are diagnostics only: do not quote them as results. No score or ranking is given."
)


def summary(context: Context) -> Iterator[Block]:
    card, title = context.evaluation.scorecard, context.plan.title or "Evaluation report"
    yield Heading(1, f"{RESTRICTED} {title}" if context.restricted else title)
    blocks: list[Block] = [Heading(2, f"Decision: {card.decision}"), Paragraph(_subject(context))]
    if context.restricted:
        blocks.append(Paragraph(_RESTRICTED))
    blocks += _reasons(context)
    if headline := _headline(context):
        blocks.append(Paragraph(headline))
    yield Banner(tone_of(card.decision), blocks)
    # The headline has said whether the gain's interval includes 0, and a restricted report has no Q to warn about.
    warnings = [] if context.restricted else [text for text in card.warnings if "gain in Q includes 0" not in text]
    if notes := [*warnings, *_notes(context)]:
        yield Paragraph(strong("Bear in mind"))
        yield from bullets([message(note) for note in notes])
    if not context.restricted:
        yield collapsed_if_long(_at_a_glance(context), "Each task's primary metric")


def _subject(context: Context) -> Inline:
    plan = context.plan
    words: list[Inline] = ["Candidate ", strong(context.name(context.candidate))]
    if plan.baseline:
        version = f" (version {plan.baseline.version})" if plan.baseline.version else ""
        words += [", against the baseline ", strong(context.name(plan.baseline.id)), version]
    size = f"{counted(len(plan.tasks), 'task')}, {counted(len(plan.models), 'model')}"
    return (*words, f". Plan version {plan.version}: {size}.")


def _reasons(context: Context) -> list[Block]:
    """List the decision's reasons. A leak that shows in several pairs of splits is listed once, by its largest."""
    repeats: set[str] = set()
    for result in context.evaluation.leakage.values():
        leaks = sorted(result.leaks, key=lambda leak: (leak.rows, leak.splits[0] == "train"))
        largest = {(leak.kind, leak.columns, leak.split_column): leak for leak in leaks}
        repeats |= {leak.summary for leak in leaks} - {leak.summary for leak in largest.values()}
    reasons = context.evaluation.scorecard.reasons
    shown = [reason for reason in reasons if not reason.endswith(tuple(repeats))][:_REASONS_SHOWN]
    rest = [message(reason) for reason in reasons if reason not in shown]
    return [
        Bullets([message(reason) for reason in shown]),
        *[Collapsible(f"{len(rest):,} more", [Bullets(rest)])] * bool(rest),
    ]


def _headline(context: Context) -> str:
    card = context.evaluation.scorecard
    gain, base = card.gain, card.baseline.Q if card.baseline else None
    if (
        context.restricted
        or gain is None
        or gain.value is None
        or base is None
        or context.baseline == context.candidate
    ):
        return ""
    words = (
        f"The gain in the overall score Q is {estimate_text(gain, signed=True)}, from the baseline's {fixed(base, 3)}."
    )
    if gain.lower is not None and gain.upper is not None and gain.lower <= 0 <= gain.upper:
        words += " Its interval includes 0: these data do not tell the candidate from the baseline."
    return f"{words} Coverage: {context.coverage}." if context.mixed else words


def _notes(context: Context) -> Iterator[str]:
    """List findings that do not affect the decision but that a reader should see."""
    evaluation = context.evaluation
    own = evaluation.gap.models[context.candidate]
    if own.status in ("exceeds", "inconclusive") and own.gap.lower is not None and not context.restricted:
        threshold = f"the threshold of {evaluation.gap.threshold:g}"
        verdict = f"exceeds {threshold}" if own.status == "exceeds" else f"is inconclusive against {threshold}"
        yield f"The sim-to-real gap of {estimate_text(own.gap)} points {verdict}."
    checks = {name: result.checks for name, result in evaluation.leakage.items()}
    if waived := {(name, c.kind, c.columns) for name in checks for c in checks[name] if c.status == "waived"}:
        yield f"The plan waives {counted(len(waived), 'leakage check')}. The reasons are under Leakage."
    for name, reason in evaluation.scorecard.stability.reviewed.items():
        yield sentence(f"{name} is worse than the baseline's. The plan records this review: {reason}")
    if others := [model for model in evaluation.validation.breaches if model != context.candidate]:
        yield f"Not ranked, for a breach of the field contract: {context.names(others)}."


def _at_a_glance(context: Context) -> TableBlock:
    models = context.focus(model.id for model in context.plan.models)
    rows: list[list[Cell]] = []
    for task in context.tasks:
        measure = context.measures[task.task][0]
        cells = [interval(task.models.get(model, {}).get(measure.key), measure.scale) for model in models]
        verdict = [_candidate_against(context, task, models[1])] if len(models) > 1 else []
        rows.append([task.task, measure.title(), *cells, *verdict])
    columns = ["Task", "Primary metric", *map(context.name, models), *["The candidate is"] * (len(models) - 1)]
    mode = "in the mode that each metric names" if context.mixed else f"({context.coverage})"
    return TableBlock(columns, rows, f"Brackets hold intervals {mode}.{explain_marks(rows)}")


def _candidate_against(context: Context, task: TaskResult, rival: str) -> Cell:
    ranks = context.ranks(task.ranks[context.measures[task.task][0].key])
    if context.candidate not in ranks or rival not in ranks:
        return "not compared"
    own, other = ranks[context.candidate], ranks[rival]
    if rival in own.tied_with:
        return status("not distinguishable")
    return status("better" if own.rank < other.rank else "worse")
