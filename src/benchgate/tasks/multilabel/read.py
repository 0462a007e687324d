"""Read sets of labels: joined by a separator, as lists, or as a 0/1 column for each class."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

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
from benchgate.tables import arrow, names, printed
from benchgate.tables.cells import as_text
from benchgate.tables.labels import Cells, gold_classes, joining_mark, predicted_labels
from benchgate.tables.lists import as_lists, flag_lists, holds_lists, owners, trailing
from benchgate.tables.matching import Classes, as_number, exact_key, loose_key
from benchgate.tables.placeholders import PADDING, are_placeholders, withheld
from benchgate.tables.table import Table
from benchgate.tasks.multilabel.answers import MultilabelAnswers
from benchgate.tasks.multilabel.spec import MultilabelTask

_SEPARATORS = "|;,"
_CELLS_SAMPLED = 10_000
_SEQUENCES = (
    "Sequences of tags are not sets: give each token a row of its own, or score them with span_f1. If these are sets, "
    "set `repeats: ignore`."
)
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
    is_printed: bool = False  # as lists in cells of text
    sizes: Rows | None = None  # of lists that may yet be sequences


class MultilabelReader(Reader[MultilabelTask, GoldSets]):
    blank_is_an_answer = True

    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> GoldSets:
        table, declared, separator = dataset.table, self.task.labels, self.task.separator
        columns = self._columns(table)
        if len(columns) > 1:
            if all(are_placeholders(Cells.of(table, column, rows).spellings) for column in columns):
                raise withheld(table, columns[0])
            classes = Classes(tuple(columns), are_declared=True)
            return GoldSets(classes, _flag_columns(table, columns, rows, remarks), separator)
        separator = separator or _find_separator(table, columns[0], remarks)
        if (flags := flag_lists(table, columns[0], rows, remarks.problems)) is not None:
            width = flags.shape[1]
            if declared and len(declared) != width:
                raise InputError(f"{table.name}: {quoted(columns[0])} has {width} flags a row. Give `labels` as many.")
            return GoldSets(Classes(tuple(declared or map(str, range(width))), are_declared=True), flags, separator)
        items, cells = _split_cells(table, columns[0], rows, separator)
        if are_placeholders(cells.spellings):
            raise withheld(table, columns[0])
        if not declared:
            _check_not_signs(items, cells, remarks)
        items, cells = _without_padding(items, cells, declared, remarks)
        found, codes = gold_classes(cells, remarks, declared)
        flags = _indicators(table, items, codes, (len(rows), len(found)))
        sizes = None
        if self.task.repeats == "error":
            sizes = _sizes(items, codes, len(rows))
            _check_repeats(table, columns[0], rows, _repeating(sizes, flags), remarks)
        is_printed = table.raw(columns[0]).type == arrow.TEXT and holds_lists(table.raw(columns[0]))
        return GoldSets(Classes(found, bool(declared)), flags, separator, is_printed, sizes)

    def read_predictions(self, join: Join, split: str, rows: Rows, gold: GoldSets) -> MultilabelAnswers | None:
        return _read_answers(join, split, rows, gold)

    def kinds_of_label(self, table: Table) -> Sequence[Flags]:
        if len(self.task.target) != 1 or arrow.is_list(table.raw(self.task.target[0]).type):
            return ()
        cells = table.text(self.task.target[0])
        marks = (printed.LIST, r"\S \S", *map(re.escape, _SEPARATORS))  # all that `_find_separator` goes by
        return [arrow.present(cells), *(arrow.matches(cells, mark) for mark in marks)]

    def expected_columns(self, keys: Sequence[str]) -> list[str]:
        if len(self.task.target) > 1:
            return [*keys, "a 0/1 column for each label, named after it"]
        return super().expected_columns(keys)

    def sample_answer(self, published: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
        return dict.fromkeys(self.task.target, 0) if len(self.task.target) > 1 else super().sample_answer(published)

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
            check_flags_not_gold(join, columns, split, rows)
    elif columns and len(task.target) > 1 and not task.prediction and not table.find(names.PREDICTION):
        join.report_columns(
            f"There is no column for {listed(name for name in classes if not table.find(name))}",
            "Give each class a 0/1 column.",
        )
        return None
    elif (column := answer_column(join)) is None:
        report_no_answer(join)
        return None
    elif (marked := flag_lists(table, column, given, remarks.problems)) is not None:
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
        check_not_gold(join, column, split, rows)
        flags = marked
    elif _are_class_scores(table, column, given, truth):
        fix = (
            "If each row has one class, set `type: classification`, and the highest score is taken; for one-hot gold, "
            "you may also pass its argmax. If a row may have several, apply your threshold and write 0 or 1."
        )
        join.report_columns(f"{quoted(column)} holds a score for each class, and gold has 0/1 flags", fix)
        return None
    else:
        check_not_gold(join, column, split, rows)
        items, cells = _split_cells(table, column, given, truth.separator or _find_separator(table, column, remarks))
        _check_separator(join, cells, truth)
        if "-1" not in classes:
            _check_not_signs(items, cells, remarks)
        items, cells = _without_padding(items, cells, classes, remarks)
        classes, codes = predicted_labels(cells, truth.classes, remarks)
        flags = _indicators(table, items, codes, (len(given), len(classes)))
        sizes = _sizes(items, codes, len(given))
        _check_not_positional(join, truth, sizes)
        if twice := int(_repeating(sizes, flags).sum()):
            remarks.warn(f"a label that a row repeats was counted once ({twice:,} rows).")
        if truth.is_printed and any(spec.name == "accuracy" for spec in task.metrics):
            remarks.warn(
                "gold's printed lists were read as sets, in which order does not count. To compare them as text, set "
                "`type: classification`."
            )
    predicted = np.zeros((len(rows), len(classes)), bool)
    predicted[rows >= 0] = flags
    gold = np.pad(truth.flags, ((0, 0), (0, len(classes) - truth.flags.shape[1])))
    return MultilabelAnswers(
        classes=classes, gold=gold, predicted=predicted, answered=None if len(given) == len(rows) else rows >= 0
    )


def _are_class_scores(table: Table, column: str, rows: Rows, truth: GoldSets) -> bool:
    if not truth.classes.are_declared or not len(rows) or not holds_lists(table.raw(column)):
        return False
    matrix = table.matrix(column, rows[:_CELLS_SAMPLED], Problems(table.name))
    are_whole = all(exact_key(name).isdigit() or as_number(name) is None for name in truth.classes.names)
    return matrix is not None and matrix.shape[1] == truth.flags.shape[1] and are_whole and bool((matrix % 1).any())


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
    cells = arrow.null_unless(cells, ~arrow.matches(cells, printed.LIST))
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
    lists = as_lists(arrow.take(table.raw(column), rows), separator)
    items = owners(lists)
    flat = Table.from_arrow(pa.Table.from_arrays([as_text(lists.flatten())], [column]), table.name)
    cells = replace(Cells.of(flat, column, np.arange(len(items))), table=table, rows=rows[items])
    is_suspect = table.raw(column).type == arrow.TEXT and any("..." in label for label in cells.spellings)
    if is_suspect and len(cut := rows[arrow.matches(table.raw(column), printed.CUT_SHORT)[rows]]):
        raise InputError(
            f"{table.place(cut.min())}: {quoted(column)} was cut short in printing. Save its lists in full."
        )
    return items, cells


def _without_padding(items: Rows, cells: Cells, classes: Sequence[str], remarks: Remarks) -> tuple[Rows, Cells]:
    """Drop a mark that is no known class, and that only ever fills the ends of lists."""
    pads = np.array(
        [exact_key(label) in PADDING and exact_key(label) not in classes for label in cells.spellings], bool
    )
    marked = np.append(pads, False)[cells.codes]
    if not marked.any() or not np.array_equal(trailing(items, marked | (cells.codes < 0)) & marked, marked):
        return items, cells
    spellings = np.array(cells.spellings, object)
    remarks.warn(
        f"{listed(spellings[pads])} was taken for padding at the ends of lists. If it is a class, list all classes in "
        "`labels`."
    )
    codes = cells.recoded(np.cumsum(~pads) - 1)[~marked]
    return items[~marked], replace(cells, rows=cells.rows[~marked], codes=codes, spellings=[*spellings[~pads]])


def _sizes(items: Rows, codes: Codes, count: int) -> Rows:
    """Count the labels that each item names, repeats included."""
    return np.bincount(items[codes >= 0], minlength=count)


def _repeating(sizes: Rows, flags: Flags) -> Flags:
    """Flag the items that name more labels than they have different ones."""
    return sizes > flags.sum(axis=1) if sizes.sum() > np.count_nonzero(flags) else np.zeros(len(flags), bool)


def _check_repeats(table: Table, column: str, rows: Rows, repeating: Flags, remarks: Remarks) -> None:
    """Most sequences repeat a tag, and few sets do. Python's lists may also be batches, which need not."""
    twice, what = np.sort(rows[repeating]), f"{quoted(column)} repeats a label"
    if table.from_python or 2 * len(twice) > len(rows):
        remarks.problems.add("repeats", what, fix=_SEQUENCES, examples=table.cite(column, twice), count=len(twice))
    elif len(twice):
        remarks.warn(f"{what} in {len(twice):,} of gold's rows, where it was counted once. {_SEQUENCES}")


