"""Choose the column of a prediction file that holds the answer, and never a copy of gold that it carries along."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from benchgate.arrays import Rows
from benchgate.core.errors import listed, quoted, suggestion
from benchgate.datasets.join import Join
from benchgate.tables import arrow, names
from benchgate.tables.numerals import plain_numbers

LIKE_A_PREDICTION = re.compile(r"(?i)^(?:y[_ -]?)?(?:pred|hat$)|[_ .-]pred(?:icted|iction)?s?$|^(?:guess|output)s?$")


def other_columns(join: Join) -> list[str]:
    """Those that neither say which row this is nor how long it took."""
    table = join.table
    split = join.gold.dataset.split_column(join.gold.task.split_column)
    known = {
        join.id_column,
        *table.selectors,
        *(table.find(name) for name in (names.LATENCY, names.SPLIT, split, join.gold.task.fold) if name),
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
    return not task.prediction and len(task.target) == 1 and not LIKE_A_PREDICTION.search(column)


def check_not_gold(
    join: Join, column: str, split: str, rows: Rows, *, has_scores: bool = False, numeric: bool = False
) -> None:
    _check_order(join, column, split, rows)
    others = [other for other in other_columns(join) if other != column]
    if not others or not may_be_gold(join, column):
        return
    likely = [other for other in others if LIKE_A_PREDICTION.search(other)]
    ours, theirs = _beside_gold(join, column, split, rows)
    if not _are_equal(ours, theirs):
        _warn_of(join, [column], likely)
        return
    labels = None if numeric else theirs
    alike = [other for other in others if _could_answer(join, other, rows[rows >= 0], labels)]
    own = [other for other in others if join.gold.dataset.table.find(other) is None]
    if rivals := likely or [other for other in own if has_scores or other in alike]:
        _refuse(join, [column], rivals, "Say which column to score, with `prediction` (or --prediction), or remove")
    else:
        _warn_of(join, [column], alike or own)


def check_flags_not_gold(join: Join, columns: Sequence[str]) -> None:
    """Refuse or warn of 0/1 columns that equal gold's in every row."""
    others = [other for other in other_columns(join) if other not in columns]
    if likely := [other for other in others if LIKE_A_PREDICTION.search(other)]:
        _refuse(
            join, columns, likely, "Give the predicted 0/1 columns the names of the classes, and remove the copy in"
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


def _beside_gold(join: Join, column: str, split: str, rows: Rows) -> tuple[pa.Array, pa.Array]:
    given = rows >= 0
    gold = join.gold.dataset.table.text(join.gold.task.target[0])
    return arrow.take(join.table.text(column), rows[given]), arrow.take(gold, join.gold.scored_rows(split)[given])


def _are_equal(ours: pa.Array, theirs: pa.Array) -> bool:
    return bool(ours.equals(theirs) or np.allclose(plain_numbers(ours), plain_numbers(theirs), rtol=1e-6, atol=0))


def _could_answer(join: Join, column: str, rows: Rows, labels: pa.Array | None) -> bool:
    """Tell whether a column varies, and holds these labels or, with none, numbers."""
    if arrow.is_list(join.table.raw(column).type):
        return False
    values = arrow.take(join.table.text(column), rows).unique().drop_null()
    if labels is None:
        return len(values) > 1 and bool(np.isfinite(plain_numbers(values)).all())
    return len(values) > 1 and bool((arrow.index_in(values, labels) >= 0).all())


def _refuse(join: Join, columns: Sequence[str], rivals: Sequence[str], fix: str) -> None:
    copy = listed(columns, 3)
    join.report_columns(f"{copy} is a copy of gold, and {listed(rivals, 3)} may hold the predictions", f"{fix} {copy}.")


def _warn_of(join: Join, columns: Sequence[str], rivals: Sequence[str]) -> None:
    if rivals:
        join.remarks.warn(f"{listed(columns, 3)} was scored, not {listed(rivals, 3)}. Set `prediction` to make sure.")
