"""Read gold classes, and a classifier's labels, scores or both."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from benchgate.arrays import UNANSWERED, Codes, Rows, dense
from benchgate.core import limits
from benchgate.core.errors import InputError, Problems, Remarks, listed, quoted
from benchgate.datasets.columns import (
    LIKE_A_PREDICTION,
    answer_column,
    check_not_gold,
    may_be_gold,
    other_columns,
    report_no_answer,
    target_column,
)
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.join import Join
from benchgate.datasets.reader import Clues, Guess, Reader
from benchgate.tables import arrow, printed
from benchgate.tables.cells import as_text, single_values
from benchgate.tables.labels import Cells, gold_classes, joining_mark, predicted_labels, warn_of_marks
from benchgate.tables.lists import flag_lists, printed_lists
from benchgate.tables.matching import Classes, Vocabulary, with_positive
from benchgate.tables.placeholders import are_placeholders, doubtful_marks, withheld
from benchgate.tables.table import Table
from benchgate.tasks.classification.answers import LabelAnswers
from benchgate.tasks.classification.class_scores import GoldLabels, Scores, check_direction, read_scores
from benchgate.tasks.classification.records import spread_records
from benchgate.tasks.classification.score_columns import ScoreColumns, find_score_columns, holds_lists, lone_score
from benchgate.tasks.classification.score_order import class_lists
from benchgate.tasks.classification.spec import OF_THE_POSITIVE_CLASS, ClassificationTask

_MOST_ODD_ANSWERS = 0.05  # as a share of the rows
_SCORES_HINT = "Give a `prob_LABEL` or `score_LABEL` column for each class, or one `score` with `positive`."


class ClassificationReader(Reader[ClassificationTask, GoldLabels]):
    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> GoldLabels:
        task, table = self.task, dataset.table
        column = table.require(task.target[0], "target")
        cells = self._one_hot(table, column, rows) or self._labels(table, column, rows, remarks)
        if are_placeholders(cells.spellings):
            raise withheld(table, column)
        fix = 'Give every scored row a label, or leave these out: `exclude: [{labels: [""], reason: unlabelled}]`.'
        cells.report(remarks.problems, "empty_values", [-1], "is empty", fix)
        names, codes = gold_classes(cells, remarks, task.labels)
        elsewhere = cache(lambda: table.text(column).unique().drop_null()[: limits.MAX_CLASSES].to_pylist())
        classes, positive = with_positive(Classes(names, bool(task.labels), elsewhere), task.positive)
        builders = {info.builder for info in OF_THE_POSITIVE_CLASS}
        one_class = [spec.name for spec in task.metrics if spec.info.builder in builders]
        if one_class and positive is None and codes.min(initial=0) >= 0:
            raise InputError(_no_positive(one_class[0], classes.names))
        if task.positive is not None and not one_class and task.needs.isdisjoint({"scores", "probabilities"}):
            remarks.warn("the task's metrics treat all classes alike, so `positive` has no effect on them.")
        if (
            task.declared_type is None
            and not printed_lists(cells.spellings)
            and (separator := joining_mark(cells.spellings))
        ):
            remarks.warn(
                f"{quoted(column)} seems to join several labels with {quoted(separator)}, yet each cell was scored "
                "as one class. Set `separator` to score them apart, or `type: classification` if this is right."
            )
        return GoldLabels(classes, codes, positive)

    def _one_hot(self, table: Table, column: str, rows: Rows) -> Cells | None:
        """Read rows such as [0, 1, 0] as the class in that place."""
        flags = flag_lists(table, column, rows, Problems(table.name))
        if flags is None or (flags.sum(axis=1) != 1).any() or any(map(printed.items_of, self.task.labels)):
            return None
        classes = self.task.labels or [*map(str, range(flags.shape[1]))]
        if len(classes) != flags.shape[1]:
            raise InputError(f"{table.name}: {quoted(column)} has {flags.shape[1]} flags a row. Give `labels` as many.")
        places, codes = dense(flags.argmax(axis=1))
        return Cells(table, column, rows, codes, [classes[place] for place in places])

    def _labels(self, table: Table, column: str, rows: Rows, remarks: Remarks) -> Cells:
        lists = f"{quoted(column)} holds lists"
        is_typed = arrow.is_list(table.cells[column].type)
        if is_typed and arrow.is_list(single_values(arrow.take(table.raw(column), rows)).type):
            raise InputError(f"{table.name}: {lists}. For several labels a row, set `type: multilabel`.")
        cells = Cells.of(table, column, rows)
        is_meant = self.task.labels or (self.task.declared_type and not table.from_python)
        if not is_meant and printed_lists(cells.spellings):
            fix = (
                "For several labels an item, pass real lists. If each text is one class, list them all in `labels`."
                if table.from_python
                else "For several labels a row, set `type: multilabel`. For one class, set `type: classification`."
            )
            if any(spec.name != "accuracy" for spec in self.task.metrics):
                raise InputError(f"{table.name}: {lists}, printed as text. {fix}")
            remarks.warn(f"{lists}, which were compared as text. {fix}")
        return cells

    def read_predictions(self, join: Join, split: str, rows: Rows, gold: GoldLabels) -> LabelAnswers | None:
        return _read_answers(join, split, rows, gold, is_default_positive=self.task.positive is None)

    def expected_columns(self, keys: Sequence[str]) -> list[str]:
        if "probabilities" in self.task.needs:
            return [*keys, "`prob_LABEL` for each class"]
        if "scores" in self.task.needs:
            return [*keys, "`score_LABEL` for each class, or one `score` if there are two"]
        return super().expected_columns(keys)

    def sample_answer(self, published: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
        if not self.task.needs & {"probabilities", "scores"}:
            return super().sample_answer(published)
        labels = sorted({*map(str, published.get(self.task.target[0], ()))}) or ["LABEL_1", "LABEL_2"]
        return {f"prob_{label}": 1 / len(labels) for label in labels}

    def declared_labels(self) -> Sequence[str]:
        return self.task.labels

    def kinds_of_label(self, table: Table) -> Sequence[Codes]:
        return [np.minimum(self.labelling(table)[1], limits.MAX_CLASSES)]  # a model may predict a class of training

    def strata(self) -> tuple[str, ...]:
        return self.task.target

    @classmethod
    def guess(cls, clues: Clues) -> Guess | None:
        return None if clues.target is None else Guess()


def _no_positive(metric: str, classes: Sequence[str]) -> str:
    has_mean = len(classes) > 2 and metric in ("precision", "recall", "f1")
    otherwise = f", or use macro_{metric} for the mean over classes" if has_mean else ""
    return f"{metric} is for one class of {listed(classes)}. Name it with `positive` (or --positive){otherwise}."


def _read_answers(
    join: Join, split: str, rows: Rows, truth: GoldLabels, *, is_default_positive: bool
) -> LabelAnswers | None:
    task = join.gold.task
    needs_labels, needs_scores = "labels" in task.needs, bool(task.needs & {"scores", "probabilities"})
    spread_records(join)
    column, found = _choose_columns(join, truth, needs_labels, needs_scores)
    if (needs_labels and not (column or found)) or (task.prediction and not (column or found)):
        report_no_answer(join)
        return None
    if needs_scores and found is None:
        join.report_columns("There are no scores, which the task's metrics need", _SCORES_HINT)
    given = rows if rows.min(initial=0) >= 0 else rows[rows >= 0]
    if found and found.columns == (target_column(join),) and (needs_scores or not column):
        check_not_gold(join, found.columns[0], split, rows, numeric=True)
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
    gold = truth.codes if len(given) == len(rows) else truth.codes[rows >= 0]
    if scores and found:
        check_direction(join, found, scores, truth, gold)
        is_lone = not found.labels and not holds_lists(join, found.columns[0])
        if is_lone and (picks := column or _picked_labels(join, found)):
            _check_not_confidence(join, picks, found.columns[0], scores, truth, given)
    _check_unlabelled(join, truth, codes)
    predicted = codes
    if codes is not None and len(given) < len(rows):
        predicted = np.full(len(rows), UNANSWERED, np.int32)
        predicted[rows >= 0] = codes
    values = scores.values if scores and needs_scores else None
    if values is not None and values.ndim == 2 and values.shape[1] < len(classes):
        values = np.pad(values, ((0, 0), (0, len(classes) - values.shape[1])), constant_values=np.nan)
    # scikit-learn scores a table of three or more columns on all its classes, even where gold has only 0 and 1.
    is_for_all = join.table.from_python and is_default_positive and values is not None and len(classes) > 2
    return LabelAnswers(
        classes=classes,
        are_declared=truth.classes.are_declared,
        gold=truth.codes,
        predicted=predicted,
        scores=values,
        are_probabilities=values is not None and scores is not None and scores.are_probabilities,
        positive=None if is_for_all else truth.positive,
    )


def _choose_columns(
    join: Join, truth: GoldLabels, needs_labels: bool, needs_scores: bool
) -> tuple[str | None, ScoreColumns | None]:
    """Choose the column of labels, and those of scores."""
    vocabulary = Vocabulary(truth.classes.names)
    found = find_score_columns(join, vocabulary)
    taken = found.columns if found else ()
    column = answer_column(join, frozenset(taken))
    if found and holds_lists(join, taken[0]) and column in class_lists(join, found, vocabulary):
        return None, found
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
    named = lone_score(join, column, vocabulary)
    if named.labels and _has_numbers(join, column) and not (needs_labels and _are_classes(join, column, truth)):
        return None, named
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
    """Tell whether a column holds gold's labels. A few odd answers do not count."""
    if arrow.is_list((cells := single_values(join.table.raw(column))).type):
        return False
    vocabulary = Vocabulary(truth.classes.names)
    codes, labels = arrow.encode(as_text(cells))
    odd = 0
    for label, count in zip(labels, np.bincount(codes + 1)[1:], strict=True):
        if vocabulary.find(label.as_py()) is None:
            odd += count
            if odd > _MOST_ODD_ANSWERS * len(codes):
                return False
    return True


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


