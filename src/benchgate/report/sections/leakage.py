"""What the leakage checks found, and what the leaked rows did to the scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from benchgate.leakage.findings import Check, LeakageResult
from benchgate.report.context import Context, interval, per_split, splits_of
from benchgate.report.document import (
    Block,
    Cell,
    Collapsible,
    Heading,
    Inline,
    Paragraph,
    bullets,
    collapsed_if_long,
    message,
    status,
    strong,
    table_of,
)
from benchgate.report.figures.charts import Forest, ForestPoint, forest_panels
from benchgate.report.figures.style import FIRST, SECOND
from benchgate.report.text import counted, sentence, series
from benchgate.scoring.results import SplitResult, TaskResult, WithoutLeaks

_KINDS = {"lexical_unit": "lexical unit", "near_duplicate": "near-duplicate text", "contained": "contained text"}
_WORST_FIRST = ("leak", "waived", "warning", "expected", "clean", "not_checked")
_PAIRS_NAMED = 2
_UNDECLARED = "Not declared in the plan"
NO_REPAIR = (
    "Dropping the leaked rows is a diagnostic, and no repair: the rows that remain may be easier or harder, "
    "and the models were still trained on the leak."
)


def leakage(context: Context) -> Iterator[Block]:
    results = list(context.evaluation.leakage.values())
    yield Paragraph(_overview([check for result in results for check in result.checks if not check.against]))
    records = [record for result in results for record in _records(result, across_tasks=False)]
    caption = "Leakage checks. Each compares an earlier split with a later one, whose affected rows are counted."
    table = table_of(records, caption, "leakage")
    datasets_of: dict[Inline, list[str]] = defaultdict(list)
    for result in results:
        for note in _findings(result):
            datasets_of[note].append(result.dataset)
    yield from bullets([(f"{series(names, 3)}: ", note) for note, names in datasets_of.items()])
    if all(record["Note"] == _UNDECLARED for record in records):
        yield table.only_linked("The checks that the plan could declare:")
    else:
        yield collapsed_if_long(table, "Every check", most=12 if "Rows" in table.columns else 0)
    yield from _across_tasks(results)
    yield from _without_leaks(context)


def _overview(checks: Sequence[Check]) -> Inline:
    made = [check for check in checks if check.status != "not_checked"]
    if leaks := [check for check in made if check.status == "leak"]:
        return strong(f"{counted(len(leaks), 'leak')} in {counted(len(made), 'check')}.")
    if all(check.kind == "id" or check.status == "expected" for check in made):
        return (strong("Leakage was not checked,"), " so this report does not show that the splits are clean.")
    if any(check.status == "waived" for check in made):
        return f"{counted(len(made), 'check')} found no leak but those that the plan waives."
    warned = sum(check.status == "warning" for check in made)
    warnings = f", and {counted(warned, 'warning')}" if warned else ""
    unknown = " What was not checked is not known to be clean." if len(made) < len(checks) else ""
    kinds = series(dict.fromkeys(map(_kind, made)))
    return f"{counted(len(made), 'check')} for overlap between splits ({kinds}) found no leak{warnings}.{unknown}"


def _kind(check: Check) -> str:
    return _KINDS.get(check.kind, check.kind)


def _pair(check: Check) -> str:
    earlier, later = check.splits
    if earlier == later and not check.against:
        return f"within {later}"
    return f"{earlier} of {series(check.against.tasks, 2)} → {later}" if check.against else f"{earlier} → {later}"


def _records(result: LeakageResult, *, across_tasks: bool) -> list[dict[str, Cell]]:
    """Make the table's rows. Clean checks share a row, as do checks that were skipped for one reason."""
    groups: dict[object, list[Check]] = defaultdict(list)
    for check in sorted(result.checks, key=lambda check: _WORST_FIRST.index(check.status)):
        if bool(check.against) == across_tasks:
            why = check.summary if check.status == "not_checked" else ""
            alike = (check.kind, check.columns, check.split_column, why) if check.columns else check.status
            groups[check if check.rows else (check.status, alike)].append(check)
    several = len({check.split_column for check in result.checks}) > 1
    return [_record(result.dataset, checks, several) for checks in groups.values()]


def _record(dataset: str, checks: Sequence[Check], names_column: bool) -> dict[str, Cell]:
    first = checks[0]
    pairs = dict.fromkeys(_pair(check) for check in checks if check.splits and check.columns)
    splits = ", ".join(pairs) if len(pairs) <= _PAIRS_NAMED else counted(len(pairs), "pair")
    keyless = max(check.empty_rows for check in checks)
    note: Inline = f"{counted(keyless, 'row')} with no value could not be checked" if keyless else ""
    if first.status == "not_checked":
        note = message(first.summary.rstrip(".")) if first.columns or first.kind == "id" else _UNDECLARED
    kinds = ", ".join(dict.fromkeys(map(_kind, checks)))
    return {
        "Dataset": dataset,
        "Check": f"{kinds}: {', '.join(first.columns)}" if first.columns else kinds,
        "Splits": splits + (f" (by {first.split_column})" if splits and names_column and first.split_column else ""),
        "Status": status(first.status),
        "Rows": f"{first.rows:,} of {first.out_of:,}" if first.rows else "",
        "Note": note,
    }


