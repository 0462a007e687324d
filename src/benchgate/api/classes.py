"""Labels, sets of labels and class scores from columns in memory, matched by the rules that files follow."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from benchgate.answers import LabelAnswers, MultilabelAnswers
from benchgate.api.columns import NESTED, Column, objects, text_of
from benchgate.arrays import Codes, Flags, Floats, Rows
from benchgate.core.errors import InputError, listed
from benchgate.core.limits import MAX_CLASSES, MAX_ITEMS_BY_CLASSES
from benchgate.tables.matching import Classes, are_placeholders, match_gold, match_predicted, with_positive
from benchgate.tables.vocabulary import Vocabulary


class _Labels:
    """A column's labels as codes of classes: gold's own or the declared ones, or else `known` and any others."""

    def __init__(self, column: Column, known: Classes | list[str], warnings: list[str]) -> None:
        distinct, codes = column.labels()
        if len(distinct) > MAX_CLASSES:
            raise InputError(
                f"{column.name} has more than {MAX_CLASSES:,} different labels, which is the limit. "
                "Scores need a metric such as auc, and numbers one such as mae."
            )
        self.spellings = [text_of(label) for label in distinct]
        if isinstance(known, Classes):
            matching = match_predicted(self.spellings, known)
        else:
            matching = match_gold(self.spellings, known)
        if refusal := matching.refusal:
            row = int(np.isin(codes, refusal.labels).argmax())
            example = listed([column.values[row]])
            raise InputError(f"{column.name} {refusal.what}, such as {example} at position {row}. {refusal.fix}")
        warnings += [f"In {column.name}, {text}" for text in matching.warnings]
        self.classes = matching.classes
        self.codes: Codes = np.array(matching.codes, np.int32).take(codes)


class SingleLabels:
    """Gold with one class to an item. Each method reads one model's predictions, and adds to its warnings."""

    def __init__(self, gold: Column, declared: list[str], positive: str | None, warnings: list[str]) -> None:
        self._gold = _Labels(gold.flat(), declared, warnings)
        if are_placeholders(self._gold.spellings):
            raise InputError("Every gold label is -1. These are placeholders for withheld labels: pass the real ones.")
        self._known, self._positive = with_positive(Classes(self._gold.classes, bool(declared)), positive)
        self._positive_is_given = positive is not None

    def labels(self, prediction: Column, warnings: list[str]) -> LabelAnswers:
        if prediction.width > 1:
            classes, scores = self._by_class(prediction, prediction.numbers())
            return LabelAnswers(classes=classes, gold=self._gold.codes, predicted=_likeliest(classes, scores, warnings))
        predicted = _Labels(prediction.flat(), self._known, warnings)
        return LabelAnswers(classes=predicted.classes, gold=self._gold.codes, predicted=predicted.codes)

    def scores(self, prediction: Column, *, probabilities: bool) -> LabelAnswers:
        prediction = prediction if prediction.width > 1 else prediction.flat()
        values = prediction.numbers()
        answers = LabelAnswers(classes=self._known.names, gold=self._gold.codes, scores=values, positive=self._positive)
        if probabilities:
            fix = "Pass probabilities as the model made them, for every class."
            prediction.refuse((values < 0) | (values > 1 + 1e-6), "not a probability", fix)
        if values.ndim == 1:
            return answers
        from benchgate.tables.class_scores import SUM_TOLERANCE  # this loads Arrow, which most calls do without

        unsummed = np.abs(values.sum(axis=1) - 1) > SUM_TOLERANCE + 1e-9
        if probabilities:
            prediction.refuse(unsummed, "a row that does not sum to 1", fix)
        classes, scores = self._by_class(prediction, values)
        positive = self._positive if self._positive_is_given or len(classes) == 2 else None
        are_probabilities = not unsummed.any() and bool(values.min() >= 0)
        return replace(answers, classes=classes, scores=scores, positive=positive, are_probabilities=are_probabilities)

    def _by_class(self, prediction: Column, values: Floats) -> tuple[tuple[str, ...], Floats]:
        """The classes, and the scores with a column for each."""
        names = self._column_names(prediction)
        columns = _Labels(Column(f"the header of {prediction.name}", objects(names)), self._known, [])
        if len(set(columns.codes.tolist())) < len(names):
            raise InputError(f"Two columns of {prediction.name} are for the same class: {listed(names)}. Keep one.")
        if len(lacking := np.setdiff1d(np.flatnonzero(np.bincount(self._gold.codes)), columns.codes)):
            lacking_names = listed(columns.classes[code] for code in lacking)
            raise InputError(f"{prediction.name} has no column for {lacking_names}. Give scores for all gold classes.")
        scores = np.full((len(values), len(columns.classes)), np.nan)
        scores[:, columns.codes] = values
        return columns.classes, scores

    def _column_names(self, prediction: Column) -> list[str]:
        width, known = prediction.width, self._known
        numbered = [str(number) for number in range(width)]
        if (headers := [text_of(header) for header in prediction.headers or numbered]) != numbered:
            from benchgate.tables.answer_columns import per_class

            find = Vocabulary(known.names).find
            return [parts[1] if find(name) is None and (parts := per_class(name)) else name for name in headers]
        if known.are_declared and len(known.names) == width:
            return list(known.names)
        if not known.are_declared and len(self._gold.spellings) == width:
            return self._gold.spellings  # ascending, as the columns of scikit-learn's predict_proba are
        if not known.are_declared and "0" in known.names and set(known.names) <= set(numbered):
            return numbered
        raise InputError(
            f"{prediction.name} has {width} columns for the {len(known.names)} classes {listed(known.names)}. "
            "Pass `labels` with the class of each column, in order."
        )


