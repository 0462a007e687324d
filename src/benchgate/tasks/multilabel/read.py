"""Read sets of labels: joined by a separator, as lists, or as a 0/1 column for each class."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Codes, Flags, Rows
from benchgate.core import limits
from benchgate.core.errors import InputError, Problems, Remarks, listed, quoted
from benchgate.datasets.columns import (
    LIKE_A_PREDICTION,
    answer_column,
    check_flags_not_gold,
    check_not_gold,
    report_no_answer,
)
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.join import Join
from benchgate.datasets.reader import Clues, Guess, Labelling, Reader
from benchgate.tables import arrow, names
from benchgate.tables.cells import as_text
from benchgate.tables.labels import Cells, gold_classes, joining_mark, placeholders, predicted_labels
from benchgate.tables.matching import Classes, loose_key
from benchgate.tables.table import Table
from benchgate.tasks.multilabel.answers import MultilabelAnswers
from benchgate.tasks.multilabel.spec import MultilabelTask

_SEPARATORS = "|;,"
_CELLS_SAMPLED = 10_000
_BRACKETED = r"^\s*(?:\[.*\]|\{.*\}|set\(\))\s*$"
_ITEM = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s,][^,]*)""")
_FLAGS = {
    loose_key(spelling): value
    for value, spellings in ((True, ("1", "yes")), (False, ("0", "no")))
    for spelling in spellings
}


@dataclass(frozen=True)
class GoldSets:
    classes: Classes
    flags: Flags  # (items, classes)
    separator: str | None


class MultilabelReader(Reader[MultilabelTask, GoldSets]):
    blank_is_an_answer = True

    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> GoldSets:
        table, declared, separator = dataset.table, self.task.labels, self.task.separator
        columns = self._columns(table)
        if len(columns) > 1:
            if all(set(Cells.of(table, column, rows).spellings) <= {"-1"} for column in columns):
                raise placeholders(table, columns[0])
            classes = Classes(tuple(columns), are_declared=True)
            return GoldSets(classes, _flag_columns(table, columns, rows, remarks), separator)
        separator = separator or _find_separator(table, columns[0], remarks)
        if (flags := _flag_lists(table, columns[0], rows, remarks)) is not None:
            width = flags.shape[1]
            if declared and len(declared) != width:
                raise InputError(f"{table.name}: {quoted(columns[0])} has {width} flags a row. Give `labels` as many.")
            return GoldSets(Classes(tuple(declared or map(str, range(width))), are_declared=True), flags, separator)
        items, cells = _split_cells(table, columns[0], rows, separator)
        if set(cells.spellings) <= {"-1"}:
            raise placeholders(table, columns[0])
        found, codes = gold_classes(cells, remarks, declared)
        flags = _indicators(table, items, codes, (len(rows), len(found)))
        return GoldSets(Classes(found, bool(declared)), flags, separator)

    def read_predictions(self, join: Join, split: str, rows: Rows, gold: GoldSets) -> MultilabelAnswers | None:
        return _read_answers(join, split, rows, gold)

    def expected_columns(self, keys: Sequence[str]) -> list[str]:
        if len(self.task.target) > 1:
            return [*keys, "a 0/1 column for each label, named after it"]
        return super().expected_columns(keys)

    def columns_like_gold(self, table: Table) -> list[str]:
        known = {*map(table.find, (names.LATENCY, names.SPLIT))}
        columns = [column for column in table.columns if column not in known]
        likely = {column for column in columns if LIKE_A_PREDICTION.search(column)}
        likely -= {*map(table.find, self.task.target)}
        if likely and len(columns) > 3:  # an id, two 0/1 columns and their rival
            return [column for column in columns if column not in likely and not names.is_row_key(column)] or columns
        return super().columns_like_gold(table)

    def labelling(self, table: Table) -> Labelling:
        columns, everything = self._columns(table), np.arange(len(table))
        unheard = Remarks(Problems(table.name))  # faults in gold are reported when it is loaded
        if len(columns) > 1:
            rows, codes = np.nonzero(_flag_columns(table, columns, everything, unheard))
            return rows, codes, columns
        separator = self.task.separator or _find_separator(table, columns[0], unheard)
        rows, cells = _split_cells(table, columns[0], everything, separator)
        return rows, cells.codes, cells.spellings

    def declared_labels(self) -> Sequence[str]:
        return self.task.labels

    @classmethod
    def guess(cls, clues: Clues) -> Guess | None:
        gold = clues.gold
        flags = [name for name in clues.answered if set(gold.text(name).unique().drop_null().to_pylist()) <= {"0", "1"}]
        if len(flags) > 1:
            return Guess({"target": (flags, "a 0/1 column for each class")})
        if clues.target is None:
            return None
        cells = gold.text(clues.target).drop_null().unique()[:_CELLS_SAMPLED].to_pylist()
        if cells and all(cell.startswith("[") for cell in cells):
            return Guess()
        separator = joining_mark(cells)
        return Guess({"separator": (separator, "what joins the labels in one cell")}) if separator else None

    def _columns(self, table: Table) -> list[str]:
        return [table.require(name, "target") for name in self.task.target]


