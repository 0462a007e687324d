"""Read a table of scores: which columns name an item, which one scores it, and what its cells mean."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow.compute as pc

from benchgate.arrays import Floats, Rows
from benchgate.core.errors import InputError, Problems, Remarks, listed, quoted
from benchgate.datasets.fill_values import check_fill_values
from benchgate.plan import Task
from benchgate.tables import arrow, names
from benchgate.tables.harness import holds_gold, is_a_log
from benchgate.tables.table import Table

ID_NAMES = (
    "doc_id",
    "question_id",
    "task_id",
    "instance_id",
    "item_id",
    "example_id",
    "problem_id",
    "sample_id",
    "prompt_id",
    "item",
    "qid",
)
SAMPLE_NAMES = ("epoch", "sample", "sample_id", "completion_id", "attempt", "trial", "repeat", "run", "seed")
_SCORE_NAMES = ("score", "correct", "passed", "resolved", "acc", "reward")
_FEWEST_IN_JSON = 20  # fewer entries are as likely to be a run's totals
_WORDS = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "correct"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "failed", "incorrect"), 0.0),
}
_BLANK = r"(?i)^\s*(?:na|n/a|nan|null|none)?\s*$"
UNKNOWN_SHAPE = "It is no log of lm-evaluation-harness, Inspect or SWE-bench either."


def id_columns(table: Table, named: Sequence[str]) -> tuple[str, ...]:
    """Find the columns that name an item. A table may have none."""
    if named:
        return tuple(table.require(column, "item") for column in named)
    if column := table.find(names.ID):
        return (column,)
    found = tuple(filter(None, map(table.find, ID_NAMES)))
    if len(found) > 1:
        raise InputError(f"{table.name}: {listed(found)} may each name an item. Choose with `item` (or --id).")
    return found


def score_column(table: Table, named: Sequence[str], roles: Collection[str]) -> str:
    """Take the first column that is named, else `score`, else the only one that holds scores and has no other role."""
    if named:
        return table.find_any(named) or table.require(named[0], "score")
    taken = {*map(table.find, (*roles, *SAMPLE_NAMES, *ID_NAMES, names.LATENCY)), *table.selectors}
    taken |= {column for column in table.columns if holds_gold(column)} if is_a_log(table) else set()
    free = [column for column in table.columns if column not in taken and not names.is_row_index(column)]
    if column := table.find("score"):
        return column
    found = free if len(free) == 1 else [column for column in free if _holds_scores(table, column)]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{table.name} has several scores: {listed(found, 30)}. Choose with `score` (or --score).")
    raise InputError(f"{table.name} has no column of scores, only {listed(table.columns)}. {UNKNOWN_SHAPE}")


def require_scored_items(table: Table, ids: Sequence[str], column: str) -> None:
    """Refuse a column that was taken for scores only for want of another, in a file that may be anything."""
    is_summary = table.name.lower().endswith(".json") and len(table) < _FEWEST_IN_JSON
    if names.folded(column) not in _SCORE_NAMES and (is_summary or (not ids and len(table.columns) > 1)):
        raise InputError(
            f"{table.name} does not look like a table of ids and scores. {UNKNOWN_SHAPE} If {quoted(column)} does "
            "hold each item's score, say so with `score` (or --score)."
        )


def read_scores(task: Task, table: Table, column: str, warnings: list[str]) -> tuple[Rows, Floats]:
    """Return each sample's row and its score, which is NaN if it is blank. A cell may list several samples."""
    cells, rows, problems = table.raw(column), np.arange(len(table)), Problems(table.name)
    if arrow.is_list(cells.type):
        lengths = arrow.to_numpy(pc.list_value_length(cells))
        rows = rows.repeat(np.maximum(lengths, 1))  # an empty list is one blank sample
        flat = arrow.take(cells.flatten(), np.where(lengths[rows] > 0, np.cumsum(lengths[rows] > 0) - 1, -1))
        table = table.at_rows(rows).with_column(column, flat)
    values, known = _words(table, column)
    rest = np.flatnonzero(~known)
    values[rest] = table.measurements(column, rest, problems)
    problems.raise_any()
    check_fill_values(task, table, column, rest, values[rest], Remarks(problems, warnings), is_gold=False)
    problems.raise_any()
    return rows, values


def _words(table: Table, column: str) -> tuple[Floats, np.ndarray]:
    """Read the cells that are blank or a verdict in words, and flag them."""
    cells = table.raw(column)
    if arrow.is_number(cells.type):
        return np.full(len(cells), np.nan), arrow.to_numpy(pc.is_null(cells, nan_is_null=True)).copy()
    codes, distinct = arrow.encode(table.text(column))
    meant = np.array([*(_WORDS.get(word.strip().lower(), np.nan) for word in distinct.to_pylist()), np.nan])
    known = np.append(arrow.matches(distinct, _BLANK), True) | ~np.isnan(meant)
    return meant[codes], known[codes]


def _holds_scores(table: Table, column: str) -> bool:
    if column in table.unusable:
        return False
    if arrow.is_list(kind := table.raw(column).type):
        return not arrow.is_text(kind.value_type) and not arrow.is_list(kind.value_type)
    values, known = _words(table, column)
    is_score = ~np.isnan(values) | np.isfinite(table.numbers_or_nan(column))
    # Most, so that a stray word neither hides a column of scores nor leaves another to be taken for it.
    return bool(2 * is_score.sum() > np.count_nonzero(is_score | ~known))


def refuse_blanks(table: Table, column: str, rows: Rows) -> None:
    problems = Problems(table.name)
    fix = "Give it a score, or set `missing` (or --missing) to `wrong` or `common`."
    what = f"{quoted(column)} is empty"
    problems.add("empty_values", what, fix=fix, examples=map(table.place, rows), count=len(rows))
    problems.raise_any()
