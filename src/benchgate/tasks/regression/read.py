"""Read one finite number for each item."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from benchgate.arrays import Floats, Rows
from benchgate.core.errors import Remarks
from benchgate.datasets.answers import Answers
from benchgate.datasets.columns import checked_answer_column
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.join import Join
from benchgate.datasets.reader import Clues, Guess, Reader
from benchgate.datasets.sketch import Part, measured
from benchgate.datasets.units import convert_predictions
from benchgate.plan import Task
from benchgate.tables import arrow
from benchgate.tables.labels import placeholders
from benchgate.tables.matching import as_number

_MOST_NUMBERED_CLASSES = 20


@dataclass(frozen=True, kw_only=True)
class ValueAnswers(Answers):
    """Both sides are in the target's unit."""

    shared = ("closures",)

    gold: Floats
    predicted: Floats
    closures: dict[str, bool] = field(default_factory=dict)

    def canonical(self) -> Iterator[Part]:
        yield measured("values", self.predicted, self.gold)


class RegressionReader(Reader[Task, Floats]):
    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> Floats:
        table = dataset.table
        column = table.require(self.task.target[0], "target")
        values = table.measurements(column, rows, remarks.problems)
        unset = values == -1
        if np.isnan(values).any():
            unset |= ~arrow.present(arrow.take(table.text(column), rows))
        if unset.all():
            raise placeholders(table, column)
        return values

    def read_predictions(self, join: Join, split: str, rows: Rows, gold: Floats) -> ValueAnswers | None:
        column = checked_answer_column(join, split, rows, numeric=True)
        if column is None:
            return None
        values = join.table.measurements(column, rows[rows >= 0], join.remarks.problems)
        return ValueAnswers(gold=gold, predicted=convert_predictions(self.task, values), closures=self.closures())

    def spellings_of(self, label: str, spellings: Sequence[str]) -> list[bool]:
        number = as_number(label)
        return [text.strip() == label if number is None else as_number(text) == number for text in spellings]

    @classmethod
    def guess(cls, clues: Clues) -> Guess | None:
        if clues.target is None or arrow.is_list(clues.gold.raw(clues.target).type):
            return None
        numbers = clues.gold.numbers_or_nan(clues.target)
        numbers = numbers[np.isfinite(numbers)]
        if not len(numbers) or len(numbers) < 0.9 * len(clues.gold.text(clues.target).drop_null()):
            return None
        distinct = len(np.unique(numbers))
        are_many = distinct > _MOST_NUMBERED_CLASSES and (distinct > len(numbers) / 3 or np.ptp(numbers) > 2 * distinct)
        return Guess() if are_many or (numbers % 1).any() else None
