"""Find each scored item's row in a file of predictions, by id or by position."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Flags, Rows
from benchgate.core.errors import listed, quoted
from benchgate.datasets.columns import answer_column
from benchgate.datasets.join import EXCLUDED, OTHER_SPLITS, SPLIT_HINT, Join
from benchgate.datasets.reader import reader_of
from benchgate.datasets.row_order import check_order, index_of_ids
from benchgate.datasets.streamed import are_streamed_ids
from benchgate.tables import arrow, names
from benchgate.tables.ids import locate
from benchgate.tables.lookup import repeats

_NO_NUMBER = r"(?i)^\s*(?:na|nan|null|none)\s*$"


def pair_rows(join: Join) -> dict[str, Rows]:
    """Find, per split, the file's row for each scored item, or -1. Return nothing if rows cannot be paired at all."""
    if join.table.from_python:
        return dict.fromkeys(join.splits, _from_python(join))
    answers = _by_position(join) if join.gold.dataset.id_column is None else _by_id(join)
    if answers is None:
        return {}
    dataset = join.gold.dataset
    rows_of_split = {split: join.gold.scored_rows(split) for split in join.splits}
    scored = np.zeros(len(dataset.table), bool)
    wanted = scored.copy()
    for split, rows in rows_of_split.items():
        scored[rows] = True
        wanted[join.gold.splits[split].rows] = True
    given = np.flatnonzero(answers >= 0)
    targets = answers[given]
    join.ignored[OTHER_SPLITS] += int((~wanted[targets]).sum())
    join.ignored[EXCLUDED] += int((wanted & ~scored)[targets].sum())
    counts = np.bincount(targets, minlength=len(scored))
    if join.id_column is not None:
        twice = given[((counts > 1) & scored)[targets]]
        hint = (
            f" If the file covers several splits whose ids start again: {SPLIT_HINT}"
            if len(dataset.table.origins) > 1
            else ""
        )
        join.report(
            "repeated_ids",
            "An id is repeated",
            f"Keep one prediction for each id.{hint}",
            join.id_column,
            twice[np.argsort(answers[twice], kind="stable")],
        )
    if join.gold.task.missing == "common":
        counts[targets[_left_blank(join)[given]]] = 0
    lacking = np.flatnonzero(scored & (counts == 0))
    examples = (f"{quoted(dataset.ids[int(row)].as_py())} ({dataset.table.place(row)})" for row in lacking)
    join.report_missing("An id of gold is missing", examples, len(lacking), lacking)
    row_for = np.full(len(scored), -1)
    row_for[targets] = given
    if join.gold.task.missing == "wrong" and not counts[scored].any():
        join.remarks.problems.add(
            "missing_ids", "No scored row has a prediction", fix="Check that this is the right file."
        )
    return {split: row_for[rows] for split, rows in rows_of_split.items()}


def _from_python(join: Join) -> Rows:
    """Pair arguments by position. Under `missing: wrong`, an item that has None or NaN throughout has no row."""
    table, rows = join.table, np.arange(len(join.table))
    if join.gold.task.missing == "wrong":
        is_lacking = _is_null if reader_of(join.gold.task).blank_is_an_answer else _is_blank
        blank = np.logical_and.reduce([is_lacking(table.raw(column)) for column in table.columns])
        join.unanswered += int(blank.sum())
        rows[blank] = -1
    return rows


def _left_blank(join: Join) -> Flags:
    """Flag the rows that have no answer, as a model's column has in a file that it shares with others."""
    column = None if reader_of(join.gold.task).blank_is_an_answer else answer_column(join)
    if column is None:
        return np.zeros(len(join.table), bool)
    cells = join.table.raw(column)
    blank = _is_blank(cells)
    if arrow.is_text(cells.type):
        marked = arrow.matches(cells, _NO_NUMBER)
        numbers = join.table.numbers_or_nan(column)[~(blank | marked)] if marked.any() else np.empty(0)
        if len(numbers) and np.isfinite(numbers).all():  # among words, NA may be a label
            return blank | marked
    return blank


def _is_blank(cells: pa.Array) -> Flags:
    return ~arrow.matches(cells, r"\S") if arrow.is_text(cells.type) else _is_null(cells)


def _is_null(cells: pa.Array) -> Flags:
    return arrow.to_numpy(pc.is_null(cells, nan_is_null=True))


def _by_id(join: Join) -> Rows | None:
    """Find by id the dataset's row that each prediction is for, or -1."""
    dataset, table = join.gold.dataset, join.table
    column = table.find_any((dataset.id_column or names.ID, names.ID)) or index_of_ids(join)
    if len(dataset.id_columns) > 1 and (column is None or column in map(table.find, dataset.id_columns)):
        fix = f"Give it the columns {listed(dataset.id_columns)}, which together make the id."
        join.report_columns("A column of the id is missing", fix, "no_id_column")
        return None
    if column is None and not table.has_names and len(table.columns) == 2:
        column = table.columns[0]
    if column is None:
        fix = (
            f"Name the column of ids {quoted(dataset.id_column)} or `id`. For a file that is in gold's order and has "
            "no ids, set `pair_by: position` (or --by-position)."
        )
        if any(map(names.is_row_index, table.columns)):
            fix += " If the unnamed index holds the ids, name it in the file, or with `columns` and `header_line`."
        join.report_columns("There is no column of ids", fix, "no_id_column")
        return None
    join.id_column = column
    ids = table.text(column)
    join.report(
        "empty_values",
        f"{quoted(column)} is empty",
        "Give every row its id.",
        column,
        np.flatnonzero(~arrow.present(ids)),
    )
    if len(dataset.table.origins) > 1 and len(repeats(dataset.ids)):
        return _by_restarting_id(join, column, ids)
    answers = np.arange(len(ids)) if ids.equals(dataset.ids) else locate(ids, dataset.ids).astype(np.int64)
    if (answers < 0).any() and "trn" in (table.origins[0].format, dataset.table.origins[0].format):
        answers = np.where(answers < 0, locate(pc.utf8_lower(ids), pc.utf8_lower(dataset.ids)), answers)  # as sclite
    join.report_unknown(column, _not_streamed(join, ids, np.flatnonzero((answers < 0) & arrow.present(ids))))
    return answers


