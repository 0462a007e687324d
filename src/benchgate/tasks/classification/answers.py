"""Hold one class for each item, with a model's labels or class scores."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchgate.arrays import UNANSWERED, Codes, Floats
from benchgate.core.errors import InputError, listed, quoted
from benchgate.datasets.answers import Answers
from benchgate.datasets.sketch import Part, Sketch, class_codes, single_precision
from benchgate.metrics.classes import ClassCounts, LabelPairs
from benchgate.metrics.outcomes import FALSE_ALARM, HIT, MISS, Outcomes
from benchgate.plan import MetricSpec

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


@dataclass(frozen=True, kw_only=True)
class LabelAnswers(Answers):
    """Labels and scores are there only if the task's metrics need them."""

    shared = ("classes", "are_declared", "are_probabilities", "positive")

    classes: tuple[str, ...]  # gold's and the declared ones first, then those that only this model names
    are_declared: bool = False  # the classes are the task's `labels`, in their order
    gold: Codes
    predicted: Codes | None = None  # UNANSWERED is wrong for every class
    scores: Floats | None = None  # (items, classes), or (items,) for the positive class; NaN for a class with no column
    are_probabilities: bool = False
    positive: int | None = None

    def labels(self) -> Codes:
        if self.predicted is None:
            raise InputError(
                "This metric needs predicted labels, and the predictions hold only scores. Add the labels."
            )
        return self.predicted

    def class_scores(self) -> Floats:
        if self.scores is None:
            raise InputError("This metric needs scores. Add `score_LABEL` or `prob_LABEL` columns to the predictions.")
        if self.scores.ndim == 1 and self.positive is None:
            raise InputError(f"Set `positive` to the class that the score stands for: one of {listed(self.classes)}.")
        return self.scores

    def scores_of(self, label: int) -> Floats:
        scores = self.class_scores()
        column = scores if scores.ndim == 1 else scores[:, label]
        if np.isnan(column).any():
            raise InputError(
                f"The predictions have no scores for the class {quoted(self.classes[label])}. Add a column for it."
            )
        return column

    def positive_class(self) -> int:
        if self.positive is None:
            raise InputError(f"Set `positive` to the class that the metric is for: one of {listed(self.classes)}.")
        return self.positive

    def either_of_two(self) -> int | None:
        """Return the positive class or, where there are only two, one that can stand for it."""
        return 1 if self.positive is None and len(self.classes) == 2 else self.positive

    def outcomes(self, *, unanswered_class: bool = False) -> Outcomes:
        """List the hits, misses and false alarms.

        With `unanswered_class`, one more class takes the items that have no answer.
        """
        classes, predicted = len(self.classes) + unanswered_class, self.labels()
        missed = predicted != self.gold
        wrong = np.flatnonzero(missed if unanswered_class else missed & (predicted != UNANSWERED))
        return Outcomes.of(
            classes,
            items=np.concatenate([np.arange(len(missed)), wrong]),
            labels=np.concatenate([self.gold, predicted[wrong] % classes]),
            kinds=np.concatenate([np.where(missed, MISS, HIT), np.full(len(wrong), FALSE_ALARM)]),
        )

    def class_counts(self) -> ClassCounts:
        return {} if self.predicted is None else self.outcomes().by_class(self.classes)

    def label_pairs(self) -> LabelPairs | None:
        return None if self.predicted is None else LabelPairs(self.classes, self.gold, self.predicted)

    def as_arrays(self, spec: MetricSpec) -> tuple[np.ndarray, np.ndarray]:
        if spec.info.needs:
            # Gold says which score is the right one: by a column's index, or by 1 for the positive class.
            scores = self.class_scores()
            if self.positive is None:
                return self.gold.astype(np.int64), scores
            column = scores if scores.ndim == 1 else scores[:, self.positive]
            return (self.gold == self.positive).astype(np.int64), column
        names: list[Any] = [*self.classes, ""]  # the last stands for no answer
        if all(_INTEGER.fullmatch(names[code]) for code in np.unique(self.gold)):
            names = [int(name) if _INTEGER.fullmatch(name) else name for name in names]
        return _named(names, self.gold), _named(names, self.labels())

    def canonical(self) -> Iterator[Part]:
        gold, scores = self.gold, self.scores
        if self.predicted is not None:
            named = np.append(class_codes(self.classes), 0.0)[self.predicted]
            yield Part("labels", [named], Sketch.exact(named, int(np.count_nonzero(self.predicted != gold))))
        if scores is None:
            return
        if scores.ndim == 1:
            positive = gold == self.positive
            errors = 2 * np.count_nonzero(~positive[np.argsort(-scores, kind="stable")[: positive.sum()]])
        else:
            # A column for a class that gold lacks would be a free way to make a copy look new.
            present = np.unique(gold)
            scores = np.nan_to_num(scores[:, present])
            errors = np.count_nonzero(present[scores.argmax(axis=1)] != gold)
        yield Part("scores", [single_precision(scores)], Sketch.numeric(scores, int(errors)))


def _named(names: Sequence[Any], codes: Codes) -> np.ndarray:
    used, places = np.unique(codes, return_inverse=True)
    labels = [names[code] for code in used]
    return np.array(labels, dtype=None if len(set(map(type, labels))) == 1 else object)[places]