def _check_not_positional(join: Join, truth: GoldSets, sizes: Rows) -> None:
    """Predictions that are as long as gold in every row may answer it place by place."""
    if truth.sizes is None or not np.array_equal(sizes, truth.sizes):
        return
    if _repeating(sizes, truth.flags).any():
        what = "Gold repeats a label, and every prediction is as long as its gold"
        join.remarks.problems.add("repeats", what, fix=_SEQUENCES)
    elif not truth.separator and len(sizes) > 1 and sizes.min() == sizes.max() > 1:
        join.remarks.warn(
            f"every row has {sizes[0]} labels, which were read as a set, in which order does not count. If each place "
            "is an output of its own, score each apart. If they are sets, set `repeats` to `ignore`."
        )


def _check_not_signs(items: Rows, cells: Cells, remarks: Remarks) -> None:
    """Flags of -1 and 1 would be read as two labels, or as one with padding."""
    if {*map(exact_key, cells.spellings)} != {"-1", "1"}:
        return
    is_on = cells.recoded(exact_key(label) == "1" for label in cells.spellings) == 1
    if (~is_on[:-1] & is_on[1:] & (items[:-1] == items[1:])).any():
        fix = "If they mark classes by position, write them as 0 and 1. If they are two classes, list them in `labels`."
        remarks.problems.add("shape", f"{quoted(cells.column)} holds lists of -1 and 1", fix=fix)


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