def _without_remarks(join: Join) -> Join:
    """Copy the join, for a look at the file that should leave no remarks."""
    return replace(join, remarks=Remarks(Problems(join.table.name)))


def _disagree(join: Join, column: str, found: ScoreColumns, truth: GoldLabels, rows: Rows) -> bool:
    """Tell whether the scores would pick other labels than the column has."""
    if not may_be_gold(join, column):
        return False
    join = _without_remarks(join)
    scores = read_scores(join, found, truth, rows)
    if scores is None or not scores.picks_a_label:
        return False
    _, codes = predicted_labels(Cells.of(join.table, column, rows), Classes(scores.classes), join.remarks)
    return bool((codes != _likeliest(join, scores)).any())


def _check_unlabelled(join: Join, truth: GoldLabels, predicted: Codes | None) -> None:
    """A gold -1 beside 0 and 1, or NA beside words, may be a class or a mark. One never predicted suggests a mark."""
    classes = truth.classes
    if classes.are_declared or predicted is None:
        return
    if marks := [mark for mark in doubtful_marks(classes.names) if classes.names.index(mark) not in predicted]:
        warn_of_marks(join.gold.dataset.table, marks, join.remarks, " of gold, yet is never predicted")


def _picked_labels(join: Join, found: ScoreColumns) -> str | None:
    """Find the model's own labels, beside a column that the task names as its scores."""
    others = (column for column in other_columns(join) if column not in found.columns)
    likely = (column for column in others if LIKE_A_PREDICTION.search(column) or column == target_column(join))
    return next((column for column in likely if len(join.table.text(column).unique()) == 2), None)


