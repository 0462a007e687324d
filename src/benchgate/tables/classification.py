"""A classifier's predictions: labels, scores, or both."""

import re
from dataclasses import replace

import numpy as np

from benchgate.answers import UNANSWERED, LabelAnswers, MultilabelAnswers
from benchgate.arrays import Codes, Rows
from benchgate.core.errors import Problems, listed, quoted
from benchgate.tables import arrow, names
from benchgate.tables.answer_columns import answer_column, other_columns, report_no_answer, target_column
from benchgate.tables.class_scores import ScoreColumns, Scores, find_score_columns, holds_lists, read_scores
from benchgate.tables.gold_copies import check_flags_not_gold, check_not_gold, may_be_gold
from benchgate.tables.join import Join
from benchgate.tables.label_sets import GoldSets, find_separator, flag_columns, flag_lists, indicators, split_cells
from benchgate.tables.labels import Cells, GoldLabels, Remarks, predicted_labels
from benchgate.tables.matching import Classes
from benchgate.tables.vocabulary import Vocabulary

_SCORES_HINT = "Give a `prob_LABEL` or `score_LABEL` column for each class, or one `score` with `positive`."


def label_answers_of(join: Join, split: str, rows: Rows, truth: GoldLabels) -> LabelAnswers | None:
    task = join.gold.task
    needs_labels, needs_scores = "labels" in task.needs, bool(task.needs & {"scores", "probabilities"})
    column, found = _choose_columns(join, truth, needs_labels, needs_scores)
    if (needs_labels and not (column or found)) or (task.prediction and not (column or found)):
        report_no_answer(join)
        return None
    if needs_scores and found is None:
        join.report_columns("There are no scores, which the task's metrics need", _SCORES_HINT)
    given = rows[rows >= 0]
    if needs_scores and found and found.columns == (target_column(join),):
        check_not_gold(join, found.columns[0], split, rows, as_score=True)
    scores = (
        read_scores(join, found, truth, given) if found and (needs_scores or (needs_labels and not column)) else None
    )
    classes = scores.classes if scores else truth.classes.names
    codes = None
    if column and needs_labels:
        check_not_gold(
            join, column, split, rows, has_scores=found is not None and _disagree(join, column, found, truth, given)
        )
        cells = Cells.of(join.table, column, given)
        if task.missing == "wrong":
            join.unanswered += int((cells.codes < 0).sum())
        else:
            fix = "Give every row a label, or set `missing: wrong` to count these as wrong."
            cells.report(join.remarks.problems, "empty_values", [-1], "is empty", fix)
        classes, codes = predicted_labels(cells, replace(truth.classes, names=classes), join.remarks)
    elif scores and needs_labels:
        codes = _likeliest(join, scores)
    if column and scores and found and not found.labels and not holds_lists(join, found.columns[0]):
        _check_not_confidence(join, column, found.columns[0], scores, truth, given)
    predicted = None
    if codes is not None:
        predicted = np.full(len(rows), UNANSWERED, np.int32)
        predicted[rows >= 0] = codes
    values = scores.values if scores and needs_scores else None
    if values is not None and values.ndim == 2 and values.shape[1] < len(classes):
        values = np.pad(values, ((0, 0), (0, len(classes) - values.shape[1])), constant_values=np.nan)
    return LabelAnswers(
        classes=classes,
        gold=truth.codes,
        predicted=predicted,
        scores=values,
        are_probabilities=values is not None and scores is not None and scores.are_probabilities,
        positive=truth.positive,
    )


def multilabel_answers_of(join: Join, split: str, rows: Rows, truth: GoldSets) -> MultilabelAnswers | None:
    table, task, remarks = join.table, join.gold.task, join.remarks
    given, classes = rows[rows >= 0], truth.classes.names
    columns = [found for name in classes if (found := table.find(name))]
    if not task.prediction and len(columns) == len(classes) > 1:
        flags = flag_columns(table, columns, given, remarks)
        if np.array_equal(flags, truth.flags[rows >= 0]):
            check_flags_not_gold(join, columns)
    elif columns and len(task.target) > 1 and not task.prediction and not table.find(names.PREDICTION):
        join.report_columns(
            f"There is no column for {listed(name for name in classes if not table.find(name))}",
            "Give each class a 0/1 column.",
        )
        return None
    elif (column := answer_column(join)) is None:
        report_no_answer(join)
        return None
    elif (marked := flag_lists(table, column, given, remarks)) is not None:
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
        flags = marked
    else:
        check_not_gold(join, column, split, rows)
        items, cells = split_cells(table, column, given, truth.separator or find_separator(table, column, remarks))
        _check_separator(join, cells, truth)
        classes, codes = predicted_labels(cells, truth.classes, remarks)
        flags = indicators(table, items, codes, (len(given), len(classes)))
    predicted = np.zeros((len(rows), len(classes)), bool)
    predicted[rows >= 0] = flags
    gold = np.pad(truth.flags, ((0, 0), (0, len(classes) - truth.flags.shape[1])))
    return MultilabelAnswers(
        classes=classes, gold=gold, predicted=predicted, answered=None if len(given) == len(rows) else rows >= 0
    )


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