class LabelSets:
    """Gold with any number of classes to an item: a 0/1 table, or each item's collection of labels."""

    def __init__(self, gold: Column, declared: list[str], warnings: list[str]) -> None:
        self._gold, self._declared, self._warnings = gold, declared, warnings

    def labels(self, prediction: Column, warnings: list[str]) -> MultilabelAnswers:
        sides = self._gold, prediction
        if any(side.is_table for side in sides) or all(map(_is_flags, sides)):
            return self._from_flags(prediction)
        gold_items, gold = self._gold_members
        items, members = _members(prediction)
        predicted = _Labels(members, Classes(gold.classes, bool(self._declared)), warnings)
        if len(prediction) * len(predicted.classes) > MAX_ITEMS_BY_CLASSES:
            raise InputError(f"Items × classes is above the limit of {MAX_ITEMS_BY_CLASSES:,}. Score it as retrieval.")
        flags = np.zeros((2, len(prediction), len(predicted.classes)), np.bool_)
        flags[0, gold_items, gold.codes] = flags[1, items, predicted.codes] = True
        return MultilabelAnswers(classes=predicted.classes, gold=flags[0], predicted=flags[1])

    @cached_property
    def _gold_members(self) -> tuple[Rows, _Labels]:
        items, members = _members(self._gold)
        return items, _Labels(members, self._declared, self._warnings)

    def _from_flags(self, prediction: Column) -> MultilabelAnswers:
        gold, shape = self._gold, self._gold.values.shape
        if prediction.values.shape != shape:
            raise InputError(
                f"gold has the shape {shape} and {prediction.name} has {prediction.values.shape}. Pass two 0/1 tables "
                "of one shape, or two lists of sets of labels. For one-hot gold, pass its argmax."
            )
        predicted = _flags(prediction)
        if gold.headers and prediction.headers and gold.headers != prediction.headers:
            if set(gold.headers) != set(prediction.headers):
                raise InputError(f"The columns of {prediction.name} differ from gold's. Use {listed(gold.headers)}.")
            predicted = predicted[:, [prediction.headers.index(header) for header in gold.headers]]
        classes = tuple(map(text_of, gold.headers or self._declared or range(shape[1])))
        if len(classes) != shape[1]:
            raise InputError(f"gold has {shape[1]} columns, and `labels` names {len(classes)}. Name each column.")
        return MultilabelAnswers(classes=classes, gold=_flags(gold), predicted=predicted)


def _members(column: Column) -> tuple[Rows, Column]:
    """Every label of every item, and the item that it belongs to."""
    single = np.array([not isinstance(entry, NESTED) or isinstance(entry, dict) for entry in column.values])
    column.refuse(single, "not a list or set of labels", "With several labels to an item, pass one for every item.")
    repeats = np.array([len({text_of(label) for label in entry}) < len(entry) for entry in column.values])
    column.refuse(repeats, "a list that repeats a label", "Pass 0/1 flags for gold and predictions, or for neither.")
    items = np.repeat(np.arange(len(column)), [len(entry) for entry in column.values])
    return items, Column(f"flattened {column.name}", objects(label for entry in column.values for label in entry))


def _is_flags(column: Column) -> bool:
    values = column.values
    return values.ndim == 2 and values.dtype.kind in "biuf" and bool(((values == 0) | (values == 1)).all())


def _flags(column: Column) -> Flags:
    values = column.numbers()
    column.refuse((values != 0) & (values != 1), "neither 0 nor 1", "Apply your threshold to probabilities.")
    return np.asarray(values == 1)


def _likeliest(classes: tuple[str, ...], scores: Floats, warnings: list[str]) -> Codes:
    scores = np.nan_to_num(scores, nan=-np.inf)
    if ties := np.count_nonzero((scores == scores.max(axis=1, keepdims=True)).sum(axis=1) > 1):
        warnings.append(
            f"Where classes share the highest score ({ties:,} rows), the first of {listed(classes, 5)} was taken. "
            "Pass labels to decide."
        )
    return np.asarray(scores.argmax(axis=1), np.int32)
