"""Joining one file of predictions to a task's gold."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from benchgate.answers import Answers, PathAnswers, ValueAnswers
from benchgate.arrays import Floats, Rows
from benchgate.catalog import TaskType
from benchgate.core.errors import FileProblemsError, Problems
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.pairing import pair_rows
from benchgate.tables import names
from benchgate.tables.answer_columns import answer_column, report_no_answer
from benchgate.tables.classification import label_answers_of, multilabel_answers_of
from benchgate.tables.embeddings import has_embeddings, judged_embeddings, paired_embeddings
from benchgate.tables.gold_copies import check_not_gold
from benchgate.tables.header import promote_header
from benchgate.tables.join import Join
from benchgate.tables.judgements import GoldRanking
from benchgate.tables.labels import Remarks
from benchgate.tables.latency import latencies, latency_column
from benchgate.tables.paths import join_path
from benchgate.tables.retrieval import run_answers
from benchgate.tables.table import Table
from benchgate.tables.units import closures, convert_predictions


@dataclass(frozen=True)
class Joined:
    answers: dict[str, Answers]  # by split
    ignored: dict[str, int]  # predictions that are not scored, by reason
    unanswered: int  # items that count as wrong under `missing: wrong`
    warnings: tuple[str, ...]


def join_predictions(gold: TaskGold, table: Table, splits: Sequence[str]) -> Joined:
    """The answers for each of `splits`, or FileProblemsError with every fault of the file."""
    task = gold.task
    # In a lone column, "id" is a label: Indonesian, perhaps.
    keys = (gold.dataset.id_column, names.ID, *names.QUERY[:3]) if len(table.columns) > 1 else ()
    table = promote_header(table, filter(None, (*keys, task.prediction, names.PREDICTION, *task.target)))
    join = Join(gold, table, splits, Remarks(Problems(table.name), list(table.warnings)))
    is_ranking = task.type == "retrieval" and not (task.paired and has_embeddings(join))
    answers = _rankings(join) if is_ranking else _row_by_row(join)
    if found := join.remarks.problems.found:
        raise FileProblemsError(table.name, list(dict.fromkeys(found)))  # each split meets a wrong column anew
    ignored = {reason: count for reason, count in sorted(join.ignored.items()) if count}
    return Joined(dict(answers), ignored, join.unanswered, tuple(dict.fromkeys(join.remarks.warnings)))


def _rankings(join: Join) -> Mapping[str, Answers]:
    truths = {split: truth for split in join.splits if isinstance(truth := join.gold.splits[split].truth, GoldRanking)}
    return judged_embeddings(join, truths) if has_embeddings(join) else run_answers(join, truths)


def _row_by_row(join: Join) -> dict[str, Answers]:
    answers = {}
    for split, rows in pair_rows(join).items():
        found = _BUILDERS[join.gold.task.type](join, split, rows, join.gold.splits[split].truth)
        column = latency_column(join)
        latency = None if column is None else latencies(join, column, rows[rows >= 0])
        if found is not None:
            answers[split] = replace(found, latency=latency)
    return answers


def _value_answers(join: Join, split: str, rows: Rows, truth: Floats) -> ValueAnswers | None:
    column = answer_column(join)
    if column is None:
        report_no_answer(join)
        return None
    check_not_gold(join, column, split, rows)
    values = join.table.measurements(column, rows[rows >= 0], join.remarks.problems)
    task = join.gold.task
    return ValueAnswers(gold=truth, predicted=convert_predictions(task, values), closures=closures(task))


def _path_answers(join: Join, split: str, rows: Rows, _truth: None) -> PathAnswers:
    given = rows >= 0
    return join_path(join.gold, join.table, join.scored_rows(split)[given], rows[given], join.remarks.problems)


_BUILDERS: dict[TaskType, Callable[[Join, str, Rows, Any], Answers | None]] = {
    "classification": label_answers_of,
    "multilabel": multilabel_answers_of,
    "regression": _value_answers,
    "retrieval": paired_embeddings,
    "path": _path_answers,
}
