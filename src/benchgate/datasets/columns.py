"""Choose the column of a prediction file that holds the answer, and never a copy of gold that it carries along."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from benchgate.arrays import Rows
from benchgate.core.errors import listed, quoted, suggestion
from benchgate.datasets.join import Join
from benchgate.tables import arrow, names
from benchgate.tables.cells import as_text, single_values
from benchgate.tables.matching import loose_key
from benchgate.tables.numerals import plain_numbers

LIKE_A_PREDICTION = re.compile(r"(?i)^(?:y[_ -]?|\.)?(?:pred|hat$)|[_ .-]pred(?:icted|iction)?s?$|^(?:guess|output)s?$")
_LIKE_A_RESPONSE = re.compile(r"(?i)resp(?:onse)?s?$|completions?$|generat(?:ions?|ed)|^model[_ .-](?:answer|output)")
_ROWS_SAMPLED = 1000
_ROUNDING = 1e-3  # of gold's standard deviation


def other_columns(join: Join) -> list[str]:
    """Those that neither say which row this is nor how long it took."""
    table, task = join.table, join.gold.task
    split = join.gold.dataset.split_column(task.split_column)
    known = {
        join.id_column,
        *table.selectors,
        *(table.find(name) for name in (names.LATENCY, names.SPLIT, split, task.fold, task.weight) if name),
    }
    return [column for column in table.columns if column not in known and not names.is_row_key(column)]


def target_column(join: Join) -> str | None:
    """Find the column with the target's name. `column_2` is only a place, which says nothing across two layouts."""
    table, target = join.table, join.gold.task.target
    is_comparable = table.has_names or len(table.columns) == len(join.gold.dataset.table.columns)
    return table.find(target[0]) if len(target) == 1 and is_comparable else None


def answer_column(join: Join, taken: frozenset[str] = frozenset()) -> str | None:
    """Find the predictions.

    Take the task's `prediction`, else `prediction`, the target's name, or the only other column that is not `taken`.
    """
    table, task = join.table, join.gold.task
    others = [column for column in other_columns(join) if column not in taken]
    if task.prediction:
        return table.find(task.prediction) or (others[0] if len(others) == 1 and not table.has_names else None)
    if found := table.find(names.PREDICTION) or target_column(join):
        return found
    if len(others) == 1 and (not taken or LIKE_A_PREDICTION.search(others[0])):
        if table.has_names and join.gold.dataset.table.find(others[0]) and not LIKE_A_PREDICTION.search(others[0]):
            join.remarks.warn(
                f"{quoted(others[0])} was taken for the predictions, although it is the name of another column of "
                "gold. Set `prediction` to make sure."
            )
        return others[0]
    likely = [column for column in others if LIKE_A_PREDICTION.search(column)]
    if len(likely) == 1:
        join.remarks.warn(f"{quoted(likely[0])} was taken for the predictions. Set `prediction` to make sure.")
        return likely[0]
    return None


def report_no_answer(join: Join, otherwise: str = "") -> None:
    wanted = join.gold.task.prediction
    if wanted:
        join.report_columns(
            f"There is no column {quoted(wanted)}, which `prediction` names", suggestion(wanted, join.table.columns)
        )
    else:
        fix = f"Name it `prediction`, or say which it is with the task's `prediction` (or --prediction). {otherwise}"
        join.report_columns("It is not clear which column holds the predictions", fix.strip())


def checked_answer_column(join: Join, split: str, rows: Rows, *, numeric: bool = False) -> str | None:
    """Find the one column of answers. Return None after reporting that there is none."""
    column = answer_column(join)
    if column is None:
        report_no_answer(join)
    else:
        check_not_gold(join, column, split, rows, numeric=numeric)
    return column


def may_be_gold(join: Join, column: str) -> bool:
    """Tell whether neither the plan nor its own name says that a column holds predictions."""
    task = join.gold.task
    is_target = column == target_column(join) and names.folded(column) != names.PREDICTION
    return not task.prediction and len(task.target) == 1 and (is_target or not LIKE_A_PREDICTION.search(column))


def check_not_gold(
    join: Join, column: str, split: str, rows: Rows, *, has_scores: bool = False, numeric: bool = False
) -> None:
    """Refuse a column that equals gold, unless nothing else in the file could be meant."""
    _check_order(join, column, split, rows)
    if check_not_gold_file(join, column, target_column(join)):
        return
    others = [other for other in other_columns(join) if other != column]
    # A refusal of a few rows would confirm a guess at them. A board screens only the target's own name.
    if not others or not may_be_gold(join, column) or (column != target_column(join) and (rows < 0).any()):
        return
    likely = [other for other in others if LIKE_A_PREDICTION.search(other)]
    own = [other for other in others if join.gold.dataset.table.find(other) is None]
    ours, theirs = _beside_gold(join, column, split, rows)
    labels = None if numeric else {loose_key(label) for label in theirs.unique().drop_null().to_pylist()}
    if not _are_equal(ours, theirs, rounded=numeric):
        # Gold that has been revised since it was copied still has most of its numbers.
        equal = plain_numbers(ours[:_ROWS_SAMPLED]) == plain_numbers(theirs[:_ROWS_SAMPLED]) if numeric else [False]
        is_revised = 2 * np.count_nonzero(equal) > len(equal)
        may_be_revised = column == target_column(join) and (rows >= 0).all() and (is_revised or not numeric)
        if rivals := [other for other in likely if may_be_revised and _could_answer(join, other, rows, labels)]:
            join.report_columns(
                f"{quoted(column)} may be an earlier copy of gold, since {listed(rivals)} also holds answers",
                "Say which column to score, with `prediction` (or --prediction).",
            )
        else:
            _warn_of(join, [column], likely or (own if is_revised else []))
        return
    rivals = likely or [
        other
        for other in others
        if (has_scores and other in own)
        or _LIKE_A_RESPONSE.search(other)
        or _could_answer(join, other, rows[rows >= 0], labels)
    ]
    rivals = rivals or (others if _is_copy_of_gold(join, others, split, rows) else [])
    if rivals:
        _refuse(join, [column], rivals, "Say which column to score, with `prediction` (or --prediction), or remove")
    else:
        _warn_of(join, [column], own)


