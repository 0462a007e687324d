"""Read a column of labels as codes of one list of classes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from benchgate.arrays import UNANSWERED, Codes, Rows, dense
from benchgate.core import limits
from benchgate.core.errors import InputError, Problems, Remarks, quoted
from benchgate.tables import arrow
from benchgate.tables.cells import as_text, single_values
from benchgate.tables.matching import Classes, Matching, as_number, exact_key, match_gold, match_predicted
from benchgate.tables.placeholders import how_to_leave_out, ignore_marks, suspect_marks
from benchgate.tables.table import Table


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
        codes, distinct = _encoded(table, column, rows)
        if len(distinct) > limits.MAX_CLASSES:
            raise InputError(
                f"{table.name}: {quoted(column)} has more than {limits.MAX_CLASSES:,} different labels, which is the "
                "limit. Check that it is the column of labels. Numbers need a regression metric, such as mae."
            )
        spellings = [spelling or "" for spelling in distinct.to_pylist()]
        filled = np.array([*(bool(spelling.strip()) for spelling in spellings), False])
        if not filled[:-1].all():
            codes = np.where(filled, np.cumsum(filled) - 1, -1).astype(np.int32)[codes]
        return cls(table, column, rows, codes, [spelling for spelling in spellings if spelling.strip()])

    def recoded(self, codes: Iterable[int]) -> Codes:
        """Recode the cells, given a new code for each spelling."""
        new = np.array([*codes, UNANSWERED], np.int32)
        return self.codes if np.array_equal(new[:-1], np.arange(len(new) - 1)) else new.take(self.codes)

    def counts(self) -> list[int]:
        """Count the cells that have each spelling."""
        return [*map(int, np.bincount(self.codes + 1, minlength=len(self.spellings) + 1)[1:])]

    def report(self, problems: Problems, kind: str, codes: Sequence[int], what: str, fix: str) -> None:
        """Record the cells that have one of these codes as faults."""
        if codes and self.codes.min(initial=0) <= max(codes):
            rows = np.unique(self.rows[np.isin(self.codes, codes)])
            examples = self.table.cite(self.column, rows)
            problems.add(kind, f"{quoted(self.column)} {what}", fix=fix, examples=examples, count=len(rows))


def joining_mark(cells: Sequence[str]) -> str | None:
    """Find the mark that joins labels. A comma may be part of a label, so what it joins must also stand alone."""
    whole = set(cells)
    cells = [
        cell for cell in cells if "," not in cell or as_number(cell) is None or whole.issuperset(cell.split(","))
    ]  # not 5,000
    for mark in "|;,":
        if any(whole & {part.strip() for part in cell.split(mark)} for cell in cells if mark in cell):
            return mark
    return " " if any(" " in cell and whole.issuperset(cell.split(" ")) for cell in cells) else None


def gold_classes(cells: Cells, remarks: Remarks, declared: Sequence[str]) -> tuple[tuple[str, ...], Codes]:
    """Return gold's classes and each cell's code. A mark for an ignored item is no class, unless it is declared."""
    classes, codes = _applied(match_gold(cells.spellings, declared), cells, remarks)
    if declared:
        return classes, codes
    if marks := ignore_marks(classes):
        marked = [code for code, label in enumerate(cells.spellings) if exact_key(label.strip()) in marks]
        fix = f"If it is a class, list all classes in `labels`. If not, {how_to_leave_out(cells.table, marks)}."
        cells.report(remarks.problems, "placeholders", marked, "holds a placeholder for an ignored item", fix)
    elif marks := suspect_marks(classes):
        warn_of_marks(cells.table, marks, remarks)
    return classes, codes


def warn_of_marks(gold: Table, marks: Sequence[str], remarks: Remarks, reason: str = "") -> None:
    remarks.warn(
        f"the label {', '.join(marks)} is scored as a class{reason}. If it marks unlabelled items, "
        f"{how_to_leave_out(gold, marks)}."
    )


def predicted_labels(cells: Cells, classes: Classes, remarks: Remarks) -> tuple[tuple[str, ...], Codes]:
    """Return the classes, followed by those that only these predictions name, and each cell's code."""
    decimal = cells.table.origins[0].decimal
    return _applied(match_predicted(cells.spellings, classes, decimal=decimal, counts=cells.counts), cells, remarks)


def _encoded(table: Table, column: str, rows: Rows) -> tuple[Codes, pa.Array]:
    """Encode a column as it is typed, and spell only the distinct values, which is far quicker than spelling all."""
    cells = table.cells[column]
    if arrow.is_list(cells.type):
        return arrow.encode(as_text(single_values(arrow.take(table.raw(column), rows))))
    if isinstance(cells, pa.DictionaryArray) and table.from_python:
        codes, distinct = arrow.to_numpy(cells.indices), cells.dictionary
    elif pa.types.is_integer(cells.type) and not cells.null_count:
        numbers, codes = dense(arrow.to_numpy(table.raw(column)))
        distinct = arrow.from_numpy(numbers)
    elif 2 * len(rows) < len(cells):
        return arrow.encode(arrow.take(table.text(column), rows))
    else:
        codes, distinct = arrow.encode(table.text(column))
    distinct = as_text(distinct)
    if arrow.is_every_row(rows, len(codes)):
        return codes, distinct
    codes = codes[rows]  # gathering codes is much cheaper than gathering strings
    used = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:] > 0
    return np.append(np.cumsum(used) - 1, -1).astype(np.int32)[codes], arrow.take(distinct, np.flatnonzero(used))


def _applied(matching: Matching, cells: Cells, remarks: Remarks) -> tuple[tuple[str, ...], Codes]:
    for warning in matching.warnings:
        remarks.warn(warning)
    if refusal := matching.refusal:
        cells.report(remarks.problems, "unknown_labels", refusal.labels, refusal.what, refusal.fix)
    return matching.classes, cells.recoded(matching.codes)