def _read_answers(join: Join, split: str, rows: Rows, truth: GoldSets) -> MultilabelAnswers | None:
    table, task, remarks = join.table, join.gold.task, join.remarks
    given, classes = rows[rows >= 0], truth.classes.names
    columns = [found for name in classes if (found := table.find(name))]
    if not task.prediction and len(columns) == len(classes) > 1:
        flags = _flag_columns(table, columns, given, remarks)
        if np.array_equal(flags, truth.flags[rows >= 0]):
            check_flags_not_gold(join, columns)
    elif columns and len(task.target) > 1 and not task.prediction and not table.find(names.PREDICTION):
        join.report_columns(
            f"There is no column for {listed(name for name in classes if not table.find(name))}",
            "Give each class a 0/1 column.",
        )
        return None
    elif (column := answer_column(join)) is None:
        report_no_answer(join)
        return None
    elif (marked := _flag_lists(table, column, given, remarks)) is not None:
        if marked.shape[1] != len(classes) or not (
            truth.classes.are_declared or classes == tuple(map(str, range(len(classes))))
        ):
            fix = "List the classes in the task's `labels`, in the order of the flags."
            remarks.problems.add(
                "shape",
                f"{quoted(column)} has {marked.shape[1]} flags a row, and it is not known which class each is for",
                fix=fix,
            )
            return None
        flags = marked
    else:
        check_not_gold(join, column, split, rows)
        items, cells = _split_cells(table, column, given, truth.separator or _find_separator(table, column, remarks))
        _check_separator(join, cells, truth)
        classes, codes = predicted_labels(cells, truth.classes, remarks)
        flags = _indicators(table, items, codes, (len(given), len(classes)))
    predicted = np.zeros((len(rows), len(classes)), bool)
    predicted[rows >= 0] = flags
    gold = np.pad(truth.flags, ((0, 0), (0, len(classes) - truth.flags.shape[1])))
    return MultilabelAnswers(
        classes=classes, gold=gold, predicted=predicted, answered=None if len(given) == len(rows) else rows >= 0
    )


def _check_separator(join: Join, cells: Cells, truth: GoldSets) -> None:
    """Known labels joined by another mark would count as one unknown label, and as several missed ones."""
    known = set(truth.classes.names)
    joined = [
        code
        for code, label in enumerate(cells.spellings)
        if label not in known and len(parts := re.split(r"\s*[|;,]\s*|\s+", label)) > 1 and known.issuperset(parts)
    ]
    fix = f"Join labels as gold does, with {quoted(truth.separator or '|')}."
    cells.report(join.remarks.problems, "unknown_labels", joined, "joins labels with another separator", fix)


def _find_separator(table: Table, column: str, remarks: Remarks) -> str | None:
    """Detect the label separator, for a task that declares none."""
    if arrow.is_list(table.raw(column).type):
        return None
    cells = table.text(column).unique()
    cells = arrow.null_unless(cells, ~arrow.matches(cells, _BRACKETED))
    used = [mark for mark in _SEPARATORS if arrow.matches(cells, re.escape(mark)).any()]
    if len(used) > 1:
        raise InputError(
            f"{table.name}: {quoted(column)} holds {listed(used)}. Say which joins labels, with `separator`."
        )
    if used:
        remarks.warn(f"labels were taken to be joined by {quoted(used[0])}. Set `separator` to make sure.")
    elif arrow.matches(cells, r"\S \S").any():
        remarks.warn(
            f'each cell of {quoted(column)} was read as one label. If spaces join labels, set `separator: " "`.'
        )
    return used[0] if used else None