def check_not_gold_file(join: Join, column: str, gold_column: str | None) -> bool:
    """Refuse gold's own column in gold's own file. Return whether it was refused."""
    if refused := join.is_gold_file and column == gold_column:
        fix = "Give a model's file, or say which other column to score, with `prediction` (or --prediction)."
        join.report_columns(f"This is gold's own file, so {quoted(column)} would be scored against itself", fix)
    return refused


def check_flags_not_gold(join: Join, columns: Sequence[str], split: str, rows: Rows) -> None:
    """Refuse or warn of 0/1 columns that equal gold's in every row."""
    if check_not_gold_file(join, columns[0], join.table.find(join.gold.task.target[0])):
        return
    others = [other for other in other_columns(join) if other not in columns]
    likely = [other for other in others if LIKE_A_PREDICTION.search(other)]
    if rivals := likely or (others if _is_copy_of_gold(join, others, split, rows) else []):
        _refuse(
            join, columns, rivals, "Give the predicted 0/1 columns the names of the classes, and remove the copy in"
        )
    else:
        _warn_of(join, columns, [other for other in others if join.gold.dataset.table.find(other) is None])


def _check_order(join: Join, column: str, split: str, rows: Rows) -> None:
    """Check that rows were paired rightly, if a copy of gold stands beside the predictions."""
    copy = target_column(join)
    if copy is None or copy == column or arrow.is_list(join.table.raw(copy).type):
        return
    ours, theirs = _beside_gold(join, copy, split, rows)
    if not _are_equal(ours, theirs) and _are_equal(
        *(arrow.take(side, arrow.sort_order(side)) for side in (ours, theirs))
    ):
        join.remarks.warn(
            f"{quoted(copy)} holds gold's values in another order, so predictions may be paired with the wrong rows."
        )


def _beside_gold(
    join: Join, column: str, split: str, rows: Rows, gold_column: str | None = None
) -> tuple[pa.Array, pa.Array]:
    given = rows >= 0
    ours, gold = join.table.raw(column), join.gold.dataset.table.raw(gold_column or join.gold.task.target[0])
    ours, gold = arrow.take(ours, rows[given]), arrow.take(gold, join.gold.scored_rows(split)[given])
    return as_text(single_values(ours)), as_text(single_values(gold))


def _are_equal(ours: pa.Array, theirs: pa.Array, *, rounded: bool = False) -> bool:
    """Compare two columns of text, however their labels are spelled and at any precision of their numbers."""
    if ours.equals(theirs):
        return True
    if len(ours) > _ROWS_SAMPLED and not _are_equal(ours[:_ROWS_SAMPLED], theirs[:_ROWS_SAMPLED], rounded=rounded):
        return False
    numbers = plain_numbers(theirs)
    with np.errstate(all="ignore"):
        if np.allclose(
            plain_numbers(ours), numbers, rtol=1e-6, atol=np.nan_to_num(_ROUNDING * numbers.std() * rounded)
        ):
            return True
    pairs = set(zip(ours.to_pylist(), theirs.to_pylist(), strict=True))
    return all(loose_key(one or "") == loose_key(other or "") for one, other in pairs)


def _is_copy_of_gold(join: Join, others: Sequence[str], split: str, rows: Rows) -> bool:
    """Tell whether the file answers every item, and has gold's other columns too, as they are."""
    gold = join.gold.dataset.table
    shared = [other for other in others if gold.find(other)]
    return (
        len(others) == len(shared) > 0
        and len(join.table.columns) >= len(gold.columns)
        and bool((rows >= 0).all())
        and all(_are_equal(*_beside_gold(join, other, split, rows, other)) for other in shared)
    )


def _could_answer(join: Join, column: str, rows: Rows, labels: set[object] | None) -> bool:
    """Tell whether most of a column's cells hold these labels or, with none, numbers."""
    cells = as_text(single_values(arrow.take(join.table.raw(column), rows[:_ROWS_SAMPLED]))).drop_null()
    if labels is None:
        return 2 * int(np.isfinite(plain_numbers(cells)).sum()) > len(cells)
    return 2 * sum(loose_key(cell) in labels for cell in cells.to_pylist()) > len(cells)


def _refuse(join: Join, columns: Sequence[str], rivals: Sequence[str], fix: str) -> None:
    copy = listed(columns, 3)
    join.report_columns(f"{copy} is a copy of gold, and {listed(rivals)} may hold the predictions", f"{fix} {copy}.")


def _warn_of(join: Join, columns: Sequence[str], rivals: Sequence[str]) -> None:
    if rivals:
        join.remarks.warn(f"{listed(columns, 3)} was scored, not {listed(rivals, 3)}. Set `prediction` to make sure.")
