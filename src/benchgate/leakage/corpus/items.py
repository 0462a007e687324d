"""List the texts of a dataset's scored rows, which are what a corpus is searched for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from benchgate.datasets.dataset import Dataset
from benchgate.leakage.corpus.fields import texts_in
from benchgate.leakage.keys import Keys, fold_of
from benchgate.leakage.splitting import Splitting, splittings_of
from benchgate.plan.task import Task
from benchgate.tables import arrow
from benchgate.tables.cells import as_text

_FEWEST_ROWS_OF_A_PROMPT = 3


@dataclass(frozen=True)
class Items:
    keys: dict[str, Keys]  # by column. Its names are sorted, so the order of rows plays no part

    @classmethod
    def of(cls, dataset: Dataset, tasks: Sequence[Task]) -> "Items":
        """Take excluded rows too, so that excluding what was found needs no new scan."""
        scored = np.zeros(len(dataset.table), bool)
        for splitting in splittings_of(dataset, tasks):
            for split in searched_splits(splitting):
                scored |= splitting.rows_in(split)
        columns = sorted({column for columns in dataset.spec.leakage.text for column in columns})
        return cls({column: _texts(dataset, column, np.flatnonzero(scored)) for column in columns})

    def groups(self) -> list[list[str]]:
        """List each column's texts. One that most rows hold, such as a system message, is a prompt and left empty."""
        groups = []
        for keys in self.keys.values():
            rows = np.bincount(keys.codes, minlength=len(keys.names))
            is_prompt = (2 * rows > np.count_nonzero(keys.keyed)) & (rows >= _FEWEST_ROWS_OF_A_PROMPT)
            groups.append(["" if skip else text for text, skip in zip(keys.names.to_pylist(), is_prompt, strict=True)])
        return groups


def searched_splits(splitting: Splitting) -> Sequence[str]:
    """With no task to say what is scored, it is what follows training and validation."""
    if splitting.tasks:
        return splitting.scored
    return [name for name in splitting.names if name not in ("train", "val")] or splitting.names[-1:]


def _texts(dataset: Dataset, column: str, rows: np.ndarray) -> Keys:
    table, leakage = dataset.table, dataset.spec.leakage
    cells = arrow.take(table.raw(table.require(column, "leakage.text")), rows)
    values = (cells if pa.types.is_nested(cells.type) else as_text(cells)).to_pylist()
    fold = fold_of("text", leakage.normalize)
    ignored = set(map(fold, leakage.ignore))
    held = [
        [text for text in dict.fromkeys(texts_in(value)) if text.strip() and not (ignored and fold(text) in ignored)]
        for value in values
    ]
    codes, names = arrow.encode(arrow.strings([text for texts in held for text in texts]))
    return Keys(np.repeat(rows, np.array([*map(len, held)], np.int64)), codes, names, len(table)).sorted()
