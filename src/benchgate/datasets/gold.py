"""What a task scores: its items in canonical order, with their right answers. No predictions are needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, partial
from typing import TypeAlias

import numpy as np

from benchgate.arrays import Flags, Floats, Rows
from benchgate.catalog import TaskType
from benchgate.core import limits
from benchgate.core.errors import InputError, Problems, listed, quoted, suggestion
from benchgate.datasets.dataset import Dataset, Splits
from benchgate.datasets.exclusions import rows_of
from benchgate.datasets.window import inside_window
from benchgate.plan.dataset import split_name
from benchgate.plan.task import Task
from benchgate.tables import arrow, names
from benchgate.tables.judgements import (
    GoldRanking,
    is_judged,
    judged_ranking,
    one_row_a_query,
    paired_ranking,
    query_ids,
)
from benchgate.tables.label_sets import GoldSets, gold_sets
from benchgate.tables.labels import Cells, GoldLabels, Remarks, gold_labels, placeholders
from benchgate.tables.lookup import repeats, text_order

Truth: TypeAlias = GoldLabels | GoldSets | Floats | GoldRanking | None


@dataclass(frozen=True)
class Excluded:
    reason: str
    rows: dict[str, int]  # by split


@dataclass(frozen=True)
class SplitGold:
    rows: Rows  # the dataset's row for every item, excluded ones too, in order of id; for a query, one of its rows
    scored: Flags  # answers hold these items, in this order
    truth: Truth = None


@dataclass(frozen=True)
class TaskGold:
    dataset: Dataset
    task: Task
    kept: Flags  # for each row of the dataset: not excluded, and inside the task's window
    sizes: dict[str, int]  # items in every split, after exclusions
    excluded: tuple[Excluded, ...]
    splits: dict[str, SplitGold]  # the scored ones
    warnings: tuple[str, ...]


def load_gold(dataset: Dataset, task: Task) -> TaskGold:
    splits = dataset.splits(task.split_column)
    if dataset.id_column is None and dataset.spec.pair_by == "id" and not is_judged(task):
        raise InputError(f"{dataset.table.name} has no column `id`. Set the dataset's `id`, or `pair_by: position`.")
    remarks = Remarks(Problems(dataset.table.name), list(dataset.table.warnings))
    _require_splits(dataset, task, splits, remarks)
    kept, excluded = _apply_exclusions(dataset, task, splits, remarks)
    scored = {name: _split_gold(dataset, task, name, splits.holds(name), kept, remarks) for name in task.scored_splits}
    remarks.problems.raise_any()
    sizes = _count(dataset, task, splits, kept)
    return TaskGold(dataset, task, kept, sizes, excluded, scored, tuple(dict.fromkeys(remarks.warnings)))


def _require_splits(dataset: Dataset, task: Task, splits: Splits, remarks: Remarks) -> None:
    declared = set(map(split_name, (*dataset.spec.split_order, *dataset.spec.files)))
    for name in task.scored_splits:
        if name not in splits.names:
            raise InputError(
                f"Task {quoted(task.id)} scores the split {quoted(name)}, and {dataset.table.name} has no rows in it. "
                f"Set `split` (or --split). {suggestion(name, splits.names)}"
            )
        others = [other for other in splits.names if other not in task.scored_splits and other not in declared]
        if alike := [other for other in others if _letters(other) == _letters(name)]:
            place = dataset.table.place(splits.holds(alike[0]).argmax())
            raise InputError(
                f"{place}: the split {quoted(alike[0])} looks like {quoted(name)}, and would not be scored. "
                "Write them alike, or list both in `split_order` if they are two splits."
            )
        if close := get_close_matches(name, others, cutoff=0.7):
            remarks.warn(f"rows in {listed(close)} are not scored. If they belong to {quoted(name)}, mend the name.")


def _letters(name: str) -> str:
    return split_name("".join(filter(str.isalnum, names.folded(name))))


def _apply_exclusions(
    dataset: Dataset, task: Task, splits: Splits, remarks: Remarks
) -> tuple[Flags, tuple[Excluded, ...]]:
    """A row that several entries name counts for the first."""
    reasons = []
    for exclusion in task.exclude:
        rows, idle = rows_of(exclusion, dataset, task)
        reasons.append((exclusion.reason, rows))
        if idle:
            remarks.warn(f"`exclude` names {listed(idle)}, which no row has.")
    if task.window:
        reasons.append(("outside the task's window", ~inside_window(dataset, task)))
    kept = np.ones(len(dataset.table), bool)
    excluded = []
    for reason, rows in reasons:
        before = _count(dataset, task, splits, kept)
        kept &= ~rows
        after = _count(dataset, task, splits, kept)
        excluded.append(
            Excluded(reason, {name: before[name] - left for name, left in after.items() if left < before[name]})
        )
    return kept, tuple(excluded)


def _count(dataset: Dataset, task: Task, splits: Splits, kept: Flags) -> dict[str, int]:
    codes = splits.codes[kept]
    if is_judged(task):
        queries = arrow.encode(query_ids(dataset))[0][kept].astype(np.int64)
        codes = (np.unique(queries * len(splits.names) + codes) % len(splits.names)).astype(np.int32)
    return dict(zip(splits.names, np.bincount(codes, minlength=len(splits.names)).tolist(), strict=True))


def _split_gold(dataset: Dataset, task: Task, name: str, inside: Flags, kept: Flags, remarks: Remarks) -> SplitGold:
    rows = np.flatnonzero(inside)
    if not kept[rows].any():
        raise InputError(
            f"Task {quoted(task.id)} has no row of {quoted(name)} left to score. Narrow `exclude`, or widen `window`."
        )
    if is_judged(task):
        items = one_row_a_query(dataset, rows, kept)
        return SplitGold(items, kept[items], judged_ranking(dataset, task, rows[kept[rows]], remarks))
    if dataset.id_column is not None:
        rows = rows[text_order(arrow.take(dataset.ids, rows))]
        _report_repeats(dataset, rows, kept, remarks.problems)
    return SplitGold(rows, kept[rows], _TRUTHS[task.type](dataset, task, rows[kept[rows]], remarks))


def _report_repeats(dataset: Dataset, rows: Rows, kept: Flags, problems: Problems) -> None:
    repeated = np.intersect1d(dataset.repeated_ids(), rows) if len(dataset.repeated_ids()) else rows[:0]
    if len(dataset.table.origins) > 1 and np.ptp(
        np.searchsorted(np.cumsum([origin.rows for origin in dataset.table.origins]), rows, "right")
    ):
        repeated = np.union1d(repeated, rows[repeats(arrow.take(dataset.ids, rows))])  # a split that spans files
    repeated = repeated[kept[repeated]]
    problems.add(
        "repeated_ids",
        "A scored row has the id of another row",
        fix="Give each row an id of its own. If ids start again in each split, give each split a file, with `files`.",
        examples=dataset.table.cite(dataset.id_column or "", repeated),
        count=len(repeated),
    )


def _labels(dataset: Dataset, task: Task, rows: Rows, remarks: Remarks) -> GoldLabels:
    column = dataset.table.require(task.target[0], "target")
    if arrow.is_list(dataset.table.raw(column).type):
        raise InputError(
            f"{dataset.table.name}: {quoted(column)} holds lists. For several labels a row, set `type: multilabel`."
        )
    elsewhere = cache(partial(_all_labels, dataset, column))
    cells = Cells.of(dataset.table, column, rows)
    return gold_labels(cells, task, remarks, elsewhere)


def _all_labels(dataset: Dataset, column: str) -> Sequence[str]:
    return list(dataset.table.text(column).unique().drop_null()[: limits.MAX_CLASSES].to_pylist())


def _label_sets(dataset: Dataset, task: Task, rows: Rows, remarks: Remarks) -> GoldSets:
    columns = [dataset.table.require(name, "target") for name in task.target]
    return gold_sets(dataset.table, columns, rows, remarks, declared=task.labels, separator=task.separator)


def _values(dataset: Dataset, task: Task, rows: Rows, remarks: Remarks) -> Floats:
    table = dataset.table
    column = table.require(task.target[0], "target")
    values = table.measurements(column, rows, remarks.problems)
    unset = values == -1
    if np.isnan(values).any():
        unset |= ~arrow.present(arrow.take(table.text(column), rows))
    if unset.all():
        raise placeholders(table, column)
    return values


_TRUTHS: dict[TaskType, Callable[[Dataset, Task, Rows, Remarks], Truth]] = {
    "classification": _labels,
    "multilabel": _label_sets,
    "regression": _values,
    "retrieval": lambda dataset, _task, rows, _remarks: paired_ranking(arrow.take(dataset.ids, rows)),
    "path": lambda *_: None,  # its references are read, or computed, beside the predictions
}
