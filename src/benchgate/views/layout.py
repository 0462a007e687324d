"""Define how a task type lays out its released view."""

from typing import Generic

import pyarrow as pa

from benchgate.datasets.dataset import Dataset
from benchgate.datasets.reader import TaskT
from benchgate.plan import Task
from benchgate.tasks.base import load

ITEM = "item"


class ViewLayout(Generic[TaskT]):
    """By default a split is one table with a row for each item. A type with several sides gets a table for each."""

    def __init__(self, task: TaskT) -> None:
        self.task = task

    @property
    def sides(self) -> dict[str, str]:
        """Map each side to the ending of its table's name."""
        return {ITEM: ""}

    @property
    def ids_give_answers(self) -> bool:
        """Tell whether plain ids are enough to score full marks, so that a submitter must use the view's keys."""
        return False

    def columns_by_side(self, dataset: Dataset, allowed: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
        """Divide the allowed columns among the sides, or raise InputError with the fix."""
        return {ITEM: allowed}

    def ids(self, dataset: Dataset, side: str) -> pa.Array:
        """Return what the key of each of the dataset's rows stands for."""
        return dataset.ids

    def spans_files(self, side: str) -> bool:
        """Tell whether an id means the same in all the dataset's files. Otherwise ids may start again in each."""
        return False

    def asks_the_same_as(self, other: Task) -> bool:
        """Tell whether another task has this one's answers, even with no gold column in common."""
        return False

    def given_away_by(self, dataset: Dataset, other: Task, shown: set[str]) -> str | None:
        """Say what, apart from gold columns, gives away the answers among the columns that another task shows."""
        return None


def layout_of(task: Task) -> ViewLayout[Task]:
    layout: ViewLayout[Task] = load(task.kind.view)(task)
    return layout
