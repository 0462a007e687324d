"""A column of labels as codes of one list of classes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from benchgate.answers import UNANSWERED
from benchgate.arrays import Codes, Rows
from benchgate.core import limits
from benchgate.core.errors import InputError, Problems, quoted
from benchgate.plan.task import Task
from benchgate.tables import arrow
from benchgate.tables.matching import Classes, Matching, are_placeholders, match_gold, match_predicted, with_positive
from benchgate.tables.table import Table


@dataclass
class Remarks:
    """What reading one file turns up: faults, and things worth a warning."""

    problems: Problems
    warnings: list[str] = field(default_factory=list)

    def warn(self, text: str) -> None:
        self.warnings.append(f"{self.problems.file}: {text}")


@dataclass(frozen=True)
class Cells:
    """Labels from a table, as codes of their distinct spellings. An empty cell has the code -1."""

    table: Table
    column: str
    rows: Rows  # the table's row that each code came from
    codes: Codes
    spellings: list[str]

    @classmethod
    def of(cls, table: Table, column: str, rows: Rows) -> "Cells":
        text = table.text(column)
        codes, distinct = _encoded(text, rows)
        if len(distinct) > limits.MAX_CLASSES:
            raise InputError(
                f"{table.name}: {quoted(column)} has more than {limits.MAX_CLASSES:,} different labels, which is the "
                "limit. Check that it is the column of labels. Numbers need a regression metric, such as mae."
            )
        spellings = distinct.to_pylist()
        filled = np.array([*(bool(spelling.strip()) for spelling in spellings), False])
        renumbered = np.where(filled, np.cumsum(filled) - 1, -1).astype(np.int32)
        return cls(table, column, rows, renumbered[codes], [spelling for spelling in spellings if spelling.strip()])

    def recoded(self, codes: Iterable[int]) -> Codes:
        """With a new code for each spelling."""
        return np.array([*codes, UNANSWERED], np.int32)[self.codes]

    def report(self, problems: Problems, kind: str, codes: Sequence[int], what: str, fix: str) -> None:
        """Record the cells that have one of these codes as faults."""
        if codes:
            rows = np.unique(self.rows[np.isin(self.codes, codes)])
            examples = self.table.cite(self.column, rows)
            problems.add(kind, f"{quoted(self.column)} {what}", fix=fix, examples=examples, count=len(rows))


@dataclass(frozen=True)
class GoldLabels:
    classes: Classes
    codes: Codes
    positive: int | None


def gold_labels(cells: Cells, task: Task, remarks: Remarks, elsewhere: Callable[[], Sequence[str]]) -> GoldLabels:
    if are_placeholders(cells.spellings):
        raise placeholders(cells.table, cells.column)
    fix = 'Give every scored row a label, or leave these out: `exclude: [{labels: [""], reason: unlabelled}]`.'
    cells.report(remarks.problems, "empty_values", [-1], "is empty", fix)
    names, codes = gold_classes(cells, remarks, task.labels)
    classes, positive = with_positive(Classes(names, bool(task.labels), elsewhere), task.positive)
    if task.positive is not None and task.needs.isdisjoint({"scores", "probabilities"}):
        remarks.warn("the task's metrics treat all classes alike, so `positive` has no effect on them.")
    if task.declared_type is None and (separator := joining_mark(cells.spellings)):
        remarks.warn(
            f"{quoted(cells.column)} seems to join several labels with {quoted(separator)}, yet each cell was scored "
            "as one class. Set `separator` to score them apart, or `type: classification` if this is right."
        )
    return GoldLabels(classes, codes, positive)


def joining_mark(cells: Sequence[str]) -> str | None:
    """A comma may be part of a label. It joins labels if what it joins also stands alone."""
    whole = set(cells)
    for mark in "|;,":
        if any(whole & {part.strip() for part in cell.split(mark)} for cell in cells if mark in cell):
            return mark
    return " " if any(" " in cell and whole.issuperset(cell.split(" ")) for cell in cells) else None


def gold_classes(cells: Cells, remarks: Remarks, declared: Sequence[str]) -> tuple[tuple[str, ...], Codes]:
    return _applied(match_gold(cells.spellings, declared), cells, remarks)


def predicted_labels(cells: Cells, classes: Classes, remarks: Remarks) -> tuple[tuple[str, ...], Codes]:
    """The classes, followed by those that only these predictions name, and each cell's code."""
    return _applied(match_predicted(cells.spellings, classes), cells, remarks)


def placeholders(table: Table, column: str) -> InputError:
    return InputError(
        f"{table.name}: every scored value of {quoted(column)} is -1 or empty. These are placeholders, as in a test "
        "set whose labels are withheld. Score a split that has labels, with `split: val` or --split val."
    )


def _encoded(text: pa.Array, rows: Rows) -> tuple[Codes, pa.Array]:
    if 2 * len(rows) < len(text):
        return arrow.encode(arrow.take(text, rows))
    codes, distinct = arrow.encode(text)  # gathering codes is much cheaper than gathering strings
    codes = codes[rows]
    used = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:] > 0
    return np.append(np.cumsum(used) - 1, -1).astype(np.int32)[codes], arrow.take(distinct, np.flatnonzero(used))


def _applied(matching: Matching, cells: Cells, remarks: Remarks) -> tuple[tuple[str, ...], Codes]:
    for warning in matching.warnings:
        remarks.warn(warning)
    if refusal := matching.refusal:
        cells.report(remarks.problems, "unknown_labels", refusal.labels, refusal.what, refusal.fix)
    return matching.classes, cells.recoded(matching.codes)
