"""Print results as plain tables on a terminal."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from benchgate.core.storage import file_name
from benchgate.leakage.findings import LeakageResult
from benchgate.plan import Task
from benchgate.report.numbers import Scale, coverage_text, estimate_text, p_text
from benchgate.report.terminal import table
from benchgate.report.text import one_line
from benchgate.scoring.results import SplitResult, TaskResult, read_result
from benchgate.stats.estimate import Estimate
from benchgate.tasks.base import TaskType
from benchgate.workflow.layout import Layout

if TYPE_CHECKING:
    from benchgate.scoring.audit import Audit, Inputs

_EDITS = ("substitutions", "deletions", "insertions")


def show_task(result: TaskResult, kind: TaskType) -> None:
    for part in filter(None, (result, result.real)):
        print("\n".join(_split_lines(result, part, kind)))
    show_notes(result)


def show_notes(result: TaskResult) -> None:
    """Print the notes on stderr, so that they also accompany --json."""
    for note in notes_of(result):
        print(f"Note: {one_line(note)}", file=sys.stderr)


def notes_of(result: TaskResult) -> list[str]:
    """List what a reader must know of the numbers."""
    about: dict[str, list[str]] = defaultdict(list)
    for part in filter(None, (result, result.real)):
        others = [(f" under {name}", one.models) for name, one in part.conditions.items()][1:]
        for where, models in (("", part.models), *others):
            for model, estimates in models.items():
                for metric, estimate in estimates.items():
                    for note in filter(None, (estimate.reason, *estimate.warnings)):
                        about[note].append(f"{model} {metric}{where}")
    notes = [*result.warnings, *(f"{', '.join(dict.fromkeys(subjects))}: {note}" for note, subjects in about.items())]
    notes += [
        f"{model}: {count:,} predictions were not scored ({reason.replace('_', ' ')})."
        for model, ignored in result.ignored.items()
        for reason, count in ignored.items()
    ]
    return notes


def show_stored_task(layout: Layout, task: Task) -> bool:
    """Returns whether the task's numbers can be trusted, as far as its own data show."""
    path = layout.metrics(file_name(task.id))
    result = read_result(TaskResult, path)
    leakage = read_result(LeakageResult, layout.leakage(file_name(task.dataset)))
    violations = [leak.summary for leak in leakage.leaks]
    violations += [f"{seen.check} failed: {seen.text}" for seen in result.observations if not seen.holds]
    if violations:
        print("[Restricted] These numbers are diagnostics only.", *map(_bullet, violations), "", sep="\n")
    show_task(result, task.kind)
    print(f"Results: {path}")
    return not violations


def show_audit(inputs: "Inputs", audit: "Audit", layout: Layout) -> None:
    warnings = []
    for name, findings in audit.findings.items():
        dataset, result = inputs.dataset(name), findings.result
        rows = [
            (
                check.kind,
                ", ".join(check.columns),
                check.split_column or "",
                " → ".join(check.splits),
                check.status,
                f"{check.rows:,}",
            )
            for check in result.checks
            if check.status != "not_checked" and not check.against
        ]
        print(f"{one_line(name)}: {dataset.size:,} rows")
        if rows:
            print(*table(("check", "columns", "split by", "splits", "status", "rows"), rows), sep="\n")
        if unchecked := [check.kind for check in result.checks if check.status == "not_checked"]:
            print(f"  not checked: {', '.join(dict.fromkeys(unchecked))}")
        if result.leaks:
            print(f"  offending rows: {layout.leakage_rows(file_name(name))}")
        print()
        warnings += [*dataset.table.warnings, *result.warnings]
        warnings += [check.summary for check in result.checks if check.status == "warning"]
    validation = audit.validation
    warnings += [warning for task in inputs.plan.tasks for warning in inputs.gold(task).warnings]
    warnings += [warning for contract in validation.contracts.values() for warning in contract.warnings]
    warnings += [warning for check in validation.checks for warning in check.warnings]
    for warning in dict.fromkeys(warnings):
        print(f"Warning: {one_line(warning)}", file=sys.stderr)
    violations = [*validation.violations, *(breach for found in validation.breaches.values() for breach in found)]
    print("Violations:" if violations else "No violation found.", *map(_bullet, violations), sep="\n")