def _choose_columns(
    join: Join, truth: GoldLabels, needs_labels: bool, needs_scores: bool
) -> tuple[str | None, ScoreColumns | None]:
    """The column of labels, and those of scores."""
    found = find_score_columns(join, truth)
    column = answer_column(join, frozenset(found.columns if found else ()))
    if column is None and join.gold.task.prediction:
        return None, None
    if column is None:
        # Beside scores, the only other column is the label, if labels are what it holds. So is a lone score of 0 or 1.
        rest = [other for other in other_columns(join) if found and other not in found.columns]
        rest = rest or list(found.columns if found and not found.labels and needs_labels else ())
        return rest[0] if len(rest) == 1 and _are_classes(join, rest[0], truth) else None, found
    if found and column in found.columns:
        # The target itself is called `score`, or the task names this column.
        return (column, None) if needs_labels and not holds_lists(join, column) else (None, found)
    if holds_lists(join, column):
        return None, ScoreColumns((column,))
    if needs_scores and not needs_labels and _has_numbers(join, column):
        if not _are_classes(join, column, truth):
            if found is None or join.gold.task.prediction or _are_for_another_task(found, truth):
                return None, ScoreColumns((column,))
            join.remarks.warn(
                f"{listed(found.columns, 3)} was scored, not {quoted(column)}. Set `prediction` to make sure."
            )
        elif found is None and len(truth.classes.names) == 2:
            join.remarks.warn(f"{quoted(column)} holds labels, and was used as a score. Scores would rank rows better.")
            return None, ScoreColumns((column,))
    return column, found


def _are_for_another_task(found: ScoreColumns, truth: GoldLabels) -> bool:
    vocabulary = Vocabulary(truth.classes.names)
    return bool(found.labels) and all(vocabulary.find(label) is None for label in found.labels)


def _are_classes(join: Join, column: str, truth: GoldLabels) -> bool:
    if arrow.is_list(join.table.raw(column).type):
        return False
    vocabulary = Vocabulary(truth.classes.names)
    return all(vocabulary.find(label.as_py()) is not None for label in join.table.text(column).unique().drop_null())


def _has_numbers(join: Join, column: str) -> bool:
    return bool(np.isfinite(join.table.numbers_or_nan(column)).any())


def _likeliest(join: Join, scores: Scores) -> Codes | None:
    if not scores.picks_a_label:
        fix = "Add a `prediction` column. Or, if it is the probability of one of two classes, name it `prob_LABEL`."
        join.report_columns("The metrics need labels, and one score does not say where its threshold lies", fix)
        return None
    values = np.nan_to_num(scores.values, nan=-np.inf)
    if ties := int(((values == values.max(axis=1, keepdims=True)).sum(axis=1) > 1).sum()):
        join.remarks.warn(
            f"where classes share the highest score ({ties:,} rows), the first of {listed(scores.classes, 5)} "
            "was taken. Add a `prediction` column to decide."
        )
    return np.asarray(values.argmax(axis=1), np.int32)


def _quietly(join: Join) -> Join:
    """For a look at the file that should leave no remarks."""
    return replace(join, remarks=Remarks(Problems(join.table.name)))


def _disagree(join: Join, column: str, found: ScoreColumns, truth: GoldLabels, rows: Rows) -> bool:
    """Whether the scores would pick other labels than the column has."""
    if not may_be_gold(join, column):
        return False
    join = _quietly(join)
    scores = read_scores(join, found, truth, rows)
    if scores is None or not scores.picks_a_label:
        return False
    _, codes = predicted_labels(Cells.of(join.table, column, rows), Classes(scores.classes), join.remarks)
    return bool((codes != _likeliest(join, scores)).any())


def _check_not_confidence(join: Join, column: str, name: str, scores: Scores, truth: GoldLabels, rows: Rows) -> None:
    """Many libraries write `label, score`, where the score is for whichever label was picked."""
    values = scores.values if scores.values.ndim == 1 else scores.values[:, truth.positive or 0]
    _, codes = predicted_labels(
        Cells.of(join.table, column, rows), Classes(truth.classes.names), _quietly(join).remarks
    )
    picked = codes == truth.positive
    is_high = bool(((values >= 1 / len(truth.classes.names)) & (values <= 1)).all())
    is_copy = np.array_equal(codes, truth.codes)
    if is_high and not is_copy and picked.any() and not picked.all() and values[~picked].max() > values[picked].min():
        fix = "Give the score of the positive class in every row, and name its column `prob_LABEL` or `score_LABEL`."
        what = f"{quoted(name)} is high whichever label is picked, so it seems to be the confidence in that label"
        join.remarks.problems.add("bad_probabilities", what, fix=fix)