def _not_streamed(join: Join, ids: pa.Array, rows: Rows) -> Rows:
    """Set aside the predictions for a streamed split, as for any other that is not scored, and return the rest."""
    found = are_streamed_ids(join.gold.dataset, join.gold.task, arrow.take(ids, rows))
    join.ignored[OTHER_SPLITS] += int(found.sum())
    return rows[~found]


def _by_restarting_id(join: Join, column: str, ids: pa.Array) -> Rows | None:
    dataset = join.gold.dataset
    splits = dataset.splits(join.gold.task.split_column)

    def among(rows: Rows, inside: Flags) -> Rows:
        known = np.flatnonzero(inside)
        return np.append(known, -1)[locate(arrow.take(ids, rows), arrow.take(dataset.ids, known))]

    answers = np.full(len(ids), -1)
    stated = join.stated_splits()
    if stated is not None:
        for code in np.unique(stated[stated >= 0]):
            answers[stated == code] = among(np.flatnonzero(stated == code), splits.codes == code)
        unknown = np.flatnonzero((answers < 0) & (stated >= 0) & arrow.present(ids))
        earliest = _not_streamed(join, ids, unknown[stated[unknown] == 0])
        join.report_unknown(column, np.union1d(earliest, unknown[stated[unknown] > 0]))
        return answers
    wanted = np.isin(splits.codes, [splits.names.index(split) for split in join.splits])
    wanted_ids = arrow.take(dataset.ids, np.flatnonzero(wanted))
    if len(join.splits) > 1 and len(repeats(wanted_ids)):
        join.report_columns(
            f"The splits {listed(join.splits)} share ids, so an id does not say which row is meant", SPLIT_HINT
        )
        return None
    answers = among(np.arange(len(ids)), wanted)
    rest = np.flatnonzero((answers < 0) & arrow.present(ids))
    if len(rest) and (arrow.index_in(wanted_ids, arrow.take(dataset.ids, np.flatnonzero(~wanted))) >= 0).any():
        # Such a file is most likely another split's, and its first ids only seem to be ours.
        join.report_unknown(
            column,
            rest,
            f"Ids start again in each file, and these are not in {listed(join.splits)}. "
            f"Check that this is the right split's file. {SPLIT_HINT}",
        )
    elif len(rest):
        answers[rest] = among(rest, ~wanted)
        join.report_unknown(column, _not_streamed(join, ids, rest[answers[rest] < 0]))
    return answers


def _by_position(join: Join) -> Rows | None:
    """Find by position the dataset's row that each prediction is for, or -1."""
    gold = join.gold
    splits = gold.dataset.splits(gold.task.split_column)
    wanted = np.isin(splits.codes, [splits.names.index(split) for split in join.splits])
    may_be_empty = reader_of(gold.task).blank_is_an_answer or gold.task.missing != "error"
    join.table = join.table.with_blank_rows(at_least=int(wanted.sum()) if may_be_empty else 0)
    stated = join.stated_splits()
    if stated is None:
        both = np.isin(splits.codes, [splits.names.index(split) for split in gold.task.scored_splits])
        answers = _rows_by_count(
            join, len(join.table), [wanted, wanted & gold.kept, both, np.ones_like(wanted)], listed(join.splits)
        )
    else:
        answers = np.full(len(join.table), -1)
        for code, name in enumerate(splits.names):
            inside, own = splits.codes == code, stated == code
            if name not in join.splits:
                join.ignored[OTHER_SPLITS] += int(own.sum())
            elif (rows := _rows_by_count(join, int(own.sum()), [inside, inside & gold.kept], quoted(name))) is None:
                return None
            else:
                answers[own] = rows
    if answers is not None and join.checks_order:
        check_order(join, answers)
    return answers


def _rows_by_count(join: Join, count: int, readings: Sequence[Flags], splits: str) -> Rows | None:
    """Find the first set of gold's rows that is as large as the file."""
    files = np.cumsum([origin.rows for origin in join.gold.dataset.table.origins])
    for rows in map(np.flatnonzero, readings):
        if len(rows) == count:
            if not np.ptp(np.searchsorted(files, rows[[0, -1]], "right")):
                return rows
            join.report_columns("The rows are for several of gold's files, in an order that is not known", SPLIT_HINT)
            return None
    expected = int(readings[0].sum())
    fix = "Give one row for each of gold's, in its order. An empty line between rows counts as a row."
    if count == expected - 1 and join.table.has_names:
        fix += f" If the first line, {listed(join.table.columns, 3)}, is not a header, set `columns: [prediction]`."
    if count == expected + 1:
        fix += " If the first line is a header, set `header_line: 1`."
    join.remarks.problems.add("row_count", f"It has {count:,} rows, and gold has {expected:,} in {splits}", fix=fix)
    return None
