"""Select the items that a task scores, and read their gold. No predictions are needed."""

from difflib import get_close_matches

import numpy as np

from benchgate.arrays import Flags, Rows
from benchgate.core.errors import InputError, Problems, Remarks, listed, quoted, suggestion
from benchgate.datasets.dataset import Dataset, Splits
from benchgate.datasets.gold import Excluded, SplitGold, TaskGold
from benchgate.datasets.reader import reader_of
from benchgate.datasets.window import inside_window
from benchgate.plan.dataset import split_name
from benchgate.plan.task import Exclusion, Task
from benchgate.tables import arrow, names
from benchgate.tables.ids import locate
from benchgate.tables.lookup import repeats, text_order


def load_gold(dataset: Dataset, task: Task, lost: Flags | None = None) -> TaskGold:
    """Select the items and read their gold. `lost` marks the rows that `missing: common` leaves out."""
    splits = dataset.splits(task.split_column)
    needs_ids = dataset.spec.pair_by == "id" and not task.kind.gold_tables
    if dataset.id_column is None and needs_ids and not _spans_rows(dataset, task):
        raise InputError(f"{dataset.table.name} has no column `id`. Set the dataset's `id`, or `pair_by: position`.")
    remarks = Remarks(Problems(dataset.table.name), list(dataset.table.warnings))
    _require_splits(dataset, task, splits, remarks)
    for column in (column for columns in task.modalities.values() for column in columns):
        if not any(name.startswith(f"{column}.") for name in dataset.table.columns):  # the parts of a nested field
            dataset.table.require(column, "modalities")
    kept, excluded = _apply_exclusions(dataset, task, splits, remarks, lost)
    scored = {name: _split_gold(dataset, task, name, splits.holds(name), kept, remarks) for name in task.scored_splits}
    remarks.problems.raise_any()
    sizes = _count(dataset, task, splits, kept)
    return TaskGold(dataset, task, kept, sizes, excluded, scored, tuple(dict.fromkeys(remarks.warnings)))


def excluded_rows(dataset: Dataset, task: Task) -> Flags:
    """Mark the dataset's rows that `exclude` names. The labels need not be valid."""
    excluded = np.zeros(len(dataset.table), bool)
    for exclusion in task.exclude:
        excluded |= rows_named(exclusion, dataset, task)[0]
    return excluded


def rows_named(exclusion: Exclusion, dataset: Dataset, task: Task) -> tuple[Flags, list[str]]:
    """Find the rows that one entry names, and those of its ids and labels that name none."""
    named = np.zeros(len(dataset.table), bool)
    idle = []
    if exclusion.ids:
        ids = reader_of(task).item_keys(dataset)
        found = locate(arrow.strings(exclusion.ids), ids)
        named |= arrow.index_in(ids, arrow.take(ids, found[found >= 0])) >= 0
        idle += [name for name, row in zip(exclusion.ids, found, strict=True) if row < 0]
    if exclusion.labels:
        labelled = reader_of(task).rows_labelled(dataset.table, exclusion.labels)
        for label, rows in zip(exclusion.labels, labelled, strict=True):
            named |= rows
            idle += [] if rows.any() else [label]
    return named, idle


def _spans_rows(dataset: Dataset, task: Task) -> bool:
    return bool(reader_of(task).key_columns(dataset.table))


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
    dataset: Dataset, task: Task, splits: Splits, remarks: Remarks, lost: Flags | None
) -> tuple[Flags, tuple[Excluded, ...]]:
    """Drop the excluded rows. A row that several entries name counts for the first."""
    reasons = []
    for exclusion in task.exclude:
        rows, idle = rows_named(exclusion, dataset, task)
        reasons.append((exclusion.reason, rows))
        if idle:
            remarks.warn(f"`exclude` names {listed(idle)}, which no row has.")
    if task.window:
        reasons.append(("outside the task's window", ~inside_window(dataset, task)))
    if lost is not None:
        reasons.append(("not answered by every model", lost))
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
    if _spans_rows(dataset, task):
        items = arrow.encode(reader_of(task).item_keys(dataset))[0][kept].astype(np.int64)
        codes = (np.unique(items * len(splits.names) + codes) % len(splits.names)).astype(np.int32)
    sizes = np.bincount(codes, None if dataset.counts is None else dataset.counts[kept], len(splits.names))
    return dict(zip(splits.names, sizes.astype(np.int64).tolist(), strict=True))


def _split_gold(dataset: Dataset, task: Task, name: str, inside: Flags, kept: Flags, remarks: Remarks) -> SplitGold:
    rows = np.flatnonzero(inside)
    if not kept[rows].any():
        raise InputError(
            f"Task {quoted(task.id)} has no row of {quoted(name)} left to score. Narrow `exclude`, or widen `window`."
        )
    items = rows
    if _spans_rows(dataset, task):
        items = _one_row_an_item(dataset, task, rows, kept)
    elif dataset.id_column is not None:
        items = rows = rows[text_order(arrow.take(dataset.ids, rows))]
        _report_repeats(dataset, rows, kept, remarks.problems)
    return SplitGold(items, kept[items], reader_of(task).read_gold(dataset, rows[kept[rows]], remarks))


def _one_row_an_item(dataset: Dataset, task: Task, rows: Rows, kept: Flags) -> Rows:
    """Pick a row to stand for each item, in order of key: a kept one if any, whatever the order of the file."""
    reader = reader_of(task)
    item, _ = arrow.encode_sorted(arrow.take(reader.item_keys(dataset), rows))
    within, _ = arrow.encode_sorted(arrow.take(reader.row_keys(dataset), rows))
    order = np.lexsort((within, ~kept[rows], item))
    return rows[order[np.unique(item[order], return_index=True)[1]]]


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
