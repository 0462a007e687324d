"""Which model is better, and by how much: task by task, on average, and by Q."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Set

from benchgate.report.context import Context
from benchgate.report.document import Inline, joined, listing, strong
from benchgate.report.numbers import estimate_text, fixed
from benchgate.report.sections.comparisons import MetricComparison, Verdict
from benchgate.report.sections.metrics import TASKS_NAMED, overall_comparison
from benchgate.report.sections.task import compare_metrics
from benchgate.report.text import counted, series

OOD_AVG = "out-of-distribution average (OOD-avg), the mean of the tasks' test scores on a scale from 0 to 1"

_PHRASES: dict[Verdict, str] = {
    "better": "is better than",
    "worse": "is worse than",
    "not distinguishable": "cannot be told apart from",
    "not compared": "is not ranked against",
}


def standings(context: Context) -> Iterator[Inline]:
    if context.restricted:
        return
    primary = {task.task: compare_metrics(context, task, task)[0] for task in context.tasks}
    if context.rival is None:
        yield _scores(context, primary)
    elif len(primary) > 1:
        yield _tally(context, context.rival, primary)
    else:
        yield from _one_task(context, context.rival, *primary.values())
    overall = overall_comparison(context)
    if len(primary) > 1 and any(each.value is not None for each in overall.estimates.values()):
        yield f"On the {OOD_AVG}, {_leader(overall)}"
    if len(primary) > 1 and len(context.plan.models) > 2 and not overall.ranks:
        yield from _first_places(context, primary)
    yield from _quality(context)


def _label(context: Context, task: str) -> str:
    """Name a task's primary metric, with its coverage if that is not the plan's."""
    measure = context.measures[task][0]
    return measure.label if context.coverages[task] == context.coverage else f"{measure.label} at {measure.mode}"


def _difference(comparison: MetricComparison, model: str, other: str) -> str:
    pair = comparison.pair(model, other)
    if pair is None or pair.difference.value is None:
        return "undefined"
    scale = comparison.measure.scale.fitted([pair.adjusted])
    return scale.with_unit(scale.estimate(pair.adjusted, signed=True))


def _scores(context: Context, primary: dict[str, MetricComparison]) -> Inline:
    scores: list[Inline] = [
        (f"{each.value(context.candidate)} on ", context.link(task), f" ({_label(context, task)})")
        for task, each in primary.items()
    ]
    return (f"{context.name(context.candidate)} scores ", listing(scores, TASKS_NAMED), ".")


def _one_task(context: Context, rival: str, comparison: MetricComparison) -> Iterator[Inline]:
    candidate, label = context.candidate, _label(context, context.tasks[0].task)
    verdict = strong(
        f"{context.name(candidate)} {_PHRASES[comparison.verdict(candidate, rival)]} {context.name(rival)}"
    )
    label += "" if comparison.measure.better == "higher" else f" ({comparison.measure.direction})"
    values = f"{comparison.value(candidate)} against {comparison.value(rival)}"
    yield (verdict, f" on {label}: {values}. The difference is {_difference(comparison, candidate, rival)}.")
    if len(comparison.ranks) > 2:
        yield f"Of all {len(comparison.ranks)} ranked models, {_leader(comparison, said={candidate, rival})}"


def _tally(context: Context, rival: str, primary: dict[str, MetricComparison]) -> Inline:
    """Count the tasks that the candidate wins and loses, and name the clearest."""
    candidate = context.candidate
    tasks_of: dict[Verdict, list[str]] = defaultdict(list)
    for task, comparison in primary.items():
        tasks_of[comparison.verdict(candidate, rival)].append(task)

    def doubt(task: str) -> float:
        pair = primary[task].pair(candidate, rival)
        return 1.0 if pair is None or pair.p is None else pair.p

    def with_size(task: str) -> Inline:
        return (context.link(task), f" ({_label(context, task)} {_difference(primary[task], candidate, rival)})")

    sentences: list[Inline] = []
    for verdict in filter(tasks_of.__contains__, _PHRASES):
        tasks, phrase = tasks_of[verdict], _PHRASES[verdict]
        whole = "every task" if verdict in ("better", "worse") else "any task"
        share = f"{len(tasks):,} of {len(primary):,} tasks" if len(tasks) < len(primary) else whole
        claim: Inline = f"It {phrase} {context.name(rival)} on {len(tasks):,}"
        if not sentences:
            claim = strong(f"{context.name(candidate)} {phrase} {context.name(rival)} on {share}")
        is_few = len(tasks) <= TASKS_NAMED
        if verdict in ("better", "worse"):
            named = tasks if is_few else sorted(tasks, key=doubt)[:TASKS_NAMED]
            claim = (claim, ": " if is_few else ", most clearly on ", listing(list(map(with_size, named)), TASKS_NAMED))
        elif is_few and len(tasks) < len(primary):
            claim = (claim, ": ", context.links(tasks))
        sentences.append((claim, "."))
    return joined(sentences, " ")


def _first_places(context: Context, primary: dict[str, MetricComparison]) -> Iterator[str]:
    """Stand in for the overall ranks, where tasks have no common scale."""
    firsts = Counter(model for each in primary.values() for model, rank in each.ranks.items() if rank.rank == 1)
    if wins := [f"{context.name(model)} on {counted(tasks, 'task')}" for model, tasks in firsts.most_common()]:
        yield f"The best score, if not always by a significant lead, is that of {series(wins, 3)}."


def _leader(comparison: MetricComparison, said: Set[str] = frozenset()) -> str:
    """Set the first model against the second, the candidate and the baseline, but for a pair that has been `said`."""
    context = comparison.context
    if not comparison.ranks:
        known = [model for model, each in comparison.estimates.items() if each.value is not None]
        model = context.focus(known)[0]
        return f"{context.name(model)} scores {comparison.value(model)}."
    first, second, *_ = comparison.ranks
    top = [model for model, rank in comparison.ranks.items() if rank.rank == 1]
    words = f"{context.names(top, 3)} {'comes' if len(top) == 1 else 'come'} first"
    words += "" if first in said else f" with {comparison.value(first)}"
    leads = [
        f"{_difference(comparison, first, other)} from {context.name(other)}"
        + " (not significant)" * (comparison.verdict(first, other) == "not distinguishable")
        for other in comparison.ranks
        if other in (second, context.candidate, context.baseline) and other not in top and {first, other} != said
    ]
    return f"{words}. The difference is {series(leads)}." if leads else f"{words}."


def _quality(context: Context) -> Iterator[str]:
    card, plan = context.evaluation.scorecard, context.plan
    gain, base = card.gain, card.baseline.Q if card.baseline else None
    if gain is None or gain.value is None or base is None or context.baseline == context.candidate:
        return
    name = "Q" if plan.min_gain is not None else "Q, a weighted overall score from 0 to 1,"
    words = f"The gain in {name} is {estimate_text(gain, signed=True)}, from the baseline's {fixed(base, 3)}."
    if gain.lower is not None and gain.upper is not None and gain.lower <= 0 <= gain.upper:
        words += " Its interval includes 0: by Q, these data do not tell the candidate from the baseline."
    yield words