def _split_cells(table: Table, column: str, rows: Rows, separator: str | None) -> tuple[Rows, Cells]:
    """List every label of the given rows, each with the position of its row among them."""
    joined = arrow.take(table.raw(column), rows)
    if not arrow.is_list(joined.type):
        codes, distinct = arrow.encode(as_text(joined))
        bracketed = arrow.matches(distinct, _BRACKETED)
        parts = [
            _items(cell) if is_list else cell.split(separator) if separator else [cell]
            for cell, is_list in zip(distinct.to_pylist(), bracketed, strict=True)
        ]
        labels = arrow.strings([label.strip() for part in parts for label in part])
        joined = arrow.take(arrow.lists(labels, np.array([len(part) for part in parts], np.int64)), codes)
    items = np.repeat(np.arange(len(rows)), arrow.to_numpy(pc.list_value_length(joined)))
    flat = Table.from_arrow(pa.Table.from_arrays([as_text(joined.flatten())], [column]), table.name)
    return items, replace(Cells.of(flat, column, np.arange(len(items))), table=table, rows=rows[items])


def _indicators(table: Table, items: Rows, codes: Codes, shape: tuple[int, int]) -> Flags:
    if shape[0] * shape[1] > limits.MAX_ITEMS_BY_CLASSES:
        raise InputError(
            f"{table.name} has {shape[0]:,} rows and {shape[1]:,} classes, and the limit of their product is "
            f"{limits.MAX_ITEMS_BY_CLASSES:,}. Check `separator`, or score it as retrieval."
        )
    flags = np.zeros(shape, bool)
    flags[items[codes >= 0], codes[codes >= 0]] = True
    return flags


def _flag_columns(table: Table, columns: Sequence[str], rows: Rows, remarks: Remarks) -> Flags:
    flags = np.empty((len(rows), len(columns)), bool)
    for position, column in enumerate(columns):
        cells = Cells.of(table, column, rows)
        values = [_FLAGS.get(loose_key(spelling)) for spelling in cells.spellings]
        unknown = [code for code, value in enumerate(values) if value is None]
        cells.report(remarks.problems, "empty_values", [-1], "is empty", "Write 0 or 1 in every row.")
        cells.report(
            remarks.problems,
            "unknown_labels",
            unknown,
            "is neither 0 nor 1",
            "Write 0 or 1: apply your threshold to a probability.",
        )
        flags[:, position] = cells.recoded(map(bool, values)) == 1
    return flags


def _flag_lists(table: Table, column: str, rows: Rows, remarks: Remarks) -> Flags | None:
    """Lists such as [0, 1, 0], which mark classes by position. None for any other column."""
    cells = arrow.take(table.raw(column), rows)
    if arrow.is_list(cells.type):
        lengths = np.unique(arrow.to_numpy(pc.list_value_length(cells)))
        if not arrow.is_number(cells.type.value_type) or len(lengths) != 1 or lengths[0] < 2:
            return None
        if not np.isin(arrow.to_numpy(cells.flatten().cast(pa.float64(), safe=False), -1), (0, 1)).all():
            return None
    elif (
        not len(rows)
        or not arrow.matches(as_text(cells), r"^\s*\[\s*[01](?:\.0*)?(?:[,\s]+[01](?:\.0*)?)+\s*\]\s*$").all()
    ):
        return None
    matrix = table.matrix(column, rows, remarks.problems)
    return None if matrix is None else matrix == 1


def _items(cell: str) -> list[str]:
    """Parse the items of a list as JSON, Python or NumPy prints it."""
    inner = cell.strip().removeprefix("set")[1:-1]
    if re.fullmatch(r"[\d\s]*", inner):
        return inner.split()
    return [bare or _unescaped(double or single) for double, single, bare in _ITEM.findall(inner)]


def _unescaped(text: str) -> str:
    try:
        return str(
            json.loads('"' + re.sub(r"""\\'|(?<!\\)\"""", lambda found: "'" if found[0] != '"' else '\\"', text) + '"')
        )
    except ValueError:
        return text
