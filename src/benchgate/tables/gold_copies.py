"""Prediction files often carry gold along. Scoring that copy would give a perfect result."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from benchgate.arrays import Rows
from benchgate.core.errors import listed, quoted
from benchgate.tables import arrow
from benchgate.tables.answer_columns import LIKE_A_PREDICTION, other_columns, target_column
from benchgate.tables.join import Join
from benchgate.tables.numerals import plain_numbers


def may_be_gold(join: Join, column: str) -> bool:
    """Whether neither the plan nor its own name says that a column holds predictions."""
    task = join.gold.task
    return not task.prediction and len(task.target) == 1 and not LIKE_A_PREDICTION.search(column)


def check_not_gold(
    join: Join, column: str, split: str, rows: Rows, *, has_scores: bool = False, as_score: bool = False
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
    labels = None if as_score or join.gold.task.type == "regression" else theirs
    alike = [other for other in others if _could_answer(join, other, rows[rows >= 0], labels)]
    own = [other for other in others if join.gold.dataset.table.find(other) is None]
    if rivals := likely or [other for other in own if has_scores or other in alike]:
        _refuse(join, [column], rivals, "Say which column to score, with `prediction` (or --prediction), or remove")
    else:
        _warn_of(join, [column], alike or own)


def check_flags_not_gold(join: Join, columns: Sequence[str]) -> None:
    """For 0/1 columns that equal gold's in every row."""
    others = [other for other in other_columns(join) if other not in columns]
    if likely := [other for other in others if LIKE_A_PREDICTION.search(other)]:
        _refuse(
            join, columns, likely, "Give the predicted 0/1 columns the names of the classes, and remove the copy in"
        )
    else:
        _warn_of(join, columns, [other for other in others if join.gold.dataset.table.find(other) is None])


def _check_order(join: Join, column: str, split: str, rows: Rows) -> None:
    """A copy of gold beside the predictions shows whether their rows were paired rightly."""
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
    return arrow.take(join.table.text(column), rows[given]), arrow.take(gold, join.scored_rows(split)[given])


def _are_equal(ours: pa.Array, theirs: pa.Array) -> bool:
    return bool(ours.equals(theirs) or np.allclose(plain_numbers(ours), plain_numbers(theirs), rtol=1e-6, atol=0))


def _could_answer(join: Join, column: str, rows: Rows, labels: pa.Array | None) -> bool:
    """Whether a column varies, and holds these labels or, with none, numbers."""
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
