"""Estimates' warnings and missing intervals, each said once however many estimates share it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from benchgate.report.context import Context, splits_of
from benchgate.report.document import Inline, message
from benchgate.report.text import counted, sentence, series
from benchgate.stats.estimate import Estimate

_PARTICULARS = re.compile(r"[-−]?\d[\d,.e+-]*|(?<!\w)'[^']*'(?:, '[^']*')*")  # numbers, and quoted names
_NOT_CONVERGED = "Not converged"  # reported apart, as it says nothing of how well an interval covers


def coverage_warnings(estimate: Estimate) -> list[str]:
    return [warning for warning in estimate.warnings if not warning.startswith(_NOT_CONVERGED)]


def gist(text: str) -> str:
    """Blank out a message's numbers and names, so that like messages are equal."""
    return _PARTICULARS.sub("0", text)


def task_estimates(context: Context) -> Iterator[Estimate]:
    for task in context.tasks:
        yield from (each for split in splits_of(task) for own in split.models.values() for each in own.values())


def shared_warnings(context: Context) -> dict[str, list[str]]:
    """Find the warnings that several tasks have, or a task and a gate, each with those tasks."""
    tasks_of: dict[str, dict[str, None]] = defaultdict(dict)
    for task in context.tasks:
        for estimate in (each for own in task.models.values() for each in own.values()):
            for text in coverage_warnings(estimate):
                tasks_of[text][task.task] = None
    gated = {text for gate in context.evaluation.scorecard.gates for text in gate.warnings}
    return {text: list(tasks) for text, tasks in tasks_of.items() if len(tasks) > 1 or text in gated}


def remarks(
    context: Context,
    estimates: Iterable[tuple[str, str, Estimate]],
    known: Iterable[Estimate] = (),
    said: Collection[str] = (),
) -> list[Inline]:
    """List the warnings of (subject, model, estimate) triples, but for those `said` or that `known` estimates have.

    Warnings that differ only in their numbers and names count as one.
    """
    said = {*said, *(text for estimate in known for text in _warnings_of(estimate))}
    alike: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    models_of: dict[str, set[str]] = defaultdict(set)
    for subject, model, estimate in estimates:
        models_of[subject].add(model)
        for text in _warnings_of(estimate):
            if text not in said:
                alike[gist(text)].append((subject, model, text))
    found: list[Inline] = []
    for cases in alike.values():
        subjects, models, texts = (dict.fromkeys(column) for column in zip(*cases, strict=True))
        everyone = all(set(models) >= models_of[subject] for subject in subjects)
        who = "" if everyone else f", for {context.names(models, 3)}"
        subject, model, text = cases[0]
        if len(texts) == 1:
            found.append((f"{series(subjects, 3)}{who}: ", message(text)))
        else:
            others = f" The like holds for {counted(len(cases) - 1, 'more estimate')}."
            found.append((f"{subject}, for {context.name(model)}: ", message(text), others))
    return found


def _warnings_of(estimate: Estimate) -> Iterator[str]:
    if estimate.value is None or estimate.lower is None:
        lack = "Undefined" if estimate.value is None else "No interval"
        yield sentence(f"{lack}: {estimate.reason}" if estimate.reason else lack)
    yield from coverage_warnings(estimate)