def _split_lines(task: TaskResult, part: SplitResult, kind: TaskType) -> Iterator[str]:
    first = next(iter(next(iter(part.models.values())).values()))
    resampling = part.resampling
    resampled = {
        "cluster": f"{first.groups:,} clusters of {resampling.column}",
        "block": f"blocks of {resampling.block}" + (" time steps" if resampling.in_steps else ""),
        "crossed": resampling.crossing if resampling.counts else "",
    }.get(resampling.unit, kind.resampled)
    resampled += f", weighted by {resampling.weight}" if resampling.weight else ""
    resampled += "; claim: recipe" if resampling.claim == "recipe" else ""
    yield one_line(
        f"{part.split}: {part.n:,} items; resampled: {resampled}; intervals: {coverage_text(first.coverage)}"
    )
    for metric, facts in task.metrics.items():
        estimates = {model: found[metric] for model, found in part.models.items()}
        scale = Scale.of(estimates.values(), facts.unit)
        rows = [(model, *_cells(scale, estimate), estimate.interval or "") for model, estimate in estimates.items()]
        yield ""
        yield from table(("model", scale.titled(metric), "interval", "method"), rows)
        yield from dict.fromkeys(
            f"  {each.details['unseen']}" for each in estimates.values() if "unseen" in each.details
        )
        yield from _counted_how(estimates)
        pairs = [pair for pair in part.comparisons if pair.metric == metric]
        if pairs:
            scale = Scale.of((pair.difference for pair in pairs), facts.unit)
            differences: list[tuple[str, ...]] = [
                (f"{pair.a} − {pair.b}", *_cells(scale, pair.difference, signed=True), p_text(pair.p_adjusted))
                for pair in pairs
            ]
            heading: tuple[str, ...] = ("paired", scale.titled("difference"), "interval", "adjusted p")
            if len(pairs) > 1:
                heading += ("simultaneous",)
                joint = (_cells(scale, pair.adjusted, signed=True)[1] for pair in pairs)
                differences = [(*row, cell) for row, cell in zip(differences, joint, strict=True)]
            yield ""
            yield from table(heading, differences)
        if (best := part.best.get(metric)) and best.contenders > 1:
            picked = f"allowing for its having been picked from {len(part.ranks[metric])}"
            yield ""
            yield one_line(f"Best: {best.model}, at {estimate_text(best.estimate, facts.unit)} after {picked}.")
        yield from _condition_lines(part, metric, facts.unit)
        slices = [
            (
                f"{entry.column} = {entry.value}",
                f"{entry.n:,}",
                model,
                *_cells(Scale.of([found[metric]]), found[metric]),
            )
            for entry in part.slices
            for model, found in entry.models.items()
        ]
        if slices:
            yield ""
            yield from table(("slice", "n", "model", metric, "interval"), slices)
    yield ""


def _condition_lines(part: SplitResult, metric: str, unit: str | None) -> Iterator[str]:
    found = [(model, name, own[metric]) for name, one in part.conditions.items() for model, own in one.models.items()]
    if not part.ablations:
        return
    scale = Scale.of((estimate for _, _, estimate in found), unit)
    rows = [(model, name, *_cells(scale, one)) for model in part.ablations for who, name, one in found if who == model]
    yield ""
    yield from table(("model", "condition", scale.titled(metric), "interval"), rows)
    pairs = [
        (model, pair) for model, own in part.ablations.items() for pair in own.comparisons if pair.metric == metric
    ]
    scale = Scale.of((pair.difference for _, pair in pairs), unit)
    differences = [
        (model, f"{pair.a} − {pair.b}", *_cells(scale, pair.difference, signed=True), p_text(pair.p_adjusted))
        for model, pair in pairs
    ]
    yield ""
    yield from table(("model", "paired", scale.titled("difference"), "interval", "adjusted p"), differences)


def _counted_how(estimates: dict[str, Estimate]) -> Iterator[str]:
    """Give the kinds of edit behind an error rate, and the signature of a metric of text."""
    for model, estimate in estimates.items():
        if edits := [f"{estimate.details[kind]:,.0f} {kind}" for kind in _EDITS if kind in estimate.details]:
            yield "  " + one_line(f"{model}: {', '.join(edits)}")
    yield from dict.fromkeys(
        f"  {each.details['signature']}" for each in estimates.values() if "signature" in each.details
    )


def _cells(scale: Scale, estimate: Estimate, *, signed: bool = False) -> tuple[str, str]:
    printed = scale.estimate(estimate, signed=signed)
    return printed.value, f"[{printed.lower}, {printed.upper}]" if printed.lower else "none"


def _bullet(text: str) -> str:
    return f"  - {one_line(text)}"
