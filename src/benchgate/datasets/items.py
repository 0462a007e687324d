"""Hold the items that a task scores, for a type that knows them only once every model's predictions are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from benchgate.arrays import Rows
from benchgate.datasets.answers import Answers
from benchgate.datasets.gold import TaskGold

Runs: TypeAlias = Mapping[str, Sequence[Answers]]  # one model's, by split


@dataclass(frozen=True)
class Items:
    gold: TaskGold  # its dataset has a row for each item
    runs: Mapping[str, Runs]  # by model, with gold's items in gold's order
    sources: Rows | None = None  # for each of those rows, the row that was read; None if they are the same
    lost: dict[str, int] = field(default_factory=dict)  # by model: items that it lacks, under `missing: common`
    leaking: Rows = field(default_factory=lambda: np.empty(0, np.int64))  # rows that only predictions show to leak
    leaks: tuple[str, ...] = ()  # how they do, in sentences
    # By split, where the items are not gold's rows: how many there are, or None if only predictions can tell.
    counts: Mapping[str, int | None] = field(default_factory=dict)

    def leaked(self, read: Rows | None) -> Rows | None:
        """List all the rows that leak, given those of the dataset as it was read."""
        if self.sources is None:
            return read
        return self.leaking if read is None else np.union1d(self.leaking, np.flatnonzero(np.isin(self.sources, read)))