def _check_not_confidence(join: Join, column: str, name: str, scores: Scores, truth: GoldLabels, rows: Rows) -> None:
    """Many libraries write `label, score`, where the score is for whichever label was picked."""
    values = scores.values if scores.values.ndim == 1 else scores.values[:, truth.positive or 0]
    chance = 1 / len(truth.classes.names)
    if not any(((values >= chance * whole) & (values <= whole)).all() for whole in (1, 100)):
        return
    cells = Cells.of(join.table, column, rows)
    _, codes = predicted_labels(cells, Classes(truth.classes.names), _without_remarks(join).remarks)
    picked = codes == truth.positive
    if not picked.any() and len(cells.spellings) == 2 and cells.codes.min() >= 0:  # such as LABEL_0 and LABEL_1
        picked = cells.codes == cells.codes[values.argmax()]
    is_copy = np.array_equal(codes, truth.codes) and not LIKE_A_PREDICTION.search(column)
    if not is_copy and picked.any() and not picked.all() and values[~picked].max() > values[picked].min():
        fix = "Give the score of the positive class in every row, and name its column `prob_LABEL` or `score_LABEL`."
        what = f"{quoted(name)} is high whichever label is picked, so it seems to be the confidence in that label"
        join.remarks.problems.add("bad_probabilities", what, fix=fix)
