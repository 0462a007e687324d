"""Pairing predictions with gold by the order of their rows."""

from collections.abc import Sequence

import numpy as np

from benchgate.arrays import Flags, Rows
from benchgate.core.errors import listed, quoted
from benchgate.tables import arrow, names
from benchgate.tables.join import OTHER_SPLITS, SPLIT_HINT, Join
from benchgate.tables.lookup import repeats
from benchgate.tables.numerals import plain_numbers


def by_position(join: Join) -> Rows | None:
    """The dataset's row that each prediction is for, or -1."""
    gold = join.gold
    splits = gold.dataset.splits(gold.task.split_column)
    wanted = np.isin(splits.codes, [splits.names.index(split) for split in join.splits])
    may_be_empty = gold.task.type == "multilabel" or gold.task.missing == "wrong"
    join.table = join.table.with_blank_rows(at_least=int(wanted.sum()) if may_be_empty else 0)
    stated = join.stated_splits()
    if stated is None:
        both = np.isin(splits.codes, [splits.names.index(split) for split in gold.task.scored_splits])
        answers = _counted(
            join, len(join.table), [wanted, wanted & gold.kept, both, np.ones_like(wanted)], listed(join.splits)
        )
    else:
        answers = np.full(len(join.table), -1)
        for code, name in enumerate(splits.names):
            inside, own = splits.codes == code, stated == code
            if name not in join.splits:
                join.ignored[OTHER_SPLITS] += int(own.sum())
            elif (rows := _counted(join, int(own.sum()), [inside, inside & gold.kept], quoted(name))) is None:
                return None
            else:
                answers[own] = rows
    if answers is not None:
        _check_order(join, answers)
    return answers


def _counted(join: Join, count: int, readings: Sequence[Flags], splits: str) -> Rows | None:
    """The first set of gold's rows that is as large as the file."""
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


def _check_order(join: Join, answers: Rows) -> None:
    """Ids and row numbers are not used to pair rows, but they can show that a file was sorted or shuffled."""
    table, gold = join.table, join.gold.dataset.table
    for column in filter(names.is_row_key, table.columns):
        ours, theirs = table.text(column), gold.find(column)
        if theirs is None:
            numbers = plain_numbers(ours)
            if len(np.unique(numbers)) == len(numbers) == np.ptp(numbers) + 1 and (np.diff(numbers) < 0).any():
                join.remarks.warn(f"rows were paired by position, although {quoted(column)} is not in order.")
            continue
        expected = arrow.take(gold.text(theirs), answers)
        if not ours.equals(expected) and (arrow.index_in(ours, expected) >= 0).all() and not len(repeats(expected)):
            moved = np.flatnonzero(arrow.index_in(ours, expected) != np.arange(len(ours)))
            fix = f"Put the rows in gold's order, or pair them by id: `id: {column}` in place of `pair_by: position`."
            join.report(
                "unknown_ids", f"{quoted(column)} shows that the rows are not in gold's order", fix, column, moved
            )
