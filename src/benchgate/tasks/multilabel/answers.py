"""Hold any number of classes for each item, as (items, classes) indicators."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Flags
from benchgate.datasets.answers import Answers
from benchgate.datasets.sketch import Part, Sketch, class_codes
from benchgate.metrics.classes import ClassCounts
from benchgate.metrics.outcomes import FALSE_ALARM, HIT, MISS, Outcomes


@dataclass(frozen=True, kw_only=True)
class MultilabelAnswers(Answers):
    shared = ("classes",)

    classes: tuple[str, ...]
    gold: Flags
    predicted: Flags
    answered: Flags | None = None  # an unanswered item has no labels, and is no exact match even if gold has none

    def outcomes(self) -> Outcomes:
        items, labels = np.nonzero(self.gold | self.predicted)
        in_gold, in_predicted = self.gold[items, labels], self.predicted[items, labels]
        kinds = np.where(in_gold, np.where(in_predicted, HIT, MISS), FALSE_ALARM)
        return Outcomes.of(len(self.classes), items=items, labels=labels, kinds=kinds)

    def class_counts(self) -> ClassCounts:
        return self.outcomes().by_class(self.classes)

    def canonical(self) -> Iterator[Part]:
        named = self.predicted @ class_codes(self.classes)
        if self.answered is not None:
            named = np.where(self.answered, named, -1.0)
        errors = np.count_nonzero((self.predicted != self.gold).any(axis=1))
        yield Part("labels", [named], Sketch.exact(named, int(errors)))
