"""Read one finite number for each item."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from benchgate.arrays import Floats, Rows
from benchgate.core.errors import Remarks
from benchgate.datasets.answers import Answers
from benchgate.datasets.columns import checked_answer_column
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.durations import gold_values, predicted_values
from benchgate.datasets.fill_values import check_fill_values
from benchgate.datasets.join import Join
from benchgate.datasets.reader import Clues, Guess, Reader
from benchgate.datasets.sketch import Part, measured
from benchgate.tables import arrow
from benchgate.tables.matching import as_number
from benchgate.tables.placeholders import WITHHELD, withheld
from benchgate.tasks.regression.periods import likely_period, unit_warning, wrap_warning, wrapped
from benchgate.tasks.regression.spec import RegressionTask

_MOST_NUMBERED_CLASSES = 20
_ANGLE = re.compile(
    r"(?i)angle|azimuth|bearing|heading|yaw|phase|direction|orientation|(?:^|_)(?:[ad]oa|dir|deg|rad)(?:_|$)"
)


@dataclass(frozen=True, kw_only=True)
class ValueAnswers(Answers):
    """Both sides are in the target's unit."""

    shared = ("closures", "period")

    gold: Floats
    predicted: Floats
    closures: dict[str, bool] = field(default_factory=dict)
    period: float | None = None

    @property
    def errors(self) -> Floats:
        return wrapped(self.predicted - self.gold, self.period) if self.period else self.predicted - self.gold

    def canonical(self) -> Iterator[Part]:
        if self.period:  # a whole turn would be a free way to make a copy look new
            turned = wrapped(self.predicted, self.period)
            yield measured("values", turned, turned - self.errors)
        else:
            yield measured("values", self.predicted, self.gold)


class RegressionReader(Reader[RegressionTask, Floats]):
    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> Floats:
        table = dataset.table
        column = table.require(self.task.target[0], "target")
        values = gold_values(self.task, table, column, rows, remarks.problems)
        unset = np.isin(values, WITHHELD) & (self.task.fill_values == "error")
        if np.isnan(values).any():
            unset |= ~arrow.present(arrow.take(table.text(column), rows))
        if unset.all():
            raise withheld(table, column)
        check_fill_values(self.task, table, column, rows, values, remarks, is_gold=True)
        self._check_period(values, "the gold values", remarks)
        return values

    def read_predictions(self, join: Join, split: str, rows: Rows, gold: Floats) -> ValueAnswers | None:
        column = checked_answer_column(join, split, rows, numeric=True)
        if column is None:
            return None
        values = predicted_values(join, column, rows[rows >= 0])
        self._check_period(values, "the predictions", join.remarks)
        if not self.task.period and (warning := wrap_warning(gold, values)):
            join.remarks.warn(warning)
        return ValueAnswers(gold=gold, predicted=values, closures=self.closures(), period=self.task.period)

    def _check_period(self, values: Floats, subject: str, remarks: Remarks) -> None:
        if self.task.period and (warning := unit_warning(values, self.task.period, subject)):
            remarks.warn(warning)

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
        if _ANGLE.search(clues.target) and (turn := likely_period(numbers)):
            period = {"period": (360 if turn == 360 else turn, "the values seem to be angles, which wrap around")}
            return Guess(period, metrics=("mae", "median_error", "rmse"))
        distinct = len(np.unique(numbers))
        are_many = distinct > _MOST_NUMBERED_CLASSES and (distinct > len(numbers) / 3 or np.ptp(numbers) > 2 * distinct)
        return Guess() if are_many or (numbers % 1).any() else None