def _findings(result: LeakageResult) -> Iterator[Inline]:
    """List waivers and warnings. Leaks are left out, as each is among the reasons for the decision."""
    waived = (check for check in result.checks if check.status == "waived")
    for what, reason in dict.fromkeys((f"{_kind(each)} in {series(each.columns)}", each.reason) for each in waived):
        yield (strong("waived"), f", {what}. The plan's reason: {sentence(reason or '')}")
    if result.expected_overlap:
        columns = series(result.expected_overlap)
        yield f"the splits share {columns} by design. No claim is made that results generalise over {columns}."
    warned = sorted((each for each in result.checks if each.status == "warning" and not each.against), key=_size)
    for largest in {(check.kind, check.columns): check for check in warned}.values():
        yield message(largest.summary)
    said = {check.summary for check in warned}
    yield from (message(note) for note in (*result.warnings, *result.notes) if note not in said)


def _size(check: Check) -> int:
    return check.rows


def _across_tasks(results: Sequence[LeakageResult]) -> Iterator[Block]:
    records = [record for result in results for record in _records(result, across_tasks=True)]
    if shared := [result.dataset for result in results if any(each.against and each.rows for each in result.checks)]:
        yield Paragraph(
            f"Some tasks on {series(shared, 6)} share units but are split differently, so one task's training rows "
            "reach another's test split. That is a warning, and matters only for a model that is trained on both."
        )
    if records:
        table = table_of(records, "Overlap between tasks that are split differently.", "leakage_across_tasks")
        yield Collapsible("Overlap between tasks", [table])


def _without_leaks(context: Context) -> Iterator[Block]:
    leaking = [(task, split, split.without_leaks) for task in context.tasks for split in splits_of(task)]
    if not any(rest for _, _, rest in leaking):
        return
    yield Heading(3, "With and without the leaked rows")
    yield Paragraph(NO_REPAIR)
    whole = [f"{task.task} ({split.split})" for task, split, rest in leaking if rest and not rest.models]
    if whole:
        yield Paragraph(f"Every scored row leaks in {series(whole, 12)}, so there is no score without them.")
    partly = {task.task: task for task, _, rest in leaking if rest and rest.models}
    if not context.is_suite:
        yield from (block for task in partly.values() for block in with_and_without_leaks(context, task))
    elif partly:
        yield Paragraph(("Both scores are on the pages of ", context.links(partly, 12), "."))


def with_and_without_leaks(context: Context, task: TaskResult) -> Iterator[Block]:
    for split in splits_of(task):
        if split.without_leaks and split.without_leaks.models:
            yield from _compared(context, task, split, split.without_leaks)


def _compared(context: Context, task: TaskResult, split: SplitResult, rest: WithoutLeaks) -> Iterator[Block]:
    measures, models = context.measures[task.task], list(split.models)
    records: list[dict[str, Cell]] = []
    for measure in measures:
        scale = measure.scale.fitted(side[model][measure.key] for side in (split.models, rest.models) for model in side)
        records += [
            {
                "Metric": measure.title(),
                "Model": context.name(model),
                "All rows": interval(split.models[model][measure.key], scale),
                "Without the leaked rows": interval(rest.models[model][measure.key], scale),
            }
            for model in models
        ]
    caption = (
        f"{task.task}: {rest.leaked:,} of the {split.n:,} scored items in {split.split} leak, and {rest.n:,} do not."
    )
    yield collapsed_if_long(table_of(records, caption, per_split("leaks", task, split)), f"{task.task}: both scores")
    panels = [
        Forest(
            measure.title(),
            [
                ForestPoint.of(row, look, side[model][measure.key], measure.scale, lane)
                for row, model in enumerate(models)
                for side, look, lane in ((split.models, FIRST, -1), (rest.models, SECOND, 1))
            ],
        )
        for measure in measures[:3]
    ]
    yield context.figure(
        per_split("leaks", task, split),
        f"{task.task}: with and without the leaked rows",
        [forest_panels([context.name(model) for model in models], panels)],
        "A score that is worse without the leaked rows was probably inflated by them",
        splits=[split.split],
        coverages=[context.coverages[task.task]],
        legend=[(f"all {split.n:,} items", FIRST), (f"the {rest.n:,} that do not leak", SECOND)],
    )
