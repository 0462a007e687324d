"""Hold what a task scores: its items in canonical order, with their right answers."""

from dataclasses import dataclass
from typing import Any

from benchgate.arrays import Flags, Rows
from benchgate.datasets.dataset import Dataset
from benchgate.plan import Task


@dataclass(frozen=True)
class Excluded:
    reason: str
    rows: dict[str, int]  # by split


@dataclass(frozen=True)
class SplitGold:
    rows: Rows  # a row of the dataset for every item, excluded ones too, in order of id
    scored: Flags  # answers hold these items, in this order
    truth: Any  # as the type's reader gives it


@dataclass(frozen=True)
class TaskGold:
    dataset: Dataset
    task: Task
    kept: Flags  # for each row of the dataset: not excluded, and inside the task's window
    sizes: dict[str, int]  # items in every split, after exclusions
    excluded: tuple[Excluded, ...]
    splits: dict[str, SplitGold]  # the scored ones
    warnings: tuple[str, ...]

    def scored_rows(self, split: str) -> Rows:
        items = self.splits[split]
        return items.rows[items.scored]
