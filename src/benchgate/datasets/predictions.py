"""Join one file of predictions to a task's gold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from benchgate.core.errors import FileProblemsError, Problems, Remarks, quoted
from benchgate.datasets.answers import Answers
from benchgate.datasets.folds import has_own_folds, stated_folds
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.join import Join, read_latencies
from benchgate.datasets.joined_ids import with_joined_ids
from benchgate.datasets.pairing import pair_rows
from benchgate.datasets.reader import reader_of
from benchgate.plan import Source
from benchgate.tables import names
from benchgate.tables.harness import USE_COMPARE, holds_gold, is_a_log
from benchgate.tables.header import promote_header
from benchgate.tables.table import Table


@dataclass(frozen=True)
class Joined:
    answers: dict[str, Answers]  # by split
    ignored: dict[str, int]  # predictions that are not scored, by reason
    unanswered: int  # items that count as wrong under `missing: wrong`
    warnings: tuple[str, ...]


def join_predictions(
    gold: TaskGold, table: Table, splits: Sequence[str], source: Source | None = None, human: Source | None = None
) -> Joined:
    """Join the predictions to gold for each of `splits`, or raise FileProblemsError with every fault of the file."""
    task = gold.task
    # In a lone column, "id" is a label: Indonesian, perhaps.
    keys = (*gold.dataset.id_columns, names.ID, *names.QUERY[:3]) if len(table.columns) > 1 else ()
    table = promote_header(table, filter(None, (*keys, task.prediction, names.PREDICTION, *task.target)))
    table = with_joined_ids(table, gold.dataset.spec.id_columns, gold.dataset.table)
    join = Join(gold, table, splits, Remarks(Problems(table.name), list(table.warnings)), _is_gold(source, gold), human)
    _refuse_gold_of_a_log(join)
    join.checks_order = source is None or source.row_index == "check"
    if (answers := reader_of(task).read_unpaired(join)) is None:
        answers = _row_by_row(join)
    elif has_own_folds(gold) and task.fold not in reader_of(task).added_columns():
        what = f"Gold has no `fold` column {quoted(task.fold)}, and this file has no row for each item to give one"
        join.report_columns(what, "Add the column to gold.")
    if found := join.remarks.problems.found:
        raise FileProblemsError(table.name, list(dict.fromkeys(found)))  # each split meets a wrong column anew
    ignored = {reason: count for reason, count in sorted(join.ignored.items()) if count}
    return Joined(dict(answers), ignored, join.unanswered, tuple(dict.fromkeys(join.remarks.warnings)))


def _refuse_gold_of_a_log(join: Join) -> None:
    """A harness's log carries gold beside the answers, so which column to score is never guessed."""
    table, task = join.table, join.gold.task
    if not is_a_log(table):
        return
    column = table.find(task.prediction or names.PREDICTION)
    if column is None and not task.prediction:
        what = "This is a log of a harness, whose `target` is gold and would be scored against itself"
    elif column and holds_gold(column):
        what = f"This is a log of a harness, so {quoted(column)} is gold and would be scored against itself"
    else:
        return
    fix = f"{USE_COMPARE} To score its answers anew, name their column with `prediction` (or --prediction)."
    join.report_columns(what, fix)
    join.remarks.problems.raise_any()


def _is_gold(source: Source | None, gold: TaskGold) -> bool:
    """Tell whether the predictions are the very rows that gold was read from."""
    return source is not None and any(
        (own.location.resolve(), own.sheet, own.where) == (source.location.resolve(), source.sheet, source.where)
        for own in gold.dataset.spec.sources
    )


def _row_by_row(join: Join) -> dict[str, Answers]:
    answers = {}
    for split, rows in pair_rows(join).items():
        found = reader_of(join.gold.task).read_predictions(join, split, rows, join.gold.splits[split].truth)
        column = join.latency_column()
        latency = None if column is None else read_latencies(join.table, column, rows[rows >= 0], join.remarks.problems)
        if found is not None:
            answers[split] = replace(found, latency=latency, folds=stated_folds(join, split, rows))
    return answers
