"""List a dataset's split columns, and the pairs of splits that each must keep apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from benchgate.arrays import Codes, Flags, Rows
from benchgate.core.errors import InputError, listed, quoted
from benchgate.core.limits import MAX_SPLITS
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.selection import excluded_rows
from benchgate.plan.dataset import split_name
from benchgate.plan.task import Task


@dataclass(frozen=True)
class SplitPair:
    names: tuple[str, str]
    earlier: Flags
    later: Flags
    is_ordered: bool = True  # false if `split_order` names neither
    counts: Rows | None = None  # how many rows each stands for, where a split is streamed

    def size(self, rows: Flags) -> int:
        return size_of(rows, self.counts)


def size_of(rows: Flags, counts: Rows | None) -> int:
    """Count flagged rows, with all those that they stand for."""
    return int(np.count_nonzero(rows) if counts is None else counts[rows].sum())


@dataclass(frozen=True)
class Splitting:
    """Hold a split column, with the tasks that use it."""

    column: str | None
    names: tuple[str, ...]
    codes: Codes
    tasks: tuple[Task, ...]
    ordered: frozenset[str]
    # A row that no task scores can inflate no score. A model may still have learnt from it, so it stays a source.
    counted: Flags
    counts: Rows | None

    def rows_in(self, name: str) -> Flags:
        flags: Flags = self.codes == self.names.index(name)
        return flags

    def pairs(self) -> Iterator[SplitPair]:
        for earlier, later in self.compared:
            rows = self.rows_in(earlier), self.rows_in(later) & self.counted
            yield SplitPair((earlier, later), *rows, earlier in self.ordered, self.counts)

    def each_with_itself(self) -> Iterator[SplitPair]:
        for name in self.names:
            yield SplitPair((name, name), self.rows_in(name), self.rows_in(name) & self.counted, counts=self.counts)

    @property
    def compared(self) -> list[tuple[str, str]]:
        exempt = set(self.exempt)
        return [pair for pair in combinations(self.names, 2) if pair not in exempt]

    @property
    def exempt(self) -> list[tuple[str, str]]:
        """List the pairs that are not compared: each task's split and its real split, which may share scenes."""
        twins = {frozenset(task.scored_splits) for task in self.tasks}
        return [pair for pair in combinations(self.names, 2) if frozenset(pair) in twins]

    @property
    def scored(self) -> list[str]:
        return [name for name in self.names if any(name in task.scored_splits for task in self.tasks)]

    @property
    def training(self) -> list[str]:
        """List the splits before some task's scored split, except validation."""
        last = max((self.names.index(task.split) for task in self.tasks if task.split in self.names), default=0)
        return [name for name in self.names[:last] if name != "val"]


def splittings_of(dataset: Dataset, tasks: Sequence[Task]) -> list[Splitting]:
    """Return one splitting for each split column that a task uses, or with no tasks the dataset's own."""
    resolved = {written: dataset.splits(written).column for written in {task.split_column for task in tasks}}
    users: dict[str | None, list[Task]] = {}
    for task in tasks:
        users.setdefault(resolved[task.split_column], []).append(task)
    return [_splitting(dataset, group) for group in users.values() or [[]]]


def _splitting(dataset: Dataset, tasks: Sequence[Task]) -> Splitting:
    splits = dataset.splits(tasks[0].split_column if tasks else None)
    if len(splits.names) > MAX_SPLITS:
        raise InputError(
            f"{dataset.table.name}: the column {quoted(splits.column)} names {len(splits.names):,} splits "
            f"({listed(splits.names, most=3)}), and the limit is {MAX_SPLITS}. "
            "Set `split_column` to the column that says train, val or test."
        )
    excluded = np.full(len(dataset.table), bool(tasks) and all(task.exclude for task in tasks))
    for task in tasks:
        if excluded.any():
            excluded &= excluded_rows(dataset, task)
    ordered = frozenset(map(split_name, dataset.spec.split_order))
    return Splitting(splits.column, tuple(splits.names), splits.codes, tuple(tasks), ordered, ~excluded, dataset.counts)
