"""Use what a file's row names and saved index say about its rows."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from benchgate.arrays import Rows
from benchgate.core.errors import quoted
from benchgate.datasets.join import Join
from benchgate.datasets.reader import reader_of
from benchgate.tables import arrow, names
from benchgate.tables.lookup import positions, repeats
from benchgate.tables.numerals import plain_numbers

# What the index is called once it has been read and saved again, by R, readr, data.table or pandas.
_RESAVED = ("x", "...1", "rn", "rowname", "rownames", "row.names", "level0")
# What Polars, caret, mlr3, tidymodels and evaluation loops call a row's number.
_ROW_NUMBER = re.compile(r"\.?row|(?:row|sample|example|orig|original)(?:ids?|idx|index|nr|no|num|number)")
_CELLS_TRIED = 100


def index_of_ids(join: Join) -> str | None:
    """Find an unnamed index that holds the ids. One of numbers may only count rows, unless gold's ids are an index."""
    indexes = list(filter(names.is_row_index, join.table.columns))
    if len(indexes) != 1:
        return None
    is_words = np.isnan(plain_numbers(join.table.text(indexes[0]))).all()
    return indexes[0] if is_words or names.is_row_index(join.gold.dataset.id_column or "") else None


def check_order(join: Join, answers: Rows) -> None:
    """Rows are paired by position, but keys can show that a file was sorted or shuffled."""
    table, gold = join.table, join.gold.dataset.table
    given = np.flatnonzero(answers >= 0)
    suspects, is_confirmed = [], False
    for column in filter(lambda name: _may_be_key(join, name), table.columns):
        ours = arrow.take(table.text(column), given)
        for other in _counterparts(join, column):
            expected = arrow.take(gold.text(other), answers[given])
            if _has_repeats(expected):
                continue
            if ours.equals(expected):
                is_confirmed |= not _counts_rows(ours)
            elif not _has_repeats(ours) and ((places := positions(ours, expected)) >= 0).all():
                suspects.append((column, other, ours, given[places != np.arange(len(ours))]))
        if _is_index(column) and gold.find(column) is None and _is_shuffled_count(ours):
            suspects.append((column, "", ours, given[1:][np.diff(plain_numbers(ours)) < 0]))
    if is_confirmed:
        return
    for column, other, ours, moved in suspects:
        # A fresh index counts the rows in whatever order they are, and says nothing against gold's own.
        if other and (other == gold.find(column) or not _counts_rows(ours)):
            fix = f"Put the rows in gold's order, or set `id: {quoted(other)}` in place of `pair_by: position`."
            what = f"{quoted(column)} shows that the rows are not in gold's order"
            join.report("unknown_ids", what, fix, column, moved)
            return
        if not other:
            fix = "Sort the rows by it. If they are in gold's order as they stand, set the file's `row_index: ignore`."
            join.report("unknown_ids", f"{quoted(column)} numbers the rows, and is not in order", fix, column, moved)
            return
        join.remarks.warn(f"rows were paired by position, although gold's {quoted(other)} is not in order.")


def _is_index(column: str) -> bool:
    name = names.folded(column)
    return names.is_row_key(column) or name in _RESAVED or _ROW_NUMBER.fullmatch(name) is not None


def _may_be_key(join: Join, column: str) -> bool:
    """Answers are no keys, and must never be compared with gold here."""
    task, table = join.gold.task, join.table
    if names.is_row_key(column):
        return True
    answers = (*task.target, task.prediction or names.PREDICTION, names.LATENCY)
    is_plain = not pa.types.is_nested(table.cells[column].type) and column not in table.unusable
    is_answer = len(table.columns) == 1 or column in map(table.find, answers)
    return is_plain and not is_answer and (_is_index(column) or join.gold.dataset.table.find(column) is not None)


def _counterparts(join: Join, column: str) -> Iterator[str]:
    """Yield gold's columns that may hold the same keys: that of the same name and, for an index, any other."""
    gold = join.gold.dataset.table
    if same := gold.find(column):
        yield same
    if not _is_index(column):
        return
    secret = set(map(gold.find, reader_of(join.gold.task).gold_columns(gold)))
    is_words = np.isnan(plain_numbers(join.table.text(column)[:_CELLS_TRIED])).all()
    for other, cells in gold.cells.items():
        is_free = other != same and other not in secret and other not in gold.unusable
        if is_free and (_is_index(other) or (is_words and arrow.is_text(cells.type))):
            yield other


def _has_repeats(keys: pa.Array) -> bool:
    return bool(keys.null_count or len(repeats(keys[:_CELLS_TRIED])) or len(repeats(keys)))


def _counts_rows(keys: pa.Array) -> bool:
    return bool((np.diff(plain_numbers(keys)) == 1).all())


def _is_shuffled_count(keys: pa.Array) -> bool:
    numbers = plain_numbers(keys)
    return bool((np.diff(numbers) < 0).any() and (np.diff(np.sort(numbers)) == 1).all())
